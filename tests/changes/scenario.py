"""What the tests of changes share: a snapshot of every byte and mode, and short ways to make a change."""

import os
import sys

from needle.domain.change import ChangeRequest
from needle.domain.job import Job

PLAIN_CART = """
    //- conftest.py
    //- shop/__init__.py
    //- shop/rates.py
    RATE = 2
    //- shop/cart.py
    from shop.rates import RATE


    def total(prices):
        return sum(prices) * RATE
    //- tests/test_cart.py
    from shop.cart import total


    def test_total():
        assert total([1, 2]) == 6
"""
CART = f"""
    //- needle.toml
    test_command = ["{sys.executable}", "-m", "pytest", "-q", "-p", "no:cacheprovider"]{PLAIN_CART}"""
HARMLESS = [{"path": "shop/cart.py", "old": "sum(prices) * RATE", "new": "RATE * sum(prices)"}]
BREAKING = [{"path": "shop/cart.py", "old": "* RATE", "new": "+ RATE"}]


def snapshot(root):
    """Each file with its bytes and mode, and each folder, but for git's own and the environment."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", ".venv")]
        found |= {os.path.relpath(os.path.join(folder, name), root): None for name in folders}
        for file in (root / folder / name for name in names):
            found[str(file.relative_to(root))] = file.is_file() and (file.read_bytes(), file.stat().st_mode & 0o777)
    return found


def prepare(project, **request):
    return project.repository.changes.prepare(ChangeRequest.parse(request), Job())


def apply(project, change, override=True):
    """In an untrusted repository no test runs, so the change is inconclusive and takes the override."""
    return project.repository.changes.apply(change.id, change.digest, Job(), override=override)
