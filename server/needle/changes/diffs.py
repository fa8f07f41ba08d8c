"""Diffs applied and made by git, in an empty repository that has none of the project's filters or hooks."""

import os
import re
import tempfile
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from needle.changes.endings import keep_endings, lines_of
from needle.changes.hunks import Section, prefix_depth
from needle.changes.paths import Content, refusal, with_executable
from needle.domain.change import FileChange, Refused
from needle.source.git import git

_SETTINGS = ("-c", "apply.ignoreWhitespace=no", "-c", "core.quotePath=false")


@contextmanager
def scratch_repository() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="needle-") as name:
        _git(folder := Path(name), "init", "--quiet", "--template=")
        keep_bytes(folder / ".git")
        yield folder


def keep_bytes(git_folder: Path) -> None:
    """Make a repository of Needle's own take files as they are, whatever their `.gitattributes` say."""
    (git_folder / "info").mkdir(exist_ok=True)
    (git_folder / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding diff\n")


class Patch:
    """The sections of a diff. `moves` holds each one's path before and after, as git reads them."""

    def __init__(self, scratch: Path, sections: list[Section]) -> None:
        self._scratch = scratch
        self._sections = sections
        self._command = ("apply", f"-p{prefix_depth(sections)}", "--whitespace=nowarn")
        self._text = b"".join(section.text for section in sections)
        new, old = self._names(), self._names("--reverse")[::-1]
        if not len(old) == len(new) == len(sections):
            raise Refused("the diff is malformed: one of its headers names no file")
        self.moves = list(zip(old, new, strict=True))
        for section, path in zip(sections, new, strict=True):
            if section.is_link:
                raise refusal(path, "it is a symbolic link or a submodule")

    def apply(self, before: Mapping[str, Content]) -> dict[str, Content]:
        """A diff that shows no CRLF, byte-order mark or missing final newline leaves those as the file has them."""
        hunks: dict[str, list[bytes]] = defaultdict(list)
        for section, (old, _) in zip(self._sections, self.moves, strict=True):
            hunks[old] += section.hunks
        forms = {path: _Form(data, hunks[path]) for path, (data, _) in before.items() if data is not None}
        for path, form in forms.items():
            (file := self._scratch / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(form.plain)
            file.chmod(before[path].mode | 0o600)
        if self._is_applied_already():
            raise refusal(self.moves[0][1], "it holds this patch already")
        # With this option, a hunk that lacks context on one side need not lie at an end of its file.
        _git(self._scratch, *self._command, "--unidiff-zero", stdin=self._text)
        sources, after = {new: old for old, new in self.moves if old != new}, {}
        for path in before:
            source, file = sources.get(path, path), self._scratch / path
            if not file.is_file():
                after[path] = Content(None, before[path].mode)
                continue
            data = forms[source].restore(file.read_bytes()) if source in forms else file.read_bytes()
            after[path] = Content(data, with_executable(before[source].mode, bool(file.stat().st_mode & 0o100)))
        return after

    def _is_applied_already(self) -> bool:
        """Lines that a patch adds at an end of a file would otherwise be added again."""

        def fits(*options: str) -> bool:
            return git(self._scratch, *_SETTINGS, *self._command, "--check", *options, stdin=self._text).returncode == 0

        has_context = any(line[:1] == b" " for section in self._sections for line in section.hunks)
        return has_context and not fits() and fits("--reverse")

    def _names(self, *options: str) -> list[str]:
        rows = _git(self._scratch, *self._command, "--numstat", "-z", *options, stdin=self._text).split(b"\0")[:-1]
        return [os.fsdecode(row.split(b"\t", 2)[2]) for row in rows]


class _Form:
    """A file without what its hunks do not show, and the way back."""

    def __init__(self, saved: bytes, hunks: list[bytes]) -> None:
        self._mark = BOM_UTF8 * (saved.startswith(BOM_UTF8) and not any(line[1:4] == BOM_UTF8 for line in hunks))
        self._saved = self.plain = saved.removeprefix(self._mark)
        self._crlf = b"\r\n" in saved and not any(line.endswith(b"\r") for line in hunks)
        self._open = self.plain[-1:] not in (b"", b"\n") and not any(line[:1] == b"\\" for line in hunks)
        if self._crlf:
            self.plain = self.plain.replace(b"\r\n", b"\n")
        self.plain += b"\n" * self._open

    def restore(self, plain: bytes) -> bytes:
        data = plain.removesuffix(b"\n") if self._open else plain
        return self._mark + (keep_endings(lines_of(self._saved), data) if self._crlf else data)


def unified_diff(files: Sequence[FileChange]) -> bytes:
    """In git's own format, so `git apply` takes it."""
    stream = []
    for branch, side in (b"before", [file.reversed() for file in files]), (b"after", files):
        stream.append(b"commit refs/heads/%s\ncommitter Needle <> 0 +0000\ndata 0\n" % branch)
        for file in side:
            if file.after is not None:
                mode, name = 0o755 if file.mode_after & 0o100 else 0o644, file.path.replace('"', r"\"").encode()
                stream += [b'M %o inline "%s"\ndata %d\n' % (mode, name, len(file.after)), file.after, b"\n"]
    with scratch_repository() as scratch:
        _git(scratch, "fast-import", "--quiet", stdin=b"".join(stream))
        return _git(scratch, "diff-tree", "--patch", "--find-renames", "before", "after", "--")


def _git(scratch: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    done = git(scratch, *_SETTINGS, *arguments, stdin=stdin)
    if done.returncode == 0:
        return done.stdout
    errors = done.stderr.decode(errors="replace")
    if failed := re.search(r"^error: patch failed: (.*):(\d+)$", errors, re.MULTILINE):
        raise refusal(failed[1], f"the lines that the hunk at line {failed[2]} expects are not in the file as written")
    first = re.search(r"^(?:error|fatal): (.*)", errors, re.MULTILINE)
    raise Refused(first[1][:400] if first else f"git {arguments[0]} failed")
