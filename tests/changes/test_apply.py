import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from needle.changes.trust import is_granted, set_grant
from needle.domain.change import Permission, Refused
from needle.domain.job import Job
from needle.domain.model import UsageError
from tests.changes.scenario import BREAKING, HARMLESS, PLAIN_CART, apply, prepare, snapshot
from tests.changes.verifying import with_python
from tests.project import require


@pytest.fixture
def shop(project):
    return with_python(project(PLAIN_CART))


@pytest.fixture
def trusted(shop):
    require(shutil.which("bwrap"), "bubblewrap")
    set_grant(shop.root, "sandboxed")
    return shop


def verified(shop, edits):
    return shop.repository.changes.verify(prepare(shop, edits=edits).id, Job())


def refuses(shop, change, message, **options):
    before = snapshot(shop.root)
    with pytest.raises(Refused, match=message):
        apply(shop, change, **options)
    assert snapshot(shop.root) == before


def test_only_other_content_makes_apply_verify_again(trusted):
    change = verified(trusted, HARMLESS)
    trusted.write("shop/rates.py", trusted.read("shop/rates.py"))
    trusted.commit()
    assert apply(trusted, change, override=False).verification_attempts == 1
    trusted.repository.changes.undo()
    trusted.write("notes.txt", "new\n")
    assert apply(trusted, change, override=False).verification_attempts == 2
    assert "RATE * sum" in trusted.read("shop/cart.py")


@pytest.mark.parametrize("edited", ["hidden.txt", "link", "shop/rates.py"])
def test_files_that_questions_do_not_read_from_disk_count_too(trusted, edited):
    trusted.write("needle.toml", 'exclude = ["hidden.txt"]\n')
    trusted.write("hidden.txt", "old")
    (trusted.root / "link").symlink_to("shop")
    trusted.repository.set_buffer("shop/rates.py", "RATE = 2  # typed\n")
    change = verified(trusted, HARMLESS)
    (trusted.root / edited).unlink()
    trusted.write(edited, "RATE = 2  # saved\n")
    assert apply(trusted, change, override=False).verification_attempts == 2


def test_a_change_that_other_edits_have_broken_is_not_applied(trusted):
    change = verified(trusted, [{"path": "shop/cart.py", "old": "* RATE", "new": "* 2"}])
    assert change.verification.status == "verified"
    trusted.edit("shop/rates.py", "2", "3")
    trusted.edit("tests/test_cart.py", "6", "9")
    refuses(trusted, change, "failed its verification")


def test_an_unverified_change_is_verified_first(trusted):
    refuses(trusted, prepare(trusted, edits=BREAKING), "failed its verification")


def test_an_inconclusive_change_takes_an_override(shop):
    change = verified(shop, HARMLESS)
    refuses(shop, change, "inconclusive.*needle trust", override=False)
    apply(shop, change)
    refuses(shop, change, "applied already")


def test_a_touched_file_that_changed_refuses_the_whole_change(shop):
    change = prepare(shop, edits=[{"path": "shop/a.py", "old": "", "new": "1\n"}, *HARMLESS])
    saved = shop.read("shop/cart.py")
    shop.repository.set_buffer("shop/cart.py", saved + "# typed\n")
    refuses(shop, change, r"shop/cart\.py: it has unsaved edits")
    shop.repository.set_buffer("shop/cart.py", None)
    shop.write("shop/cart.py", saved + "# saved\n")
    refuses(shop, change, r"shop/cart\.py: it has changed on disk")
    shop.write("shop/cart.py", saved)
    refuses(shop, change.replace(files=change.files[:1]), "not what was previewed")
    (shop.root / "shop").rename(shop.root.parent / "elsewhere")
    (shop.root / "shop").symlink_to(shop.root.parent / "elsewhere")
    refuses(shop, change, "shop is a symbolic link")


