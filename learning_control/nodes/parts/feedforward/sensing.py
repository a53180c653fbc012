"""What the feedforward node feels of the world, through a real arm's learned model."""

import math
from typing import Any

from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.control.contact.collisions import (
    COLLISION_THRESHOLD,
    collides,
    without_allowed_force,
)
from learning_control.control.contact.observer import (
    OBSERVATION_PERIOD,
    Observation,
    TorqueObserver,
    tool_wrench,
)
from learning_control.control.contact.payload import PayloadEstimator, with_payload
from learning_control.control.feedforward.sources import LearnedFeedforward
from learning_control.control.safety.guiding import model_error_problem, uncertainty_problem
from learning_control.errors import InputError
from learning_control.nodes.parts.feedforward.learning import Learning
from learning_control.nodes.parts.feedforward.models import Models
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.host import SECOND
from learning_control.nodes.runtime.messages import JointWriter, Phase, Throttle, set_stamp
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import JointSample
from learning_control.nodes.runtime.topics import Output
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel

# After an enable, the filter still holds the effort of the brakes, or of another controller.
_ENABLING = SECOND // 10
_GUIDING_PERIOD = SECOND // 10  # between checks of whether the arm may float, which take a while
_NOT_LEARNED = "it needs a learned model; give one from `learning-control fit` as model"


