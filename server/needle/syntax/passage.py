"""Where the value of one word goes in its statement, read off the nodes above it."""

import re
from itertools import groupby, pairwise

from tree_sitter import Node

from needle.syntax import shapes
from needle.syntax.facts import Definition, Into, Sink, Use
from needle.syntax.grammar import text_of
from needle.syntax.languages import Language

# A longer list is a table, where a position says nothing.
_MAX_ARGUMENT_NODES = 1000

_LAST_NAME = re.compile(r"""(?:(\w*)\W*?(\.|->|::|@)\s*#?)?([^\W\d]\w*)[?!]?(?:<.*>)?(?:\[[^"':]*\])*\W*$""")
_LAST_KEY = re.compile(r"""(?:^|\[)\s*(?:["']([^"']+)["']|:(\w+))\s*\]?$""")
_LABEL = re.compile(r"""(?:\w+\()?(?:["']([\w. -]{2,60})["']|:(\w+))\)?""")
_RENAMED = re.compile(rb"\s*:\s*(?:(?:Some\(|ref|mut)\s*)*\b(\w+)")
_EXIT = re.compile(rb"[\s{]*(return|continue|break|raise|throw|goto)\b")
_UNLESS = re.compile(rb"!(?!==? ?(nil|null|NULL|undefined|0)\b)|\bnot (?!None)")


class Passage:
    """Follows a value up its `chain` of nodes, from its own to the root, until it is stored, returned or dropped.

    `use` is None where the word is merely read or called. `unpacked` is the variable that a pattern puts it in.
    """

    def __init__(
        self, data: bytes, language: Language, chain: list[Node], name: str, within: Definition | None
    ) -> None:
        self._data, self._language, self._chain, self._name, self._within = data, language, chain, name, within
        self.statement = next((node for node, up in pairwise(chain) if up.type in shapes.BLOCKS), chain[0])
        self.use: Use | None = None
        self.sinks: list[Sink] = []
        self.guarded: tuple[int, int] | None = None
        self.unpacked = self._unpacked(chain[0], chain[1])
        self._keyword = ""
        self._reached: Node | None = None
        if any(node.type in shapes.SHORTHANDS for node in chain[:2]):
            self.sinks.append(Sink(Into.MEMBER, name))
        elif self.unpacked:
            self.sinks.append(Sink(Into.VARIABLE, self.unpacked))
            return
        for nodes in zip(chain, chain[1:], [*chain[2:], chain[-1]], strict=False):
            if not self._climb(*nodes):
                break

    @property
    def extent(self) -> tuple[int, int]:
        """The statement, or the wider one that takes the value of its block."""
        nodes = (self.statement, self._reached or self.statement)
        return min(node.start_byte for node in nodes), max(node.end_byte for node in nodes)

    def _climb(self, node: Node, parent: Node, above: Node) -> bool:
        """One step up; returns whether the value travels further."""
        kind = parent.type
        is_binding = kind in shapes.ASSIGNMENTS or kind in shapes.PAIRS
        if is_binding or kind in shapes.ARGUMENTS:
            self._reached = parent if is_binding else above
        if kind in shapes.IMPORTS:
            self.use = Use.IMPORT
        elif kind in shapes.PARAMETERS:
            if _is_parameter(self._chain[0], node, parent, above):
                self.use = Use.PARAMETER
        elif kind in shapes.RETURNS or (kind in shapes.FUNCTIONS and node.type in shapes.BLOCKS):
            self.sinks += [Sink(Into.RESULT, self._within.name, self._within.owner)] if self._within else []
        elif kind in shapes.LOOPS and node == parent.child_by_field_name("condition"):
            self.guarded = node.end_byte, parent.end_byte
        elif is_binding:
            return self._bind(node, parent) or "parameter" in kind
        elif kind in shapes.ARGUMENTS or self._is_like_arguments(node, parent):
            self._pass(node, parent, above)
            return True
        elif kind in shapes.BRANCHES:
            self._branch(node, parent, above.end_byte)
            return True
        else:
            return kind not in shapes.BLOCKS or self._is_value_of(parent, node)
        return False

    def _unpacked(self, leaf: Node, parent: Node) -> str:
        if leaf.type in shapes.UNPACKINGS:
            return text_of(leaf, self._data)
        is_key = parent.type in shapes.RENAMINGS and parent.start_byte == leaf.start_byte
        name = _RENAMED.match(self._data, leaf.end_byte) if is_key else None
        return name[1].decode() if name else ""

    def _is_like_arguments(self, node: Node, parent: Node) -> bool:
        """The fields of a literal that names none, or a call among the tokens of a macro."""
        if parent.type != shapes.TOKENS:
            return (parent.type, node.type) == shapes.UNLABELLED_FIELD
        is_call = re.match(rb"\w\(", self._data[parent.start_byte - 1 : parent.start_byte + 1])
        return bool(is_call) and not any(each.type in shapes.MARKS for each in self._chain)

    def _is_value_of(self, block: Node, node: Node) -> bool:
        return (
            self._language.has_implicit_return
            and block.named_child(block.named_child_count - 1) == node
            and self._data[node.end_byte - 1] != ord(";")
        )

    def _bind(self, node: Node, parent: Node) -> bool:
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
            if sink and self._name in sink.name and not self.sinks:
                self.use = Use.KEY if is_pair else Use.WRITE
            return is_pair
        if sink and not self._keyword:
            self.sinks.append(sink)
            self._keyword = sink.name
        return is_pair or parent.type in shapes.INLINE_BINDINGS

    def _pass(self, node: Node, arguments: Node, call: Node) -> None:
        keyword, self._keyword = self._keyword if node.type in shapes.PAIRS else "", ""
        before = self._data[max(call.start_byte, arguments.start_byte - 120) : arguments.start_byte]
        callee = _LAST_NAME.search(before.decode(errors="replace"))
        if (
            not callee
            or arguments.child_count > _MAX_ARGUMENT_NODES
            or node not in (siblings := _arguments(arguments, node))
        ):
            return
        index = siblings.index(node)
        labels = (_LABEL.fullmatch(text_of(each, self._data)) for each in siblings[: min(index, 2)])
        label = next((match[1] or match[2] for match in labels if match), "")
        receiver = callee[1] or "?" if callee[2] else ""
        first = text_of(siblings[0], self._data) if index and siblings[0].type == "identifier" else ""
        if keyword:
            self.sinks.pop()
        self.sinks.append(Sink(Into.ARGUMENT, callee[3], receiver, index, len(siblings), keyword, label, first))

    def _branch(self, node: Node, branch: Node, block_end: int) -> None:
        """A test that leaves unless something holds guards the rest of its block."""
        test_field, body_field = shapes.BRANCHES[branch.type]
        # Python's `a if test else b` has no fields.
        position = int(branch.type == "conditional_expression")
        test = branch.child_by_field_name(test_field) or branch.named_child(position)
        if node == test and self.guarded is None:
            body = branch.child_by_field_name(body_field) if body_field else None
            self.guarded = body.byte_range if body else (test.end_byte, branch.end_byte)
            if body and _EXIT.match(self._data, body.start_byte) and _UNLESS.search(self._data, *test.byte_range):
                self.guarded = branch.end_byte, block_end
            if not body_field:
                self.statement = branch


