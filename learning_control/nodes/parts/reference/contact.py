"""The surface on which a primitive is to end: its settings, its force, and the terms learned."""

import math
import time
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, WrenchStamped
from std_srvs.srv import Trigger

from learning_control.arrays import Array
from learning_control.errors import InputError
from learning_control.nodes.parts.robot import Robot
from learning_control.nodes.runtime.background import Saver
from learning_control.nodes.runtime.declarations import Part
from learning_control.nodes.runtime.markers import FRAME
from learning_control.nodes.runtime.messages import vector
from learning_control.nodes.runtime.settings import Setting
from learning_control.nodes.runtime.streams import STALE
from learning_control.nodes.runtime.topics import Input
from learning_control.plants.kinematics import ToolKinematics
from learning_control.plants.urdf_model import UrdfModel
from learning_control.primitives import TERMS_FORMAT, Contact, TermDatabase
from learning_control.primitives.coupling import GUARDED_SPEED
from learning_control.primitives.playback import ArmPlayback
from learning_control.storage.resources import find_file

_OBSERVER_TOPIC = "external_wrench"
_CAMERA_NOISE = 0.002  # m: a smaller change of height would only break off trial after trial
_TARE_SHARE = 0.1  # of each reading at 100 Hz enters a sensor's zero, which so averages 0.1 s


class ContactSensing(Part):
    """Reads the force with which the arm meets a surface, and that surface's height.

    Attributes:
        contact: The surface; None if the primitive is to end on none.
    """

    contact_force = Setting(0.0, "To end with on a surface, in N; 0 is none.", limits=(0, 200))
    contact_normal = Setting((0.0, 0.0, 1.0), "Out of that surface, in the URDF's root link.")
    contact_speed = Setting(
        GUARDED_SPEED, "Toward it in a first trial, in m/s.", limits=(0.001, 0.1)
    )
    contact_range = Setting(
        Contact.uncertainty, "How far before the taught end it may be, in m.", limits=(0, 2)
    )
    force_topic = Setting(_OBSERVER_TOPIC, "The observer's, or a wrist sensor's.")

    wrenches = Input(WrenchStamped, "{force_topic}", "The force on the tool.", on_demand=True)
    tables = Input(PointStamped, "table", "A point of the surface, if a camera sees it.")

    def __init__(self, node: Any, robot: Robot) -> None:
        super().__init__(node)
        self.contact: Contact | None = None
        if not self.contact_force:
            return
        if not isinstance(robot.model, UrdfModel):
            raise InputError("a contact needs an arm; give its urdf")
        if len(self.contact_normal) != 3 or not any(self.contact_normal):
            raise InputError("contact_normal needs three values that are not all zero")
        self._model = robot.model
        self._normal = np.array(self.contact_normal) / np.linalg.norm(self.contact_normal)
        self._is_observed = self.force_topic == _OBSERVER_TOPIC
        self.contact = Contact(
            self._normal,
            self.contact_force,
            approach_speed=self.contact_speed,
            uncertainty=self.contact_range,
            is_observed=self._is_observed,
        )
        self._inbox = ContactSensing.wrenches.open(node, node.host)
        self._sensor_links: dict[str, ToolKinematics] = {}
        self._heard_at = 0
        self._zero = 0.0

    def is_fresh(self, now: int) -> bool:
        """Whether at `now` in ns there is a force to play by, if one is needed."""
        return self.contact is None or abs(now - self._heard_at) < STALE

    def read(self, now: int, playback: ArmPlayback) -> None:
        """Give `playback` the newest force and height. Call it at 100 Hz, with `now` in ns."""
        self._read_height(playback)
        if not (messages := self._inbox.take()):
            return
        try:
            normal = self._normal_in(messages[-1].header.frame_id, playback.position)
        except InputError as error:
            self.node.health.warn("force", f"{self.force_topic} has an {error}", error=True)
            return
        force = float(np.mean([vector(one.wrench.force) for one in messages], axis=0) @ normal)
        if not math.isfinite(force):
            return
        # A sensor reads the weight of what it holds, so it is zeroed before each trial. The
        # observer's error changes with the motion, so a trial takes that just before it touches.
        may_touch = playback.practice is not None and playback.practice.may_touch
        if not (self._is_observed or may_touch):
            share = _TARE_SHARE if self.is_fresh(now) else 1.0
            self._zero += share * (force - self._zero)
        playback.force = force - self._zero
        self._heard_at = now

    def _read_height(self, playback: ArmPlayback) -> None:
        if not (messages := self.tables.take()):
            return
        height = float(vector(messages[-1].point) @ self._normal)
        known = playback.surface_height
        if math.isfinite(height) and (known is None or abs(height - known) > _CAMERA_NOISE):
            playback.surface_height = height

    def _normal_in(self, frame: str, q: Array) -> Array:
        """The surface's normal in the axes of the link `frame`, at the joints `q`."""
        if frame in ("", FRAME):
            return self._normal
        if frame not in self._sensor_links:
            self._sensor_links[frame] = ToolKinematics(self._model, frame)
        link = self._sensor_links[frame]
        link.update(q)
        return self._normal @ link.rotation


class TermStore(Part):
    """Loads the coupling terms of a contact, and saves them on `~/save_terms`.

    Args:
        playback: With a contact.
        arm: Any text that tells this arm from its twin in the workcell, whose table is elsewhere.
    """

    terms_file = Setting(
        "", "Coupling terms to start from, and where `~/save_terms` writes; by default a new file."
    )

    def __init__(self, node: Any, playback: ArmPlayback, arm: str) -> None:
        super().__init__(node)
        self._playback = playback
        self._arm = arm
        self._loaded: TermDatabase | None = None
        if self.terms_file and find_file(self.terms_file).exists():
            playback.terms = self._loaded = self._load(find_file(self.terms_file))
        self._saver = Saver(TERMS_FORMAT, node.host.lockstep)
        node.create_service(Trigger, "~/save_terms", self._save)
        # Importing it for the first new height would stall the loop.
        import_module("learning_control.regression.gaussian_process")

    def poll(self) -> None:
        """Call it now and then, to finish a save and to report terms that could not be used."""
        if self._saver.busy:
            self._saver.poll()
        if self._loaded is not None and self._playback.terms is not self._loaded:
            self._loaded = None
            self.node.health.warn(
                "terms", f"{self.terms_file} is for another motion, speed or force: learning anew"
            )

    def _load(self, path: Path) -> TermDatabase:
        terms = TermDatabase.load(path)
        if terms.arm != self._arm:
            raise InputError(
                f"{path}: was learned on {terms.arm or 'no arm'}, not on {self._arm}; "
                "give this arm a terms_file of its own"
            )
        return terms

    async def _save(self, request: Any, response: Any) -> Any:
        terms = copy(self._playback.terms)  # the next trial may end while it is written
        if terms.last_term is None:
            response.message = "nothing is learned yet; let a trial end first"
            return response
        terms.arm = self._arm
        name = self.terms_file or time.strftime("terms_%Y%m%d_%H%M%S.npz")
        return await self._saver.save(terms.save, find_file(name).absolute(), response)
