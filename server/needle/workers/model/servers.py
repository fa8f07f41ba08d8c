"""Chat over HTTP: any OpenAI-compatible server, and Ollama's own API."""

import json
from collections.abc import Sequence
from dataclasses import replace

from needle.settings.user import ModelSettings
from needle.workers.model.chat import Call, Json, Message, Overflow, Reply, Unavailable, api_key, new_id
from needle.workers.model.endpoint import Endpoint
from needle.workers.model.recovery import json_object

OLLAMA_WINDOW = 16_384

_URLS = {"openai": "https://api.openai.com/v1", "ollama": "http://127.0.0.1:11434"}
# No tokenizer gets this many characters into a token, so a server that counts so few has cut the prompt.
_CUT_CHARACTERS, _SMALLEST_CUT = 10, 2000


class ChatServer:
    def __init__(self, model: ModelSettings, seconds: float) -> None:
        self._model = model
        self._url = model.base_url or _URLS[model.provider]
        self._is_ollama = model.provider == "ollama"
        self._endpoint = Endpoint(self._url, api_key(model), seconds)

    def complete(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        try:
            return (self._ollama if self._is_ollama else self._openai)(messages, tools, schema)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
            raise Unavailable("its reply is no chat message: check provider and base_url") from None

    def close(self) -> tuple[int, int]:
        self._endpoint.close()
        return 0, 0

    def _openai(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        body = self._body(messages, tools) | {"max_tokens": self._model.output_tokens}
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            body["temperature"] = 0
        data = self._endpoint.post(f"{self._url}/chat/completions", body)
        choice, usage = data["choices"][0], data.get("usage") or {}
        read, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
        if data.get("system_fingerprint") == "fp_ollama":
            # This door of Ollama's cuts a long prompt silently; its own API can be told not to.
            self._is_ollama = True
            again = self._ollama(messages, tools, schema)
            return replace(again, input_tokens=read + again.input_tokens, output_tokens=written + again.output_tokens)
        if _SMALLEST_CUT <= read < sum(len(" ".join(each.text.split())) for each in messages) / _CUT_CHARACTERS:
            raise Overflow(read)
        return _reply(choice["message"], read, written, choice.get("finish_reason"))

    def _ollama(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        options = {"num_ctx": self._model.context_tokens or OLLAMA_WINDOW, "num_predict": self._model.output_tokens}
        body = self._body(messages, tools) | {"stream": False, "truncate": False, "shift": False, "options": options}
        if schema:
            body |= {"format": schema, "options": options | {"temperature": 0}}
        data = self._endpoint.post(f"{self._url.removesuffix('/v1')}/api/chat", body)
        read, written = int(data.get("prompt_eval_count") or 0), int(data.get("eval_count") or 0)
        return _reply(data["message"], read, written, data.get("done_reason"))

    def _body(self, messages: Sequence[Message], tools: Sequence[Json]) -> Json:
        body = {"model": self._model.model, "messages": list(map(self._encode, messages))}
        return body | {"tools": [{"type": "function", "function": tool} for tool in tools]} if tools else body

    def _encode(self, message: Message) -> Json:
        # A lone surrogate, which JSON lets a model write, cannot be sent.
        encoded: Json = {"role": message.role, "content": message.text.encode(errors="replace").decode()}
        if message.role == "tool":
            call = message.calls[0]
            return encoded | {"tool_call_id": call.id} | ({"tool_name": call.name} if self._is_ollama else {})
        for call in message.calls:
            function = {
                "name": call.name,
                "arguments": call.arguments if self._is_ollama else json.dumps(call.arguments),
            }
            encoded.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
        return encoded


def _reply(message: Json, read: int, written: int, stop: str | None) -> Reply:
    calls = []
    for each in message.get("tool_calls") or ():
        given = each["function"].get("arguments") or {}
        arguments = given if isinstance(given, dict) else json_object(str(given))
        calls.append(Call(str(each.get("id") or new_id()), str(each["function"].get("name")), arguments))
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return Reply(text, tuple(calls), read, written, cut=stop == "length")
