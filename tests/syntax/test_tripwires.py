"""Python's own parser is the oracle for where a tripwire lands. Other languages are run in tests/changes."""

import ast
import asyncio.tasks
import functools
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from needle.syntax.languages import language_of
from needle.syntax.tripwires import trap_calls

SOURCES = [
    *(Path(module.__file__).read_bytes() for module in (functools, asyncio.tasks)),
    b"def one(): return 1\nclass A:\n\tdef two(self,\n\t\tx):\n\t\t# Why.\n\t\tif x: pass\ndef three(): 'Doc.'\n",
]


def functions(data):
    return [node for node in ast.walk(ast.parse(data)) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]


@given(st.sampled_from(SOURCES), st.data())
def test_the_function_that_holds_a_row_fails_first_and_keeps_its_docstring(source, data):
    before = functions(source)
    chosen = data.draw(st.sampled_from(before))
    after = functions(trap_calls(language_of("a.py"), source, [chosen.lineno - 1]))
    assert list(map(ast.get_docstring, after)) == list(map(ast.get_docstring, before))
    body = after[before.index(chosen)].body
    assert "tripwire" in ast.unparse(body[ast.get_docstring(chosen) is not None])


def test_an_arrow_function_without_a_block_gets_one():
    trapped = trap_calls(language_of("a.js"), b"const f = (x) => x ?? 1;\nconst g = () => 2;\n", [0]).decode()
    assert trapped.endswith("return (x ?? 1) };\nconst g = () => 2;\n")
