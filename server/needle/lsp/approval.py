"""Messages to the person at the editor, and the one question: may these commands run here?"""

import asyncio
import shlex
from collections.abc import Callable
from concurrent.futures import CancelledError

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from needle.domain.change import Permission
from needle.domain.job import Job
from needle.domain.model import printable
from needle.lsp.server import NeedleServer

_ANSWER_SECONDS = 60


def plain(text: str) -> str:
    """VS Code turns `[label](target)` in a message into a link, which may run a command."""
    return printable(text).replace("](", "]\u200b(")


def tell(server: NeedleServer, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
    server.window_show_message(types.ShowMessageParams(kind, plain(text)))


def asker(server: NeedleServer, loop: asyncio.AbstractEventLoop, job: Job) -> Callable[[Permission], bool]:
    """A callback for the job's thread. A yes holds for that one permission, and is not stored."""
    approved: list[Permission] = []

    def ask(permission: Permission) -> bool:
        if permission not in approved:
            job.report("Waiting for approval to run the tests")
            answer = asyncio.run_coroutine_threadsafe(_approve(server, permission), loop)

            def withdraw() -> None:
                answer.cancel()

            try:
                with job.stopping(withdraw):
                    approved.extend([permission] * answer.result())
            except CancelledError:
                job.check()
        return permission in approved

    return ask


async def _approve(server: NeedleServer, permission: Permission) -> bool:
    if permission.sandboxed:
        yes, where = "Run once", "in a sandbox (`needle trust` ends these questions)"
    else:
        yes, where = "Run without a sandbox", "WITHOUT a sandbox, with all of your rights"
    commands = " ; ".join(map(shlex.join, permission.commands))
    question = types.ShowMessageRequestParams(
        types.MessageType.Warning,
        plain(f"Run the tests of {permission.root} {where}? Needle would run: {commands}"),
        [types.MessageActionItem(yes), types.MessageActionItem("Cancel")],
    )
    try:
        # Shielded, because pygls cannot take a late answer to a request that was cancelled.
        answer = await asyncio.wait_for(
            asyncio.shield(server.window_show_message_request_async(question)), _ANSWER_SECONDS
        )
    except (TimeoutError, JsonRpcException):
        return False
    return answer is not None and answer.title == yes
