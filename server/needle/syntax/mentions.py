"""How one occurrence of a word is used, read off the nodes above it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from tree_sitter import Node

from needle.source.files import Unreadable, digest
from needle.syntax import shapes
from needle.syntax.facts import Definition, Into, Mention, Sink, Use
from needle.syntax.grammar import text_of
from needle.syntax.languages import Language

MAX_DEPTH = 1000

_RECEIVER = re.compile(rb"#?(?:\.\??|::|>-)(?<!\.\.)(?!\.)\s*[!&]?(?:\)\()?(\w*)|(@)")  # Matched backwards.
_WORD = re.compile(rb"[\w\x80-\xff]+")
_CALLED = re.compile(rb"(?:!|\?\.|(?:::)?<[\w\s,.<>\[\]]*>)?\(|![\[{ ]")
_LAST_NAME = re.compile(r"""(?:(\w*)\W*?(\.|->|::|@)\s*#?)?([^\W\d]\w*)[?!]?(?:<.*>)?(?:\[[^"':]*\])*\W*$""")
_LAST_KEY = re.compile(r"""(?:^|\[)\s*(?:["']([^"']+)["']|:(\w+))\s*\]?$""")
_LABEL = re.compile(r"""(?:\w+\()?(?:["']([\w. -]{2,60})["']|:(\w+))\)?""")
_RENAMED = re.compile(rb"\s*:\s*(?:(?:Some\(|ref|mut)\s*)*\b(\w+)")
_EXIT = re.compile(rb"[\s{]*(return|continue|break|raise|throw|goto)\b")
_UNLESS = re.compile(rb"!(?!==? ?(nil|null|NULL|undefined|0)\b)|\bnot (?!None)")
_QUOTES = re.compile(r"""^[A-Za-z@$]{0,2}#*["'`]+|["'`]+#*$""")


@dataclass
class _Reading:
    use: Use
    statement: Node
    sinks: list[Sink] = field(default_factory=list)
    guarded: tuple[int, int] | None = None
    keyword: str = ""
    reached: Node | None = None

    @property
    def extent(self) -> tuple[int, int]:
        """The statement, or the wider one that takes the value of its block."""
        nodes = (self.statement, self.reached or self.statement)
        return min(node.start_byte for node in nodes), max(node.end_byte for node in nodes)


class MentionReader:
    """`definitions_at` gives the definitions around a byte, outermost first."""

    def __init__(
        self, path: str, data: bytes, language: Language, root: Node, definitions_at: Callable[[int], list[Definition]]
    ) -> None:
        self._path, self._data, self._language, self._root = path, data, language, root
        self._definitions_at = definitions_at

    def read(self, start: int, end: int) -> Mention | None:
        data, chain = self._data, self._chain(start, end)
        if len(chain) < 2:
            return None
        literal = None
        if string := next((node for node in chain[:3] if node.type in shapes.STRINGS), None):
            if "identifier" not in chain[0].type:
                chain = chain[chain.index(string) :]
                if self._is_docstring(chain):
                    return None
                literal = _QUOTES.sub("", text_of(string, data))[:200]
        elif not _is_name(chain[0], end - start):
            return None
        name, around = data[start:end].decode(errors="replace"), self._definitions_at(start)
        defines = next((each for each in around if 0 <= start - each.at <= 1), None)
        within = _innermost([each for each in around if each is not defines])
        reading = self._climb(chain, name, within, literal is None and self._is_called(chain, end))
        if defines and not (within and within.is_callable and not defines.is_callable):
            reading.use = Use.DEFINE
        line_start, line_end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start)
        text = data[line_start : line_end if line_end >= 0 else None]
        twins = data.count(b"\n" + text, within.start if within else 0, max(line_start - 1, 0))
        line, statement = chain[0].start_point[0] + data.count(b"\n", chain[0].start_byte, start) + 1, reading.statement
        in_mark = any(node.type in shapes.MARKS for node in chain[:8])
        reach = 0 if reading.use is Use.PARAMETER else 2
        last = statement.end_point[0] + bool(statement.end_point[1])
        return Mention(
            path=self._path,
            name=name,
            use=reading.use,
            literal=literal,
            receiver="" if literal else "?" if self._unpacked(chain) else self._receiver(start),
            within=within,
            defines=defines,
            sinks=tuple(reading.sinks),
            is_tested=reading.guarded is not None,
            in_mark=in_mark,
            text=text.strip()[:200].decode(errors="replace"),
            spot=f"{within.anchor if within else ''}\n{digest(text)}#{twins}",
            line=line,
            lines=(max(statement.start_point[0] + 1, line - reach), max(line, min(last, line + reach))),
            extent=(around[-1].start, around[-1].end) if in_mark and around else reading.extent,
            clause=_clause(chain, statement).byte_range,
            guarded=reading.guarded,
        )

    def is_prose(self, start: int, end: int) -> bool:
        """Whether the bytes are in a comment or a docstring."""
        chain = self._chain(start, end)
        strings = (index for index, node in enumerate(chain[:3]) if node.type in shapes.STRINGS)
        return any("comment" in node.type for node in chain) or any(self._is_docstring(chain[at:]) for at in strings)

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

    def _is_docstring(self, chain: list[Node]) -> bool:
        stands_alone = chain[1].type == "expression_statement" or chain[1].type in shapes.BLOCKS
        return stands_alone and not self._language.has_implicit_return

    def _receiver(self, start: int) -> str:
        match = _RECEIVER.match(self._data[max(start - 120, 0) : start][::-1])
        if not match:
            return ""
        if match[2]:
            return "self" if self._language.has_implicit_return else ""
        return match[1][::-1].decode() or "?"

    def _climb(self, chain: list[Node], name: str, within: Definition | None, is_called: bool) -> _Reading:
        """Follow the value upwards until it is stored, returned or dropped."""
        statement = next((node for node, up in pairwise(chain) if up.type in shapes.BLOCKS), chain[0])
        reading = _Reading(Use.CALL if is_called else Use.READ, statement)
        if any(node.type in shapes.SHORTHANDS for node in chain[:2]):
            reading.sinks.append(Sink(Into.MEMBER, name))
        elif unpacked := self._unpacked(chain):
            reading.sinks.append(Sink(Into.VARIABLE, unpacked))
            return reading
        for depth, parent in enumerate(chain[1:], 1):
            node, kind = chain[depth - 1], parent.type
            if kind in shapes.ASSIGNMENTS or kind in shapes.PAIRS or kind in shapes.ARGUMENTS:
                reading.reached = chain[depth + 1] if kind in shapes.ARGUMENTS else parent
            if kind in shapes.IMPORTS:
                reading.use = Use.IMPORT
            elif kind in shapes.PARAMETERS:
                if self._is_parameter(chain[0], node, parent, chain[depth + 1]):
                    reading.use = Use.PARAMETER
            elif kind in shapes.RETURNS or (kind in shapes.FUNCTIONS and node.type in shapes.BLOCKS):
                reading.sinks += [Sink(Into.RESULT, within.name, within.owner)] if within else []
            elif kind in shapes.LOOPS and node == parent.child_by_field_name("condition"):
                reading.guarded = node.end_byte, parent.end_byte
            elif kind in shapes.ASSIGNMENTS or kind in shapes.PAIRS:
                if self._bind(reading, node, parent, name) or "parameter" in kind:
                    continue
            elif kind in shapes.ARGUMENTS or self._is_like_arguments(chain, depth):
                self._pass(reading, node, parent, chain[depth + 1])
                continue
            elif kind in shapes.BRANCHES:
                _branch(reading, node, parent, chain[depth + 1].end_byte, self._data)
                continue
            elif kind not in shapes.BLOCKS or self._is_value_of(parent, node):
                continue
            break
        return reading

    def _unpacked(self, chain: list[Node]) -> str:
        """The variable that takes this member, if it is in a pattern."""
        if chain[0].type in shapes.UNPACKINGS:
            return text_of(chain[0], self._data)
        is_key = chain[1].type in shapes.RENAMINGS and chain[1].start_byte == chain[0].start_byte
        name = _RENAMED.match(self._data, chain[0].end_byte) if is_key else None
        return name[1].decode() if name else ""

    def _is_like_arguments(self, chain: list[Node], depth: int) -> bool:
        """The fields of a literal that names none, or a call among the tokens of a macro."""
        node, parent = chain[depth - 1 : depth + 1]
        if parent.type != shapes.TOKENS:
            return (parent.type, node.type) == shapes.UNLABELLED_FIELD
        is_call = re.match(rb"\w\(", self._data[parent.start_byte - 1 : parent.start_byte + 1])
        return bool(is_call) and not any(each.type in shapes.MARKS for each in chain)

    def _is_value_of(self, block: Node, node: Node) -> bool:
        return (
            self._language.has_implicit_return
            and block.named_child(block.named_child_count - 1) == node
            and self._data[node.end_byte - 1] != ord(";")
        )

    @staticmethod
    def _is_parameter(leaf: Node, parameter: Node, parameters: Node, function: Node) -> bool:
        others = (parameter.child_by_field_name(name) for name in ("type", "value", "right", "default_value"))
        return (
            leaf.type == "identifier"
            and function.child_by_field_name("receiver") != parameters
            and not any(other and other.start_byte <= leaf.start_byte < other.end_byte for other in others)
        )

    def _bind(self, reading: _Reading, node: Node, parent: Node, name: str) -> bool:
        """Returns whether the value travels further."""
        is_pair = parent.type in shapes.PAIRS
        fields = (shapes.PAIRS if is_pair else shapes.ASSIGNMENTS)[parent.type]
        target = parent.child_by_field_name(fields[0]) or parent.named_child(0)
        if parent.type in shapes.LOOPS and node != parent.child_by_field_name(fields[1]):
            return False
        if node == parent.child_by_field_name("type"):
            return False
        sink = _target(text_of(target, self._data), is_pair)
        if node == target:
            if sink and name in sink.name and not reading.sinks:
                reading.use = Use.KEY if is_pair else Use.WRITE
            return is_pair
        if sink and not reading.keyword:
            reading.sinks.append(sink)
            reading.keyword = sink.name
        return is_pair or parent.type in shapes.INLINE_BINDINGS

    def _pass(self, reading: _Reading, node: Node, arguments: Node, call: Node) -> None:
        before = self._data[max(call.start_byte, arguments.start_byte - 120) : arguments.start_byte]
        callee = _LAST_NAME.search(before.decode(errors="replace"))
        siblings = [each for each in arguments.named_children if not each.is_extra]
        if arguments.type == shapes.TOKENS:
            # Each argument is a run of tokens, for which one stands.
            runs = ([*run] for is_comma, run in groupby(arguments.children[1:-1], _is_comma) if not is_comma)
            siblings = [node if node in run else run[0] for run in runs]
        if callee and node in siblings:
            index = siblings.index(node)
            labels = (_LABEL.fullmatch(text_of(each, self._data)) for each in siblings[: min(index, 2)])
            label = next((match[1] or match[2] for match in labels if match), "")
            receiver = callee[1] or "?" if callee[2] else ""
            keyword = reading.keyword if node.type in shapes.PAIRS else ""
            if keyword:
                reading.sinks.pop()
            first = text_of(siblings[0], self._data) if index and siblings[0].type == "identifier" else ""
            reading.sinks.append(Sink(Into.ARGUMENT, callee[3], receiver, index, len(siblings), keyword, label, first))
        reading.keyword = ""


