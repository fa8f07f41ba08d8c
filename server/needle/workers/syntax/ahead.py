"""Parse the source while nothing is asked, so that a first question finds its definitions ready."""

import contextlib
import time

from needle.proof.view import View
from needle.source.files import Unreadable
from needle.source.mirror import Mirror
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outlines

# A larger file would hold up a question that arrives meanwhile.
_MAX_BYTES = 400_000


def outline_some(mirror: Mirror, outlines: Outlines, until: float) -> bool:
    """Parse ahead until the monotonic clock reaches `until`; returns whether anything is left."""
    if outlines.planned != mirror.mark:
        changed = (path for path, stamp in mirror.stamps.items() if outlines.visited.get(path) != stamp)
        wanted = (path for path in changed if origin(path) in (Origin.SOURCE, Origin.TEST))
        outlines.waiting = sorted(wanted, key=lambda path: origin(path) is Origin.SOURCE)
        outlines.planned = mirror.mark
    while outlines.waiting and not outlines.is_full:
        if time.monotonic() >= until:
            return True
        path = outlines.waiting.pop()
        outlines.visited[path] = mirror.stamps[path]
        with contextlib.suppress(Unreadable):
            outline = View(mirror, outlines).outline(path)
            if len(outline.data) <= _MAX_BYTES:
                outline.prepare()
    return False
