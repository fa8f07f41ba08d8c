"""Real Ollama, llama-server and Codex. NEEDLE_REAL_MODELS=1 turns these on. They test protocols, not quality."""

import os
import socket
import subprocess
import sys

import pytest

from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.settings.user import Budget, ModelSettings
from needle.workers.model.chat import Message
from needle.workers.model.session import Session, TooLong
from tests.editors.programs import OFFLINE
from tests.project import SHOP, require
from tests.scripted import call, configure
from tests.workers.model.programs import INSTALLED, llama_server, ollama

IS_OFFLINE = [name for _, name in socket.if_nameindex()] == ["lo"]
SUMS = "sums the price of the items"

pytestmark = pytest.mark.skipif(not os.environ.get("NEEDLE_REAL_MODELS"), reason="set NEEDLE_REAL_MODELS=1")
offline = pytest.mark.skipif(not IS_OFFLINE, reason="run by the test that leaves only loopback")


@pytest.mark.skipif(IS_OFFLINE, reason="there is only loopback already")
@pytest.mark.timeout(1800)
def test_with_only_loopback(tmp_path):
    clean = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_CACHE_HOME": str(INSTALLED.parent)}
    argv = [*OFFLINE, sys.executable, "-m", "pytest", "-q", "--tb=short", __file__]
    assert subprocess.run(argv, env=clean | {"NEEDLE_REAL_MODELS": "1"}).returncode == 0


@pytest.fixture(scope="module", params=["ollama", "ollama by /v1", "llama-server"])
def table(request, tmp_path_factory):
    with (llama_server if request.param == "llama-server" else ollama)(tmp_path_factory.mktemp("home")) as table:
        door = {"provider": "openai", "base_url": f"{table['base_url']}/v1"} if "/v1" in request.param else {}
        yield table | door | {"output_tokens": 32}


@offline
def test_a_real_server_chooses_takes_tools_and_cuts_no_prompt(table, project):
    configure(table, need={"seconds": 280, "turns": 2})
    shop = project(SHOP)
    answer, (run,) = shop.locate(SUMS), shop.repository.status().usage.runs
    assert run.state != "failed" and run.usage.input_tokens > 50, run
    assert [excerpt.basis for excerpt in answer.evidence[:1]] == ["model"] * (run.state == "done")
    assert shop.locate(SUMS).cache_hit
    with Session(ModelSettings.parse(table), Budget(turns=5, tokens=10**5, seconds=280), Job()) as session:
        tool = {"name": "glob", "description": "List files.", "parameters": {"type": "object", "properties": {}}}
        reply = session.send([Message("system", "Use tools."), Message("user", "List the files.")], [tool])
        assert reply.text or reply.calls
        with pytest.raises(TooLong):  # Few characters and many tokens, so that only the server can tell.
            session.send([Message("system", "Add."), Message("user", "1234567890" * 500)], [])


@offline
def test_codex_chooses_and_patches_with_our_tools_alone(project, scripted):
    require((command := INSTALLED / "codex/node_modules/.bin/codex").exists(), "codex")
    edit = call("edit", path="shop/cart.py", old="0.2", new="0.1")
    look = [call("read", path="shop/cart.py"), call("glob")]
    model = scripted({"choice": "none of these"}, call("submit_done", places=["shop/cart.py:total"]))
    model.script += [look, "I will edit it.", edit, call("submit_done")]
    configure(model.entry("codex", command=str(command)))
    shop = project(SHOP)
    shop.write("AGENTS.md", "Project instructions")
    assert shop.locate(SUMS).evidence[0].symbol == "total"
    change = shop.repository.changes.prepare(ChangeRequest(task="Lower the tax"), Job())
    assert b"TAX = 0.1" in change.files[0].after
    assert set(model.requests[-1].tools) == {"read", "write", "edit", "glob", "grep", "need", "submit_done"}
    assert "Project instructions" not in str(model.requests)
    assert shop.repository.status().usage.spent.tokens == model.tokens
    model.close()
    assert "Codex failed" in shop.locate("counts the items").resolution.reason
