"""One command, bounded in time and output, whose whole process tree ends with it."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from needle.domain.job import Job

MAX_OUTPUT_BYTES = 256 << 20

# Its standard input is a pipe that closes when Needle dies, however that comes about. It then ends its process group.
_TETHER = 'exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >/dev/null 2>&1 & ulimit -c 0; exec "$@" 3<&-'


@dataclass(frozen=True)
class Limits:
    """`silence` is the longest wait for any output. Of longer output, the start and the end are kept."""

    seconds: float = 1800
    silence: float = 120
    kept_bytes: int = 64 << 20


@dataclass(frozen=True)
class Completed:
    """`output` has both streams. `stopped` says why Needle ended the command, if it did."""

    status: int
    output: str
    stopped: str | None = None
    is_abridged: bool = False

    @property
    def plain(self) -> str:
        """The output without colours and carriage returns."""
        return re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", self.output)


class _Output:
    def __init__(self, stream: IO[bytes], kept_bytes: int, until: bytes | None) -> None:
        self.size = 0
        self.is_enough = False
        self.last = time.monotonic()
        self._half = kept_bytes // 2
        self._head, self._tail = bytearray(), bytearray()
        self.reader = threading.Thread(target=self._read, args=(stream, until), daemon=True)
        self.reader.start()

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def _read(self, stream: IO[bytes], until: bytes | None) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                room = self._half - len(self._head)
                self._head += chunk[:room]
                self._tail += chunk[room:]
                del self._tail[: -self._half]
                self.size, self.last = self.size + len(chunk), time.monotonic()
                self.is_enough |= until is not None and until in chunk


def run_bounded(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    limits: Limits,
    job: Job,
    until: bytes | None = None,
) -> Completed:
    """Run with nothing to read on standard input. Once it prints `until`, it need not finish."""
    if sys.platform == "win32":  # It would look for a relative program from Needle's own folder.
        command, stdin = [str(folder / argv[0]) if "/" in argv[0] else argv[0], *argv[1:]], subprocess.DEVNULL
    else:
        command, stdin = ["/bin/sh", "-c", _TETHER, "needle", *argv], subprocess.PIPE
    try:
        process = subprocess.Popen(
            command,
            bufsize=0,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return Completed(127, f"{argv[0]}: {error}")
    assert process.stdout
    output, stopped = _Output(process.stdout, limits.kept_bytes, until), None
    deadline, ended = time.monotonic() + limits.seconds, threading.Event()

    def await_end() -> None:
        process.wait()
        ended.set()

    threading.Thread(target=await_end, daemon=True).start()
    try:
        with job.stopping(ended.set):
            while not stopped and not output.is_enough and not ended.wait(0.1):
                if output.size > MAX_OUTPUT_BYTES:
                    stopped = f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB"
                elif time.monotonic() > deadline:
                    stopped = f"time ran out after {limits.seconds:g} s"
                elif time.monotonic() > output.last + limits.silence:
                    stopped = f"time ran out after {limits.silence:g} s with no output"
    finally:
        _end(process)
        output.reader.join(2)  # Without a sandbox, a child that left the group may hold the pipe.
    return Completed(process.returncode, output.text(), stopped, output.size > limits.kept_bytes)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
