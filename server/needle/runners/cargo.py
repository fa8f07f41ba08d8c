"""cargo: which of a crate's targets holds a file, and the file's module path in it."""

import posixpath
from collections.abc import Iterator

from needle.runners.layout import Launch, Layout, Target, folder, inside, relative

_PROGRAM = ("cargo", "test", "--offline")


def launch(layout: Layout, target: Target) -> Launch | None:
    files = list(layout.above(target.path, "Cargo.toml"))
    if not (crate := next((file for file in files if layout.manifest(file).runner), None)):
        return None
    workspace = next((file for file in files if "workspace" in layout.manifest(file).options), crate)
    cwd, suite = folder(crate), (*_PROGRAM, "--workspace", "--no-fail-fast")
    selector, modules = _home(layout, crate, target.path)
    if target.name is None:
        test = "::".join((*modules, "")) or None
    else:
        test = "::".join((*modules, *target.scope, target.name))
    is_exact = selector and target.name and not target.generated
    program = (*_PROGRAM, *selector, "--", *(["--exact"] if is_exact else []))
    return Launch("cargo", cwd, program, suite, test=test, suite_cwd=folder(workspace))


def _home(layout: Layout, crate: str, path: str) -> tuple[tuple[str, ...], list[str]]:
    """The options that select the file's target, and its modules. Neither, where no target declares it."""
    roots = [root for root in _roots(layout, crate, path) if layout.project.has(root[2])]
    for kind, name, root in sorted(roots, key=lambda each: (each[2] != path, -each[2].count("/"))):
        selector = ("--lib",) if kind == "lib" else (f"--{kind}", name)
        if root == path:
            return selector, []
        modules = relative(path, folder(root)).removesuffix(".rs").removesuffix("/mod").split("/")
        if modules[0] in layout.manifest(root).modules:
            return selector, modules
    return (), []


def _roots(layout: Layout, crate: str, path: str) -> Iterator[tuple[str, str, str]]:
    manifest, cwd = layout.manifest(crate), folder(crate)
    declared = {name for _, name, _ in manifest.targets}
    yield from ((kind, name, inside(cwd, root)) for kind, name, root in manifest.targets)
    for kind, parent in (("bin", inside(cwd, "src/bin")), ("test", inside(cwd, "tests"))):
        if path.startswith(f"{parent}/"):
            own = relative(path, parent).split("/")[0].removesuffix(".rs")
            is_shared = not any(map(layout.project.has, (f"{parent}/{own}.rs", f"{parent}/{own}/main.rs")))
            others = (
                (file for file in layout.project.paths(f"{parent}/*.rs") if folder(file) == parent) if is_shared else ()
            )
            for name in (own, *(posixpath.basename(file).removesuffix(".rs") for file in others)):
                if kind == "bin" or "autotests" in manifest.options or name in declared:
                    yield from ((kind, name, f"{parent}/{name}{end}") for end in (".rs", "/main.rs"))
