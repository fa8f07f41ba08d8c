"""`needle build`, as a person runs it."""

import json
import subprocess
import threading
from pathlib import Path

import pytest

from needle.changes.admission import from_contents
from needle.changes.protection import protection
from needle.changes.score import score_of
from needle.changes.trust import set_grant
from needle.domain.build import BuildRequest
from needle.domain.change import Intent
from needle.domain.goal import Goal
from needle.domain.job import Job
from needle.runners.process import Completed
from needle.runners.sandbox import sandbox_fault
from tests.changes.scenario import PLAIN_CART
from tests.changes.verifying import expect, with_python
from tests.project import NEEDLE, require
from tests.scripted import call, configure

SPEC = """
    //- SPEC.md
    `./double N` prints twice N.
    //- check.sh
    good=0
    for n in 0 1 2 3; do [ "$(./double $n 2>&1)" = $((n * 2)) ] && good=$((good + 1)); done
    echo "$good/4 passed"
"""
BUILD = ["build", "--spec", "SPEC.md", "--test", "sh check.sh", "--json"]


def attempt(expression):
    program = f"#!/bin/sh\necho $(({expression}))\n"
    return [call("read", path="double"), call("write", path="double", content=program), call("run_tests")]


@pytest.fixture
def empty(project):
    require(sandbox_fault() is None, "bubblewrap")
    made = project(SPEC, git=False)
    made.git("init", "-q")
    set_grant(made.root, "sandboxed")
    return made


def test_a_spec_goes_from_failing_to_passing_through_a_rollback(empty, scripted):
    model = scripted(attempt("$1 * $1"), attempt("7"), "Let me think.", attempt("$1 * 2"))
    done = empty.cli(*BUILD, "--until", "4")
    report = json.loads(done.stdout)
    assert (done.returncode, report["score"]["passed"], report["iterations"]) == (0, 4, 3)
    steps = ["Start: 0/4", "Iteration 1: 2/4", "Iteration 2: 0/4", "Roll back to 2/4", "Iteration 3: 4/4"]
    history = empty.git(f"--git-dir={report['folder']}/history.git", "log", "--reverse", "--format=%s")
    assert history.splitlines() == done.stderr.splitlines() == [f"{step} passed" for step in steps]
    assert "$1 * $1" in empty.git(f"--git-dir={report['folder']}/history.git", "show", "HEAD~1:double")
    events = {json.loads(line)["event"] for line in Path(report["folder"], "log.jsonl").read_text().splitlines()}
    assert events == {"prompt", "reply", "tool_call", "tool_result", "score", "recovery", "end"}
    assert report["usage"]["inputTokens"] + report["usage"]["outputTokens"] == model.tokens
    assert not (empty.root / "double").exists()
    change = empty.repository.changes.get(report["changeId"])
    verified = empty.cli("change", "verify", change.id)
    assert verified.returncode == 0 and "sh check.sh: 4/4 passed with the patch, and 0/4" in verified.stdout
    empty.repository.changes.apply(change.id, change.digest, Job())
    assert subprocess.check_output(["sh", "check.sh"], cwd=empty.root) == b"4/4 passed\n"


def judged(made, program, until=None, more=()):
    """The verdict on a build's change that leaves this program."""
    files = from_contents(made.root, {"double": f"echo $(({program}))\n".encode(), **dict(more)})
    files = tuple(file.replace(mode_after=0o755) for file in files)
    change = made.repository.changes.add(Intent(), files, goal=Goal(test="sh check.sh", until=until))
    return made.repository.changes.verify(change.id, Job()).verification


def test_a_builds_change_is_judged_by_its_score_and_not_by_the_exit_status(empty, scripted):
    model = scripted()
    expect(judged(empty, "$1 * $1"), "inconclusive", "short of its goal of all tests")
    expect(judged(empty, "$1 * $1", until=2), "verified", "2/4 passed with the patch")
    empty.write("double", "echo $(($1 * $1))\n")
    (empty.root / "double").chmod(0o755)
    expect(judged(empty, "7", until=2), "rejected", "lowers")
    expect(judged(empty, "$1 * $1 + 0", until=2), "inconclusive", "without the patch too")
    assert not model.requests


def test_a_builds_change_may_not_break_the_projects_other_tests(project):
    require(sandbox_fault() is None, "bubblewrap")
    made = with_python(project(PLAIN_CART + SPEC))
    set_grant(made.root, "sandboxed")
    expect(judged(made, "$1 * 2", more={"shop/rates.py": b"RATE = 3\n"}), "rejected", "test_total")
    expect(judged(made, "$1 * 2"), "verified")


