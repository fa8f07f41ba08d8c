"""pytest, unittest and Django's runners."""

import os

from needle.runners.layout import Launch, Layout, Target, folder, inside, relative

_POSIX = os.name == "posix"
_INTERPRETERS = tuple(f"{name}/{'bin/python' if _POSIX else 'Scripts/python.exe'}" for name in (".venv", "venv"))
_ROOTS = ("pytest.ini", "pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")


def launch(layout: Layout, target: Target) -> Launch:
    path = target.path
    cwd = folder(next(layout.above(path, *_ROOTS), ""))
    names = (*target.scope, target.name) if target.name else ()
    script = next(layout.above(path, "runtests.py"), None)
    if script and layout.manifest(script).runner == "django":
        program = (*_python(layout, path, cwd, "." if folder(script) != cwd else None), relative(script, cwd))
        return Launch("django", cwd, program, program, _label(path, folder(script), names))
    sources = "src" if layout.project.paths(inside(cwd, "src/*/__init__.py")) else None
    python = _python(layout, path, cwd, sources)
    if not _uses_pytest(layout, path):
        if layout.project.has(inside(cwd, "manage.py")):
            program = (*python, "manage.py", "test")
            return Launch("django", cwd, program, program, _label(path, cwd, names))
        if layout.manifest(path).runner == "unittest":
            return _unittest(layout, path, cwd, (*python, "-m", "unittest"), names)
    program = (*python, "-m", "pytest")
    return Launch("pytest", cwd, program, program, "::".join((relative(path, cwd), *names)))


def _python(layout: Layout, path: str, cwd: str, sources: str | None) -> tuple[str, ...]:
    """Without an environment of its own, the project is not installed, or another version of it is."""
    if own := layout.installed(path, cwd, *_INTERPRETERS):
        return (own,)
    if not _POSIX:
        return ("python",)
    return ("env", f"PYTHONPATH={sources}", "python3") if sources else ("python3",)


def _uses_pytest(layout: Layout, path: str) -> bool:
    if any(layout.above(path, "conftest.py", "pytest.ini")):
        return True
    files = layout.above(path, "pyproject.toml", "setup.cfg", "tox.ini", "setup.py", *_REQUIREMENTS)
    return any(layout.manifest(file).runner == "pytest" for file in files)


def _unittest(layout: Layout, path: str, cwd: str, program: tuple[str, ...], names: tuple[str, ...]) -> Launch:
    # Discovery enters packages only, so it starts at the outermost folder from which this file is one.
    start = folder(path)
    while start not in (cwd, ".") and layout.project.has(f"{start}/__init__.py"):
        start = folder(start)
    return Launch(
        "unittest", cwd, program, (*program, "discover", "-s", relative(start, cwd)), _label(path, cwd, names)
    )


def _label(path: str, top: str, names: tuple[str, ...]) -> str:
    module = relative(path, top).removesuffix(".py").removesuffix("/__init__")
    return ".".join((*module.split("/"), *names))