def _is_comma(node: Node) -> bool:
    return node.type == ","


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


def _target(text: str, is_label: bool) -> Sink | None:
    if key := _LAST_KEY.search(text[-120:]):
        return Sink(Into.KEY, key[1] or key[2])
    # Of several targets, as in `value, err :=`, the first takes the value.
    if match := _LAST_NAME.search(text.removeprefix("_,").partition(",")[0][-120:]):
        receiver = "self" if match[2] == "@" else match[1] or ""
        return Sink(Into.MEMBER if match[2] or is_label else Into.VARIABLE, match[3], receiver)
    return None


def _branch(reading: _Reading, node: Node, branch: Node, block_end: int, data: bytes) -> None:
    """A test that leaves unless something holds guards the rest of its block."""
    test_field, body_field = shapes.BRANCHES[branch.type]
    # Python's `a if test else b` has no fields.
    test = branch.child_by_field_name(test_field) or branch.named_child(int(branch.type == "conditional_expression"))
    if node == test and reading.guarded is None:
        body = branch.child_by_field_name(body_field) if body_field else None
        reading.guarded = body.byte_range if body else (test.end_byte, branch.end_byte)
        if body and _EXIT.match(data, body.start_byte) and _UNLESS.search(data, *test.byte_range):
            reading.guarded = branch.end_byte, block_end
        if not body_field:
            reading.statement = branch
