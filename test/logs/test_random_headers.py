"""For any joints' names, spelling, order and units, a table is read exactly or refused."""

import math
import random

import numpy as np

from learning_control import InputError, read_log
from support.logs import swing

ORDINARY = "arm left elbow wrist shoulder pan lift hip knee base slide"
AWKWARD = "w alpha u v a b d e j m n s t x y z tip tool index step 0 1 2 7 10 s0 w0 w1 e1"
ALIAS_WORDS = "speed dot vel omega"
QUALIFIERS = ["ref", "target", "ext", "max", "real"]
PARTS = [*f"{ORDINARY} {AWKWARD} {ALIAS_WORDS}".split(), *QUALIFIERS]
WORDS = [
    ("position", "velocity", "effort"),
    ("pos", "vel", "torque"),
    ("angle", "speed", "moment"),
    ("ang", "vel", "torq"),
    ("q", "dq", "tau"),
    ("q", "qd", "u"),
    ("theta", "omega", "tau"),
]
FORMS = ["{w}_{j}", "{j}_{w}", "{j}.{w}", "{w} {j}", "{j} {w}", "{j}/{w}", "actual_{w}_{j}"]
ANGLES = [
    ("", "", 1),
    ("rad", "rad/s", 1),
    ("deg", "deg/s", 180 / math.pi),
    ("mrad", "mrad/s", 1e3),
]
EFFORTS = [("", 1), ("Nm", 1), ("N·m", 1), ("mNm", 1e3), ("0.01 Nm", 100)]
CLOCKS = [("time", 1), ("t", 1), ("timestamp", 1), ("Time (ms)", 1e3), ("time_us", 1e6)]


def random_names(dice):
    names = set()
    while len(names) < 2 or (dice.random() < 0.6 and len(names) < 6):
        name = "_".join(dice.sample(PARTS, dice.choice([1, 1, 2, 2, 3])))
        if not all(part.isdecimal() or part == "j" for part in name.split("_")):
            names.add(name)  # the others are only numbered, and become joint1, joint2, ...
    # A qualifier in every name is one: ref_hip beside ref_knee does mean their references.
    shared = set.intersection(*(set(name.split("_")) for name in names))
    return random_names(dice) if shared & set(QUALIFIERS) else sorted(names)


def random_table(dice):
    """(columns by name, the log in them, the quantities that they hold)"""
    names = random_names(dice)
    log = swing(25, rate=10, hertz=0.3 + 0.2 * np.arange(len(names)), names=names)
    quantities = dice.choice(
        [["position"], ["position", "effort"], ["position", "velocity", "effort"]]
    )
    words = dict(zip(("position", "velocity", "effort"), dice.choice(WORDS), strict=True))
    form = "{j}" if quantities == ["position"] and dice.random() < 0.5 else dice.choice(FORMS)
    (angle, rate, per_radian), effort = dice.choice(ANGLES), dice.choice(EFFORTS)
    units = {"position": (angle, per_radian), "velocity": (rate, per_radian), "effort": effort}
    clock, ticks = dice.choice(CLOCKS)
    columns = [(clock, log.time * ticks)]
    for quantity in quantities:
        unit, factor = units[quantity]
        for name, values in zip(names, getattr(log, quantity).T, strict=True):
            label = form.format(w=words[quantity], j=name)
            columns.append((f"{label} [{unit}]" if unit else label, values * factor))
    dice.shuffle(columns)
    return columns, log, quantities


def outcome(path, columns, log, quantities):
    header, table = zip(*columns, strict=True)
    np.savetxt(
        path,
        np.transpose(table),
        delimiter=",",
        header=",".join(header),
        comments="",
        encoding="utf-8",
    )
    try:
        read = read_log(path)
    except InputError:
        return "refused"
    is_exact = (
        sorted(read.names) == list(log.names)
        and list(read.signals) == quantities
        and read.time is not None
        and np.allclose(read.time, log.time)
        and all(
            np.allclose(getattr(read.joints(log.names), q), getattr(log, q)) for q in quantities
        )
    )
    return "read" if is_exact else f"{','.join(header)} gave {read}"


def test_a_table_is_read_exactly_or_refused(tmp_path):
    tables = [random_table(random.Random(seed)) for seed in range(600)]
    outcomes = [outcome(tmp_path / "log.csv", *table) for table in tables]
    assert set(outcomes) <= {"read", "refused"}
    # Only a table of nothing but positions may need an option: `hip_dot` can be a velocity there.
    clear = [one for one, table in zip(outcomes, tables, strict=True) if len(table[2]) > 1]
    assert clear.count("read") > 0.98 * len(clear)
    assert outcomes.count("read") > 0.9 * len(outcomes)
