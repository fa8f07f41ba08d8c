"""A change as a person reads it before applying it."""

from needle.changes.diffs import unified_diff
from needle.domain.change import Change, Preview, PreviewFile


def preview_of(change: Change) -> Preview:
    by_path = {file.path: file for file in change.files}
    files = [
        PreviewFile(
            **dict(file),
            before=_text(by_path[file.renamed_from or file.path].before),
            after=_text(by_path[file.path].after),
        )
        for file in change.changed_files
    ]
    report = change.report()
    return Preview(
        **dict(change.summary()),
        diff=unified_diff(change.files).decode(errors="replace"),
        files=tuple(files),
        findings=report.findings,
        tests=report.tests,
        digest=change.digest,
    )


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")
