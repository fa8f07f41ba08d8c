"""Fit a conversation into a window. The instructions and the task are never cut, and every cut is marked."""

from collections.abc import Sequence
from dataclasses import replace

from needle.workers.model.chat import Message

PINNED = 2
_FRAME = 40
_SHORTEST = 200
_DROPPED = "\n\n[Your earliest steps were dropped to fit the context window. Read again what you need.]"


def size(messages: Sequence[Message]) -> int:
    return sum(_FRAME + len(it.text) + sum(len(str(call)) for call in it.calls if it.role != "tool") for it in messages)


def shorten(text: str, most: int) -> str:
    """The head and the tail, which is where a command's summary is."""
    if len(text) <= most:
        return text
    kept = max(most - 40, 2) // 2
    return f"{text[:kept]}\n[{len(text) - 2 * kept} characters left out]\n{text[-kept:]}"


def compact(messages: Sequence[Message], room: int) -> list[Message] | None:
    """At most `room` characters, or None. A step, which is a reply and all that answers it, goes whole or stays."""
    pinned = list(messages[:PINNED])
    steps: list[list[Message]] = []
    for message in messages[PINNED:]:
        if message.role == "assistant" or not steps:
            steps.append([message])
        else:
            steps[-1].append(message)
    sizes = list(map(size, steps))
    room -= size(pinned)
    for index, step in enumerate(steps[:-1]):
        if sum(sizes) > room:
            steps[index] = _shortened(step, _SHORTEST)
            sizes[index] = size(steps[index])
    if sum(sizes) > room and len(steps) > 1:
        room -= len(_DROPPED)
        while sum(sizes) > room and len(steps) > 1:
            del steps[0], sizes[0]
        if not pinned[-1].text.endswith(_DROPPED):
            pinned[-1] = replace(pinned[-1], text=pinned[-1].text + _DROPPED)
    rest, most = [message for step in steps for message in step], room
    while size(fitted := _shortened(rest, most) if sum(sizes) > room else rest) > room:
        if (most := most * 3 // 4) < _SHORTEST:
            return None
    return pinned + fitted


def _shortened(messages: Sequence[Message], most: int) -> list[Message]:
    def cut(value: object) -> object:
        return shorten(value, most) if isinstance(value, str) else value

    return [
        Message(
            message.role,
            shorten(message.text, most),
            tuple(replace(it, arguments={k: cut(v) for k, v in (it.arguments or {}).items()}) for it in message.calls),
        )
        for message in messages
    ]
