"""How many proofs survive real commits: python -m tests.bench.history FOLDER [COMMITS]

Every need is asked again at each commit. Its answer is unchanged if it quotes the same text from the same
files, wherever the lines have moved. Whole-file hashes are taken of the quoted files alone, which flatters
them: they would miss a new rival.
"""

import subprocess
import sys
from collections import Counter
from itertools import pairwise

from tests.bench.fronts import ROUTES
from tests.bench.sample import definitions, scratch_clone
from tests.wire import Wire


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True).splitlines()


def quoted(answer):
    return [(excerpt["path"], excerpt["text"]) for excerpt in answer["evidence"] + answer["leads"]]


def main(folder, count=200):
    with scratch_clone(folder) as root:
        commits = git(root, "rev-list", "--first-parent", f"-{int(count) + 1}", "HEAD")[::-1]
        git(root, "checkout", "-q", commits[0])
        needs = [
            (each.name, route) for each, route in zip(definitions(root, 60), [*ROUTES.values()] * 20, strict=False)
        ]
        tally = Counter()
        with Wire(root) as wire:
            answers = {need: wire.need(*need) for need in needs}
            for before, commit in pairwise(commits):
                git(root, "checkout", "-q", commit)
                changed = set(git(root, "diff", "--name-only", before, commit))
                for need in needs:
                    old, answers[need] = answers[need], wire.need(*need)
                    if quoted(old) == quoted(answers[need]):
                        touched = any(path in changed for path, _ in quoted(old))
                        tally.update(same=1, hit=answers[need]["cacheHit"], touched=touched)
                        tally.update(touched_hit=touched and answers[need]["cacheHit"])
    same = tally["same"]
    print(f"{len(commits) - 1} commits, {len(needs)} needs, {same} unchanged answers")
    print(f"still hits: {tally['hit'] / same:.1%}; whole-file hashes would keep {1 - tally['touched'] / same:.1%}")
    print(f"of the {tally['touched']} whose quoted files changed: {tally['touched_hit'] / tally['touched']:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
