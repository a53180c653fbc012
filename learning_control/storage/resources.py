"""Finding config/ and data/ in a checkout, an installed wheel or an ament prefix."""

from functools import cache
from pathlib import Path


@cache
def share_folder() -> Path:
    """The folder that holds package.xml, launch/, config/ and data/."""
    package = Path(__file__).resolve().parents[1]
    installed = (prefix / "share" / package.name for prefix in package.parents)
    for folder in (package.parent, *installed):
        if (folder / "package.xml").is_file():
            return folder
    raise FileNotFoundError(f"no share/{package.name} above {package}; reinstall the package")


def data_file(name: str) -> Path:
    """A file that ships in data/."""
    return share_folder() / "data" / name


def config_file(name: str) -> Path:
    """A file that ships in config/."""
    return share_folder() / "config" / name


def find_file(text: str) -> Path:
    """The path in a parameter: "package://learning_control/..." is ours, and ~ is the home."""
    ours = text.removeprefix("package://learning_control/")
    return Path(text).expanduser() if ours == text else share_folder() / ours
