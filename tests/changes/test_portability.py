"""The life of a change where Linux's calls are missing. This is Linux with them taken away, not another system."""

import json
import subprocess
import sys

from tests.changes.scenario import CART, HARMLESS

ELSEWHERE = """
import os, sys, types
sys.modules["fcntl"] = None
del os.killpg, os.sysconf, os.chown
from needle.changes import authoring, building
from needle.cli.main import main
from needle.runners import process, sandbox
from needle.workers import handle
process.sys = sandbox.sys = handle.sys = types.SimpleNamespace(**vars(sys) | {"platform": "win32"})
main()
"""


def test_a_change_is_verified_and_applied_with_no_fcntl_sandbox_or_process_group(project):
    made = project(CART)

    def needle(*words, given=""):
        argv = [sys.executable, "-c", ELSEWHERE, *words, "--json"]
        done = subprocess.run(argv, cwd=made.root, input=given, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    needle("trust")
    report = needle("verify", "--edits", "-", given=json.dumps(HARMLESS))
    assert "no sandbox on this system" in report["findings"][0]
    needle("trust", "--no-sandbox")
    assert needle("change", "verify", report["changeId"])["status"] == "verified"
    assert needle("change", "apply", report["changeId"])["applied"]
    assert "RATE * sum" in made.read("shop/cart.py")
