"""A model server that follows a script, in the dialects of OpenAI, Ollama and the Responses API.

It is as strict as real servers about what it is sent. It proves nothing about a model's quality.
"""

import json
import os
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomlkit


@dataclass
class Call:
    """`arguments` is a dict, or a string to be sent as it is."""

    name: str
    arguments: object
    namespace: str | None = None


def call(tool, /, **arguments):
    return Call(tool, arguments)


@dataclass
class Raw:
    """A response to be sent as it is."""

    status: int
    body: object = "failed"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def text(self):
        """Every string that the model would read."""
        return "\n".join(_strings([self.body.get("instructions"), self.messages]))

    @property
    def last(self):
        return "\n".join(_strings(self.messages[-1]))

    @property
    def tools(self):
        return [tool.get("function", tool).get("name") for tool in self.body.get("tools") or []]

    @property
    def tokens(self):
        return len(json.dumps([self.messages, self.body.get("tools")])) // 4


class ScriptedModel:
    """Each request takes the next step of `script`, and after that `otherwise`.

    A step is text, a `Call`, a list of those, a dict (sent as JSON text), a `Raw`, or a function from
    the `Request` to one of them, which may block.
    """

    def __init__(self, *script, otherwise="I have nothing to add.", window=None, tools=True):
        self.script, self.otherwise, self.window, self.tools = list(script), otherwise, window, tools
        self.requests = []
        self.tokens = 0
        self.closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def entry(self, provider="openai", **more):
        """This server as a `[[models]]` table."""
        url = self.url if provider == "ollama" else f"{self.url}/v1"
        return {"provider": provider, "model": "scripted", "base_url": url, **more}

    def hang(self, request):
        """A step that never answers."""
        self.closed.wait()
        return Raw(503)

    def close(self):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def answer(self, request):
        self.requests.append(request)
        if refusal := self._refusal(request):
            return refusal
        step = self.script.pop(0) if self.script else self.otherwise
        step = step(request) if callable(step) else step
        if isinstance(step, Raw):
            return step
        parts = step if isinstance(step, list) else [json.dumps(step) if isinstance(step, dict) else step]
        text = "".join(part for part in parts if isinstance(part, str))
        calls = {f"call_{len(self.requests)}_{n}": part for n, part in enumerate(parts) if isinstance(part, Call)}
        spent = request.tokens, 1 + len(repr(parts)) // 4
        self.tokens += sum(spent)
        return Raw(200, _DIALECTS[request.path](text, calls, *spent))

    def _refusal(self, request):
        if request.path not in _DIALECTS:
            return Raw(404)
        if request.tools and not self.tools:
            return Raw(400, {"error": "scripted does not support tools"})
        if self.window and request.tokens > self.window:
            error = {"message": "the request exceeds the available context size", "n_ctx": self.window}
            return Raw(400, {"error": error})
        if request.path == "/v1/chat/completions":
            calls = [each for message in request.messages for each in message.get("tool_calls") or []]
            answered = [message["tool_call_id"] for message in request.messages if message["role"] == "tool"]
            if [each["id"] for each in calls] != answered:
                return Raw(400, {"error": "a call is parted from its result"})
            try:
                [json.loads(each["function"]["arguments"]).keys() for each in calls]
            except (ValueError, TypeError, AttributeError):
                return Raw(500, {"error": "a broken call was sent back"})
        return None


def configure(*models, **limits):
    """Write the test's `config.toml`. A model is a `ScriptedModel` or a table."""
    tables = [model if isinstance(model, dict) else model.entry() for model in models]
    Path(os.environ["NEEDLE_CONFIG"]).write_text(tomlkit.dumps({"models": tables, "limits": limits}))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _encoded(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _completion(text, calls, read, written):
    made = [
        {"id": key, "type": "function", "function": {"name": each.name, "arguments": _encoded(each.arguments)}}
        for key, each in calls.items()
    ]
    message = {"role": "assistant", "content": text or None, "tool_calls": made or None}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if made else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _ollama(text, calls, read, written):
    made = [{"function": {"name": each.name, "arguments": each.arguments}} for each in calls.values()]
    message = {"role": "assistant", "content": text, "tool_calls": made}
    return {"message": message, "done": True, "done_reason": "stop", "prompt_eval_count": read, "eval_count": written}


def _responses(text, calls, read, written):
    items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}] * bool(text)
    for key, each in calls.items():
        item = {"type": "function_call", "call_id": key, "name": each.name, "arguments": _encoded(each.arguments)}
        items.append(item | ({"namespace": each.namespace} if each.namespace else {}))
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    events = [
        {"type": "response.created", "response": {"id": "response"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": "response", "usage": usage}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


_DIALECTS = {"/v1/chat/completions": _completion, "/api/chat": _ollama, "/v1/responses": _responses}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        raw = self.server.model.answer(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        data, is_text = _encoded(raw.body).encode(), isinstance(raw.body, str)
        kind = "text/event-stream" if is_text else "application/json"
        try:
            self.send_response(raw.status)
            for name, value in {"Content-Type": kind, "Content-Length": len(data), **raw.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except OSError:  # The client was cancelled.
            pass

    def log_message(self, *_):
        pass
