"""What every handler shares: routing to a repository, validated parameters, and progress."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from needle import __version__
from needle.domain.job import Job, WorkerFailed
from needle.domain.model import Model, UsageError, printable
from needle.engine.engine import Engine
from needle.engine.repository import Repository
from needle.engine.threads import run_job

REQUEST_FAILED = -32803
_PROGRESS_AFTER_SECONDS = 0.3


class Params(Model):
    """`root` is the URI of a workspace folder; the first one by default."""

    root: str | None = None


P = TypeVar("P", bound=Model)
T = TypeVar("T")
Handler = Callable[[P], Awaitable[object]]


class NeedleServer(LanguageServer):
    def __init__(self, engine: Engine) -> None:
        super().__init__("needle", __version__, converter_factory=_converter)
        self.engine = engine
        self.folders: list[Path] = []
        self.options: dict[str, Any] = {}
        self.action_providers: list[
            Callable[[Repository, str, types.CodeActionParams], Iterable[types.CodeAction]]
        ] = []
        self._tokens = itertools.count()

    def request(self, method: str, params: type[P]) -> Callable[[Handler[P]], None]:
        """Register a custom request, whose handler takes a model and returns one, or plain JSON."""

        def register(handler: Handler[P]) -> None:
            async def handle(raw: Any) -> object:
                return await _respond(handler, params, raw)

            self.feature(method)(handle)

        return register

    def action(self, command: str, params: type[P]) -> Callable[[Handler[P]], None]:
        """Register a command in the same way; its one argument is the parameters."""

        def register(handler: Handler[P]) -> None:
            async def execute(*arguments: Any) -> object:
                return await _respond(handler, params, arguments[0] if arguments else None)

            self.command(command)(execute)

        return register

    def notify(self, method: str, params: object) -> None:
        self.protocol.notify(method, params)

    def repository(self, root: str | None) -> Repository:
        if root is not None:
            return self.engine.open(path_of(root, "root"))
        if not self.folders:
            raise UsageError("root: no workspace folder is open; give the URI of a folder")
        return self.engine.open(self.folders[0])

    def holders(self, uri: str) -> list[tuple[Repository, str]]:
        """The repositories that a document is in, innermost first, each with the document's path in it."""
        if (name := to_fs_path(uri)) is None:
            return []
        file = Path(name).parent.resolve() / Path(name).name
        found = {}
        for folder in self.folders:
            with contextlib.suppress(UsageError):
                if file.is_relative_to((repository := self.engine.open(folder)).root):
                    found[repository] = file.relative_to(repository.root).as_posix()
        return sorted(found.items(), key=lambda item: len(item[1]))

    async def run(self, title: str, work: Callable[[Job], T]) -> T:
        """Run blocking work. If it is slow, the editor shows its progress and a button that cancels it."""
        latest: asyncio.Queue[str] = asyncio.Queue()
        window = self.client_capabilities.window
        if not (window and window.work_done_progress):
            return await run_job(work)
        running = asyncio.ensure_future(run_job(work, latest.put_nowait))
        showing = asyncio.ensure_future(self._show_progress(title, latest, running))
        try:
            return await running
        finally:
            showing.cancel()

    async def _show_progress(self, title: str, latest: "asyncio.Queue[str]", running: "asyncio.Future[Any]") -> None:
        await asyncio.sleep(_PROGRESS_AFTER_SECONDS)
        progress, token = self.work_done_progress, f"needle/{next(self._tokens)}"
        await progress.create_async(token)
        progress.tokens[token].add_done_callback(lambda _: running.cancel())
        progress.begin(token, types.WorkDoneProgressBegin(title=printable(title), cancellable=True))
        try:
            while True:
                progress.report(token, types.WorkDoneProgressReport(message=printable(await latest.get())))
        finally:
            progress.end(token, types.WorkDoneProgressEnd())

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Log what is a fault of ours; a request's error reaches the user in its response."""
        if not isinstance(error, JsonRpcException) or error.code == types.ErrorCodes.InternalError:
            logging.getLogger("needle").error("%s", error, exc_info=True)


def _converter() -> Any:
    """Unlike the one in pygls, lsprotocol's own leaves the parameters of custom methods as plain dicts."""
    converter = converters.get_converter()
    converter.register_unstructure_hook(Model, Model.to_wire)
    return converter


async def _respond(handler: Handler[P], params: type[P], raw: object) -> object:
    try:
        return await handler(params.parse({} if raw is None else raw))
    except UsageError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except WorkerFailed as error:
        raise JsonRpcException(str(error), REQUEST_FAILED) from None


def path_of(uri: str, field: str) -> Path:
    if (path := to_fs_path(uri)) is None:
        raise UsageError(f"{field}: give a file:// URI")
    return Path(path)
