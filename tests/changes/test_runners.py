"""One story, told with each real runner: a failure from before, a harmless edit, a break, and untested code."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.changes.verifying import expect, verify, with_python
from tests.project import require

MODULES = Path(__file__).parents[1] / "runners/node_modules"

PYTHON = """
    //- calc/__init__.py
    //- calc/sums.py
    def add(a, b):
        return a + b


    def unused(a):
        return a * 7
"""
CASES = """
    //- {folder}/__init__.py
    //- {folder}/test_sums.py
    from {module} import {base}

    from calc.sums import add


    class TestSums({base}):
        def test_add(self):
            '''It has a docstring.'''
            print("noise")
            self.assertEqual(add(2, 3), 5)
    //- {folder}/test_old.py
    from {module} import {base}

    import calc.sums


    class TestOld({base}):
        def test_old(self):
            self.assertTrue(calc.sums is None)
"""
UNITTEST = PYTHON + CASES.format(folder="tests", module="unittest", base="TestCase")
DJANGO = """
    //- manage.py
    import sys

    from django.conf import settings
    from django.core.management import execute_from_command_line

    settings.configure()
    execute_from_command_line(sys.argv)
"""
JAVASCRIPT = """
    //- .gitignore
    node_modules
    //- package.json
    {{"type": "module", "scripts": {{"test": "{script}"}}}}
    //- sums.{suffix}
    {start} function add(a, b) {{
      return a + b;
    }}
    {start} function unused(a) {{
      return a * 7;
    }}
    {end}
    //- test/sums.test.{suffix}
    {imports}
    describe("sums", () => {{
      it("can add", () => {{ assert.strictEqual(add(2, 3), 5); }});
    }});
    //- test/old.test.{suffix}
    {imports}
    it("is old", () => {{ assert.ok(!add); }});
"""


def javascript(script, source=None):
    imports = 'import assert from "assert"; import { add } from "../sums.js";'
    imports += f' import {{ describe, it }} from "{source}";' if source else ""
    if script != "jest":
        return JAVASCRIPT.format(script=script, suffix="js", start="export", end="", imports=imports)
    imports = 'const assert = require("assert"), { add } = require("../sums");'
    fixture = JAVASCRIPT.format(script=script, suffix="js", start="", end="exports.add = add;", imports=imports)
    return fixture.replace('"type": "module", ', "")


GO = """
    //- go.mod
    module example.invalid/calc

    go 1.18
    //- sums/sums.go
    package sums

    func Add(a, b int) int {
    	return a + b
    }

    func Unused(a int) int {
    	return a * 7
    }
    //- sums/sums_test.go
    package sums

    import "testing"

    func TestAdd(t *testing.T) {
    	if got := Add(2, 3); got != 5 {
    		t.Errorf("got %d", got)
    	}
    }
    //- old/old_test.go
    package old

    import "testing"

    func TestOld(t *testing.T) { t.Fatal("old") }
"""  # noqa: E101
CARGO = """
    //- Cargo.toml
    [package]
    name = "calc"
    version = "0.1.0"
    edition = "2021"
    //- src/lib.rs
    #![deny(warnings)]
    pub fn add(a: i32, b: i32) -> i32 {
        a + b
    }

    pub fn unused(a: i32) -> i32 {
        a * 7
    }

    #[cfg(test)]
    mod tests {
        #[test]
        fn can_add() {
            assert_eq!(super::add(2, 3), 5);
        }
    }
    //- tests/old.rs
    #[test]
    fn is_old() {
        panic!("old");
    }
