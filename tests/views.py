"""The syntax worker in this process, over a fixture string."""

import contextlib
from pathlib import Path

from needle.domain.need import Obligation, Subject
from needle.proof.validator import validate
from needle.proof.view import View
from needle.source.files import Update
from needle.source.mirror import Mirror
from needle.syntax.outline import Outlines
from needle.workers.syntax.propose import propose
from tests.project import parse_fixture


def unguarded():
    return Outlines(lambda _: contextlib.nullcontext())


def view_of(fixture):
    files = fixture if isinstance(fixture, dict) else parse_fixture(fixture)
    mirror = Mirror(Path("/nowhere"))
    buffers = {path: text.encode() for path, text in files.items()}
    mirror.apply(Update(mirror.root, "mark", True, dict.fromkeys(files, 1), buffers, {}))
    return View(mirror, unguarded())


def find(fixture, name, kind=None, path=None, obligation=Obligation.LOCATION):
    view, subject = view_of(fixture), Subject.parse({"name": name, "kind": kind, "path": path})
    return validate(view, subject, obligation, propose(view, subject, obligation))


def focus_lines(claims):
    return [claim.quote.text.split("\n")[claim.quote.focus - claim.quote.lines[0]].strip() for claim in claims]
