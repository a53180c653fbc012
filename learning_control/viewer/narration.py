"""Each demo's two lines on the page: what is happening now, and what to try."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from learning_control.viewer.description import Figures
from learning_control.viewer.html_texts import rounded

Facts = Mapping[str, Any]
"""The nodes' live parameters, overlaid with their figures. A missing one reads as ""."""


class Narration(NamedTuple):
    """What is happening `now`, and the `advice` on what to try next."""

    now: str
    advice: str = ""


_LEARNERS = ("gpr", "lwr")
_MODELS = {
    "none": "There is no model, so feedback does all the work, and lags.",
    "nominal": "The torques come from the nominal model, which knows of no payload or friction.",
    "exact": "The torques come from the simulator's own equations.",
    "gpr": "A Gaussian process predicts the torques, and feedback corrects the rest.",
    "lwr": "Locally weighted regression predicts the torques, and feedback corrects the rest.",
}


def narrate(demo: str, parameters: Mapping[str, Any], figures: Figures) -> Narration:
    """The two lines of a running demo.

    Args:
        demo: The demo's name.
        parameters: The values of its nodes' live parameters, by name.
        figures: What its nodes report on /diagnostics.
    """
    if not figures:
        return Narration("The nodes are silent: they are starting, or have been ended.")
    if demo not in _NARRATORS:
        return Narration("The demo is running.")
    return _NARRATORS[demo](defaultdict(str, {**parameters, **figures}))


def _model_in_use(facts: Facts) -> str:
    model = facts["model"] or "the model"
    if str(facts["enabled"]) == "False":  # a parameter or a figure
        return "Feedback is off, so nothing corrects the model's error."
    if facts["law"] not in ("pd", ""):
        return f"The law {facts['law']} gives the torques, with the feedforward of {model}."
    return _MODELS.get(model, f"The torques come from {model}.")


def _learning(facts: Facts) -> Narration | None:
    """The lines while the model is changing or differs from what its name says; otherwise None."""
    if facts["collecting"] == "True":
        return Narration(
            f"Collecting motion to learn from: {facts['collected_s']} of {facts['collect_s']} s.",
            "Note the error, and wait.",
        )
    if facts["loading"] == "True":
        return Narration(
            "Fitting the model, while the robot moves on with the last one.", "Watch the error."
        )
    if facts["adapted"] != "True":
        return None
    if facts["online"]:
        return Narration("The model learns from each state as it comes.", "Change the payload.")
    return Narration(
        f"Online learning has changed {facts['model']}, and it keeps what it learned.",
        "Press Reset to get the fitted model back.",
    )


def _pendulum(facts: Facts) -> Narration:
    if facts["model"] not in _LEARNERS:
        advice = "Swap the model for gpr."
    elif facts["payload"] or facts["friction"]:
        advice = "The model has never felt this load. Tick online."
    else:
        advice = "Swap the model for none; lower kp; or add a payload."
    return _learning(facts) or Narration(_model_in_use(facts), advice)


def _robot(facts: Facts) -> Narration:
    if facts["model"] not in _LEARNERS:
        advice = "Swap the model for gpr."
    else:
        advice = "Change the payload; then press Learn again, or tick online."
    return _learning(facts) or Narration(_model_in_use(facts), advice)


def _hardware(facts: Facts) -> Narration:
    if facts["state"] != "tracking":
        return Narration(f"The controller is {facts['state'] or 'starting'}.")
    return Narration(_model_in_use(facts))


def _workcell(facts: Facts) -> Narration:
    """The story, in which the advice of each stage names the next button."""
    if facts["state"] in ("disabled", ""):
        return Narration(
            "Brakes hold the arm. As on hardware, nothing is sent yet.", "Press Enable."
        )
    if facts["state"] == "guiding":
        return _guiding(facts)
    if facts["state"] != "tracking":
        return _stopped(facts)
    if _plays_primitive(facts):
        return _playing(facts)
    return _tracking(facts)


def _is_story(facts: Facts) -> bool:
    """Whether this workcell has the story's buttons, as it does when its teacher runs."""
    return bool(facts["lesson"])


def _is_learned(facts: Facts) -> bool:
    return facts["model"] not in ("nominal", "none", "")


def _plays_primitive(facts: Facts) -> bool:
    """Whether the primitive player gives the reference. On standby, it reports no stage."""
    return bool(facts["stage"])


def _stopped(facts: Facts) -> Narration:
    if _is_story(facts) and _plays_primitive(facts):
        advice = "Press Place to go on, or Clear to take the table away."
    elif _is_story(facts) and _is_learned(facts):
        advice = "Press Guide to lead it by hand, or Enable to go on."
    else:
        advice = "Press Enable to go on."
    return Narration("The arm has stopped, and is held where it is.", advice)


