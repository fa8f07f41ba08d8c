"""The files that use a word, from the nearest on. Of a word that is everywhere, the far ones are never read."""

import functools
import re
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate

from needle.domain.proof import Words
from needle.proof.view import View, query
from needle.syntax.facts import Mention
from needle.syntax.names import whole_word
from needle.syntax.origin import Origin
from needle.syntax.outline import Outline
from needle.workers.syntax import queries

# More than any caller parses: an edit to a file beyond them ends a proof, and one to these need not.
MAX_NEAR = 100
_MAX_PARSED = 20

_OUTPUT_FOLDER = re.compile(r"(^|/)(?:(?:lib|build|out|esm?|cjs|umd)/)+")


def files_near(view: View, words: Sequence[str], among: Collection[Origin], home: str) -> list[str]:
    """The first `MAX_NEAR` files that use any of the words, by how much of their path they share with `home`."""
    any_of = Words(spellings=tuple(words))
    found = view.search(usage, ", ".join(words), among, any_of, most=MAX_NEAR, order=_distance_from(home))
    return [path for path in found if path == home or not is_compiled(view, path)]


def mentions_near(view: View, word: str) -> list[Mention]:
    """The uses of a word in the source files that are nearest to the root."""
    paths = files_near(view, (word,), queries.SOURCE, "")[:_MAX_PARSED]
    return queries.uses([each for path in paths for each in view.read(queries.mentions, word, path)])


@query
def usage(outline: Outline, words: str) -> list[str]:
    """The file's path, if it has any of the words on a line that is more than a comment. It parses nothing."""
    data, language = outline.data, outline.language
    for word in words.split(", "):
        for match in whole_word(word).finditer(data):
            lead = data[max(match.start() - 200, 0) : match.start()].rpartition(b"\n")[2]
            if language and not lead.lstrip().startswith(language.comment):
                return [outline.path]
    return []


def is_compiled(view: View, path: str) -> bool:
    """Whether this is committed JavaScript beside the TypeScript that it was built from."""
    stem, _, suffix = path.rpartition(".")
    if suffix not in ("js", "cjs", "mjs"):
        return False
    stems = dict.fromkeys((stem, f"src/{stem}", _OUTPUT_FOLDER.sub(r"\1src/", stem, count=1)))
    return any(view.has(f"{each}.{source}") for each in stems for source in ("ts", "tsx"))


def shared_folders(path: str, home: str) -> int:
    return sum(map(path.startswith, _folders(home)))


def _distance_from(home: str) -> Callable[[str], tuple[bool, int, int]]:
    folders = _folders(home)
    return lambda path: (path != home, path.startswith(folders) and -shared_folders(path, home), path.count("/"))


@functools.lru_cache(maxsize=256)
def _folders(path: str) -> tuple[str, ...]:
    """Those around it, and itself in case it is one."""
    return tuple(accumulate(f"{step}/" for step in path.split("/")))
