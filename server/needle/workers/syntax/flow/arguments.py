"""Where an argument goes: to a parameter, a field of a record, a key or a collection."""

import re
from collections.abc import Iterator
from dataclasses import replace

from needle.proof.view import View
from needle.syntax.facts import Definition, Mention, Sink
from needle.syntax.names import SELF, is_akin
from needle.workers.syntax import queries
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, Step, is_common, variable
from needle.workers.syntax.flow.effects import SIDE_EFFECT, STORING
from needle.workers.syntax.references.links import callables, owner_at, resolve

REPORTING = re.compile(r"(?i)^(log|debug|trace|warn|info|assert|\w*printf?|isinstance|len$)|error$|exception$")
_COLLECTING = re.compile(r"(?i)(append|push|push_back|add|addall|extend|insert|update|put)$")
_DEFERRING = re.compile(r"(partial|register|submit|spawn|bind|callback|call_soon|to_thread|nextTick|setImmediate)$")


def passed(view: View, hop: Hop, sink: Sink, weight: float) -> Iterator[Step]:
    mention = hop.mention
    if sink.label and STORING.search(sink.name):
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
    is_everywhere = taken and is_common(view, sink.name, mention.path)
    renamed = 0.94 if is_akin(sink.name, mention.name) else 0.7 if is_everywhere else 0.88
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
    if weight > SIDE_EFFECT and (base := next(named, None)):
        handed = replace(sink, name=base.name, receiver=base.receiver)
        yield from passed(view, Hop(base, hop, 0, hop.basis), handed, weight * 0.97)


def _takes(sink: Sink, index: int, parameter: Mention) -> bool:
    return parameter.name == sink.keyword if sink.keyword else index == sink.index
