"""What real servers do beyond the happy path."""

import pytest

from needle.domain.job import Job
from needle.settings.user import Budget, ModelSettings
from needle.workers.model.chat import Message, Unavailable, api_key
from needle.workers.model.endpoint import MAX_REPLY_BYTES
from needle.workers.model.session import Session, TooLong
from tests.scripted import Raw


def send(model, text="Hello"):
    with Session(ModelSettings.parse(model.entry()), Budget(turns=9, tokens=10**6, seconds=60), Job()) as session:
        return session.send([Message("system", "Rules"), Message("user", text)], [])


def said(message, **more):
    return Raw(200, {"choices": [{"message": message}], **more})


def test_arguments_may_be_an_object_and_a_call_may_lack_its_id(scripted):
    (found,) = send(scripted(said({"tool_calls": [{"function": {"name": "read", "arguments": {"path": "a"}}}]}))).calls
    assert found.id and found.arguments == {"path": "a"}


def test_a_reply_to_a_prompt_that_was_silently_cut_is_not_used(scripted):
    with pytest.raises(TooLong):
        send(scripted(said({"content": "Sure"}, usage={"prompt_tokens": 2048})), "word " * 20_000)


def test_ollama_behind_its_compatible_door_is_told_not_to_cut(scripted):
    model = scripted(said({"content": "Perhaps cut"}, system_fingerprint="fp_ollama"), "Whole")
    assert send(model).text == "Whole" and model.requests[1].body["truncate"] is False


def test_the_newer_name_of_the_output_limit_is_used_where_it_is_asked_for(scripted):
    model = scripted(Raw(400, "Use 'max_completion_tokens' instead."), "Hi")
    assert send(model).text == "Hi" and "max_tokens" not in model.requests[1].body


@pytest.mark.parametrize(
    "body", ["<html>", {"choices": []}, [], {"choices": [{"message": 3}]}, "[" * 9999], ids=lambda it: str(it)[:20]
)
def test_a_reply_of_another_shape_is_no_answer(scripted, body):
    with pytest.raises(Unavailable, match="no chat message"):
        send(scripted(Raw(200, body)))


def test_a_reply_past_the_limit_is_no_answer(scripted):
    with pytest.raises(Unavailable, match="limit of 4 MiB"):
        send(scripted("x" * MAX_REPLY_BYTES))


def test_a_key_that_was_pasted_with_curly_quotes_is_named_as_the_fault(monkeypatch):
    monkeypatch.setenv("MY_KEY", "\u201ckey\u201d")
    with pytest.raises(Unavailable, match="api_key_env"):
        api_key(ModelSettings(provider="openai", model="any", api_key_env="MY_KEY"))


def test_a_server_that_asks_for_a_long_pause_is_not_waited_for(scripted):
    with pytest.raises(Unavailable, match="429"):
        send(scripted(Raw(429, headers={"Retry-After": 3600}), "Hi"))


def test_a_choice_is_not_sampled_unless_the_server_takes_no_temperature(scripted):
    model = scripted(Raw(400, "Unsupported value: 'temperature'"), {"choice": "a"})
    with Session(ModelSettings.parse(model.entry()), Budget(turns=9, tokens=10**6, seconds=60), Job()) as session:
        assert session.ask("Rules", "Choose", {"type": "object"}) == {"choice": "a"}
    assert [request.body.get("temperature") for request in model.requests] == [0, None]
