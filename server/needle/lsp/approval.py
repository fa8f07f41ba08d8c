"""Asking the person at the editor whether a repository's tests may run."""

import asyncio
import shlex
from collections.abc import Callable
from concurrent.futures import CancelledError

from lsprotocol import types

from needle.domain.change import Permission
from needle.domain.job import Job
from needle.lsp.messages import ask
from needle.lsp.server import NeedleServer

_ANSWER_SECONDS = 60


def asker(server: NeedleServer, loop: asyncio.AbstractEventLoop, job: Job) -> Callable[[Permission], bool]:
    """A callback for the job's thread. A yes holds for that one permission, and is not stored."""
    approved: list[Permission] = []

    def is_approved(permission: Permission) -> bool:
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

    return is_approved


async def _approve(server: NeedleServer, permission: Permission) -> bool:
    if permission.sandboxed:
        yes, where = "Run once", "in a sandbox (`needle trust` ends these questions)"
    else:
        yes, where = "Run without a sandbox", "WITHOUT a sandbox, with all of your rights"
    commands = " ; ".join(map(shlex.join, permission.commands))
    question = f"Run the tests of {permission.root} {where}? Needle would run: {commands}"
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            return bool(await ask(server, question, {yes: True, "Cancel": False}, types.MessageType.Warning))
    except TimeoutError:
        return False
