"""What a worker does while nothing is asked, so that a question finds its words indexed and its definitions parsed."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile

from needle.domain.model import UsageError
from needle.proof.view import View
from needle.source.files import Unreadable
from needle.source.index import MANY_FILES
from needle.source.mirror import Mirror
from needle.source.tree import Tree
from needle.syntax.origin import Origin, origin
from needle.syntax.outline import Outlines

# A question that arrives while files are parsed waits about this long, and a larger file would hold it up.
_SLICE_SECONDS, _MAX_BYTES = 0.004, 400_000
_CODE = (Origin.SOURCE, Origin.TEST)


def read_ahead(mirror: Mirror, is_idle: Callable[[], bool]) -> None:
    """For the time until the server is up. Stamps are the same in every process, so its first update keeps this."""
    with suppress(UsageError):
        (tree := Tree(mirror.root, resident=False)).refresh()
        mirror.apply(tree.update_from(""))
    code = (path for path in mirror.index.waiting if origin(path) in _CODE)
    for path in takewhile(lambda _: is_idle(), islice(code, MANY_FILES)):
        with suppress(Unreadable):
            mirror.read(path)


class Backlog:
    """The files to parse ahead: the latest to change first, and the source before its tests."""

    def __init__(self) -> None:
        self.changed: set[str] = set()
        self._waiting: dict[str, None] = {}

    def parse_some(self, mirror: Mirror, outlines: Outlines) -> bool:
        """Returns whether any are left."""
        until, changed, self.changed = time.monotonic() + _SLICE_SECONDS, self.changed, set()
        for kind in reversed(_CODE):
            self._waiting |= {path: None for path in changed if origin(path) is kind}
        while self._waiting and not outlines.is_full:
            if time.monotonic() >= until:
                return True
            with suppress(Unreadable):
                outline = View(mirror, outlines).outline(self._waiting.popitem()[0])
                if len(outline.data) <= _MAX_BYTES:
                    outline.prepare()
        return False
