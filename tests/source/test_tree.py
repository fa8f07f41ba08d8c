import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.source.tree import Tree
from needle.source.watcher import Watcher, sends_events
from tests.processes import eventually
from tests.project import Project


@pytest.fixture(params=["watch", "sweep"])
def tree_of(request):
    trees = []

    def make(root):
        trees.append(Tree(root, resident=request.param == "watch"))
        trees[-1].refresh()
        return trees[-1]

    yield make
    for tree in trees:
        tree.tracker.close()


def listed(tree):
    tree.refresh()
    return sorted(tree.stamps)


def test_a_folder_without_git_follows_the_same_rules(project, tree_of):
    files = "//- a.py\n//- .gitignore\nout/\n//- out/b.py\n//- node_modules/x/c.js\n//- .venv/lib/d.py\n"
    plain = project(files, git=False)
    tree = tree_of(plain.root)
    assert listed(tree) == [".gitignore", "a.py"]
    plain.git("init", "-q")
    assert listed(tree) == [".gitignore", "a.py"]


def test_submodules_and_nested_clones_are_in_but_other_copies_of_the_tree_are_out(project, tree_of):
    outer, library = project("//- a.py\n//- b.py\n"), project("//- lib.py\n")
    tree = tree_of(outer.root)
    outer.git("worktree", "add", "-q", "trees/feature")
    outer.git("clone", "-q", ".", "copy")
    outer.git("clone", "-q", str(library.root), "nested")
    outer.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.root), "module")
    expected = [".gitmodules", "a.py", "b.py", "module/lib.py", "nested/lib.py"]
    assert listed(tree) == expected
    outer.write("trees/feature/new.py", "")
    outer.write("module/new.py", "")
    assert listed(tree) == sorted([*expected, "module/new.py"])
    assert listed(tree_of(outer.root / "trees/feature")) == ["a.py", "b.py", "new.py"]


def test_links_and_fifos_are_not_files(project, tree_of, tmp_path):
    shop = project("//- a.py\n//- sub/secret.py\n")
    tree = tree_of(shop.root)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.py").write_text("secret")
    shutil.rmtree(shop.root / "sub")
    for name, target in {"sub": "../outside", "out.py": "../outside/secret.py", "loop": "loop", "gone": "x"}.items():
        os.symlink(target, shop.root / name)
    os.mkfifo(shop.root / "pipe.py")
    assert listed(tree) == ["a.py"]


def test_listing_runs_no_program_of_the_repository(project, tree_of):
    shop = project("//- a.py\n")
    shop.git("config", "core.fsmonitor", "touch ran; false")
    tree = tree_of(shop.root)
    shop.write("b.py", "")
    assert listed(tree) == ["a.py", "b.py"]
    assert not (shop.root / "ran").exists()


