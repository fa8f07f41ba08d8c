"""What kind of file a path names."""

import functools
from enum import StrEnum


class Origin(StrEnum):
    SOURCE = "source"
    TEST = "test"
    SIDE = "side"  # Has a grammar, but is a stub, an example, vendored or generated.
    FOREIGN = "foreign"  # Code or configuration with no grammar.
    PROSE = "prose"


@functools.lru_cache(maxsize=1 << 20)
def origin(path: str) -> Origin:
    """Decided by the path alone."""
    raise NotImplementedError
