"""A program to be written from a spec, and how far it has come."""

from pydantic import Field

from needle.domain.change import AllowedPath, FileChange, Intent
from needle.domain.model import Model
from needle.domain.usage import Usage


class Score(Model):
    """`total` is None where the runner does not say. `is_clean` means that it exited well and named no failure."""

    passed: int
    total: int | None = None
    is_clean: bool = False

    def __str__(self) -> str:
        return f"{self.passed}{'' if self.total is None else f'/{self.total}'} passed"


class BuildRequest(Model):
    """`spec` is the text, and `spec_path` its file, if that is in the repository. Without `until`, all must pass."""

    spec: str = Field(min_length=1)
    spec_path: str | None = None
    test: str = Field(min_length=1)
    until: int | None = Field(None, ge=1)
    allowed_paths: tuple[AllowedPath, ...] = ()
    fresh: bool = False

    @property
    def intent(self) -> Intent:
        return Intent(task=f"Build {self.spec_path or 'the spec'}", allowed_paths=self.allowed_paths)

    def is_met(self, score: Score) -> bool:
        return score.is_clean if self.until is None else score.passed >= self.until


class Standing(Model):
    """The best patch so far, which an interrupted build resumes from."""

    files: tuple[FileChange, ...] = ()
    score: Score = Score(passed=0)
    iterations: int = 0


class BuildReport(Model):
    """`folder` holds `log.jsonl`, and a commit for each iteration in `history.git`."""

    reached: bool
    reason: str | None
    score: Score
    iterations: int
    change_id: str | None
    usage: Usage
    folder: str


class Milestone(str):
    """Progress that is worth a line of its own."""
