"""The same checks against the launch file. launch_testing's pytest plugin collects this file."""

import os
import unittest

import pytest

launch_testing = pytest.importorskip(
    "launch_testing", reason="launch_testing comes with a ROS 2 installation and has no wheel"
)

from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest

from launch import LaunchDescription
from learning_control.storage.resources import share_folder
from support import pendulum_checks as checks
from support.ros import ISOLATION, Probe


@pytest.mark.launch_test
@launch_testing.parametrize("processes", ["1", "4"])
def generate_test_description(processes):
    os.environ.update(ISOLATION)
    arguments = {"processes": processes, "rviz": "false", "plot": "false"}
    file = str(share_folder() / "launch" / "pendulum.launch.py")
    pendulum = IncludeLaunchDescription(file, launch_arguments=arguments.items())
    return LaunchDescription([pendulum, ReadyToTest()])


class WhileRunning(unittest.TestCase):
    def test_rate_tracking_variance_and_swap(self):
        probe = Probe()
        self.addCleanup(probe.close)
        run = checks.capture(probe, 2000)
        checks.check_rate(run)
        checks.check_tracking(run)
        checks.check_variance(run)
        checks.check_swap(probe)


@launch_testing.post_shutdown_test()
class AfterShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        checks.check_exit_codes([process.returncode for process in proc_info])
