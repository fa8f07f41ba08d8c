import json
import os
from pathlib import Path

from tests.project import SHOP


def checks(made):
    done = made.cli("doctor", "--json")
    found = {check["name"]: (check["state"], check["detail"]) for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == any(state == "fault" for state, _ in found.values())
    return found


def test_it_names_the_remedy_and_runs_nothing(project):
    made = project(SHOP)
    made.write(".venv/bin/python", f"#!/bin/sh\ntouch {made.root}/ran\n")
    (made.root / ".venv/bin/python").chmod(0o755)
    Path(os.environ["NEEDLE_CONFIG"]).write_text("[[models")
    found = checks(made)
    assert found["tests"] == ("fault", ".venv/bin/python -m pytest: install pytest in .venv")
    assert found["models"][0] == "fault" and "not valid TOML" in found["models"][1]
    assert "needle trust" in found["trust"][1]
    assert not (made.root / "ran").exists()


def test_a_trusted_repository_without_tests_is_told_how_to_name_them(project):
    made = project("//- notes.txt\n")
    made.cli("trust")
    found = checks(made)
    assert found["trust"][0] == "ok" and "test_command" in found["tests"][1]
    assert os.environ["NEEDLE_CONFIG"] in found["models"][1]
