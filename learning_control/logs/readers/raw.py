"""What each reader hands on: a log in the file's own units, and what the file says of those."""

from dataclasses import dataclass, field

from learning_control.logs.log import Log


@dataclass
class Raw:
    log: Log
    time_unit: str | None = None
    scales: dict[str, list[float | None]] = field(default_factory=dict)
    """By quantity, each joint's factor to SI, or None where the file names no unit."""
    foreign_units: dict[str, str] = field(default_factory=dict)
    """By quantity, a unit that only the user can convert, such as A."""
    is_si: bool = False
    """True for formats that prescribe SI units."""
    notes: list[str] = field(default_factory=list)
