from pathlib import Path

import pytest

from needle.agents.conversation import Conversation
from needle.agents.request import Request

LOCATE, TRACE, TESTS = "locate.implementation", "trace.state-flow", "tests.relevant"


def need(route, name="total", **more):
    return Request.parse({"route": route, "subject": name, **more})


@pytest.mark.parametrize(
    ("first", "missing", "second", "relation"),
    [
        (need(LOCATE), (), need(LOCATE, task="in other words"), "repeat"),
        (need(TRACE), (), need(LOCATE, required=[{"kind": "runtime_flow"}]), "repeat"),
        (need(LOCATE), ("focused_tests",), need(TESTS), "residual"),
        (need(LOCATE), (), need(TRACE), "extension"),
        (need(LOCATE), (), need(TESTS), "overlap"),
        (need(LOCATE, preferred=[]), (), need(TESTS), "independent"),
        (need(LOCATE), (), need(LOCATE, "count"), "independent"),
        (need(LOCATE), (), need(LOCATE, world={"platform": "windows"}), "incompatible"),
    ],
)
def test_relations(first, missing, second, relation):
    conversation = Conversation()
    conversation.enter(Path("a"), first).missing = missing
    assert conversation.enter(Path("b"), first).step.relation == "independent"
    step = conversation.enter(Path("a"), second).step
    assert (step.ordinal, step.relation) == (3, relation)
