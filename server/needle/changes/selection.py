"""What a checkout gets of a working tree. Most of what git ignores stays out, because that is where secrets are."""

import contextlib
import os
import re
from collections.abc import Collection
from pathlib import Path

from needle.source.listing import folders_of

_WANTED = re.compile(
    r"node_modules|vendor|.+\.egg-info|(?P<environment>\.?venv.*|\.?env)"
    r"|(?P<built>.+(\.(so|pyd|dylib|node|mo|pb\.go)|_pb2(_grpc)?\.py)|_?version\.py|Cargo\.lock)"
)
_PROGRAMS = "/Scripts" if os.name == "nt" else "/bin"


def select(root: Path, listed: Collection[str]) -> tuple[set[str], set[str]]:
    """The files to copy, with built modules and without any behind a link, and the folders that could be lent."""
    source, paths, lent, real = os.path.join(root, ""), set(listed), set(), {""}
    folders = folders_of(paths)
    for folder in sorted(folders):
        if folder and (folder.rpartition("/")[0] not in real or os.path.islink(source + folder)):
            continue
        real.add(folder)
        with contextlib.suppress(OSError):
            for wanted in filter(None, map(_WANTED.fullmatch, os.listdir(source + folder))):
                path = f"{folder}/{wanted[0]}" if folder else wanted[0]
                if wanted["built"]:
                    paths.add(path)
                elif os.path.isdir(source + path + (_PROGRAMS if wanted["environment"] else "")):
                    lent.add(path)
    if real != folders:
        paths = {path for path in paths if path.rpartition("/")[0] in real}
    return paths - lent, lent
