"""The base of every value that crosses an interface, and the error for one that is malformed."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel


class UsageError(Exception):
    """Bad input or a refused request. The message is one line that names the cause and the remedy."""


class Model(BaseModel):
    """A frozen value that reads either camelCase or snake_case."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True, defer_build=True)

    @classmethod
    def parse(cls, data: object, origin: str = "") -> Self:
        """Validate outside input; `origin` names the file that it came from."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            message = first["msg"].removeprefix("Value error, ")
            raise UsageError(printable(": ".join(filter(None, (origin, field, message))))) from None

    def to_wire(self) -> dict[str, Any]:
        """The camelCase form that LSP and `--json` use."""
        return self.model_dump(mode="json", by_alias=True)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def printable(text: str) -> str:
    """One line in which no character can move a cursor or start a new line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in text)
