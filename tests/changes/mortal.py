"""Runs `needle`, and kills it just before its Nth write to the file system. For -N, that write fails instead.

Each line of standard input is a JSON list of N and the command's words, and is answered with its exit status.
The commands are forks of this process, which saves importing Needle each time.
"""

import errno
import json
import os
import signal
import sys

import filelock  # noqa: F401

import needle.cli.change
import needle.cli.main

WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.chown"}


def run(steps, words):
    left = abs(steps)

    def count(event, arguments):
        nonlocal left
        if event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            if event == "os.mkdir" and os.path.isdir(arguments[0]):
                return
            left -= 1
            if left == 0 and steps < 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            if left == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(2, 1)
    sys.argv[1:] = words
    sys.addaudithook(count)
    try:
        needle.cli.main.main()
    except SystemExit as end:
        os._exit(end.code)
    finally:
        os._exit(70)


for line in sys.stdin:
    steps, *words = json.loads(line)
    if (child := os.fork()) == 0:
        run(steps, words)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
