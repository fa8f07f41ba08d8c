"""What the configured model makes of labelled behaviour questions, beside the leads alone.

usage: python -m tests.bench.behavior CASES REPOSITORIES

CASES holds NAME.jsonl for each folder NAME in REPOSITORIES. A row has `subject`, `task` and
`expect: [{any_of: [{path, lines}]}]`. Set NEEDLE_CONFIG, and NEEDLE_DATA_DIR to an empty folder.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from needle.domain.job import Job
from needle.domain.need import Need, Route
from needle.domain.usage import Usage
from needle.engine.engine import Engine


def shows(excerpts, case):
    places = case["expect"][0]["any_of"]
    return any(
        it.path == place["path"] and it.lines[0] <= place["lines"][1] and place["lines"][0] <= it.lines[1]
        for it in excerpts
        for place in places
    )


def main(cases, repositories):
    counts, spent = Counter(), Usage()
    for file in sorted(cases.glob("*.jsonl")):
        with Engine(resident=False) as engine:
            repository = engine.open(repositories / file.stem)
            for case in map(json.loads, file.read_text().splitlines()):
                if case["subject"]["kind"] != "behavior":
                    continue
                need = Need.parse({"route": Route.LOCATE, "subject": case["subject"], "task": case["task"]})
                with patch.dict(os.environ, NEEDLE_CONFIG=os.devnull):
                    alone = repository.resolve(need, Job())
                answer = repository.resolve(need, Job())
                seen = {
                    "questions": True,
                    "leads alone: right first": shows(alone.leads[:1], case),
                    "leads alone: right anywhere": shows(alone.leads, case),
                    "model: chose": bool(answer.evidence),
                    "model: chose right": shows(answer.evidence[:1], case),
                    "model: right anywhere": shows(answer.evidence + answer.leads, case),
                }
                counts.update(seen)
                print(file.stem, *map(int, seen.values()), answer.resolution.reason or "", file=sys.stderr)
            spent += repository.status().usage.spent
    print(*(f"{name}: {int(count)}" for name, count in counts.items()), f"{spent.requests} requests, {spent}", sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
