import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from needle.source.files import Unreadable, digest
from needle.syntax.origin import origin
from tests.views import unguarded

SAMPLES = {
    "tests/test_a.py": (
        """
        LIMIT = 1
        class TestCart(Base):
            def __init__(self):
                self.items = local = []
            @mark.slow
            def test_sum(self):
                def test_inner(): pass
        """,
        "variable LIMIT, class TestCart, function TestCart.__init__, field TestCart.items, test TestCart.test_sum, "
        "function TestCart.test_sum.test_inner",
    ),
    "src/a.rs": (
        """
        struct Cart { size: u8 }
        impl<T> Show for Cart<T> { fn show(&self) {} }
        macro_rules! say { () => {} }
        #[cfg(test)]
        mod tests {
            #[test]
            // Slow.
            #[ignore]
            fn adds() { assert_eq!(left, right); }
            case!(made, 1);
        }
        """,
        "class Cart, field Cart.size, extension Cart, function Cart.show, macro say, module tests, test tests.adds, "
        "test tests.made",
    ),
    "a_test.go": (
        """
        package a
        type Cart struct { Size int }
        func (c *Cart[T]) Sum() {}
        func TestSum(t *testing.T) { var local = 1 }
        func Testify() {}
        """,
        "class Cart, field Cart.Size, function Cart.Sum, test TestSum, function Testify",
    ),
    "a.test.js": (
        """
        Cart.prototype.sum = Cart.prototype.total = function () {};
        exports.pay = () => { const local = 1 };
        describe("a cart", () => { it.each([1])("adds up", () => {}) });
        """,
        "function Cart.sum, function Cart.total, function pay, suite a cart, test a cart.adds up",
    ),
    "a.tsx": (
        """
        interface Props { size?: number }
        export const Cart = (props: Props) => <b>{props.size}</b>;
        abstract class Shop { open = () => {}; abstract close(): void }
        """,
        "class Props, field Props.size, function Cart, class Shop, function Shop.open, function Shop.close",
    ),
    "src/test/java/A.java": (
        "class A { int size; A() {} @Test void adds() {} void helper() {} }",
        "class A, field A.size, function A.A, test A.adds, function A.helper",
    ),
    "a.c": (
        """
        #define MAX(a) a
        typedef struct { int size; } cart;
        SHOP_API char **names(void) { int local = 1; }
        """,
        "macro MAX, field size, class cart, function names",
    ),
    "a_test.cc": (
        """
        namespace shop {
        class SHOP_EXPORT Cart : public Base { int size_; };
        int& Cart::Sum() {}
        }
        TEST_F(CartTest, Adds) {}
        """,
        "module shop, class shop.Cart, field shop.Cart.size_, function shop.Cart.Sum, test CartTest.Adds",
    ),
    "A.cs": (
        "class A : B { int Size { get; set; } [Fact] public void Adds() {} }",
        "class A, field A.Size, test A.Adds",
    ),
    "spec/a_spec.rb": (
        """
        class Shop::Cart
          attr_reader :size
          def self.empty?; end
        end
        RSpec.describe Cart do
          it "adds up" do end
        end
        """,
        "class Shop.Cart, field Shop.Cart.size, function Shop.Cart.empty?, suite Cart, test Cart.adds up",
    ),
}


def outline_of(path, text, outlines=None):
    data = textwrap.dedent(text).encode()
    return (outlines or unguarded()).get(path, digest(data), data)


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions(path):
    text, expected = SAMPLES[path]
    assert ", ".join(f"{each.kind} {each.qualified}" for each in outline_of(path, text).definitions) == expected


def test_mentions_say_how_a_word_is_used():
    text = '''
        from shop import size
        def f(size, other=size):
            """The size."""
            self.size = size  # size
            if cart.size: size()
            return g(1, size=table["size"])
        '''
    found = outline_of("a.py", text).mentions("size")
    assert [each.use for each in found] == [
        *("import", "parameter", "read", "write", "read", "read", "call", "key", "read")
    ]
    assert [each.receiver for each in found if each.is_tested] == ["cart"]
    assert [(sink.into, sink.name, sink.keyword) for sink in found[-1].sinks] == [
        ("argument", "g", "size"),
        ("result", "f", ""),
    ]


@pytest.mark.parametrize("broken", ["def half(:", "x = (1,", "x = 'open", "class", "if x", "foo(a, "])
def test_a_syntax_error_leaves_the_rest(broken):
    text = f"def before():\n    return 1\n\n\ndef typing():\n    {broken}\n\n\ndef after():\n    return 2\n"
    assert {"before", "after"} <= {each.qualified for each in outline_of("a.py", text).definitions}


@pytest.mark.parametrize(
    ("text", "reason"),
    [("var a=1;" * 2000, "minified"), ("a\n" * (3 << 20), "larger"), ("(\n" * 3000 + "a" + ")" * 3000, "deeply")],
    ids=["minified", "huge", "deep"],
)
def test_unreadable_files_say_why(text, reason):
    with pytest.raises(Unreadable, match=reason):
        outline_of("a.js", text).mentions("a")


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_reparsing_equals_parsing(path, data):
    text, outlines = textwrap.dedent(SAMPLES[path][0]), unguarded()
    for _ in range(3):
        start = data.draw(st.integers(0, len(text)))
        inserted = data.draw(st.sampled_from(["", "\n", " ", "x", "é", "(", "size", "// size\n"]))
        text = text[:start] + inserted + text[start + data.draw(st.integers(0, 3)) :]
        warm, cold = outline_of(path, text, outlines), outline_of(path, text)
        for facts in (lambda each: each.definitions, lambda each: each.mentions("size")):
            assert [(repr(each), each.line) for each in facts(warm)] == [
                (repr(each), each.line) for each in facts(cold)
            ]


@pytest.mark.parametrize(
    ("expected", "paths"),
    [
        ("source", "shop/test/client.py src/benchmark/mod.rs src/main/java/com/example/test/A.java lib/rack/test/a.rb"),
        ("source", "src/contest/a.py src/latest/a.js"),
        ("test", "tests/a.py a_test.go src/a.spec.ts core/src/test/java/A.java src/Shop.Tests/A.cs pkg/test/a.js"),
        ("side", "vendor/a/a_test.go examples/a.py dist/a.js a.pyi a.min.js a.pb.go scripts/release"),
        ("foreign", "a.zig config.yaml CMakeLists.txt tests/data vendor/run"),
        ("script", "Makefile bin/tool"),
        ("prose", "README docs/a.yml a.rst package-lock.json"),
    ],
)
def test_origins(expected, paths):
    assert {path: origin(path) for path in paths.split()} == dict.fromkeys(paths.split(), expected)
