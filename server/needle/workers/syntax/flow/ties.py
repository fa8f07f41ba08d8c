"""What the declaration of an option ties it to: a field, a destination, a longer name, a callback or a block."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from needle.proof.view import View
from needle.syntax.facts import Into, Kind, Mention, Use
from needle.syntax.names import fold, spellings
from needle.workers.syntax import queries
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, Step, variable
from needle.workers.syntax.flow.effects import CERTAIN, accessor, effects, is_constant, setter_call
from needle.workers.syntax.references.links import resolve

_DESTINATIONS = ("dest", "name", "attribute", "key", "alias")
_OTHER_OPTIONS = re.compile(r"conflicts|overrides|require[sd]|implies")
_NAMING_CALLS = ("new", "with_name", "long")


def declared(view: View, hop: Hop) -> Iterator[Step | Hop]:
    mention, within = hop.mention, hop.mention.within
    if mention.literal is None or mention.is_tested or mention.use is not Use.READ:
        return
    if within and within.kind is Kind.FIELD:
        yield Step(Carrier.at(mention, Reach.MEMBER, within.name, within.owner), hop, hop.weight)
    elif within and within.owner and [sink.into for sink in mention.sinks] == [Into.RESULT] and "[" not in mention.text:
        # One method gives the name, and another beside it stores the value.
        for owner in view.read(queries.definitions, within.owner, mention.path):
            beside = view.read(queries.body, owner.anchor, mention.path)
            yield from effects(view, hop, [each for each in beside if each.use is Use.WRITE and each.receiver], CERTAIN)
    else:
        yield from _clause(view, hop)


def _clause(view: View, hop: Hop) -> Iterator[Step | Hop]:
    mention = hop.mention
    for flag in re.findall(r"--\w[\w-]+", mention.literal or "")[:1]:
        yield from _named(hop, flag)
    around = _own_link(mention, view.read(queries.clause, mention.anchor, mention.path))
    around = [each for each in around if not (each.sinks and _OTHER_OPTIONS.match(each.sinks[0].name))]
    onward = [*dropwhile(lambda each: each.spot != mention.spot, around)]
    below = [each for each in onward if each.spot != mention.spot]
    written = [each for each in onward if each.use is Use.WRITE and (each.receiver or each.literal or each in below)]
    yield from effects(view, hop, written, CERTAIN)
    for each in around:
        if each.use is Use.CALL and each.receiver and each in below:
            yield from setter_call(view, Hop(each, hop, 0.9 * hop.weight, hop.basis))
        elif each.use is Use.READ and each.name != mention.name:
            yield from _by_name(view, hop, each) if each.literal is None else _by_string(hop, each)


def _own_link(mention: Mention, around: Sequence[Mention]) -> Sequence[Mention]:
    """Of a chain such as `.option(a).option(b)`, the call that holds the mention."""
    callee = mention.sinks[0].name if mention.sinks else ""
    links = [each for each in around if each.use is Use.CALL and each.name == callee]
    if len(links) < 2:
        return around
    rest = dropwhile(lambda each: each.spot != mention.spot, around)
    return [*takewhile(lambda each: each.spot == mention.spot or each not in links, rest)]


def _by_string(hop: Hop, other: Mention) -> Iterator[Step]:
    sink = other.sinks[0] if other.sinks else None
    keyword = (sink.keyword if sink.into is Into.ARGUMENT else sink.name).lower() if sink else ""
    is_alias = not keyword and (other.name.startswith("--") or (hop.mention.in_mark and other.name.isidentifier()))
    if len(other.name) == 1 and all(each.into is not Into.ARGUMENT for each in other.sinks):
        # The letter in a row of `getopt_long`, which a `case` picks up.
        yield Step(Carrier.at(other, Reach.KEY, other.name), hop, hop.weight)
    elif is_alias or keyword in _DESTINATIONS or (sink and sink.name in _NAMING_CALLS):
        yield from _named(hop, other.name)


def _named(hop: Hop, name: str) -> Iterator[Step]:
    """The option under another name; its own is followed anyway."""
    if name.strip("-") != hop.mention.name.strip("-"):
        words = tuple(dict.fromkeys((name, *spellings(name))))
        yield Step(Carrier(Reach.SUBJECT, words, home=hop.mention.path), hop, hop.weight)


def _by_name(view: View, hop: Hop, other: Mention) -> Iterator[Step | Hop]:
    # A C macro takes the address itself, or an offset.
    is_slot = other.language.has_headers and re.search(rf"(\w\.|offsetof\([\w ]+, *){other.name} *[,)]", other.text)
    if is_slot:
        yield Step(Carrier.at(other, Reach.MEMBER, other.name), hop, hop.weight)
    elif re.search(rf"&[\w.>-]*\b{other.name}\s*[,)}}]", other.text):
        carrier = Carrier.at(other, Reach.MEMBER, other.name) if other.receiver else variable(view, other, other.name)
        yield Step(carrier, hop, hop.weight)
    elif is_constant(other.name):
        factor = 1 if fold(hop.mention.name) in fold(other.name) else 0.7
        yield Step(Carrier.at(other, Reach.GLOBAL, other.name), hop, hop.weight * factor)
    elif not re.search(rf"\b{other.name}\s*(\.|::|->)", other.text):
        for callback in resolve(view, other, other.name, other.receiver)[0][:1]:
            if callback.is_callable:
                yield from accessor(view, hop, callback)
