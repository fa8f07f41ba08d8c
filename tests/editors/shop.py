"""The project that the editors open, and an agent that proposes changes to it from another process."""

import json

from tests.changes.scenario import CART

SHOP = f"""{CART}
    //- shop/cli.py
    import argparse

    from shop.net import fetch


    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--retries", type=int, default=3)
        options = parser.parse_args()
        fetch("/prices", attempts=options.retries)
    //- shop/net.py
    def fetch(path, attempts):
        for attempt in range(attempts):
            print(path, attempt)
    //- shop/receipt.py
    def render(order):
        return str(order)
    //- shop/label.py
    def render(parcel):
        return repr(parcel)
"""


def propose(project, task, *edits):
    """Prepare and verify a change on the command line. Each edit is (path, old, new)."""
    listed = json.dumps([{"path": path, "old": old, "new": new} for path, old, new in edits])
    prepared = project.cli("change", "prepare", "--json", "--task", task, "--edits", "-", input=listed)
    assert prepared.returncode == 0, prepared.stderr
    verified = project.cli("change", "verify", json.loads(prepared.stdout)["changeId"])
    assert verified.returncode == 0, verified.stdout + verified.stderr


def propose_renaming(project, old, new):
    """A harmless change to two files."""
    propose(
        project,
        f"Rename {old} to {new}",
        ("shop/rates.py", old, new),
        ("shop/cart.py", f"import {old}", f"import {new}"),
        ("shop/cart.py", f"* {old}", f"* {new}"),
    )
