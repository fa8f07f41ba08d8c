"""Real Ollama and llama-server. NEEDLE_REAL_MODELS=1 turns these on. They test protocols, not quality."""

import os

import pytest

from needle.domain.job import Job
from needle.settings.user import Budget, ModelSettings
from needle.workers.model.chat import Message
from needle.workers.model.session import Session, TooLong
from tests.project import SHOP
from tests.scripted import configure
from tests.workers.model.programs import llama_server, offline, ollama, online, run_offline

SUMS = "sums the price of the items"

pytestmark = pytest.mark.skipif(not os.environ.get("NEEDLE_REAL_MODELS"), reason="set NEEDLE_REAL_MODELS=1")


@online
@pytest.mark.timeout(1800)
def test_with_only_loopback(tmp_path):
    run_offline(__file__, tmp_path)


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
