"""The languages that have a grammar. Each is a row here and a file in `queries/`."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    """Code refers only to code of the same `family`.

    `unit` is what shares one namespace: a file, a folder, or the whole program. Of rows with the same
    suffix, the first whose `marker` is in the text applies. `noise` is blanked out before parsing.
    """

    name: str
    family: str
    suffixes: str
    grammar: str
    queries: str
    unit: str = "file"
    marker: bytes = b""
    noise: bytes = b""
    comment: tuple[bytes, ...] = (b"//", b"* ")
    test_mark: str = "(?!)"
    has_implicit_self: bool = False
    has_implicit_return: bool = False


_CPP = rb"(?m)^\s*(?:class \w|namespace\b|template ?<|public:|private:|#include <\w+>)|\w::\w|^struct \w+ :"
# Macros that only annotate a declaration, which no parser can know without expanding them.
_ANNOTATIONS = (
    rb"(?m)(?:(?<=class )|(?<=struct ))[A-Z][A-Z0-9_]+(?= \w+(?: final)?\s*[:{])"
    rb"|^[ \t]*[A-Z0-9_]*(?:API|EXPORT|EXTERN|INLINE|PUBLIC|NODISCARD|NORETURN|CONSTEXPR\d*)(?=\s+\w)"
    rb"| [A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED)\([^()\n]*\)"
)
_TYPED = "javascript typescript"
_CPLUSPLUS = Language(
    "cpp",
    "c",
    "cc cpp cxx hh hpp hxx",
    "tree_sitter_cpp:language",
    "c cpp",
    "program",
    noise=_ANNOTATIONS,
    has_implicit_self=True,
)

LANGUAGES = (
    Language("python", "python", "py pyi pyw", "tree_sitter_python:language", "python", comment=(b"#",)),
    Language(
        "rust",
        "rust",
        "rs",
        "tree_sitter_rust:language",
        "rust",
        test_mark=r"#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b",
        has_implicit_return=True,
    ),
    Language("go", "go", "go", "tree_sitter_go:language", "go", unit="folder"),
    Language("javascript", "javascript", "js jsx mjs cjs", "tree_sitter_javascript:language", "javascript untyped"),
    Language("typescript", "javascript", "ts mts cts", "tree_sitter_typescript:language_typescript", _TYPED),
    Language("tsx", "javascript", "tsx", "tree_sitter_typescript:language_tsx", _TYPED),
    Language(
        "java",
        "java",
        "java",
        "tree_sitter_java:language",
        "java",
        unit="folder",
        test_mark=r"@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b",
        has_implicit_self=True,
    ),
    replace(_CPLUSPLUS, suffixes="h", marker=_CPP),
    Language("c", "c", "c h", "tree_sitter_c:language", "c", "program", noise=_ANNOTATIONS),
    _CPLUSPLUS,
    Language(
        "csharp",
        "csharp",
        "cs",
        "tree_sitter_c_sharp:language",
        "csharp",
        unit="folder",
        test_mark=r"\[(.*[ ,.])?(Test|TestCase|TestCaseSource|TestMethod|DataTestMethod|\w*Fact|\w*Theory)\b",
        has_implicit_self=True,
    ),
    Language(
        "ruby",
        "ruby",
        "rb rake",
        "tree_sitter_ruby:language",
        "ruby",
        unit="program",
        comment=(b"# ",),
        has_implicit_self=True,
        has_implicit_return=True,
    ),
)

_BY_SUFFIX = {
    suffix: [row for row in LANGUAGES if suffix in row.suffixes.split()]
    for language in LANGUAGES
    for suffix in language.suffixes.split()
}


def language_of(path: str, data: bytes = b"") -> Language | None:
    _, dot, suffix = path.rpartition(".")
    for row in _BY_SUFFIX.get(suffix, ()) if dot else ():
        if not row.marker or re.search(row.marker, data):
            return row
    return None
