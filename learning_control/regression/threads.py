"""Keeping linear algebra to one thread while fitting."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  # its library must be loaded before the controller looks
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """NumPy's and SciPy's thread pools spin against each other, which can cost a factor of 40."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
