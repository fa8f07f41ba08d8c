"""The one agent loop: ask, run the calls, answer, until a tool accepts a result."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from needle.domain.model import UsageError
from needle.workers.model.chat import Call, GaveUp, Json, Message, Reply
from needle.workers.model.compaction import shorten
from needle.workers.model.recovery import spoken, written_calls
from needle.workers.model.session import Session, describe

MAX_RESULT = 16_000
MAX_CALLS = 16
NUDGES = 2
CYCLE_WARNINGS = 2

_LONGEST_CYCLE, _REPEATS = 4, 3
# What models that were trained on other agents call our parameters.
_SYNONYMS = {
    **dict.fromkeys(("file_path", "file", "filename"), "path"),
    **dict.fromkeys(("old_string", "old_str", "old_text"), "old"),
    **dict.fromkeys(("new_string", "new_str", "new_text"), "new"),
    "cmd": "command",
}


class Halted(UsageError):
    """A refusal that the model cannot mend, so it goes to the person."""


@dataclass(frozen=True)
class Done:
    """What a tool returns to end the loop."""

    result: Any


Tools = list[Callable[..., str | Done]]


class Tool:
    """A function whose name, docstring and signature the model reads. It refuses by raising `UsageError`."""

    def __init__(self, function: Callable[..., str | Done]) -> None:
        self._adapter: TypeAdapter[str | Done] = TypeAdapter(function)  # type: ignore[arg-type]
        schema = self._adapter.json_schema()
        self._parameters = {
            name: {key: value for key, value in each.items() if key != "title"}
            for name, each in schema["properties"].items()
        }
        self.spec: Json = {
            "name": function.__name__,
            "description": inspect.getdoc(function),
            "parameters": {"type": "object", "properties": self._parameters, "required": schema.get("required", [])},
        }

    def __call__(self, arguments: Json) -> str | Done:
        named = {_SYNONYMS.get(key, key): value for key, value in arguments.items() if value is not None}
        try:
            return self._adapter.validate_python({key: named[key] for key in self._parameters if key in named})
        except ValidationError as error:
            return "Error: " + "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
        except Halted:
            raise
        except (UsageError, UnicodeError) as error:
            return f"Error: {error}"
        except OSError as error:
            return f"Error: {error.strerror}"


def work(session: Session, instructions: str, task: str, functions: Tools) -> Any:
    """The result that a tool accepted. Raises `GaveUp` or `Unavailable`."""
    tools = {function.__name__: Tool(function) for function in functions}
    specs = [tool.spec for tool in tools.values()]
    messages = [Message("system", instructions), Message("user", task)]
    history: list[int] = []
    idle = cycles = 0
    while True:
        reply = session.send(messages, specs)
        text, calls = spoken(reply.text), reply.calls
        if not calls and (calls := written_calls(text, tools)):
            session.log("recovery", what="read tool calls that were written as text")
            text = ""
        # A broken call never enters the history: servers fail on it, and models copy it.
        whole = tuple(call for call in calls if call.arguments is not None)[:MAX_CALLS]
        messages.append(Message("assistant", text or ("" if whole else "(no usable reply)"), whole))
        notes = []
        for call in whole:
            if isinstance(result := _run(session, tools, call), Done):
                return result.result
            messages.append(Message("tool", result, (call,)))
            history.append(hash((str(call), result)))
        if (idle := 0 if whole else idle + 1) > NUDGES:
            raise GaveUp("it kept replying without a usable tool call")
        if not whole or len(whole) < len(calls):
            notes.append(_nudge(reply, calls) + ("" if whole else f" {describe(specs)}"))
        if whole and _is_cycling(history):
            if (cycles := cycles + 1) > CYCLE_WARNINGS:
                raise GaveUp("it kept repeating the same calls")
            notes.append("You are repeating the same calls and getting the same results. Do something different.")
        if notes:
            session.log("recovery", what="nudged the model", note=" ".join(notes))
            messages.append(Message("user", " ".join(notes)))


def _run(session: Session, tools: dict[str, Tool], call: Call) -> str | Done:
    arguments = call.arguments or {}
    session.job.report(f"{call.name} {str(next(iter(arguments.values()), ''))[:60]}")
    session.log("tool_call", name=call.name, arguments=arguments)
    result = tools[call.name](arguments) if call.name in tools else f"Error: the tools are {', '.join(tools)}"
    if isinstance(result, str):
        session.log("tool_result", name=call.name, text=(result := shorten(result, MAX_RESULT) or "(no output)"))
    return result


def _nudge(reply: Reply, calls: Sequence[Call]) -> str:
    if reply.cut:
        return "Your reply was cut off at the output limit. Work in smaller pieces."
    if len(calls) > MAX_CALLS:
        return f"Only your first {MAX_CALLS} calls were run."
    if calls:
        return "A call was not run, since its arguments were not valid JSON. Send it again."
    return "Words change nothing: act by calling a tool, and end with submit_done."


def _is_cycling(history: Sequence[int]) -> bool:
    periods = range(1, _LONGEST_CYCLE + 1)
    return any(len(history) >= n * _REPEATS and history[-n * _REPEATS :] == [*history[-n:]] * _REPEATS for n in periods)
