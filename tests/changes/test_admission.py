import os
import subprocess
import tempfile
from codecs import BOM_UTF8 as BOM
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.changes.admission import from_buffers, from_diff, from_edits
from needle.changes.diffs import unified_diff
from needle.changes.uncommitted import uncommitted
from needle.domain.change import MAX_EDITS, MAX_FILES, AllowedPath, ChangeRequest, Edit, FileChange, Refused
from tests.changes.scenario import snapshot

OLD, NEW = b"one\ntwo\nthree\n", b"one\n2\nthree\n"
HUNK = "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"
DIFF = "--- a/src/x.py\n+++ b/src/x.py\n" + HUNK


def tree(root, files):
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def results(files):
    return {file.path: file.after for file in files}


@pytest.mark.parametrize(
    "diff",
    [
        DIFF,
        "diff --git a/src/x.py b/src/x.py\nindex abc..def 100644\n" + DIFF,
        "--- src/x.py\t2024-01-01 10:00:00\n+++ src/x.py\t2024-01-02 10:00:00\n" + HUNK,
        "--- src/x.py.orig\n+++ src/x.py\n" + HUNK,
        "--- ./src/x.py\n+++ ./src/x.py\n" + HUNK,
        "diff -ru old/src/x.py new/src/x.py\n--- old/src/x.py\n+++ new/src/x.py\n" + HUNK + "Only in new: y\n",
        "diff --git src/x.py src/x.py\n--- src/x.py\n+++ src/x.py\n" + HUNK,
        DIFF.replace("\n", "\r\n"),
        "\ufeff" + DIFF,
        DIFF.rstrip(),
        DIFF + "\n\n",
        DIFF + "   \n",
        DIFF.replace("\n", "\r"),
        DIFF.replace("-1,3 +1,3", "-1,9 +1,12"),
        DIFF.replace("-1,3 +1,3", "-1 +1"),
        DIFF.replace("-1,3 +1,3", "-40,3 +40,3"),
        DIFF.replace(" three\n", ""),
        f"Here it is:\n\n```diff\n{DIFF.replace('+1,3', '+1,7')}```\n\n- it replaces two\n",
        f"From 1234 Mon Sep 17\nSubject: x\n\n- a point\n---\n src/x.py | 2 +-\n\n{DIFF}-- \n2.39.5\n\n",
    ],
)
def test_every_spelling_of_a_diff_gives_the_same_bytes(tmp_path, diff):
    assert results(from_diff(tree(tmp_path, {"src/x.py": OLD}), diff)) == {"src/x.py": NEW}


def test_wrong_counts_lose_no_line_and_no_file(tmp_path):
    root = tree(tmp_path, {"x": b"a\n\nb\nc\n", "y": OLD})
    diff = f"--- a/x\n+++ b/x\n@@ -1,1 +1,1 @@\n-a\n+A\n\n b\n-c\n+C\n\n--- a/y\n+++ b/y\n{HUNK}"
    diff += "diff --git a/z b/z\n--- /dev/null\n+++ b/z\n@@ -0,0 +1,1 @@\n+1\n+2\n"
    assert results(from_diff(root, diff)) == {"x": b"A\n\nb\nC\n", "y": NEW, "z": b"1\n2\n"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"one\r\ntwo\r\nthree\r\n", b"one\r\n2\r\nthree\r\n"),
        (BOM + OLD, BOM + NEW),
        (OLD[:-1], NEW[:-1]),
        (BOM + b"one\r\ntwo\r\nthree", BOM + b"one\r\n2\r\nthree"),
        (b"one\ntwo\r\nthree\r\nfour\nfive\r\n", b"one\n2\r\nthree\r\nfour\nfive\r\n"),
        (OLD + b"# caf\xe9\x0c\n", NEW + b"# caf\xe9\x0c\n"),
    ],
)
def test_each_form_of_patch_keeps_the_other_bytes_and_the_mode(tmp_path, before, after):
    root = tree(tmp_path, {"src/x.py": before})
    (root / "src/x.py").chmod(0o750)
    typed = after.decode("utf-8-sig", "replace").replace("\r\n", "\n").encode()
    expected = (FileChange(path="src/x.py", before=before, after=after, mode_before=0o750, mode_after=0o750),)
    assert from_diff(root, DIFF) == expected
    assert from_diff(root, DIFF.replace("\n", "\r\n")) == expected
    assert from_edits(root, [Edit(path="src/x.py", old="one\ntwo\n", new="one\n2\n")]) == expected
    assert from_buffers(root, {"src/x.py": typed}) == expected


