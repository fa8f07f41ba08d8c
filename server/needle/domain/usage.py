"""What models have spent. Tokens are those that their servers reported, never estimates."""

from typing import Any, Literal, NamedTuple

from pydantic import Field

from needle.domain.model import Model

RunState = Literal["running", "done", "gave_up", "failed", "cancelled"]


class Usage(Model):
    """`cost` is in the currency of the configured prices, and None where there are none."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    cost: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            seconds=round(self.seconds + other.seconds, 3),
            cost=self.cost if other.cost is None else (self.cost or 0) + other.cost,
        )

    def __mul__(self, times: int) -> "Usage":
        return Usage(**{name: value and value * times for name, value in self})

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", cost {self.cost:.4f}"
        return f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out, {self.seconds:.1f} s{cost}"


class Run(Model):
    """One model's work on one task. `gave_up` is a model that answered, but not usefully."""

    id: str
    role: str
    title: str
    model: str
    state: RunState = "running"
    reason: str | None = None
    started: float
    usage: Usage = Field(default_factory=Usage)


class Attempt(NamedTuple):
    """How a run ended. The result of one that gave up is a draft, or None."""

    state: RunState
    reason: str | None = None
    result: Any = None


class Accounts(Model):
    """`avoided` adds, for each hit on a model's answer, what that answer first cost. Runs are newest first."""

    spent: Usage = Field(default_factory=Usage)
    avoided: Usage = Field(default_factory=Usage)
    runs: tuple[Run, ...] = ()


class Spending(str):
    """Progress that carries a request's usage, so that a run that is cancelled is still accounted for."""

    usage: Usage

    @classmethod
    def of(cls, usage: Usage) -> "Spending":
        spending = cls(usage)
        spending.usage = usage
        return spending
