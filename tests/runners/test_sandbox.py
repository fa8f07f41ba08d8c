"""The sandbox, tried only against files and loopback listeners that each test makes."""

import os
import socket
import subprocess
import sys
import threading
import uuid

import psutil
import pytest

from needle.changes.checkout import checkout
from needle.domain.job import Cancelled, Job
from needle.runners import bubblewrap, process, sandbox
from needle.runners.process import Limits
from tests.processes import eventually
from tests.project import SHOP, require

BOTH = pytest.mark.parametrize("isolated", [True, False])


@pytest.fixture
def shop(project):
    require(sandbox.sandbox_fault() is None, "bubblewrap")
    return project(SHOP + "    //- .gitignore\n    .env\n    .venv\n    node_modules\n")


def shell(made, script, *, isolated=True, job=None, **options):
    with checkout(made.root, Job(), isolated=isolated) as copy:
        return copy.sandbox.run(["sh", "-c", script], job or Job(), **options)


def sleepers():
    """A script that leaves two sleeping children, and a way to count those that are alive."""
    seconds = f"600.{uuid.uuid4().int % 10**9}"

    def alive():
        return sum(each.info["cmdline"] == ["sleep", seconds] for each in psutil.process_iter(["cmdline"]))

    return f"sleep {seconds} & sleep {seconds} &", alive


def test_the_copy_is_at_the_original_path_and_takes_the_writes(shop):
    done = shell(shop, "pwd; echo new > shop/cart.py; cat shop/cart.py; rm -r tests; exit 3")
    assert (done.status, done.output) == (3, f"{shop.root}\nnew\n")
    assert shop.git("status", "--porcelain") == ""


def test_nothing_outside_the_copy_is_read_or_written(shop, tmp_path, monkeypatch):
    home = tmp_path / "home"
    for name in (
        "secret",
        ".cargo/credentials.toml",
        ".cargo/config.toml",
        ".local/share/key",
        ".cargo/registry/crate",
    ):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("lent" if "crate" in name else "token = hidden")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}:{home}/.local/bin:{os.environ['PATH']}")
    monkeypatch.setenv("MY_KEY", "hidden")
    monkeypatch.delenv("CARGO_HOME", raising=False)
    shop.write(".env", "hidden")
    shop.git("config", "remote.origin.url", "hidden")
    (shop.root / "link").symlink_to(home / "secret")
    writes = f"echo x > link; echo x > {home}/secret; echo x > ../beside; echo x > {home}/.cargo/registry/crate"
    output = shell(shop, f"env; cat link; grep -rh '' {tmp_path} .git; {writes}").output
    assert "hidden" not in output
    assert "lent" in output
    assert [(home / name).read_text() for name in ("secret", ".cargo/registry/crate")] == ["token = hidden", "lent"]
    assert not (tmp_path / "beside").exists()


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_no_listener_outside_is_reached(shop, tmp_path, family):
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(tmp_path / "s"))
        listener.listen()
        code = f"import socket; print(socket.socket({int(family)}).connect_ex({listener.getsockname()!r}) == 0)"
        for isolated, reached in ((True, "False\n"), (False, "True\n")):
            with checkout(shop.root, Job(), isolated=isolated) as copy:
                assert copy.sandbox.run([sys.executable, "-S", "-c", code], Job()).output == reached


@pytest.mark.parametrize("builds", ["on disk", "in memory"])
@pytest.mark.parametrize("overlays", [True, False])
def test_dependencies_and_caches_are_usable_but_unchangeable(shop, monkeypatch, overlays, builds):
    if not overlays:
        monkeypatch.setattr(bubblewrap, "trial", lambda *mounts, **script: "Unknown option")
    files = (".venv/bin/tool", "node_modules/tool")
    for path in files:
        shop.write(path, "mine\n")
    shell(shop, "mkdir $GOCACHE; echo base > $GOCACHE/entry", builds="kept")
    script = f"for file in {' '.join(files)} $GOCACHE/entry; do cat $file; (echo patched > $file) 2>/dev/null; done"
    assert {shell(shop, script, builds=builds).output for _ in range(2)} == {"mine\nmine\nbase\n"}
    assert [shop.read(path) for path in files] == ["mine\n", "mine\n"]


@BOTH
def test_standard_input_is_empty(shop, isolated):
    assert shell(shop, "cat; echo done", isolated=isolated).output == "done\n"


@BOTH
def test_children_end_with_the_command(shop, isolated):
    start, alive = sleepers()
    assert shell(shop, f"{'setsid ' * isolated}{start} sleep 0.2", isolated=isolated).status == 0
    eventually(lambda: not alive())


@BOTH
def test_cancelling_ends_the_whole_tree(shop, isolated):
    (start, alive), job = sleepers(), Job()
    threading.Thread(target=lambda: (eventually(lambda: alive() == 2), job.cancel())).start()
    with pytest.raises(Cancelled):
        shell(shop, f"{start} wait", isolated=isolated, job=job)
    eventually(lambda: not alive())


@BOTH
def test_our_own_death_ends_the_whole_tree_and_the_next_use_clears_up(shop, project, isolated):
    start, alive = sleepers()
    code = (
        "import pathlib, sys; from needle.changes.checkout import checkout; from needle.domain.job import Job\n"
        f"with checkout(pathlib.Path.cwd(), Job(), isolated={isolated}) as copy:\n"
        "    print(copy.folder, flush=True); copy.sandbox.run(['sh', '-c', sys.argv[1]], Job())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, f"{start} wait"], cwd=shop.root, stdout=subprocess.PIPE
    ) as child:
        folder = child.stdout.readline().strip()
        eventually(lambda: alive() == 2)
        child.kill()
    eventually(lambda: not alive())
    shell(project("//- other.txt\n"), "true")
    assert not os.path.exists(folder)


def test_time_and_output_are_bounded(shop, monkeypatch):
    assert "no output" in shell(shop, "sleep 600", limits=Limits(silence=0.2)).stopped
    assert "time ran out" in shell(shop, "while sleep 0.05; do echo; done", limits=Limits(seconds=0.3)).stopped
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 1 << 20)
    flood = shell(shop, "echo first; yes", limits=Limits(kept_bytes=1000))
    assert "printed more than" in flood.stopped
    assert flood.output.startswith("first\n") and len(flood.output) < 1100


def test_a_missing_program_has_the_usual_status(shop):
    with checkout(shop.root, Job()) as copy:
        assert copy.sandbox.run(["no-such-program"], Job()).status == 127
