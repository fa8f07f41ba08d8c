"""One occurrence of a word in a parsed file: whether it is code, and what stands around it."""

import re
from itertools import pairwise

from tree_sitter import Node

from needle.source.files import Unreadable, digest
from needle.syntax import shapes
from needle.syntax.facts import Definition, Mention, Use
from needle.syntax.languages import Language
from needle.syntax.passage import Passage
from needle.syntax.structure import Structure

MAX_DEPTH = 1000

_RECEIVER = re.compile(rb"#?(?:\.\??|::|>-)(?<!\.\.)(?!\.)\s*[!&]?(?:\)\()?(\w*)|(@)")  # Matched backwards.
_WORD = re.compile(rb"[\w\x80-\xff]+")
_CALLED = re.compile(rb"(?:!|\?\.|(?:::)?<[\w\s,.<>\[\]]*>)?\(|![\[{ ]")
_QUOTES = re.compile(r"""^[A-Za-z@$]{0,2}#*["'`]+|["'`]+#*$""")


class MentionReader:
    def __init__(self, path: str, data: bytes, language: Language, root: Node, structure: Structure) -> None:
        self._path, self._data, self._language, self._root, self._structure = path, data, language, root, structure
        self._prose = range(0)  # The last docstring or run of comments, whose other words need no look.

    def read(self, start: int, end: int) -> Mention | None:
        if start in self._prose or len(chain := self._chain(start, end)) < 2 or self._notice_prose(chain):
            return None
        literal = None
        if string := next((node for node in chain[:3] if node.type in shapes.STRINGS), None):
            if "identifier" not in chain[0].type:
                chain = chain[chain.index(string) :]
                head = self._data[string.start_byte : min(string.end_byte, string.start_byte + 1000)]
                literal = _QUOTES.sub("", head.decode(errors="replace"))[:200]
        elif not _is_name(chain[0], end - start):
            return None
        return self._mention(chain, start, end, literal)

    def _mention(self, chain: list[Node], start: int, end: int, literal: str | None) -> Mention:
        data, around = self._data, self._structure.around(start)
        name = data[start:end].decode(errors="replace")
        defines = next((each for each in around if 0 <= start - each.at <= 1), None)
        within = _innermost([each for each in around if each is not defines])
        passage = Passage(data, self._language, chain, name, within)
        use = passage.use or (Use.CALL if literal is None and self._is_called(chain, end) else Use.READ)
        if defines and not (within and within.is_callable and not defines.is_callable):
            use = Use.DEFINE
        line_start, line_end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start)
        text = data[line_start : line_end if line_end >= 0 else None]
        twins = data.count(b"\n" + text, within.start if within else 0, max(line_start - 1, 0))
        line, statement = chain[0].start_point[0] + data.count(b"\n", chain[0].start_byte, start) + 1, passage.statement
        in_mark = any(node.type in shapes.MARKS for node in chain[:8])
        reach = 0 if use is Use.PARAMETER else 2
        last = statement.end_point[0] + bool(statement.end_point[1])
        return Mention(
            path=self._path,
            language=self._language,
            name=name,
            use=use,
            literal=literal,
            receiver="" if literal else "?" if passage.unpacked else self._receiver(start),
            within=within,
            defines=defines,
            sinks=tuple(passage.sinks),
            is_tested=passage.guarded is not None,
            in_mark=in_mark,
            text=text.strip()[:200].decode(errors="replace"),
            spot=f"{within.anchor if within else ''}\n{digest(text)}#{twins}",
            line=line,
            lines=(max(statement.start_point[0] + 1, line - reach), max(line, min(last, line + reach))),
            extent=(around[-1].start, around[-1].end) if in_mark and around else passage.extent,
            clause=_clause(chain, statement).byte_range,
            guarded=passage.guarded,
        )

    def is_prose(self, start: int, end: int) -> bool:
        """Whether the bytes are in a comment or a docstring."""
        return start in self._prose or self._notice_prose(self._chain(start, end))

    def parameters(self, definition: Definition) -> list[Mention]:
        """Those of the first list after the definition's name."""
        opening = self._data.find(b"(", definition.at, definition.end)
        chain = self._chain(opening, opening + 1) if opening >= 0 else []
        if not chain[1:] or chain[1].type not in shapes.PARAMETERS:
            return []
        found = (self.read(*word.span()) for word in _WORD.finditer(self._data, opening, chain[1].end_byte))
        return [each for each in found if each and each.use is Use.PARAMETER]

    def _chain(self, start: int, end: int) -> list[Node]:
        """From the smallest node around the bytes up to the root. `Node.parent` would descend anew each time."""
        leaf = self._root.descendant_for_byte_range(start, end) or self._root
        chain = [self._root]
        while chain[-1] != leaf and (child := chain[-1].child_with_descendant(leaf)):
            chain.append(child)
            if len(chain) > MAX_DEPTH:
                raise Unreadable("it is nested too deeply")
        return chain[::-1]

    def _is_called(self, chain: list[Node], end: int) -> bool:
        if chain[1].type == "call" and chain[1].child_by_field_name("method") == chain[0]:
            return chain[1].child_by_field_name("arguments") is not None
        return bool(_CALLED.match(self._data, end))

    def _notice_prose(self, chain: list[Node]) -> bool:
        """Whether the nodes are in a comment or a docstring, which is then remembered."""
        for node, parent in pairwise(chain[:4]):
            if "comment" in node.type:
                run = re.compile(rb"(?:\s*%b.*)*+" % self._language.comment[0]).match(self._data, node.end_byte)
                self._prose = range(node.start_byte, run.end() if run else node.end_byte)
                return True
            if node.type in shapes.STRINGS and "identifier" not in chain[0].type:
                stands_alone = parent.type == "expression_statement" or parent.type in shapes.BLOCKS
                if is_docstring := stands_alone and not self._language.has_implicit_return:
                    self._prose = range(*chain[0].byte_range)
                return is_docstring
        return False

    def _receiver(self, start: int) -> str:
        match = _RECEIVER.match(self._data[max(start - 120, 0) : start][::-1])
        if not match:
            return ""
        if match[2]:
            return "self" if self._language.has_implicit_return else ""
        return match[1][::-1].decode() or "?"


def _is_name(leaf: Node, size: int) -> bool:
    """A sigil or a question mark may go with the word. The body of a C macro is one leaf."""
    if leaf.type == "preproc_arg":
        return True
    is_word = leaf.is_named and not leaf.child_count and leaf.end_byte - leaf.start_byte <= size + 2
    return is_word and "comment" not in leaf.type and not leaf.type.endswith(("text", "content"))


def _clause(chain: list[Node], statement: Node) -> Node:
    """One statement may declare many options, each as an argument or a row of a table."""
    is_inside = False
    for node, parent in pairwise(chain):
        if node == statement or node.type in shapes.MARKS or (is_inside and parent.type in shapes.TABLES):
            return node
        is_inside = is_inside or parent.type in shapes.ROWS
    return statement


def _innermost(around: list[Definition]) -> Definition | None:
    """The nearest function, so that a field which it assigns does not stand for it."""
    return next((each for each in reversed(around) if each.is_callable), around[-1] if around else None)
