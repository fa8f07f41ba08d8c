"""The `needle` command. A subcommand's module is imported only when it is called."""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

from needle import __version__

# name: (module in this package, summary). The module has `add_arguments(parser, name)` and `run(name, arguments)`.
COMMANDS = {
    "locate": ("needs", "show where something is implemented"),
    "trace": ("needs", "show how a value or a call flows"),
    "tests": ("needs", "show the tests that cover something, and how to run them"),
    "verify": ("change", "test a diff, or the uncommitted edits, in a disposable checkout"),
    "change": ("change", "prepare, verify, show, apply, undo, discard or list changes"),
    "trust": ("trust", "let Needle run this repository's tests"),
    "build": ("build", "have a model write a program from a spec, until enough tests pass"),
    "cache": ("cache", "list, show or drop stored proofs"),
    "doctor": ("doctor", "say what works here, and how to mend the rest"),
    "lsp": ("lsp", "serve an editor on standard input and output"),
    "mcp": ("mcp", "serve a coding agent on standard input and output"),
    "hook": ("hook", "answer an agent's @@need marker, as its SessionStart and Stop hook"),
    "run": ("run", "give Codex a task, and answer its needs as it works"),
    "setup": ("setup", "add Needle to an agent's configuration, or remove it"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_one_line(message)}\n")


def main() -> NoReturn:
    # Importing makes many objects and no garbage.
    gc.set_threshold(50_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 141
    gc.freeze()  # Nothing needs collecting on the way out.
    sys.exit(status)


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        return _explain(words)
    name, (module_name, summary) = words[0], COMMANDS[words[0]]
    # In a shared environment, diskcache would import Django, and pydantic would run other packages' plugins.
    sys.modules["django"] = None  # type: ignore[assignment]
    if name != "run":  # Whose agent inherits the environment.
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    module = importlib.import_module(f"needle.cli.{module_name}")
    parser = Parser(prog=f"needle {name}", description=summary, allow_abbrev=False)
    module.add_arguments(parser, name)
    arguments = parser.parse_args(getattr(module, "arrange", list)(words[1:]))
    try:
        return int(module.run(name, arguments))
    except Exception as error:  # The classes are imported late, so that a command that needs no engine is quick.
        from needle.domain.job import WorkerFailed
        from needle.domain.model import UsageError

        if not isinstance(error, UsageError | WorkerFailed):
            raise
        print(f"needle: {_one_line(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1


def _explain(words: list[str]) -> int:
    parser = Parser(prog="needle", description="Checked answers about code, and patches tested before they land.")
    parser.add_argument("--version", action="version", version=f"needle {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if words:
        parser.parse_args(words)
    parser.print_help(sys.stderr)
    return 2


def _one_line(message: str) -> str:
    from needle.domain.model import printable

    return printable(message[:600])
