"""Package metadata. It stays out of pyproject.toml, where colcon would not find it."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup

NAME = "learning_control"
ROS_WHEELS = "; sys_platform == 'linux' and platform_machine == 'x86_64'"

NODES = runpy.run_path(f"{NAME}/nodes/executables.py")["EXECUTABLES"]
SHARED_FILES = sorted(
    path
    for folder in ("launch", "config", "data")
    for path in Path(folder).rglob("*")
    if path.is_file() and path.suffix != ".pyc"
)

setup(
    name=NAME,
    version="0.1.1",
    description="Robots that learn to move: torques, inverses, gaits and primitives on ROS 2",
    license="Apache-2.0",
    maintainer="learning_control maintainers",
    maintainer_email="maintainers@learning-control.example",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"], f"{NAME}.viewer": ["page.js", "page.css"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{path.parent.as_posix()}", [path.as_posix()]) for path in SHARED_FILES),
    ],
    install_requires=[
        "joblib",
        "matplotlib",
        "numpy",
        "pandas",
        "pillow",
        "pyyaml",
        "rich",
        "scikit-learn",
        "scipy",
        "threadpoolctl",
        "typer",
    ],
    extras_require={
        "standalone": [f"ros-rclpy[fastrtps]{ROS_WHEELS}", f"ros-common-interfaces{ROS_WHEELS}"],
        "full": [
            "daqp",
            "distributed",
            "example-robot-data",
            "h5py",
            "mujoco",
            "numba",
            "openpyxl",
            "pin",
            "pyarrow",
            "pycollada",
            "pymatreader",
            "rosbags",
            "viser",
            "xacro",
            "zstandard",
        ],
        "test": ["hypothesis", "playwright", "psutil", "pytest", "pytest-timeout", "pytest-xdist"],
    },
    entry_points={
        "console_scripts": [
            f"learning-control = {NAME}.cli._main:main",
            f"container = {NAME}.nodes.runtime.container:main",
            *(f"{name} = {node_class}.main" for name, node_class in NODES.items()),
        ]
    },
)
