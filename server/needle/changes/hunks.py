"""A diff as people and models hand it over, cut into well-formed sections for git."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass, field

from needle.changes.limits import MAX_DIFF_LINES, MAX_PATH_LENGTH, check_size
from needle.domain.change import Refused

_RANGES = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_EXTENDED = (b"old mode ", b"new mode ", b"new file mode ", b"deleted file mode ", b"rename ", b"copy ")
_BLANK = (b"", b"\r")
_FENCES = (b"```", b"~~~")


@dataclass
class Section:
    """What a diff does to one file."""

    title: bytes = b""
    extended: list[bytes] = field(default_factory=list)
    names: list[bytes] = field(default_factory=list)
    hunks: list[bytes] = field(default_factory=list)
    hunk_count: int = 0
    is_link: bool = False

    @property
    def text(self) -> bytes:
        # Git's own header is kept only where it says more than the names, since models get it wrong.
        header = [self.title, *self.extended] if self.extended else []
        return b"\n".join([*header, *self.names, *self.hunks, b"", b""])


def split_diff(diff: bytes) -> list[Section]:
    """Prose, mail headers and fences are dropped, and every hunk is counted afresh."""
    if diff.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise Refused("the diff is UTF-16: save it as UTF-8")
    if re.search(rb"^\x1b\[[\d;]*m@@", diff, re.MULTILINE):
        raise Refused("the diff has colour codes: make it with --no-color")
    if b"\n" not in diff:
        diff = diff.replace(b"\r", b"\n")
    if diff.count(b"\n") > MAX_DIFF_LINES:
        raise Refused(f"a diff is limited to {MAX_DIFF_LINES:,} lines: split it")
    diff = diff.removeprefix(BOM_UTF8)
    if re.search(rb"^(\+\+\+ |diff --git ).*\r$", diff, re.MULTILINE):  # The diff itself was saved with CRLF.
        diff = diff.replace(b"\r\n", b"\n")
    lines, index = diff.removesuffix(b"\n").split(b"\n"), 0
    sections = [section := Section()]
    while index < len(lines):
        line, index = lines[index], index + 1
        if line.startswith(b"diff --git "):
            sections.append(section := Section(line))
        elif _names_at(lines, index - 1):
            names = (name[4:].partition(b"\t")[0] for name in (line, lines[index]))
            if section.names or not any(name and name in section.title for name in names):
                sections.append(section := Section())
            section.names, index = [line.rstrip(b" "), lines[index].rstrip(b" ")], index + 1
        elif line.startswith(b"@@"):
            if not section.names:
                raise Refused(f"line {index} of the diff: a hunk needs the --- and +++ lines of its file above it")
            check_size(len(sections) // 2)  # A file may have left an empty section too.
            index = _read_hunk(lines, index, section)
        elif line == b"GIT binary patch" or re.match(rb"Binary files .* differ$", line):
            name = (section.title if line.startswith(b"GIT") else line).decode(errors="replace")[:300]
            raise Refused(f"only text files can be changed, and this one is binary: {name}")
        elif section.title and not section.names and line.startswith((*_EXTENDED, b"index ")):
            section.is_link |= line.endswith((b" 120000", b" 160000"))
            section.extended += [line] if line.startswith(_EXTENDED) else []
    if not (sections := [section for section in sections if section.hunks or section.extended]):
        raise Refused("this is not a unified diff: it has no --- and +++ lines with an @@ hunk below them")
    # A title has two names, in which one byte may be quoted as four.
    if any(len(line) > 8 * MAX_PATH_LENGTH for each in sections for line in (each.title, *each.extended, *each.names)):
        raise Refused(f"a path is limited to {MAX_PATH_LENGTH:,} characters")
    return sections


def prefix_depth(sections: list[Section]) -> int:
    """How many folders, such as a/ and b/, stand before each path."""
    for section in sections:
        names = [name[4:].partition(b"\t")[0].strip(b'"') for name in section.names]
        if names and b"/dev/null" not in names and not section.extended:
            (old_top, _, old), (new_top, _, new) = (name.partition(b"/") for name in names)
            if old and old == new:
                return int(old_top != new_top or old_top == b".")
    headers = [line for section in sections for line in (section.title, *section.names)]
    return int(any(re.match(rb'(diff --git|---|\+\+\+) "?[abciwo.]/', line) for line in headers))


def _names_at(lines: list[bytes], index: int) -> bool:
    if not lines[index].startswith(b"--- "):
        return False
    return [line[:2] for line in lines[index + 1 : index + 3]] == [b"++", b"@@"]


def _read_hunk(lines: list[bytes], start: int, section: Section) -> int:
    """Add the hunk whose body begins at `start`, and return where it ends."""
    if not (ranges := _RANGES.match(lines[start - 1])):
        raise Refused(f"line {start} of the diff: a hunk needs line numbers, as in @@ -12,3 +12,4 @@")
    end = start
    while end < len(lines) and lines[end][:1] in (b" ", b"+", b"-", b"\\", *_BLANK) and not _names_at(lines, end):
        end += 1
    body = lines[start:end]
    stated = [int(ranges[2] or 1), int(ranges[4] or 1)]
    counts = [sum(line[:1] not in (other, b"\\") for line in body) for other in (b"+", b"-")]
    # Blank lines and a mail's signature mark may follow a hunk.
    while body and counts != stated and (not body[-1].strip() or (body[-1] == b"-- " and counts[0] > stated[0])):
        counts = [counts[0] - 1, counts[1] - (not body.pop().strip())]
    if counts != stated:
        _refuse_stray_lines(lines, end)
    section.hunk_count += 1
    section.hunks.append(b"@@ -%s,%d +%s,%d @@" % (ranges[1], counts[0], ranges[3], counts[1]))
    section.hunks += [b" " + line if line in _BLANK else line for line in body]
    return end


def _refuse_stray_lines(lines: list[bytes], end: int) -> None:
    """A context line without its space would cut the hunk short, and half of the patch would be lost."""
    for index in range(end, len(lines)):
        if lines[index].startswith((b"@@", b"diff ", *_FENCES)) or _names_at(lines, index):
            return
        if lines[index].startswith((b"+", b"-")):
            raise Refused(f"line {end + 1} of the diff: each line of a hunk starts with a space, + or -")
