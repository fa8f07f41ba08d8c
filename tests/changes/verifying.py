"""Verification of a patch to a fixture, through the engine."""

import os
import shutil
import sysconfig
import tempfile
import venv

from needle.changes import trust
from needle.changes.checkout import checkout
from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.runners.sandbox import sandbox_fault
from tests.project import require

_BYTECODE = tempfile.TemporaryDirectory()


def with_python(made):
    """Give the project a git-ignored environment that has this one's packages."""
    venv.create(made.root / ".venv", symlinks=True)
    made.write(".venv/.gitignore", "*")
    made.site = next((made.root / ".venv").glob("lib/*/site-packages"))
    (made.site / "shared.pth").write_text(sysconfig.get_path("purelib"))
    # Plugins that only Needle's own tests use would double the time that pytest takes to start.
    (made.site / "quick.pth").write_text("import os; os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1'")
    if sandbox_fault() is None:
        with checkout(made.root, Job()) as copy:
            _share_bytecode(copy.sandbox)
    return made


def _share_bytecode(sandbox):
    """Each new project would otherwise compile pytest and the standard library again."""
    if not os.listdir(_BYTECODE.name):
        sandbox.run([".venv/bin/python", "-m", "pytest", "--junitxml=/tmp/report", "/var/tmp"], Job(), builds="kept")
        shutil.copytree(sandbox.caches, _BYTECODE.name, dirs_exist_ok=True)
    shutil.copytree(_BYTECODE.name, sandbox.caches, dirs_exist_ok=True)


def verify(made, *edits, grant="sandboxed", job=None, **intent):
    """Each edit is a path, the old text and the new."""
    require(grant != "sandboxed" or sandbox_fault() is None, "bubblewrap")
    trust.set_grant(made.root, grant)
    request = {"edits": [dict(zip(("path", "old", "new"), edit, strict=True)) for edit in edits], **intent}
    change = made.repository.changes.prepare(ChangeRequest.parse(request), Job())
    return made.repository.changes.verify(change.id, job or Job()).verification


def expect(verification, status, words=""):
    assert verification.status == status, verification.findings
    assert words in "\n".join(verification.findings), verification.findings
    return {test.name: (test.before, test.after) for test in verification.tests}
