"""A model server's HTTP door: retries, a bound on the reply, and what its refusals mean."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import tenacity

from needle.workers.model.chat import Json, Overflow, Unavailable, Unsupported

RETRIES = 2
REPLY_SECONDS = 900
MAX_REPLY_BYTES = 4 << 20

_BACKOFF, _LONGEST_PAUSE_SECONDS = tenacity.wait_exponential(0.25), 20
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_OVERFLOW = re.compile(r"context[ _](length|size|window)|n_ctx|(prompt|input) (is )?too long|too many tokens", re.I)
_WINDOW = re.compile(r"""(?:n_ctx["']?:|maximum context length is|context size \(|length of only)\s*(\d+)""")


@dataclass
class _Failure(Exception):
    """A request that got no reply, with the status 0, or one that was refused. `pause` is its Retry-After."""

    status: int
    text: str
    pause: int | None = None

    @property
    def may_pass(self) -> bool:
        return self.status in (0, *_PASSING) and (self.pause or 0) <= _LONGEST_PAUSE_SECONDS


def _pause(state: tenacity.RetryCallState) -> float:
    failure = state.outcome and state.outcome.exception()
    return failure.pause if isinstance(failure, _Failure) and failure.pause is not None else _BACKOFF(state)


class Endpoint:
    """Plain HTTP, since vendors' libraries send keys from the environment, and Ollama's cannot forbid a cut."""

    def __init__(self, url: str, key: str | None, seconds: float) -> None:
        self._key = key
        self._client = httpx2.Client(
            headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx2.Timeout(min(seconds, REPLY_SECONDS), connect=5),
            trust_env=urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )
        self._has_max_tokens = True

    def post(self, url: str, body: Json) -> Any:
        """The reply's JSON. Raises `Overflow`, `Unsupported` or `Unavailable` for a refusal."""
        if "max_tokens" in body and not self._has_max_tokens:
            body["max_completion_tokens"] = body.pop("max_tokens")
        try:
            return json.loads(self._send(url, json.dumps(body)))
        except _Failure as failure:
            status, text = failure.status, failure.text.replace(self._key, "[key]") if self._key else failure.text
        if not status:
            raise Unavailable(f"no server answers at {urlsplit(url).netloc.rpartition('@')[2]}")
        if status != 429 and _OVERFLOW.search(text):
            window = _WINDOW.search(text)
            raise Overflow(int(window[1]) if window else None)
        if "max_completion_tokens" in text and "max_tokens" in body:
            self._has_max_tokens = False
            return self.post(url, body)
        if "temperature" in text and body.pop("temperature", None) is not None:  # Reasoning models take none.
            return self.post(url, body)
        is_optional = not body.keys().isdisjoint(("tools", "response_format", "format"))
        if is_optional and status in (400, 422, 500) and re.search(r"tool|format|schema|grammar", text):
            raise Unsupported
        raise Unavailable(f"its server answered {status}: {' '.join(text.split())[:200]}")

    def close(self) -> None:
        self._client.close()

    @tenacity.retry(
        retry=tenacity.retry_if_exception(lambda error: isinstance(error, _Failure) and error.may_pass),
        stop=tenacity.stop_after_attempt(1 + RETRIES),
        wait=_pause,
        reraise=True,
    )
    def _send(self, url: str, content: str) -> str:
        data = bytearray()
        try:
            with self._client.stream("POST", url, content=content) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise Unavailable(f"its reply is longer than the limit of {MAX_REPLY_BYTES >> 20} MiB")
        except httpx2.ReadTimeout:
            raise Unavailable("its server did not answer in time") from None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise _Failure(0, "") from None
        text, pause = data.decode(errors="replace"), response.headers.get("Retry-After", "")
        if not response.is_success:
            raise _Failure(response.status_code, text, int(pause) if pause.isdecimal() else None)
        return text
