"""Opening a change for a person to read."""

from pathlib import Path

from needle.domain.change import Preview
from needle.domain.model import printable
from needle.engine.repository import Repository
from needle.lsp.pages import show_file, write_page
from needle.lsp.server import NeedleServer


async def show_change(server: NeedleServer, repository: Repository, change_id: str) -> None:
    """A client that has a preview of its own opens that; any other is shown the diff as a file."""
    if server.options.get("previewsChanges") is True:
        server.notify("needle/showChange", {"root": repository.root.as_uri(), "changeId": change_id})
        return
    preview = await server.run("Previewing the change", lambda job: repository.changes.preview(change_id))
    page = _write_page(preview)
    await server.run("Previewing the change", lambda job: repository.changes.mark_shown(change_id, preview.digest))
    await show_file(server, page)


def _write_page(preview: Preview) -> Path:
    heading = [
        f"Change {preview.change_id}: {preview.status or 'unverified'}. {preview.title}",
        *preview.findings,
        "To apply or discard it, use the code actions of a file that it touches, or",
        f"`needle change apply {preview.change_id}` and `needle change discard {preview.change_id}`.",
    ]
    text = "".join([*(f"# {printable(line)}\n" for line in heading), "\n", preview.diff])
    return write_page(f"{preview.change_id}-{preview.digest[:8]}.diff", text)
