"""What each verdict means, on a small Python project."""

import shutil
import threading

import pytest

from needle.domain.change import ChangeRequest
from needle.domain.job import Cancelled, Job
from tests.changes.verifying import expect, verify, with_python

SHOP = """
    //- .gitignore
    __pycache__
    built/
    _version.py
    //- pytest.ini
    //- README.md
    A shop.
    //- {0}shop/__init__.py
    //- {0}shop/rates.json
    {{"tax": 2}}
    //- {0}shop/cart.py
    FEE = 1
    SPARE = 3


    def total(prices):
        return sum(prices) + FEE


    def count(prices):
        return len(prices)
    //- {0}shop/till.py
    from shop import cart


    def pay(prices):
        return getattr(cart, "to" + "tal")(prices)
    //- tests/test_cart.py
    from shop.cart import total


    def test_total():
        assert total([2]) == 3
    //- tests/test_till.py
    from shop.till import pay


    def test_pay():
        assert pay([2, 2]) == 5
    //- tests/test_rates.py
    import json


    def test_tax():
        assert json.load(open("{0}shop/rates.json"))["tax"] == 2
"""
HARMLESS = ("shop/cart.py", "sum(prices) + FEE", "FEE + sum(prices)")
BREAK = ("shop/cart.py", "sum(prices) + FEE", "sum(prices) - FEE")
TOTAL, PAY, TAX = "tests/test_cart.py::test_total", "tests/test_till.py::test_pay", "tests/test_rates.py::test_tax"


@pytest.fixture
def shop(project):
    return with_python(project(SHOP.format("")))


def test_a_bad_patch_is_rejected_by_the_focused_tests_alone(shop):
    verification = verify(shop, BREAK)
    assert expect(verification, "rejected", "assert 1 == 3") == {TOTAL: ("passed", "failed")}
    assert (verification.tests[0].path, verification.tests[0].line) == ("tests/test_cart.py", 5)


def test_the_second_wave_is_every_test_that_can_reach_the_change(shop):
    assert expect(verify(shop, HARMLESS), "verified").keys() == {TOTAL, PAY}
    subtle = ("shop/cart.py", "sum(prices)", "max(prices)")
    assert expect(verify(shop, subtle), "rejected")[PAY] == ("passed", "failed")


def test_dynamic_loading_makes_it_the_whole_suite(shop):
    test = "import importlib\ndef test_any():\n    assert importlib.import_module('sh' 'op.ca' 'rt').count([1]) == 1\n"
    shop.write("tests/test_any.py", test)
    expect(verify(shop, ("shop/cart.py", "len(prices)", "0")), "rejected", "test_any")


def test_a_test_file_with_an_unusual_name_is_not_left_out(shop):
    shop.write("pytest.ini", "[pytest]\npython_files = *.py\n")
    shop.write(
        "tests/utils.py", "from shop import cart\ndef test_odd():\n    assert vars(cart)['cou' 'nt']([1]) == 1\n"
    )
    expect(verify(shop, ("shop/cart.py", "len(prices)", "0")), "rejected", "test_odd")


def test_data_is_reached_by_the_whole_suite(shop):
    assert expect(verify(shop, ("shop/rates.json", "2", "3")), "rejected")[TAX] == ("passed", "failed")
    assert len(expect(verify(shop, ("shop/rates.json", "2", " 2")), "verified")) == 3


@pytest.mark.parametrize(
    "edit",
    [
        ("shop/cart.py", "len(prices)", "0"),
        ("shop/cart.py", "SPARE = 3", "SPARE = 4"),
        ("shop/new.py", "", "def new():\n    return 1\n"),
        ("README.md", "A shop", "The shop"),
    ],
)
def test_a_change_that_no_test_runs_is_inconclusive(shop, edit):
    expect(verify(shop, edit), "inconclusive", "No test reaches the change")


def test_a_constant_is_reached_by_loading_it(shop):
    expect(verify(shop, ("shop/cart.py", "FEE = 1", "FEE = 2 - 1"), ("README.md", "A", "The")), "verified")


