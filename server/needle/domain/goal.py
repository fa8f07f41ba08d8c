"""A command that counts passing tests, and the count that is enough."""

from pydantic import Field

from needle.domain.model import Model


class Score(Model):
    """`total` is None where the runner does not say. `is_clean` means that it exited well and named no failure."""

    passed: int
    total: int | None = None
    is_clean: bool = False

    def __str__(self) -> str:
        return f"{self.passed}{'' if self.total is None else f'/{self.total}'} passed"


class Goal(Model):
    """`test` is a shell command, which only the user may give. Without `until`, all must pass."""

    test: str = Field(min_length=1)
    until: int | None = Field(None, ge=1)

    @property
    def argv(self) -> tuple[str, ...]:
        return "sh", "-c", self.test

    @property
    def wanted(self) -> str:
        return f"{self.until or 'all'} tests"

    def is_met(self, score: Score) -> bool:
        return score.is_clean if self.until is None else score.passed >= self.until
