"""The command lines of bubblewrap, and trials of what it can do on this system. Linux only."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_DEVICES = ("--proc", "/proc", "--dev", "/dev")
_FILE_BLOCKS = 1 << 21  # 1 GiB: pytest keeps what a test prints in a file.


def wrap(command: Sequence[str], mounts: Iterable[object], folder: Path) -> list[str]:
    """What runs a command among these mounts alone, with half of the memory for each process."""
    assert sys.platform == "linux"
    kibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 11
    capped = f'{{ ulimit -d {kibibytes}; ulimit -f {_FILE_BLOCKS}; }} 2>/dev/null; exec "$@"'
    options = [*_ISOLATION, *_DEVICES, *map(str, mounts), "--remount-ro", "/", "--chdir", str(folder)]
    return [shutil.which("bwrap") or "bwrap", *options, "/bin/sh", "-c", capped, "needle", *command]


def trial(*mounts: str, script: str = ":") -> str | None:
    """Why a script cannot run with these mounts, if it cannot."""
    argv = ["bwrap", *_ISOLATION, "--ro-bind", "/", "/", *_DEVICES, *mounts, "/bin/sh", "-c", script]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__
    return done.stderr.decode(errors="replace").strip().partition("\n")[0][:200] if done.returncode else None


def layered(folder: Path, store: Path | None = None) -> tuple[str, ...]:
    """The options that mount a folder with its writes going to `store`, or to memory. Its place must follow."""
    layer = ("--overlay", str(store / "upper"), str(store / "work")) if store else ("--tmp-overlay",)
    return "--overlay-src", str(folder), *layer


@functools.lru_cache(maxsize=256)
def can_layer(folder: Path, store: Path | None = None, script: str = ":") -> bool:
    """That takes bubblewrap 0.10 and Linux 5.11. The script finds the folder at /dev."""
    return trial(*layered(folder, store), "/dev", script=script) is None
