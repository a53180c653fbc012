"""The package's own config/ and data/, in a checkout, an installed wheel or an ament prefix."""

from functools import cache
from pathlib import Path

_OWN_PACKAGE = "package://learning_control/"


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
    """The path of a file that ships in data/, such as "pendulum_training.mat"."""
    return share_folder() / "data" / name


def config_file(name: str) -> Path:
    """The path of a file that ships in config/, such as "pendulum.yaml"."""
    return share_folder() / "config" / name


def find_file(text: str) -> Path:
    """The path that a ROS parameter names.

    Args:
        text: A path, which may begin with ~ for the home folder, or with
            "package://learning_control/" for a file that ships with this package.
    """
    if text.startswith(_OWN_PACKAGE):
        return share_folder() / text.removeprefix(_OWN_PACKAGE)
    return Path(text).expanduser()