def test_a_diff_by_git_with_renames_modes_and_odd_names(project):
    shop = project("//- old name.py\na\nb\nc\nd\ne\n//- gone.py\nx\n//- é#%.py\n1\n//- run.sh\ngo\n//- same.py\ns\n")
    before = snapshot(shop.root)
    shop.git("mv", "old name.py", "néw name.py")
    shop.git("mv", "same.py", "moved.py")
    shop.edit("néw name.py", "e\n", "E\n")
    shop.write("é#%.py", "2")
    shop.write('deep/er/"q".py', "new\r\n")
    shop.write("deep/__init__.py", "")
    (shop.root / "gone.py").unlink()
    (shop.root / "run.sh").chmod(0o755)
    after = snapshot(shop.root)
    shop.git("add", "-A")
    diff = subprocess.run(["git", "diff", "--cached"], cwd=shop.root, capture_output=True).stdout.decode()
    shop.git("reset", "--hard")
    files = from_diff(shop.root, diff)
    assert {file.path: (file.after, file.mode_after) for file in files if file.after is not None} == {
        path: content for path, content in after.items() if content and content != before.get(path)
    }
    assert {file.path for file in files if file.after is None} == {"old name.py", "gone.py", "same.py"}
    assert {file.renamed_from for file in files} == {None, "old name.py", "same.py"}
    assert snapshot(shop.root) == before


LINES = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"\n", b"\r\n", b"-- c\n", b"```\n", b"\xe9\n", b"d\r", BOM, b"e"]))


@settings(max_examples=40)
@given(st.none() | LINES.map(b"".join), st.none() | LINES.map(b"".join))
def test_the_preview_of_any_change_gives_that_change_again(before, after):
    if before != after:
        with tempfile.TemporaryDirectory() as folder:
            root = tree(Path(folder), {} if before is None else {"x y": before})
            diff = unified_diff([FileChange(path="x y", before=before, after=after)])
            assert results(from_diff(root, diff.decode(errors="surrogateescape"))) == {"x y": after}


@given(*[st.lists(st.sampled_from([b"a", b"\n", b"\r\n", b"\r", b"\xe9"])).map(b"".join)] * 2)
def test_an_edit_inside_a_line_changes_no_other_byte(head, tail):
    with tempfile.TemporaryDirectory() as folder:
        root = tree(Path(folder), {"x": head + b"\nold\r\n" + tail})
        expected = {"x": head + b"\nnew\r\n" + tail}
        line = head.count(b"\n") + 2
        assert results(from_edits(root, [Edit(path="x", old="old", new="new")])) == expected
        assert results(from_diff(root, f"--- a/x\n+++ b/x\n@@ -{line} +{line} @@\n-old\n+new\n")) == expected


def test_a_rewrite_of_a_large_file_keeps_the_endings_of_the_lines_that_stay(tmp_path):
    saved = b"".join(b"%d\n%d.\r\n%d..\r\n" % (n, n, n) for n in range(3000))
    typed = saved.replace(b"..", b"!").replace(b"\r", b"")
    assert results(from_buffers(tree(tmp_path, {"x": saved}), {"x": typed})) == {"x": saved.replace(b"..", b"!")}


def creation(path, header=""):
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        (DIFF.replace("-two", "-zwei"), "src/x.py: the lines that the hunk at line 1 expects"),
        (DIFF.replace("x.py", "y.py"), "src/y.py: "),
        (DIFF.replace(" one", "one"), "line 4 of the diff"),
        (DIFF.replace("-1,3 +1,3", "..."), "needs line numbers"),
        (HUNK, "needs the --- and \\+\\+\\+ lines"),
        ("--- a/src/x.py\n+++ b/src/x.py\n@@ -2 +2,2 @@\n two\n+three\n", "holds this patch already"),
        ("Looks good to me", "not a unified diff"),
        (DIFF.replace("+2", "+two"), "changes nothing"),
        (creation("src/x.py"), "src/x.py: already exists"),
        (creation("../out.py"), "out.py: it is outside the repository"),
        (creation(".git/hooks/pre-commit"), "pre-commit: nothing in .git"),
        (creation("src/.GIT/config"), "config: nothing in .git"),
        (creation("link/new.py"), "link/new.py: link is a symbolic link"),
        (creation("src/x.py/y"), "src/x.py is not a folder"),
        (creation("l", "diff --git a/l b/l\nnew file mode 120000\n"), "l: it is a symbolic link"),
        ("diff --git a/p.png b/p.png\nindex 1..2 100644\nBinary files a/p.png and b/p.png differ\n", "binary.*p.png"),
        (("src/x.py", "four", ""), "src/x.py: the old text is not in the file"),
        (("src/x.py", "t", "T"), "src/x.py: the old text is there more than once"),
        (("src/x.py", "", "x"), "src/x.py: it exists already"),
        (("/nowhere/x.py", "", "x"), "outside the repository"),
        (("link", "a", "b"), "link: it is a symbolic link"),
        (("pipe", "a", "b"), "pipe: it is not a regular file"),
        (("p.png", "PNG", "GIF"), "p.png: only text files"),
        (("a\nb", "", "x"), "control characters"),
        (("n" * 300, "", "x"), "too long"),
    ],
)
def test_refusals_name_the_file_and_the_reason(tmp_path, patch, message):
    root = tree(tmp_path / "root", {"src/x.py": OLD, "p.png": b"PNG\0"})
    (root / "link").symlink_to(tmp_path)
    os.mkfifo(root / "pipe")
    before = snapshot(tmp_path)
    with pytest.raises(Refused, match=message):
        if isinstance(patch, str):
            from_diff(root, patch)
        else:
            from_edits(root, [Edit(path=patch[0], old=patch[1], new=patch[2])])
    assert snapshot(tmp_path) == before


