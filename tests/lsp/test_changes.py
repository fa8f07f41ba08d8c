import asyncio
import shutil
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from needle.changes.trust import set_grant
from tests.changes.scenario import BREAKING, HARMLESS, PLAIN_CART, prepare, snapshot
from tests.changes.verifying import with_python
from tests.editor import editor
from tests.project import require

WINDOW = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(True))


@pytest.fixture
def shop(project):
    require(shutil.which("bwrap"), "bubblewrap")
    return with_python(project(PLAIN_CART))


def client_of(*projects, answers=None, **more):
    """Questions land in `questions`, and are answered with the next of `answers`."""

    def listen(client):
        client.questions, client.lists = [], asyncio.Queue()
        client.feature("needle/changesChanged")(lambda params: client.lists.put_nowait(params))

        @client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def answer(params):
            client.questions.append(params.message)
            return (title := answers.pop(0)) and types.MessageActionItem(title)

    return editor(*(each.root for each in projects), prepare=listen, window=WINDOW, **more)


async def actions(client, file):
    start = types.Position(0, 0)
    params = types.CodeActionParams(
        types.TextDocumentIdentifier(file.as_uri()), types.Range(start, start), types.CodeActionContext([])
    )
    found = await client.text_document_code_action_async(params)
    assert not any(action.edit for action in found)
    return {action.title.partition(":")[0]: action.command for action in found}


async def run(client, command):
    return await client.workspace_execute_command_async(types.ExecuteCommandParams(command.command, command.arguments))


async def test_the_requests_from_prepare_to_undo(shop, project):
    set_grant(shop.root, "sandboxed")
    before = snapshot(shop.root)
    async with client_of(project(), shop) as client:
        prepared = await client.call("needle/prepareChange", root=shop.root.as_uri(), task="Swap", edits=HARMLESS)
        assert [(file["path"], file["operation"]) for file in prepared["changedFiles"]] == [("shop/cart.py", "update")]
        change = {"changeId": prepared["changeId"]}
        report = await client.call("needle/verifyChange", **change)
        assert (report["status"], report["tests"][0]["after"]) == ("verified", "passed")
        preview = await client.call("needle/previewChange", **change)
        assert preview["files"][0]["before"] == shop.read("shop/cart.py")
        with pytest.raises(JsonRpcException, match="digest") as refusal:
            await client.call("needle/applyChange", **change, digest="0" * 64)
        assert (refusal.value.code, snapshot(shop.root)) == (-32602, before)
        assert (await client.call("needle/applyChange", **change, digest=preview["digest"]))["applied"] is True
        assert shop.read("shop/cart.py") == preview["files"][0]["after"]
        await client.call("needle/undoChange", **change)
        await client.call("needle/discardChange", **change)
        assert await client.call("needle/listChanges", root=shop.root.as_uri()) == {"changes": []}
    assert snapshot(shop.root) == before


async def test_a_plain_client_verifies_previews_and_applies_its_unsaved_edits(shop):
    set_grant(shop.root, "sandboxed")
    file = shop.root / "shop/cart.py"
    async with client_of(shop) as client:
        client.open(file)
        assert "Verify unsaved edits" not in await actions(client, file)
        client.type(file, 4, 11, "1 * ")
        for _ in range(2):
            assert (await run(client, (await actions(client, file))["Verify unsaved edits"]))["status"] == "verified"
        assert (await client.call("needle/status"))["pendingChanges"] == 1
        assert "+    return 1 * sum" in Path(to_fs_path(client.shown_documents[-1].uri)).read_text()
        offered = await actions(client, file)
        assert "Preview verified change" in offered
        assert "Preview verified change" not in await actions(client, shop.root / "shop/rates.py")
        await run(client, offered["Apply verified change"])
        assert "1 * sum" in shop.read("shop/cart.py")
        assert "Preview verified change" not in await actions(client, file)


async def test_an_approval_holds_for_one_run_and_anything_but_yes_is_no(shop):
    change = prepare(shop, edits=HARMLESS)
    async with client_of(shop, answers=[None, "Cancel", "Run once", None]) as client:
        verdicts = [(await client.call("needle/verifyChange", changeId=change.id))["status"] for _ in range(4)]
    assert verdicts == ["inconclusive", "inconclusive", "verified", "inconclusive"]
    assert str(shop.root) in client.questions[0] and "-m pytest" in client.questions[0]


@pytest.mark.parametrize("freshness", ["watch", "sweep"])
async def test_a_change_of_another_process_shows_by_itself(shop, monkeypatch, freshness):
    monkeypatch.setenv("NEEDLE_FRESHNESS", freshness)
    async with client_of(shop) as client:
        change = prepare(shop, edits=HARMLESS)
        assert (await asyncio.wait_for(client.lists.get(), 60))["changes"][0]["changeId"] == change.id
        await client.status_where(lambda status: status["pendingChanges"] == 1)
        shop.repository.changes.discard(change.id)
        await client.status_where(lambda status: status["pendingChanges"] == 0)


async def test_failing_tests_are_diagnostics_until_a_later_attempt(shop):
    set_grant(shop.root, "sandboxed")
    async with client_of(shop) as client:
        for edits, count in (BREAKING, 1), (HARMLESS, 0):
            change = await client.call("needle/prepareChange", edits=edits)
            await client.call("needle/verifyChange", changeId=change["changeId"])
            shown = [diagnostic.message for each in client.diagnostics.values() for diagnostic in each]
            assert ["test_total" in message for message in shown] == [True] * count


async def test_another_process_sees_the_unsaved_edits_of_a_living_editor(shop):
    change, file = prepare(shop, edits=HARMLESS), shop.root / "shop/cart.py"
    command = ("change", "apply", change.id, "--digest", change.digest, "--override")
    async with client_of(shop) as client:
        client.open(file)
        client.type(file, 0, 0, "# typed\n")
        while not list(shop.repository.changes.buffers.everywhere()):
            await asyncio.sleep(0.02)
        assert "shop/cart.py: it has unsaved edits" in shop.cli(*command).stderr
    assert shop.cli(*command).returncode == 0
