"""A need as an agent writes it, with the facets and the world that Needle accepts but does not model."""

import hashlib
from typing import Any, Literal

from pydantic import Field, field_validator

from needle.domain.answer import Answer, Resolution, ResolutionKind
from needle.domain.need import Need

FACETS = {
    "polarity": ("positive",),
    "selection": ("primary", "representative"),
    "granularity": ("exact_location", "stepwise"),
    "scenario": ("default",),
    "completeness": ("contract_complete", "open_world"),
}
THIS_WORLD = {"source": "current", "platform": "current", "features": "default"}
GO_ON = "Needle has no answer: go on with your own tools."


class Request(Need):
    """`world` keeps only what differs from the working tree as it is."""

    world: dict[str, Any] = Field(default_factory=dict)
    coordination: Literal["wait_response", "continue_working"] = "wait_response"

    @field_validator("subject", mode="before")
    @classmethod
    def _name_alone(cls, subject: object) -> object:
        return {"name": subject} if isinstance(subject, str) else subject

    @field_validator("required", "preferred", mode="before")
    @classmethod
    def _check_facets(cls, wants: object) -> object:
        for want in wants if isinstance(wants, list) else ():
            for facet, legal in FACETS.items():
                if isinstance(want, dict) and want.get(facet) not in (None, *legal):
                    raise ValueError(f"leave out {facet}, or give {' or '.join(map(repr, legal))}")
        return wants

    @field_validator("world", mode="before")
    @classmethod
    def _differences(cls, world: object) -> object:
        if isinstance(world, dict):
            return {key: value for key, value in world.items() if value not in (None, THIS_WORLD.get(key))}
        return {} if world is None else world

    @property
    def id(self) -> str:
        """The same for every wording and route of one need."""
        identity = (self.subject.model_dump_json(), self.musts, self.wants, self.conditions)
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]

    @property
    def conditions(self) -> str:
        """Needs under different conditions cannot share an answer."""
        return ascii((sorted(self.world.items()), None if self.reuse else self.task))

    def refusal(self) -> Answer | None:
        """The bypass for a need that no proof about this working tree can answer."""
        if not self.world:
            return None
        reason = "only the current source, the current platform and the default features can be checked"
        return Answer(
            status="bypass",
            subject=self.subject,
            resolution=Resolution(kind=ResolutionKind.BYPASS, reason=reason),
            cache_hit=False,
            worker_spawned=False,
            satisfied=(),
            missing=self.wants,
            evidence=(),
            leads=(),
            context=f"bypass: {reason}",
        )

    def context(self, answer: Answer) -> str:
        """What the agent reads. A dead end says what to do next."""
        if answer.status == "bypass" and not (answer.evidence or answer.leads):
            return f"{answer.context}\n{GO_ON}"
        return answer.context if self.reuse else f"{answer.context}\nWhether this meets your constraint is unchecked."
