"""Real model servers and Codex, from tests/setup/models.sh. They call home, so their tests run with only loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

from tests.editors.programs import OFFLINE, environment
from tests.project import require

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "needle-models")
CODEX = INSTALLED / "codex/node_modules/.bin/codex"
WINDOW = 4096

_IS_OFFLINE = [name for _, name in socket.if_nameindex()] == ["lo"]
offline = pytest.mark.skipif(not _IS_OFFLINE, reason="run by test_with_only_loopback")
online = pytest.mark.skipif(_IS_OFFLINE, reason="there is only loopback already")


def run_offline(file, home):
    """Run a file's tests again, in a network where the `offline` ones may."""
    kept = {name: os.environ[name] for name in ("PATH", "CI", "NEEDLE_REAL_MODELS") if name in os.environ}
    variables = environment(home, XDG_CACHE_HOME=str(INSTALLED.parent), **kept)
    argv = [*OFFLINE, sys.executable, "-m", "pytest", "-q", "--tb=short", f"--basetemp={home / 'runs'}", file]
    assert subprocess.run(argv, env=variables).returncode == 0


@contextlib.contextmanager
def ollama(home):
    """Yields its `[[models]]` table. The first use converts the weights."""
    address, program = _address(), INSTALLED / "ollama/bin/ollama"
    variables = {"OLLAMA_HOST": address, "OLLAMA_MODELS": str(INSTALLED / "converted"), "OLLAMA_NO_CLOUD": "1"}
    with _serving([program, "serve"], home, variables, f"http://{address}/api/version") as clean:
        if not any(INSTALLED.glob("converted/manifests/*")):
            template = (
                "{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}<|im_start|>assistant\n"
            )
            recipe = home / "Modelfile"
            recipe.write_text(f'FROM {INSTALLED}/weights\nTEMPLATE """{template}"""\nPARAMETER num_thread 1\n')
            create = [program, "create", "small", "-q", "q8_0", "-f", recipe]
            subprocess.run(create, env=clean, check=True, capture_output=True)
        yield {"provider": "ollama", "model": "small", "base_url": f"http://{address}", "context_tokens": WINDOW}


@contextlib.contextmanager
def llama_server(home):
    with ollama(home):
        weights = _converted()
    host, port = _address().split(":")
    argv = [INSTALLED / "llama/bin/llama-server", "-m", weights, "--host", host, "--port", port, "--offline"]
    with _serving([*argv, "-t", "1", "-np", "1", "-c", str(WINDOW)], home, {}, f"http://{host}:{port}/health"):
        yield {"provider": "openai", "model": "small", "base_url": f"http://{host}:{port}/v1"}


def _converted():
    """The smallest large blob is the quantized one."""
    blobs = [blob for blob in INSTALLED.glob("converted/blobs/*") if blob.stat().st_size > 50 << 20]
    return min(blobs, key=lambda blob: blob.stat().st_size, default=None)


def _address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextlib.contextmanager
def _serving(argv, home, variables, health):
    require(argv[0].exists(), argv[0].name)
    clean = {"HOME": str(home), "PATH": os.defpath, **variables}
    with (home / "server.log").open("a") as log:
        process = subprocess.Popen(argv, env=clean, stdout=log, stderr=log, start_new_session=True)
    try:
        while process.poll() is None:
            with contextlib.suppress(OSError), urllib.request.urlopen(health):
                break
            time.sleep(0.2)
        assert process.poll() is None, (home / "server.log").read_text()
        yield clean
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
