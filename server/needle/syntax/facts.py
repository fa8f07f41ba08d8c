"""What a file says. Positions stay out of every `repr`, so that moving code changes no fact."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from needle.syntax.languages import Language


class Kind(StrEnum):
    """Also the names of the captures in a query file."""

    FUNCTION = "function"
    CLASS = "class"
    MACRO = "macro"
    MODULE = "module"
    FIELD = "field"
    VARIABLE = "variable"
    TEST = "test"
    SUITE = "suite"
    EXTENSION = "extension"  # Adds members to a type that is defined elsewhere, as Rust's `impl` does.


@dataclass(slots=True, unsafe_hash=True)
class Definition:
    """`scope` names what encloses or owns it, outermost first; `ordinal` tells overloads apart.

    `marks` are its decorators, attributes or annotations as written. A `declaration` has no body.
    `line` holds the name; it spans the lines `first` to `last` and the bytes `start` to `end`, marks included.
    """

    path: str
    language: Language = field(compare=False)
    name: str
    kind: Kind
    scope: tuple[str, ...]
    ordinal: int
    marks: tuple[str, ...] = field(compare=False)
    bases: tuple[str, ...] = field(compare=False)
    is_declaration: bool
    is_local: bool
    in_test: bool
    line: int = field(repr=False, compare=False)
    first: int = field(repr=False, compare=False)
    last: int = field(repr=False, compare=False)
    start: int = field(repr=False, compare=False)
    end: int = field(repr=False, compare=False)
    at: int = field(repr=False, compare=False)

    @property
    def qualified(self) -> str:
        return ".".join((*self.scope, self.name))

    @property
    def anchor(self) -> str:
        return f"{self.qualified}#{self.ordinal}"

    @property
    def owner(self) -> str:
        return self.scope[-1] if self.scope else ""

    @property
    def is_callable(self) -> bool:
        return self.kind in (Kind.FUNCTION, Kind.MACRO, Kind.TEST)


@dataclass(frozen=True, slots=True)
class Import:
    """Binds `name` to `original` of the module `source`: to the module itself if that is empty, to all of it if `*`."""

    path: str
    name: str
    source: str
    original: str
    line: int = field(repr=False, compare=False)


class Use(StrEnum):
    DEFINE = "define"
    IMPORT = "import"
    PARAMETER = "parameter"
    WRITE = "write"
    KEY = "key"  # Labels a value in a literal or a call.
    CALL = "call"
    READ = "read"


class Into(StrEnum):
    VARIABLE = "variable"
    MEMBER = "member"
    KEY = "key"
    ARGUMENT = "argument"
    RESULT = "result"


@dataclass(frozen=True, slots=True)
class Sink:
    """Where a value goes. An argument names its callee, and is number `index` of `count` or has a `keyword`.

    `label` is a string that an earlier argument gives, as in `set("key", value)`. `first` is the first
    argument, if that is a mere name, as in `partial(function, value)`.
    """

    into: Into
    name: str
    receiver: str = ""
    index: int = 0
    count: int = 0
    keyword: str = ""
    label: str = ""
    first: str = ""


@dataclass(frozen=True, slots=True)
class Mention:
    """A word in code or in a string, never in a comment or a docstring.

    `literal` is the string that holds it. `receiver` is the name before its dot, or `?` for an expression.
    `sinks` are innermost first. `spot` identifies its line by content. `extent` is its statement in bytes,
    `clause` its own call or row in that, and `guarded` the code that runs only if the test on it passes.
    """

    path: str
    language: Language
    name: str
    use: Use
    literal: str | None
    receiver: str
    within: Definition | None
    defines: Definition | None
    sinks: tuple[Sink, ...]
    is_tested: bool
    in_mark: bool
    text: str
    spot: str
    line: int = field(repr=False, compare=False)
    lines: tuple[int, int] = field(repr=False, compare=False)
    extent: tuple[int, int] = field(repr=False, compare=False)
    clause: tuple[int, int] = field(repr=False, compare=False)
    guarded: tuple[int, int] | None = field(repr=False, compare=False)

    @property
    def anchor(self) -> str:
        return f"{self.name}\n{self.spot}"

    @property
    def in_test(self) -> bool:
        return bool(self.within and self.within.in_test)

    @property
    def is_exact(self) -> bool:
        """Whether it is an identifier or a whole string or the key of `key=value`, and no mere part of a message."""
        return self.literal is None or re.sub(r"=[\w.-]*$", "", self.literal).strip("-:") == self.name.strip("-")
