"""Calling the blocking engine from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from needle.domain.job import Job

T = TypeVar("T")

# The threads mostly wait for workers, so there are enough that a quick call never queues behind slow ones.
_THREADS = ThreadPoolExecutor(max_workers=128)


async def run_job(work: Callable[[Job], T], on_progress: Callable[[str], None] | None = None) -> T:
    """Run `work` in a thread. Cancelling the caller cancels the job; progress arrives on the loop."""
    loop = asyncio.get_running_loop()

    def report(message: str) -> None:
        if on_progress and not job.cancelled.is_set():
            loop.call_soon_threadsafe(on_progress, message)

    job = Job(report)
    try:
        return await loop.run_in_executor(_THREADS, work, job)
    except asyncio.CancelledError:
        job.cancel()
        raise
