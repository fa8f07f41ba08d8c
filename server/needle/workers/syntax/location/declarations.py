"""How much a mention looks like the declaration of an option or a key."""

import re

from needle.proof.view import query
from needle.syntax.facts import Definition, Into, Kind, Mention, Use
from needle.syntax.names import CONSTRUCTORS, setting_words
from needle.syntax.outline import Outline
from needle.workers.syntax.survey import Parsed, counted

STRONG, FAIR, WEAK = 70, 44, 26

_PARSING = re.compile(
    r"(?i)opt|arg|flag|long|short|switch|strn?cmp|param|^(on|main)$|^(bool|string|u?int|float|duration)|varp?$"
)
_DECLARING = re.compile(
    r"(?i)^(set|add|put|enable|disable|register|def|declare|bind)|^(?!get|has|is).*(default|option|setting|flag)"
)
_HOME = re.compile(r"(?i)conf|option|opts|setting|default|builder|param|pref|flag|args|dsl|cli\b|\bmain\.")
_OPTION_MARK = re.compile(r"(?i)\b(arg|clap|structopt|argh|options?|parameter|command|flag)\b")
_FLAG = r"--?[\w\[\]-]+(?:[ =]?(?:<[^>]*>|\[[^]]*\]|[A-Z_]+\b)|=\S*)*"
_FLAGS = re.compile(rf"\s*{_FLAG}(?:[ ,|/]+{_FLAG})*\s*")


@query
def declarations(outline: Outline, name: str) -> list[Parsed[tuple[int, Mention]]]:
    if name.startswith("-") and not _may_declare(name.lstrip("-")).search(outline.data):
        return []
    return counted(outline, [pair for pair in spelled(outline, name) if pair[0] >= STRONG])


@query
def spelled(outline: Outline, name: str) -> list[tuple[int, Mention]]:
    """The mentions that most look like the declaration, each with a score of about 0 to 100."""
    if re.fullmatch(r"-\w", name) and not _may_declare(name[1]).search(outline.data):
        return []
    score = _as_option if name.startswith("-") else _as_key
    words = (word for word in setting_words(name) if not word.startswith("-"))
    found = (mention for word in words for mention in outline.mentions(word))
    scored = [(score(mention, name), mention) for mention in found if mention.use is not Use.IMPORT]
    scored = [(points + _surroundings(mention), mention) for points, mention in scored if points]
    return sorted(scored, key=lambda pair: -pair[0])[:3]


def _may_declare(bare: str) -> re.Pattern[bytes]:
    """An option is declared by a string or by a mark; a file with neither needs no parsing."""
    marks = rb"" if len(bare) == 1 else rb"|[#@[]\[?(?:\w+\.)?(?i:arg|clap|structopt|option|parameter|command|flag)"
    return re.compile(rb"""['"`:\]-]""" + re.escape(bare.encode()) + rb"\b" + marks)


def _names_option(mention: Mention, option: str) -> bool:
    """Whether a string is this flag, alone or as in `-f, --file <path>`."""
    literal = mention.literal or ""
    is_listed = option in re.findall(r"-[\w-]+", literal.replace("[no-]", ""))
    return is_listed and len(literal) < 80 and bool(_FLAGS.fullmatch(literal))


def _as_option(mention: Mention, option: str) -> int:
    bare, defines, within = option.lstrip("-"), mention.defines, mention.within
    callee = next((sink.name for sink in mention.sinks if sink.into is Into.ARGUMENT), "")
    is_row = bool(re.search(r"\b(no|required|optional)_argument\b", mention.text))
    is_parsed = mention.in_mark or is_row or bool(_PARSING.search(callee or (within.name if within else "")))
    if _names_option(mention, option):
        return 100 - 2 * (not callee) if is_parsed else 90 if mention.is_tested else 72
    if mention.literal is not None:
        if mention.name == bare and re.search(rf'\b(long|short|flag|name|arg):"-*{re.escape(bare)}\b', mention.text):
            return 95
        if mention.literal.strip(":=") != bare:
            return 0
        if mention.in_mark and re.search(rf"\b(long|short|name|(visible_)?alias)\W+{re.escape(bare)}\b", mention.text):
            return 97
        if mention.in_mark and re.search(r"conflicts|overrides|requires|group|value_name", mention.text):
            return 0
        if re.match(r"(?i)get|lookup|conflicts|overrides|requires|changed|mark|is_?present|value_of|contains", callee):
            return 50
        if is_parsed:
            return 88
        is_plausible = "-" in bare or _HOME.search(context_of(mention))
        return 0 if not is_plausible else 78 if mention.is_tested or mention.within is None else 62
    if defines and defines.kind is Kind.FIELD and any(map(_OPTION_MARK.search, defines.marks)):
        return 96
    if len(bare) == 1:
        return 0
    if mention.use is Use.PARAMETER and within and any(map(_OPTION_MARK.search, within.marks)):
        return 70
    if mention.receiver in ("argv", "args", "flags"):
        return 35
    is_field = mention.use is Use.KEY or (defines and defines.kind is Kind.FIELD)
    return 40 if is_field and _HOME.search(context_of(mention)) else 0


def _as_key(mention: Mention, key: str) -> int:
    if not mention.is_exact:
        is_tag = mention.name == key and re.search(rf'\w:"{re.escape(key)}[",]', mention.text)
        return 85 if is_tag else 0
    points = _definition_points(mention, mention.defines) if mention.defines else _use_points(mention)
    if mention.name == key:
        return points
    return points - 22 if points > 22 and (mention.defines or mention.literal or mention.use is not Use.READ) else 5


def _definition_points(mention: Mention, definition: Definition) -> int:
    """What users write comes first: a setter before the private field behind it, and that before a getter."""
    if definition.is_local:
        return 45
    if definition.kind is Kind.FUNCTION:
        if any("property" in mark for mark in definition.marks) or re.search(r"\(&?self\)", mention.text):
            return 70
        takes_nothing = f"{definition.name}()" in mention.text
        if _HOME.search(definition.owner):
            return 93 - 2 * takes_nothing
        return 84 if definition.owner and not takes_nothing else 72
    if re.search(r": never\b", mention.text):
        return 40
    if definition.kind is Kind.FIELD:
        return 74 if mention.use is Use.WRITE else 82 if "private" in mention.text else 88
    return 90 if definition.kind in (Kind.VARIABLE, Kind.MACRO) else 40


def _use_points(mention: Mention) -> int:
    in_function = bool(mention.within and mention.within.is_callable)
    if mention.use is Use.KEY:
        is_argument = any(sink.into is Into.ARGUMENT for sink in mention.sinks) and mention.literal is None
        return 55 if in_function and is_argument else 68 if in_function else 86
    if mention.literal is not None:
        first = next(iter(mention.sinks), None)
        if mention.in_mark or (
            first and first.into is Into.ARGUMENT and not first.index and _DECLARING.search(first.name)
        ):
            return 60 if mention.is_tested else 84
        return 66 if mention.use is Use.WRITE or not in_function else 56
    if mention.use is Use.PARAMETER and mention.within and mention.within.name in CONSTRUCTORS:
        return 80
    return {Use.PARAMETER: 58, Use.WRITE: 52}.get(mention.use, 30 if mention.receiver else 20)


def _surroundings(mention: Mention) -> int:
    is_default = bool(mention.within and "default" in mention.within.qualified.lower())
    return 4 * bool(_HOME.search(context_of(mention))) + is_default - 40 * mention.in_test


def context_of(mention: Mention) -> str:
    """The names of all that surrounds a mention."""
    return f"{mention.path} {mention.within.qualified if mention.within else ''} {mention.receiver}".lower()
