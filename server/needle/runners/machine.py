"""What a test may see of this machine: its programs and their libraries, and none of the user's own files."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from needle.source.files import Unreadable, read_disk

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib*", "/nix/store", "/gnu/store", "/snap", "/sys/devices/system/cpu")
_ETC = (
    "alternatives ca-certificates* crypto-policies fonts group hosts java* ld.so.* localtime mime.types "
    "nsswitch.conf os-release passwd pki/ca-trust pki/tls/certs protocols python* services ssl/certs ssl/openssl.cnf "
    "timezone"
)

# The variable that names a manager's folder, its default, and the parts of it that hold no login.
_MANAGERS = (
    ("PYENV_ROOT", "~/.pyenv", "bin libexec plugins pyenv.d shims version versions"),
    ("RBENV_ROOT", "~/.rbenv", "bin libexec plugins rbenv.d shims version versions"),
    ("RUSTUP_HOME", "~/.rustup", "settings.toml toolchains"),
    ("CARGO_HOME", "~/.cargo", "bin git registry"),
    ("NVM_DIR", "~/.nvm", "versions"),
    ("VOLTA_HOME", "~/.volta", "bin layout.v* tools"),
    ("ASDF_DATA_DIR", "~/.asdf", "bin installs lib plugins shims"),
    ("MISE_DATA_DIR", "~/.local/share/mise", "installs shims"),
    ("PYTHONUSERBASE", "~/.local", "lib/python*"),
    ("GOPATH", "~/go", "pkg/mod"),
    ("GOMODCACHE", "", "."),
    ("GOROOT", "", "."),
    ("JAVA_HOME", "", "."),
)
_INSTALLED = ("bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg")
_INTERPRETERS = ("python3", "pytest", "node", "go", "java", "ruby")
_PASSED = re.compile(r"PATH|LANG|LC_\w+|TZ|(PYENV|RBENV)_VERSION|RUSTUP_TOOLCHAIN|SYSTEMROOT|PATHEXT|COMSPEC")
_FIXED = {
    "CI": "true",
    "NO_COLOR": "1",
    "TERM": "dumb",
    "PYTHONUNBUFFERED": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}


def clean_environment() -> dict[str, str]:
    """The variables that find programs and set the locale; no other is passed on."""
    environment = {"LANG": "C.UTF-8"} | {key: value for key, value in os.environ.items() if _PASSED.fullmatch(key)}
    for variable, default, _ in _MANAGERS:
        if os.path.isdir(folder := os.environ.get(variable) or os.path.expanduser(default)):
            environment[variable] = folder
    return environment | _FIXED


def visible_paths(environment: Mapping[str, str], programs: Iterable[Path], more: Iterable[Path]) -> list[Path]:
    """The files and folders to mount read-only, none inside another, so that `programs` and those on PATH run."""
    patterns = [*_SYSTEM, *(f"/etc/{name}" for name in _ETC.split())]
    for variable, _, parts in _MANAGERS:
        if variable in environment:
            patterns += [os.path.join(glob.escape(environment[variable]), part) for part in parts.split()]
    paths = [*more, *(Path(path) for pattern in patterns for path in glob.glob(pattern))]
    search = [Path(entry) for entry in environment.get("PATH", "").split(os.pathsep)]
    paths += [folder for folder in search if folder.name in ("bin", "sbin", "shims")]
    for program in (*programs, *(Path(found) for name in _INTERPRETERS if (found := shutil.which(name)))):
        paths += _installation(program)
    paths += [package for folder in set(paths) if folder.name == "lib" for package in _linked_packages(folder)]
    # Cargo finds its offline registry through this file, which may also hold a login.
    settings = Path(environment.get("CARGO_HOME", ""), "config.toml")
    if not re.search(r"token|password|@|\[env", _text(settings)):
        paths.append(settings)
    kept: list[Path] = []
    for path in sorted({path for path in paths if path.is_absolute() and os.path.exists(path)}):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def _installation(program: Path) -> Iterator[Path]:
    """The folders that a program was installed with, through each link and virtual environment that leads to it."""
    for _ in range(8):
        prefix = program.parent.parent
        if program.parent.name == "bin":
            is_go = os.path.isdir(prefix / "pkg/tool") and os.path.isfile(prefix / "src/runtime/proc.go")
            yield from [prefix] if is_go else (prefix / name for name in _INSTALLED)
        if os.path.islink(program):
            program = Path(os.path.normpath(program.parent / program.readlink()))
        elif home := re.search(r"^home *= *(.+)", _text(prefix / "pyvenv.cfg"), re.MULTILINE):
            program = Path(home[1].strip(), "python3")
        else:
            return


def _linked_packages(library: Path) -> Iterator[Path]:
    """The packages elsewhere that a Python environment imports, without the rest of their projects."""
    for pattern in ("*.pth", "__editable__*.py"):
        for file in library.glob(f"python*/site-packages/{pattern}"):
            text = _text(file).partition("\nNAMESPACES")[0]  # setuptools goes on to list every folder of the packages.
            for name in re.findall(r"""(?:^|(?<=["']))/[^"'\n\0]+""", text, re.MULTILINE):
                if name.endswith("-packages") or os.path.isfile(f"{name}/__init__.py"):
                    yield Path(name)
                else:
                    yield from (Path(marker).parent for marker in glob.glob(f"{glob.escape(name)}/*/__init__.py"))


def _text(path: Path) -> str:
    try:
        return read_disk(str(path)).decode(errors="replace")
    except Unreadable:
        return ""
