import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.churn import ACTIONS, Churn
from tests.project import SHOP, Project

FILES = (
    SHOP
    + """\
    //- shop/cli.py
    import argparse

    from shop.checkout import pay


    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--dry-run", action="store_true")
        options = parser.parse_args()
        return submit([], pretend=options.dry_run)


    def submit(items, pretend):
        if pretend:
            return 0
        return pay(items)
    //- web/price.ts
    export function formatPrice(cents: number): string {
      return (cents / 100).toFixed(2);
    }
    //- web/price.test.ts
    import { formatPrice } from "./price";

    test("formats", () => {
      expect(formatPrice(100)).toBe("1.00");
    });
"""
)
NEEDS = [
    {"route": route, "subject": {"name": name}}
    for name in ("total", "--dry-run", "formatPrice", "refund", "sums the price of items", "shop/cart.py")
    for route in ("trace.state-flow", "locate.implementation", "tests.relevant")
]


@pytest.mark.parametrize("freshness", ["watch", "sweep"])
def test_every_answer_equals_a_cold_one(freshness, monkeypatch, tmp_path):
    monkeypatch.setenv("NEEDLE_FRESHNESS", freshness)
    churns = []

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.churn = Churn(Project(Path(tempfile.mkdtemp(dir=tmp_path)), FILES), NEEDS)
            churns.append(self.churn)
            for number in range(0, len(NEEDS), 3):
                self.churn.ask(number)

        @rule(random=st.randoms(use_true_random=True))
        def change_then_ask(self, random):
            for action in random.choices(ACTIONS, k=random.randint(1, 2)):
                self.churn.act(action, random)
            number = random.randrange(len(NEEDS))
            self.churn.ask(number)
            assert not self.churn.ask(number).worker_spawned

        def teardown(self):
            self.churn.project.close()
            shutil.rmtree(self.churn.project.root)

    limits = settings(max_examples=5, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(Machine, settings=limits)
    # Half of the asks repeat the one before; of the others, some must survive the edits.
    assert sum(churn.worker_runs for churn in churns) < 0.45 * sum(churn.asked for churn in churns)
