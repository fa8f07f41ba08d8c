"""Code that fails when it is run. A test that passes on a patch and fails on its tripwires has run the patch."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from needle.syntax.grammar import parse
from needle.syntax.languages import Language

# It is put together at run time, so that a quoted line of source does not hold it.
SIGN = "needle-tripwire"


@dataclass(frozen=True)
class Tripwire:
    """`call` starts a function's body. `load` ends a file, where the language runs a file by loading it."""

    call: str
    load: str | None = None


_SUM = '"needle" + "-tripwire"'
_JOINED = 'concat!("needle", "-tripwire")'
_THROW = f"if (globalThis) throw new Error({_SUM});"
TRIPWIRES = {
    "python": Tripwire(f"raise BaseException({_SUM})", f"raise BaseException({_SUM})"),
    "javascript": Tripwire(_THROW, _THROW),
    "go": Tripwire(f"if true {{ panic({_SUM}) }};", f"func init() {{ panic({_SUM}) }}"),
    "rust": Tripwire(f'if true {{ ::core::panic!("{{}}", {_JOINED}); }}', f"compile_error!({_JOINED});"),
    "ruby": Tripwire(f"raise Exception, {_SUM};", f"raise Exception, {_SUM}"),
    "java": Tripwire(f"if (true) throw new Error({_SUM});"),
    "csharp": Tripwire(f"System.Environment.FailFast({_SUM});"),
    "c": Tripwire("__builtin_trap();"),
}
_FUNCTIONS = ("function", "method", "func_literal", "constructor_declaration")


def trap_calls(language: Language, data: bytes, rows: Sequence[int]) -> bytes | None:
    """The file with a tripwire in each function that holds one of the sorted rows; None where none does."""
    statement = TRIPWIRES[language.family].call.encode()
    bodies = _bodies(parse(language, data).tree.root_node, rows)
    insertions = sorted((each for body in bodies for each in _insertions(body, data, statement)), key=lambda e: e[0])
    pieces, done = [], 0
    for at, text in insertions:
        pieces += [data[done:at], text]
        done = at
    return b"".join([*pieces, data[done:]]) if pieces else None


def trap_loading(language: Language, data: bytes) -> bytes | None:
    statement = TRIPWIRES[language.family].load
    return b"%b\n%b\n" % (data, statement.encode()) if statement else None


def _bodies(root: Node, rows: Sequence[int]) -> list[Node]:
    """A row belongs to the innermost function around it, and on that one's first or last row to the next one too."""
    functions, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        inside = rows[bisect.bisect_left(rows, node.start_point.row) : bisect.bisect_right(rows, node.end_point.row)]
        if inside:
            waiting += node.named_children
            if any(word in node.type for word in _FUNCTIONS) and (body := node.child_by_field_name("body")):
                functions.append((node, body, inside))
    bodies, taken = [], set[int]()
    for node, body, inside in reversed(functions):
        if not taken.issuperset(inside):
            bodies.append(body)
        shares_last_row = body.child_count and body.children[-1].type == "}"
        taken.update(range(node.start_point.row + 1, node.end_point.row + (not shares_last_row)))
    return bodies


def _insertions(body: Node, data: bytes, statement: bytes) -> Iterator[tuple[int, bytes]]:
    start = body.start_byte
    if data[start : start + 1] == b"{" and body.children[0].type == "{":
        first = next((child for child in body.named_children if "comment" not in child.type), None)
        # A constructor's call to its parent comes before all else.
        yield first.end_byte if first and "constructor_invocation" in first.type else start + 1, statement
    elif body.parent and body.parent.type == "arrow_function":
        yield from ((start, b"{ %b return (" % statement), (body.end_byte, b") }"))
    elif body.type == "block" and body.child_count and _is_docstring(body.children[0]):
        yield body.children[0].end_byte, b"; " + statement
    elif body.type in ("block", "body_statement"):
        indent = data[data.rfind(b"\n", 0, start) + 1 : start]
        yield start, statement + (b"; " if indent.strip() else b"\n" + indent)


def _is_docstring(statement: Node) -> bool:
    """It may hold the function's tests, so it stays first."""
    return "string" in (statement.type, *(child.type for child in statement.children[:1]))