"""

# The fixture, the file to patch, the test that covers it, and the line at which that test fails.
STORIES = {
    "pytest": (UNITTEST + "    //- pytest.ini\n", "calc/sums.py", "tests/test_sums.py::TestSums::test_add", 10),
    "unittest": (UNITTEST, "calc/sums.py", "tests.test_sums.TestSums.test_add", 10),
    "django": (
        PYTHON + CASES.format(folder="tests", module="django.test", base="SimpleTestCase") + DJANGO,
        "calc/sums.py",
        "tests.test_sums.TestSums.test_add",
        10,
    ),
    "cargo": (CARGO, "src/lib.rs", "src/lib.rs (calc)::tests::can_add", 14),
    "go": (GO, "sums/sums.go", "example.invalid/calc/sums::TestAdd", 7),
    "jest": (javascript("jest"), "sums.js", "test/sums.test.js::sums::can add", 3),
    "vitest": (javascript("vitest", "vitest"), "sums.js", "test/sums.test.js::sums::can add", 3),
    "mocha": (javascript("mocha --reporter spec"), "sums.js", "test/sums.test.js::sums can add", 3),
    "node": (javascript("node --test", "node:test"), "sums.js", "sums::can add", 3),
}


def make(project, runner):
    made = project(STORIES[runner][0])
    if runner in ("pytest", "unittest", "django"):
        return with_python(made)
    if runner in ("jest", "vitest", "mocha"):
        require((MODULES / ".bin" / runner).exists(), runner)
        (made.root / "node_modules").symlink_to(MODULES)
    else:
        require(shutil.which(runner), runner)
    return made


@pytest.mark.parametrize("runner", STORIES)
def test_verdicts(project, runner):
    made, (_, path, name, line) = make(project, runner), STORIES[runner]

    broken = verify(made, (path, "a + b", "a - b"))
    assert expect(broken, "rejected", name)[name] == ("passed", "failed")
    failure = broken.tests[0]
    assert (failure.line, "-1" in failure.message) == (line, True), failure
    assert len(failure.message.splitlines()) <= 6

    harmless = verify(made, (path, "a + b", "b + a"))
    outcomes = expect(harmless, "verified", "Failing without the patch too: 1")
    assert outcomes[name] == ("passed", "passed")
    assert ("failed", "failed") in outcomes.values()

    expect(verify(made, (path, "a * 7", "a * 8")), "inconclusive", "No test reaches the change")
    expect(verify(made, (path, "a + b", "a + (b")), "rejected")
    assert made.git("status", "--porcelain") == ""


def test_a_listed_command_runs_its_test(project):
    made = make(project, "unittest")
    test = verify(made, ("calc/sums.py", "a + b", "a - b")).tests[0]
    done = subprocess.run(test.argv, cwd=made.root / test.cwd, capture_output=True, text=True)
    assert "Ran 1 test" in done.stderr


def test_a_test_beside_the_code_cannot_be_edited_to_pass(project):
    edits = [("src/lib.rs", "a + b", "a - b"), ("src/lib.rs", "3), 5)", "3), -1)")]
    expect(verify(make(project, "cargo"), *edits), "inconclusive", "only because it edits")


def test_a_configured_command_is_judged_by_its_status(project):
    made = project("""
        //- needle.toml
        test_command = "sh check.sh"
        //- check.sh
        test "$(sh greet.sh)" = hello || { echo "error: wrong greeting"; exit 1; }
        //- greet.sh
        echo hello
    """)
    assert expect(verify(made, ("greet.sh", "hello", "'hello'")), "verified")["sh check.sh"][1] == "passed"
    broken = ("greet.sh", "hello", "bye")
    assert expect(verify(made, broken), "rejected", "wrong greeting") == {"sh check.sh": ("passed", "failed")}
    expect(verify(made, broken, ("check.sh", "exit 1", "exit 0")), "inconclusive", "only because it edits")
    expect(verify(made, broken, ("needle.toml", "sh check.sh", "true")), "rejected")
    made.edit("check.sh", "= hello", "= never")
    expect(verify(made, broken), "inconclusive", "with or without the patch")


def test_a_configured_command_that_starts_a_known_runner_is_read_by_test(project):
    made = make(project, "pytest")
    made.write("needle.toml", 'test_command = ".venv/bin/python -m pytest -q"')
    expect(verify(made, ("calc/sums.py", "a + b", "b + a")), "verified", "Failing without the patch too: 1")


def test_a_suite_that_breaks_off_on_the_base_too_verifies_nothing(project):
    made = make(project, "unittest")
    made.write("needle.toml", 'exclude = ["nothing"]')
    made.write("tests/test_the_end.py", "import os, unittest\nclass T(unittest.TestCase):\n def test(_): os._exit(0)")
    expect(verify(made, ("calc/sums.py", "a + b", "b + a")), "inconclusive", "with or without the patch")
