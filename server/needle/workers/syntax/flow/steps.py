"""Where a value goes next from one mention: by assignment, argument, result, or what a test on it sets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from needle.domain.answer import Basis
from needle.proof.view import View
from needle.syntax.facts import Definition, Into, Kind, Mention, Sink, Use
from needle.syntax.names import SELF, is_akin
from needle.workers.syntax import queries
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, variable
from needle.workers.syntax.references.links import callables, owner_at, resolve
from needle.workers.syntax.references.namesakes import family

_SMALL_GUARD = 14
_MAX_EFFECTS = 6
_COMMON_FILES = 6

# The belief that what a handler sets, and what any test guards, carries the value on.
CERTAIN, _SIDE_EFFECT = 0.97, 0.68

REPORTING = re.compile(r"(?i)^(log|debug|trace|warn|info|assert|\w*printf?|isinstance|len$)|error$|exception$")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9_]{2,}|k[A-Z]\w+")
_STATUSES = ("err", "ok", "_")
_EMPTY = frozenset(("NULL", "TRUE", "FALSE"))
_MASKING = re.compile(r"\|=|&=|[^|]\|[^|]")
_STORING = re.compile(r"(?i)set|put|add|insert|enable|store")
_ACCESSING = re.compile(r"(?i)get|set|lookup|find|fetch")
_DESCRIBING = re.compile(
    r"(new|with_name|long|short|(visible_)?alias|conflicts_with|overrides_with|requires)(_all|es)?$"
)
_COLLECTING = re.compile(r"(?i)(append|push|push_back|add|addall|extend|insert|update|put)$")
_DEFERRING = re.compile(r"(partial|register|submit|spawn|bind|callback|call_soon|to_thread|nextTick|setImmediate)$")
_COMPARING = re.compile(r"(?i)cmp|equal|option|match|with$|prefix")


@dataclass(frozen=True)
class Step:
    """The value enters `carrier` at `hop`."""

    carrier: Carrier
    hop: Hop
    weight: float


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
        elif len(guarded) <= _SMALL_GUARD:
            yield from effects(view, hop, guarded, _SIDE_EFFECT)
            if not guarded and not _came_as_argument(hop) and mention.within and mention.within.is_callable:
                yield Step(
                    Carrier.at(mention, Reach.RESULT, mention.within.name, mention.within.owner), hop, hop.weight * 0.7
                )


def _is_property(definition: Definition, mention: Mention) -> bool:
    """Whether code runs when it is assigned."""
    is_setter = any(mark.endswith(".setter") for mark in definition.marks) or mention.text.startswith("set ")
    return (
        is_setter or definition.name.endswith("=") or (family(mention.path) == "csharp" and not definition.is_callable)
    )


def accessor(view: View, hop: Hop, function: Definition) -> Iterator[Step | Hop]:
    """A setter or callback passes the value to what it writes, and a getter takes it from what it returns."""
    inside = view.read(queries.body, function.anchor, function.path)
    yield from effects(view, hop, _stores(inside), CERTAIN)
    parameters = view.read(queries.parameters, function.anchor, function.path)
    for parameter in parameters[-1:]:
        yield Step(
            Carrier.at(parameter, Reach.LOCAL, parameter.name), Hop(parameter, hop, 0, hop.basis), hop.weight * 0.95
        )
    for each in inside if len(inside) <= _SMALL_GUARD else ():
        is_returned = each.use is Use.READ and [sink.into for sink in each.sinks] == [Into.RESULT]
        if is_returned and not parameters and each.name not in SELF and is_akin(each.name, function.name):
            yield Step(_holder(view, each), hop, hop.weight * 0.85)
        elif each.use is Use.CALL and each.receiver and _STORING.match(each.name):
            yield from setter_call(view, Hop(each, hop, hop.weight * 0.9, hop.basis))


def setter_call(view: View, hop: Hop) -> Iterator[Step | Hop]:
    """What a setter of the project sets."""
    found, _ = resolve(view, hop.mention, hop.mention.name, hop.mention.receiver)
    for function in [each for each in found if each.is_callable][:1]:
        yield hop
        inside = view.read(queries.body, function.anchor, function.path)
        yield from effects(view, hop, _stores(inside), 0.9)


def effects(view: View, parent: Hop, code: Sequence[Mention], factor: float) -> Iterator[Step | Hop]:
    """What a piece of code sets. Where it sets a bit of a mask, the bit is the carrier and the mask is not."""
    bits = [each for each in code if is_constant(each.name) and _is_chosen(each)]
    masks = {each.spot for each in bits if _MASKING.search(each.text)}
    written = [each for each in code if each.use is Use.WRITE and each.spot not in masks]
    keys = [each for each in code if each.literal and _is_stored_key(each)]
    found = [each for each in code if each in bits or each in written or each in keys][:_MAX_EFFECTS]
    for rank, each in enumerate(found):
        akin = is_akin(each.name, parent.mention.name)
        weight = parent.weight * (max(factor, 0.92) if akin or each.spot in masks else factor * 0.92**rank)
        if each in bits and each.spot not in masks and not akin:
            if _is_common(view, each.name, each.path):
                continue
            weight *= 0.8
        hop = Hop(each, parent, weight, Basis.RESOLVED)
        yield hop
        if factor > _SIDE_EFFECT or akin or each in bits or not re.search(r"=.*\w\(", each.text):
            yield Step(Carrier.at(each, Reach.GLOBAL, each.name) if each in bits else _holder(view, each), hop, weight)


def _stores(code: Sequence[Mention]) -> list[Mention]:
    """The targets of assignments, and the bits that are set in masks."""
    return [each for each in code if each.use is Use.WRITE or (is_constant(each.name) and "|=" in each.text)]


def _is_chosen(constant: Mention) -> bool:
    """Whether the constant is the value that is stored or returned, and no mere input to that."""
    is_passed = any(sink.into is Into.ARGUMENT for sink in constant.sinks) and not _MASKING.search(constant.text)
    return constant.use is Use.READ and bool(constant.sinks) and not (constant.is_tested or is_passed)


def _holder(view: View, mention: Mention) -> Carrier:
    if mention.literal is not None:
        return Carrier.at(mention, Reach.KEY, mention.name)
    if mention.receiver:
        return Carrier.at(mention, Reach.MEMBER, mention.name, owner_at(mention) if mention.receiver in SELF else "")
    return variable(view, mention, mention.name)


def is_constant(name: str) -> bool:
    return bool(_CONSTANT.fullmatch(name)) and name not in _EMPTY


def _is_stored_key(mention: Mention) -> bool:
    sink = mention.sinks[0] if mention.sinks else None
    return bool(sink and sink.into is Into.ARGUMENT and sink.index == 0 and _STORING.match(sink.name))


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
    if _CONSTANT.fullmatch(mention.name) and _MASKING.search(mention.text) and not mention.receiver:
        return
    is_digested = mention.is_tested or re.search(rf"\b{re.escape(mention.name)}(\(\))?(\.|->)", mention.text)
    weight = hop.weight * (0.88 if is_digested else 1.0)
    for sink in carrying_sinks(mention):
        if sink.into is Into.ARGUMENT:
            yield from _argument(view, hop, sink, weight)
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
    return sink.name[0].isupper() and not sink.name.isupper() and family(mention.path) not in ("go", "csharp")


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


def _argument(view: View, hop: Hop, sink: Sink, weight: float) -> Iterator[Step]:
    mention = hop.mention
    if sink.label and _STORING.search(sink.name):
        yield Step(Carrier.at(mention, Reach.KEY, sink.label), hop, weight * 0.93)
        return
    if _COLLECTING.match(sink.name) and sink.receiver not in ("", "?", *SELF):
        is_member = re.search(rf"(\.|->|@){sink.receiver}\b", mention.text)
        holder = (
            Carrier.at(mention, Reach.MEMBER, sink.receiver) if is_member else variable(view, mention, sink.receiver)
        )
        yield Step(holder, hop, weight * 0.8)
    if sink.first and _DEFERRING.match(sink.name):
        sink = replace(sink, name=sink.first, receiver="", index=sink.index - 1, count=sink.count - 1)
    if REPORTING.search(sink.name) and not is_akin(sink.name, mention.name):
        return
    found, basis = resolve(view, mention, sink.name, sink.receiver)
    options = [(each, view.read(queries.parameters, each.anchor, each.path)) for each in callables(view, found)[:6]]
    fitting = [pair for pair in options if len(pair[1]) == sink.count] or options
    if found and not options and found[0].bases and hop.mention.name != found[0].bases[0]:
        yield from _to_base(view, hop, found[0], sink, weight)
    taken = [each for _, names in fitting[:3] for index, each in enumerate(names) if _takes(sink, index, each)]
    is_common = taken and _is_common(view, sink.name, mention.path)
    renamed = 0.94 if is_akin(sink.name, mention.name) else 0.7 if is_common else 0.88
    for parameter in taken:
        factor = (0.97 if is_akin(parameter.name, mention.name) else renamed) * (1.0 if len(taken) == 1 else 0.9)
        link = Hop(parameter, hop, 0, basis)
        yield Step(Carrier.at(parameter, Reach.LOCAL, parameter.name), link, weight * factor)
        if parameter.defines:  # It declares a field too.
            yield Step(Carrier.at(parameter, Reach.MEMBER, parameter.name, owner_at(parameter)), link, weight * factor)
    if found and not taken and sink.keyword:
        # A keyword that no parameter takes names a field, or goes on through `**kwargs`.
        reach = Reach.SUBJECT if options else Reach.MEMBER
        yield Step(Carrier(reach, (sink.keyword,), home=found[0].path, owner=sink.name), hop, weight * 0.95)
    elif found and not options and found[0].name == sink.name:
        for field in view.read(queries.record_fields, sink.name, found[0].path)[sink.index :][:1]:
            carrier = Carrier.at(field, Reach.MEMBER, field.name, sink.name)
            yield Step(carrier, Hop(field, hop, 0, basis), weight * 0.95)


def _to_base(view: View, hop: Hop, heir: Definition, sink: Sink, weight: float) -> Iterator[Step]:
    """A class with no constructor hands its arguments to that of its base."""
    named = (each for each in view.read(queries.mentions, heir.bases[0], heir.path) if each.within == heir)
    if weight > _SIDE_EFFECT and (base := next(named, None)):
        passed = replace(sink, name=base.name, receiver=base.receiver)
        yield from _argument(view, Hop(base, hop, 0, hop.basis), passed, weight * 0.97)


def _is_common(view: View, name: str, home: str) -> bool:
    """What is used everywhere says little about one value."""
    return len(queries.files_near(view, (name,), queries.SOURCE, home)) > _COMMON_FILES


def _takes(sink: Sink, index: int, parameter: Mention) -> bool:
    return parameter.name == sink.keyword if sink.keyword else index == sink.index
