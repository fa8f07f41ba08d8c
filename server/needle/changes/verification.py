"""From a patch to a verdict."""

from collections.abc import Callable, Sequence

from needle.domain.change import FileChange, Intent, Permission, Verdict, Verification
from needle.domain.job import Job
from needle.source.tree import Tree
from needle.workers.pool import Pool


def verify(
    tree: Tree, pool: Pool, files: Sequence[FileChange], intent: Intent, permit: Callable[[Permission], bool], job: Job
) -> Verification:
    """Test the `after` side of the files against the `before` side. Nothing runs until `permit` agrees."""
    return Verification(status=Verdict.INCONCLUSIVE, findings=("No test has run.",))
