"""Package metadata. It stays out of pyproject.toml, where colcon would not find it."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup

NAME = "learning_control"

# The optional packages, by what they are for. A feature that lacks one names it.
ROS_WHEEL_PLATFORM = "sys_platform == 'linux' and platform_machine == 'x86_64'"
ROS_WHEELS = [
    f"ros-rclpy[fastrtps]; {ROS_WHEEL_PLATFORM}",
    f"ros-common-interfaces; {ROS_WHEEL_PLATFORM}",
]
PAGE = ["viser"]
URDF = ["pin", "pycollada", "xacro"]
CONSTRAINTS = ["daqp"]
FAST_WALKER = ["numba"]
# From MuJoCo 4 on, which needs Python 3.11, the physics comes apart from the viewers.
SIMULATED_ARMS = [
    "example-robot-data",
    "mujoco-core; python_version >= '3.11'",
    "mujoco; python_version < '3.11'",
]
LOG_FORMATS = ["h5py", "openpyxl", "pyarrow", "pymatreader", "rosbags", "zstandard"]
CLUSTER = ["distributed"]

# Each demo has an extra of its name, which is all that `make demo` installs beside rclpy.
DEMO_EXTRAS = {
    "arm": PAGE,
    "hardware": PAGE + URDF + CONSTRAINTS,
    "pendulum": PAGE,
    "placing": PAGE,
    "primitives": PAGE + CONSTRAINTS,
    "robot": PAGE + URDF,
    "slip": PAGE + FAST_WALKER,
    "workcell": PAGE + URDF + CONSTRAINTS + SIMULATED_ARMS,
}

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
        **DEMO_EXTRAS,
        "standalone": ROS_WHEELS,
        "full": PAGE + URDF + CONSTRAINTS + FAST_WALKER + SIMULATED_ARMS + LOG_FORMATS + CLUSTER,
        "test": ["hypothesis", "playwright", "psutil", "pytest", "pytest-timeout", "pytest-xdist"],
    },
    entry_points={
        "console_scripts": [
            f"learning-control = {NAME}.cli:main",
            f"container = {NAME}.nodes.runtime.container:main",
            *(f"{name} = {node_class}.main" for name, node_class in NODES.items()),
        ]
    },
)
