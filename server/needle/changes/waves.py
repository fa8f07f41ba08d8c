"""The commands of one verification, which are known before any runs, so that a person can be asked about them."""

from needle.changes.plan import Plan
from needle.changes.reach import Reach


class Waves:
    """`first` has the focused tests, and `second` all others that can reach the change.

    Where all focused tests are new, `base_probe` shows whether any can run here.
    """

    def __init__(self, plan: Plan, reach: Reach) -> None:
        self.plan, self.reach = plan, reach
        self.first = plan.commands(reach.focused, patched=True)
        self.second = [each for each in plan.second_wave(reach, patched=True) if each not in self.first]
        self.base_first = plan.commands(reach.focused, patched=False)
        self.base_second = [each for each in plan.second_wave(reach, patched=False) if each not in self.base_first]
        self.base_probe = [] if self.base_first or not self.first else self.base_second or plan.suite
        waves = (self.first, self.second, self.base_first, self.base_second, self.base_probe)
        self.commands = tuple(dict.fromkeys(command.argv for wave in waves for command in wave))
