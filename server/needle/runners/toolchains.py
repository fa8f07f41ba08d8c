"""go test, Maven, Gradle, RSpec, minitest and dotnet."""

import os
import posixpath
import re

from needle.runners.layout import Launch, Layout, Target, folder, inside, relative


def go(layout: Layout, target: Target) -> Launch | None:
    if not (module := next(layout.above(target.path, "go.mod"), None)):
        return None
    cwd = folder(module)
    # The go command has no option that keeps it from fetching modules.
    may_fetch = layout.manifest(module).options and not layout.project.has(inside(cwd, "vendor/modules.txt"))
    start = (*(("env", "GOPROXY=off") if may_fetch and os.name == "posix" else ()), "go", "test")
    package = relative(folder(target.path), cwd)
    test = target.name and f"^{re.escape(target.name.replace(' ', '_'))}$"
    if target.name and target.scope:
        # A subtest, or a method of a suite whose driver has a name of its own.
        test = f"/{test}" if target.name.startswith("Test") else f"^{target.scope[0]}$/{test}"
    program = (*start, *layout.manifest(target.path).options)
    return Launch("go", cwd, program, (*start, "./..."), "." if package == "." else f"./{package}", test)


def jvm(layout: Layout, target: Target) -> Launch | None:
    if not (build := next(layout.above(target.path, "pom.xml", "build.gradle", "build.gradle.kts"), None)):
        return None
    owner = "$".join(target.scope) if target.name and target.scope else _stem(target.path)
    package = re.search(r"(?:^|/)(?:java|kotlin)/(.+)", folder(target.path))
    owner = f"{package[1].replace('/', '.')}.{owner}" if package else owner
    if build.endswith(".xml"):
        cwd = folder(list(layout.above(target.path, "pom.xml"))[-1])
        suite = ("mvn", "--offline", "test")
        modules = ("-pl", relative(folder(build), cwd), "-am", "-Dsurefire.failIfNoSpecifiedTests=false")
        test = f"{owner}#{target.name}" if target.name else owner
        return Launch("maven", cwd, suite if folder(build) == cwd else (*suite, *modules), suite, test=test)
    cwd = folder(next(layout.above(target.path, "settings.gradle", "settings.gradle.kts"), build))
    start = ("./gradlew" if layout.project.has(inside(cwd, "gradlew")) else "gradle", "--offline")
    module = () if folder(build) == cwd else ("-p", relative(folder(build), cwd))
    test = f"{owner}.{target.name}" if target.name else owner
    return Launch("gradle", cwd, (*start, *module, "test" if module else ":test"), (*start, "test"), test=test)


def ruby(layout: Layout, target: Target) -> Launch:
    gemfile = next(layout.above(target.path, "Gemfile"), "")
    cwd, bundle = folder(gemfile), ("bundle", "exec") if gemfile else ()
    file = relative(target.path, cwd)
    if file.endswith("_spec.rb"):
        program = (*bundle, "rspec")
        # RSpec puts no space before a group that is named for a method.
        title = " ?".join(re.escape(title).replace("\\ ", " ") for title in (*target.scope, target.name or ""))
        return Launch("rspec", cwd, program, program, file, target.name and title + ".*" * target.is_group)
    test = target.name and re.escape(target.name).replace("\\ ", "[ _]")
    return Launch("minitest", cwd, (*bundle, "ruby", "-Ilib", "-Itest", file), (*bundle, "rake", "test"), test=test)


def dotnet(layout: Layout, target: Target) -> Launch | None:
    projects = (
        file
        for file in layout.project.paths("*.csproj")
        if folder(file) == "." or target.path.startswith(f"{folder(file)}/")
    )
    if not (project := max(projects, key=len, default=None)):
        return None
    program = ("dotnet", "test", relative(project, "."), "--no-restore")
    test = ".".join((*target.scope[-1:], target.name)) if target.name else _stem(target.path)
    return Launch("dotnet", ".", program, program, test=f"FullyQualifiedName~{test}")


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
