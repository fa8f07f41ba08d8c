"""Showing a file, or text of ours, in an editor that speaks only standard LSP."""

from pathlib import Path

from lsprotocol import types

from needle.domain.model import UsageError
from needle.lsp.messages import tell
from needle.lsp.server import NeedleServer
from needle.settings.folders import cache_folder

_PAGES_KEPT = 40


def write_page(name: str, text: str) -> Path:
    """Put a digest of the content in `name`, or an editor may show earlier text from a buffer that it kept."""
    try:
        folder = cache_folder("pages")
        for old in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime)[_PAGES_KEPT:]:
            old.unlink(missing_ok=True)
        (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"the page to show cannot be written: {error.strerror}") from None
    return folder / name


async def show_file(server: NeedleServer, file: Path, line: int = 1) -> None:
    window, start = server.client_capabilities.window, types.Position(line - 1, 0)
    if window and window.show_document and window.show_document.support:
        place = types.ShowDocumentParams(file.as_uri(), take_focus=True, selection=types.Range(start, start))
        await server.window_show_document_async(place)
    else:
        tell(server, f"Needle: see {file}:{line}")
