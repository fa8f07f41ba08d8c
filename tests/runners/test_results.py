"""The readers of reports. What real runners print is read in tests/changes/test_runners.py."""

import io
import json
import unittest

import pytest
from hypothesis import given
from hypothesis import strategies as st

from needle.changes.score import score_of
from needle.runners import results
from needle.runners.failure import MAX_LINES, summarize
from needle.runners.process import Completed

READERS = [results.junit, results.unittest, results.cargo, results.go, results.jest, results.mocha, results.tap]
PIECES = [
    *("\n", " ", "    ", " ... ", "ok", "FAILED", "ignored", "(", ")", "::", "a.b", "\0", "\ud800", "[" * 2000),
    *("=" * 70 + "\n", "-" * 70 + "\n", "FAIL: ", "ERROR: ", "test_a (m.C.test_a)", "Ran 1 test", "skipped 'x'"),
    *("     Running unittests src/lib.rs (t/x-1f)\n", "test a", "---- a stdout ----\n", "\nfailures:\n"),
    *("# Subtest: ", "ok 1 - ", "not ok 1 - ", " # SKIP", "exitCode: 1", "FAIL\tp [build failed]", '["fail",', "]"),
    *("<testcase ", 'classname="a.B" ', 'name="x" ', "/>", ">", "<failure/>", "</testcase>", 'File "a.py", line 1'),
]
KEYS = ["Action", "Package", "Test", "Output", "testResults", "assertionResults", "ancestorTitles", "status", "name"]
VALUES = st.recursive(
    st.sampled_from([None, 1, "pass", "fail", "failed", "passed", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)
REPORTS = st.lists(st.sampled_from(PIECES) | VALUES.map(json.dumps) | st.text(max_size=5), max_size=40).map("".join)


@pytest.mark.parametrize("read", READERS)
@given(report=REPORTS | VALUES.map(json.dumps))
def test_no_report_makes_a_reader_raise(read, report):
    for case in read(report):
        assert case.outcome in ("passed", "failed", "skipped")
        assert all(isinstance(text, str) for text in (case.home, case.detail, *case.titles))


@given(REPORTS)
def test_a_summary_is_a_few_printable_lines(detail):
    lines = summarize(detail, lambda name: name, None).message.split("\n")
    assert len(lines) <= MAX_LINES and all(line.replace("\t", "").isprintable() for line in lines)


COUNTS = [
    *(
        "\n",
        " ",
        ", ",
        "/",
        " of ",
        ": ",
        "=",
        "0",
        "7",
        "9" * 20,
        "\u0663",
        "\x1b[32m",
        " passed",
        " failed",
        " in 1s",
    ),
    *("Ran 3 tests in 0s\n\nOK", " (skipped=", "test result: ok. ", "; ", "--- PASS: ", "# pass ", "# fail "),
]


@given(st.lists(st.sampled_from(COUNTS) | REPORTS, max_size=12).map("".join), st.integers(0, 1))
def test_any_output_has_a_score_and_a_failed_command_is_never_clean(output, status):
    score = score_of(Completed(status, output))
    assert score.passed >= 0 and not (status and score.is_clean)


BEHAVIOURS = {
    "passed": lambda test: None,
    "failed": lambda test: test.fail("no"),
    "failed error": lambda test: 1 / 0,
    "skipped": lambda test: test.skipTest("why"),
    "failed subtest": lambda test: fail_in_subtest(test),
}


def fail_in_subtest(test):
    with test.subTest(value="(a.b) ... ok"):
        test.fail()


@given(
    st.lists(
        st.tuples(st.sampled_from(list(BEHAVIOURS)), st.sampled_from(["", "ok\n", "FAIL", "a\nb ... "]), st.booleans())
    )
)
def test_unittest_is_read_rightly_whatever_its_tests_print(tests):
    stream, methods = io.StringIO(), {"__module__": "pack.module"}
    for number, (behaviour, noise, has_docstring) in enumerate(tests):

        def method(test, behaviour=behaviour, noise=noise):
            stream.write(noise)
            BEHAVIOURS[behaviour](test)

        methods[f"test_{number}"] = method
        method.__doc__ = "It does (something)." if has_docstring else None
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(type("Group", (unittest.TestCase,), methods))
    unittest.TextTestRunner(stream, verbosity=2).run(suite)
    expected = {("Group", f"test_{number}"): test[0].split()[0] for number, test in enumerate(tests)}
    assert {case.titles: case.outcome for case in results.unittest(stream.getvalue())} == expected


def test_a_go_test_that_never_ends_has_failed():
    events = [{"Action": "run", "Package": "p", "Test": "TestA"}, {"Action": "pass", "Package": "p"}]
    assert [case.outcome for case in results.go("\n".join(map(json.dumps, events)))] == ["failed"]
