"""Chat over HTTP: any OpenAI-compatible server, and Ollama's own API."""

import json
import os
import re
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx2

from needle.settings.user import ModelSettings
from needle.workers.model.chat import Call, Json, Message, Overflow, Reply, Unavailable, Unsupported, api_key
from needle.workers.model.recovery import json_object

RETRIES = 2
REPLY_SECONDS = 900
OLLAMA_WINDOW = 16_384

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 20
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_URLS = {"openai": "https://api.openai.com/v1", "ollama": "http://127.0.0.1:11434"}
_OVERFLOW = re.compile(r"context[ _](length|size|window)|n_ctx|(prompt|input) (is )?too long|too many tokens", re.I)
_WINDOW = re.compile(r"""(?:n_ctx["']?:|maximum context length is|context size \(|length of only)\s*(\d+)""")
# No tokenizer gets this many characters into a token, so a server that counts so few has cut the prompt.
_CUT_CHARACTERS, _SMALLEST_CUT = 10, 2000


class ChatServer:
    """Plain HTTP, since vendors' libraries send keys from the environment, and Ollama's cannot forbid a cut."""

    def __init__(self, model: ModelSettings, seconds: float) -> None:
        self._model = model
        self._url = model.base_url or _URLS[model.provider]
        self._is_ollama = model.provider == "ollama"
        self._key = api_key(model)
        self._length_field = "max_tokens"
        is_local = urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1")
        self._client = httpx2.Client(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            timeout=httpx2.Timeout(min(seconds, REPLY_SECONDS), connect=5),
            trust_env=not is_local,
        )

    def complete(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        try:
            return (self._ollama if self._is_ollama else self._openai)(messages, tools, schema)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise Unavailable("its reply is no chat message: check provider and base_url") from None

    def close(self) -> tuple[int, int]:
        self._client.close()
        return 0, 0

    def _openai(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        body = self._body(messages, tools) | {self._length_field: self._model.output_tokens}
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            body["temperature"] = 0
        data = self._post(f"{self._url}/chat/completions", body)
        choice, usage = data["choices"][0], data.get("usage") or {}
        read, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
        if data.get("system_fingerprint") == "fp_ollama":
            # This door of Ollama's cuts a long prompt silently; its own API can be told not to.
            self._is_ollama = True
            again = self._ollama(messages, tools, schema)
            return Reply(again.text, again.calls, read + again.input_tokens, written + again.output_tokens, again.cut)
        if _SMALLEST_CUT <= read < sum(len(" ".join(each.text.split())) for each in messages) / _CUT_CHARACTERS:
            raise Overflow(read)
        return _reply(choice["message"], read, written, choice.get("finish_reason"))

    def _ollama(self, messages: Sequence[Message], tools: Sequence[Json], schema: Json | None) -> Reply:
        options = {"num_ctx": self._model.context_tokens or OLLAMA_WINDOW, "num_predict": self._model.output_tokens}
        body = self._body(messages, tools) | {"stream": False, "truncate": False, "shift": False, "options": options}
        if schema:
            body |= {"format": schema, "options": options | {"temperature": 0}}
        data = self._post(f"{self._url.removesuffix('/v1')}/api/chat", body)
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

    def _post(self, url: str, body: Json) -> Any:
        response = self._request(url, json.dumps(body))
        if response.is_success:
            return response.json()
        status, text = response.status_code, response.text.replace(self._key, "[key]") if self._key else response.text
        if status != 429 and _OVERFLOW.search(text):
            window = _WINDOW.search(text)
            raise Overflow(int(window[1]) if window else None)
        if "max_completion_tokens" in text and "max_tokens" in body:
            self._length_field = "max_completion_tokens"
            body[self._length_field] = body.pop("max_tokens")
            return self._post(url, body)
        if "temperature" in text and body.pop("temperature", None) is not None:  # Reasoning models take none.
            return self._post(url, body)
        is_optional = not body.keys().isdisjoint(("tools", "response_format", "format"))
        if is_optional and status in (400, 422, 500) and re.search(r"tool|format|schema|grammar", text):
            raise Unsupported
        raise Unavailable(f"its server answered {status}: {' '.join(text.split())[:200]}")

    def _request(self, url: str, content: str, retries: int = RETRIES) -> httpx2.Response:
        pause = _FIRST_PAUSE_SECONDS * 2.0 ** (RETRIES - retries)
        try:
            response = self._client.post(url, content=content)
        except httpx2.ReadTimeout:
            raise Unavailable("its server did not answer in time") from None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            if not retries:
                raise Unavailable(f"no server answers at {urlsplit(url).netloc.rpartition('@')[2]}") from None
        else:
            pause = int(asked) if (asked := response.headers.get("Retry-After", "")).isdecimal() else pause
            if response.status_code not in _PASSING or not retries or pause > _LONGEST_PAUSE_SECONDS:
                return response
        time.sleep(pause)
        return self._request(url, content, retries - 1)


def _reply(message: Json, read: int, written: int, stop: str | None) -> Reply:
    calls = []
    for each in message.get("tool_calls") or ():
        given = each["function"].get("arguments") or {}
        arguments = given if isinstance(given, dict) else json_object(str(given))
        calls.append(Call(str(each.get("id") or os.urandom(5).hex()[:9]), str(each["function"].get("name")), arguments))
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return Reply(text, tuple(calls), read, written, cut=stop == "length")
