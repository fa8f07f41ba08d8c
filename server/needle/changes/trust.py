"""The repositories whose tests the user lets Needle run. Nothing in a repository can add itself."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from needle.changes.durable import read_record, storing, write_record
from needle.domain.change import Permission
from needle.domain.model import Model, UsageError
from needle.settings.folders import data_folder

Grant = Literal["sandboxed", "unsandboxed"]


class _Trust(Model):
    root: str
    grant: Grant


def grant_of(root: Path) -> Grant | None:
    """A grant covers one working tree: not the clones inside it, and not its other worktrees."""
    try:
        return read_record(_file(root), _Trust).grant
    except (OSError, UsageError):
        return None


def set_grant(root: Path, grant: Grant | None) -> None:
    with storing():
        if grant is None:
            _file(root).unlink(missing_ok=True)
        else:
            write_record(_file(root), _Trust(root=ascii(str(root))[1:-1], grant=grant))


def is_granted(root: Path, permission: Permission) -> bool:
    grant = grant_of(root)
    return grant == "unsandboxed" or (grant == "sandboxed" and permission.sandboxed)


def _file(root: Path) -> Path:
    return data_folder("trust") / hashlib.sha256(os.fsencode(root)).hexdigest()
