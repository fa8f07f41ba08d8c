import os

import pytest
from hypothesis import HealthCheck, settings

from tests.project import Project
from tests.scripted import ScriptedModel, configure

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's stores, configuration or git identity."""
    home = tmp_path_factory.mktemp("needle-home")
    monkeypatch.setenv("NEEDLE_DATA_DIR", str(home / "data"))
    monkeypatch.setenv("NEEDLE_CONFIG", str(home / "config.toml"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("NEEDLE_FRESHNESS", raising=False)
    (home / "config.toml").touch()


@pytest.fixture
def project(isolated, tmp_path):
    """Call it with a fixture string to get a committed git repository, served by a resident engine."""
    made = []

    def make(fixture="", **options):
        made.append(Project(tmp_path / f"project{len(made) or ''}", fixture, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def scripted(isolated):
    """Call it with a script to get a model server, which is then the only configured model."""
    made = []

    def make(*script, **options):
        made.append(ScriptedModel(*script, **options))
        configure(made[-1])
        return made[-1]

    yield make
    for each in made:
        each.close()
