"""Score answers to labelled questions: python -m tests.bench.answers CASES REPOSITORIES

CASES holds NAME.jsonl for each folder NAME in REPOSITORIES. A row has `route`, `subject`, `task`, and either an
`outcome` or `expect: [{any_of: [{path, lines}]}]`, the facts that the answer must show.
"""

import json
import os
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.wire import Wire


def questions(file):
    return map(json.loads, file.read_text().splitlines())


def shows(excerpts, fact):
    return any(
        it["path"] == place["path"] and max(it["lines"][0], place["lines"][0]) <= min(it["lines"][1], place["lines"][1])
        for it in excerpts
        for place in fact["any_of"]
    )


def grade(case, answer):
    """Saying something false is `wrong`, which is worse than `unsolved`."""
    kind, said, evidence = case["subject"]["kind"], answer["resolution"]["kind"], answer["evidence"]
    if "outcome" in case:
        return "solved" if said == case["outcome"] else "wrong" if evidence else "unsolved"
    if said == "absent":
        return "wrong"
    if kind == "behavior":
        evidence = evidence + answer["leads"]
    elif case["route"] == "tests.relevant":
        evidence = [it for it in evidence if it["test"] or it["role"] == "test"][:3]
    elif case["route"] == "locate.implementation" and not shows(evidence[:1], case["expect"][0]):
        return "wrong" if evidence and kind == "symbol" else "unsolved"
    return "solved" if all(shows(evidence, fact) for fact in case["expect"]) else "unsolved"


def main(cases, repositories):
    grades, sizes = Counter(), []
    for file in sorted(cases.glob("*.jsonl")):
        with tempfile.TemporaryDirectory() as data:
            settings = {"NEEDLE_DATA_DIR": data, "NEEDLE_CONFIG": os.devnull}
            with Wire(repositories.absolute() / file.stem, **settings) as wire:
                for case in questions(file):
                    answer = wire.call("needle/resolveNeed", route=case["route"], subject=case["subject"])
                    grades[mark := grade(case, answer)] += 1
                    sizes.append(len(answer["context"]))
                    if mark != "solved":
                        print(case["id"], mark, case["subject"]["name"])
    print(f"{dict(grades)} of {len(sizes)}; median {statistics.median(sizes):.0f} characters")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
