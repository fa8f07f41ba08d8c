"""One model's requests for one run: within its budget, fitted to its window, and each one accounted for."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Self

from needle.domain.job import Job
from needle.domain.usage import Spending, Usage
from needle.settings.user import Budget, ModelSettings
from needle.workers.model.chat import GaveUp, Json, Message, Overflow, Provider, Reply, Unavailable, Unsupported
from needle.workers.model.codex import Codex
from needle.workers.model.compaction import compact, size
from needle.workers.model.recovery import json_object, spoken

_TRIES = 6
_CHARACTERS_PER_TOKEN = 3.5


class TooLong(GaveUp):
    """Even the instructions and the task alone do not fit."""


class Spent(GaveUp):
    """A limit of the budget was reached."""


def describe(tools: Sequence[Json]) -> str:
    """Tools in words, for a model whose server does not pass them on."""
    rows = [f"- {it['name']}({', '.join(it['parameters']['properties'])}): {it['description']}" for it in tools]
    return "\n".join(['Call a tool by replying {"name": "TOOL", "arguments": {...}}. The tools:', *rows])


class Session:
    """`log` takes an event's name and its fields."""

    def __init__(self, model: ModelSettings, budget: Budget, job: Job) -> None:
        self.log: Callable[..., None] = lambda *_, **__: None
        self._logged: list[Message] = []
        self.job = job
        self.usage = Usage()
        self._model = model
        self._budget = budget
        self._deadline = time.monotonic() + budget.seconds
        self._window = model.context_tokens
        self._refused_size: float = float("inf")
        self._plain: set[str] = set()
        self._provider: Provider
        if model.provider == "codex":
            self._provider, self._window = Codex(model), None
        else:
            from needle.workers.model.servers import ChatServer

            self._provider = ChatServer(model, budget.seconds)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def ask(self, instructions: str, prompt: str, schema: Json) -> Json:
        """One question with an answer in JSON, which the caller must check; empty if there is none."""
        reply = self.send([Message("system", instructions), Message("user", prompt)], (), schema)
        return json_object(spoken(reply.text)) or {}

    def send(self, messages: list[Message], tools: Sequence[Json], schema: Json | None = None) -> Reply:
        """The next reply. `messages` is compacted in place where the window needs it."""
        self._check_budget()
        for _ in range(_TRIES):
            self._fit(messages, tools)
            is_plain = (feature := "tools" if tools else "schema") in self._plain
            started, sent = time.monotonic(), _in_words(messages, tools) if is_plain and tools else messages
            kept = len(self._logged) if sent[: len(self._logged)] == self._logged else 0
            self.log("prompt", kept=kept, messages=list(map(asdict, sent[kept:])))
            self._logged = list(sent)
            try:
                reply = self._provider.complete(sent, () if is_plain else tools, None if is_plain else schema)
            except Overflow as overflow:
                self._window, self._refused_size = overflow.window or self._window, size(messages)
                self.log("recovery", what="the server refused a prompt that was too long", window=overflow.window)
            except Unsupported:
                self._plain.add(feature)
                self.log("recovery", what=f"the server refused the {feature}, which now go in words")
            else:
                self._account(1, reply.input_tokens, reply.output_tokens, time.monotonic() - started)
                self.log("reply", **asdict(reply))
                return reply
        raise TooLong("the prompt does not fit its context window")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._account(0, *self._provider.close(), 0)

    def _check_budget(self) -> None:
        budget, usage = self._budget, self.usage
        for name, left in (("turns", budget.turns - usage.requests), ("tokens", budget.tokens - usage.tokens)):
            if left <= 0:
                raise Spent(f"it reached its limit of {getattr(budget, name):,} {name}")
        if self.seconds_left <= 0:
            raise Unavailable(f"it reached its limit of {budget.seconds:g} seconds")

    def _fit(self, messages: list[Message], tools: Sequence[Json]) -> None:
        room = self._refused_size * 0.8
        if self._window:
            tokens = self._window - min(self._model.output_tokens, self._window // 4)
            room = min(room, tokens * _CHARACTERS_PER_TOKEN - len(json.dumps(tools)))
        if (before := size(messages)) > room:
            # Well below the limit, so that the server's prompt cache serves the next few turns.
            if (fitted := compact(messages, int(room * 0.7)) or compact(messages, int(room))) is None:
                self._refused_size = float("inf")
                raise TooLong("the prompt does not fit its context window")
            messages[:] = fitted
            self.log("recovery", what="compacted the conversation", before=before, after=size(messages))

    def _account(self, requests: int, read: int, written: int, seconds: float) -> None:
        prices = self._model.input_price, self._model.output_price
        cost = None if prices == (None, None) else (read * (prices[0] or 0) + written * (prices[1] or 0)) / 1e6
        usage = Usage(requests=requests, input_tokens=read, output_tokens=written, seconds=seconds, cost=cost)
        self.usage += usage
        self.job.report(Spending.of(usage))


def _in_words(messages: Sequence[Message], tools: Sequence[Json]) -> list[Message]:
    plain = [Message("system", f"{messages[0].text}\n{describe(tools)}")]
    for message in messages[1:]:
        if message.role == "assistant":
            plain.append(Message("assistant", "\n".join([message.text, *map(str, message.calls)]).strip()))
        else:
            # Many templates insist that the two sides take turns.
            earlier = [plain.pop().text] if plain[-1].role == "user" else []
            label = [f"Result of {call.name}:" for call in message.calls]
            plain.append(Message("user", "\n".join([*earlier, *label, message.text])))
    return plain
