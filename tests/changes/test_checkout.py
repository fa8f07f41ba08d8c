"""A checkout equals the working tree, whatever was done to the tree or to the last checkout."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.changes.checkout import checkout
from needle.changes.slots import remove
from needle.domain.change import FileChange
from needle.domain.job import Job
from needle.domain.model import UsageError
from needle.runners.sandbox import sandbox_fault
from tests.project import SHOP, require


def contents(folder):
    def describe(path):
        return os.readlink(path) if path.is_symlink() else (path.read_bytes(), stat.S_IMODE(path.stat().st_mode))

    files = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {name: describe(path) for path in files if not (name := str(path.relative_to(folder))).startswith(".git/")}


def test_it_has_uncommitted_and_untracked_files_but_no_ignored_ones(project):
    made = project(SHOP + "    //- .gitignore\n    .env\n    *.so\n    secrets/\n")
    made.write("shop/cart.py", b"\xef\xbb\xbfedited\r\n")
    made.write("né w#%.sh", "untracked")
    made.write("shop/native.so", "built")
    (made.root / "né w#%.sh").chmod(0o755)
    (made.root / "loop").symlink_to("loop")
    (made.root / "shop/checkout.py").unlink()
    os.mkfifo(made.root / "pipe")
    expected = contents(made.root)
    made.write(".env", "secret")
    made.write("secrets/key.py", "secret")
    with checkout(made.root, Job()) as copy:
        assert contents(copy.folder) == expected
        assert copy.differences() == {}


def test_differences_are_what_the_file_system_shows(project):
    made = project(SHOP + "    //- .gitignore\n    *.log\n")
    with checkout(made.root, Job()) as copy:
        copy.put([FileChange(path="new/file.py", before=None, after=b"new")])
        same_size = made.read("shop/cart.py").replace("0.2", "0.3").encode()
        (copy.folder / "shop/cart.py").write_bytes(same_size)
        (copy.folder / "run.log").write_text("ignored")
        shutil.rmtree(copy.folder / "tests")
        assert copy.differences() == {"new/file.py": b"new", "shop/cart.py": same_size, "tests/test_cart.py": None}
        (copy.folder / "link").symlink_to("shop")
        with pytest.raises(UsageError, match="link: it is a link"):
            copy.differences()
    assert contents(copy.folder) == contents(made.root)


def test_nothing_is_written_or_removed_through_a_link(project, tmp_path):
    made, outside = project(SHOP), tmp_path / "outside"
    outside.mkdir()
    (outside / "cart.py").write_text("mine")
    with checkout(made.root, Job()) as copy:
        for after in (None, b"theirs"):
            remove(copy.folder / "shop")
            (copy.folder / "shop").symlink_to(outside)
            copy.put([FileChange(path="shop/cart.py", before=b"", after=after)])
        remove(copy.folder / "shop")
        (copy.folder / "shop").symlink_to(outside)
    assert contents(outside) == {"cart.py": (b"mine", 0o644)}


def test_two_at_once_are_apart(project):
    made = project(SHOP)
    with checkout(made.root, Job()) as one, checkout(made.root, Job()) as other:
        (one.folder / "shop/cart.py").unlink()
        assert other.differences() == {}


def test_the_base_can_be_the_other_side_of_edits_on_disk(project):
    made = project(SHOP)
    before = contents(made.root)
    edits = [
        FileChange(path="shop/cart.py", before=before["shop/cart.py"][0], after=b"edited"),
        FileChange(path="added/new.py", before=None, after=b"new"),
        FileChange(path="tests/test_cart.py", before=before["tests/test_cart.py"][0], after=None),
    ]
    made.write("shop/cart.py", "edited")
    made.write("added/new.py", "new")
    shutil.rmtree(made.root / "tests")
    with checkout(made.root, Job(), edits) as copy:
        assert contents(copy.folder) == before
        copy.put(edits)
        assert contents(copy.folder) == contents(made.root)


STEPS = st.lists(
    st.tuples(st.sampled_from(["a", "a/b", "a/b/c", "d", "d/b"]), st.sampled_from(["1", "2", "mode", "link", "gone"])),
    max_size=4,
)


def disturb(folder, steps):
    for name, action in steps:
        for parent in reversed(Path(name).parents[:-1]):
            if (folder / parent).is_symlink() or not (folder / parent).is_dir():
                remove(folder / parent)
                (folder / parent).mkdir()
        path = folder / name
        if action in ("link", "gone") or path.is_symlink() or path.is_dir():
            remove(path)
        if action == "link":
            path.symlink_to("d")
        elif action != "gone":
            path.write_text(action[0])
            path.chmod(0o755 if action == "mode" else 0o644)


@settings(max_examples=30)
@given(st.lists(st.tuples(STEPS, STEPS), min_size=2, max_size=4))
def test_a_kept_copy_equals_a_fresh_one(rounds):
    with tempfile.TemporaryDirectory() as name:
        for in_tree, in_copy in rounds:
            disturb(root := Path(name), in_tree)
            with checkout(root, Job()) as copy:
                assert contents(copy.folder) == contents(root)
                disturb(copy.folder, in_copy)


PUTS = st.dictionaries(st.sampled_from(["a", "a/b", "a/b/c", "d/b", "e/f/g"]), st.sampled_from([None, b"new"]))
MISCHIEF = "echo run >> a; echo run >> d/b; rm -r a/b; mkdir -p a/b left/over; chmod 0 d; ln -s d e"


@settings(max_examples=25)
@given(STEPS, st.lists(PUTS, min_size=1, max_size=3))
def test_neither_a_patch_nor_a_command_leaves_anything_for_the_next_run(in_tree, states):
    require(sandbox_fault() is None, "bubblewrap")
    with tempfile.TemporaryDirectory() as name:
        disturb(root := Path(name), in_tree)
        with checkout(root, Job(), editable=False) as copy:
            before = sorted(copy.folder.rglob("*"))
            for state in states:
                copy.put([FileChange(path=path, before=None, after=after) for path, after in state.items()])
                copy.sandbox.run(["sh", "-c", MISCHIEF], Job())
                copy.reset()
                assert (contents(copy.folder), sorted(copy.folder.rglob("*"))) == (contents(root), before)
