"""Functions for the pool's tests to run in a worker."""

import ctypes
import os
import subprocess
import time

from needle.workers import process


def pid(task):
    return os.getpid()


def linger(task):
    child = subprocess.Popen(["sleep", "120"])
    task.job.report(f"{os.getpid()} {child.pid}")
    time.sleep(120)


def crash(task):
    os._exit(3)


def parse_badly(task, path):
    """Hang in native code that holds the interpreter, as a parser would, unless the file is skipped."""
    process.PARSE_SECONDS = 0.2
    if path not in task.mirror.skipped:
        with task.guard(path):
            ctypes.PyDLL(None).sleep(120)
    return task.mirror.skipped
