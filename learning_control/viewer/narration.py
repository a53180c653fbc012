"""Each demo's two lines: what is happening now, and what to try."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from learning_control.viewer.notes import rounded

Facts = Mapping[str, Any]
"""The nodes' live settings, and over them their figures as text. One that is missing is ""."""
Lines = tuple[str, str]

_MODELS = {
    "none": "There is no model, so feedback does all the work, and lags.",
    "nominal": "The torques come from the nominal model, which knows of no payload or friction.",
    "exact": "The torques come from the simulator's own equations.",
    "gpr": "A Gaussian process predicts the torques, and feedback corrects the rest.",
    "lwr": "Locally weighted regression predicts the torques, and feedback corrects the rest.",
}
_PLACING_ADVICE = (
    "Play it again, or guide another. To place a glass, the arm needs one, and a table: "
    "run demo workcell --robot panda --set primitive=place"
)


def narrate(demo: str, settings: Mapping[str, Any], figures: Mapping[str, str]) -> Lines:
    if not figures:
        return "The nodes are silent: they are starting, or have been ended.", ""
    if demo not in _NARRATORS:
        return "The demo is running.", ""
    return _NARRATORS[demo](defaultdict(str, {**settings, **figures}))


def _model_in_use(facts: Facts) -> str:
    return _MODELS.get(facts["model"], f"The torques come from {facts['model'] or 'the model'}.")


def _learning(facts: Facts) -> Lines | None:
    """The lines while the model is changing, or differs from what its name says."""
    if facts["collecting"] == "True":
        progress = f"{facts['collected_s']} of {facts['collect_s']} s"
        return f"Collecting motion to learn from: {progress}.", "Note the error, and wait."
    if facts["loading"] == "True":
        return "Fitting the model, while the robot moves on with the last one.", "Watch the error."
    if facts["online"] and facts["adapted"] == "True":
        return "The model learns from each state as it comes.", "Change the payload."
    if facts["adapted"] == "True":
        changed = f"Online learning has changed {facts['model']}, and it keeps what it learned."
        return changed, "Press Reset to get the fitted model back."
    return None


def _pendulum(facts: Facts) -> Lines:
    if facts["model"] not in ("gpr", "lwr"):
        advice = "Swap the model for gpr."
    elif facts["payload"] or facts["friction"]:
        advice = "The model has never felt this load. Tick online."
    else:
        advice = "Swap the model for none; lower kp; or add a payload."
    return _learning(facts) or (_model_in_use(facts), advice)


def _robot(facts: Facts) -> Lines:
    advice = "Change the payload; then press Learn again, or tick online."
    if facts["model"] not in ("gpr", "lwr"):
        advice = "Swap the model for gpr."
    return _learning(facts) or (_model_in_use(facts), advice)


def _hardware(facts: Facts) -> Lines:
    if facts["state"] != "tracking":
        return f"The controller is {facts['state'] or 'starting'}.", ""
    return _model_in_use(facts), ""


def _workcell(facts: Facts) -> Lines:
    """The story: each state leads to the next button."""
    state, is_learned = facts["state"], facts["model"] not in ("nominal", "none", "")
    if state in ("disabled", ""):
        return "Brakes hold the arm. As on hardware, nothing is sent yet.", "Press Enable."
    if state == "guiding":
        return _guiding(facts)
    if state != "tracking":
        advice = "Press Enable to go on."
        if is_learned and facts["lesson"]:
            advice = "Press Guide to lead it by hand, or Enable to go on."
        return "The arm has stopped, and is held where it is.", advice
    if facts["stage"]:
        return _playing(facts)
    if facts["preparing"] == "True":
        return "Designing the motion that teaches the most about this arm.", "Wait a moment."
    if lines := _learning(facts):
        return lines
    if facts["lesson"] == "playing":
        return "The arm goes to the start, and plays what you showed it.", ""
    if facts["lesson"] == "taught" and facts["shape"] == "hold":
        return "The motion has been played.", _PLACING_ADVICE
    if is_learned:
        now = "The learned model gives the torques, and feels whatever it did not predict."
        if facts["shape"] == "hold":
            return now, "Press Excite or Push; or Guide, to lead the arm by hand."
        return now, "Press Before and After to compare; then Push."
    if facts["shape"] == "hold":
        return "The arm sags under a payload that its URDF does not know of.", "Press Excite."
    return "On its URDF's model, the arm lags behind its ghost.", "Press Learn."


def _guiding(facts: Facts) -> Lines:
    if facts["lesson"] == "recording":
        return "Recording your demonstration.", "Drag the tool along a path; then press Teach."
    if facts["lesson"] == "taught":
        return "A primitive, in green, was learned from your motion.", "Press Play."
    return "The arm floats on its learned weight.", "Drag the ball at its tool. Then press Record."


def _playing(facts: Facts) -> Lines:
    """The workcell with the player."""
    if not facts["playing"]:
        return "The arm waits.", "Press Play."
    if facts["trials"]:
        now = f"Trial {int(facts['trials']) + 1}: the arm feels for the table, and learns from it."
        return now, "Once it is gentle, change the height of the table."
    return "The arm plays the primitive.", "Drag its goal."


def _arm(facts: Facts) -> Lines:
    if facts["controller"] == "manual":
        return "The sliders set the joints.", "Reach the target by hand, in two different poses."
    if facts["controller"] == "direct":
        cause = "The direct inverse averages all the poses that reach a point, and so misses it."
        return cause, "Swap the controller for distal."
    cause = "The distal teacher's inverse was trained on the tip's error, and so picks one pose."
    return cause, "Drag the target, or swap the controller for direct."


def _slip(facts: Facts) -> Lines:
    if facts["evaluations"] == "0":
        if facts["state"] == "paused":
            return f"The search for a {facts['gait']} is paused before its start.", "Press Resume."
        return f"The search for a {facts['gait']} begins.", ""
    played = f"evaluation {facts['evaluation']}" if facts["evaluation"] else "the best so far"
    now = f"The search for a {facts['gait']} is {facts['state']}; the walker plays {played}."
    if facts["state"] == "running":
        return now, "Watch the fitness rise as the search closes in."
    return now, "Disturb the start with speed change, pick an evaluation, or another gait."


def _primitives(facts: Facts) -> Lines:
    if not facts["playing"]:
        return "The motion is paused.", "Tick playing."
    now = "The arm plays a blend of the taught reaches round the obstacle, and goes back."
    return now, "Drag the goal, the start or the obstacle, and watch the weights."


def _placing(facts: Facts) -> Lines:
    trial = int(facts["trials"] or 0) + 1
    if not facts["learn"]:
        return f"Trial {trial}, without learning.", "Tick learn."
    now = f"Trial {trial}: the last one's peak was {rounded(facts['peak_force'])} N."
    if trial == 1:
        now = "Trial 1: the robot has yet to learn where the table is, and feels its way down."
    return now, "Once it is gentle, raise the table's height; or press Forget."


_NARRATORS: dict[str, Callable[[Facts], Lines]] = {
    "arm": _arm,
    "hardware": _hardware,
    "pendulum": _pendulum,
    "placing": _placing,
    "primitives": _primitives,
    "robot": _robot,
    "slip": _slip,
    "workcell": _workcell,
}
