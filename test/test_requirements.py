"""setup.py, the pins, package.xml and requirements/ros.txt agree on what is needed."""

import runpy
import sys
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from learning_control.nodes.demos import NAMES

ROOT = Path(__file__).resolve().parents[1]
# The rosdep keys that are not the name on PyPI, with or without "python3-" before it.
ROSDEP_KEYS = {
    "pillow": "python3-pil",
    "pin": "pinocchio",
    "pyyaml": "python3-yaml",
    "scikit-learn": "python3-sklearn",
    "threadpoolctl": "python3-sklearn",  # which depends on it
}


@pytest.fixture
def package(monkeypatch):
    """The arguments that setup.py gives to `setup`."""
    setuptools = pytest.importorskip("setuptools")
    arguments = {}
    monkeypatch.setattr(setuptools, "setup", arguments.update)
    monkeypatch.chdir(ROOT)
    runpy.run_path("setup.py")
    return arguments


def applicable(lines, extras=()):
    """The requirements among `lines` that apply to this Python, with these extras."""
    return [
        requirement
        for requirement in map(Requirement, lines)
        if not requirement.marker
        or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras))
    ]


def listed_in(file):
    lines = (ROOT / "requirements" / file).read_text("utf-8").splitlines()
    uncommented = (line.partition("#")[0].strip() for line in lines)
    return {canonicalize_name(each.name): each for each in applicable(filter(None, uncommented))}


def test_each_demo_has_an_extra_within_full(package):
    extras = package["extras_require"]
    for demo in NAMES:
        assert set(extras[demo]) <= set(extras["full"]), demo


def test_all_that_make_demo_installs_is_pinned(package):
    pins = listed_in("pins.txt")
    if metadata.version("numpy") not in pins["numpy"].specifier:
        pytest.skip("this environment is not that of pins.txt")
    extras = package["extras_require"]
    lines = package["install_requires"] + extras["standalone"]
    pending = applicable(lines + [line for demo in NAMES for line in extras[demo]])
    seen = set()
    while pending:
        requirement = pending.pop()
        if requirement not in seen:
            seen.add(requirement)
            assert canonicalize_name(requirement.name) in pins
            pending += applicable(metadata.requires(requirement.name) or [], requirement.extras)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="no ROS 2 since Jazzy has this Python")
def test_the_ros_install_brings_every_feature_but_numba_and_dask(package):
    keys = {key.text for key in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
    needed = applicable(package["install_requires"] + package["extras_require"]["full"])
    from_pip = listed_in("ros.txt")
    lacking = {
        name
        for name in (requirement.name for requirement in needed)
        if name not in from_pip and not keys & {name, f"python3-{name}", ROSDEP_KEYS.get(name)}
    }
    assert lacking == {"numba", "distributed"}
