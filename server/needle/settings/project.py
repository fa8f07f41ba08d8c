"""A repository's optional `needle.toml`, which can narrow the search but grant nothing."""

import shlex
from collections.abc import Callable
from pathlib import Path

from pydantic import ConfigDict, field_validator

from needle.domain.model import Model, UsageError
from needle.settings.toml import read_settings

PROJECT_FILE = "needle.toml"

# Test commands are read from manifests, so `include` does not hide those.
_MANIFESTS = ("*.toml", "*.cfg", "*.ini", "package.json", "go.mod", "pom.xml", "*.gradle", "*.gradle.kts")


class ProjectSettings(Model):
    model_config = ConfigDict(extra="forbid")

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    test_command: tuple[str, ...] = ()

    @field_validator("test_command", mode="before")
    @classmethod
    def _split(cls, command: object) -> object:
        return shlex.split(command) if isinstance(command, str) else command

    def path_filter(self) -> Callable[[str], bool]:
        """Whether a path is searched, by patterns in the syntax of `.gitignore`."""
        if not self.include and not self.exclude:
            return lambda path: True
        from pathspec import GitIgnoreSpec

        try:
            included = GitIgnoreSpec.from_lines([*self.include, *_MANIFESTS] if self.include else ["*"])
            excluded = GitIgnoreSpec.from_lines(self.exclude)
        except ValueError as error:
            raise UsageError(f"{PROJECT_FILE}: {error}") from None
        return lambda path: path == PROJECT_FILE or (included.match_file(path) and not excluded.match_file(path))


def read_project(root: Path) -> ProjectSettings:
    path = root / PROJECT_FILE
    return ProjectSettings() if path.is_symlink() else read_settings(ProjectSettings, path)
