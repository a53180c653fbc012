"""The count of what was mended in a log."""

from dataclasses import asdict, dataclass


@dataclass
class Repairs:
    incomplete_rows: int = 0
    """Dropped for a value that is missing or not finite."""
    repeated_stamps: int = 0
    """Rows dropped because the row before has the same time."""
    rows_out_of_order: int = 0
    jittered_stamps: int = 0
    """Steps more than a tenth off a whole number of the usual one."""
    gaps: int = 0
    """Pauses, restarts of the clock and jumps of a position, at which the log was split."""
    wrapped_angles: int = 0
    encoder_glitches: int = 0
    stray_rows: int = 0
    """Dropped because they lie between gaps in stretches too short to use."""
    unusable_rates: int = 0
    """Columns of velocity or acceleration that were empty or did not fit, and were derived."""

    def counts(self) -> dict[str, int]:
        """The counts that are not zero."""
        return {name: count for name, count in asdict(self).items() if count}

    def __str__(self) -> str:
        counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in self.counts().items()]
        return ", ".join(counts) or "nothing to mend"
