import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.domain.proof import Words
from needle.source import index, segment_store
from needle.source.files import Update, digest
from needle.source.indexing import segment_of
from needle.source.mirror import Mirror
from needle.source.segment import FORMAT, Segment, groups
from needle.source.tree import Tree
from needle.source.words import matcher

PIECES = st.sampled_from(["no", "No", "NO", "vcs", "Vcs", "VCS", "ignore", "Ignore", "IGNORE", *"nNzZ_-09 é🎉@[`{\0"])
TEXT = st.lists(PIECES, max_size=12).map("".join)
SPELLING = st.lists(PIECES, min_size=1, max_size=3).map("".join)
MODULES = "".join(f"//- m{number}.py\nword{number} = 1\n" for number in range(100))


@settings(max_examples=600)
@given(st.lists(TEXT, max_size=8), st.lists(SPELLING, max_size=2), st.booleans())
def test_a_segment_hides_no_match(texts, spellings, loose):
    # Some are so long that they are cut near their end.
    files = [text.encode().rjust(((1 << 17) + 3) * (len(text) % 7 == 6)) for text in texts]
    words = Words(spellings=tuple(spellings), loose=loose)
    rows = Segment(segment_of(enumerate(files))).rows(groups(words))
    assert {row for row, data in enumerate(files) if matcher(words)(data)} <= rows <= set(range(len(files)))


@pytest.mark.parametrize(
    ("spelling", "loose", "rows"),
    [
        ("parse_args", False, {0}),
        ("parse", False, set()),
        ("pars arg", True, {0, 1}),
        ("htt serv", True, {2}),
        ("parser", True, {1}),
    ],
)
def test_a_segment_rules_out_the_other_files(spelling, loose, rows):
    segment = Segment(segment_of(enumerate([b"parse_args()", b"ArgumentParser", b"HTTPServer", b"sparse large"])))
    assert segment.rows(groups(Words(spellings=(spelling,), loose=loose))) == rows


def test_the_terms_change_only_with_the_format():
    assert (FORMAT, digest(segment_of([(7, b"HTTPServer parse_args_of(a1, 0x1f) \xc3\xa9")]))) == (
        1,
        "be99c8b70da91752",
    )


def mirror_of(shop):
    (tree := Tree(shop.root, resident=False)).refresh()
    mirror = Mirror(shop.root)
    mirror.apply(tree.update_from(""))
    return mirror


@pytest.fixture
def indexed(project, monkeypatch):
    """A project whose index another process has stored. No stamp is too recent to trust."""
    monkeypatch.setattr("time.time_ns", lambda: 1 << 62)
    shop = project(MODULES)
    assert mirror_of(shop).index.index_some()
    return shop


def stored():
    return list(Path(os.environ["NEEDLE_DATA_DIR"]).glob("words-*/*"))


def search(mirror, word):
    return mirror.search(Words(spellings=(word,)), bool)


def test_a_new_process_reads_only_the_files_that_changed(indexed):
    indexed.write("m1.py", "word2 = 22\n")
    (indexed.root / "m3.py").unlink()
    mirror = mirror_of(indexed)
    assert mirror.index.waiting == {"m1.py"}
    assert [search(mirror, f"word{number}") for number in (1, 2, 3)] == [[], ["m1.py", "m2.py"], []]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-4], lambda data: bytes(len(data))])
def test_a_damaged_segment_is_dropped(indexed, damage):
    (file,) = stored()
    file.write_bytes(damage(file.read_bytes()))
    assert search(mirror_of(indexed), "word5") == ["m5.py"]
    assert stored() == []


def test_a_segment_goes_once_most_of_its_files_have_changed(indexed):
    mirror, before = mirror_of(indexed), stored()
    for number in range(60):
        indexed.write(f"m{number}.py", f"another{number} = 1\n")
    (tree := Tree(indexed.root, resident=False)).refresh()
    mirror.apply(tree.update_from(""))
    while mirror.index.index_some():
        pass
    assert set(stored()).isdisjoint(before)
    assert not mirror_of(indexed).index.waiting
    assert (search(mirror, "another5"), search(mirror, "word70")) == (["m5.py"], ["m70.py"])


def test_a_process_that_only_takes_up_segments_gives_up_the_old_ones(indexed):
    mirror = mirror_of(indexed)
    for number in range(100):
        indexed.write(f"m{number}.py", f"another{number} = 1\n")
    mirror_of(indexed).index.index_some()
    (tree := Tree(indexed.root, resident=False)).refresh()
    mirror.apply(tree.update_from(""))
    assert list(mirror.index._segments) == [file.name for file in stored()]
    assert search(mirror, "another5") == ["m5.py"]


def test_the_store_keeps_to_its_limit_by_dropping_the_longest_unused(indexed, project, monkeypatch):
    (old,) = stored()
    os.utime(old, (0, 0))
    monkeypatch.setattr(segment_store, "SIZE_LIMIT", old.stat().st_size * 3 // 2)
    mirror_of(project(MODULES)).index.index_some()
    assert len(stored()) == 1
    assert not old.exists()


def test_many_files_are_indexed_by_the_first_search_and_unreadable_ones_stay_candidates(project, monkeypatch):
    monkeypatch.setattr(index, "MANY_FILES", 50)
    monkeypatch.setattr(index, "MAX_ROWS", 7)
    shop = project(MODULES)
    shop.write("wide.py", "text".encode("utf-16"))
    mirror = mirror_of(shop)
    assert all(search(mirror, f"word{number}") == [f"m{number}.py", "wide.py"] for number in range(100))
    assert not mirror.index.waiting


def test_a_store_that_cannot_be_written_is_skipped(project, monkeypatch):
    shop = project(MODULES)
    monkeypatch.setenv("NEEDLE_DATA_DIR", str(shop.root / "m0.py/data"))
    mirror = mirror_of(shop)
    assert mirror.index.index_some()
    assert search(mirror, "word5") == ["m5.py"]


def test_fewer_files_are_indexed_once_they_have_been_searched_often(project, monkeypatch):
    monkeypatch.setattr(index, "_SCANNED_FILES", 250)
    mirror = mirror_of(project(MODULES))
    waiting = [len(search(mirror, "word5")) and len(mirror.index.waiting) for _ in range(3)]
    assert waiting == [100, 100, 0]


EDITS = st.dictionaries(st.sampled_from("abcdefgh"), st.sampled_from([None, b"one", b"two", b"one two"]), min_size=1)


@settings(max_examples=200)
@given(st.lists(st.tuples(EDITS, st.integers(0, 1), st.booleans(), st.sampled_from(["abcdefgh", "abcd"])), max_size=8))
def test_two_processes_on_one_store_find_what_reading_every_file_finds(tmp_path_factory, steps):
    root, files, stamps = tmp_path_factory.mktemp("tree"), {}, {}
    mirrors = Mirror(root), Mirror(root)
    with mock.patch.multiple(index, FEW_FILES=1, MANY_FILES=2, MAX_ROWS=5):
        for number, (edits, turn, is_idle, among) in enumerate(steps):
            files = {path: text for path, text in (files | edits).items() if text}
            stamps = {path: number << 8 | ord(path) if path in edits else stamps[path] for path in files}
            mirrors[turn].apply(Update(root, str(number), True, stamps, files, {}))
            if is_idle:
                mirrors[turn].index.index_some()
            found = mirrors[turn].search(Words(spellings=("one",)), among.__contains__)
            assert found == sorted(path for path, text in files.items() if b"one" in text and path in among)
