"""Commands are executed, and each test leaves a file to show that it ran."""

import os
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from needle.runners.commands import command, commands, suite
from needle.runners.layout import Layout, Target
from tests.project import parse_fixture, require

NODE_MODULES = Path(__file__).parent / "node_modules"


class Folder:
    def __init__(self, root, fixture):
        self.root, self.files = root, parse_fixture(fixture)
        self.layout = Layout(self)
        for path, text in self.files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)

    def text(self, path):
        return self.files.get(path)

    def has(self, path):
        return path in self.files

    def paths(self, pattern):
        return sorted(path for path in self.files if fnmatchcase(path, pattern))

    def exists(self, path):
        return (self.root / path).exists()

    def ran(self, *targets):
        """The marks left by the targets' commands, or by the whole suite's."""
        marks = self.root / "marks"
        shutil.rmtree(marks, ignore_errors=True)
        marks.mkdir()
        for each in commands(self.layout, targets) if targets else suite(self.layout):
            options = {"cwd": self.root / each.cwd, "env": os.environ | {"MARKS": str(marks)}, "text": True}
            done = subprocess.run(each.argv, capture_output=True, **options)
            assert done.returncode == 0, (each, done.stdout, done.stderr)
        return sorted(mark.name for mark in marks.iterdir())


PYTHON_TESTS = """
    //- {0}/__init__.py
    //- {0}/test_cart.py
    import os, pathlib, unittest

    def mark(name):
        pathlib.Path(os.environ["MARKS"], name).touch()

    class CartTests(unittest.TestCase):
        def test_total(self): mark("total")
        def test_total_twice(self): mark("twice")

    class OtherTests(unittest.TestCase):
        def test_total(self): mark("other")
"""
MANAGE = """
    //- site/settings.py
    SECRET_KEY = "x"
    //- site/manage.py
    import os, sys
    from django.core.management import execute_from_command_line
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    execute_from_command_line(sys.argv)
"""
RUNTESTS = """
    //- tests/runtests.py
    import os, sys, django
    from django.conf import settings
    from django.test.utils import get_runner
    settings.configure()
    django.setup()
    sys.exit(get_runner(settings)().run_tests(sys.argv[1:] or ["shop"]))
"""


@pytest.mark.parametrize(
    ("runner", "package", "files"),
    [
        ("pytest", "api/tests", "\n    //- api/pyproject.toml\n    [tool.pytest.ini_options]\n"),
        ("unittest", "tests", ""),
        ("django", "site/shop", MANAGE),
        ("django", "tests/shop", RUNTESTS),
    ],
)
def test_python(tmp_path, runner, package, files):
    folder = Folder(tmp_path, PYTHON_TESTS.format(package) + files)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    path = f"{package}/test_cart.py"
    one = Target(path, ("CartTests",), "test_total")
    assert command(folder.layout, one).runner == runner
    assert command(folder.layout, one).argv[0].endswith(".venv/bin/python")
    assert folder.ran(one) == ["total"]
    assert folder.ran(one, Target(path, ("OtherTests",), "test_total")) == ["other", "total"]
    assert folder.ran(Target(path)) == folder.ran() == ["other", "total", "twice"]


def test_cargo(tmp_path):
    require(shutil.which("cargo"), "cargo")
    folder = Folder(
        tmp_path,
        """
        //- Cargo.toml
        [workspace]
        members = ["shop"]
        //- shop/Cargo.toml
        [package]
        name = "shop"
        version = "0.1.0"
        edition = "2021"
        autotests = false
        [[test]]
        name = "integration"
        path = "tests/all.rs"
        //- shop/src/lib.rs
        mod cart;
        pub fn mark(name: &str) { std::fs::write(std::env::var("MARKS").unwrap() + "/" + name, "").unwrap() }
        //- shop/src/cart/mod.rs
        #[cfg(test)]
        mod tests {
            #[test] fn total() { crate::mark("total") }
            #[test] fn total_twice() { crate::mark("twice") }
        }
        //- shop/src/main.rs
        mod flags;
        fn main() {}
        //- shop/src/flags.rs
        #[test] fn total() { shop::mark("flags") }
        //- shop/tests/all.rs
        macro_rules! case { ($name:ident, $mark:expr) => { #[test] fn $name() { shop::mark($mark) } }; }
        mod feature;
        //- shop/tests/feature.rs
        case!(total, "made");
        case!(total_again, "again");
        """,
    )
    unit, made = Target("shop/src/cart/mod.rs", ("tests",), "total"), Target("shop/tests/feature.rs", (), "total")
    assert folder.ran(unit) == ["total"]
    assert folder.ran(made, Target("shop/src/flags.rs", (), "total")) == ["flags", "made"]
    assert folder.ran(Target("shop/tests/feature.rs")) == ["again", "made"]
    assert folder.ran() == ["again", "flags", "made", "total", "twice"]


