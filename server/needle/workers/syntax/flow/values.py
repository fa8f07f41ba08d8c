"""Follow a value from its declaration, most believable carrier first, and keep the hops that say most."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from needle.domain.answer import Basis, Role
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View
from needle.syntax.facts import Into, Mention, Use
from needle.syntax.names import fold, is_akin, parts
from needle.workers.syntax.flow.arguments import REPORTING
from needle.workers.syntax.flow.carriers import Carrier, Hop, Reach, Step, named_after, reached
from needle.workers.syntax.flow.steps import carrying_sinks, onward
from needle.workers.syntax.flow.ties import declared

MAX_HOPS = 22
_MAX_CARRIERS = 45
_MAX_FOLLOWED = 70
_FOLLOWED_PER_CARRIER = 14
_LEAST_WEIGHT = 0.52
_COUNTED_WORTH = 0.7
_TELLING_LENGTH = 7

# The worth that the first hop needs, and how much more each further one does. Repeats lower a hop's value.
_LEAST_WORTH, _RISE, _LEAST_VALUE = 0.42, 0.012, 0.36

_INCIDENTAL = re.compile(r"(?i)^_*(to_?string|repr|str|fmt|hash_?(code)?|eq|equals|clone|copy|inspect|deconstruct)_*$")
_DEFAULTING = re.compile(r"(?i)default|\?\?|\|\|=|unwrap_or|\bor\b|fetch\(")


def follow(view: View, declarations: Sequence[Mention], carrier: Carrier | None, target: str | None) -> Proposal:
    """`carrier` is the subject under its own names."""
    search = _Search(view)
    roots = [Hop(each, None, 0.9 if index else 1.0, Basis.RESOLVED) for index, each in enumerate(declarations)]
    for root in roots:
        search.take([root, *declared(view, root)])
        search.follow(root, is_subject=True)
    if carrier:
        # Once the declaration names its own carrier, a plain word elsewhere is more likely a namesake.
        is_doubtful = search.has_lead() and len(parts(carrier.words[0])) == 1 and carrier.reach is Reach.SUBJECT
        search.take([Step(carrier, roots[0], 0.82 if is_doubtful else 1.0)])
    search.run()
    if carrier and len(name := fold(carrier.words[0])) >= _TELLING_LENGTH:
        entered = {hop.mention.within for hop in search.hops.values()}
        named = [each for each in view.read(named_after, name, carrier.home) if each.defines not in entered]
        search.take(
            Hop(each, roots[0], 0.91, Basis.BY_NAME) for each in named[:2] if name in fold(roots[0].mention.name)
        )
    hops = [hop for hop in search.hops.values() if hop is not roots[0]]
    chosen = _choose(roots[0], hops)
    picks: dict[Hop, Pick] = {}

    def pick(hop: Hop) -> Pick:
        if hop not in picks:
            role = Role.PRODUCER if hop is roots[0] else _role(hop.mention)
            picks[hop] = Pick.of(hop.mention, role, hop.basis, pick(hop.parent) if hop.parent else None)
        return picks[hop]

    shown = {_place(hop) for hop in chosen}
    omitted = sum(_place(hop) not in shown and _worth(hop) >= _COUNTED_WORTH for hop in hops)
    return Proposal(Outcome.FOUND, target=target, picks=tuple(map(pick, chosen)), omitted=omitted)


class _Search:
    def __init__(self, view: View) -> None:
        self.hops: dict[tuple[str, str], Hop] = {}
        self._view = view
        self._queue: list[tuple[float, int, Step]] = []
        self._order = itertools.count()
        self._followed: dict[tuple[str, str, Use], float] = {}

    def take(self, found: Iterable[Step | Hop]) -> None:
        for each in found:
            if isinstance(each, Step):
                heapq.heappush(self._queue, (-each.weight, next(self._order), each))
            elif (known := self.hops.get(_place(each))) is None or (known.parent and _worth(known) < _worth(each)):
                self.hops[_place(each)] = each

    def has_lead(self) -> bool:
        return any(step.weight > 0.9 and step.carrier.reach is not Reach.LOCAL for _, _, step in self._queue)

    def follow(self, hop: Hop, is_subject: bool) -> None:
        key = hop.mention.path, hop.mention.anchor, hop.mention.use
        if _is_incidental(hop.mention):
            return
        if self._followed.get(key, 0) + 0.05 < hop.weight and len(self._followed) < _MAX_FOLLOWED:
            self._followed[key] = hop.weight
            self.take(onward(self._view, hop, is_subject))

    def _is_outdone(self, step: Step) -> bool:
        """Whether so many better hops are known that what it leads to would not be shown."""
        better = sum(_worth(hop) > step.weight for hop in self.hops.values() if hop.weight > step.weight)
        return better >= MAX_HOPS or step.weight < _LEAST_WORTH + 1.5 * _RISE * better

    def run(self) -> None:
        seen: set[Carrier] = set()
        while self._queue and len(seen) < _MAX_CARRIERS:
            step = heapq.heappop(self._queue)[2]
            if step.carrier in seen:
                continue
            if step.weight < _LEAST_WEIGHT or self._is_outdone(step):
                break
            seen.add(step.carrier)
            found = reached(self._view, step.carrier, step.hop.mention)
            # The more a derived carrier is used, the less of that is about the subject.
            is_subject = step.carrier.reach is Reach.SUBJECT
            crowding = 1.0 if is_subject else min(1.0, (8 / max(sum(fit > 0.7 for _, fit, _ in found), 1)) ** 0.15)
            hops = [Hop(each, step.hop, step.weight * fit * crowding, basis) for each, fit, basis in found]
            hops = [hop for hop in hops if hop.weight >= _LEAST_WEIGHT and hop.mention.use is not Use.PARAMETER]
            if step.carrier.reach is Reach.LOCAL:
                hops = [
                    hop for hop in hops if hop.mention.use is not Use.WRITE or step.hop.mention.use is Use.PARAMETER
                ]
            self.take(hops)
            for hop in sorted(hops, key=lambda hop: -hop.weight)[: _FOLLOWED_PER_CARRIER * (1 + is_subject)]:
                self.follow(hop, is_subject)


def _choose(root: Hop, hops: list[Hop]) -> list[Hop]:
    """Those that are worth enough, with few from the same function, name or wording."""
    chosen, places = [root], {_place(root)}
    repeats: Counter[object] = Counter()
    worths = {hop: _worth(hop) for hop in hops}
    left = sorted(hops, key=lambda hop: -worths[hop])[: 10 * MAX_HOPS]

    def value(hop: Hop) -> float:
        function, name, text = (repeats[key] for key in _kinship(hop))
        return float(worths[hop] * (0.55 + 0.45 * 0.8**function * 0.9**name * 0.5**text))

    while left and len(chosen) < MAX_HOPS:
        left = [hop for hop in left if worths[hop] >= _LEAST_WORTH + _RISE * len(chosen)]
        if (best := max(left, key=value, default=None)) is None or value(best) < _LEAST_VALUE:
            break
        trail = [best]
        while parent := trail[-1].parent:
            trail.append(parent)
        for hop in reversed(trail):
            if _place(hop) not in places and hop.weight:
                places.add(_place(hop))
                chosen.append(hop)
                repeats.update(_kinship(hop))
        left = [hop for hop in left if hop is not best and _place(hop) not in places]
    return chosen


def _place(hop: Hop) -> tuple[str, str]:
    return hop.mention.path, hop.mention.spot


def _kinship(hop: Hop) -> tuple[object, object, object]:
    mention = hop.mention
    return (mention.path, mention.within), (mention.path, mention.name), mention.text


def _worth(hop: Hop) -> float:
    mention = hop.mention
    last = next(reversed(carrying_sinks(mention)), None)
    if mention.is_tested:
        worth = 1.0
    elif mention.use in (Use.DEFINE, Use.PARAMETER):
        worth = 0.75 if hop.parent is None or hop.weight > 0.9 else 0.55
    elif mention.use is Use.WRITE:
        worth = 0.85
    elif mention.use is Use.KEY:
        worth = 0.7
    elif last is None:
        worth = 0.9 if mention.use is Use.CALL else 0.8 if mention.literal and mention.sinks else 0.7
    else:
        worth = 0.5 if last.into is Into.ARGUMENT and REPORTING.search(last.name) else 0.9
    return hop.weight * worth * (0.4 if _is_incidental(mention) else 1.0)


def _is_incidental(mention: Mention) -> bool:
    return bool(mention.within and _INCIDENTAL.match(mention.within.name))


def _role(mention: Mention) -> Role:
    sinks = carrying_sinks(mention)
    kinds = [Into.MEMBER if is_akin(sink.keyword or "-", mention.name) else sink.into for sink in sinks]
    if mention.is_tested:
        return Role.CONSUMER
    is_constant = re.search(r"""[=:]\s*(-?\d+|["'].*["']|true|false|nil|null|None|True|False)\W*$""", mention.text)
    if _DEFAULTING.search(mention.text) or (mention.use in (Use.WRITE, Use.KEY) and is_constant):
        return Role.PRECEDENCE
    if mention.use in (Use.DEFINE, Use.WRITE, Use.KEY) or (kinds and Into.ARGUMENT not in kinds):
        return Role.CARRIER
    return Role.TRANSFORMATION if kinds and kinds[-1] is not Into.ARGUMENT else Role.CONSUMER
