"""Tell from its text alone that a file does not define a name, so that the name's users need no parsing."""

import re
from collections.abc import Iterator

from needle.syntax.languages import Language
from needle.syntax.names import whole_word

_REACH = 80
# Past so many uses, the parser is quicker.
_MAX_SIEVED = 2000

_DEFINING = re.compile(rb"def(?:ine\s+| \w+\.)\Z")
_MEMBER = re.compile(rb"(?:[\w)\]]\.|->)\Z")
_STORED = re.compile(rb"\s*(?:=[^=]|: *[^\s#])")
_EXPLICIT = re.compile(rb" I[A-Z]\w*\.\Z")  # As in `void IList.Add(`.
_OPERAND = re.compile(rb"(?:(?:=|\|\||\breturn)\s*|[ (]!)\Z")
_BEFORE_CALL = re.compile(rb"(?:[.(]|->)\s*\Z")
_COMMENT = re.compile(rb"\s*//|\s+\*[ \t]")


def may_define(language: Language, data: bytes, name: str) -> bool:
    """Whether any occurrence of the name is more than a plain use."""
    found = enumerate(_occurrences(data, name))
    return any(count > _MAX_SIEVED or not _is_use(language, lead, rest) for count, (lead, rest) in found)


def may_have_member(language: Language, data: bytes, owner: str, name: str) -> bool:
    if language.types:
        is_owner = any(re.search(language.types, lead + b"\0" + rest) for lead, rest in _occurrences(data, owner))
    else:
        is_extended = any(f"{owner}.{step}".encode() in data for step in (name, "prototype"))
        is_owner = is_extended or may_define(language, data, owner)
    return is_owner and may_define(language, data, name)


def _occurrences(data: bytes, name: str) -> Iterator[tuple[bytes, bytes]]:
    """The line up to each, and what follows it."""
    for match in whole_word(name).finditer(data):
        start, end = match.span()
        yield data[max(start - _REACH, 0) : start].rpartition(b"\n")[2], data[end : end + _REACH]


def _is_use(language: Language, lead: bytes, rest: bytes) -> bool:
    if _DEFINING.search(lead):
        return False
    if len(lead) < _REACH and _COMMENT.match(lead):
        return True
    if _MEMBER.search(lead[-2:]) or _OPERAND.search(lead[-12:]):
        return not (_STORED.match(rest) or _EXPLICIT.search(lead))
    if rest.startswith(b"("):
        return bool(_BEFORE_CALL.search(lead[-12:])) or (
            lead.isspace() and lead != b" " and not language.has_bare_methods
        )
    return bool(language.uses and re.search(language.uses, lead + b"\0" + rest))
