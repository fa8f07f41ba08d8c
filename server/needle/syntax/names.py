"""The ways in which one name is written."""

import functools
import re

_PART = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|[^\W_]+")
_SEPARATOR = re.compile(r"::|->|[.#/\\]")
_FILLERS = frozenset(("get", "set", "is", "has", "with", "to", "of", "no", "m", "new", "from"))

SELF = frozenset(("self", "this", "cls", "Self"))
CONSTRUCTORS = ("__init__", "constructor", "initialize")


def parts(name: str) -> list[str]:
    """`noIgnoreVCS2` gives no, ignore, vcs2."""
    return [part.lower() for part in _PART.findall(name)]


@functools.lru_cache(maxsize=1 << 14)
def fold(name: str) -> str:
    """What the spellings of a name have in common."""
    return "".join(filter(str.isalnum, name)).lower()


def is_akin(one: str, other: str) -> bool:
    """Whether two names share a word that means something."""
    mine, theirs = ({part[:4] for part in parts(name)} - _FILLERS for name in (one, other))
    return bool(mine & theirs) or fold(one) == fold(other)


def segments(name: str) -> list[str]:
    """The steps of a qualified name as people type it: `(*T).Run`, `Vec<T>::new()`, `A#b`, `log!`."""
    name = re.sub(r"(?<=[\w>!])\(.*\)$|(?<=\w)(<.*>|\[.*\])", "", name.strip("`'\" "))
    steps = (step.strip("()*&@: ") for step in _SEPARATOR.split(name))
    return [step for step in steps if step and step != "prototype"] or [name]


def spellings(name: str) -> tuple[str, ...]:
    """An option or key as identifiers and strings write it."""
    bare = name.partition("=")[0].strip("-") or name
    words = parts(bare)
    if len(bare) == 1 or not words:
        return (bare,)
    snake, pascal = "_".join(words), "".join(word.capitalize() for word in words)
    # Go keeps initialisms in capitals: `TLSConfig`, `baseURL`.
    initialisms = [
        "".join(each.upper() if each is word else each.capitalize() for each in words)
        for word in words
        if len(word) < 5
    ]
    camels = [words[0] + style[len(words[0]) :] for style in (pascal, *initialisms)]
    return tuple(dict.fromkeys((bare, snake, "-".join(words), snake.upper(), pascal, *camels, *initialisms)))


def setting_words(name: str) -> tuple[str, ...]:
    """A setting as written, its spellings, and those of a private field that holds it and a method that sets it."""
    words, plain = parts(name), (name, *spellings(name))
    if len(name.strip("-")) < 2 or not words:
        return tuple(dict.fromkeys(plain))
    snake = "_".join(words)
    pascal = name[0].upper() + name[1:] if name.isalnum() else "".join(map(str.capitalize, words))
    camel = pascal[0].lower() + pascal[1:]
    hidden = (f"_{snake}", f"{snake}_", f"_{camel}", f"m_{camel}")
    setters = (*(verb + pascal for verb in ("set", "Set", "with", "With")), f"set_{snake}", f"with_{snake}")
    return tuple(dict.fromkeys((*plain, *hidden, *(() if name.startswith("-") else setters))))


def sought(name: str, is_setting: bool) -> tuple[str, ...]:
    """The words of which a file must hold one to define this name."""
    if is_setting or re.search(r"\s", name):
        return spellings(name)
    return (segments(name)[-1].rstrip("?!=") or name,)


@functools.lru_cache(maxsize=1 << 12)
def whole_word(word: str) -> re.Pattern[bytes]:
    """The literal comes first, so that the regex engine can skip ahead to it."""
    text = re.escape(word.encode())
    before = rb"(?<!\w" + text + b")" if re.match(r"\w", word) else b""
    return re.compile(text + before + (rb"(?!\w)" if re.search(r"\w$", word) else b""))
