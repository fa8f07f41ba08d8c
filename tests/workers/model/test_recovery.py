"""Calls as small models write them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.workers.model.recovery import json_object, written_calls

TOOLS = ("read", "write")
READ = [("read", {"path": "a.py"})]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('<tool_call>\n{"name": "read", "arguments": {"path": "a.py"}}\n</tool_call>', READ),
        ('I will look.\n```json\n{"name": "read", "parameters": {"path": "a.py",},}\n```', READ),
        ("{'tool': 'read', 'args': {'path': 'a.py'}}", READ),
        ('[TOOL_CALLS][{"name": "read", "arguments": "{\\"path\\": \\"a.py\\"}"}]', READ),
        ("<tool_call><function=read>\n<parameter=path>\na.py\n</parameter>\n</tool_call>", READ),
        ('<invoke name="read"><parameter name="path">a.py</parameter></invoke>' * 2, READ * 2),
        ('<function=read>{"path": "a.py"}</function>', READ),
        ("<read>\n<path>a.py</path>\n</read>", READ),
        ('[read(path="a.py")]', READ),
        ('{"name": "write", "arguments": {"path": "a.py", "content": "x = {}\\ny', [("write", None)]),
        ("<function=write><parameter=path>a.py</parameter><parameter=content>half", [("write", None)]),
        ('You could read(path) it. {"name": "shop", "version": 1}', []),
    ],
)
def test_written_calls(text, calls):
    assert [(each.name, each.arguments) for each in written_calls(text, TOOLS)] == calls


PIECES = ['{"name": "read", "arguments": ', "<function=read>", "<parameter=path>", "<read>", "</read>", ",}", ",]"]
NOISE = st.lists(st.sampled_from([*PIECES, *"{}[]\"'\\\n(),:", "read("]) | st.text(max_size=3)).map("".join)


@settings(max_examples=600)
@given(NOISE)
def test_any_text_gives_calls_that_can_be_sent(text):
    for each in written_calls(text, TOOLS):
        assert each.name in TOOLS and isinstance(json.loads(str(each))["arguments"], dict | None)


@pytest.mark.parametrize("start", ["<read>", "<function=read>", '{"name": "read", "arguments": '])
@pytest.mark.parametrize("stutter", ["\n", "<read>", "<path>", "<parameter=path>", '\\"'])
def test_a_model_that_is_stuck_gives_no_arguments(start, stutter):
    """At this length, a pattern that scanned the rest again at each repeat would never finish."""
    assert not any(each.arguments for each in written_calls(start + stutter * 300_000 + "}</read>", TOOLS))


@given(st.dictionaries(st.text(), NOISE))
def test_good_arguments_come_through_unchanged(arguments):
    assert json_object(json.dumps(arguments)) == arguments
    (found,) = written_calls(json.dumps({"name": "write", "arguments": arguments}), TOOLS)
    assert (found.name, found.arguments) == ("write", arguments)
