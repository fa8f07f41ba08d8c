import queue
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from needle.domain.job import Cancelled, Job, WorkerFailed
from needle.source.tree import Tree
from needle.workers.pool import Pool
from tests.processes import assert_gone


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    tree, pool = Tree(project("//- a.py\n").root, resident=False), Pool()
    tree.refresh()
    yield lambda name, *rest, job=None, **more: pool.run(tree, f"chores:{name}", *rest, job=job or Job(), **more)
    pool.close()


def test_a_worker_stays_warm_and_a_crashed_one_is_replaced(run):
    first = run("pid")
    assert run("pid") == first
    with pytest.raises(WorkerFailed, match="died"):
        run("crash")
    assert run("pid") != first


def test_a_deadline_ends_the_task(run):
    with pytest.raises(WorkerFailed, match="ran out of time"):
        run("linger", seconds=0.5)
    assert run("pid")


def test_cancelling_ends_one_task_with_its_children_and_no_other(run):
    reports = queue.SimpleQueue()
    job = Job(reports.put)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(run, "linger", job=job)
        pids = [int(pid) for pid in reports.get(timeout=60).split()]
        other = run("pid")
        job.cancel()
        with pytest.raises(Cancelled):
            slow.result(60)
    assert_gone(pids)
    assert run("pid") == other


def test_a_file_that_hangs_the_parser_is_skipped_by_name(run):
    assert run("parse_badly", "a.py") == {"a.py": "the parser did not finish it"}
