import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from needle.domain.job import Job
from needle.domain.need import Need, Obligation, Subject
from needle.proof.store import ProofStore
from needle.proof.suspects import MAX_READ
from tests.project import SHOP, Project, places

ONLY = {"preferred": []}


@pytest.fixture(params=["watch", "sweep"])
def shop(request, project, monkeypatch):
    monkeypatch.setenv("NEEDLE_FRESHNESS", request.param)
    return project(SHOP)


def outcome(answer):
    return answer.resolution.kind, answer.worker_spawned


def test_the_second_ask_is_a_hit_whatever_its_wording(shop):
    first, second = shop.locate("total", task="Where is it?"), shop.locate("total", kind="symbol", task="Show me")
    assert (first.status, outcome(first), first.cache_hit) == ("generated", ("miss", True), False)
    assert (second.status, outcome(second), second.cache_hit) == ("hit", ("exact_hit", False), True)
    assert second.evidence == first.evidence
    assert places(first.evidence) == ["shop/cart.py:4", "tests/test_cart.py:4"]


def test_edits_elsewhere_keep_the_proof_and_move_its_lines(shop):
    shop.trace("total")
    shop.edit("shop/cart.py", "TAX", "import os\n\n\ndef other():\n    pass\n\n\nTAX")
    shop.edit("shop/cart.py", "len(items)", "len(list(items))")
    shop.write("shop/notes.py", "# total is the sum\n")
    answer = shop.trace("total")
    assert outcome(answer) == ("exact_hit", False), answer.resolution.reason
    assert places(answer.evidence)[0] == "shop/cart.py:11"


def test_an_edit_to_the_quoted_code_ends_the_proof_and_says_so(shop):
    shop.locate("total", **ONLY)
    shop.edit("shop/cart.py", "item.price", "item.value")
    answer = shop.locate("total", **ONLY)
    assert outcome(answer) == ("stale", True)
    assert answer.resolution.reason == "total changed in shop/cart.py"
    assert "item.value" in answer.evidence[0].text


def test_a_rival_ends_the_proof_and_its_going_brings_it_back(shop):
    shop.locate("total", **ONLY)
    shop.write("billing/new/sums.py", "def total(rows):\n    return 0\n")
    assert outcome(shop.locate("total", **ONLY)) == ("ambiguous", True)
    assert outcome(shop.locate("total", **ONLY)) == ("ambiguous", False)
    shop.write(".gitignore", "billing/\n")
    assert outcome(shop.locate("total", **ONLY)) == ("exact_hit", False)


def test_absent_and_no_test_are_cached_and_expire(shop):
    for spawned in (True, False):
        assert outcome(shop.locate("refund")) == ("absent", spawned)
        assert outcome(shop.tests("count")) == ("bypass", spawned)
    shop.write("shop/refunds.py", "def refund():\n    pass\n")
    shop.write("tests/test_count.py", "from shop.cart import count\n\n\ndef test_count():\n    assert not count([])\n")
    assert places(shop.locate("refund").evidence) == ["shop/refunds.py:1"]
    assert places(shop.tests("count").evidence) == ["tests/test_count.py:4"]


def test_a_new_caller_ends_the_flow_alone(shop):
    shop.trace("total")
    shop.write("shop/report.py", "from shop.cart import total\n\n\ndef report(items):\n    print(total(items))\n")
    assert outcome(shop.locate("total")) == ("claim_hit", False)
    answer = shop.trace("total")
    assert outcome(answer) == ("partial_hit", True)
    assert "shop/report.py" in {excerpt.path for excerpt in answer.evidence}


def test_proofs_for_other_needs_cover_this_one(shop):
    shop.trace("total")
    assert outcome(shop.tests("total")) == ("coverage_hit", False)
    shop.locate("pay", **ONLY)
    shop.tests("pay")
    assert outcome(shop.locate("pay")) == ("composite_hit", False)


def test_cache_only_serves_the_primary_when_a_supporting_place_is_stale(shop):
    shop.write("shop/settings.py", "MAX_ITEMS = 5\n")
    shop.write("shop/limit.py", "from shop import settings\n\n\ndef ok(n):\n    return n < settings.MAX_ITEMS\n")
    key = {"kind": "configuration_key", **ONLY}
    assert [excerpt.role for excerpt in shop.locate("MAX_ITEMS", **key).evidence] == ["primary", "supporting"]
    shop.edit("shop/limit.py", "n <", "n <=")
    answer = shop.locate("MAX_ITEMS", cache_only=True, **key)
    assert (outcome(answer), places(answer.evidence)) == (("claim_hit", False), ["shop/settings.py:1"])
    assert outcome(shop.locate("pay", cache_only=True)) == ("bypass", False)


