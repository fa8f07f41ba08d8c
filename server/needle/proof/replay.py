"""Replay a proof's reads on the files that changed, and move its quotes to their new lines."""

from collections.abc import Collection

from needle.domain.proof import Claim, Proof, Reading, Stale
from needle.proof.validator import requote
from needle.proof.view import View
from needle.source.files import Unreadable
from needle.source.words import matcher
from needle.syntax.origin import origin


def replay(view: View, proof: Proof, paths: Collection[str]) -> Proof | Stale:
    """The proof as it stands now, given that only `paths` can bear on it."""
    seen, finding = proof.dependencies, proof.finding
    moved: dict[Claim, Claim] = {}
    for claim in (*finding.claims, *finding.leads):
        if (old := claim.quote).path in paths:
            new = requote(view, old)
            if new is None or new.digest != old.digest:
                return Stale(proof=proof, reason=f"{old.symbol} {'changed in' if new else 'has gone from'} {old.path}")
            moved[claim] = claim.replace(quote=new)
    for path in sorted(paths):
        for reading in seen.readings:
            if reason := _difference(view, reading, path):
                return Stale(proof=proof, reason=reason)
    files = {path: digest for path, digest in seen.files.items() if path not in paths} | view.dependencies().files
    finding = finding.replace(
        claims=tuple(moved.get(claim, claim) for claim in finding.claims),
        leads=tuple(moved.get(lead, lead) for lead in finding.leads),
    )
    return proof.replace(finding=finding, dependencies=seen.replace(files=files))


def _difference(view: View, reading: Reading, path: str) -> str | None:
    before = reading.results.get(path, "")
    now = view.evaluate(reading.query, reading.argument, path)[1] if _covers(view, reading, path) else ""
    if now == before:
        return None
    change = "changed in" if before and now else "appeared in" if now else "has gone from"
    return f"{reading.description} {change} {path}"


def _covers(view: View, reading: Reading, path: str) -> bool:
    if reading.words is None:
        return path in reading.results
    if origin(path) not in reading.among:
        return False
    try:
        return matcher(reading.words)(view.mirror.read(path))
    except Unreadable:
        return True
