"""The real Codex program against a scripted provider."""

import os
import subprocess

import pytest
import tomlkit

from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.workers.model.appserver import AppServer
from tests.project import NEEDLE, SHOP, require
from tests.scripted import Call, Raw, ScriptedModel, call, configure
from tests.workers.model.programs import CODEX, offline, online, run_offline

TOTAL = "return sum(item.price for item in items)"
NAP = call("exec_command", cmd="sleep 0.3", login=False)


def marker(name="total", coordination="wait-response"):
    return f'@@need\n@route locate.implementation\n@subject symbol:"{name}"\n@coordination {coordination}\n@@end'


class Codex:
    """A scratch home whose Codex knows only the scripted provider, and calls nobody else."""

    def __init__(self, shop, home, model):
        self.shop, self.model, self.config = shop, model, home / ".codex/config.toml"
        kept = {name: os.environ[name] for name in ("NEEDLE_DATA_DIR", "NEEDLE_CONFIG")}
        self.environment = kept | {"HOME": str(home), "PATH": f"{CODEX.parent}{os.pathsep}{os.environ['PATH']}"}
        provider = {"name": "scripted", "base_url": f"{model.url}/v1", "wire_api": "responses"}
        settings = {
            "model": "scripted",
            "model_provider": "scripted",
            "approval_policy": "never",
            "check_for_update_on_startup": False,
            "model_providers": {"scripted": provider},
            "analytics": {"enabled": False},
            "features": {"plugins": False, "apps": False},
        }
        self.config.parent.mkdir(parents=True)
        self.config.write_text(tomlkit.dumps(settings))

    def run(self, *argv):
        options = {"cwd": self.shop.root, "env": self.environment, "stdin": subprocess.DEVNULL, "timeout": 120}
        return subprocess.run(argv, capture_output=True, text=True, **options)

    def needle(self, *arguments):
        return self.run(*NEEDLE, *arguments)

    def set_up_hooks(self):
        """And trust them, as a user does with /hooks."""
        assert self.needle("setup", "codex", "--hooks").returncode == 0
        with AppServer(str(CODEX), environment=self.environment) as server:
            hooks = server.request("hooks/list", cwds=[str(self.shop.root)])["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        self.config.write_text(self.config.read_text() + tomlkit.dumps({"hooks": {"state": state}}))


@pytest.fixture
def codex(project, tmp_path):
    require(CODEX.exists(), "codex")
    with ScriptedModel(otherwise="Done.") as model:
        yield Codex(project(SHOP), tmp_path / "home", model)


@online
@pytest.mark.timeout(1200)
def test_with_only_loopback(tmp_path):
    require(CODEX.exists(), "codex")
    run_offline(__file__, tmp_path)


@offline
def test_mcp_calls_reach_the_model(codex):
    assert codex.needle("setup", "codex").returncode == 0
    edit = {"path": "shop/cart.py", "old": "TAX = 0.2", "new": "TAX = 0.1"}
    codex.model.script = [
        Call("need_context", {"route": "locate.implementation", "subject": {"name": "total"}}, "mcp__needle"),
        Call("prepare_change", {"task": "Lower the tax", "edits": [edit]}, "mcp__needle"),
    ]
    done = codex.run(CODEX, "exec", "Where is total?")
    assert done.returncode == 0, done.stderr
    assert codex.model.requests[1].text.count(TOTAL) == 1
    assert codex.shop.repository.changes.list()[0].change_id in codex.model.requests[2].last


@offline
def test_a_hook_round_trip_reaches_the_model(codex):
    codex.set_up_hooks()
    codex.model.script = ["@@need\n@@end", marker()]
    done = codex.run(CODEX, "exec", "Where is total?")
    taught, corrected, answered = codex.model.requests
    assert "@@need" in taught.text and "@route is missing" in corrected.last and TOTAL in answered.last
    assert done.stdout == "Done.\n"


@offline
def test_run_answers_in_the_next_turn_and_the_hook_stays_out(codex):
    codex.set_up_hooks()
    codex.model.script = [marker(), marker()]
    done = codex.needle("run", "Where is total?")
    assert (done.returncode, done.stdout) == (0, "Done.\n"), done.stderr
    first, answered, repeated = codex.model.requests
    assert first.text.count("ask Needle") == 1 and answered.text.count(TOTAL) == 1
    assert "unchanged" in repeated.last and "for the next turn" in done.stderr


@offline
def test_run_steers_a_model_that_goes_on_working(codex):
    codex.model.script = [[marker(coordination="continue-working"), NAP]]
    codex.model.otherwise = lambda request: "Done." if "Need 1," in request.text else NAP
    done = codex.needle("run", "Where is total?")
    assert (done.returncode, done.stdout) == (0, "Done.\n"), done.stderr
    assert "steered" in done.stderr and codex.model.requests[-1].text.count(TOTAL) == 1


@offline
def test_run_starts_a_turn_when_it_is_too_late_to_steer(codex):
    codex.model.script = [marker(coordination="continue-working")]
    done = codex.needle("run", "Where is total?")
    assert (done.returncode, done.stdout) == (0, "Done.\n"), done.stderr
    assert TOTAL in codex.model.requests[1].last


@offline
@pytest.mark.parametrize(("message", "requests", "told"), [(marker(), 4, "limit of needs"), ("@@need", 2, "@@end")])
def test_run_ends_when_the_model_will_not_stop_asking(codex, message, requests, told):
    codex.model.otherwise = message
    assert codex.needle("run", "--max-needs", "2", "Where is total?").returncode == 1
    assert len(codex.model.requests) == requests and told in codex.model.requests[-1].last


@offline
def test_run_approves_nothing_by_itself(codex):
    leave = {"sandbox_permissions": "require_escalated", "justification": "To write"}
    codex.model.script = [call("exec_command", cmd="touch made", **leave)]
    done = codex.needle("run", "-c", "approval_policy=on-request", "Make a file")
    assert "Declined" in done.stderr and not (codex.shop.root / "made").exists()


@offline
def test_run_reports_a_failed_turn_and_a_missing_program(codex):
    codex.model.otherwise = Raw(400, {"error": {"message": "no such model"}})
    for more, cause in (([], "no such model"), (["--codex", "no-codex"], "cannot start no-codex")):
        done = codex.needle("run", *more, "Where is total?")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1) and cause in done.stderr


@offline
def test_as_a_provider_it_chooses_and_patches_with_our_tools_alone(project, scripted):
    require(CODEX.exists(), "codex")
    edit = call("edit", path="shop/cart.py", old="0.2", new="0.1")
    look = [call("read", path="shop/cart.py"), call("glob")]
    model = scripted({"choice": "none of these"}, call("submit_done", places=["shop/cart.py:total"]))
    model.script += [look, "I will edit it.", edit, call("submit_done")]
    configure(model.entry("codex", command=str(CODEX)))
    shop = project(SHOP)
    shop.write("AGENTS.md", "Project instructions")
    assert shop.locate("sums the price of the items").evidence[0].symbol == "total"
    change = shop.repository.changes.prepare(ChangeRequest(task="Lower the tax"), Job())
    assert b"TAX = 0.1" in change.files[0].after
    assert set(model.requests[-1].tools) == {"read", "write", "edit", "glob", "grep", "need", "submit_done"}
    assert "Project instructions" not in str(model.requests)
    assert shop.repository.status().usage.spent.tokens == model.tokens
    model.close()
    assert "Codex failed" in shop.locate("counts the items").resolution.reason
