"""Where an option or a key is declared: of all the places that spell it, the one that most looks like it."""

import re

from needle.domain.answer import Basis, Role
from needle.domain.need import Subject, SubjectKind
from needle.domain.proof import Outcome, Words
from needle.proof.proposal import Pick, Proposal
from needle.proof.view import View, query
from needle.syntax.facts import Definition, Into, Kind, Mention, Use
from needle.syntax.names import fold, parts, segments, spellings
from needle.syntax.origin import STUBS, Origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries
from needle.workers.syntax.location.located import Located, as_leads, is_under
from needle.workers.syntax.queries import SOURCE
from needle.workers.syntax.references.links import CONSTRUCTORS

_STRONG, _FAIR, _WEAK = 70, 44, 26
_MAX_FILES = 60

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


def locate_setting(view: View, subject: Subject) -> Located | None:
    name = subject.name.partition("=")[0]
    if subject.kind is SubjectKind.CLI_OPTION and not name.startswith("-"):
        name = f"--{name}" if len(name) > 1 else f"-{name}"
    *qualifiers, last = segments(name)
    # A parser may add the negation itself, and a dotted key may be nested fields.
    for written in dict.fromkeys((name, re.sub(r"^--no-", "--", name), last)):
        if written == last != name and not qualifiers:
            continue
        found = _declarations(view, written, subject.path)
        if written == last != name:
            found = [each for each in found if any(fold(step) in _setting_of(each[1]) for step in qualifiers)]
        if found:
            return _decide(written, found)
    return None


def _declarations(view: View, name: str, path: str | None) -> list[tuple[int, Mention]]:
    """Likely declarations come from a query of their own, so that a new reader leaves the proof alone."""
    words = Words(spellings=setting_words(name))
    found = view.search(declarations, name, SOURCE, words)
    found = [each for each in found if is_under(each[1].path, path) and not queries.is_compiled(view, each[1].path)]
    for among in (SOURCE, (Origin.SIDE,), (Origin.TEST,)):
        if found and (among != (Origin.SIDE,) or max(score for score, _ in found) >= _FAIR):
            break
        files = [each for each in queries.files_near(view, words.spellings, among, path or "") if is_under(each, path)]
        # Where the source only reads a key, its stub is what declares it.
        files = [each for each in files if not found or each.endswith(STUBS)]
        floor = _STRONG if found else _WEAK if among == SOURCE else _FAIR
        found += [pair for each in files[:_MAX_FILES] for pair in view.read(spelled, name, each) if pair[0] >= floor]
    return sorted(found, key=lambda pair: (-pair[0], pair[1].path.count("/"), len(pair[1].path)))


def _decide(name: str, found: list[tuple[int, Mention]]) -> Located:
    best, primary = found[0]
    peers = [mention for score, mention in found[1:] if score >= max(best - 10, _STRONG)]
    if len(name.strip("-")) == 1:
        peers = [each for each in peers if each.path == primary.path]
    basis = Basis.RESOLVED if best >= _STRONG else Basis.BY_NAME
    proposal = Proposal(
        Outcome.FOUND,
        target=f"{name} in {primary.path}",
        picks=(Pick.of(primary, Role.PRIMARY, basis),),
        leads=as_leads([each for each in peers if each.path != primary.path][:2]),
    )
    return Located(
        proposal, declarations=(primary, *peers[:3]), spellings=tuple(dict.fromkeys((name, *spellings(name))))
    )


def setting_words(name: str) -> tuple[str, ...]:
    """Its spellings, and those of a private field that holds it and of a method that sets it."""
    words = parts(name)
    if len(name.strip("-")) < 2 or not words:
        return spellings(name)
    snake, pascal = (
        "_".join(words),
        name[0].upper() + name[1:] if name.isalnum() else "".join(map(str.capitalize, words)),
    )
    camel = pascal[0].lower() + pascal[1:]
    hidden = (f"_{snake}", f"{snake}_", f"_{camel}", f"m_{camel}")
    setters = (*(verb + pascal for verb in ("set", "Set", "with", "With")), f"set_{snake}", f"with_{snake}")
    return tuple(dict.fromkeys((*spellings(name), *hidden, *(() if name.startswith("-") else setters))))


@query
def declarations(outline: Outline, name: str) -> list[tuple[int, Mention]]:
    if name.startswith("-") and not _may_declare(name.lstrip("-")).search(outline.data):
        return []
    return [pair for pair in spelled(outline, name) if pair[0] >= _STRONG]


@query
def spelled(outline: Outline, name: str) -> list[tuple[int, Mention]]:
    """The mentions that most look like the declaration, each with a score of about 0 to 100."""
    if re.fullmatch(r"-\w", name) and not _may_declare(name[1]).search(outline.data):
        return []
    score = _as_option if name.startswith("-") else _as_key
    found = (mention for word in setting_words(name) for mention in outline.mentions(word))
    scored = [(score(mention, name), mention) for mention in found if mention.use is not Use.IMPORT]
    scored = [(points + _surroundings(mention), mention) for points, mention in scored if points]
    return sorted(scored, key=lambda pair: -pair[0])[:3]


def _may_declare(bare: str) -> re.Pattern[bytes]:
    """An option is declared by a string or by a mark; a file with neither needs no parsing."""
    marks = rb"" if len(bare) == 1 else rb"|[#@[]\[?(?:\w+\.)?(?i:arg|clap|structopt|option|parameter|command|flag)"
    return re.compile(rb"""['"`:\]-]""" + re.escape(bare.encode()) + rb"\b" + marks)


def names_option(mention: Mention, option: str) -> bool:
    """Whether a string is this flag, alone or as in `-f, --file <path>`."""
    literal = mention.literal or ""
    is_listed = option in re.findall(r"-[\w-]+", literal.replace("[no-]", ""))
    return is_listed and len(literal) < 80 and bool(_FLAGS.fullmatch(literal))


def _as_option(mention: Mention, option: str) -> int:
    bare, defines, within = option.lstrip("-"), mention.defines, mention.within
    callee = next((sink.name for sink in mention.sinks if sink.into is Into.ARGUMENT), "")
    is_row = bool(re.search(r"\b(no|required|optional)_argument\b", mention.text))
    is_parsed = mention.in_mark or is_row or bool(_PARSING.search(callee or (within.name if within else "")))
    if names_option(mention, option):
        return 100 if is_parsed else 90 if mention.is_tested else 72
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
        is_plausible = "-" in bare or _HOME.search(_setting_of(mention))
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
    return 40 if is_field and _HOME.search(_setting_of(mention)) else 0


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
    return 4 * bool(_HOME.search(_setting_of(mention))) + is_default - 40 * mention.in_test


def _setting_of(mention: Mention) -> str:
    """The names of all that surrounds a mention."""
    return f"{mention.path} {mention.within.qualified if mention.within else ''} {mention.receiver}".lower()
