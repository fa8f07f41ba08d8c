"""From each form of patch to the bytes that its files would hold. Nothing here writes to the repository."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from needle.changes.diffs import Patch, scratch_repository
from needle.changes.endings import as_saved, keep_form
from needle.changes.hunks import split_diff
from needle.changes.limits import check_passes, check_size
from needle.changes.paths import Content, admit_path, read_content, refusal
from needle.domain.change import AllowedPath, Edit, FileChange, Files, Refused
from needle.source.files import as_typed
from needle.source.listing import folders_of

Allowed = Sequence[AllowedPath]


def from_diff(root: Path, text: str, allowed: Allowed = ()) -> Files:
    diff = _encode(text, "diff")
    check_size(0, len(diff) // 2)  # A diff may hold both sides of each file.
    sections = split_diff(diff)
    check_size(len(sections))
    with scratch_repository() as scratch:
        patch = Patch(scratch, sections)
        names = [name for move in patch.moves for name in move]
        if odd := next((name for name in names if admit_path(root, name, allowed) != name), None):
            raise refusal(odd, "a diff names files from the repository's root")
        before = _read(root, names)
        sizes = (len(before[old].data or b"") for old, _ in patch.moves)
        check_passes("hunks", (size * section.hunk_count for size, section in zip(sizes, sections, strict=True)))
        after = patch.apply(before)
    renames = {new: old for old, new in patch.moves if before[new].data is None and after[old].data is None}
    return _compare(before, after, {new: old for new, old in renames.items() if before[old].data is not None})


def from_edits(root: Path, edits: Sequence[Edit], allowed: Allowed = ()) -> Files:
    """Edits are made in order, and match whatever line endings the file has."""
    paths = [admit_path(root, edit.path, allowed) for edit in edits]
    before = _read(root, paths)
    texts = {path: bytearray(as_typed(data)) for path, (data, _) in before.items() if data}
    largest = Counter({path: len(text) for path, text in texts.items()})
    for path, edit in zip(paths, edits, strict=True):
        largest[path] += len(edit.new)
    check_passes("edits", (largest[path] for path in paths))
    for path, edit in zip(paths, edits, strict=True):
        old, new = as_typed(_encode(edit.old, path)), _encode(edit.new, path)
        if path not in texts and not old:
            texts[path] = bytearray(new)
        elif path not in texts:
            raise refusal(path, "it is absent or empty; to create it, leave the old text empty")
        elif not old:
            raise refusal(path, "it exists already; give the old text to replace")
        elif (start := texts[path].find(old)) < 0:
            raise refusal(path, f"the old text is not in the file: {edit.old[:80]!r}")
        elif texts[path].find(old, start + 1) >= 0:
            raise refusal(path, f"the old text is there more than once; quote more lines: {edit.old[:80]!r}")
        else:
            texts[path][start : start + len(old)] = as_typed(new)
    after = {path: Content(keep_form(data or b"", bytes(texts[path])), mode) for path, (data, mode) in before.items()}
    return _compare(before, after)


def from_buffers(root: Path, buffers: Mapping[str, bytes], allowed: Allowed = ()) -> Files:
    contents = {}
    for path, (saved, _) in _read(root, buffers).items():
        if (data := as_saved(saved, buffers[path])) is None:
            raise refusal(path, "it is not UTF-8 and the edit is not ASCII; save it, then run `needle verify`")
        if data != saved:
            contents[path] = data
    if not contents:
        raise Refused("fromBuffers: no open file has unsaved edits")
    return from_contents(root, contents, allowed)


def from_contents(root: Path, contents: Mapping[str, bytes | None], allowed: Allowed = ()) -> Files:
    """None deletes a file."""
    contents = {admit_path(root, name, allowed): data for name, data in contents.items()}
    before = _read(root, contents)
    return _compare(before, {path: Content(data, before[path].mode) for path, data in contents.items()})


def _encode(text: str, origin: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise refusal(origin, "the text holds half of a surrogate pair") from None


def _read(root: Path, paths: Iterable[str]) -> dict[str, Content]:
    contents, size, wanted = {}, 0, sorted(set(paths))
    for path in wanted:
        contents[path] = content = read_content(root, path)
        check_size(len(wanted), size := size + len(content.data or b""))
        _refuse_binary(path, content.data)
    return contents


def _refuse_binary(path: str, data: bytes | None) -> None:
    if data and b"\0" in data[:8000]:
        raise refusal(path, "only text files can be changed, and this one is binary or UTF-16")


def _compare(
    before: Mapping[str, Content], after: Mapping[str, Content], renames: Mapping[str, str] | None = None
) -> Files:
    files = tuple(
        FileChange(
            path=path,
            before=old.data,
            after=after[path].data,
            mode_before=old.mode,
            mode_after=after[path].mode,
            renamed_from=(renames or {}).get(path),
        )
        for path, old in before.items()
        if old != after[path]
    )
    if not files:
        raise Refused("the patch changes nothing")
    check_size(len(files), sum(len(file.after or b"") for file in files))
    folders = folders_of(before)
    for file in files:
        _refuse_binary(file.path, file.after)
        if file.path in folders:
            raise refusal(file.path, "the patch makes it both a file and a folder")
    return files
