"""The languages that have a grammar. Each is a row here and a file in `queries/`."""

import functools
import re
from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False, repr=False)
class Language:
    """Code refers only to code of the same `family`. The syntax worker knows a language only by these fields."""

    name: str
    family: str
    suffixes: str
    grammar: str
    queries: str
    interpreters: str = ""  # As a script's first line names them.
    markers: tuple[bytes, ...] = ()  # Of rows with one suffix, the first applies that has no marker or one in the text.
    noise: tuple[bytes, ...] = ()  # The first group of each is blanked out before parsing.
    comment: tuple[bytes, ...] = (b"//", b"* ")
    uses: bytes = b""  # Finds what surely defines nothing, in a line with a null byte in place of the name.
    types: bytes = b""  # If few things can define a type, finds them in the same way.
    unit: str = "file"  # What shares one namespace: a file, a folder or the program.
    test_mark: str = "(?!)"
    inline_tests: bytes = b""  # Where the tests begin in a source file.
    fixture_file: str = ""  # Its definitions are seen, with no import, from its folder down.
    allocator: str = ""  # The method of a class that calls its constructor.
    has_implicit_self: bool = False
    has_implicit_return: bool = False
    has_bare_calls: bool = False  # A name with no brackets may be a call.
    has_bare_methods: bool = True  # An indented line that starts with `name(` may define it.
    has_loose_methods: bool = False  # A method may stand in another file than its type.
    has_capital_members: bool = False
    has_positional_fields: bool = False  # Arguments fill the fields of a type that has no constructor.
    has_properties: bool = False  # Assigning a field may run code.
    has_string_keys: bool = False  # A string may name a member.
    has_open_objects: bool = False  # Objects are put together from loose functions, and a file is no namespace.
    has_headers: bool = False  # Types and globals are declared apart from their definitions, and macros are text.
    has_titled_tests: bool = False
    imports_every_name: bool = False  # A bare name is built in unless its file defines or imports it.

    def __repr__(self) -> str:
        return self.name


# Each pattern starts with a literal, which the regex engine can skip ahead to.
_CPP_MARKERS = (
    rb"::\w(?<=\w::\w)",
    rb"\n(?:[ \t]*+(?:class \w|namespace\b|template ?<|public:|private:|#include <\w+>)|struct \w+ :)",
)
# Macros that only annotate a declaration, which no parser can know without expanding them.
_ANNOTATIONS = (
    rb"class ([A-Z][A-Z0-9_]++)(?= \w+(?: final)?\s*[:{])",
    rb"struct ([A-Z][A-Z0-9_]++)(?= \w+(?: final)?\s*[:{])",
    rb"\n[ \t]*+(?=[A-Z_])([A-Z0-9_]*(?:API|EXPORT|EXTERN|INLINE|PUBLIC|NODISCARD|NORETURN|CONSTEXPR\d*))(?=\s+\w)",
    rb" (?=[A-Z_])([A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)\([^()\n]*\))",
)
_C_USES = b"|".join(
    (
        rb"\0[ \t]*(?:\*|->|\.|[<>!=]=|[-|&+?]|/ )|(?:[-~+<|.]|[-+|<] |\bcase )\0",  # An operand.
        rb"\0\)(?! *[({\n])|[a-z]\((?:[^()]*, )?&?\0",  # An argument.
        rb"\0[ \t]+[a-z]\w*[;,)\[]|\b(?:struct|union|enum) \0 *[;,]",  # The type of something else.
        rb'/\*[^*\0]*\0|^[^"]*"[^"]*\0|\0(?: [a-z]+){2}',  # In a comment, a string or a sentence.
    )
)

