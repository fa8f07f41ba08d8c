"""A typed question about a repository."""

import functools
import posixpath
import re
from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field, StringConstraints, field_validator, model_validator

from needle.domain.model import Model

MAX_SUBJECT = 1000
DEFAULT_BUDGET = 6000


class Route(StrEnum):
    LOCATE = "locate.implementation"
    TRACE = "trace.state-flow"
    TESTS = "tests.relevant"


class Obligation(StrEnum):
    LOCATION = "implementation_location"
    FLOW = "runtime_flow"
    TESTS = "focused_tests"


class SubjectKind(StrEnum):
    SYMBOL = "symbol"
    CLI_OPTION = "cli_option"
    CONFIGURATION_KEY = "configuration_key"
    TEST = "test"
    FILE = "file"
    MODULE = "module"
    BEHAVIOR = "behavior"


_SHAPES = (
    (SubjectKind.CLI_OPTION, r"--?\w[\w.-]*(=.*)?"),
    (SubjectKind.BEHAVIOR, r".*\s.*"),
    (SubjectKind.TEST, r".*\.\w+::.+"),
    (SubjectKind.FILE, r".*/.*|.*\.(pyi?|rs|go|[cm]?[jt]sx?|java|[ch](pp)?|cc|cs|rb|toml|ya?ml|md)"),
)
_REQUIRED = {
    Route.LOCATE: (Obligation.LOCATION,),
    Route.TRACE: (Obligation.LOCATION, Obligation.FLOW),
    Route.TESTS: (Obligation.TESTS,),
}


class Subject(Model):
    """What a need is about; `path` picks among namesakes."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_SUBJECT)]
    kind: SubjectKind = SubjectKind.SYMBOL
    path: Annotated[str, StringConstraints(max_length=4096)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _infer_kind(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("kind") is None and isinstance(name := data.get("name"), str):
            shapes = (kind for kind, shape in _SHAPES if re.fullmatch(shape, name[:MAX_SUBJECT].strip(), re.DOTALL))
            return data | {"kind": next(shapes, SubjectKind.SYMBOL)}
        return data

    @field_validator("path")
    @classmethod
    def _stay_inside(cls, path: str | None) -> str | None:
        path = posixpath.normpath(path or ".")
        if path.split("/")[0] in ("", ".."):
            raise ValueError("give a path inside the repository, relative to its root")
        return None if path == "." else path

    @property
    def is_setting(self) -> bool:
        return self.kind in (SubjectKind.CLI_OPTION, SubjectKind.CONFIGURATION_KEY)


class Want(Model):
    kind: Obligation


class Need(Model):
    """Its identity is its subject and obligations; `task` only guides a model.

    Without `reuse`, no stored proof is read and none is written.
    """

    route: Route
    subject: Subject
    task: Annotated[str, StringConstraints(max_length=100_000)] | None = None
    required: tuple[Want, ...] | None = None
    preferred: tuple[Want, ...] | None = None
    cache_only: bool = False
    reuse: bool = True
    budget: int = Field(DEFAULT_BUDGET, ge=200, le=1_000_000)

    @property
    def musts(self) -> tuple[Obligation, ...]:
        """The obligations without which the need fails."""
        return _joined(_REQUIRED[self.route], self.required or ())

    @property
    def wants(self) -> tuple[Obligation, ...]:
        """The required and the preferred obligations."""
        return _joined(self.musts, _PREFERRED if self.preferred is None else self.preferred)

    @property
    def lookups(self) -> tuple[Obligation, ...]:
        """The proofs behind the answer: where a setting takes effect is read off its flow."""
        wants = self.wants
        return _joined(wants, _EFFECTS) if self.subject.is_setting and Obligation.LOCATION in wants else wants


_PREFERRED = (Want.model_construct(kind=Obligation.TESTS),)
_EFFECTS = (Want.model_construct(kind=Obligation.FLOW),)


@functools.lru_cache(maxsize=64)
def _joined(obligations: tuple[Obligation, ...], more: tuple[Want, ...]) -> tuple[Obligation, ...]:
    kinds = {*obligations, *(want.kind for want in more)}
    return tuple(obligation for obligation in Obligation if obligation in kinds)
