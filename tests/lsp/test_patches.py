"""The code actions that ask a model."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.editor import editor
from tests.project import SHOP
from tests.scripted import call

LINE = types.Range(types.Position(0, 0), types.Position(1, 0))


async def test_actions_appear_with_a_model_and_end_in_a_preview(project, scripted):
    shop, shown = project(SHOP), []
    document = types.TextDocumentIdentifier((shop.root / "shop/cart.py").as_uri())
    params = types.CodeActionParams(document, LINE, types.CodeActionContext([types.Diagnostic(LINE, "Too high")]))

    async def offered():
        actions = await client.text_document_code_action_async(params)
        return {action.title: action for action in actions if action.kind != "source.needle"}

    async def run(action, **more):
        arguments = [action.command.arguments[0] | more]
        return await client.workspace_execute_command_async(
            types.ExecuteCommandParams(action.command.command, arguments)
        )

    window = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(support=True))
    async with editor(shop.root, window=window) as client:
        assert await offered() == {}
        patch = [call("read", path="shop/cart.py"), call("edit", path="shop/cart.py", old="0.2", new="0.1")]
        model = scripted(otherwise=[*patch, call("submit_done")])
        fix, change = map((await offered()).get, ("Fix with a verified patch", "Change this…"))
        assert fix.edit is change.edit is None
        with pytest.raises(JsonRpcException, match="say what to change"):
            await run(change)
        shown += [await run(fix), await run(change, task="Halve it")]
        assert len(client.shown_documents) == len({report["changeId"] for report in shown}) == 2
        assert "Too high" in model.requests[0].text and "Halve it\nIt is in shop/cart.py" in model.requests[1].text
        status = await client.call("needle/status")
        assert status["roles"] == ["explorer", "implementer"] and status["usage"]["spent"]["requests"] == 2
    assert "0.2" in shop.read("shop/cart.py")