def test_a_same_length_edit_with_the_old_time_is_seen(project, tree_of):
    shop = project("//- a.py\nx = 1\n//- b.py\n")
    tree, before = tree_of(shop.root), (shop.root / "a.py").stat()
    for value in "2345":
        mark = tree.mark
        shop.write("a.py", f"x = {value}\n")
        os.utime(shop.root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
        tree.refresh()
        assert "a.py" in tree.changed_since(mark)


def test_another_process_learns_what_changed_from_the_mark_alone(project, tree_of):
    shop = project("".join(f"//- m{number}.py\n" for number in range(300)))
    mark = tree_of(shop.root).mark
    shop.write("m7.py", "changed")
    (shop.root / "m9.py").unlink()
    assert {"m7.py", "m9.py"} <= tree_of(shop.root).changed_since(mark, known=["m9.py"])


def test_needle_toml_narrows_the_tree(project, tree_of):
    shop = project("//- src/a.py\n//- src/gen/b.py\n//- other/c.py\n")
    tree = tree_of(shop.root)
    shop.write("needle.toml", '\ufeffinclude = ["src"]\r\nexclude = ["gen/"]\r\n')
    assert listed(tree) == ["needle.toml", "src/a.py"]
    (shop.root / "needle.toml").unlink()
    assert len(listed(tree)) == 3


def test_a_buffer_counts_only_while_it_differs_from_the_disk(project, tree_of):
    shop = project("//- a.py\none\n//- .gitignore\n.env\n")
    tree = tree_of(shop.root)
    for path, text in {"a.py": "one\r\n", "new.py": "typed", ".env": "secret"}.items():
        tree.set_buffer(path, text)
    shop.write("a.py", "two\n")
    assert listed(tree) == [".gitignore", "a.py", "new.py"]
    assert (tree.read("a.py"), tree.read("new.py")) == (b"two\n", b"typed")
    shop.write(".gitignore", "new.py\n")
    assert listed(tree) == [".env", ".gitignore", "a.py"]
    tree.set_buffer(".env", None)
    assert listed(tree) == [".gitignore", "a.py"]


def test_the_watch_limit_leaves_the_sweep(project, monkeypatch):
    shop = project("//- a.py\n")
    tree = Tree(shop.root, resident=True)
    tree.refresh()

    def refuse(self, folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Watcher, "add", refuse)
    shop.write("new/b.py", "")
    assert listed(tree) == ["a.py", "new/b.py"]
    shop.write("new/c.py", "")
    assert (len(listed(tree)), tree.tracker.name) == (3, "sweep")


@pytest.mark.skipif(not os.path.exists("/proc/sys/fs/inotify"), reason="inotify is Linux only")
def test_a_write_after_the_queue_overflowed_is_seen(project):
    shop = project("//- a.py\n//- b.py\n//- c.py\n")
    tree = Tree(shop.root, resident=True)
    tree.refresh()
    mark = tree.mark
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        for number in range(int(limit.read()) + 10):
            os.utime(shop.root / ("a.py", "b.py")[number % 2])
    shop.write("c.py", "lost")
    tree.refresh()
    assert "c.py" in tree.changed_since(mark)
    assert tree.tracker.name == "watch"


def test_only_local_mounts_are_trusted_to_send_events(tmp_path):
    mounts = f"/dev/a / ext4 rw 0 0\nhost:/x {tmp_path}/my\\040share nfs4 rw 0 0\n"
    assert sends_events(tmp_path / "local", mounts)
    assert not sends_events(tmp_path / "my share/project", mounts)
    assert not sends_events(tmp_path, mounts)


PATHS = st.sampled_from(["a", "b", "a/b", "a/c", "b/a/c", "out", "out/a", "a/out/b"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["write", "folder", "remove", "link", "force"]), PATHS),
    st.tuples(st.just("move"), PATHS, PATHS),
    st.tuples(st.sampled_from(["ignore", "exclude"]), st.sampled_from(["", "out", "out/", "a/*", "c"])),
    st.tuples(st.sampled_from(["commit", "reset", "look", "look", "look"])),
)


def perform(shop, number, action, *names):
    path = shop.root / (names or [""])[0]
    match action:
        case "write":
            shop.write(names[0], str(number))
        case "folder":
            path.mkdir(parents=True)
        case "remove":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        case "link":
            path.symlink_to(shop.root / "b")
        case "move":
            path.rename(shop.root / names[1])
        case "ignore":
            shop.write(".gitignore", names[0])
        case "exclude":
            shop.write(".git/info/exclude", names[0])
        case "force":
            shop.git("add", "-f", names[0])
        case "commit":
            shop.commit()
        case "reset":
            shop.git("reset", "-q", "--hard")


@settings(max_examples=40)
@given(steps=st.lists(STEPS, min_size=15, max_size=30))
def test_the_watcher_sees_what_a_new_sweep_sees(tmp_path_factory, steps):
    shop = Project(tmp_path_factory.mktemp("tree"), "//- a/c\n")
    tree, seen = Tree(shop.root, resident=True), {}
    for number, step in enumerate([("look",), *steps, ("look",)]):
        if step != ("look",):
            try:
                perform(shop, number, *step)
            except (OSError, AssertionError):
                continue
        else:
            mark, before, cold = tree.mark, seen, Tree(shop.root, resident=False)
            assert listed(tree) == listed(cold)
            seen = {path: cold.read(path) for path in cold.stamps}
            assert {path for path, _ in seen.items() ^ before.items()} <= tree.changed_since(mark)
    tree.tracker.close()


def test_closing_wakes_a_thread_that_waits_for_events(project):
    tree = Tree(project().root, resident=True)
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(tree.tracker.wait)
        eventually(lambda: waiting.running() or waiting.done())
        tree.tracker.close()
        assert waiting.result(30) is False
