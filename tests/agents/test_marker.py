import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.agents.marker import EXAMPLE, Malformed, is_marker, parse
from needle.agents.request import Request
from needle.domain.need import Obligation, Route, SubjectKind

FULL = """\
@@need
@route trace.state-flow
@subject cli-option:"--retries"
@require runtime-flow scenario=default
@prefer focused-tests
@coordination continue-working

Follow --retries to the HTTP call.
@@end"""


def marker(*lines):
    return "\n".join(["@@need", *lines, "@@end"])


def test_a_marker_compiles_to_the_need_that_mcp_would_ask():
    request = parse(FULL)
    assert request.id == Request.parse({"route": "trace.state-flow", "subject": {"name": "--retries"}}).id
    assert (request.task, request.coordination) == ("Follow --retries to the HTTP call.", "continue_working")
    assert parse(EXAMPLE).coordination == "wait_response"


@pytest.mark.parametrize(
    "typed",
    [FULL.replace("\n", "\r\n"), f"\ufeff\n {FULL}\n\n", f"```text\n{FULL}\n```\n", FULL.replace("\n", "  \n\t")],
)
def test_spacing_and_a_fence_change_nothing(typed):
    assert parse(typed) == parse(FULL)


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("total", ("total", "symbol", None)),
        ("Config::parse path=src", ("Config::parse", "symbol", "src")),
        ("symbol:Config::parse", ("Config::parse", "symbol", None)),
        ("tests/test_cart.py::test_total", ("tests/test_cart.py::test_total", "test", None)),
        ("configuration-key: 'log.level'", ("log.level", "configuration_key", None)),
        (r'behavior:"says \"no\"" path="my app"', ('says "no"', "behavior", "my app")),
    ],
)
def test_subjects(written, subject):
    found = parse(marker("@route tests.relevant", f"@subject {written}")).subject
    assert (found.name, found.kind, found.path) == subject


@pytest.mark.parametrize("message", ["", "Done.", f"You could write:\n{FULL}", "@@needle", "@@ -1,2 +1,2 @@"])
def test_other_messages_are_no_marker(message):
    assert not is_marker(message)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (FULL.removesuffix("@@end"), "@@end is missing"),
        (f"{FULL}\nThanks", "text follows @@end"),
        (f"{FULL}\n{FULL}", "one marker"),
        (marker("@subject total"), "@route is missing"),
        (marker("@route tests.relevant", "@subject a", "@subject b"), "@subject stands twice"),
        (marker("@route find", "@subject a"), "locate.implementation"),
        (marker("@route tests.relevant", '@subject class:"A"'), "'cli-option'"),
        (marker("@route tests.relevant", '@subject symbol:"A'), 'KIND:"NAME"'),
        (marker("@rout tests.relevant"), "none of @route"),
        (FULL.replace("scenario=default", "polarity=negative"), "'positive'"),
        (FULL.replace("Follow", "x" * 20_000), "longer than"),
    ],
)
def test_a_malformed_marker_names_its_fault(message, cause):
    with pytest.raises(Malformed, match=cause):
        parse(message)


def test_another_world_is_a_bypass_and_this_one_is_not():
    assert parse(FULL.replace("@prefer", "@world source=current features=default\n@prefer")).refusal() is None
    assert parse(FULL.replace("@prefer", "@world platform=windows\n@prefer")).refusal().status == "bypass"


WORDS = st.sampled_from([*FULL.split(), "@world", "@constraint", "@", "```", "path=", '"', "\\", "::", '"\\ud800"'])
LINES = st.sampled_from(FULL.split("\n")[1:-1]) | st.lists(WORDS | st.text(max_size=4), max_size=4).map(" ".join)


@settings(max_examples=600)
@given(st.text() | st.lists(LINES, max_size=8).map(lambda lines: marker(*lines)))
def test_any_text_gives_a_need_or_a_clear_error(message):
    try:
        request = parse(message)
    except Malformed as error:
        assert 0 < len(str(error)) < 400 and "\n" not in str(error)
    else:
        assert request.id and is_marker(message)


@given(
    st.sampled_from(Route),
    st.sampled_from(SubjectKind),
    st.text(min_size=1, max_size=40).filter(lambda name: name.strip()),
    st.lists(st.sampled_from(Obligation), min_size=1),
)
def test_every_need_can_be_written(route, kind, name, required):
    wants = [f"@require {each.replace('_', '-')}" for each in required]
    written = marker(f"@route {route}", f"@subject {kind.replace('_', '-')}:{json.dumps(name)}", *wants)
    asked = {"route": route, "subject": {"name": name, "kind": kind}, "required": [{"kind": k} for k in required]}
    assert parse(written) == Request.parse(asked)
