"""What the configured model makes of labelled behaviour questions, beside the leads alone.

usage: python -m tests.bench.behavior CASES REPOSITORIES

The arguments are those of `tests.bench.answers`. Set NEEDLE_CONFIG, and NEEDLE_DATA_DIR to an empty folder.
"""

import os
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from needle.domain.job import Job
from needle.domain.need import Need, Route
from needle.domain.usage import Usage
from needle.engine.engine import Engine
from tests.bench.answers import questions, shows


def is_right(excerpts, case):
    return shows([excerpt.to_wire() for excerpt in excerpts], case["expect"][0])


def main(cases, repositories):
    counts, spent = Counter(), Usage()
    for file in sorted(cases.glob("*.jsonl")):
        with Engine(resident=False) as engine:
            repository = engine.open(repositories / file.stem)
            for case in questions(file):
                if case["subject"]["kind"] != "behavior":
                    continue
                need = Need.parse({"route": Route.LOCATE, "subject": case["subject"], "task": case["task"]})
                with patch.dict(os.environ, NEEDLE_CONFIG=os.devnull):
                    alone = repository.resolve(need, Job())
                answer = repository.resolve(need, Job())
                seen = {
                    "questions": True,
                    "leads alone: right first": is_right(alone.leads[:1], case),
                    "leads alone: right anywhere": is_right(alone.leads, case),
                    "model: chose": bool(answer.evidence),
                    "model: chose right": is_right(answer.evidence[:1], case),
                    "model: right first": is_right((answer.evidence + answer.leads)[:1], case),
                    "model: right anywhere": is_right(answer.evidence + answer.leads, case),
                }
                counts.update(seen)
                print(file.stem, *map(int, seen.values()), answer.resolution.reason or "", file=sys.stderr)
            spent += repository.status().usage.spent
    print(*(f"{name}: {int(count)}" for name, count in counts.items()), f"{spent.requests} requests, {spent}", sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