def test_go(tmp_path):
    require(shutil.which("go"), "go")
    folder = Folder(
        tmp_path,
        """
        //- api/go.mod
        module shop
        go 1.19
        //- api/cart/cart_test.go
        package cart
        import ("os"; "testing")
        func mark(name string) { os.WriteFile(os.Getenv("MARKS")+"/"+name, nil, 0o600) }
        func TestTotal(t *testing.T) { mark("total") }
        func TestTotalTwice(t *testing.T) { mark("twice") }
        //- api/cart/slow_test.go
        //go:build integration

        package cart
        import "testing"
        func TestSlow(t *testing.T) { mark("slow") }
        """,
    )
    assert folder.ran(Target("api/cart/cart_test.go", (), "TestTotal")) == ["total"]
    assert folder.ran(Target("api/cart/slow_test.go", (), "TestSlow")) == ["slow"]
    assert folder.ran() == ["total", "twice"]


@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("jest", ""),
        ("vitest --globals", ""),
        ("mocha --require ./setup.js --bail test/", "if (!global.ready) throw Error('no set-up')"),
        ("node --test", "const { describe, it } = require('node:test')"),
    ],
)
def test_javascript(tmp_path, script, head):
    require((NODE_MODULES / ".bin/vitest").exists(), "jest, mocha and vitest")
    folder = Folder(
        tmp_path,
        f"""
        //- package.json
        {{"scripts": {{"test": "eslint . && {script}"}}}}
        //- setup.js
        global.ready = true
        //- test/cart.test.js
        {head}
        const mark = (name) => require('fs').writeFileSync(process.env.MARKS + '/' + name, '')
        describe('cart.total()', () => {{
          it('adds $1 + [tax]', () => mark('adds'))
          it('adds $1 + [tax] twice', () => mark('twice'))
          for (const n of [1, 2]) it(`counts ${{n}}`, () => mark('count' + n))
        }})
        """,
    )
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    one = Target("test/cart.test.js", ("cart.total()",), "adds $1 + [tax]")
    assert folder.ran(one) == ["adds"]
    assert folder.ran(one, Target(one.path, one.scope, "counts ${n}")) == ["adds", "count1", "count2"]
    assert folder.ran() == ["adds", "count1", "count2", "twice"]


JAVA = Target("core/src/test/java/shop/CartTest.java", ("CartTest", "Empty"), "total")


@pytest.mark.parametrize(
    ("files", "target", "expected"),
    [
        (
            "pom.xml core/pom.xml",
            JAVA,
            "mvn --offline test -pl core -am -Dsurefire.failIfNoSpecifiedTests=false -Dtest=shop.CartTest$Empty#total",
        ),
        (
            "gradlew settings.gradle core/build.gradle",
            JAVA,
            "./gradlew --offline -p core test --tests shop.CartTest$Empty.total",
        ),
        (
            "Gemfile",
            Target("spec/cart_spec.rb", ("Cart",), "adds up"),
            "bundle exec rspec spec/cart_spec.rb --example-matches Cart ?adds up$",
        ),
        (
            "",
            Target("test/cart_test.rb", ("CartTest",), "test_total"),
            "ruby -Ilib -Itest test/cart_test.rb -n /(^|_)(test_total)$/",
        ),
        (
            "Shop/Shop.csproj Tests/Tests.csproj",
            Target("Tests/CartTests.cs", ("CartTests",), "Total"),
            "dotnet test Tests/Tests.csproj --no-restore --filter FullyQualifiedName~CartTests.Total",
        ),
        ("", Target("-x/test_a.py", (), "test_a"), "python3 -m pytest ./-x/test_a.py::test_a"),
        ("src/shop/__init__.py", Target("test_a.py"), "env PYTHONPATH=src python3 -m pytest test_a.py"),
        ("package.json", Target("test/a.js"), None),
    ],
)
def test_spelling(tmp_path, files, target, expected):
    found = command(Folder(tmp_path, "".join(f"//- {path}\n" for path in files.split())).layout, target)
    assert (found and " ".join(found.argv)) == expected


@pytest.mark.parametrize(
    ("template", "test", "file", "everything"),
    [
        ("make check", "make|check", "make|check", "make|check"),
        ("t -q {file} -k {name}", "t|-q|a b.py|-k|one", "t|-q|a b.py", "t|-q"),
        ("t -q {file}::{test}", "t|-q|a b.py::A::one", "t|-q|a b.py", "t|-q"),
        ("sh -c 't {file}'", "sh|-c|t 'a b.py'", "sh|-c|t 'a b.py'", "sh|-c|t "),
    ],
)
def test_the_projects_own_command(tmp_path, template, test, file, everything):
    layout = Folder(tmp_path, f'//- needle.toml\ntest_command = "{template}"\n').layout
    found = [command(layout, Target("a b.py", ("A",), "one")), command(layout, Target("a b.py")), *suite(layout)]
    assert ["|".join(each.argv) for each in found] == [test, file, everything]
