"""The project that the editors open, and an agent that proposes changes to it from another process."""

from needle.domain.job import Job
from tests.changes.scenario import PLAIN_CART, prepare

SHOP = f"""{PLAIN_CART}\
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


def propose_renaming(project, old, new):
    """Prepare and verify a harmless change to two files."""
    places = [("shop/rates.py", ""), ("shop/cart.py", "import "), ("shop/cart.py", "* ")]
    edits = [{"path": path, "old": before + old, "new": before + new} for path, before in places]
    change = prepare(project, task=f"Rename {old} to {new}", edits=edits)
    report = project.repository.changes.verify(change.id, Job()).report()
    assert report.status == "verified", report.findings