def _is_parameter(leaf: Node, parameter: Node, parameters: Node, function: Node) -> bool:
    others = (parameter.child_by_field_name(name) for name in ("type", "value", "right", "default_value"))
    return (
        leaf.type == "identifier"
        and function.child_by_field_name("receiver") != parameters
        and not any(other and other.start_byte <= leaf.start_byte < other.end_byte for other in others)
    )


def _arguments(arguments: Node, node: Node) -> list[Node]:
    if arguments.type != shapes.TOKENS:
        return [each for each in arguments.named_children if not each.is_extra]
    # Each argument of a macro is a run of tokens, for which one stands.
    groups = groupby(arguments.children[1:-1], lambda each: each.type == ",")
    runs = ([*run] for is_comma, run in groups if not is_comma)
    return [node if node in run else run[0] for run in runs]


def _target(text: str, is_label: bool) -> Sink | None:
    if key := _LAST_KEY.search(text[-120:]):
        return Sink(Into.KEY, key[1] or key[2])
    # Of several targets, as in `value, err :=`, the first takes the value.
    if match := _LAST_NAME.search(text.removeprefix("_,").partition(",")[0][-120:]):
        receiver = "self" if match[2] == "@" else match[1] or ""
        return Sink(Into.MEMBER if match[2] or is_label else Into.VARIABLE, match[3], receiver)
    return None
