"""A patch, what its tests showed, and the forms in which a person reads both."""

import hashlib
import posixpath
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, field_validator, model_validator

from needle.domain.goal import Goal
from needle.domain.model import Model, UsageError, printable

MAX_FILES = 1000
MAX_EDITS = 5000
MAX_BYTES = 32 << 20
MAX_LISTED_TESTS = 1000
_FAILURES_LISTED = 50

Words = Annotated[str, StringConstraints(max_length=100_000)]
Operation = Literal["create", "update", "delete", "rename"]
State = Literal["pending", "applied", "undone"]
TestOutcome = Literal["passed", "failed", "skipped"]


class Refused(UsageError):
    """A well-formed request that must not be carried out. Nothing was written."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class Verdict(StrEnum):
    VERIFIED = "verified"
    REPAIRABLE = "repairable"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


class AllowedPath(Model):
    path: str
    scope: Literal["exact", "subtree"] = "exact"

    @field_validator("path")
    @classmethod
    def _stay_inside(cls, path: str) -> str:
        if (path := posixpath.normpath(path)).split("/")[0] in ("", ".."):
            raise ValueError("give a path inside the repository, relative to its root")
        return path

    def admits(self, path: str) -> bool:
        return path == self.path or (self.scope == "subtree" and (self.path == "." or path.startswith(self.path + "/")))


class Edit(Model):
    """Replaces the one occurrence of `old`. An empty `old` creates the file."""

    path: str
    old: str
    new: str


class Intent(Model):
    """What a change is for, and where it may write; no `allowed_paths` means anywhere in the repository."""

    task: Words = ""
    allowed_paths: tuple[AllowedPath, ...] = ()
    acceptance_criteria: tuple[Words, ...] = ()
    constraints: tuple[Words, ...] = ()


class ChangeRequest(Intent):
    """Holds a patch in one of three forms, or none for a model to write it."""

    diff: str | None = None
    edits: tuple[Edit, ...] | None = None
    from_buffers: bool = False

    @field_validator("edits", mode="before")
    @classmethod
    def _count(cls, edits: object) -> object:
        if isinstance(edits, list | tuple) and len(edits) > MAX_EDITS:
            raise Refused(f"a change is limited to {MAX_EDITS:,} edits: give a diff instead")
        return edits

    @model_validator(mode="after")
    def _one_patch(self) -> Self:
        forms = (self.diff is not None) + (self.edits is not None) + self.from_buffers
        if forms > 1:
            raise ValueError("give only one of diff, edits and fromBuffers")
        if not forms and not self.task.strip():
            raise ValueError("give a diff, edits or fromBuffers, or a task for a model")
        return self


class FileChange(Model):
    """One path's bytes on each side; None where it is absent. A rename is a deletion and a creation."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: str
    before: bytes | None
    after: bytes | None
    mode_before: int = 0o644
    mode_after: int = 0o644
    renamed_from: str | None = None

    def reversed(self) -> "FileChange":
        modes = {"mode_before": self.mode_after, "mode_after": self.mode_before}
        return self.replace(before=self.after, after=self.before, renamed_from=None, **modes)


Files = tuple[FileChange, ...]


class ChangedFile(Model):
    path: str
    operation: Operation
    renamed_from: str | None = None


class TestResult(Model):
    """`before` is None where the test was not run on the base. `path` and `line` (1-based) place a failure."""

    name: str
    argv: tuple[str, ...]
    cwd: str = "."
    before: TestOutcome | None = None
    after: TestOutcome | None = None
    message: str = ""
    path: str | None = None
    line: int | None = None

    @property
    def is_blamed(self) -> bool:
        """Whether it fails with the patch and was not failing without it."""
        return self.after == "failed" and self.before != "failed"


class Coverage(Model):
    """Whether one acceptance criterion was shown to hold, and by what."""

    criterion: str
    status: Literal["addressed", "partial", "unaddressed"]
    evidence: str = ""


class Verification(Model):
    """Each finding is one line, and the first gives the reason for the verdict."""

    status: Verdict
    findings: tuple[str, ...] = ()
    tests: tuple[TestResult, ...] = ()
    acceptance_coverage: tuple[Coverage, ...] = ()

    @property
    def failures(self) -> tuple[TestResult, ...]:
        """The tests to show for a change that failed."""
        if self.status not in (Verdict.REJECTED, Verdict.REPAIRABLE):
            return ()
        failed = tuple(test for test in self.tests if test.after == "failed")
        return tuple(test for test in failed if test.is_blamed) or failed


class Report(Verification):
    change_id: str
    repair_attempted: bool
    verification_attempts: int


class Permission(Model):
    """What a verification asks leave to run, in a disposable copy of `root`."""

    root: str
    commands: tuple[tuple[str, ...], ...]
    sandboxed: bool


class ChangeSummary(Model):
    """`status` is the verdict, or None before the first verification; `failures` are the tests behind a failed one."""

    change_id: str
    task: str
    state: State
    status: Verdict | None
    changed_files: tuple[ChangedFile, ...]
    created: float
    applied: float | None
    from_buffers: bool
    shown: str | None
    failures: tuple[TestResult, ...]

    @property
    def title(self) -> str:
        return self.task.strip().partition("\n")[0][:80]

    @cached_property
    def paths(self) -> set[str]:
        return {path for file in self.changed_files for path in (file.path, file.renamed_from) if path}


class PreviewFile(ChangedFile):
    before: str | None
    after: str | None


class Preview(ChangeSummary):
    diff: str
    files: tuple[PreviewFile, ...]
    findings: tuple[str, ...]
    tests: tuple[TestResult, ...]
    digest: str


class Change(Model):
    """`shown` is the digest that a person last saw; `surroundings` that of the other files at the verdict.

    A change that a build made has that build's `goal`, and is judged by it.
    """

    id: str
    intent: Intent
    files: Files = Field(repr=False)
    created: float
    state: State = "pending"
    written_by_model: bool = False
    from_buffers: bool = False
    goal: Goal | None = None
    verification: Verification | None = None
    verification_attempts: int = 0
    repair_attempted: bool = False
    surroundings: str | None = None
    shown: str | None = None
    applied: float | None = None
    made_folders: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256("".join(file.model_dump_json() for file in self.files).encode()).hexdigest()

    @property
    def changed_files(self) -> tuple[ChangedFile, ...]:
        moved = {file.renamed_from for file in self.files}
        return tuple(
            ChangedFile(path=file.path, operation=_operation(file), renamed_from=file.renamed_from)
            for file in self.files
            if file.path not in moved
        )

    def summary(self) -> ChangeSummary:
        return ChangeSummary(
            change_id=self.id,
            task=self.intent.task,
            state=self.state,
            status=self.verification.status if self.verification else None,
            changed_files=self.changed_files,
            created=self.created,
            applied=self.applied,
            from_buffers=self.from_buffers,
            shown=self.shown,
            failures=self.verification.failures[:_FAILURES_LISTED] if self.verification else (),
        )

    def report(self) -> Report:
        verification = self.verification or Verification(status=Verdict.INCONCLUSIVE, findings=("No test has run.",))
        counters = {"repair_attempted": self.repair_attempted, "verification_attempts": self.verification_attempts}
        return Report.model_validate(dict(verification) | counters | {"change_id": self.id})


def _operation(file: FileChange) -> Operation:
    if file.renamed_from:
        return "rename"
    return "create" if file.before is None else "delete" if file.after is None else "update"
