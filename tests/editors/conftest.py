import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from tests.editors.programs import environment, program
from tests.editors.vscode import code_server, vscode
from tests.project import require

CLIENT = Path(__file__).parents[2] / "client-vscode"


@pytest.fixture
def launch(tmp_path, tmp_path_factory):
    """Call it with a folder or a workspace file to get a VS Code window. Only one runs at a time."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if os.environ.get("PYTEST_XDIST_WORKER") else shared
    home, extensions = tmp_path / "home", shared / "extensions"

    def start(target, env=None, **options):
        window = stack.enter_context(vscode(home, extensions, environment(home) | (env or {}), **options))
        window.load(target)
        return window

    with FileLock(shared / "vscode.lock"), contextlib.ExitStack() as stack:
        if not any(extensions.glob("needle.*")):
            require((CLIENT / "node_modules").exists(), "client-vscode/node_modules")
            package = shared / "needle.vsix"
            install = [*code_server(home, extensions), "--install-extension", package]
            subprocess.run([program("npm"), "run", "package", "--", "--out", package], cwd=CLIENT, check=True)
            subprocess.run(install, env=environment(home), check=True)
        yield start
