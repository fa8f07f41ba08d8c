import asyncio
import os
import signal

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.editor import editor
from tests.processes import assert_gone, eventually, workers_of
from tests.project import SHOP
from tests.wire import Refused, Wire


def first_place(answer):
    return answer["evidence"][0]["path"], answer["evidence"][0]["lines"][0]


async def test_a_miss_a_hit_and_an_edit_show_in_the_status(project):
    shop = project(SHOP)
    async with editor(shop.root) as client:
        miss, hit = await client.need("total"), await client.need("total")
        assert (miss["status"], miss["workerSpawned"]) == ("generated", True)
        assert (hit["resolution"]["kind"], hit["cacheHit"]) == ("exact_hit", True)
        assert hit["evidence"][1]["test"]["argv"][-1] == "tests/test_cart.py::test_total"
        status = await client.call("needle/status")
        assert (status["hits"], status["misses"], status["freshProofs"]) == (1, 1, 2)
        shop.edit("shop/cart.py", "item.price", "item.cost")
        await client.status_where(lambda status: status["staleProofs"])
        assert "item.cost" in (await client.need("total"))["context"]


@pytest.mark.parametrize(("encoding", "codec", "unit"), [("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2)])
async def test_the_cursor_is_read_in_the_negotiated_encoding(project, encoding, codec, unit):
    shop, before = project(SHOP), 'print("🎉🎉🎉🎉🎉🎉🎉🎉é", count, '
    shop.write("ü #%.py", f"\ufefffrom shop.cart import count, total\r\n\f\r\n{before}total, count)\r\n")
    position = {"line": 2, "character": len(before.encode(codec)) // unit + 1}
    async with editor(shop.root, encoding=encoding) as client:
        document = {"uri": (shop.root / "ü #%.py").as_uri()}
        answer = await client.call(
            "needle/resolveNeed", route="locate.implementation", textDocument=document, position=position
        )
    assert first_place(answer) == ("shop/cart.py", 4)


async def test_unsaved_edits_are_part_of_the_source(project):
    shop = project(SHOP)
    shop.edit("shop/cart.py", "TAX", "# \f \u2028\nTAX")
    file = shop.root / "shop/cart.py"
    async with editor(shop.root) as client:
        client.open(file)
        assert first_place(await client.need("total")) == ("shop/cart.py", 5)
        client.type(file, 4, 0, "def typed():\n    pass\n")
        moved = await client.need("total")
        assert (moved["status"], first_place(moved)) == ("hit", ("shop/cart.py", 7))
        assert first_place(await client.need("typed")) == ("shop/cart.py", 5)
        client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(file.as_uri())))
        assert (await client.need("typed"))["resolution"]["kind"] == "absent"


async def test_each_workspace_folder_is_served_also_one_added_later(project):
    shop, other = project(SHOP), project("//- sums.py\ndef total():\n    pass\n")
    async with editor(shop.root) as client:
        event = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(other.root.as_uri(), "other")], [])
        client.open(other.root / "sums.py", "\ndef total():\n    pass\n")
        client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))
        assert first_place(await client.need("total", root=other.root.as_uri())) == ("sums.py", 2)
        assert first_place(await client.need("total")) == ("shop/cart.py", 4)


async def test_bad_parameters_name_the_field(project):
    shop = project(SHOP)
    good = {"route": "tests.relevant", "subject": {"name": "total"}}
    async with editor(shop.root) as client:
        for change, cause in [
            ({"route": "find"}, "route: Input should be 'locate.implementation'"),
            ({"subject": {"name": "x", "kind": "thing"}}, "subject.kind"),
            ({"subject": {"name": ""}}, "subject.name"),
            ({"subject": {"name": "x" * 1_000_000}}, "at most 1000"),
            ({"subject": None}, "give a subject"),
            ({"required": [{"kind": "all"}]}, "required.0.kind"),
            ({"root": (shop.root / "missing").as_uri()}, "no such folder"),
        ]:
            with pytest.raises(JsonRpcException, match=cause) as caught:
                await client.call("needle/resolveNeed", **good | change)
            assert caught.value.code == -32602
        shop.write("needle.toml", "exclude = 3")
        with pytest.raises(JsonRpcException, match=r"needle\.toml: exclude"):
            await client.call("needle/resolveNeed", **good)
        shop.write("needle.toml", "")
        assert (await client.call("needle/resolveNeed", **good))["status"] == "generated"


async def test_a_stuck_worker_blocks_nothing_and_is_ended_by_a_cancel(project):
    shop = project(SHOP)
    async with editor(shop.root) as client:
        await client.need("total")
        (worker,) = workers_of(client._server.pid)
        os.kill(worker, signal.SIGSTOP)
        params = {"route": "trace.state-flow", "subject": {"name": "pay"}}
        stuck = asyncio.ensure_future(client.protocol.send_request_async("needle/resolveNeed", params, msg_id="stuck"))
        await client.status_where(lambda status: status["workerRuns"] == 2)
        assert (await client.need("total"))["status"] == "hit"
        client.cancel_request(types.CancelParams("stuck"))
        with pytest.raises(JsonRpcException) as caught:
            await stuck
        assert caught.value.code == -32800
        assert first_place(await client.need("pay")) == ("shop/checkout.py", 4)
        assert_gone([worker])


async def test_proofs_can_be_read_and_dropped(project):
    async with editor(project(SHOP).root) as client:
        proof_id = (await client.need("total", preferred=[]))["resolution"]["proofId"]
        listed = (await client.call("needle/listProofs"))["proofs"]
        assert [(each["id"], each["fresh"]) for each in listed] == [(proof_id, True)]
        assert (await client.call("needle/showProof", proofId=proof_id))["places"][0]["lines"] == [4, 5]
        assert await client.call("needle/invalidateProof", proofId=proof_id) == {"invalidated": 1}
        assert (await client.call("needle/cacheStats"))["proofs"] == 0


def test_a_message_past_a_limit_or_malformed_is_refused_and_the_next_is_served(project):
    with Wire(project(SHOP).root) as wire:
        with pytest.raises(Refused, match="limited to 64 MiB"):
            wire.need("x" * (65 << 20))
        with pytest.raises(Refused, match="limited to 100,000 values"):
            wire.need("total", required=[0] * 200_000)
        with pytest.raises(Refused, match="could not be decoded"):
            wire.call("textDocument/codeAction", range=1)
        wire.send("textDocument/didOpen", {"textDocument": {"text": "x" * (65 << 20)}})
        assert wire.need("total")["status"] == "generated"


@pytest.mark.parametrize("end", ["close", "kill", "terminate"])
def test_nothing_outlives_the_client_or_the_server(project, end):
    with Wire(project(SHOP).root) as wire:
        wire.need("total")
        pids = [wire.process.pid, *eventually(lambda: workers_of(wire.process.pid))]
        wire.process.stdin.close() if end == "close" else getattr(wire.process, end)()
        assert_gone(pids)
