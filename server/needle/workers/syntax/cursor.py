"""The subject that a cursor points at."""

import re

from needle.domain.need import Subject, SubjectKind
from needle.proof.view import View
from needle.source.files import Unreadable
from needle.syntax.facts import Definition, Kind, Mention, Use
from needle.workers.syntax.references.links import resolve
from needle.workers.syntax.references.scopes import follow_import

_MAX_KEY = 80


def subject_at(view: View, path: str, line: int, column: int) -> Subject | None:
    """`line` is 1-based and `column` counts code points from 0."""
    try:
        outline = view.outline(path)
        text = outline.lines[line - 1].decode(errors="surrogateescape") if 0 < line <= len(outline.lines) else ""
        words = (
            word for word in re.finditer(r"(?:(?<![\w-])--?\w[\w-]*|\w+)", text) if word.start() <= column <= word.end()
        )
        if not (word := next(words, None)):
            return None
        name = word[0].lstrip("-")
        before = sum(map(len, outline.lines[: line - 1])) + line - 1
        end = before + len(text[: word.end()].encode(errors="surrogateescape"))
        mention = outline.mention_at(end - len(name.encode()), end)
    except Unreadable:
        return None
    if word[0].startswith("--") and (mention is None or mention.literal is not None):
        return Subject(name=word[0], kind=SubjectKind.CLI_OPTION)
    if mention is None:
        return Subject(name=name[:_MAX_KEY], kind=SubjectKind.SYMBOL)
    if mention.defines:
        return _subject_of(mention.defines)
    return _referent(view, mention) if mention.literal is None else _string(mention, word[0])


def _string(mention: Mention, word: str) -> Subject:
    literal, within = mention.literal or "", mention.within
    if within and within.kind in (Kind.TEST, Kind.SUITE) and within.name == literal:
        return _subject_of(within)
    if word.startswith("-"):
        return Subject(name=word, kind=SubjectKind.CLI_OPTION)
    if mention.use is Use.IMPORT or literal.startswith(("./", "../")):
        return Subject(name=literal, kind=SubjectKind.MODULE)
    is_key = len(literal) < _MAX_KEY and re.fullmatch(r"\w+([ .-]\w+){0,3}", literal)
    return Subject(name=literal if is_key else mention.name[:_MAX_KEY], kind=SubjectKind.CONFIGURATION_KEY)


def _referent(view: View, mention: Mention) -> Subject:
    if mention.use is Use.IMPORT:
        found = follow_import(view, mention.path, mention.name).definitions
    else:
        found = resolve(view, mention, mention.name, mention.receiver)[0]
    if len({(each.path, each.scope) for each in found}) == 1:
        return _subject_of(found[0])
    return Subject(name=mention.name[:_MAX_KEY], kind=SubjectKind.SYMBOL)


def _subject_of(definition: Definition) -> Subject:
    if definition.kind in (Kind.TEST, Kind.SUITE):
        name = " ".join((*definition.scope, definition.name)) if " " in definition.name else definition.qualified
        return Subject(name=name[-1000:], kind=SubjectKind.TEST, path=definition.path)
    owner = definition.owner if definition.owner.isidentifier() else ""
    return Subject(name=f"{owner}.{definition.name}".lstrip(".")[-1000:], kind=SubjectKind.SYMBOL, path=definition.path)
