import subprocess
import sys

import pytest

from tests.project import SHOP

CART = """
    //- shop/__init__.py
    //- shop/cart.py
    TAX_RATE = 0.2

    def _rounded(value):
        return round(value, 2)

    def total(items):
        return _rounded(sum(items))

    def untested():
        pass

    class Cart:
        def __init__(self):
            self.items = []

        def get(self, key):
            return key
    //- shop/stock.py
    def total(shelves):
        return len(shelves)

    class Stock:
        def get(self, key):
            return key
    //- shop/settings.py
    FREE_SHIPPING = False
"""


def names(answer):
    return [excerpt.test.name for excerpt in answer.evidence if excerpt.test]


@pytest.mark.parametrize(
    ("subject", "tests", "expected"),
    [
        pytest.param(
            "cart.total",
            """
            from shop.cart import total
            def test_invoice(): assert total([1]) and 2
            def test_total(): assert total([]) == 0
            def test_comment(): "total"  # total
            """,
            ["test_total", "test_invoice"],
            id="about it before mentions it",
        ),
        pytest.param(
            "cart.total",
            """
            from shop import cart, stock
            from shop.stock import total
            def test_total(): assert total([]) == stock.total([])
            def test_sum(): assert cart.total([]) == 0
            """,
            ["test_sum"],
            id="a namesake in another module",
        ),
        pytest.param(
            "cart.total",
            """
            from shop.cart import total as add_up
            def test_sum(): assert add_up([]) == 0
            """,
            ["test_sum"],
            id="an alias",
        ),
        pytest.param(
            "Cart.get",
            """
            from shop.cart import Cart
            from shop.stock import Stock
            def test_get():
                stock = Stock()
                assert stock.get(1)
            def test_lookup():
                basket = Cart()
                assert basket.get(1)
            """,
            ["test_lookup"],
            id="a method of another class",
        ),
        pytest.param("Cart.get", "def test_dict(): assert {}.get(1) is None", [], id="a built-in method"),
        pytest.param(
            "cart.total",
            """
            from shop.cart import total
            def inner(): return total([])
            def outer(): return inner()
            def test_sum(): assert outer() == 0
            def test_other(): pass
            """,
            ["test_sum"],
            id="helpers",
        ),
        pytest.param(
            "cart.total",
            """
            def test_sum(priced): assert priced == 0
            def test_other(): pass
            //- tests/conftest.py
            import pytest
            from shop.cart import total
            @pytest.fixture
            def priced(): return total([])
            """,
            ["test_sum"],
            id="a fixture",
        ),
        pytest.param(
            "cart.total",
            """
            from shop.cart import total
            class TestSum:
                def setup_method(self): self.sum = total([])
                def test_zero(self): assert self.sum == 0
            def test_other(): pass
            """,
            ["test_zero"],
            id="set-up",
        ),
        pytest.param(
            "FREE_SHIPPING",
            """
            @override(FREE_SHIPPING=True)
            class TestFree:
                def test_cost(self): pass
            @override(FREE_SHIPPING=False)
            def test_paid(): pass
            def test_other(): pass
            """,
            ["test_paid", "test_cost"],
            id="decorators",
        ),
        pytest.param(
            "_rounded",
            "from shop.cart import total\n            def test_sum(): total([])",
            ["test_sum"],
            id="a caller",
        ),
        pytest.param(
            "TAX_RATE",
            "from shop import cart\n            def test_tax(): cart.TAX_RATE",
            ["test_tax"],
            id="a constant",
        ),
        pytest.param(
            "Cart.__init__", "from shop.cart import Cart\n            def test_new(): Cart()", ["test_new"], id="new"
        ),
        pytest.param(
            "shop/cart.py", "from shop.cart import Cart\n            def test_new(): Cart()", ["test_new"], id="a file"
        ),
        pytest.param(
            "shop.cart", "from shop.cart import Cart\n            def test_new(): Cart()", ["test_new"], id="a module"
        ),
        pytest.param(
            "tests/test_it.py::test_b", "def test_a(): pass\n            def test_b(): pass", ["test_b"], id="a test"
        ),
    ],
)
def test_the_tests_of_a_subject(project, subject, tests, expected):
    files = "\n".join(line.removeprefix(" " * 8) for line in f"{' ' * 12}{tests.strip()}\n".split("\n"))
    answer = project(f"{CART}    //- tests/test_it.py\n{files}").tests(subject)
    assert names(answer) == expected, answer.context
    assert answer.resolution.kind == ("miss" if expected else "bypass")


@pytest.mark.parametrize(("subject", "kind"), [("untested", "bypass"), ("total", "ambiguous"), ("untestd", "absent")])
def test_no_test_is_not_absence(project, subject, kind):
    answer = project(CART).tests(subject)
    assert (answer.resolution.kind, answer.evidence, answer.missing) == (kind, (), ("focused_tests",))


