"""Where a repository's code runs: in bubblewrap, or, on the user's explicit grant, directly in a copy."""

import functools
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from needle.domain.job import Job
from needle.runners.bubblewrap import can_layer, layered, trial, wrap
from needle.runners.machine import clean_environment, visible_paths
from needle.runners.process import Completed, Limits, run_bounded

# Stands for the folder in which a command may leave a report, in its arguments and its variables.
REPORTS = "{needle-reports}"

# Where a command's build products go. Only those of the unpatched tree may be kept: no patch may write what a later
# run reads. A layer on disk lasts until the files change, but taking it down makes the kernel flush the whole disk.
Builds = Literal["kept", "on disk", "in memory"]

_OWN = Path("/run/needle")
_GRANT = "or let tests run without a sandbox: `needle trust --no-sandbox`"


def sandbox_fault() -> str | None:
    """Why no sandbox can start here, with the remedy; None where one can."""
    if sys.platform != "linux":
        return "There is no sandbox on this system. To run tests without one: `needle trust --no-sandbox`"
    if not shutil.which("bwrap"):
        return f"The sandbox needs bubblewrap: install it (`apt install bubblewrap`), {_GRANT}"
    if (error := trial()) is not None:
        return f"The sandbox cannot start ({error}): allow bubblewrap to make user namespaces, {_GRANT}"
    return None


@dataclass(frozen=True)
class Sandbox:
    """Runs commands in `copy`, which they see at the path `root`, so that editable installs load the copy.

    `lent` are ignored folders of `root`, such as `.venv`. `caches` hold build products. The owner empties `scratch`
    when the files change. Unless the copy is `editable`, what a command writes to it is forgotten where possible.
    """

    root: Path
    slot: Path
    lent: Sequence[str]
    isolated: bool
    editable: bool

    @property
    def copy(self) -> Path:
        return self.slot / "tree"

    @property
    def caches(self) -> Path:
        return self.slot / "caches"

    @property
    def scratch(self) -> Path:
        return self.slot / "scratch"

    @property
    def reports(self) -> Path:
        return self.scratch / "reports"

    @property
    def seen_root(self) -> Path:
        """The path of the copy, as a command sees it."""
        return self.root if self.isolated else self.copy

    @functools.cached_property
    def forgets(self) -> bool:
        """Whether no command can change the copy. Before Linux 6.6, a layer cannot replace a folder."""
        if self.editable or not self.isolated:
            return False
        self.reports.mkdir(parents=True, exist_ok=True)
        return can_layer(self.scratch, script="rm -r /dev/reports && mkdir /dev/reports")

    def clear_reports(self) -> None:
        shutil.rmtree(self.reports, ignore_errors=True)

    def run(
        self,
        argv: Sequence[str],
        job: Job,
        *,
        cwd: str = ".",
        limits: Limits = Limits(),  # noqa: B008
        variables: Mapping[str, str] | None = None,
        builds: Builds = "on disk",
        until: bytes | None = None,
        shown: Sequence[Path] = (),
    ) -> Completed:
        """`shown` are further paths to read, which only the user may name."""
        for name in ("reports", "home", "upper", "work"):
            (self.scratch / name).mkdir(parents=True, exist_ok=True)
        own = _OWN if self.isolated else self.scratch
        caches = _OWN / "caches" if self.isolated else self._writable_caches(builds)
        environment = clean_environment() | {
            "HOME": str(own / "home"),
            "PYTHONPYCACHEPREFIX": str(caches / "python"),
            "CARGO_TARGET_DIR": str(caches / "cargo"),
            "GOCACHE": str(caches / "go"),
        }
        if builds != "kept":
            environment["PYTHONDONTWRITEBYTECODE"] = "1"  # Python misses an edit of the same size within one second.
        if not self.isolated:
            environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP", "USERPROFILE"), environment["HOME"])
        reports = str(own / "reports")
        environment |= {name: value.replace(REPORTS, reports) for name, value in (variables or {}).items()}
        command = [word.replace(REPORTS, reports) for word in argv]
        if not self.isolated:
            for path in self._lendable():
                if not os.path.lexists(self.copy / path):
                    (self.copy / path).symlink_to(self.root / path, target_is_directory=True)
            return run_bounded(command, self.copy / cwd, environment, limits, job, until)
        program = self.root / cwd / argv[0] if "/" in argv[0] else Path(shutil.which(argv[0]) or "")
        mounts = self._mounts(environment, Path(os.path.normpath(program)), shown, builds)
        return run_bounded(wrap(command, mounts, self.root / cwd), self.scratch, environment, limits, job, until)

    def _mounts(
        self, environment: Mapping[str, str], program: Path, shown: Sequence[Path], builds: Builds
    ) -> list[object]:
        lent = self._lendable()
        mounts: list[object] = ["--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]
        for name in sorted(environment.keys() & {"CARGO_HOME", "RUSTUP_HOME"}):
            mounts += ["--tmpfs", environment[name]]  # They make locks and folders beside what they read.
        programs = [program, *shown, *(self.root / path / "bin/python" for path in lent)]
        for path in visible_paths(environment, programs, shown):
            if not path.is_relative_to(self.root):
                mounts += ["--ro-bind", path, path]
        mounts += [*(layered(self.copy) if self.forgets else ("--bind", self.copy)), self.root]
        for path in (self.root / path for path in lent):
            is_written = path.name == "node_modules"  # Tools keep scratch files there.
            mounts += [*(layered(path) if is_written and can_layer(path) else ("--ro-bind", path)), path]
        mounts += ["--bind", self.reports, _OWN / "reports", "--tmpfs", _OWN / "home"]
        store = self.scratch if builds == "on disk" else None
        if builds != "kept" and can_layer(self.caches, store):
            return [*mounts, *layered(self.caches, store), _OWN / "caches"]
        return [*mounts, "--bind", self._writable_caches(builds), _OWN / "caches"]

    def _lendable(self) -> list[str]:
        """A run may have put a link in the place of a folder, and nothing is mounted or made through one."""
        places = ((path, self.copy / path) for path in self.lent)
        return [path for path, at in places if at.parent.is_dir() and os.path.realpath(at) == str(at)]

    def _writable_caches(self, builds: Builds) -> Path:
        if builds == "kept":
            return self.caches
        if not (self.scratch / "caches").exists():
            shutil.copytree(self.caches, self.scratch / "caches", symlinks=True)
        return self.scratch / "caches"
