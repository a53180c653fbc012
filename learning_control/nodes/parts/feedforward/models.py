"""The feedforward node's choice of model: checking a choice, loading it, blending it in, saving."""

import time
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from learning_control.control.feedforward.drives import Drives
from learning_control.control.feedforward.online_learning import DRIFT_SHARE
from learning_control.control.feedforward.sources import (
    Blend,
    FeedforwardSource,
    LearnedFeedforward,
    NoFeedforward,
    PhysicsFeedforward,
)
from learning_control.dynamics import MODEL_FORMAT
from learning_control.dynamics.verdict import reason_not_to_run
from learning_control.errors import InputError
from learning_control.nodes.parts.feedforward.model_store import ModelStore
from learning_control.nodes.parts.feedforward.plugin_models import PluginModels
from learning_control.nodes.parts.plugins import (
    BUILT_IN_MODELS,
    METHODS,
    PHYSICS_MODELS,
    load_plugins,
)
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.background import Background, Saver
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.settings import NUMBERS, Setting
from learning_control.nodes.runtime.topics import Input, Output
from learning_control.plants.euler import euler_simulator
from learning_control.plants.pendulum import Pendulum
from learning_control.plants.urdf_model import UrdfModel
from learning_control.plugins.feedforward import PluginFeedforward
from learning_control.storage.resources import data_file, find_file

_RESIDUAL_SECONDS = 0.004  # a real arm cannot tell a residual that is this old from a new one


