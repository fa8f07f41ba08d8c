"""How large a patch may be. Each check comes before the work that it bounds."""

from collections.abc import Iterable

from needle.domain.change import MAX_BYTES, MAX_FILES, Refused

MAX_DIFF_LINES = 2_000_000
MAX_PATH_LENGTH = 4096
MAX_FOLDERS = 100
# Each edit searches its whole file, and git moves the rest of the file for each hunk.
MAX_PASSED_BYTES = {"edits": 4 << 30, "hunks": 16 << 30}


def check_size(files: int, size: int = 0) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise Refused(f"a change is limited to {MAX_FILES:,} files and {MAX_BYTES >> 20} MiB: split it")


def check_passes(kind: str, sizes: Iterable[int]) -> None:
    """`sizes` has, for each edit or hunk, the size of its file."""
    if sum(sizes) > (limit := MAX_PASSED_BYTES[kind]):
        raise Refused(
            f"the number of {kind} times the size of their files is over {limit >> 30} GiB: join or split them"
        )
