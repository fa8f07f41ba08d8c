"""Waiting on real processes."""

import contextlib
import time

import psutil


def eventually(condition, seconds=30):
    """The first true value of the condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def children_of(pid):
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]


def assert_gone(pids):
    eventually(lambda: not any(map(is_alive, pids)), seconds=10)


def workers_of(pid):
    """The worker processes that have got as far as starting Python."""
    found = []
    for child in psutil.Process(pid).children():
        with contextlib.suppress(psutil.Error):
            if "needle.workers.process" in " ".join(child.cmdline()):
                found.append(child.pid)
    return found
