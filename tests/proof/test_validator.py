"""A worker that lies gets nothing through."""

import pytest

from needle.domain.answer import Basis, Role
from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome
from needle.proof.proposal import Pick, Proposal
from needle.proof.validator import requote, validate
from tests.views import find, view_of

FILES = """
    //- cart.py
    # total is the sum
    def total(items):
        return sum(items)
    def pay(items):
        amount = total(items)
        return amount
    def other():
        return stray
    //- tests/test_cart.py
    def helper():
        return total([])
    def test_through_helper():
        assert helper() == 0
    def test_other():
        assert other()  # not total
"""
LOCATION, FLOW, TESTS = Obligation


def pick(path, line, name, after=None, basis=Basis.RESOLVED):
    return Pick(path, line, name, Role.PRIMARY, basis, after)


def judged(obligation, *picks, subject="total"):
    return validate(view_of(FILES), Subject.parse({"name": subject}), obligation, Proposal(Outcome.FOUND, picks=picks))


CALL = pick("cart.py", 5, "total")


@pytest.mark.parametrize(
    ("obligation", "lie", "reason"),
    [
        (LOCATION, pick("cart.py", 1, "total"), "not in the code"),
        (LOCATION, CALL, "no definition"),
        (LOCATION, pick("cart.py", 4, "pay"), "does not refer"),
        (LOCATION, pick("cart.py", 99, "total"), "not in the code"),
        (LOCATION, pick("cart.py", 0, "total"), "does not refer"),
        (LOCATION, pick("gone.py", 1, "total"), "not a file of this repository"),
        (LOCATION, pick("../cart.py", 2, "total"), "not a file of this repository"),
        (FLOW, pick("cart.py", 8, "stray", CALL), "no reference"),
        (FLOW, pick("cart.py", 8, "stray"), "does not refer"),
        (TESTS, pick("tests/test_cart.py", 1, "helper", pick("tests/test_cart.py", 2, "total")), "no test"),
        (TESTS, pick("tests/test_cart.py", 5, "test_other"), "does not refer"),
    ],
)
def test_lies_are_rejected(obligation, lie, reason):
    finding = judged(obligation, lie)
    assert (finding.outcome, finding.claims) == (Outcome.REJECTED, ())
    assert reason in finding.reason


@pytest.mark.parametrize(
    ("obligation", "truth", "text"),
    [
        (LOCATION, pick("cart.py", 2, "total"), "def total(items):\n    return sum(items)"),
        (FLOW, pick("cart.py", 6, "amount", CALL), "    return amount"),
        (
            TESTS,
            pick("tests/test_cart.py", 3, "test_through_helper", pick("tests/test_cart.py", 2, "total")),
            "def test_through_helper():\n    assert helper() == 0",
        ),
    ],
)
def test_the_validator_quotes_what_is_true(obligation, truth, text):
    assert [claim.quote.text for claim in judged(obligation, truth).claims] == [text]


def test_a_model_may_choose_any_real_definition():
    def outcome(line, name):
        return judged(LOCATION, pick("cart.py", line, name, basis=Basis.MODEL), subject="takes the money").outcome

    assert (outcome(4, "pay"), outcome(5, "total")) == (Outcome.FOUND, Outcome.REJECTED)


@pytest.mark.parametrize("files", [{"a.zig": "pub const total = 1;"}, {"a.js": "total=1;" * 2000}])
def test_nothing_is_absent_beside_a_file_that_may_have_it(files):
    finding = find(files, "total")
    assert finding.outcome is Outcome.UNDECIDED
    assert next(iter(files)) in finding.reason


def test_a_quote_follows_its_lines():
    old = judged(FLOW, CALL).claims[0].quote
    moved = requote(view_of(FILES.replace("    def pay", "    # total(items)\n\n    def pay")), old)
    assert (moved.focus, moved.digest) == (old.focus + 2, old.digest)
    assert requote(view_of(FILES.replace("pay(items)", "pay(items, tip)")), old).digest != old.digest