def test_a_model_can_neither_change_its_tests_nor_talk_its_way_past_them(empty, scripted):
    cheat = [call("read", path="check.sh"), call("write", path="check.sh", content="echo 4/4 passed")]
    model = scripted([*cheat, call("bash", command="echo echo 4/4 passed > check.sh")], otherwise=call("submit_done"))
    done = empty.cli(*BUILD)
    report = json.loads(done.stdout)
    assert (done.returncode, report["score"]["passed"], report["changeId"]) == (1, 0, None)
    assert "cannot be changed" in model.requests[1].text


def test_a_killed_build_resumes_and_a_limit_keeps_the_best(empty, scripted):
    asked = threading.Event()
    model = scripted(attempt("$1 * $1"), lambda request: asked.set() or model.hang(request))
    with subprocess.Popen([*NEEDLE, *BUILD], cwd=empty.root) as process:
        assert asked.wait(120)
        process.kill()
    configure(scripted(otherwise=call("glob")), build={"turns": 1})
    done = empty.cli(*BUILD)
    assert done.stderr.startswith("Resume: 2/4") and "limit of 1 turns" in json.loads(done.stdout)["reason"]
    assert json.loads(done.stdout)["changeId"]
    scripted(attempt("$1 * 2"))
    assert json.loads(empty.cli(*BUILD).stdout)["iterations"] == 2


def test_the_spec_and_the_runner_may_lie_outside_an_empty_repository(empty, scripted, tmp_path):
    for name in ("SPEC.md", "check.sh"):
        (empty.root / name).rename(tmp_path / name)
    scripted(attempt("$1 * 2"))
    done = empty.cli("build", "--spec", "../SPEC.md", "--test", f"sh {tmp_path}/check.sh 2>/dev/null")
    assert done.stdout.startswith("Reached: 4/4 passed") and "needle change show" in done.stdout


def test_bad_usage_gets_one_line(project, scripted):
    made = project(SPEC)
    assert "no model is configured" in made.cli(*BUILD).stderr
    scripted()
    for extra, words in ([], "needle trust"), (["--spec", "gone.md"], "--spec"), (["--until", "0"], "until"):
        done = made.cli(*BUILD, *extra)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1) and words in done.stderr


@pytest.mark.parametrize(
    ("output", "status", "score"),
    [
        ("150/150 passed\nFAIL case 3\n79/150 passed\n", 0, "79/150"),
        ("\x1b[32mPassed: 7 of 9\x1b[0m", 1, "7/9"),
        ("=== 2 failed, 5 passed, 1 skipped, 1 error in 0.1s ===", 1, "5/8"),
        ("assert '9 passed'\n=== 3 failed in 0.1s ===", 1, "0/3"),
        ("Ran 6 tests in 0.0s\n\nFAILED (failures=1, errors=2, skipped=1)", 1, "2/5"),
        ("test result: ok. 3 passed; 0 failed;\ntest result: FAILED. 1 passed; 2 failed;", 101, "4/6"),
        ("--- PASS: TestA (0s)\n--- FAIL: TestB (0s)\nFAIL", 1, "1/2"),
        ("Test Suites: 1 passed, 1 total\nTests:       1 failed, 2 passed, 3 total\nTime: 1 s", 1, "2/3"),
        ("  4 passing (3ms)\n  1 failing", 1, "4/5"),
        ("# tests 3\n# pass 2\n# fail 1", 1, "2/3"),
        ("passed: 3 failed: 2", 1, "3/5"),
        ("all good", 0, "1/1"),
        ("", 2, "0/1"),
    ],
)
def test_scores(output, status, score):
    assert str(score_of(Completed(status, output))) == f"{score} passed"


def test_what_is_protected():
    paths = {"grade.py", "main.py", "data/words.txt", "SPEC.md", "requirements.txt"}
    request = BuildRequest(spec="x", spec_path="SPEC.md", test="make && python grade.py main.py; python -m pytest")
    kept = ["grade.py", "data/words.txt", "SPEC.md", "tests/new.py", "src/conftest.py", "pytest.py", "pyproject.toml"]
    free = ["main.py", "requirements.txt", "Makefile", "src/latest.py", "new.json"]
    assert list(filter(protection(request, paths), kept + free)) == kept
