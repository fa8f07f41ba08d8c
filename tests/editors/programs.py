"""The editors that tests/setup/editors.sh installs, and the closed world in which they run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.project import require

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "needle-editors"
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

# A network with only loopback. Every process in it ends with the first.
OFFLINE = [
    *("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && "$@"', "offline"),
]


def program(name):
    found = shutil.which(name, path=CACHE / name / "bin") or shutil.which(name)
    require(found, name)
    return found


def environment(home, **more):
    """Nothing of the user's: a scratch home, the test's own stores, and this checkout's `needle` on PATH."""
    home.mkdir(exist_ok=True)
    kept = {name: os.environ[name] for name in ("NEEDLE_DATA_DIR", "NEEDLE_CONFIG", "GIT_CONFIG_GLOBAL")}
    clean = {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}", "LANG": "C.UTF-8", **kept}
    works = shutil.which("unshare") and subprocess.run([*OFFLINE, "true"], env=clean).returncode == 0
    require(works, "unshare, with ip and leave to make a network namespace,")
    return clean | more
