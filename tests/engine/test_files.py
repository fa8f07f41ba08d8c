"""Files as people really have them."""

import pytest

from tests.project import SHOP, places

CODE = 'x = 1\n\n\ndef wanted():\n    return "ok"\n'


@pytest.mark.parametrize(
    "saved",
    [
        CODE.replace("\n", "\r\n").encode(),
        CODE.replace("\n", "\r").encode(),
        CODE.encode("utf-8-sig"),
        CODE.replace("1", "1  # café").encode("latin-1"),
        CODE.replace("\n\n", "\n\f\n", 1).encode(),
        CODE.replace("1", "'🎉\u2028'").encode(),
        CODE.rstrip().encode(),
        (CODE + "\n\ndef typing(:\n").encode(),
    ],
    ids=["crlf", "cr", "bom", "latin-1", "form-feed", "emoji", "unterminated", "syntax-error"],
)
def test_the_way_a_file_was_saved_changes_nothing(project, saved):
    shop = project(SHOP)
    shop.write("dé jà/#1 100%.py", saved)
    (excerpt,) = shop.locate("wanted").evidence
    assert (excerpt.path, excerpt.lines) == ("dé jà/#1 100%.py", (4, 5))
    assert excerpt.text == 'def wanted():\n    return "ok"'


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("wide.py", CODE.encode("utf-16"), "UTF-16"),
        ("bundle.js", b"function wanted(){}" + b"var a=1;" * 50_000, "minified"),
        ("huge.py", CODE.encode() + b"# padding\n" * 500_000, "larger than"),
    ],
    ids=["utf-16", "minified", "huge"],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_absent(project, path, content, cause):
    shop = project(SHOP)
    shop.write(path, content)
    answer = shop.locate("wanted")
    assert answer.resolution.kind == "bypass"
    assert path in answer.context
    assert cause in answer.context
    assert places(shop.locate("total").evidence)[0] == "shop/cart.py:4"
    (shop.root / path).unlink()
    assert shop.locate("wanted").resolution.kind == "absent"


def test_deep_nesting_gives_no_false_absent(project):
    shop = project(SHOP)
    shop.write("deep.js", "x = " + "[\n" * 20_000 + "function wanted() {}" + "]\n" * 20_000)
    assert shop.locate("wanted").resolution.kind != "absent"


def test_a_folder_without_git_gives_the_same_answer(project):
    plain = project(SHOP + "    //- node_modules/x/a.py\n    def total(): pass\n", git=False)
    assert plain.trace("total").context == project(SHOP).trace("total").context


def test_nothing_behind_a_link_is_quoted(project, tmp_path):
    shop = project(SHOP)
    (tmp_path / "secret.py").write_text(CODE)
    (shop.root / "linked.py").symlink_to(tmp_path / "secret.py")
    for answer in (shop.locate("wanted"), shop.locate("linked.py"), shop.locate("../secret.py")):
        assert (answer.evidence, 'return "ok"' in answer.context) == ((), False)