@pytest.mark.parametrize(
    ("subject", "files", "command"),
    [
        (
            "--dry-run",
            """
            //- Cargo.toml
            [package]
            name = "shop"
            autotests = false
            [[test]]
            name = "all"
            //- src/main.rs
            fn main() { parser.flag("--dry-run"); }
            //- tests/all.rs
            mod flags;
            //- tests/flags.rs
            case!(longer, |cmd| cmd.arg("--dry-run-all"));
            case!(writes_nothing, |cmd| cmd.arg("--dry-run"));
            """,
            "cargo test --offline --test all -- --exact flags::writes_nothing",
        ),
        (
            "total",
            """
            //- Cargo.toml
            [package]
            name = "shop"
            //- src/lib.rs
            fn total() {}
            #[cfg(test)]
            mod tests {
                use super::*;
                #[test]
                fn adds() { total() }
            }
            """,
            "cargo test --offline --lib -- --exact tests::adds",
        ),
        (
            "total",
            """
            //- package.json
            {"devDependencies": {"jest": "29"}}
            //- src/cart.js
            export function total() {}
            //- src/cart.test.js
            import { total } from './cart'
            describe('cart', () => {
              beforeEach(() => total())
              it('isn\\'t full', () => {})
            })
            """,
            "jest src/cart.test.js -t ^(cart isn't full)$",
        ),
        (
            "total",
            """
            //- cart.py
            def total(): pass
            //- test_cart.py
            import cart, unittest
            class CartMixin:
                def test_total(self): cart.total()
            class CartTests(CartMixin, unittest.TestCase): pass
            """,
            "python3 -m unittest test_cart.CartTests.test_total",
        ),
    ],
)
def test_each_has_its_command(project, subject, files, command):
    answer = project(files).tests(subject)
    assert [" ".join(excerpt.test.argv) for excerpt in answer.evidence] == [command], answer.context


def test_locate_ends_with_a_command_that_runs_that_test(project):
    shop = project(SHOP + "\n\n    def test_other():\n        assert False\n    //- .gitignore\n    .venv\n")
    assert shop.locate("total").evidence[-1].test.argv[0] == "python3"
    (shop.root / ".venv").symlink_to(sys.prefix)
    test = shop.locate("total").evidence[-1].test
    assert test.argv == (".venv/bin/python", "-m", "pytest", "tests/test_cart.py::test_total")
    assert "1 passed in" in subprocess.run(test.argv, cwd=shop.root / test.cwd, capture_output=True, text=True).stdout


def test_a_proof_ends_only_when_a_relevant_test_or_the_runner_changes(project):
    shop = project(SHOP + '    //- pyproject.toml\n    [project]\n    version = "1"\n')
    shop.tests("total")
    shop.edit("tests/test_cart.py", "def test_total", "def test_other():\n    pass\n\n\ndef test_total")
    shop.edit("pyproject.toml", '"1"', '"2"')
    assert shop.tests("total").status == "hit"
    shop.write("tests/test_more.py", "from shop.cart import total\ndef test_more():\n    total([])\n")
    assert names(shop.tests("total")) == ["test_total", "test_more"]
    shop.write("needle.toml", 'test_command = "check {name}"\n')
    assert shop.tests("total").evidence[0].test.argv == ("check", "test_total")


def test_a_name_with_thousands_of_uses_is_counted_and_not_listed(project):
    shop = project(SHOP)
    for number in range(100):
        tests = "".join(f"def test_{each}():\n    total([])\n" for each in range(50))
        shop.write(f"tests/test_{number}.py", f"from shop.cart import total\n{tests}")
    answer = shop.tests("total")
    assert names(answer)[0] == "test_total"
    assert len(answer.evidence) <= 3
    assert int(answer.context.split("\n")[-1].split()[0]) > 100


def test_a_subtest_is_shown_and_run_through_its_test(project):
    files = """
        //- package.json
        {"scripts": {"test": "node --test"}}
        //- lib/pad.js
        exports.padLeft = function () {};
        //- test/text.test.js
        const test = require('node:test');
        const { padLeft } = require('../lib/pad');
        test('text', async (t) => {
          await t.test('trims', () => {});
          await t.test('can pad left', () => { padLeft(); });
        });
    """
    [excerpt] = project(files).tests("padLeft").evidence
    assert excerpt.test.name == "can pad left"
    assert "--test-name-pattern=^(text)$" in excerpt.test.argv


def test_of_a_common_callers_tests_only_those_named_for_the_subject_count(project):
    tests = "".join(f"def test_{name}():\n    run()\n" for name in (*(f"case{n}" for n in range(30)), "padding"))
    source = "def _pad(): pass\ndef _trim(): pass\ndef run():\n    _pad()\n    _trim()\n"
    shop = project(f"//- app.py\n{source}//- tests/test_all.py\nfrom app import run\n{tests}")
    assert (names(shop.tests("_pad")), names(shop.tests("_trim"))) == (["test_padding"], [])
