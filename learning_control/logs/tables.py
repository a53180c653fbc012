"""Text tables."""

from pathlib import Path

from learning_control.logs.columns import from_columns
from learning_control.logs.layout import from_layout
from learning_control.logs.options import ReadOptions
from learning_control.logs.raw import Raw


def read_table(path: Path, options: ReadOptions) -> Raw:
    import pandas as pd

    if options.layout:
        return from_layout(pd.read_csv(path, header=None).to_numpy(float), options.layout)
    with path.open() as file:
        header = file.readline().strip().replace("#", " ").split()
    frame = (
        pd.read_csv(path, sep=r"\s+", names=header, skiprows=1) if header[1:] else pd.read_csv(path)
    )
    return from_columns({name: frame[name].to_numpy() for name in frame})
