import pytest

from tests.syntax.test_outline import SAMPLES, outline_of

TRICKY = {
    "a.py": "class A:\n    get = head = None\n    def f(self):\n        self.size: int = 1\n",
    "a.rb": "class A\n  def self.make(a); end\n  attr_reader :a, :b\nend\n",
    "a.rs": "macro_rules! say(() => {});\nimpl Show for &Cart {}\nfn f() -> Cart {}\n",
    "a.js": "a.b.run = function () {}\nconst o = { get() {}, put: () => 1 }\n",
    "a.cs": "class A { void IList.Add(object a) {} int ICollection.Count { get; } }",
    "a.c": "#define ALIAS other\n#define TWICE *2\nkern_return start(void) {}\nchar\n* text(void) {}\n"
    "enum { A, B };\nstruct s { int (*call)(int); int size; };\ntypedef struct { int a; } pair;\n",
}


@pytest.mark.parametrize(("path", "text"), [*((path, text) for path, (text, _) in SAMPLES.items()), *TRICKY.items()])
def test_no_definition_is_sieved_out(path, text):
    outline = outline_of(path, text)
    assert outline.definitions
    assert [each.name for each in outline.definitions if not outline.may_define(each.name.rstrip("?!="))] == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = item\nif a.item:\n    item(1)\nreturn item"),
        ("a.go", "// item is one.\nx := f(item(1), a.item)"),
        ("a.c", "/* an item */\nstruct item *a;\nitem b;\nf(sizeof(struct item), item->size, A | item);"),
    ],
)
def test_plain_uses_are(path, text):
    assert not outline_of(path, text).may_define("item")
