"""Where a value goes next from one mention: by assignment, argument, result, or what a test on it sets."""

import re
from collections.abc import Iterator
from itertools import takewhile

from needle.proof.view import View
from needle.syntax.facts import Definition, Into, Kind, Mention, Sink, Use
from needle.syntax.names import SELF, is_akin
from needle.workers.syntax import queries
from needle.workers.syntax.flow.arguments import passed
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, Step, variable
from needle.workers.syntax.flow.effects import (
    CERTAIN,
    MASKING,
    SIDE_EFFECT,
    SMALL_GUARD,
    accessor,
    effects,
    is_constant,
)
from needle.workers.syntax.references.links import owner_at

_STATUSES = ("err", "ok", "_")
_ACCESSING = re.compile(r"(?i)get|set|lookup|find|fetch")
_DESCRIBING = re.compile(
    r"(new|with_name|long|short|(visible_)?alias|conflicts_with|overrides_with|requires)(_all|es)?$"
)
_COMPARING = re.compile(r"(?i)cmp|equal|option|match|with$|prefix")


def onward(view: View, hop: Hop, is_subject: bool) -> Iterator[Step | Hop]:
    mention = hop.mention
    if mention.use is Use.DEFINE and mention.defines:
        if (is_subject and mention.defines.kind is Kind.FUNCTION) or _is_property(mention.defines, mention):
            yield from accessor(view, hop, mention.defines)
        return
    is_setter_call = is_subject and mention.use is Use.CALL and f"{mention.name}()" not in mention.text
    if mention.use in (Use.READ, Use.CALL) and not is_setter_call:
        yield from _sinks(view, hop)
    if mention.is_tested:
        guarded = view.read(queries.guarded_code, mention.anchor, mention.path)
        if _is_dispatch(hop):
            yield from effects(view, hop, guarded, CERTAIN)
        elif len(guarded) <= SMALL_GUARD:
            yield from effects(view, hop, guarded, SIDE_EFFECT)
            if not guarded and not _came_as_argument(hop) and mention.within and mention.within.is_callable:
                yield Step(
                    Carrier.at(mention, Reach.RESULT, mention.within.name, mention.within.owner), hop, hop.weight * 0.7
                )


def _is_property(definition: Definition, mention: Mention) -> bool:
    """Whether code runs when it is assigned."""
    is_setter = any(mark.endswith(".setter") for mark in definition.marks) or mention.text.startswith("set ")
    return (
        is_setter or definition.name.endswith("=") or (mention.language.has_properties and not definition.is_callable)
    )


def _is_dispatch(hop: Hop) -> bool:
    """Whether the test picks out this option among others, so that what it guards is the option's handler."""
    mention = hop.mention
    is_compared = (
        is_constant(mention.name) and hop.weight > 0.9 and re.search(rf"[=!]= ?[\w.:]*{mention.name}", mention.text)
    )
    is_name = mention.literal is not None or mention.text.startswith("case ") or bool(is_compared)
    return is_name and all(_COMPARING.search(sink.name) for sink in mention.sinks if sink.into is Into.ARGUMENT)


def _sinks(view: View, hop: Hop) -> Iterator[Step]:
    """A value fades with each change of name, each call that digests it, and each test that reduces it to a choice."""
    mention = hop.mention
    if is_constant(mention.name) and MASKING.search(mention.text) and not mention.receiver:
        return
    is_digested = mention.is_tested or re.search(rf"\b{re.escape(mention.name)}(\(\))?(\.|->)", mention.text)
    weight = hop.weight * (0.88 if is_digested else 1.0)
    for sink in carrying_sinks(mention):
        if sink.into is Into.ARGUMENT:
            yield from passed(view, hop, sink, weight)
            if sink.keyword or (sink.count > 1 and _is_construction(mention, sink)):
                return  # What comes out is mostly something else.
            weight *= 0.92 if sink.count == 1 else 0.8 if sink.count < 4 else 0.68
            continue
        kept = max(weight, hop.weight * 0.93) * 0.98 if is_akin(sink.name, mention.name) else weight * 0.92
        if sink.name in _STATUSES:
            return
        if sink.into is Into.VARIABLE:
            yield Step(variable(view, mention, sink.name), hop, kept)
        elif sink.into is Into.RESULT:
            if _came_as_argument(hop):
                return  # It goes back to that one caller, where it is followed already.
            is_getter = is_akin(sink.name, mention.name) or (weight == hop.weight and mention.use is Use.READ)
            yield Step(
                Carrier.at(mention, Reach.RESULT, sink.name, sink.receiver), hop, kept * (1 if is_getter else 0.85)
            )
        else:
            reach = Reach.KEY if sink.into is Into.KEY else Reach.MEMBER
            yield Step(
                Carrier.at(mention, reach, sink.name, owner_at(mention) if sink.receiver in SELF else ""), hop, kept
            )
            return  # What holds the member is mostly something else.


def _is_construction(mention: Mention, sink: Sink) -> bool:
    return sink.name[0].isupper() and not sink.name.isupper() and not mention.language.has_capital_members


def carrying_sinks(mention: Mention) -> tuple[Sink, ...]:
    """A string only names the value, which comes out of the call that looks it up and of none that describes it."""
    calls = [sink.name for sink in takewhile(lambda sink: sink.into is Into.ARGUMENT, mention.sinks)]
    if mention.literal is None:
        return mention.sinks
    if not calls:
        is_listed = not re.search(rf"""([\w\])]\[|= *)[:"']+{re.escape(mention.name)}""", mention.text)
        return () if is_listed else mention.sinks
    if _DESCRIBING.match(calls[0]):
        return ()
    is_wrapped = calls[1:] and "str" in calls[0].lower() and _ACCESSING.search(calls[1])
    return mention.sinks[2 if is_wrapped else 1 :]


def _came_as_argument(hop: Hop) -> bool:
    step = hop.parent
    while step and step.mention.within == hop.mention.within:
        if step.mention.use is Use.PARAMETER:
            return True
        step = step.parent
    return False
