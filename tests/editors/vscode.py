"""Real VS Code with the packaged extension, and the gestures of a person using it."""

import contextlib
import json
import re
import shlex
import subprocess
from urllib.parse import urlencode

import psutil
from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import expect, sync_playwright

from tests.editors.programs import OFFLINE, program
from tests.processes import eventually

ADDRESS = "127.0.0.1:8080"
PATIENCE_MS = 180_000
_ATTEMPT_MS = 20_000
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
    "telemetry.telemetryLevel": "off",
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
}
QUIET_BROWSER = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=PATIENCE_MS)


class Window:
    def __init__(self, page, process):
        self.page = page
        self.process = process
        self.status = page.locator('.statusbar-item[id$="needle.status"]')
        self.tab = page.locator(".tab.active")
        self.editor = page.locator(".editor-instance")
        self._choices = page.locator(".quick-input-list .monaco-list-row")

    def load(self, target):
        kind = "folder" if target.is_dir() else "workspace"
        self.page.goto(f"http://{ADDRESS}/?{urlencode({kind: target})}")
        expect(self.status).to_be_visible()

    def choose(self, text):
        self._choices.filter(has_text=text).first.click()

    def command(self, title):
        self._from_palette(f">{title}", self._choices.filter(has_text=title))

    def ask(self, name, route="Locate Implementation"):
        self.command("Needle: Ask")
        self.page.get_by_placeholder("A name, an --option").fill(name)
        self.choose(route)

    def go_to(self, path, line, column=1):
        name = path.split("/")[-1]
        self._from_palette(f"{path}:{line}:{column}", self._choices.filter(has_text=re.compile(f"^{re.escape(name)}")))
        self.expect_cursor(path, line)

    def expect_cursor(self, path, line):
        expect(self.tab).to_have_attribute("data-resource-name", path.split("/")[-1])
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def type(self, text):
        expect(self.editor.locator(".monaco-editor.focused")).to_be_visible()
        self.page.keyboard.insert_text(text)
        expect(self.tab).to_have_class(re.compile(r"\bdirty\b"))

    def code_action(self, title):
        def gesture():
            self.page.keyboard.press("Control+.")
            action = self.page.locator(".action-widget .monaco-list-row", has_text=title).first
            # The menu takes no click until the pointer has moved over it.
            box = action.bounding_box(timeout=_ATTEMPT_MS)
            self.page.mouse.move(box["x"] + 40, box["y"] + 5, steps=3)
            action.click(timeout=_ATTEMPT_MS)

        self._insist(gesture)

    def _from_palette(self, typed, choices):
        def gesture():
            self.page.keyboard.press("F1")
            self.page.locator(".quick-input-widget input[type=text]").fill(typed, timeout=_ATTEMPT_MS)
            choices.first.click(timeout=_ATTEMPT_MS)

        self._insist(gesture)

    def _insist(self, gesture):
        """A menu closes if anything takes the focus, such as a jump that was still under way. Then open it again."""

        def attempt():
            with contextlib.suppress(Timeout):
                gesture()
                return True
            self.page.keyboard.press("Escape")
            return False

        eventually(attempt, seconds=PATIENCE_MS / 1000)

    def pane(self, view):
        return self.page.locator(".pane", has=self.page.locator(".pane-header .title", has_text=view))

    def rows(self, view, text=None):
        return self.pane(view).locator(".monaco-list-row", has_text=text)

    def row_action(self, row, title):
        row.hover()
        row.get_by_role("button", name=title).click()

    def title_button(self, title):
        return self.page.locator(".editor-actions").get_by_role("button", name=title, exact=True)

    def notification(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    def servers(self):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [child] if child.cmdline()[-1:] == ["lsp"] else []
        return found


def code_server(home, extensions):
    folders = ["--user-data-dir", str(home / "data"), "--extensions-dir", str(extensions)]
    # Its launcher takes `node` from PATH, and needs the one installed beside it.
    launch = ["sh", "-c", 'PATH="${0%/*}:$PATH" exec "$0" "$@"', program("code-server")]
    return [*OFFLINE, *launch, *folders, "--disable-telemetry", "--disable-update-check"]


@contextlib.contextmanager
def vscode(home, extensions, env, *, settings=None, trusted=True):
    (home / "data/User").mkdir(parents=True, exist_ok=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS | (settings or {})))
    (home / ".profile").write_text(f"PATH={shlex.quote(env['PATH'])}\n")  # VS Code takes PATH from a login shell.
    command = [*code_server(home, extensions), "--auth", "none", "--bind-addr", ADDRESS]
    command += ["--disable-workspace-trust"] if trusted else []
    chromium, env = program("chromium"), env | {"EXTENSIONS_GALLERY": "{}"}
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, env=env, cwd=home, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        assert any("HTTP server listening" in line for line in process.stdout), "code-server did not start"
        # The browser joins the editor's network; Playwright drives it through a pipe.
        enter = ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials", chromium]
        (launcher := home / "browser").write_text(f'#!/bin/sh\nexec {shlex.join(enter)} "$@"\n')
        launcher.chmod(0o755)
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=launcher, args=QUIET_BROWSER, env=env)
        stack.callback(browser.close)
        page = browser.new_page(
            viewport={"width": 1200, "height": 760}, permissions=["clipboard-read", "clipboard-write"]
        )
        page.set_default_timeout(PATIENCE_MS)
        stack.callback(page.screenshot, path=home / "last.png")  # To see where a failed test stood.
        yield Window(page, process)
