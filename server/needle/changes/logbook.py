"""What outlives a build's checkout: its best patch, a commit for each iteration, and its log."""

import json
import os
import time
from pathlib import Path

from needle.changes.diffs import keep_bytes
from needle.changes.durable import read_record, write_record
from needle.domain.build import BuildRequest, Standing
from needle.domain.change import Refused
from needle.settings.folders import data_folder
from needle.source.files import digest
from needle.source.git import git

_IDENTITY = ("-c", "user.name=Needle", "-c", "user.email=needle@localhost", "-c", "commit.gpgSign=false")


class Logbook:
    """One for each repository, spec and test command."""

    def __init__(self, root: Path, request: BuildRequest) -> None:
        self.folder = data_folder("builds") / digest(os.fsencode(f"{root}\0{request.spec}\0{request.test}"))
        self.folder.mkdir(exist_ok=True)
        self._history = self.folder / "history.git"

    def standing(self) -> Standing:
        file = self.folder / "standing"
        return read_record(file, Standing) if file.exists() else Standing()

    def keep(self, standing: Standing) -> None:
        write_record(self.folder / "standing", standing)

    def log(self, event: str, **fields: object) -> None:
        with (self.folder / "log.jsonl").open("a") as file:
            file.write(json.dumps({"time": round(time.time(), 3), "event": event, **fields}) + "\n")

    def stage(self, checkout: Path) -> str:
        """Take the checkout's files, before any test has run in it; returns the id of their tree."""
        if not (self._history / "info/attributes").exists():
            self._git("init", "--quiet", "--bare", "--template=")
            keep_bytes(self._history)
        (self._history / "index.lock").unlink(missing_ok=True)  # Left by a build that was killed.
        self._git(f"--work-tree={checkout}", "add", "--all", ":/")
        return self._git("write-tree")

    def commit(self, tree: str, message: str) -> str:
        parents = [word for parent in self._git("rev-list", "--all", "-1").split() for word in ("-p", parent)]
        self._git("update-ref", "HEAD", commit := self._git("commit-tree", tree, *parents, "-m", message))
        return commit

    def _git(self, *arguments: str) -> str:
        done = git(self.folder, f"--git-dir={self._history}", *_IDENTITY, *arguments)
        if done.returncode:
            raise Refused(f"cannot keep the build's history: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode().strip()