def test_an_earlier_branch_hits_again(shop):
    shop.locate("total")
    shop.git("switch", "-qc", "other")
    shop.edit("shop/cart.py", "item.price", "item.cost")
    shop.commit()
    assert shop.locate("total").worker_spawned
    for branch, word in (("main", "price"), ("other", "cost")):
        shop.git("switch", "-q", branch)
        answer = shop.locate("total")
        assert not answer.worker_spawned
        assert word in answer.evidence[0].text


def test_moves_and_atomic_saves_are_seen(shop):
    shop.locate("total")
    shop.write("shop/cart.tmp", "\n" + shop.read("shop/cart.py"))
    os.replace(shop.root / "shop/cart.tmp", shop.root / "shop/cart.py")
    assert places(shop.locate("total").evidence)[0] == "shop/cart.py:5"
    shutil.move(shop.root / "shop", shop.root / "store")
    assert places(shop.locate("total").evidence)[0] == "store/cart.py:5"
    shop.edit("store/cart.py", "TAX", "\nTAX")
    assert places(shop.locate("total").evidence)[0] == "store/cart.py:6"


def test_a_write_that_sends_no_event_to_a_quoted_file_is_seen(shop, tmp_path):
    os.link(shop.root / "shop/cart.py", tmp_path / "other-name.py")
    shop.locate("total")
    (tmp_path / "other-name.py").write_text("def total():\n    return 7\n")
    assert "return 7" in shop.locate("total").evidence[0].text


def test_a_worktree_shares_the_proofs(shop, tmp_path):
    shop.locate("total")
    shop.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Project(tmp_path / "linked", git=False)
    linked.edit("shop/cart.py", "TAX", "\nTAX")
    answer = linked.locate("total")
    linked.close()
    assert (outcome(answer), places(answer.evidence)[0]) == (("exact_hit", False), "shop/cart.py:5")
    assert places(shop.locate("total").evidence)[0] == "shop/cart.py:4"


@pytest.mark.parametrize(("more", "expected"), [("x = 1\n", "exact_hit"), ("def total():\n    pass\n", "ambiguous")])
def test_after_more_changes_than_a_server_reads_a_worker_checks_the_proof(project, more, expected):
    shop = project(SHOP)
    shop.locate("total", **ONLY)
    for number in range(MAX_READ):
        shop.write(f"data/{number}.txt", "")
    shop.write("shop/more.py", more)
    shop.edit("shop/cart.py", "TAX", "\nTAX")
    answer = shop.locate("total", **ONLY)
    assert answer.resolution.kind == expected
    assert "shop/cart.py:5" in places((*answer.evidence, *answer.leads))


def test_a_check_is_stored_for_the_next_process(project):
    shop = project(SHOP)
    shop.cli("locate", "total")
    shop.write("shop/more.py", "")
    key = Subject(name="total"), Obligation.LOCATION
    (before,) = ProofStore(shop.root).get(key)
    shop.cli("locate", "total")
    (after,) = ProofStore(shop.root).get(key)
    assert (after.id, after.dependencies.mark != before.dependencies.mark) == (before.id, True)


def test_identical_concurrent_needs_share_one_run(shop):
    assert shop.repository.status().worker_runs == 0
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(shop.trace, ["total"] * 6))
    assert len({answer.context for answer in answers}) == shop.repository.status().worker_runs == 1


def test_source_that_moves_while_the_worker_runs_is_checked_again(shop):
    edits = [lambda: shop.write("late.py", "def total():\n    pass\n")]
    need = Need.parse({"route": "locate.implementation", "subject": {"name": "total"}})
    answer = shop.repository.resolve(need, Job(lambda message: edits and edits.pop()()))
    assert answer.resolution.kind == "ambiguous"


def test_contradicting_claims_are_not_served(shop):
    shop.cli("locate", "total")
    store = ProofStore(shop.root)
    (proof,) = store.get((Subject(name="total"), Obligation.TESTS))
    store.put(proof.replace(finding=proof.finding.replace(target="another total")))
    answer = shop.locate("total")
    assert (answer.status, answer.resolution.kind, answer.evidence) == ("bypass", "contradicted", ())
