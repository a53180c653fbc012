"""Where the feedforward node gets a user's learners."""

from learning_control.control.feedforward.sources import FeedforwardSource
from learning_control.errors import InputError
from learning_control.logs.log import Log
from learning_control.logs.reading import read_log
from learning_control.nodes.parts.robot import Robot
from learning_control.plugins import Plugins
from learning_control.plugins.feedforward import PluginFeedforward
from learning_control.plugins.learners import training_rows
from learning_control.plugins.worker import Worker
from learning_control.storage.resources import find_file


class PluginModels:
    """Fits the learners of `plugins`, each in a process that it ends once that is not needed.

    Attributes:
        names: Those of the learners.
    """

    def __init__(self, plugins: Plugins, robot: Robot, lockstep: bool) -> None:
        self.names = tuple(plugins.learners)
        self._source = plugins.source
        self._robot = robot
        self._lockstep = lockstep
        # The feedforward that each process serves; None while it is still fitting.
        self._workers: dict[Worker, FeedforwardSource | None] = {}

    def fit(self, name: str, data: str | Log, trusted: FeedforwardSource) -> PluginFeedforward:
        """Fit a learner, which takes a while.

        Args:
            name: That of its class.
            data: A log, or the path of one.
            trusted: The built-in source that gives the support, and takes over on a failure.
        """
        robot = self._robot
        log = data if isinstance(data, Log) else read_log(find_file(data))
        if log.doubts:
            raise InputError(
                f"{log.source}: its units are in doubt; see `learning-control inspect`"
            )
        if log.is_named or len(log.names) != len(robot.names):
            log = log.joints(robot.names)
        rows = training_rows(log)
        carried = robot.model.gravity if robot.model and robot.carries_weight else None
        self._workers[worker := Worker(name)] = None
        source = PluginFeedforward(
            worker, self._source, rows, trusted, robot.dt, carried, self._lockstep
        )
        self._workers[worker] = source
        return source

    def cancel_fits(self) -> None:
        """End those under way, which may never end by themselves."""
        for worker, source in list(self._workers.items()):
            if source is None:
                worker.close()

    def close(self, but: FeedforwardSource | None = None) -> None:
        """End every process, `but` that of one source."""
        for worker, source in list(self._workers.items()):
            if but is None or source is not but:
                worker.close()
                del self._workers[worker]
