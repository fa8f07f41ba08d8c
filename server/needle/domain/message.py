"""The limits on a JSON-RPC message, checked on its bytes: decoding a million small values would take gigabytes."""

import json
import re

MAX_BYTES = 64 << 20
MAX_VALUES = 100_000
TOO_LONG = f"a message is limited to {MAX_BYTES >> 20} MiB"
EDGE_BYTES = 300

_CROWD = re.compile(rb'(?:(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]){%d}+' % MAX_VALUES)
_ID = rb'"id"\s*:\s*(0|[1-9]\d{0,18}|"[\w.:-]*")\s*'
_LEADING_ID, _TRAILING_ID = re.compile(rb"\s*\{[^{]*?" + _ID + b","), re.compile(_ID + rb"[^{}]*\}\s*\Z")


def excess(message: bytes) -> str | None:
    """The limit that a message is past."""
    if len(message) > MAX_BYTES:
        return TOO_LONG
    if len(message) > MAX_VALUES and _CROWD.match(message):
        return f"a message is limited to {MAX_VALUES:,} values"
    return None


def request_id(start: bytes, end: bytes) -> int | str | None:
    """The id of a request that is not decoded, from its two ends: it stands before the parameters or after them."""
    found = _LEADING_ID.match(start[:EDGE_BYTES]) or _TRAILING_ID.search(end[-EDGE_BYTES:])
    return json.loads(found[1]) if found else None
