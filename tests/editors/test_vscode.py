"""The packaged extension in real VS Code. Starting it is slow, so each test is one long visit."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.changes.scenario import snapshot
from tests.changes.verifying import with_python
from tests.editors.programs import CACHE, SYSTEM_PATH
from tests.editors.shop import SHOP, propose_renaming
from tests.processes import eventually
from tests.project import require

pytestmark = pytest.mark.timeout(1200)

MARKUP = "[x](command:workbench.action.quit) $(bug) <b>y</b>"


def test_from_a_need_to_an_applied_change(project, launch):
    shop = with_python(project(SHOP))
    assert shop.cli("trust").returncode == 0
    window = launch(shop.root)

    window.go_to("tests/test_cart.py", 5, 13)
    window.command("Needle: Locate Implementation")
    window.expect_cursor("shop/cart.py", 4)
    expect(window.status).to_contain_text(re.compile(r"miss [\d.]+ m?s"))
    window.go_to("tests/test_cart.py", 5, 13)
    window.command("Needle: Locate Implementation")
    window.expect_cursor("shop/cart.py", 4)
    expect(window.status).to_contain_text(re.compile(r"hit [\d.]+ m?s"))

    window.go_to("shop/cart.py", 5, 99)
    window.type("  # gross")
    expect(window.status).to_contain_text(re.compile(r"\d stale"))
    expect(window.pane("Answer")).to_contain_text("Out of date: total changed in shop/cart.py")
    window.rows("Needs", "location · stale").click()
    expect(window.rows("Needs", "total changed in shop/cart.py")).to_be_visible()
    window.command("File: Revert File")
    expect(window.status).not_to_contain_text("stale")

    # The location still holds; the proof of its test does not.
    window.go_to("tests/test_cart.py", 5, 99)
    window.type("  # net")
    expect(window.pane("Answer")).to_contain_text("Out of date: test_total changed")
    window.command("File: Revert File")
    expect(window.pane("Answer")).not_to_contain_text("Out of date")

    untouched = snapshot(shop.root)
    propose_renaming(shop, "RATE", "FACTOR")
    expect(window.status).to_contain_text("1 to review")
    window.go_to("shop/rates.py", 1)
    window.code_action("Preview verified change")
    expect(window.tab).to_contain_text(re.compile(r"Verified · 1 passed · Rename RATE to FACTOR .*\(2 files\)"))
    expect(window.editor).to_contain_text(re.compile(r"FACTOR\s=\s2"))
    expect(window.editor).to_contain_text(re.compile(r"import\sFACTOR"))
    expect(window.rows("Changes", "test_total")).to_be_visible()
    window.title_button("Discard").click()
    expect(window.status).not_to_contain_text("to review")
    expect(window.tab).not_to_contain_text("Verified")
    assert snapshot(shop.root) == untouched

    propose_renaming(shop, "RATE", "MARKUP")
    window.rows("Changes", "Rename RATE to MARKUP").click()
    window.title_button("Apply").click()
    expect(window.notification("Applied the change to 2 files")).to_be_visible()
    assert (shop.read("shop/rates.py").strip(), shop.read("shop/cart.py").count("MARKUP")) == ("MARKUP = 2", 2)
    applied = snapshot(shop.root)

    propose_renaming(shop, "MARKUP", "MARGIN")
    window.go_to("shop/rates.py", 1, 99)
    expect(window.editor).to_contain_text("MARKUP")
    window.type("0")
    window.rows("Changes", "Rename MARKUP to MARGIN").click()
    window.title_button("Apply").click()
    expect(window.notification(re.compile("shop/rates.py.*unsaved"))).to_be_visible()
    assert snapshot(shop.root) == applied

    window.go_to("shop/rates.py", 1)
    window.command("File: Revert File")
    expect(window.tab).not_to_have_class(re.compile(r"\bdirty\b"))
    window.row_action(window.rows("Changes", "Rename RATE to MARKUP"), "Undo Applied Change")
    expect(window.rows("Changes", "Rename RATE to MARKUP")).to_contain_text("undone")
    assert snapshot(shop.root) == untouched


def test_asking_and_verifying_in_several_folders(project, launch, tmp_path):
    shop, later = with_python(project(SHOP)), project("//- späť #1.py\ndef refund():\n    pass\n")
    shop.write("pygls/__init__.py", "raise SystemExit('the project has its own pygls')\n")
    workspace = tmp_path / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(shop.root)}]}))
    window = launch(workspace, env={"PYTHONPATH": str(shop.root)}, settings={"chat.disableAIFeatures": False})

    window.ask("--retries", "Trace Flow")
    expect(window.rows("Answer")).to_contain_text(["Flow", "definition · cli.py", "net.py"])
    window.rows("Answer", "net.py").first.click()
    expect(window.tab).to_contain_text("net.py")

    window.ask("render")
    expect(window.rows("Answer", "Leads")).to_contain_text("unproven")
    window.choose("shop/receipt.py")
    window.expect_cursor("shop/receipt.py", 1)

    window.go_to("shop/cart.py", 4, 6)
    window.command("Needle: Copy Context for an Agent")
    assert eventually(lambda: "return sum(prices) * RATE" in window.page.evaluate("navigator.clipboard.readText()"))
    window.row_action(window.rows("Answer", "test_total"), "Run Focused Test")
    expect(window.page.locator(".xterm-rows", has_text="1 passed")).to_be_visible()
    window.command("View: Toggle Panel Visibility")

    window.ask(MARKUP)
    expect(window.pane("Answer").locator(".pane-header")).to_contain_text("<b>y</b>")
    window.status.hover()
    tooltip = window.page.locator(".monaco-hover", has_text="Hit rate")
    expect(tooltip).to_contain_text("command:workbench.action.quit")
    expect(tooltip.locator("a, b, .codicon-bug")).to_have_count(0)

    # The repository is not trusted, so its tests run only once they are approved.
    window.go_to("shop/cart.py", 5, 99)
    window.type("  # gross")
    window.command("Needle: Verify Unsaved Edits")
    expect(window.status).to_contain_text("approval needed")
    window.status.click()
    expect(window.rows("Runs", "Approval needed")).to_contain_text("pytest")
    window.rows("Runs", "Run once").click()
    expect(window.tab).to_contain_text("Verified")
    window.title_button("Apply").click()
    expect(window.notification("Applied the change to 1 file")).to_be_visible()
    assert "# gross" in shop.read("shop/cart.py")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)

    workspace.write_text(json.dumps({"folders": [{"path": str(each.root)} for each in (shop, later)]}))
    expect(window.rows("Runs", later.root.name)).to_be_visible()
    window.go_to("späť #1.py", 3)
    window.ask("refund")
    window.expect_cursor("späť #1.py", 1)

    window.command("MCP: List Servers")
    window.choose(f"Needle ({later.root.name})")
    window.choose("Start Server")
    expect(window.page.locator(".part.panel")).to_contain_text(re.compile(r"Discovered\s3\stools"))


def test_first_run_in_an_untrusted_workspace(project, launch, tmp_path):
    require((CACHE / "wheels").exists(), "the folder of the server's dependencies")
    shop = project(SHOP)
    shop.write("planted", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (shop.root / "planted").chmod(0o755)
    shop.write(".vscode/settings.json", json.dumps({"needle.path": "${workspaceFolder}/planted"}))
    programs = path_without_python(tmp_path / "bin")
    env = {"PATH": str(programs), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(CACHE / "wheels")}
    window = launch(shop.root, env=env, trusted=False)

    expect(window.status).to_contain_text("Install Needle")
    window.status.click()
    missing = window.notification("Python 3.11 or later")
    expect(missing).to_be_visible()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    missing.get_by_role("button", name="Try Again").click()
    expect(window.status).to_have_text("Needle", timeout=600_000)
    window.ask("total")
    window.expect_cursor("shop/cart.py", 4)

    (server,) = window.servers()
    server.kill()
    expect(window.status).to_contain_text("Needle stopped")
    window.notification("stopped unexpectedly").get_by_role("button", name="Restart").click()
    window.ask("fetch")
    window.expect_cursor("shop/net.py", 1)
    assert not (tmp_path / "ran").exists()
    (launcher,) = tmp_path.glob("home/data/User/globalStorage/*/server/launcher/needle")
    assert subprocess.run([launcher, "locate", "total"], cwd=shop.root).returncode == 0


def path_without_python(folder):
    """A folder with every program of the system but Python and Needle."""
    folder.mkdir()
    programs = {file.name: file for each in SYSTEM_PATH.split(":") for file in Path(each).glob("*")}
    for name, file in programs.items():
        if not name.startswith(("py", "needle")):
            (folder / name).symlink_to(file)
    return folder
