import re
import subprocess
from pathlib import Path

from tests.project import NEEDLE

ROOT = Path(__file__).parents[2]


def test_the_first_command_of_the_readme_gets_a_proven_answer():
    words = re.search(r"bin/needle (.+)", (ROOT / "README.md").read_text())[1].split()
    done = subprocess.run([*NEEDLE, *words], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "\nrun: " in done.stdout) == (0, True), done.stdout
