"""jest, vitest, mocha and node:test."""

import re

from needle.runners.layout import Launch, Layout, Target, folder, relative

# The options of a `test` script that a single test needs too.
_KEPT = {
    "mocha": ("--require", "-r", "--import", "--loader", "--ui", "-u", "--timeout", "-t", "--config", "--file"),
    "jest": ("--config", "-c", "--env", "--rootDir"),
    "vitest": ("--config", "-c", "--environment", "--root", "--dir"),
    "node:test": ("--require", "-r", "--import", "--loader"),
}
_SWITCHES = ("--exit", "--globals", "--experimental-strip-types")
_NOT_FOR_A_SUITE = ("--watch", "--watchAll", "-w", "--bail", "-b", "--coverage", "run", "watch", "--test")
_FILLED_IN = re.compile(r"\$\{[^}]*\}|(?<!\\)\\[nrt0]|\\[ux][{\w}]+")
_FROM_A_TABLE = re.compile(_FILLED_IN.pattern + r"|%[sdifjop#$]|\$[\w.]+")


def launch(layout: Layout, target: Target) -> Launch | None:
    packages = list(layout.above(target.path, "package.json"))
    own = layout.manifest(target.path).runner
    naming = (file for file in packages if (named := layout.manifest(file).runner) and own in ("", named))
    package = next(naming, packages[0] if packages else "package.json")
    manifest, cwd = layout.manifest(package), folder(package)
    if not (runner := own or manifest.runner):
        return None
    options = manifest.options if manifest.runner == runner else ()
    if runner == "node:test":
        start: tuple[str, ...] = ("node", "--test")
    else:
        program = layout.installed(target.path, cwd, f"node_modules/.bin/{runner}") or runner
        start = (program, "run") if runner == "vitest" else (program,)
    suite = (*start, *(option for option in options if option not in _NOT_FOR_A_SUITE))
    program_for_some = (*start, *_kept(options, _KEPT[runner]))
    return Launch(runner, cwd, program_for_some, suite, relative(target.path, cwd), _pattern(runner, target))


def _kept(options: tuple[str, ...], wanted: tuple[str, ...]) -> list[str]:
    return [
        option
        for before, option in zip(("", *options), options, strict=False)
        if before in wanted or option.partition("=")[0] in wanted or option in _SWITCHES
    ]


def _pattern(runner: str, target: Target) -> str | None:
    """A regular expression for the test's full title."""
    if target.name is None:
        return None
    titles = [_title(title, target.generated) for title in (*target.scope, target.name)]
    if runner == "node:test":
        return titles[-1]
    if target.generated:
        return ".*".join(["", *titles]) + " .*" * target.is_group
    # Versions of vitest differ in what they put between titles.
    return (" (> )?" if runner == "vitest" else " ").join(titles) + " .*" * target.is_group


def _title(written: str, generated: bool) -> str:
    pieces = (_FROM_A_TABLE if generated else _FILLED_IN).split(written)
    unescaped = (re.sub(r"\\(.)", r"\1", piece) for piece in pieces)
    return "[^]*".join(re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", piece) for piece in unescaped)