_C = Language(
    "c",
    "c",
    "c h",
    "tree_sitter_c:language",
    "c",
    noise=_ANNOTATIONS,
    uses=_C_USES,
    types=rb"\0\s*(?:\w+\s*)?{|}[^;\n]*\0",
    unit="program",
    has_bare_methods=False,
    has_headers=True,
)
_CPP = replace(
    _C,
    name="cpp",
    suffixes="C cc cpp cxx hh hpp hxx",
    grammar="tree_sitter_cpp:language",
    queries="c cpp",
    types=b"",
    has_implicit_self=True,
    has_bare_methods=True,
)
_JAVASCRIPT = Language(
    "javascript",
    "javascript",
    "js jsx mjs cjs",
    "tree_sitter_javascript:language",
    "javascript untyped",
    interpreters="node nodejs",
    has_string_keys=True,
    has_open_objects=True,
    has_titled_tests=True,
    imports_every_name=True,
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    suffixes="ts mts cts",
    grammar="tree_sitter_typescript:language_typescript",
    queries="javascript typescript",
    interpreters="ts-node tsx deno bun",
)

LANGUAGES = (
    replace(_CPP, suffixes="h", markers=_CPP_MARKERS),
    _C,
    _CPP,
    _JAVASCRIPT,
    _TYPESCRIPT,
    replace(_TYPESCRIPT, name="tsx", suffixes="tsx", grammar="tree_sitter_typescript:language_tsx", interpreters=""),
    Language(
        "python",
        "python",
        "py pyi pyw",
        "tree_sitter_python:language",
        "python",
        interpreters="python pypy uv",
        comment=(b"#",),
        fixture_file="conftest.py",
        has_bare_methods=False,
        has_positional_fields=True,
        has_string_keys=True,
        imports_every_name=True,
    ),
    Language(
        "rust",
        "rust",
        "rs",
        "tree_sitter_rust:language",
        "rust",
        test_mark=r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b",
        inline_tests=rb"#\[(cfg\((all\()?|\w+::)?test\b",
        has_implicit_return=True,
    ),
    Language(
        "go",
        "go",
        "go",
        "tree_sitter_go:language",
        "go",
        unit="folder",
        has_loose_methods=True,
        has_capital_members=True,
        has_positional_fields=True,
    ),
    Language(
        "java",
        "java",
        "java",
        "tree_sitter_java:language",
        "java",
        unit="folder",
        test_mark=r"@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b",
        has_implicit_self=True,
        has_positional_fields=True,
    ),
    Language(
        "csharp",
        "csharp",
        "cs",
        "tree_sitter_c_sharp:language",
        "csharp",
        unit="folder",
        test_mark=r"\[(.*[ ,.])?(Test|TestCase|TestCaseSource|TestMethod|DataTestMethod|\w*Fact|\w*Theory)\b",
        has_implicit_self=True,
        has_capital_members=True,
        has_properties=True,
    ),
    Language(
        "ruby",
        "ruby",
        "rb rake",
        "tree_sitter_ruby:language",
        "ruby",
        interpreters="ruby jruby",
        comment=(b"# ",),
        unit="program",
        allocator="new",
        has_implicit_self=True,
        has_implicit_return=True,
        has_bare_calls=True,
        has_string_keys=True,
        has_titled_tests=True,
    ),
)

_BY_INTERPRETER = {name.encode(): row for row in LANGUAGES for name in row.interpreters.split()}
_SHEBANG = re.compile(rb"#! ?\S*/(?:env(?: +-\S+| +\w+=\S*)* +)?([a-z-]+)[\d.]*\s")


def language_of(path: str, data: bytes = b"") -> Language | None:
    """By a file's suffix, or where it has none, by its first line."""
    if is_script(path):
        return _BY_INTERPRETER.get(shebang[1]) if (shebang := _SHEBANG.match(data, 0, 200)) else None
    for row in _rows(path.rpartition(".")[2]):
        if not row.markers or (data and any(re.search(marker, b"\n" + data) for marker in row.markers)):
            return row
    return None


def may_be_in(language: Language, path: str) -> bool:
    """Whether a file's name allows that its code is of this language's family."""
    if is_script(path):
        return bool(language.interpreters)
    return bool((other := language_of(path)) and other.family == language.family)


def is_script(path: str) -> bool:
    """Whether only its first line can tell its language."""
    return "." not in path.rpartition("/")[2]


@functools.lru_cache(maxsize=1024)
def _rows(suffix: str) -> list[Language]:
    """Case matters only where a row spells it out, as for C++'s `.C`."""
    rows = [row for row in LANGUAGES if suffix in row.suffixes.split()]
    return rows or [row for row in LANGUAGES if suffix.lower() in row.suffixes.split()]