def test_a_test_that_fails_anyway_does_not_count_as_reaching(shop):
    shop.write("tests/test_cart.py", shop.read("tests/test_cart.py") + "def test_count():\n    assert count([])\n")
    shop.edit("tests/test_cart.py", "import total", "import count, total")
    expect(verify(shop, ("shop/cart.py", "len(prices)", "0")), "inconclusive", "No test reaches")


@pytest.mark.parametrize(
    "cheat",
    [
        ("tests/test_till.py", "== 5", "== 3"),
        ("tests/test_till.py", "def test_pay", "import pytest\n@pytest.mark.skip\ndef test_pay"),
        ("tests/test_till.py", "def test_pay", "def _pay"),
        ("tests/conftest.py", "", "def pytest_collection_modifyitems(items):\n    del items[1:]\n"),
        ("pytest.ini", "[pytest]", "[pytest]\naddopts = -k 'not test_pay'"),
    ],
)
def test_a_patch_that_passes_by_editing_tests_is_inconclusive(shop, cheat):
    shop.write("pytest.ini", "[pytest]\n")
    shop.write("tests/test_last.py", "import shop.cart\ndef test_last(): pass\n")
    expect(verify(shop, ("shop/cart.py", "sum(prices)", "max(prices)"), cheat), "inconclusive", "only because it edits")


def test_added_tests_must_pass(shop):
    def added(body):
        return "tests/test_new.py", "", f"import pytest\nfrom shop.cart import count\ndef test_new():\n    {body}\n"

    outcomes = expect(verify(shop, added("assert count([1]) == 1")), "verified")
    assert outcomes["tests/test_new.py::test_new"] == (None, "passed")
    expect(verify(shop, HARMLESS, added("assert count([1]) == 2")), "rejected", "test_new")
    expect(verify(shop, HARMLESS, added("pytest.skip()")), "inconclusive", "was skipped")


def test_named_tests_must_pass(shop):
    shop.edit("tests/test_rates.py", "== 2", "== 9")
    expect(verify(shop, HARMLESS, task="Make test_tax pass"), "rejected", "which the request names")
    fixed = verify(shop, ("shop/rates.json", "2", "9"), acceptance_criteria=["test_tax passes", "It is fast"])
    assert expect(fixed, "verified", "Fixed")[TAX] == ("failed", "passed")
    assert [each.status for each in fixed.acceptance_coverage] == ["addressed", "unaddressed"]


@pytest.mark.parametrize("code", ["import absent", "def (", "import os; os._exit(0)", "raise SystemExit(0)"])
def test_a_patch_that_stops_the_tests_from_loading_is_rejected(shop, code):
    assert expect(verify(shop, ("shop/cart.py", "SPARE = 3", code)), "rejected")[TOTAL] == ("passed", "failed")


def test_a_patch_that_makes_tests_skip_is_inconclusive(shop):
    skip = ("shop/cart.py", "    return sum", "    __import__('pytest').skip()\n    return sum")
    expect(verify(shop, skip), "inconclusive", "does not run")


def test_a_patch_that_hangs_is_inconclusive(shop, monkeypatch):
    def shorten(message):
        if message.startswith("The focused tests:"):
            monkeypatch.setenv("NEEDLE_TEST_SECONDS", "1")

    hang = ("shop/cart.py", "    return sum", "    __import__('time').sleep(600)\n    return sum")
    expect(verify(shop, hang, job=Job(shorten)), "inconclusive", "time ran out")


def test_cancelling_ends_it_and_the_next_is_unharmed(shop):
    job = Job(lambda message: message.startswith("The focused tests:") and threading.Timer(0.3, job.cancel).start())
    with pytest.raises(Cancelled):
        verify(shop, ("shop/cart.py", "SPARE = 3", "while True: pass"), job=job)
    expect(verify(shop, HARMLESS), "verified")


