"""The words that people put in the names of columns, in lower case."""

import math


def _meanings(**spellings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


# Where a file has two spellings for the same thing, the earlier one is taken.
QUANTITY = _meanings(
    position="position q qpos pos posn angle ang theta th θ phi encoder enc",
    velocity="velocity velocities qdot dq qvel vel velo speed spd qd qp omega ω "
    "dtheta dth thetad v w",
    acceleration="acceleration qddot ddq qacc acc accel qdd qpp ddtheta ddth thetadd alpha α",
    effort="effort tau τ torque torq trq tq tor eff moment force u current curr cur iq amps",
)
CURRENTS = {"current", "curr", "cur", "iq", "amps"}
# These name the quantity only if no other word does: current_position, angular_v1, elbow_v_pos.
WEAK = CURRENTS | {"v", "w", "u", "th", "alpha", "force", "ang", "encoder", "enc"}
DERIVATIVES = {"dot": 1, "d": 1, "ddot": 2, "dd": 2, "dotdot": 2}
ROLE = _meanings(
    measured="meas measured actual act real msr mes fb feedback sensed raw current curr cur",
    filtered="filt filtered est estimated smooth smoothed",
    commanded="cmd command commanded con control ctrl applied",
    desired="des desired target ref reference goal setpoint sp set planned",
    unrelated="err error ext external ff limit max min std var pred predicted offset gravity",
)
# These do not tell one joint from another.
FILLERS = {
    *("joint", "joints", "jnt", "j", "axis", "motor", "angular", "of", "in"),
    *("field", "data", "signals", "values", "q", "angle"),
}
CARTESIAN = {"tcp", "ee", "eef", "tool", "tip", "cart", "cartesian", "x", "y", "z", "fx", "tx"}
COUNTERS = {"index", "idx", "seq", "sample", "step", "frame", "row", "id", "no", "unnamed"}

CLOCKS = (
    "stamp",
    "time",
    "times",
    "timestamp",
    "timestamps",
    "t",
    "ts",
    "tout",
    "datetime",
    "received",
)
CLOCK_FILLERS = {
    *("field", "header", "elapsed", "sim", "simulation", "ros", "unix", "epoch", "rel"),
    *("relative", "vec", "vector", "date", "in", "log", "sample", "system", "utc", "data"),
}
TIME_UNIT = _meanings(
    s="s sec secs second seconds",
    ms="ms msec millis millisecond milliseconds",
    us="us usec micros microsecond microseconds",
    ns="ns nsec nsecs nanos nanosec nanosecond nanoseconds",
)
TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}

DEGREE = math.pi / 180
SCALE = {
    **dict.fromkeys(("rad", "rads", "radian", "radians", "nm"), 1.0),
    # A degree sign that Windows saved in its own code page decodes as U+FFFD.
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "°", "\ufffd", "dps"), DEGREE),
    **dict.fromkeys(("mrad", "mm", "mnm", "nmm"), 1e-3),
    **dict.fromkeys(("rev", "revs", "turns"), math.tau),
    "rpm": math.tau / 60,
    "cm": 1e-2,
    "ncm": 1e-2,
}
BRACKETED_SCALE = {**SCALE, **dict.fromkeys(("m", "n", "newtonmetres", "newtonmeters"), 1.0)}
COUNTED_UNITS = {"counts", "ticks", "steps", "pulses", "ma", "percent", "pct"}
FOREIGN_UNITS = COUNTED_UNITS | {"a", "amp", "amps", "v", "%", "inc", "lbft", "lbin", "ozin"}
