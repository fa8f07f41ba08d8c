"""Each configured model in order, until one gives a result."""

import math
import os
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from needle.domain.job import Job, WorkerFailed
from needle.domain.model import UsageError, printable
from needle.domain.usage import Attempt, Run, Spending, Usage
from needle.engine.accounts import Accountant
from needle.engine.crew import Crew
from needle.settings.user import Budget, Duty, ModelSettings, read_user
from needle.source.files import digest
from needle.source.tree import Tree

# The worker keeps its own deadline; this one ends a worker that cannot.
_GRACE_SECONDS = 5


@dataclass
class Climb:
    """Unless `done`, `result` is the last draft. `declined` says, by model, why it answered without a result."""

    done: bool = False
    result: Any = None
    usage: Usage = field(default_factory=Usage)
    runs: int = 0
    declined: dict[str, str] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    is_settled: bool = True

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)

    def pass_over(self, reason: str) -> None:
        """A model gave no answer at all, so another try may end otherwise."""
        self.reasons.append(reason)
        self.is_settled = False


class Ladder:
    def __init__(self, tree: Tree, crew: Crew, accountant: Accountant) -> None:
        self._tree = tree
        self._crew = crew
        self._accountant = accountant

    @staticmethod
    def duties() -> tuple[Duty, ...]:
        """Those that have a model; none while the settings cannot be read."""
        try:
            settings = read_user()
        except UsageError:
            return ()
        return tuple(duty for duty in Duty if settings.ladder(duty))

    def climb(
        self,
        duty: Duty,
        limit: Literal["need", "patch", "build"],
        title: str,
        call: tuple[Any, ...],
        job: Job,
        skip: Collection[str] = (),
    ) -> Climb:
        """`call` is a `module:function` and its arguments. A need does not wait for a free model worker."""
        settings, climb = read_user(), Climb()
        budget: Budget = getattr(settings.limits, limit)
        if not (models := {key: it for it in settings.ladder(duty) if (key := _key(it, budget)) not in skip}):
            return climb
        with self._crew.seat(settings.limits.model_workers, job, wait=limit != "need") as seated:
            if not seated:
                climb.pass_over(f"the bound of {settings.limits.model_workers} model workers is reached")
                return climb
            for key, model in models.items():
                if rest := self._crew.rest_left(key):
                    climb.pass_over(f"{model.model} failed lately, and rests for {math.ceil(rest)} s more")
                    continue
                run = Run(id=os.urandom(6).hex(), role=duty, title=title[:200], model=model.model, started=time.time())
                attempt, usage = self._try(run, model, budget, call, job)
                self._crew.note(key, failed=attempt.state == "failed")
                climb.runs += 1
                climb.usage += usage
                climb.result = climb.result if attempt.result is None else attempt.result
                if attempt.state == "done":
                    climb.done = True
                    break
                if attempt.state == "gave_up":
                    climb.declined[key] = f"{model.model}: {attempt.reason}"
                    climb.reasons.append(climb.declined[key])
                else:
                    climb.pass_over(f"{model.model}: {attempt.reason}")
        return climb

    def _try(
        self, run: Run, model: ModelSettings, budget: Budget, call: tuple[Any, ...], job: Job
    ) -> tuple[Attempt, Usage]:
        def follow(message: str) -> None:
            nonlocal run
            if isinstance(message, Spending):
                run = self._accountant.update(run, message.usage)
            else:
                job.report(message)

        inner, attempt = Job(follow), Attempt("cancelled")
        job.report(f"Asking {model.model}")
        self._tree.refresh()
        self._accountant.update(run)
        try:
            with job.stopping(inner.cancel):
                entry, seconds = "needle.workers.model.rung:attempt", budget.seconds + _GRACE_SECONDS
                attempt = self._crew.pool.run(self._tree, entry, model, budget, *call, job=inner, seconds=seconds)
        except WorkerFailed as failure:
            attempt = Attempt("failed", str(failure))
        except UsageError as refusal:
            attempt = Attempt("failed", str(refusal))
            raise
        finally:
            self._accountant.update(
                run.replace(state=attempt.state, reason=attempt.reason and printable(attempt.reason))
            )
        return attempt, run.usage


def _key(model: ModelSettings, budget: Budget) -> str:
    """Differs wherever the model might answer differently."""
    facts = model.model_dump_json(exclude={"roles", "input_price", "output_price"})
    return digest(f"{facts} {budget.turns} {budget.tokens}".encode())
