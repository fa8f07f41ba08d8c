"""The ladder for needs, with a scripted model behind the real loop and pool."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from needle.domain.job import Cancelled, Job
from needle.domain.need import Need
from tests.project import SHOP, places
from tests.scripted import Call, Raw, call, configure

SUMS = "sums the price of the items"
TOTAL, NONE = {"choice": "total"}, {"choice": "none of these"}
FOUND = call("submit_done", places=["shop/cart.py:4:total"])
LIE = call("submit_done", places=["shop/missing.py:1:total"])


@pytest.fixture
def shop(project):
    return project(SHOP)


def primary(answer):
    return places(answer.evidence[:1]), answer.evidence[0].basis if answer.evidence else answer.resolution.reason


CHOSEN = ["shop/cart.py:4"], "model"


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_choice_is_evidence_and_costs_no_tokens_again(shop, scripted, provider):
    configure((model := scripted(TOTAL)).entry(provider, input_price=1e6, output_price=1e6))
    answer = shop.locate(SUMS)
    assert (primary(answer), answer.status) == (CHOSEN, "generated")
    assert answer.evidence[1].test.argv[-1] == "tests/test_cart.py::test_total"
    assert shop.locate(SUMS, task="In other words").status == shop.tests(SUMS).status == "hit"
    assert json.loads(shop.cli("locate", SUMS, "--json").stdout)["status"] == "hit"
    assert "shop/checkout.py" in {excerpt.path for excerpt in shop.trace(SUMS).evidence}
    shop.edit("shop/cart.py", "TAX", "# The price of items, and the price of more items.\n\nTAX")
    assert primary(shop.locate(SUMS)) == (["shop/cart.py:6"], "model")
    assert len(model.requests) == 1 and not model.requests[0].tools
    usage, totals = shop.repository.status().usage, shop.repository.proofs.stats().usage
    assert usage.spent.tokens == usage.spent.cost == totals.spent.tokens == model.tokens
    assert (usage.avoided.tokens, totals.avoided.tokens) == (4 * model.tokens, 5 * model.tokens)
    assert [(run.role, run.state) for run in totals.runs] == [("explorer", "done")]
    assert "Avoided:" in shop.cli("cache", "stats").stdout


def test_new_code_a_new_candidate_or_invalidation_asks_again(shop, scripted):
    scripted(otherwise=TOTAL)
    steps = [
        lambda: None,
        lambda: shop.edit("shop/cart.py", "item.price", "item.price * 2"),
        lambda: shop.write("shop/rival.py", "def sum_prices(items):\n    return 0\n"),
        lambda: shop.repository.proofs.invalidate(None),
    ]
    for count, step in enumerate(steps, 1):
        step()
        assert (primary(shop.locate(SUMS)), len(shop.repository.status().usage.runs)) == (CHOSEN, count)


def test_a_model_is_asked_only_for_what_is_required_and_undecided(shop, scripted):
    assert shop.locate(SUMS).status == shop.locate(SUMS).status == "bypass"
    model = scripted(otherwise=TOTAL)
    shop.locate("count"), shop.locate("nowhere"), shop.trace(SUMS, cacheOnly=True)
    assert not model.requests
    assert primary(shop.locate(SUMS, reuse=False)) == primary(shop.locate(SUMS)) == CHOSEN
    assert len(model.requests) == 2


def test_none_of_these_is_cached_until_another_model_is_added(shop, scripted):
    first = scripted(NONE, call("submit_done"))
    assert shop.locate(SUMS).leads and shop.locate(SUMS).cache_hit
    shop.edit("shop/cart.py", "TAX", "# The price of items, and the price of more items.\n\nTAX")
    assert "found no such code" in shop.locate(SUMS).resolution.reason
    configure(first, scripted(TOTAL))
    assert (shop.locate(SUMS).evidence[0].symbol, len(first.requests)) == ("total", 2)


def test_tools_follow_a_failed_choice_and_a_lie_may_be_mended_once(shop, scripted):
    model = scripted({"choice": "invented"}, call("grep", pattern="price"), LIE, FOUND)
    assert primary(shop.locate(SUMS)) == CHOSEN
    assert model.requests[1].tools == ["read", "glob", "grep", "need", "submit_done"]
    assert "shop/cart.py:5:" in model.requests[2].last and "Rejected" in model.requests[3].last
    scripted(NONE, LIE, call("submit_done", places=["shop/cart.py:5:price"]), FOUND)
    answer = shop.locate("counts the items")
    assert (answer.status, answer.evidence) == ("bypass", ()) and answer.leads
    assert "rejected" in answer.resolution.reason


def preferring(*names):
    """A model that takes the first of these that it is offered."""
    return lambda request: next(({"choice": name} for name in names if f"## {name}\n" in request.last), NONE)


def test_a_model_that_can_tell_two_leads_apart_overrules_the_first(shop, scripted):
    first = shop.locate(SUMS).leads[0]
    model = scripted(otherwise=preferring("count"))
    answer = shop.locate(SUMS)
    assert (answer.evidence[0].symbol, answer.leads[0].symbol, len(model.requests)) == ("count", first.symbol, 3)


@pytest.mark.parametrize(
    ("script", "otherwise"),
    [
        ([], preferring("count", "total")),
        ([{"choice": "count"}], NONE),
        ([NONE, call("submit_done", places=["shop/cart.py:count"])], NONE),
    ],
    ids=["takes any code", "takes no code", "guesses through the tools"],
)
def test_a_model_that_cannot_leaves_the_answer_as_it_is_with_no_model(shop, scripted, script, otherwise):
    alone = shop.locate(SUMS)
    model = scripted(*script, otherwise=otherwise)
    answer, asked = shop.locate(SUMS), len(model.requests)
    assert (answer.status, answer.evidence, answer.leads) == ("bypass", (), alone.leads)
    assert "it chose count, but" in answer.resolution.reason
    assert shop.locate(SUMS).cache_hit and len(model.requests) == asked


def test_a_model_traces_a_generated_name_and_each_hop_is_checked(project, scripted):
    made = project("""
        //- rates.py
        globals().update({name.upper(): 2 for name in ["rate"]})
        //- cart.py
        import rates
        def total(price):
            return price * rates.RATE
        def unrelated():
            return 0
        //- checkout.py
        from cart import total
        def pay():
            return total(1)
    """)
    flow = ["rates.py:1:rate", "cart.py:3:RATE", "checkout.py:3:total"]
    steps = [flow[:1], [*flow[:2], "cart.py:4:unrelated"], flow]
    model = scripted(NONE, *(call("submit_done", places=step) for step in steps))
    answer = made.trace("RATE", preferred=[])
    assert [(it.path, it.role, it.basis) for it in answer.evidence] == [
        ("rates.py", "primary", "model"),
        ("cart.py", "carrier", "model"),
        ("checkout.py", "consumer", "model"),
    ]
    assert "Rejected: `unrelated`" in model.requests[-1].last
    assert made.trace("RATE", preferred=[]).status == "hit" and len(model.requests) == 4
    made.edit("checkout.py", "total(1)", "1")
    assert made.trace("RATE", preferred=[]).missing == ("runtime_flow",)


def test_a_model_finds_a_test_beyond_the_reach_of_syntax_and_each_hop_is_checked(project, scripted):
    steps = "".join(f"def step{n}():\n    return step{n - 1}()\n" for n in range(1, 7))
    made = project(f"//- deep.py\ndef step0():\n    return 1\n{steps}")
    made.write("tests/test_all.py", "from deep import step6\ndef test_all():\n    assert step6()\n")
    hops = [*(f"deep.py:step{n}" for n in range(7)), "tests/test_all.py:test_all"]
    scripted(call("submit_done", places=hops[-1:]), call("submit_done", places=hops))
    (test,) = made.tests("step0").evidence
    assert (test.basis, test.test.argv[-1]) == ("model", "tests/test_all.py::test_all")
    assert made.repository.status().usage.spent.requests == 2
    made.edit("deep.py", "return step4()", "return 4")
    assert not made.tests("step0").evidence


@pytest.mark.parametrize("tools", [True, False])
def test_calls_in_text_are_recovered_and_broken_ones_are_never_sent_back(shop, scripted, tools):
    xml = "<function=read>\n<parameter=file_path>\nshop/cart.py\n</parameter>\n</function>"
    done = '```json\n{"name": "submit_done", "arguments": {"places": ["shop/cart.py:total"]}}\n```'
    model = scripted(NONE, "I will look.", Call("read", '{"path": "shop/ca'), xml, done, tools=tools)
    assert primary(shop.locate(SUMS)) == CHOSEN
    assert all(words in model.requests[-1].text for words in ("calling a tool", "not valid JSON", "4| def total"))


def test_a_cycle_is_warned_of_and_then_ended(shop, scripted):
    model = scripted(NONE, otherwise=call("glob"))
    assert "repeating" in shop.locate(SUMS).resolution.reason
    assert "repeating" in model.requests[-1].last and len(model.requests) == 6


def test_a_small_window_compacts_and_a_tiny_one_moves_down_the_ladder(shop, scripted):
    shop.write("notes.txt", "".join(f"line {number} {'x' * 40}\n" for number in range(400)))
    reads = [call("read", path="notes.txt", offset=offset) for offset in (1, 50, 100, 150)]
    tiny, small = scripted(window=20), scripted(NONE, *reads, FOUND, window=1500)
    configure(tiny, small)
    assert primary(shop.locate(SUMS)) == CHOSEN
    assert SUMS in small.requests[-1].text and "left out" in small.requests[-1].text
    assert len(tiny.requests) == 1 and sum(request.tokens > 1500 for request in small.requests) <= 2


def test_a_busy_server_is_retried_and_a_dead_one_is_no_answer(shop, scripted):
    busy = Raw(429, headers={"Retry-After": 0})
    model = scripted(*[busy] * 4, TOTAL)
    assert "429" in shop.locate(SUMS).resolution.reason and len(model.requests) == 3
    assert primary(shop.locate(SUMS)) == CHOSEN
    (dead := scripted()).close()
    configure(dead)
    reasons = [shop.locate("counts the items").resolution.reason for _ in range(3)]
    assert "no server answers" in reasons[1] and "rests" in reasons[2]
    configure(dead, scripted({"choice": "count"}))
    assert shop.locate("counts the items").evidence[0].symbol == "count"


def test_limits_end_a_run(shop, scripted):
    model = scripted(NONE, lambda request: model.hang(request))
    configure(model, need={"tokens": 10})
    assert "limit of 10 tokens" in shop.locate(SUMS).resolution.reason
    configure(model, need={"seconds": 0.2})
    assert shop.locate("counts the items").leads
    assert [run.state for run in shop.repository.status().usage.runs] == ["failed", "gave_up"]


def test_the_bound_on_workers_ends_in_a_bypass_and_a_cancelled_run_is_accounted_for(shop, scripted):
    asked, job = threading.Event(), Job()
    configure(model := scripted(NONE, lambda request: asked.set() or model.hang(request)), model_workers=1)
    with ThreadPoolExecutor() as threads:
        need = Need.parse({"route": "locate.implementation", "subject": {"name": SUMS}})
        running = threads.submit(shop.repository.resolve, need, job)
        assert asked.wait(60)
        other = shop.locate("counts the items")
        assert other.leads and "bound of 1" in other.resolution.reason and shop.locate("pay").evidence
        job.cancel()
        with pytest.raises(Cancelled):
            running.result()
    (run,) = shop.repository.status().usage.runs
    assert (run.state, run.usage.tokens) == ("cancelled", model.tokens)


def test_code_that_changes_while_the_model_thinks_is_not_served(shop, scripted):
    scripted(NONE, call("glob"), lambda request: shop.write("shop/cart.py", "def total():\n    pass\n") or FOUND)
    answer = shop.locate(SUMS)
    assert all(excerpt.text in shop.read(excerpt.path) for excerpt in (*answer.evidence, *answer.leads))


def test_only_the_named_key_is_sent(shop, scripted, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OLLAMA_API_KEY"):
        monkeypatch.setenv(name, "unnamed")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: unnamed")
    monkeypatch.setenv("MY_KEY", "named-key")
    keyless, keyed = scripted(Raw(401)), scripted(Raw(401, "named-key is wrong"))
    configure(keyless, keyed.entry(api_key_env="MY_KEY"), keyed.entry(api_key_env="UNSET_KEY"))
    reason = shop.locate(SUMS).resolution.reason
    assert "is not set" in reason and "named-key" not in reason
    assert "unnamed" not in str(keyless.requests + keyed.requests)
    assert keyed.requests[0].headers["authorization"] == "Bearer named-key"


@pytest.mark.parametrize(
    ("table", "words"),
    [({"provider": "x"}, "provider"), ({"api_key": "k"}, "api_key_env"), ({"base_url": "host:80"}, "base_url")],
)
def test_a_bad_configuration_is_named_and_the_leads_remain(shop, table, words):
    configure({"provider": "ollama", "model": "m", **table})
    answer = shop.locate(SUMS)
    assert answer.leads and words in answer.resolution.reason and shop.repository.status().roles == ()
