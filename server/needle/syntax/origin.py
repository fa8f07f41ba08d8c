"""What kind of file a path names."""

import functools
import re
from enum import StrEnum

from needle.syntax.languages import is_script, language_of


class Origin(StrEnum):
    SOURCE = "source"
    TEST = "test"
    SIDE = "side"  # A stub, an example, a tool, vendored or generated.
    SCRIPT = "script"  # Has no suffix: source if its first line names a language, and otherwise foreign.
    FOREIGN = "foreign"  # Code or configuration with no grammar.
    PROSE = "prose"


STUBS = (".pyi", ".d.ts", ".d.cts", ".d.mts")

_PROSE_FILE = re.compile(
    r"\.(md|mdx|markdown|rst|txt|adoc|rdoc|tex|pot?|mo|[1-9]|man|prebuilt|log|lock|sum|map|snap|csv|tsv|svg|png|jpe?g"
    r"|gif|ico|pdf|woff2?|ttf|zip|gz|jar|patch|diff)$|-lock\.\w+$"
    r"|(^|/)(readme|licen[cs]e|copying|authors|change(s|log)|news|history|notice)(-\w+)*$",
    re.IGNORECASE,
)
_DOCS_FOLDER = re.compile(r"(^|/)(docs?|documentation|man|website)/")
_COPIED_FOLDER = re.compile(r"(^|/)(_?vendor(ed)?|third[_-]?party|3rdparty|node_modules)/|^(deps|external|extern)/")
_TEST_FOLDER = re.compile(r"(^|/)(__tests__|testdata|[\w.]+\.(Unit|Integration)?Tests?)/|(^|/)src/(test|[a-z]+Test)/")
_LIKELY_TEST_FOLDER = re.compile(r"(^|/)(tests|e2e|(unit|integration)[_-]?tests?)/|^(test|testing|specs?|t)/")
_NESTED_TEST_FOLDER = re.compile(r"/(test|specs?)/")
_TEST_FILE = re.compile(
    r"^(test_.*\.(py|rb|c|cc|cpp)|test-.*\.(c|cc|cpp|[cm]?js)|conftest\.py|tests\.(py|rs)|test\.([cm]?[jt]s|cc|h))$"
    r"|[._](test|unittest|perftest)\.\w+$|\.(spec|test-d)\.\w+$|_(spec\.rb|tests\.rs)$"
)
_SIDE_FOLDER = re.compile(
    r"(^|/)(_?examples?|samples?|demos?|bench|benches|benchmarks?|fuzz|docs?|docs_src|typings)/"
    r"|^(build|out|target|coverage|website|sandbox|playground|scripts?|misc|hack|\.github)/"
)
_MADE_FOLDER = re.compile(r"(^|/)(dist|generated|__generated__|__mocks__)/")
_INSIDE_SOURCE = re.compile(r"(^|(?<=/))(src|lib)/.*")
_SIDE_FILE = re.compile(
    r"\.(pyi|d\.[cm]?ts|(min|bundle)\.[cm]?js|pb\.(go|cc|h)|(g|[dD]esigner)\.cs)$|_pb2(_grpc)?\.py$|[._]generated\.\w+$"
)
# A Java package may be called `example` or `test`.
_PACKAGES = re.compile(r"(?<=src/main/).*")
_SCRIPTS = {Origin.SOURCE: Origin.SCRIPT, Origin.SIDE: Origin.SIDE}


@functools.lru_cache(maxsize=1 << 20)
def origin(path: str) -> Origin:
    """Decided by the path alone."""
    name = path.rpartition("/")[2]
    language = language_of(name)
    if language is None:
        return Origin.PROSE if is_prose_file(name) else _text_origin(path.removesuffix(name), is_script(name))
    folder = _folder_origin(path.removesuffix(name), language.family)
    if folder is Origin.FOREIGN:
        return Origin.SIDE
    if _TEST_FILE.search(name):
        return Origin.TEST
    return Origin.SIDE if folder is Origin.SOURCE and _SIDE_FILE.search(name) else folder


def is_prose_file(path: str) -> bool:
    """Whether its own name says so, whatever folder it is in."""
    return bool(_PROSE_FILE.search(path)) and not path.endswith("CMakeLists.txt")


def is_test_data(path: str) -> bool:
    return origin(path) is Origin.FOREIGN and _folder_origin(path.rpartition("/")[0] + "/", "any") is Origin.TEST


@functools.lru_cache(maxsize=1 << 16)
def _text_origin(folder: str, may_be_code: bool) -> Origin:
    if _DOCS_FOLDER.search(_PACKAGES.sub("", folder)):
        return Origin.PROSE
    return _SCRIPTS.get(_folder_origin(folder, "any"), Origin.FOREIGN) if may_be_code else Origin.FOREIGN


@functools.lru_cache(maxsize=1 << 16)
def _folder_origin(folder: str, family: str) -> Origin:
    folder = _PACKAGES.sub("", folder)
    if _COPIED_FOLDER.search(folder):
        return Origin.FOREIGN
    if _TEST_FOLDER.search(folder) or _LIKELY_TEST_FOLDER.search(folder):
        return Origin.TEST
    # In Python and Go, a package called `test` or `spec` is usually part of the product.
    if family not in ("python", "go") and not folder.startswith("lib/") and _NESTED_TEST_FOLDER.search(folder):
        return Origin.TEST
    if family == "go" and folder.startswith("doc/"):
        return Origin.SOURCE
    is_side = _MADE_FOLDER.search(folder) or _SIDE_FOLDER.search(_INSIDE_SOURCE.sub("", folder))
    return Origin.SIDE if is_side else Origin.SOURCE
