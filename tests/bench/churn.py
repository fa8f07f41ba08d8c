"""The cached-equals-cold check at length: python -m tests.bench.churn STEPS FOLDER...

A step is one random change and one compared answer. Each folder gets half of its steps under the
watcher and half under the sweep.
"""

import os
import random
import sys

from tests.bench.fronts import ROUTES
from tests.bench.sample import definitions, in_words, scratch_clone
from tests.churn import ACTIONS, Churn
from tests.project import Project


def main(steps, *folders):
    for seed, (folder, freshness) in enumerate((folder, way) for folder in folders for way in ("watch", "sweep")):
        os.environ["NEEDLE_FRESHNESS"] = freshness
        with scratch_clone(folder) as root:
            names = [definition.name for definition in definitions(root, 4, seed)]
            subjects = [{"name": name} for name in names[:3]] + [{"name": names[3], "kind": "configuration_key"}]
            needs = [{"route": route, "subject": subject} for subject in subjects for route in ROUTES.values()]
            needs.append({"route": ROUTES["locate"], "subject": {"name": in_words(names[0])}})
            churn, chance, differences = Churn(Project(root, git=False), needs), random.Random(seed), 0
            for number in range(len(needs)):
                churn.ask(number)
            for step in range(int(steps) // len(folders) // 2):
                action, number = chance.choice(ACTIONS), chance.randrange(len(needs))
                churn.act(action, chance)
                try:
                    churn.ask(number)
                except AssertionError as error:
                    differences += 1
                    print(f"step {step}, {action}, {needs[number]}: {error}")
            churn.project.close()
            print(
                f"{root.name}, {freshness}: {differences} differences, {churn.worker_runs} worker runs in {churn.asked}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