class Sensing(Part):
    """Publishes the external torque and wrench, reports collisions, and weighs payloads.

    Args:
        node: Its owner.
        robot: A real arm that takes torques.
        models: Has the model in use, which is given each payload that is weighed.
        learning: Knows the effort's scale, and whether the controller tracks.
    """

    collision_threshold = Setting(
        COLLISION_THRESHOLD,
        "The external torque that stops a real arm, in σ of its learned model; 0 never stops it.",
        limits=(0, 1000),
        live=True,
    )
    allowed_force = Setting(
        0.0, "The force in N at the tool that is no collision.", limits=(0, 1e4), live=True
    )
    tool_frame = Setting("", "The link for `external_wrench`; by default the arm's tip.")

    external_torque = Output(JointState, "external_torque", "`effort` in N m, at 100 Hz.")
    external_wrench = Output(
        WrenchStamped, "external_wrench", "On the tool, in the axes of the URDF's root, at 100 Hz."
    )
    collisions = Output(
        JointState,
        "feedforward/collision",
        "While one lasts: the external torque as `effort`, and its limit as `position`.",
    )
    friction = Output(
        JointState, "feedforward/friction", "Coulomb friction, at 10 Hz where the arm may float."
    )
    guiding_problem = Output(
        String, "feedforward/guiding_problem", "Why `guide` would be refused.", latched=True
    )

    def __init__(self, node: Any, robot: Robot, models: Models, learning: Learning) -> None:
        super().__init__(node)
        self._robot = robot
        self._models = models
        self._learning = learning
        self._tool: ToolKinematics | None = None
        self._tip: Array | None = None  # where a payload is expected, in the last link's frame
        if isinstance(robot.model, UrdfModel):
            self._tool = ToolKinematics(robot.model, self.tool_frame)
            self._tip = robot.model.tip_in_last_link
        self.check("allowed_force", self.allowed_force)

        self._torques = JointWriter(self.external_torque, robot.names)
        self._collisions = JointWriter(self.collisions, robot.names)
        self._friction = JointWriter(self.friction, robot.names)
        self._observations = Throttle(round(OBSERVATION_PERIOD * SECOND), Phase.OBSERVATION)
        self._guiding_checks = Throttle(_GUIDING_PERIOD, Phase.GUIDING_CHECK)
        self._reported_problem: str | None = None
        self._observation: Observation | None = None  # of this period

        # Both are None while the model in use is not a learned one.
        self._source: LearnedFeedforward | None = None
        self._observer: TorqueObserver | None = None
        self._payloads = PayloadEstimator(models.drift_limit)
        self._active_since = math.inf
        node.create_service(Trigger, "~/announce_payload", self._announce_payload)

    def check(self, name: str, value: Any) -> None:
        if name == "allowed_force" and value and self._tool is None:
            raise InputError("allowed_force needs a urdf; give one, or raise collision_threshold")

    def status(self) -> dict[str, Any]:
        """Figures for /diagnostics."""
        return {"weighed_payload": round(self._payloads.mass, 3)} if self._source else {}

    def take(self, states: list[JointSample], now: int) -> None:
        """Observe the new `states`, each (3, joints) of position, velocity and effort."""
        if self._observer:
            for time, state in states:
                self._observer.add(time / SECOND, state)
        if self._observations.is_due(now):
            self._observe(now)
        source, observer, observation = self._source, self._observer, self._observation
        if source and observer and observation and self._guiding_checks.is_due(now):
            self._check_guiding(source, observer.coulomb, observation, now)

    def _observe(self, now: int) -> None:
        self._follow_model()
        source, observer = self._source, self._observer
        if source is None or observer is None:
            self._report_guiding_problem(_NOT_LEARNED)
            return
        observer.effort_scale = self._learning.effort_scale_in_use
        self._observation = observation = observer.observe()
        if not observer.has_effort:
            self.node.health.warn("collisions", "the states have no effort: no collision is felt")
            self._report_guiding_problem("the states have no effort to check the model by")
        elif observation is not None:
            self._publish(observation, now)
            self._watch_contact(source, observation, now)

    def _follow_model(self) -> None:
        """Keep the observer on the model in use. Another fit carries none of what was weighed."""
        source = self._models.built_in
        if source is self._source:
            return
        if not isinstance(source, LearnedFeedforward):
            self._source = None
            self._observer = None
            return
        if self._source is None or not source.is_same_fit(self._source):
            self._payloads.mass = 0.0
        if self._observer:
            self._observer.use(source.model)
        else:
            self._observer = TorqueObserver(source.model, self._robot.names, self._tip)
        self._source = source

    def _publish(self, observation: Observation, now: int) -> None:
        self._torques.publish(now, effort=observation.torque)
        if self._tool and self.external_wrench.subscribers:
            self._tool.update(observation.position)
            message = WrenchStamped()
            set_stamp(message, now)
            message.header.frame_id = self._tool.root
            force, moment = message.wrench.force, message.wrench.torque
            wrench = tool_wrench(observation, self._tool.jacobian).tolist()
            force.x, force.y, force.z, moment.x, moment.y, moment.z = wrench
            self.external_wrench.publish(message)

    def _watch_contact(
        self, source: LearnedFeedforward, observation: Observation, now: int
    ) -> None:
        self._active_since = min(self._active_since, now) if self._learning.is_active else math.inf
        if now - self._active_since < _ENABLING:
            self._payloads.reset()
            return
        self._payloads.online = self._learning.online
        self._report_collision(observation, now)
        self._weigh_payload(source, observation, now)

    def _report_collision(self, observation: Observation, now: int) -> None:
        """Publish one, if neither a payload nor the allowed force explains the external torque."""
        unexplained = self._payloads.without_payload(observation, now / SECOND)
        if self._tool and self.allowed_force:
            self._tool.update(observation.position)
            unexplained = without_allowed_force(
                unexplained, self._tool.jacobian, self.allowed_force
            )
        if self.collision_threshold and collides(unexplained, self.collision_threshold):
            limit = self.collision_threshold * unexplained.deviation
            self._collisions.publish(now, position=limit, effort=unexplained.torque)

    def _weigh_payload(
        self, source: LearnedFeedforward, observation: Observation, now: int
    ) -> None:
        """Once one is weighed, fade to the model that carries it."""
        blend = self._models.blend
        is_in_use = blend.source is source and blend.is_settled and not self._models.is_loading
        if self._tip is None or not is_in_use:
            self._payloads.reset()
            return
        payload = self._payloads.weigh(observation, now / SECOND)
        if payload is not None:
            loaded = with_payload(source.model, payload, self._tip)
            blend.swap(blend.name, source.with_model(loaded))

    def _check_guiding(
        self, source: LearnedFeedforward, coulomb: Array, observation: Observation, now: int
    ) -> None:
        """Say whether the arm may begin to float here, and send the friction while it may go on."""
        names = self._robot.names
        weight, deviation = source.weight(observation.position)
        uncertain = uncertainty_problem(names, weight, deviation, coulomb)
        self._report_guiding_problem(
            uncertain or model_error_problem(names, weight, observation, coulomb)
        )
        if not uncertain:
            self._friction.publish(now, effort=coulomb * (1 - source.cancelled_friction))

    def _report_guiding_problem(self, problem: str) -> None:
        if problem != self._reported_problem:
            self._reported_problem = problem
            self.guiding_problem.publish(String(data=problem))

    def _announce_payload(self, request: Any, response: Any) -> Any:
        if self._source is None or self._source.model.urdf is None or self._tip is None:
            response.message = "a payload is weighed only with a urdf, and a model fitted with it"
            return response
        self._payloads.announce(self.node.host.now / SECOND)
        response.success = True
        response.message = "a change of payload is expected, and is weighed as the arm moves"
        return response