def _tracking(facts: Facts) -> Narration:
    if facts["preparing"] == "True":
        return Narration(
            "Designing the motion that teaches the most about this arm.", "Wait a moment."
        )
    if narration := _learning(facts):
        return narration
    if facts["lesson"] == "playing":
        return Narration("The arm goes to the start, and plays what you showed it.")

    is_holding = facts["shape"] == "hold"
    if is_holding and facts["lesson"] == "taught":
        return Narration(
            "The motion has been played.",
            "Press Place, to set a glass on a table of unknown height; or Play again.",
        )
    if _is_learned(facts):
        now = "The learned model gives the torques, and feels whatever it did not predict."
        if is_holding:
            return Narration(now, "Press Excite or Push; or Guide, to lead the arm by hand.")
        return Narration(now, "Press Before and After to compare; then Push.")
    if facts["has_data"] == "True":
        return Narration("The arm is back on its URDF's model, as before learning.", "Press After.")
    if is_holding:
        return Narration(
            "The arm sags under a payload that its URDF does not know of.", "Press Excite."
        )
    return Narration("On its URDF's model, the arm lags behind its ghost.", "Press Learn.")


def _guiding(facts: Facts) -> Narration:
    if facts["lesson"] == "recording":
        return Narration(
            "Recording your demonstration.", "Drag the tool along a path; then press Teach."
        )
    if facts["lesson"] == "taught":
        return Narration("A primitive, in green, was learned from your motion.", "Press Play.")
    return Narration(
        "The arm floats on its learned weight.", "Drag the ball at its tool. Then press Record."
    )


def _playing(facts: Facts) -> Narration:
    if not facts["playing"]:
        return Narration("The arm waits.", "Press Place." if _is_story(facts) else "Press Play.")
    if facts["stage"] != "play":
        return Narration("The arm goes to the start of the primitive.")
    if not facts["trials"]:  # which only a primitive that ends on a surface reports
        return Narration("The arm plays the primitive.", "Drag its goal.")
    trial = int(facts["trials"]) + 1
    if trial == 1:
        return Narration(
            "Trial 1: the arm feels for the table, whose height it does not know.",
            "Wait for the touch.",
        )
    return Narration(
        f"Trial {trial}: the arm has learned where the table is, and comes down at full pace.",
        "Change the height of the table, under mujoco_driver.",
    )


def _arm(facts: Facts) -> Narration:
    if facts["controller"] == "manual":
        return Narration(
            "The sliders set the joints.", "Reach the target by hand, in two different poses."
        )
    if facts["controller"] == "direct":
        return Narration(
            "The direct inverse averages all the poses that reach a point, and so misses it.",
            "Swap the controller for distal.",
        )
    return Narration(
        "The distal teacher's inverse was trained on the tip's error, and so picks one pose.",
        "Drag the target, or swap the controller for direct.",
    )


def _slip(facts: Facts) -> Narration:
    search = f"The search for a {facts['gait']}"
    if facts["evaluations"] == "0":
        if facts["state"] == "paused":
            return Narration(f"{search} is paused before its start.", "Press Resume.")
        return Narration(f"{search} begins.")
    played = f"evaluation {facts['evaluation']}" if facts["evaluation"] else "the best so far"
    now = f"{search} is {facts['state']}; the walker plays {played}."
    if facts["state"] == "running":
        return Narration(now, "Watch the fitness rise as the search closes in.")
    return Narration(
        now, "Disturb the start with speed change, pick an evaluation, or another gait."
    )


def _primitives(facts: Facts) -> Narration:
    if not facts["playing"]:
        return Narration("The motion is paused.", "Tick playing.")
    return Narration(
        "The arm plays a blend of the taught reaches round the obstacle, and goes back.",
        "Drag the goal, the start or the obstacle, and watch the weights.",
    )


def _placing(facts: Facts) -> Narration:
    trial = int(facts["trials"] or 0) + 1
    if not facts["learn"]:
        return Narration(f"Trial {trial}, without learning.", "Tick learn.")
    if trial == 1:
        now = "Trial 1: the robot has yet to learn where the table is, and feels its way down."
    else:
        now = f"Trial {trial}: the last one's peak was {rounded(facts['peak_force'])} N."
    return Narration(now, "Once it is gentle, raise the table's height; or press Forget.")


_NARRATORS: dict[str, Callable[[Facts], Narration]] = {
    "arm": _arm,
    "hardware": _hardware,
    "pendulum": _pendulum,
    "placing": _placing,
    "primitives": _primitives,
    "robot": _robot,
    "slip": _slip,
    "workcell": _workcell,
}
