"""Files that are replaced whole, records that name their format, and the locks on them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from needle.domain.change import Refused
from needle.domain.model import Model

FORMAT = b"needle 1\n"

M = TypeVar("M", bound=Model)


def replace_file(file: Path, data: bytes, mode: int, temporary: Path) -> None:
    """Readers see the old bytes or the new, also after a power cut."""
    try:
        temporary.unlink(missing_ok=True)
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            if hasattr(os, "chown"):
                with contextlib.suppress(OSError):
                    owner = os.stat(file if file.exists() else file.parent)
                    os.chown(temporary, owner.st_uid, owner.st_gid)
            temporary.chmod(mode)
            os.fsync(stream.fileno())
        os.replace(temporary, file)
    except OSError:
        temporary.unlink(missing_ok=True)
        raise
    sync_folder(file.parent)


def sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:  # Not every system can.
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


def write_record(file: Path, *rows: Model) -> None:
    data = FORMAT + "".join(row.model_dump_json() + "\n" for row in rows).encode()
    replace_file(file, data, 0o600, file.with_suffix(f".{os.getpid()}.tmp"))


def read_record(file: Path, model: type[M], row: int = 0) -> M:
    """Reads no further than the row that is wanted."""
    with file.open("rb") as stream:
        if stream.readline() != FORMAT:
            raise Refused(f"{file} is damaged, or from a newer version of Needle")
        for _ in range(row):
            stream.readline()
        try:
            return model.model_validate_json(stream.readline())
        except ValidationError:
            raise Refused(f"{file} is damaged") from None


@contextlib.contextmanager
def locking(file: Path, seconds: float = 0) -> Iterator[bool]:
    """Whether the lock was got in that time. The system frees it when its process dies."""
    import filelock

    try:
        held = filelock.FileLock(file).acquire(timeout=seconds)
    except filelock.Timeout:
        yield False
    else:
        with held:
            yield True


@contextlib.contextmanager
def storing() -> Iterator[None]:
    """A full or read-only disk is a refusal, not a fault."""
    try:
        yield
    except OSError as error:
        raise Refused(f"cannot write {error.filename or 'to the disk'}: {error.strerror}") from None
