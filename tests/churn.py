"""Random edits to a repository, and the cold answer that a cached one must equal."""

import contextlib
import functools
import os
import re
import shutil

from needle.domain.job import Job
from needle.domain.need import Need
from needle.domain.proof import Artifact, Proof
from needle.engine.outcome import Gathered, answer
from needle.source.mirror import Mirror
from needle.source.tree import Tree
from needle.syntax.outline import Outlines
from needle.workers.process import Task
from needle.workers.tasks import prove

ACTIONS = (
    *["blank", "comment", "repeat", "cut", "retype", "graft", "buffer"] * 3,
    *("copy", "rename", "delete", "move_folder", "ignore", "close", "save", "commit", "stash", "pop", "switch"),
    *["revert"] * 2,
)


class WholeParses:
    """An outline is a function of its path and text, so one parsed from nothing may be used again."""

    def get(self, path, digest, data):
        return _outline(path, digest, data)


@functools.lru_cache(maxsize=300)
def _outline(path, digest, data):
    return Outlines(contextlib.nullcontext).get(path, digest, data)


def cold_answer(root, buffers, need):
    """From a new sweep, with no store, no index and no incremental parse."""
    tree, mirror = Tree(root, resident=False), Mirror(root)
    for path, text in buffers.items():
        tree.set_buffer(path, text)
    tree.refresh()
    mirror.index.load = lambda: None
    mirror.index.candidates = lambda words, accept: set(filter(accept, mirror.stamps))
    mirror.apply(tree.update_from(""))
    task = Task(mirror, WholeParses(), contextlib.nullcontext, Job())
    artifact = Artifact(id="", proved=(), asked=(), created=0)
    proofs = {
        kind: Proof(id="", subject=need.subject, obligation=kind, artifact=artifact, finding=found, dependencies=seen)
        for kind, (found, seen) in zip(need.lookups, prove(task, need.subject, need.lookups), strict=True)
    }
    return answer(need, Gathered(proofs))


def substance(result):
    return result.to_wire() | dict.fromkeys(("status", "resolution", "cacheHit", "workerSpawned"))


class Churn:
    """Edits aim at the files and lines that answers quote, since edits elsewhere test little."""

    def __init__(self, project, needs):
        self.project = project
        self.needs = [Need.parse(need) for need in needs]
        self.buffers = {}
        self.spots = []
        self.asked = self.worker_runs = 0
        project.git("branch", "-f", "other")

    def ask(self, number):
        need, repository = self.needs[number % len(self.needs)], self.project.repository
        result = repository.recall(need) or repository.resolve(need, Job())
        cold = cold_answer(self.project.root, self.buffers, need)
        assert substance(result) == substance(cold), f"{result.resolution}\n{result.context}\ncold:\n{cold.context}"
        quoted = [(excerpt.path, excerpt.lines[0]) for excerpt in (*result.evidence, *result.leads)]
        self.spots = [*quoted, *self.spots][:40]
        self.asked += 1
        self.worker_runs += result.worker_spawned
        return result

    def act(self, action, random):
        """An action that cannot be done as the tree stands is left out."""
        (path, line), (other, other_line) = random.choice(self.spots), random.choice(self.spots)
        with contextlib.suppress(OSError, AssertionError, UnicodeDecodeError):
            if action in ("blank", "comment", "repeat", "cut", "retype", "graft", "buffer"):
                graft = self.project.read(other).splitlines(True)[other_line - 1 :][: random.randint(1, 4)]
                self._edit(action, path, line, graft, random)
            else:
                self._rearrange(action, path, random)

    def _edit(self, action, path, line, graft, random):
        lines = (self.buffers.get(path) or self.project.read(path)).splitlines(True) or ["\n"]
        at = random.choice([0, line - 1, line - 1, line, line + 1, random.randrange(len(lines))]) % len(lines)
        words = re.findall(r"\w+", "".join(graft)) or ["word"]
        lines[at : at + 1] = {
            "blank": ["\n", lines[at]],
            "comment": [f"{'#' if path.endswith(('.py', '.rb')) else '//'} {random.choice(words)}\n", lines[at]],
            "repeat": [lines[at]] * 2,
            "cut": [],
            "retype": [re.sub(r"\w+(?=\W*$)", random.choice(words), lines[at])],
            "graft": [*graft, lines[at]],
        }[random.choice(["blank", "cut", "graft"]) if action == "buffer" else action]
        if action == "buffer":
            self._set_buffer(path, "".join(lines))
        else:
            self.project.write(path, "".join(lines))

    def _rearrange(self, action, path, random):
        file, git = self.project.root / path, self.project.git
        sibling = file.with_name(f"n{random.randrange(3)}_{file.name}"[-40:])
        match action:
            case "copy":
                shutil.copy(file, sibling)
            case "rename":
                os.replace(file, sibling)
            case "delete":
                file.unlink()
            case "move_folder" if "/" in path:
                file.parent.rename(file.parent.with_name(f"moved{random.randrange(3)}"))
            case "ignore":
                self.project.write(".gitignore", random.choice(["", "n0_*\n", "moved*/\n"]))
            case "close" | "save" if self.buffers:
                path = random.choice(sorted(self.buffers))
                if action == "save":
                    self.project.write(path, self.buffers[path])
                self._set_buffer(path, None)
            case "commit":
                git("switch", "-q", "other")
                self.project.commit()
            case "stash":
                git("stash", "-qu")
            case "pop":
                git("stash", "pop", "-q")
            case "switch":
                git("switch", "-qf", random.choice(["main", "other"]))
            case "revert":
                git("reset", "-q", "--hard")
                git("clean", "-qfdx")

    def _set_buffer(self, path, text):
        self.project.repository.set_buffer(path, text)
        self.buffers = {name: data.decode() for name, data in self.project.repository.tree.unsaved().items()}
