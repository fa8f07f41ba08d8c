"""What a piece of code sets: the body of a setter or a callback, or what a test guards."""

import re
from collections.abc import Iterator, Sequence

from needle.domain.answer import Basis
from needle.proof.view import View
from needle.syntax.facts import Definition, Into, Mention, Use
from needle.syntax.names import SELF, is_akin
from needle.workers.syntax import queries
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, Step, is_common, variable
from needle.workers.syntax.references.links import owner_at, resolve

SMALL_GUARD = 14
_MAX_EFFECTS = 6

# The belief that what a handler sets, and what any test guards, carries the value on.
CERTAIN, SIDE_EFFECT = 0.97, 0.68

_CONSTANT = re.compile(r"[A-Z][A-Z0-9_]{2,}|k[A-Z]\w+")
_EMPTY = frozenset(("NULL", "TRUE", "FALSE"))
MASKING = re.compile(r"\|=|&=|[^|]\|[^|]")
STORING = re.compile(r"(?i)set|put|add|insert|enable|store")


def accessor(view: View, hop: Hop, function: Definition) -> Iterator[Step | Hop]:
    """A setter or callback passes the value to what it writes, and a getter takes it from what it returns."""
    inside = view.read(queries.body, function.anchor, function.path)
    yield from effects(view, hop, _stores(inside), CERTAIN)
    parameters = view.read(queries.parameters, function.anchor, function.path)
    for parameter in parameters[-1:]:
        yield Step(
            Carrier.at(parameter, Reach.LOCAL, parameter.name), Hop(parameter, hop, 0, hop.basis), hop.weight * 0.95
        )
    for each in inside if len(inside) <= SMALL_GUARD else ():
        is_returned = each.use is Use.READ and [sink.into for sink in each.sinks] == [Into.RESULT]
        if is_returned and not parameters and each.name not in SELF and is_akin(each.name, function.name):
            yield Step(_holder(view, each), hop, hop.weight * 0.85)
        elif each.use is Use.CALL and each.receiver and STORING.match(each.name):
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
    masks = {each.spot for each in bits if MASKING.search(each.text)}
    written = [each for each in code if each.use is Use.WRITE and each.spot not in masks]
    keys = [each for each in code if each.literal and _is_stored_key(each)]
    found = [each for each in code if each in bits or each in written or each in keys][:_MAX_EFFECTS]
    for rank, each in enumerate(found):
        akin = is_akin(each.name, parent.mention.name)
        weight = parent.weight * (max(factor, 0.92) if akin or each.spot in masks else factor * 0.92**rank)
        if each in bits and each.spot not in masks and not akin:
            if is_common(view, each.name, each.path):
                continue
            weight *= 0.8
        hop = Hop(each, parent, weight, Basis.RESOLVED)
        yield hop
        if factor > SIDE_EFFECT or akin or each in bits or not re.search(r"=.*\w\(", each.text):
            yield Step(Carrier.at(each, Reach.GLOBAL, each.name) if each in bits else _holder(view, each), hop, weight)


def _stores(code: Sequence[Mention]) -> list[Mention]:
    """The targets of assignments, and the bits that are set in masks."""
    return [each for each in code if each.use is Use.WRITE or (is_constant(each.name) and "|=" in each.text)]


def _is_chosen(constant: Mention) -> bool:
    """Whether the constant is the value that is stored or returned, and no mere input to that."""
    is_passed = any(sink.into is Into.ARGUMENT for sink in constant.sinks) and not MASKING.search(constant.text)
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
    return bool(sink and sink.into is Into.ARGUMENT and sink.index == 0 and STORING.match(sink.name))