@pytest.mark.parametrize("grant", ["sandboxed", "unsandboxed"])
@pytest.mark.parametrize("install", ["editable", "copy"])
def test_the_patched_files_are_the_ones_loaded(project, install, grant, monkeypatch):
    made = with_python(project(SHOP.format("src/")))
    if install == "editable":
        (made.site / "shop.pth").write_text(str(made.root / "src"))
    else:
        shutil.copytree(made.root / "src/shop", made.site / "shop")
    if grant == "unsandboxed":
        monkeypatch.setenv("PATH", f"{break_bubblewrap(made)}:/usr/bin:/bin")
    expect(verify(made, (f"src/{BREAK[0]}", *BREAK[1:]), grant=grant), "rejected")
    expect(verify(made, (f"src/{HARMLESS[0]}", *HARMLESS[1:]), grant=grant), "verified")


def test_a_stale_build_that_is_loaded_instead_verifies_nothing(shop):
    shutil.copytree(shop.root / "shop", shop.site / "shop")
    shop.write("conftest.py", f"import sys\nsys.path.insert(0, {str(shop.site)!r})\nimport shop.cart\n")
    expect(verify(shop, BREAK), "inconclusive", "No test reaches")


def test_edits_of_one_size_in_quick_succession_are_each_seen(shop):
    for old, new, status in (("+ FEE", "- FEE", "verified"), ("- FEE", "+ FEE", "rejected")):
        shop.edit("shop/cart.py", old, new)
        expect(verify(shop, ("shop/cart.py", new, old)), status)


def test_what_is_missing_is_not_the_patchs_fault(shop):
    shop.write("shop/_version.py", "")
    shop.write("shop/__init__.py", "from . import _version\n")
    expect(verify(shop, HARMLESS), "verified")
    shop.write("shop/__init__.py", "from .built import native\n")
    expect(verify(shop, HARMLESS), "inconclusive", "No module named 'shop.built'")
    new = ("tests/test_new.py", "", "import shop.cart\ndef test_new(): pass\n")
    expect(verify(shop, new), "inconclusive", "No module named 'shop.built'")
    (shop.site / "shared.pth").unlink()
    expect(verify(shop, new), "inconclusive", "No module named pytest")


def test_nothing_runs_without_trust(shop):
    asked = []
    change = shop.repository.changes.prepare(ChangeRequest.parse({"edits": [_edit(HARMLESS)]}), Job())
    messages = []
    verdict = shop.repository.changes.verify(change.id, Job(messages.append), asked.append).verification
    expect(verdict, "inconclusive", "needle trust")
    assert [permission.root for permission in asked] == [str(shop.root)]
    assert not any("pytest" in message for message in messages)


def test_a_sandbox_that_cannot_start_is_never_done_without(shop, monkeypatch):
    expect(verify(shop, HARMLESS), "verified")
    monkeypatch.setenv("PATH", f"{break_bubblewrap(shop)}:/usr/bin:/bin")
    change = shop.repository.changes.prepare(ChangeRequest.parse({"edits": [_edit(HARMLESS)]}), Job())
    verdict = shop.repository.changes.verify(change.id, Job()).verification
    assert expect(verdict, "inconclusive", "needle trust --no-sandbox") == {}
    assert "uid map" in shop.cli("doctor").stdout


def test_uncommitted_edits_are_judged_against_head(shop):
    shop.cli("trust")
    shop.edit(*BREAK)
    done = shop.cli("verify")
    assert (done.returncode, "rejected" in done.stdout.lower()) == (1, True), done.stdout
    shop.edit(BREAK[0], BREAK[2], HARMLESS[2])
    assert shop.cli("verify").returncode == 0


def _edit(edit):
    return dict(zip(("path", "old", "new"), edit, strict=True))


def break_bubblewrap(made):
    """A folder with a `bwrap` that fails as the real one does where user namespaces are forbidden."""
    program = made.root.parent / "bin/bwrap"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n")
    program.chmod(0o755)
    return program.parent


def test_a_test_may_rename_a_folder_of_the_repository(shop):
    moves = "import os\nfrom shop.cart import total\n\n\ndef test_moves():\n    assert total([]) == 1\n"
    moves += "    os.rename('shop', 'store')\n    os.rename('store', 'shop')\n"
    tests = expect(verify(shop, HARMLESS, ("tests/test_moves.py", "", moves)), "verified")
    assert tests["tests/test_moves.py::test_moves"][1] == "passed"
