"""The user's own `config.toml`: the only source of models, keys and their limits."""

from enum import StrEnum
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from needle.domain.model import Model
from needle.settings.folders import config_file
from needle.settings.toml import read_settings


class Duty(StrEnum):
    """What a model may be asked to do; `roles` in the file."""

    EXPLORER = "explorer"
    IMPLEMENTER = "implementer"
    VERIFIER = "verifier"


class _Table(Model):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, loc_by_alias=False)


class ModelSettings(_Table):
    """One rung of the ladder. Prices are for a million tokens."""

    provider: Literal["openai", "ollama", "codex"]
    model: str = Field(min_length=1)
    base_url: str | None = None
    api_key_env: str | None = None
    roles: tuple[Duty, ...] = (Duty.EXPLORER, Duty.IMPLEMENTER)
    context_tokens: int | None = Field(None, ge=512)
    output_tokens: int = Field(4096, ge=16)
    input_price: float | None = Field(None, ge=0)
    output_price: float | None = Field(None, ge=0)
    command: str = "codex"

    @model_validator(mode="before")
    @classmethod
    def _refuse_key(cls, data: Any) -> Any:
        if isinstance(data, dict) and "api_key" in data:
            raise ValueError("a key is never stored: put it in an environment variable and name that in api_key_env")
        return data

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a URL such as http://127.0.0.1:8080/v1")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str) -> str:
        if not name.isidentifier():
            raise ValueError("give the name of an environment variable, not the key")
        return name

    @property
    def identity(self) -> str:
        return f"{self.provider} {self.model}"


class Budget(_Table):
    """What one model may spend on one run."""

    turns: int = Field(ge=1)
    tokens: int = Field(ge=1)
    seconds: float = Field(gt=0, le=7 * 86_400)


class Limits(_Table):
    model_workers: int = Field(2, ge=0, le=32)
    need: Budget = Budget(turns=12, tokens=60_000, seconds=120)
    patch: Budget = Budget(turns=40, tokens=600_000, seconds=900)
    build: Budget = Budget(turns=400, tokens=8_000_000, seconds=7200)

    @field_validator("need", "patch", "build", mode="before")
    @classmethod
    def _fill_in(cls, given: object, info: Any) -> object:
        return dict(cls.model_fields[info.field_name].default) | given if isinstance(given, dict) else given


class UserSettings(_Table):
    models: tuple[ModelSettings, ...] = ()
    limits: Limits = Limits()

    @field_validator("models", mode="before")
    @classmethod
    def _check_list(cls, given: object) -> object:
        if not isinstance(given, list):
            raise ValueError("start each model with [[models]], in double brackets")
        return given

    def ladder(self, duty: Duty) -> tuple[ModelSettings, ...]:
        return tuple(model for model in self.models if duty in model.roles)


def read_user() -> UserSettings:
    """The file as it is now, so that a running server needs no restart."""
    return read_settings(UserSettings, config_file())
