"""A scripted model writes, repairs and judges patches through the real loop, pool and sandbox."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from needle.changes.trust import set_grant
from needle.domain.change import ChangeRequest
from needle.domain.job import Job, WorkerFailed
from needle.domain.model import UsageError
from needle.runners.sandbox import sandbox_fault
from tests.changes.verifying import with_python
from tests.project import require
from tests.scripted import call, configure

CALC = """
    //- calc.py
    def add(a, b):
        return a + b
    //- tests/test_calc.py
    from calc import add


    def test_add():
        assert add(2, 3) == 5
    //- .gitignore
    local.txt
"""
READ, DONE = call("read", path="calc.py"), call("submit_done")
GOOD, BAD = (call("edit", path="calc.py", old="a + b", new=new) for new in ("b + a", "a - b"))
MEND = call("edit", path="calc.py", old="a - b", new="b + a")


@pytest.fixture
def calc(project):
    return project(CALC)


@pytest.fixture
def trusted(calc):
    require(sandbox_fault() is None, "bubblewrap")
    with_python(calc)
    set_grant(calc.root, "sandboxed")
    return calc


def prepare(made, **request):
    return made.repository.changes.prepare(ChangeRequest.parse({"task": "Swap the operands", **request}), Job())


def prepare_by_hand(made, new, **request):
    return prepare(made, edits=[{"path": "calc.py", "old": "a + b", "new": new}], **request)


def verify(made, change):
    return made.repository.changes.verify(change.id, Job())


def results(model):
    return [message["content"] for message in model.requests[-1].messages if message["role"] == "tool"]


def test_a_task_becomes_a_verified_patch_and_the_tree_is_untouched(trusted, scripted):
    model = scripted(call("need", subject="add"), READ, GOOD, call("run_tests"), DONE)
    change = verify(trusted, prepare(trusted, acceptanceCriteria=["b comes first"]))
    assert "unchecked" in change.verification.findings[-1]
    assert [(file.path, file.after) for file in change.files] == [("calc.py", b"def add(a, b):\n    return b + a\n")]
    assert (change.verification.status, change.repair_attempted) == ("verified", False)
    assert "return a + b" in results(model)[0] and results(model)[-1].startswith("verified")
    assert trusted.git("status", "--porcelain") == ""


def test_the_command_line_takes_a_task(calc, scripted):
    scripted([READ, GOOD], DONE)
    done = calc.cli("change", "prepare", "--task", "Swap the operands")
    assert done.returncode == 0 and "calc.py" in done.stdout, done.stderr


def test_an_edit_needs_a_read_a_unique_match_and_an_unchanged_file(trusted, scripted):
    trusted.write("calc.py", "def add(a, b):\r\n    return a + b\r\n")
    vague, touch = call("edit", path="calc.py", old="a", new="x"), call("bash", command=r"printf '#\r\n' >> calc.py")
    model = scripted([GOOD, READ, vague, MEND, touch, GOOD, READ, GOOD], DONE)
    assert prepare(trusted).files[0].after == b"def add(a, b):\r\n    return b + a\r\n#\r\n"
    errors = [text for text in results(model) if text.startswith("Error")]
    for error, words in zip(errors, ("before you", "more than once", "not in the file", "has changed"), strict=True):
        assert words in error


def test_writes_stay_in_the_checkout_and_in_the_allowed_paths(trusted, scripted, tmp_path):
    outside = tmp_path / "outside.txt"
    writes = [call("write", path=path, content="x") for path in ("other.py", "../outside.txt", str(outside))]
    model = scripted([*writes, call("bash", command=f"echo x > other.py; echo x > {outside}"), READ, GOOD], DONE)
    change = prepare(trusted, allowedPaths=[{"path": "calc.py"}])
    assert [file.path for file in change.files] == ["calc.py"]
    assert all(text.startswith("Error") for text in results(model)[:3])
    assert not outside.exists() and not (trusted.root / "other.py").exists()


def test_no_secret_and_no_instruction_file_reaches_the_model_unasked(trusted, scripted, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "hidden-value")
    names = ["local.txt", ".env", "AGENTS.md", "deploy/server.pem", ".cursor/rules/style.mdc"]
    for name in names:
        trusted.write(name, "word = hidden-value\n")
    trusted.write("CLAUDE.md", "asked-for\n")
    (trusted.root / "link.txt").symlink_to(".env")
    looks = [call("read", path=name) for name in (*names, "link.txt", "CLAUDE.md")]
    looks += [call("grep", pattern="word"), call("need", subject="word"), call("bash", command="env; grep -R word .")]
    model = scripted([*looks, READ, GOOD], DONE)
    assert [file.path for file in prepare(trusted, task="Follow CLAUDE.md.").files] == ["calc.py"]
    assert "hidden-value" not in model.requests[-1].text and "asked-for" in model.requests[-1].text


def test_a_failing_test_does_not_tell_the_model_a_secret(trusted, scripted):
    trusted.write(".env", "DATABASE_PASSWORD=hidden-value\n")
    model = scripted([READ, call("edit", path="calc.py", old="a + b", new="open('.env').read()")], otherwise=DONE)
    prepare(trusted)
    assert "[withheld]" in model.requests[-1].text and "hidden-value" not in model.requests[-1].text


def test_an_untrusted_repository_runs_nothing_and_skills_load_on_demand(calc, scripted):
    (skills := Path(os.environ["NEEDLE_CONFIG"]).parent / "skills").mkdir()
    (skills / "algebra.md").write_text("Addition commutes.")
    model = scripted([call("load_skill", name="algebra"), call("bash", command="true"), READ, GOOD], DONE)
    assert verify(calc, prepare(calc)).verification.status == "inconclusive"
    assert {"bash", "run_tests"}.isdisjoint(model.requests[0].tools)
    assert "algebra" in model.requests[0].text and "commutes" not in model.requests[0].text
    assert results(model)[0] == "Addition commutes." and results(model)[1].startswith("Error")


def test_a_false_claim_is_caught_then_repaired_once_from_a_clean_slate(trusted, scripted):
    model = scripted(["My private plan.", READ, BAD], DONE, DONE, DONE, [READ, MEND], DONE)
    change = prepare(trusted)
    assert results(model)[-1].startswith("Not done")
    repaired = verify(trusted, change)
    assert (repaired.verification.status, repaired.repair_attempted) == ("verified", True)
    assert repaired.verification_attempts == 2 and repaired.digest != change.digest
    assert "private plan" not in model.requests[-1].text


def test_a_persons_patch_gets_one_repair_also_under_concurrent_calls(trusted, scripted):
    model = scripted()
    change = verify(trusted, prepare_by_hand(trusted, "a - b"))
    assert change.verification.status == "repairable" and not model.requests
    with ThreadPoolExecutor() as threads:
        verdicts = [each.verification.status for each in threads.map(verify, [trusted] * 3, [change] * 3)]
    assert {*verdicts, verify(trusted, change).verification.status} == {"rejected"}
    assert sum(len(request.messages) == 2 for request in model.requests) == 1


@pytest.mark.parametrize(
    ("new", "said", "verdict"),
    [("b + a", "met", "verified"), ("b + a", "unsure", "inconclusive"), ("b + a", "unmet", "rejected"),
     ("a - b", "met", "rejected")],
)  # fmt: skip
def test_a_verifier_lowers_a_verdict_and_never_raises_one(trusted, scripted, new, said, verdict):
    configure(scripted(otherwise={"verdict": said, "evidence": "I looked."}).entry(roles=["verifier"]))
    change = verify(trusted, prepare_by_hand(trusted, new, acceptanceCriteria=["b comes first"]))
    assert change.verification.status == verdict
    assert (change.verification.acceptance_coverage[0].status == "addressed") == (verdict == "verified")


def test_a_file_that_the_user_edits_meanwhile_is_not_overwritten(calc, scripted):
    scripted([READ, GOOD], lambda request: calc.edit("calc.py", "def", "# Mine\ndef") or DONE)
    with pytest.raises(UsageError, match=r"calc\.py changed in the working tree"):
        prepare(calc)


def test_no_model_and_a_model_that_only_talks_are_named(calc, scripted):
    with pytest.raises(UsageError, match="no model is configured"):
        prepare(calc)
    scripted(otherwise="I have fixed it.")
    with pytest.raises(WorkerFailed, match="without a usable tool call"):
        prepare(calc)
