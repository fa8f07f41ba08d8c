import asyncio
import json
import signal
import subprocess

import jsonschema
import pytest

from needle.domain.message import MAX_BYTES
from tests.agent import agent
from tests.editor import editor
from tests.processes import assert_gone, children_of, eventually
from tests.project import NEEDLE, SHOP
from tests.scripted import ScriptedModel, configure

WITH_FACETS = {
    "route": "trace.state-flow",
    "subject": {"kind": "symbol", "name": "total"},
    "task": "How is the total used?",
    "required": [
        {"kind": "implementation_location", "polarity": "positive", "selection": "primary"},
        {"kind": "runtime_flow", "granularity": "stepwise", "scenario": "default", "completeness": "open_world"},
    ],
    "preferred": [{"kind": "focused_tests", "selection": "representative"}],
    "world": {"source": "current", "platform": "current", "features": "default"},
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_are_small_and_admit_what_they_do_not_advertise(project, mode):
    async with agent(project(SHOP).root, mode=mode) as client:
        tools = (await client.list_tools()).tools
        told = client.instructions + "".join(t.name + t.description + json.dumps(t.input_schema) for t in tools)
        assert len(told) <= 3500 and "polarity" not in told and "world" not in told
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
            "need_context": True,
            "prepare_change": False,
            "verify_change": False,
        }
        assert all(tool.description.startswith("Use this") for tool in tools)
        jsonschema.validate(WITH_FACETS, tools[0].input_schema)
        reply = await client.call("need_context", **WITH_FACETS)
        assert (reply["status"], reply["missing"]) == ("generated", [])
        assert reply["need_id"] == (await client.need("total", "trace.state-flow"))["need_id"]


async def test_a_need_is_answered_once_kept_fresh_and_a_hit_over_lsp(project):
    shop = project(SHOP)
    async with agent(shop.root / "shop") as client:
        result = await client.call_tool("need_context", {"route": "locate.implementation", "subject": "total"})
        first = result.structured_content
        assert json.dumps(first).count("item.price") == 1 and result.content[0].text == first["context"]
        assert (first["step"], first["worker_spawned"]) == ({"ordinal": 1, "relation": "independent"}, True)
        assert first["root"] == str(shop.root)
        again = await client.need("total")
        assert (again["resolution"]["kind"], again["step"]["relation"]) == ("exact_hit", "repeat")
        wider = await client.need("total", "trace.state-flow")
        assert (wider["resolution"]["kind"], wider["step"]["relation"]) == ("partial_hit", "extension")
        shop.edit("shop/cart.py", "item.price", "item.cost")
        fresh = await client.need("total")
        assert "item.cost" in fresh["context"]
    async with editor(shop.root) as lsp:
        answer = await lsp.need("total")
        assert (answer["status"], answer["context"]) == ("hit", fresh["context"])


async def test_concurrent_calls_share_their_work(project):
    async with agent(project(SHOP).root) as client:
        replies = await asyncio.gather(*(client.need(name) for name in ["total", "count", "pay"] * 3))
    assert sorted(reply["step"]["ordinal"] for reply in replies) == list(range(1, 10))
    assert sum(reply["worker_spawned"] for reply in replies) == 3
    assert all(f"def {reply['subject']['name']}(" in reply["context"] for reply in replies)


async def test_a_wrong_call_says_how_to_correct_it(project):
    async with agent(project(SHOP).root) as client:
        ask = {"route": "tests.relevant", "subject": {"name": "total"}}
        for change, remedy in [
            ({"route": "find"}, "'locate.implementation'"),
            ({"subject": {}}, "subject.name: Field required"),
            ({"required": [{"kind": "focused_tests", "polarity": "negative"}]}, "'positive'"),
            ({"required": ["focused_tests"]}, "required.0: Input should be an object"),
            ({"world": "mars"}, "world"),
            ({"root": 3}, "root: give"),
            ({"root": "nowhere"}, "no such folder"),
        ]:
            assert remedy in await client.refused("need_context", **ask | change)
        assert "change_id: Field required" in await client.refused("verify_change")
        assert "the tools are need_context" in await client.refused("apply_change")
        other = await client.call("need_context", **ask, world={"platform": "windows"})
        assert (other["status"], other["worker_spawned"], other["step"]["ordinal"]) == ("bypass", False, 1)


async def test_cache_only_serves_what_others_proved(project):
    shop = project(SHOP)
    shop.locate("total")
    async with agent(shop.root.parent, "-C", shop.root.name, "--cache-only") as client:
        assert (await client.need("total"))["status"] == "hit"
        missed = await client.need("count", cache_only=False, cacheOnly=False)
        assert (missed["status"], missed["worker_spawned"]) == ("bypass", False)
        assert "cache-only" in await client.refused("prepare_change", task="Round the total")


async def test_root_names_another_worktree_and_no_other_repository(project, tmp_path):
    shop, other = project(SHOP), project(SHOP)
    shop.git("worktree", "add", "-q", str(tmp_path / "branch"))
    (tmp_path / "branch/shop/cart.py").write_text("def total(items):\n    return 42\n")
    async with agent(shop.root) as client:
        assert "return 42" in (await client.need("total", root=str(tmp_path / "branch")))["context"]
        subject = {"name": "total", "path": str(shop.root / "shop")}
        assert "item.price" in (await client.call("need_context", route="trace.state-flow", subject=subject))["context"]
        ask = {"route": "tests.relevant", "subject": "total", "root": str(other.root)}
        assert "give a worktree of" in await client.refused("need_context", **ask)


async def test_the_home_folder_is_not_searched(project, tmp_path, monkeypatch):
    shop = project(SHOP)
    monkeypatch.setenv("HOME", str(tmp_path))
    async with agent(tmp_path) as client:
        assert "root: " in await client.refused("need_context", route="tests.relevant", subject="total")
        assert (await client.need("total", root=str(shop.root)))["status"] == "generated"


@pytest.mark.parametrize("ending", ["eof", signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_server(project, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*NEEDLE, "mcp"], cwd=project(SHOP).root, **pipes) as server:
        server.stdin.write(b'not json\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        while json.loads(server.stdout.readline()).get("id") != 1:
            pass
        family = [server.pid, *eventually(lambda: children_of(server.pid))]
        server.stdin.close() if ending == "eof" else server.send_signal(ending)
        assert_gone(family)
        assert b"Traceback" not in server.stderr.read()


def test_a_message_past_the_limit_is_refused_by_its_id_and_the_next_is_served(project):
    ping = {"jsonrpc": "2.0", "method": "ping"}
    huge = ping | {"params": {"id": 9, "text": "x" * MAX_BYTES}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*NEEDLE, "mcp"], cwd=project(SHOP).root, text=True, **pipes) as server:
        for message in ({"id": 1} | huge, huge | {"id": "two"}, huge, ping | {"id": 4}):
            print(json.dumps(message), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
            assert reply["id"] == message.get("id")
            assert "64 MiB" in reply["error"]["message"] if "params" in message else "result" in reply


async def test_a_need_past_the_bound_on_model_workers_is_an_ordinary_bypass(project):
    with ScriptedModel() as model:
        model.otherwise = model.hang
        configure(model, model_workers=1)
        async with agent(project(SHOP).root) as client:
            first = asyncio.ensure_future(client.need("where a refund is granted"))
            await asyncio.to_thread(eventually, lambda: model.requests, 60)
            second = await client.need("how shipping is priced")
            assert second["status"] == "bypass" and "model workers" in second["context"]
            assert (await client.need("total"))["status"] == "generated"
            assert len(model.requests) == 1 and first.cancel()
