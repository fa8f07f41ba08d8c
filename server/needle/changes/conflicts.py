"""What stands in the way of writing a change, or of taking it back."""

from needle.changes.buffers import Buffers
from needle.changes.endings import READINGS
from needle.changes.paths import read_content, refusal
from needle.domain.change import Change, Refused, Verdict
from needle.source.files import as_typed, digest
from needle.source.tree import Tree


def project_buffers(tree: Tree) -> dict[str, bytes]:
    """The unsaved buffers, but for those of ignored files and of git's own, such as a commit message."""
    with tree.lock:
        tree.refresh()
        return {
            path: data for path, data in tree.unsaved().items() if path in tree.stamps or path in tree.tracker.paths
        }


def check_disk(tree: Tree, change: Change) -> None:
    """Buffers that a change was made from may have been saved since."""
    for file in change.files:
        data = read_content(tree.root, file.path).data
        if data != file.before and not (change.from_buffers and data == file.after):
            raise refusal(file.path, "it has changed on disk since the change was prepared; prepare it again")


def check_apply(tree: Tree, buffers: Buffers, change: Change, previewed: str, *, override: bool) -> None:
    if previewed != change.digest:
        raise Refused(f"digest: change {change.id} is not what was previewed; preview it again")
    check_disk(tree, change)
    _check_buffers(buffers, change)
    if (verification := change.verification) is None or verification.status == Verdict.VERIFIED:
        return
    reason = verification.findings[0] if verification.findings else ""
    if verification.status != Verdict.INCONCLUSIVE:
        raise Refused(f"change {change.id} failed its verification, so it is not applied. {reason}")
    if not override:
        raise Refused(f"change {change.id} is inconclusive: verify it again, or apply it with override. {reason}")


def check_undo(tree: Tree, buffers: Buffers, change: Change) -> None:
    if change.state != "applied":
        raise Refused(f"change {change.id} is not applied, so there is nothing to undo")
    for file in change.files:
        if read_content(tree.root, file.path).data not in (file.after, file.before):
            raise refusal(file.path, "it has been edited since the change was applied, so nothing was undone")
    _check_buffers(buffers, change)


def _check_buffers(buffers: Buffers, change: Change) -> None:
    """A buffer that equals either side of the change holds no edit that could be lost."""
    files = {file.path: file for file in change.files}
    for path, unsaved in buffers.everywhere():
        if file := files.get(path):
            sides = [as_typed(side) for side in (file.before, file.after) if side is not None]
            if all(digest(side.decode(code, "replace").encode()) != unsaved for side in sides for code in READINGS):
                raise refusal(path, "it has unsaved edits in an editor; revert them, or save and prepare again")
