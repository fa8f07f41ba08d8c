"""A program to be written from a spec, and how far it has come."""

from pydantic import Field

from needle.domain.change import AllowedPath, Files, Intent
from needle.domain.goal import Goal, Score
from needle.domain.model import Model
from needle.domain.usage import Usage


class BuildRequest(Goal):
    """`spec` is the text, and `spec_path` its file, if that is in the repository."""

    spec: str = Field(min_length=1)
    spec_path: str | None = None
    allowed_paths: tuple[AllowedPath, ...] = ()
    fresh: bool = False

    @property
    def intent(self) -> Intent:
        return Intent(task=f"Build {self.spec_path or 'the spec'}", allowed_paths=self.allowed_paths)

    @property
    def goal(self) -> Goal:
        return Goal(test=self.test, until=self.until)


class Standing(Model):
    """The best patch so far, which an interrupted build resumes from."""

    files: Files = ()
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
