"""`needle hook`. Its status is always 0: to a host, 2 means "do not stop", which a fault would repeat for ever."""

import argparse
import json
import sys

from needle.agents.hook import MAX_EVENT_BYTES, respond


def add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--cache-only", action="store_true", help="answer from stored proofs or not at all")


def arrange(words: list[str]) -> list[str]:
    return [word for word in words if word in ("-h", "--help", "--cache-only")]


def run(name: str, arguments: argparse.Namespace) -> int:
    reply = {}
    try:
        with open(0, "rb", closefd=False) as stream:
            event = json.loads(stream.read(MAX_EVENT_BYTES).decode("utf-8-sig", "replace"))
    except (OSError, ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        expected = f"the host's event, a JSON object of at most {MAX_EVENT_BYTES >> 20} MiB"
        print(f"needle: hook expects {expected}, on standard input", file=sys.stderr)
    else:
        try:
            reply = respond(event, cache_only=arguments.cache_only)
        except Exception as error:
            reply = {"systemMessage": f"Needle could not answer: {str(error)[:300]}"}
    print(json.dumps(reply))
    return 0
