"""Verification of a patch to a fixture, through the engine."""

import sysconfig
import venv

from needle.changes import trust
from needle.domain.change import ChangeRequest
from needle.domain.job import Job
from needle.runners.sandbox import sandbox_fault
from tests.project import require


def with_python(made):
    """Give the project a git-ignored environment that has this one's packages."""
    venv.create(made.root / ".venv", symlinks=True)
    made.write(".venv/.gitignore", "*")
    made.site = next((made.root / ".venv").glob("lib/*/site-packages"))
    (made.site / "shared.pth").write_text(sysconfig.get_path("purelib"))
    # Plugins that only Needle's own tests use would double the time that pytest takes to start.
    (made.site / "quick.pth").write_text("import os; os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1'")
    return made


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