def test_allowed_paths_bound_both_ends_of_a_rename(tmp_path):
    root = tree(tmp_path, {"src/x.py": OLD, "src2/y.py": OLD})
    subtree, exact = AllowedPath(path="src/", scope="subtree"), AllowedPath(path="src")
    assert from_diff(root, DIFF, [subtree])
    with pytest.raises(Refused, match=r"src/x\.py: it is outside allowedPaths"):
        from_diff(root, DIFF, [exact])
    with pytest.raises(Refused, match=r"src2/y\.py: it is outside allowedPaths"):
        from_diff(root, "diff --git a/src2/y.py b/src/y.py\nrename from src2/y.py\nrename to src/y.py\n", [subtree])


def test_limits(tmp_path):
    assert len(from_diff(tmp_path, "".join(creation(f"f{n}") for n in range(MAX_FILES)))) == MAX_FILES
    with pytest.raises(Refused, match="limited to 1,000 files"):
        from_diff(tmp_path, "".join(creation(f"f{n}") for n in range(MAX_FILES + 1)))
    with pytest.raises(Refused, match="32 MiB"):
        from_edits(tmp_path, [Edit(path="big", old="", new="x" * (33 << 20))])
    with pytest.raises(Refused, match="5,000 edits"):
        ChangeRequest.parse({"edits": [{}] * (MAX_EDITS + 1)})
    tree(tmp_path, {"src/x.py": OLD * 600_000})
    with pytest.raises(Refused, match="number of edits times"):
        from_edits(tmp_path, [Edit(path="src/x.py", old="one", new="1")] * 600)
    diffs = {
        "number of hunks times": DIFF + HUNK * 3000,
        "2,000,000 lines": "\n" * 2_000_001,
        "100 folders": creation("d/" * 101 + "f"),
        "4,096 characters": creation("d/" * 1_000_000),
    }
    for message, diff in diffs.items():
        with pytest.raises(Refused, match=message):
            from_diff(tmp_path, diff)


def test_uncommitted_edits_are_read_without_running_a_filter_or_a_hook(project, tmp_path):
    shop = project("//- .gitattributes\n* filter=x.y\n//- .gitignore\n*.log\n//- src/x.py\n1\n//- a\n1\n//- b\n1\n")
    mark = f"touch {tmp_path / 'ran'}; cat"
    shop.write("a", "staged\n")
    shop.git("add", "a")
    for key in ("filter.x.y.clean", "filter.x.y.smudge", "filter.x.y.process", "core.fsmonitor", "diff.external"):
        shop.git("config", key, mark)
    shop.git("config", "filter.x.y.required", "true")
    shop.write("src/x.py", "2\n")
    (shop.root / "b").unlink()
    for path in ("né w", "out.log", "node_modules/x.js"):
        shop.write(path, "new\n")
    index = (shop.root / ".git/index").read_bytes()
    assert {file.path: (file.before, file.after) for file in uncommitted(shop.root)} == {
        "a": (b"1\n", b"staged\n"),
        "b": (b"1\n", None),
        "né w": (None, b"new\n"),
        "src/x.py": (b"1\n", b"2\n"),
    }
    assert from_diff(shop.root, "--- a/src/x.py\n+++ b/src/x.py\n@@ -1 +1 @@\n-2\n+3\n")
    assert not (tmp_path / "ran").exists()
    assert (shop.root / ".git/index").read_bytes() == index