class Models(Part):
    """Keeps `blend` on the model that the setting `model` names.

    Args:
        node: Its owner.
        robot: The robot that the model is for.

    Attributes:
        blend: The source of feedforward, which fades from one model to the next.
        store: Where learned models come from.
        drift_limit: (joints,) in N m: the most that a real arm may learn while it runs.
    """

    model = Setting(
        "gpr",
        "gpr and lwr learn from `data`; exact is the simulator's own model, and nominal the same "
        "without payload and friction.",
        choices=BUILT_IN_MODELS,
        or_file=True,
        live=True,
    )
    allow_untrusted_model = Setting(
        False, "Let a real arm run a model although the verdict of its fit speaks against that."
    )
    plugins = Setting("", "A Python file or module, whose learners `model` may then name.")
    data = Setting("", "The log to learn from; by default the pendulum's in data/.")
    save_path = Setting("", "Where `~/save` writes; by default a new file in the working folder.")
    drive_payload = Setting(
        NUMBERS,
        "The payload that the drives carry: kg at the tip, or kg and x, y, z in the last joint's "
        "frame. By default what they carry is measured.",
    )
    compensates_friction = Setting(
        NUMBERS, "The share of friction that the drives cancel; by default measured.", limits=(0, 1)
    )
    torque_limit = Setting(
        NUMBERS, "In N m; a fifth of it bounds online learning on hardware.", limits=(1e-6, 1e6)
    )

    load = Input(Float64MultiArray, "load", "What exact adds to nominal.", latched=True)
    blocking_reason = Output(
        String, "feedforward/blocking_reason", "Why the model must not be enabled.", latched=True
    )

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        lockstep = node.host.lockstep
        self._robot = robot
        self._drives = self._stated_drives()
        known_limit = robot.model.limits.effort if robot.model else np.inf
        self.drift_limit = DRIFT_SHARE * robot.per_joint("torque_limit", known_limit)

        self.store = ModelStore(robot.names, self._training_data(), robot.urdf)
        node.cleanup.callback(self.store.close)
        self._plugins = PluginModels(load_plugins(node.host, self.plugins), robot, lockstep)
        node.cleanup.callback(self._plugins.close)
        self._exact: PhysicsFeedforward | None = None  # it follows the simulator's load
        if robot.model:
            self._exact = PhysicsFeedforward(robot.model, self._drives.carry_weight)
        self._loading: Background[FeedforwardSource] = Background(lockstep)
        self._saving = Saver(MODEL_FORMAT, lockstep)

        node.settings.offer("model", (*BUILT_IN_MODELS, *self._plugins.names))
        self._require_usable(self.model)
        self._built_in_name = self._first_built_in()
        source = self._source(self._built_in_name)
        if self.model in self._plugins.names:
            source = self._plugins.fit(self.model, self.store.data, trusted=source)
        self.blend = Blend(self.model, source)

        # The first two keep the controller from being enabled.
        self._model_problem = self._objection(self.model, source)
        self._arm_problem = ""
        self._plugin_error = ""
        node.create_service(Trigger, "~/save", self._save)

    @property
    def built_in(self) -> FeedforwardSource:
        """The source in use, or if that is a plug-in, the last one that was not."""
        source = self.blend.source
        return source.trusted if isinstance(source, PluginFeedforward) else source

    @property
    def is_loading(self) -> bool:
        """Whether another model is being loaded or fitted."""
        return self._loading.busy

    @property
    def is_saving(self) -> bool:
        """Whether the model is being written, during which it must not be updated."""
        return self._saving.busy

    def announce(self) -> None:
        """Tell the controller why it must not be enabled with this model, or that it may."""
        self.blocking_reason.publish(String(data=self._model_problem or self._arm_problem))

    def report_arm(self, problem: str) -> None:
        """Say why the model does not suit the arm as it is now, or "" if it does."""
        was_blocked = bool(self._arm_problem)
        self._arm_problem = problem
        if bool(problem) != was_blocked:
            self.announce()

    def check(self, name: str, value: Any) -> None:
        if name == "model":
            self._require_usable(value)

    def changed(self, name: str) -> None:
        if name == "model":
            self._plugin_error = ""
            self._plugins.cancel_fits()
            self.reload()

    def reload(self) -> None:
        """Blend in the model that `model` names, as the store now has it."""
        self._loading.request(partial(self._checked_source, self.model))

    def poll(self) -> None:
        """Take what has changed or finished since the last call."""
        self._follow_load()
        self._swap_when_loaded()
        self._saving.poll()
        self._watch_plugin()
        if self._model_problem:
            self.node.health.warn("objection", self._model_problem, error=True)

    def _follow_load(self) -> None:
        """Keep the model `exact` equal to the simulator, whose payload and friction can change."""
        for load in self.load.take():
            if self._exact and self._robot.model and len(load.data) == 2:
                payload, friction = load.data
                self._exact.equations = euler_simulator(self._robot.model, payload, friction)

    def _swap_when_loaded(self) -> None:
        try:
            source = self._loading.poll()
        except InputError as error:
            self.node.health.warn("model", f"keeping {self.blend.name}: {error}", error=True)
            self._go_back_to(self.blend.name, self.blend.source)
            return
        if source is None:
            return
        self.blend.swap(self.model, source)
        if not isinstance(source, PluginFeedforward):
            self._built_in_name = self.model
        self._model_problem = ""
        self.announce()

    def _go_back_to(self, name: str, source: FeedforwardSource) -> None:
        """Use a `source` that is loaded already, and show its `name` as the setting `model`."""
        self.node.change("model", name)
        self._loading.request(None)  # the load which that change has asked for
        self.blend.swap(name, source)

    def _watch_plugin(self) -> None:
        """Drop one that has failed, and say why until another model is chosen."""
        source = self.blend.source
        is_idle = self.blend.is_settled and not self.is_loading
        if isinstance(source, PluginFeedforward) and source.error:
            if is_idle and not source.is_silent:
                self._go_back_to(self._built_in_name, source.trusted)
            self._plugin_error = source.error
        elif is_idle:
            self._plugins.close(but=source)
        if self._plugin_error:
            self.node.health.warn("plugin", f"dropped: {self._plugin_error}", error=True)

    def _require_usable(self, name: str) -> None:
        """Raise InputError unless the model `name` can be used. Quick enough between ticks."""
        unusable = self._unusable_models()
        valid = [one for one in (*BUILT_IN_MODELS, *self._plugins.names) if one not in unusable]
        try:
            if name in unusable:
                raise InputError(f"{name} {unusable[name]}")
            if name not in valid:
                self.store.check_file(name)
        except InputError as error:
            raise InputError(f"{error}. Valid models: {', '.join(valid)} or a file") from error

    def _unusable_models(self) -> dict[str, str]:
        """The names that `model` cannot take now, each with the reason."""
        robot = self._robot
        unusable: dict[str, str] = {}
        if not self.store.data:
            unusable |= dict.fromkeys((*METHODS, *self._plugins.names), "needs data")
        if not robot.model:
            unusable |= dict.fromkeys(PHYSICS_MODELS, "needs a urdf")
        if robot.is_real:
            unusable["exact"] = "needs the simulator"
        # An arm may be launched on PD alone, but a running one must not lose its support.
        if robot.is_real and not robot.carries_weight and self.model != "none":
            unusable["none"] = "would take away the arm's support against gravity"
        return unusable

    def _first_built_in(self) -> str:
        """The first model, or if that is a plug-in, the one that holds the arm and stands by."""
        robot = self._robot
        if self.model not in self._plugins.names:
            return self.model
        if robot.model:
            return "nominal"
        if robot.is_real and not robot.carries_weight:
            raise InputError(f"{self.model} needs a urdf, whose gravity holds a stopped arm")
        return "none"

    def _training_data(self) -> str:
        """The path of the log that the methods learn from; "" if there is none."""
        if self.data and not find_file(self.data).exists():
            raise InputError(f"{self.data}: no such file; check the path of the data")
        if not self.data and isinstance(self._robot.model, Pendulum):
            return str(data_file("pendulum_training.mat"))
        return self.data

    def _stated_drives(self) -> Drives:
        robot = self._robot
        if robot.is_real and robot.carries_weight is None:
            raise InputError(
                "compensates_gravity is required; give true if the arm's drives carry its weight "
                "themselves, and false if not"
            )
        weight = None
        if self.drive_payload:
            mass, *centre = self.drive_payload
            if not isinstance(robot.model, UrdfModel) or len(centre) not in (0, 3) or mass < 0:
                raise InputError("drive_payload needs a urdf, and a mass in kg or mass,x,y,z")
            weight = robot.model.carrying(mass, np.array(centre) if centre else None).gravity
        share = robot.per_joint("compensates_friction") if self.compensates_friction else None
        return Drives(bool(robot.carries_weight), weight, share)

    def _source(self, name: str) -> FeedforwardSource:
        """The feedforward of the model `name`. Loading or fitting it may take a while."""
        robot = self._robot
        if name == "exact" and self._exact:
            return self._exact
        if name == "nominal" and robot.model:
            return PhysicsFeedforward(robot.model, self._drives.carry_weight)
        if name == "none":
            return NoFeedforward()
        if name in self._plugins.names:
            return self._plugins.fit(name, self.store.data, self.built_in)
        model = self.store.get(name)
        if not robot.is_real:
            return LearnedFeedforward(model, robot.names, self._drives, robot.model, dt=robot.dt)
        stride = max(1, int(_RESIDUAL_SECONDS / robot.dt))
        # Only a real arm has its online learning bounded, and its residual found less often.
        return LearnedFeedforward(
            model, robot.names, self._drives, robot.model, self.drift_limit, stride, robot.dt
        )

    def _checked_source(self, name: str) -> FeedforwardSource:
        """The same, for a running robot, which must not be given one that is unsafe."""
        source = self._source(name)
        if problem := self._objection(name, source):
            raise InputError(problem)
        return source

    def _objection(self, name: str, source: FeedforwardSource) -> str:
        """Why a learned `source` must not drive a real arm; "" if it may."""
        robot = self._robot
        if not (robot.is_real and isinstance(source, LearnedFeedforward)):
            return ""
        if robot.model and (joint := source.opposed_joint(robot.model)):
            return (
                f"the support of {name} opposes the URDF's gravity at {joint}; fit it again with "
                "--urdf, or mend the way that the URDF is mounted"
            )
        if not self.allow_untrusted_model and (reason := reason_not_to_run(source.model)):
            return f"{name}: {reason}"
        return ""

    async def _save(self, request: Any, response: Any) -> Any:
        source = self.blend.source
        if not isinstance(source, LearnedFeedforward):
            response.message = f"{self.blend.name} is not a learned model"
            return response
        path = find_file(self.save_path or time.strftime("model_%Y%m%d_%H%M%S.npz")).absolute()
        return await self._saving.save(source.model.save, path, response)
