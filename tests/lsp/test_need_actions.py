import contextlib
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from tests.editor import editor
from tests.editors.shop import SHOP

SHOWS = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(support=True))


@contextlib.asynccontextmanager
async def plain_editor(project, pick=None, window=SHOWS):
    def prepare(client):
        @client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def answer(params):
            return next((action for action in params.actions if pick and pick in action.title), None)

    async with editor(project.root, prepare=prepare, window=window) as client:
        yield client


async def ask(client, verb, *arguments):
    return await client.workspace_execute_command_async(types.ExecuteCommandParams(f"needle.need.{verb}", arguments))


def shown(client):
    (document,) = client.shown_documents
    return Path(to_fs_path(document.uri)), document.selection.start.line + 1


async def test_actions_are_offered_only_when_asked_for(project):
    shop = project(SHOP)
    document = types.TextDocumentIdentifier((shop.root / "tests/test_cart.py").as_uri())
    cursor = types.Range(types.Position(4, 12), types.Position(4, 12))
    async with plain_editor(shop) as client:
        asked, automatic = [
            await client.text_document_code_action_async(
                types.CodeActionParams(document, cursor, types.CodeActionContext([], trigger_kind=trigger))
            )
            for trigger in (types.CodeActionTriggerKind.Invoked, types.CodeActionTriggerKind.Automatic)
        ]
        await ask(client, "locate", *asked[0].command.arguments)
    assert [action.title for action in asked] == ["Locate implementation", "Trace flow", "Find focused tests"]
    assert not automatic
    assert shown(client) == (shop.root / "shop/cart.py", 4)


async def test_a_flow_opens_as_a_page_outside_the_repository(project):
    shop = project(SHOP)
    async with plain_editor(shop) as client:
        answer = await ask(client, "trace", {"subject": {"name": "--retries"}})
    page, _ = shown(client)
    assert page.read_text() == answer["context"] + "\n"
    assert "shop/net.py" in answer["context"]
    assert not page.is_relative_to(shop.root)


@pytest.mark.parametrize("path", ["shop/label.py", "shop/receipt.py"])
async def test_an_ambiguous_name_is_asked_back(project, path):
    shop = project(SHOP)
    async with plain_editor(shop, pick=path) as client:
        await ask(client, "locate", {"subject": {"name": "render"}})
    assert shown(client) == (shop.root / path, 1)


async def test_with_no_pick_the_candidates_are_listed(project):
    async with plain_editor(project(SHOP)) as client:
        await ask(client, "locate", {"subject": {"name": "render"}})
    assert all(path in shown(client)[0].read_text() for path in ("shop/label.py", "shop/receipt.py"))


async def test_a_client_that_shows_no_documents_is_told(project):
    async with plain_editor(project(SHOP), window=None) as client:
        await ask(client, "locate", {"subject": {"name": "total"}})
        await ask(client, "locate", {"subject": {"name": "zyzzyva"}})
    found, absent = (message.message for message in client.messages)
    assert found.endswith("shop/cart.py:4")
    assert "zyzzyva" in absent


async def test_bad_arguments_are_refused(project):
    async with plain_editor(project(SHOP)) as client:
        for arguments in ([], ["total"], [{"subject": {"name": ""}}]):
            with pytest.raises(JsonRpcInvalidParams):
                await ask(client, "locate", *arguments)
