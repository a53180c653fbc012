"""A primitive as the reference of a robot: travel to its start, play it, and perhaps again.

An arm with a URDF gets an `ArmPlayback`, and any other robot a `PredictivePlayback`. Both take a
`PlaybackTask` in one of the `spaces`, and have the same methods.
"""

from learning_control.primitives.playback.arm import ArmPlayback
from learning_control.primitives.playback.ik_tracker import IkTracker
from learning_control.primitives.playback.predictive import PredictivePlayback
from learning_control.primitives.playback.spaces import JointSpace, TipSpace, ToolSpace, space_for
from learning_control.primitives.playback.task import PlaybackStage, PlaybackTask

__all__ = [
    "ArmPlayback",
    "IkTracker",
    "JointSpace",
    "PlaybackStage",
    "PlaybackTask",
    "PredictivePlayback",
    "TipSpace",
    "ToolSpace",
    "space_for",
]
