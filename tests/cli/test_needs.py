import contextlib
import json
import os
import pty
import signal
import subprocess

import pytest

from tests.processes import assert_gone, eventually, workers_of
from tests.project import NEEDLE, SHOP

OPTIONS = """
    //- tool.py
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("--crlf", action="store_true")
    parser.add_argument("--json", action="store_true")
"""


def test_piped_output_is_plain_and_a_subfolder_answers_for_the_repository(project):
    shop = project(SHOP)
    done = shop.cli("locate", "total", cwd=shop.root / "tests")
    assert done.returncode == 0
    assert "shop/cart.py:4" in done.stdout
    assert "\x1b" not in done.stdout


def test_the_next_process_hits_and_sees_an_edit(project):
    shop = project(SHOP)
    shop.cli("locate", "total")
    shop.edit("shop/cart.py", "TAX", "\nTAX")
    answer = json.loads(shop.cli("locate", "total", "--json", "-C", str(shop.root), cwd="/").stdout)
    assert (answer["resolution"]["kind"], answer["evidence"][0]["lines"]) == ("exact_hit", [5, 6])


@pytest.mark.parametrize(
    ("words", "line"), [(["--crlf", "--json"], 4), (["--json", "--crlf"], 4), (["--json", "--", "--json"], 5)]
)
def test_an_option_is_a_subject_as_typed(project, words, line):
    answer = json.loads(project(OPTIONS).cli("locate", *words).stdout)
    assert (answer["subject"]["kind"], answer["evidence"][0]["lines"][0]) == ("cli_option", line)


def test_an_unproven_answer_exits_with_one(project):
    done = project(SHOP).cli("locate", "refund")
    assert (done.returncode, done.stdout[:6]) == (1, "absent")


@pytest.mark.parametrize(
    ("words", "settings", "cause"),
    [
        (["find", "total"], "", "invalid choice: 'find'"),
        (["locate"], "", "subject"),
        (["locate", "total", "--kind", "thing"], "", "--kind"),
        (["locate", "total", "--jsno"], "", "--jsno"),
        (["locate", " "], "", "subject.name"),
        (["locate", "x" * 100_000], "", "at most 1000"),
        (["locate", "total", "--path", "../other"], "", "inside the repository"),
        (["locate", "total", "-C", "missing"], "", "no such folder: missing"),
        (["locate", "total"], "include = [", "needle.toml is not valid TOML"),
        pytest.param(["locate", "total"], "a = " + "9" * 5000, "needle.toml is not valid TOML", id="long number"),
        pytest.param(["locate", "total"], "a." * 400_000 + "a = 1", "nested too deeply", id="long key"),
        (["locate", "total"], "trusted = true", "needle.toml: trusted"),
        (["cache", "show", "nothing"], "", "no proof has the id"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_one_line(project, words, settings, cause):
    done = project(SHOP + f"    //- needle.toml\n    {settings}\n").cli(*words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_terminal_gets_links_and_colours_but_no_escape_from_a_file(project):
    shop = project('//- a b#1%.py\ndef total():\n    return "[red]\x1b]0;title\x07"\n')
    outer, inner = pty.openpty()
    environment = {"TERM": "xterm-256color", **{key: os.environ[key] for key in ("PATH", "NEEDLE_DATA_DIR")}}
    shop.cli("locate", "total", capture_output=False, stdout=inner, env=environment)
    os.close(inner)
    shown = ""
    with contextlib.suppress(OSError):
        while data := os.read(outer, 65536):
            shown += data.decode()
    os.close(outer)
    assert (shop.root / "a b#1%.py").as_uri() in shown
    assert "\x1b[" in shown
    assert "[red]" in shown
    assert "\x1b]0;" not in shown


def test_the_repository_is_not_on_the_workers_import_path(project):
    shop = project(SHOP + "    //- pickle.py\n    raise SystemExit('imported')\n")
    assert shop.cli("locate", "total").returncode == 0


def test_ctrl_c_leaves_no_worker(project):
    shop = project(SHOP)
    with subprocess.Popen([*NEEDLE, "trace", "total"], cwd=shop.root, stderr=subprocess.PIPE) as process:
        (worker,) = eventually(lambda: workers_of(process.pid))
        os.kill(worker, signal.SIGSTOP)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")
    assert_gone([worker])


def test_proofs_can_be_listed_shown_and_dropped(project):
    shop = project(SHOP)
    proof_id = shop.locate("total").resolution.proof_id
    shop.edit("shop/cart.py", "item.price", "item.cost")
    assert f"{proof_id}  stale" in shop.cli("cache", "list").stdout
    shown = shop.cli("cache", "show", proof_id).stdout
    assert "total changed in shop/cart.py" in shown
    assert "shop/cart.py:4-5 total" in shown
    assert json.loads(shop.cli("cache", "stats", "--json").stdout)["proofs"] == 2
    shop.git("checkout", ".")
    assert shop.locate("total").status == "hit"
    assert shop.cli("cache", "invalidate").stdout == "Proofs dropped: 2\n"
    assert shop.locate("total").resolution.kind == "miss"
