"""Writing a change to the working tree, all of it or none.

The journal is on disk before the first write. The change's new state in the store is the commit: a
journal that is found without it is rolled back. Callers hold the store's lock.
"""

import contextlib
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from needle.changes.durable import read_record, replace_file, sync_folder, write_record
from needle.changes.paths import read_content, refusal
from needle.changes.store import ChangeStore
from needle.domain.change import Change, FileChange, Refused, State
from needle.domain.model import Model, UsageError, printable
from needle.source.listing import folders_of


class Entry(Model):
    """Where they end up empty, the folders in `made` go on a rollback, and those in `emptied` on a commit."""

    change_id: str
    state: State
    files: tuple[FileChange, ...]
    made: tuple[str, ...]
    emptied: tuple[str, ...]


class Journal:
    def __init__(self, root: Path, file: Path, store: ChangeStore) -> None:
        self._root = root
        self._file = file
        self._store = store

    def commit(self, change: Change, files: Sequence[FileChange], emptied: Iterable[str]) -> Change:
        """Write `files`, and store `change` with the folders that were made for them."""
        writes = [write for write in map(self._against_disk, files) if write != write.reversed()]
        needed = folders_of(file.path for file in writes if file.after is not None)
        made = tuple(folder for folder in needed if not (self._root / folder).exists())
        entry = Entry(change_id=change.id, state=change.state, files=tuple(writes), made=made, emptied=tuple(emptied))
        try:
            write_record(self._file, entry)
            for file in writes:
                if not self._write(entry, file):
                    raise refusal(file.path, "it changed during the write, which was taken back")
            self._store.put(change := change.replace(made_folders=made))
        finally:
            self.recover()
        return change

    def recover(self) -> None:
        """Close the journal, if there is one. A file that someone has edited since is left as it is."""
        if not self._file.exists():
            return
        entry = read_record(self._file, Entry)
        if self._is_committed(entry):
            self._prune(entry.emptied)
        else:
            for file in entry.files:
                if not self._take_back(entry, file):
                    warning = f"needle: change {entry.change_id} was taken back, but {file.path} has other edits now"
                    logging.getLogger("needle").warning("%s", printable(warning + " and was left as it is"))
            self._prune(entry.made)
        self._file.unlink()
        sync_folder(self._file.parent)

    def _is_committed(self, entry: Entry) -> bool:
        try:
            return self._store.get(entry.change_id).state == entry.state
        except UsageError:
            return False

    def _against_disk(self, file: FileChange) -> FileChange:
        """A mode that the change does not set stays what it has become."""
        data, mode = read_content(self._root, file.path)
        if data not in (file.before, file.after):
            raise refusal(file.path, "it has changed on disk")
        if data is None:
            return file.replace(before=None)
        kept = file.mode_before == file.mode_after
        return file.replace(before=data, mode_before=mode, mode_after=mode if kept else file.mode_after)

    def _take_back(self, entry: Entry, file: FileChange) -> bool:
        try:
            data, mode = read_content(self._root, file.path)
        except Refused:
            return False
        if os.path.lexists(temporary := self._temporary(entry, file)):
            temporary.unlink()
        untouched = data == file.before and (file.before != file.after or mode == file.mode_before)
        return untouched or self._write(entry, file.reversed())

    def _write(self, entry: Entry, file: FileChange) -> bool:
        """False, with nothing written, unless the file holds what the write expects."""
        target = self._root / file.path
        if read_content(self._root, file.path).data != file.before:
            return False
        if file.after is None:
            target.unlink(missing_ok=True)
            sync_folder(target.parent)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, file.after, file.mode_after, self._temporary(entry, file))
        return True

    def _temporary(self, entry: Entry, file: FileChange) -> Path:
        """Beside its file, since a rename is whole only within one file system."""
        return (self._root / file.path).with_name(f".needle-{entry.change_id}")

    def _prune(self, folders: Iterable[str]) -> None:
        for folder in sorted(filter(None, folders), reverse=True):
            if (place := self._root / folder).resolve() == place:
                with contextlib.suppress(OSError):
                    place.rmdir()
