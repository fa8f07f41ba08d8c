"""Opening a change for a person to read."""

from pathlib import Path

from lsprotocol import types

from needle.domain.change import Preview, Refused
from needle.domain.model import printable
from needle.engine.repository import Repository
from needle.lsp.approval import tell
from needle.lsp.server import NeedleServer
from needle.settings.folders import cache_folder

_PAGES_KEPT = 20


async def show_change(server: NeedleServer, repository: Repository, change_id: str) -> None:
    """A client that has a preview of its own opens that; any other is shown the diff as a file."""
    if server.options.get("previewsChanges") is True:
        server.notify("needle/showChange", {"root": repository.root.as_uri(), "changeId": change_id})
        return
    preview = await server.run("Previewing the change", lambda job: repository.changes.preview(change_id))
    page = _write_page(preview)
    await server.run("Previewing the change", lambda job: repository.changes.mark_shown(change_id, preview.digest))
    window = server.client_capabilities.window
    if window and window.show_document and window.show_document.support:
        await server.window_show_document_async(types.ShowDocumentParams(page.as_uri(), take_focus=True))
    else:
        tell(server, f"The diff of change {preview.change_id} is in {page}")


def _write_page(preview: Preview) -> Path:
    heading = [
        f"Change {preview.change_id}: {preview.status or 'unverified'}. {preview.title}",
        *preview.findings,
        "To apply or discard it, use the code actions of a file that it touches, or",
        f"`needle change apply {preview.change_id}` and `needle change discard {preview.change_id}`.",
    ]
    try:
        folder = cache_folder("previews")
        for old in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime)[_PAGES_KEPT:]:
            old.unlink(missing_ok=True)
        # Named by the digest too, so that an editor never shows an earlier patch from a buffer that it kept.
        page = folder / f"{preview.change_id}-{preview.digest[:8]}.diff"
        page.write_bytes("".join([*(f"# {printable(line)}\n" for line in heading), "\n", preview.diff]).encode())
    except OSError as error:
        raise Refused(f"the preview cannot be written: {error.strerror}") from None
    return page
