import json
import subprocess
import sys

import pytest

from needle.agents import hook, turn
from needle.agents.marker import parse
from needle.domain.job import Job
from tests.project import NEEDLE, SHOP


def marker(name="total", more=""):
    return f'@@need\n@route locate.implementation\n@subject symbol:"{name}"\n{more}@@end'


def event(folder, message, *, continued=False, session="one"):
    return {
        "hook_event_name": "Stop",
        "session_id": session,
        "cwd": str(folder),
        "last_assistant_message": message,
        "stop_hook_active": continued,
    }


def stop(folder, message, **more):
    """The reason for which the host is held back, if it is."""
    return hook.respond(event(folder, message, **more), cache_only=False).get("reason")


def command(text, *words, argv=NEEDLE):
    done = subprocess.run([*argv, "hook", *words], input=text, capture_output=True, text=True, cwd="/")
    assert done.returncode == 0 and "Traceback" not in done.stderr
    return json.loads(done.stdout), done.stderr


def test_the_marker_that_session_start_teaches_is_answered(project):
    shop = project(SHOP)
    lesson = command('{"hook_event_name": "SessionStart"}')[0]["hookSpecificOutput"]["additionalContext"]
    taught = lesson[lesson.index("@@need") : lesson.index("@@end") + 5].replace("parse_config", "total")
    reply, _ = command(json.dumps(event(shop.root, taught)))
    assert reply == {"decision": "block", "reason": (answer := shop.locate("total")).context}
    assert answer.status == "hit" and "def total(items):" in answer.context and len(lesson) < 700


def test_prose_passes_through_without_the_engine(tmp_path):
    timed = [sys.executable, "-X", "importtime", *NEEDLE[1:]]
    reply, imports = command(json.dumps(event(tmp_path, f"I could send\n{marker()}")), argv=timed)
    assert reply == {} and "needle.agents.marker" in imports
    assert "needle.engine" not in imports and "pydantic" not in imports


@pytest.mark.parametrize("text", ["", "{", "[]", '{"last_assistant_message": 3}', json.dumps(event("/none", marker()))])
def test_a_fault_never_holds_the_host(text):
    assert "decision" not in command(text, "--no-such-option")[0]


def test_a_malformed_marker_is_explained_once_a_turn(project):
    shop = project(SHOP)
    assert stop(shop.root, "@@need", continued=True) is None
    assert "def total" in stop(shop.root, marker())
    assert "@route is missing" in stop(shop.root, "@@need\n@@end", continued=True)
    assert stop(shop.root, "@@need\nother", continued=True) is None
    assert "def count" in stop(shop.root, marker("count"), continued=True)
    assert "@@end is missing" in stop(shop.root, "@@need")


def test_a_need_is_answered_again_only_if_there_is_news(project):
    shop = project(SHOP)
    first = stop(shop.root, marker())
    assert stop(shop.root, marker(), continued=True) is None
    assert stop(shop.root, marker(), continued=True, session="two") == first
    shop.edit("shop/cart.py", "item.price", "item.cost")
    assert "item.cost" in stop(shop.root, marker(), continued=True)
    assert stop(shop.root / "shop", marker()).endswith(f"start from {shop.root}")


def test_a_turn_has_a_limit_of_needs(tmp_path):
    other = "@world platform=other\n"
    replies = [stop(tmp_path, marker(f"name{n}", other), continued=n > 0) for n in range(turn.NEEDS_PER_TURN + 2)]
    assert [bool(reply) for reply in replies] == [True] * turn.NEEDS_PER_TURN + [False] * 2


def test_with_no_place_for_its_record_it_answers_once(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NEEDLE_DATA_DIR", str(tmp_path / "file"))
    message = marker(more="@world platform=other\n")
    assert "own tools" in stop(tmp_path, message)
    assert stop(tmp_path, message, continued=True) is None


def test_a_need_that_outlasts_the_deadline_is_a_bypass(project, monkeypatch):
    monkeypatch.setattr(turn, "DEADLINE_SECONDS", 0)
    assert "time ran out" in stop(project(SHOP).root, marker())


def test_the_home_folder_is_not_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "private.py").write_text("def total(): ...")
    assert stop(tmp_path, marker()).startswith("bypass: the home folder")


def test_an_event_past_the_limit_lets_the_host_stop(tmp_path):
    reply, complaint = command(json.dumps(event(tmp_path, marker() + " " * hook.MAX_EVENT_BYTES)))
    assert reply == {} and "at most 16 MiB" in complaint


def test_a_constraint_rules_out_reuse(project):
    shop = project(SHOP)
    shop.locate("total")
    request = parse(marker(more="@constraint only for members\n"))
    answer = shop.repository.resolve(request, Job())
    assert (answer.status, answer.cache_hit) == ("generated", False)
    assert "only for members" in request.task and "unchecked" in request.context(answer)
