import asyncio
import contextlib
import shutil

import psutil
import pytest

from needle.changes.trust import set_grant
from tests.agent import agent
from tests.changes.scenario import BREAKING, CART, HARMLESS, snapshot
from tests.editor import editor
from tests.processes import assert_gone, eventually
from tests.project import require


@pytest.fixture
def shop(project):
    require(shutil.which("bwrap"), "bubblewrap")
    return project(CART)


async def test_a_change_from_an_agent_is_verified_then_previewed_and_applied_in_the_editor(shop):
    set_grant(shop.root, "sandboxed")
    before = snapshot(shop.root)
    async with agent(shop.root) as client, editor(shop.root) as lsp:
        prepared = await client.call(
            "prepare_change",
            task="Swap the factors",
            edits=HARMLESS,
            diff="",
            allowed_paths=[{"path": "shop", "scope": "subtree"}],
            acceptance_criteria=["test_total passes"],
            artifact_ids=["a"],
            claim_ids=[],
            constraints=[],
        )
        change_id = prepared["change_id"]
        assert prepared["changed_files"] == [{"path": "shop/cart.py", "operation": "update"}]
        assert (prepared["status"], prepared["verification_status"]) == ("prepared", "not_requested")
        report = await client.call("verify_change", change_id=change_id)
        assert (report["status"], report["failures"], report["verification_attempts"]) == ("verified", [], 1)
        assert [each["criterion"] for each in report["acceptance_coverage"]] == ["test_total passes"]
        assert f"needle change apply {change_id}" in report["next"] and snapshot(shop.root) == before
        preview = await lsp.call("needle/previewChange", changeId=change_id)
        assert (preview["status"], preview["digest"]) == ("verified", prepared["patch_id"])
        await lsp.call("needle/applyChange", changeId=change_id, digest=preview["digest"])
        assert "RATE * sum(prices)" in (await client.need("total"))["context"]


async def test_an_agent_cannot_grant_trust_and_hears_why_a_patch_fails(shop):
    diff = "--- a/shop/rates.py\n+++ b/shop/rates.py\n@@ -1 +1 @@\n-RATE = 2\n+RATE = 3\n"
    async with agent(shop.root) as client:
        outside = {"edits": BREAKING, "allowed_paths": [{"path": "tests", "scope": "subtree"}]}
        assert "shop/cart.py" in await client.refused("prepare_change", task="Add", **outside)
        assert "give a diff or edits" in await client.refused("prepare_change", task="Raise the rate")
        change_id = (await client.call("prepare_change", task="Raise the rate", diff=diff))["change_id"]
        untrusted = await client.call("verify_change", change_id=change_id)
        assert untrusted["status"] == "inconclusive" and "needle trust" in untrusted["findings"][0]
        set_grant(shop.root, "sandboxed")
        report = await client.call("verify_change", change_id=change_id)
        assert report["status"] == "rejected" and "apply" not in report["next"]
        assert "9 == 6" in report["failures"][0]["message"]


async def test_a_slow_call_reports_progress_and_cancelling_ends_its_processes(shop):
    set_grant(shop.root, "sandboxed")
    hanging = [
        {"path": "shop/cart.py", "old": "    return", "new": "    __import__('os').system('sleep 876')\n    return"}
    ]
    progress = []

    async def note(done, total, message):
        progress.append(message)

    def family_of_the_sleeper():
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if child.cmdline() == ["sleep", "876"]:
                    return [each.pid for each in (child, *child.parents()[:2])]
        return None

    async with agent(shop.root) as client:
        change = {"change_id": (await client.call("prepare_change", task="Wait", edits=hanging))["change_id"]}
        verifying = asyncio.ensure_future(client.call_tool("verify_change", change, progress_callback=note))
        family = await asyncio.to_thread(eventually, family_of_the_sleeper, 120)
        assert (await client.need("total"))["status"] == "generated"
        verifying.cancel()
        await asyncio.to_thread(assert_gone, family)
        assert progress and (await client.need("total"))["status"] == "hit"
