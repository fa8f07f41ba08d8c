"""What the tools return: the engine's values in snake_case, less all that a model would read twice or never."""

import re
import shlex
from pathlib import Path
from typing import Any

from needle.agents.conversation import Entry
from needle.agents.request import Request
from needle.domain.answer import Answer
from needle.domain.change import Change, Verdict
from needle.domain.model import printable

FAILURES_SHOWN = 5
_MESSAGE_CHARACTERS = 800
_UNREAD: dict[str, Any] = {"evidence": True, "leads": True, "context": True, "resolution": {"proof_ids"}}


def answered(request: Request, entry: Entry, answer: Answer) -> dict[str, Any]:
    return {
        **answer.model_dump(mode="json", exclude=_UNREAD, exclude_none=True),
        "route": request.route.value,
        "need_id": entry.id,
        "step": entry.step.model_dump(mode="json"),
        "context": request.context(answer),
    }


def prepared(change: Change, root: Path) -> dict[str, Any]:
    files = change.changed_files
    return {
        "status": "prepared",
        "change_id": change.id,
        "patch_id": change.digest,
        "summary": f"{len(files)} file{'s' * (len(files) != 1)} in the patch; the working tree is unchanged.",
        "changed_files": [file.model_dump(mode="json", exclude_none=True) for file in files],
        "verification_status": change.verification.status.value if change.verification else "not_requested",
        "next": f"Call verify_change. {_review(change, root)}",
    }


def verified(change: Change, root: Path) -> dict[str, Any]:
    report = change.report()
    failures = [test for test in report.tests if test.is_blamed]
    advice = {
        Verdict.VERIFIED: _review(change, root),
        Verdict.INCONCLUSIVE: f"Tell the user that it is not verified, and why. {_review(change, root)}",
        Verdict.REPAIRABLE: "Call verify_change again for one repair, or prepare_change with a corrected patch.",
        Verdict.REJECTED: "Call prepare_change with a corrected patch, whole, against the unchanged working tree.",
    }
    return {
        **report.model_dump(mode="json", exclude={"tests"}),
        "failures": [
            test.replace(message=test.message[:_MESSAGE_CHARACTERS]).model_dump(mode="json", exclude_none=True)
            for test in failures[:FAILURES_SHOWN]
        ],
        "next": advice[report.status],
    }


def refused(error: Exception) -> str:
    """The message in the words of the tools' schemas, which have no camelCase, no buffers and no classes."""
    message = re.sub(r"^changeId:", "change_id:", printable(str(error)[:2000]))
    message = re.sub(r", edits (or|and) fromBuffers", r" \1 edits", message)
    return re.sub(r"a valid dictionary or instance of \w+", "an object, as in the tool's schema", message)


def _review(change: Change, root: Path) -> str:
    return (
        f"The user reviews and applies it in their editor, or in {shlex.quote(str(root))} with "
        f"`needle change show {change.id}` and `needle change apply {change.id}`. Do not apply it yourself."
    )
