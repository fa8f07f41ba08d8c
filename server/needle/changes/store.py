"""One repository's changes on disk, a file each, shared by every Needle process."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from needle.changes.durable import locking, read_record, storing, write_record
from needle.domain.change import Change, ChangeSummary, Refused
from needle.domain.model import UsageError

FINISHED_KEPT = 50
_LOCK_SECONDS = 60


class ChangeStore:
    """Reading needs no lock, since each file is replaced whole. Hold `locked` to write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        with storing():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with locking(self.folder.with_suffix(".lock"), _LOCK_SECONDS) as is_ours:
                if not is_ours:
                    raise Refused("another Needle process is writing a change here: try again")
                yield

    def summaries(self) -> list[ChangeSummary]:
        """Newest first. A file that cannot be read is left alone."""
        found = []
        for file in self.folder.glob("*.change"):
            with contextlib.suppress(OSError, UsageError):
                found.append(read_record(file, ChangeSummary))
        return sorted(found, key=lambda summary: -summary.created)

    def get(self, change_id: str) -> Change:
        try:
            return read_record(self._find(change_id), Change, row=1)
        except OSError as error:
            raise UsageError(f"changeId: {change_id!r} cannot be read: {error.strerror}") from None

    def put(self, change: Change) -> None:
        write_record(self.folder / f"{change.id}.change", change.summary(), change)

    def delete(self, change_id: str) -> None:
        self._find(change_id).unlink()

    def trim(self) -> None:
        """Forget the oldest changes that were applied, and what a killed writer left. Pending ones stay."""
        finished = [summary for summary in self.summaries() if summary.state != "pending"]
        for summary in sorted(finished, key=lambda summary: -(summary.applied or 0))[FINISHED_KEPT:]:
            self.delete(summary.change_id)
        for file in self.folder.glob("*.tmp"):
            file.unlink()

    def _find(self, change_id: str) -> Path:
        files = [file for file in self.folder.glob("*.change") if change_id and file.stem.startswith(change_id)]
        if len(files) != 1:
            count = "several changes start with" if files else "this repository has no change"
            raise UsageError(f"changeId: {count} {change_id[:80]!r}; `needle change list` shows the ids")
        return files[0]
