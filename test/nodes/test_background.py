import time

import pytest

pytest.importorskip("rclpy", reason="rclpy is not installed")

from learning_control import InputError
from learning_control.nodes.runtime.background import Background


def result_of(background, job):
    background.request(job)
    while (result := background.poll()) is None:
        time.sleep(0.001)
    return result


def test_any_failure_of_a_job_is_one_that_a_node_survives():
    background = Background()
    with pytest.raises(InputError, match="ZeroDivisionError"):
        result_of(background, lambda: 1 / 0)
    assert result_of(background, lambda: "next") == "next"