@pytest.mark.parametrize("saved_meanwhile", [False, True])
def test_a_change_from_buffers_applies_while_they_equal_it(shop, saved_meanwhile):
    shop.write("shop/rates.py", b"\xef\xbb\xbfRATE = 2\r\n")
    for path, text in {"shop/rates.py": "RATE = 2.0\n", ".git/COMMIT_EDITMSG": "typing"}.items():
        shop.repository.set_buffer(path, text)
    change = prepare(shop, from_buffers=True)
    shop.repository.set_buffer("shop/rates.py", "RATE = 2.00\n")
    refuses(shop, change, "unsaved edits")
    shop.repository.set_buffer("shop/rates.py", "RATE = 2.0\n")
    if saved_meanwhile:
        shop.write("shop/rates.py", change.files[0].after)
    apply(shop, change)
    assert shop.read("shop/rates.py") == "\ufeffRATE = 2.0\r\n"
    shop.repository.changes.undo()
    assert shop.read("shop/rates.py") == "\ufeffRATE = 2\r\n"


def test_of_two_processes_that_apply_rival_changes_one_wins(shop):
    rivals = [prepare(shop, edits=[{"path": "shop/rates.py", "old": "2", "new": new}]) for new in "34"]
    with ThreadPoolExecutor() as threads:
        runs = threads.map(lambda it: shop.cli("change", "apply", it.id, "--digest", it.digest, "--override"), rivals)
    statuses = [done.returncode for done in runs]
    assert sorted(statuses) == [0, 1]
    assert shop.read("shop/rates.py") == f"RATE = {3 + statuses.index(0)}\n"


def test_a_change_in_another_format_is_named_and_left_alone(shop):
    kept, other = prepare(shop, edits=HARMLESS), prepare(shop, edits=BREAKING)
    (shop.repository.ledger.folder / f"{other.id}.change").write_text("needle 99\n{}\n")
    assert [change.change_id for change in shop.repository.changes.list()] == [kept.id]
    with pytest.raises(UsageError, match="newer version"):
        shop.repository.changes.get(other.id)


def test_trust_is_for_one_folder_and_a_missing_sandbox_takes_its_own_grant(shop, project):
    def granted(root=shop.root):
        return [is_granted(root, Permission(root=str(root), commands=(), sandboxed=it)) for it in (True, False)]

    for words, expected in {(): [True, False], ("--no-sandbox",): [True, True], ("--revoke",): [False, False]}.items():
        assert shop.cli("trust", *words, "-C", "shop", input="").returncode == 0
        assert (granted(), granted(shop.root / "shop")) == (expected, [False, False])


def test_the_command_line_from_diff_to_undo(trusted):
    before = snapshot(trusted.root)
    trusted.edit("shop/cart.py", "* RATE", "+ RATE")
    broken = trusted.cli("verify")
    assert (broken.returncode, broken.stdout.partition(":")[0]) == (1, "rejected")
    assert "test_total" in broken.stdout
    trusted.edit("shop/cart.py", "+ RATE", "* RATE * 1")
    diff, edited = trusted.git("diff"), snapshot(trusted.root)
    trusted.git("checkout", ".")
    done = trusted.cli("verify", "-", "--json", input=diff)
    assert (done.returncode, (report := json.loads(done.stdout))["status"]) == (0, "verified")
    assert "+    return sum(prices) * RATE * 1\n" in trusted.cli("change", "show", report["changeId"][:6]).stdout
    assert snapshot(trusted.root) == before
    assert trusted.cli("change", "-C", "shop", "apply", report["changeId"]).returncode == 0
    assert snapshot(trusted.root) == edited
    assert "applied" in trusted.cli("change", "list").stdout
    assert trusted.cli("change", "undo").returncode == 0
    assert snapshot(trusted.root) == before


def test_the_command_line_applies_no_change_that_was_not_seen(shop):
    change = prepare(shop, task="red\x1b[31m", edits=[{"path": "x.py", "old": "", "new": "\x1b[2J\n"}])
    assert "has not been previewed" in shop.cli("change", "apply", change.id, "--override").stderr
    assert "\x1b" not in shop.cli("change", "show", change.id).stdout
    assert shop.cli("change", "apply", change.id, "--override").returncode == 0
