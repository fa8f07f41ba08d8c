import json
import os
import pickle
import sqlite3
from pathlib import Path

import pytest

from tests.project import SHOP


def locate(shop):
    done = shop.cli("locate", "total", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, done.stderr, answer["evidence"][0]["lines"]) == (0, "", [4, 5])
    return answer["status"]


@pytest.fixture
def database():
    return Path(os.environ["NEEDLE_DATA_DIR"], "proofs-1", "cache.db")


@pytest.mark.parametrize("keep", [100, 5000])
def test_a_truncated_database_is_rebuilt(project, database, keep):
    shop = project(SHOP)
    locate(shop)
    for log in database.parent.glob("cache.db-*"):
        log.unlink()
    os.truncate(database, keep)
    assert [locate(shop), locate(shop)] == ["generated", "hit"]


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nothing_is_unpickled(project, database, tmp_path):
    shop, trap = project(SHOP), pickle.dumps(Trap(tmp_path / "sprung"))
    locate(shop)
    with sqlite3.connect(database) as connection:
        assert connection.execute("SELECT DISTINCT mode FROM Cache").fetchall() == [(1,)]
        connection.execute("UPDATE Cache SET mode = 4, value = ?", (trap,))
        connection.execute("INSERT INTO Cache (key, raw, mode) VALUES (?, 0, 1)", (trap,))
    assert locate(shop) == "generated"
    assert shop.cli("cache", "list").returncode == shop.cli("cache", "stats").returncode == 0
    assert not (tmp_path / "sprung").exists()


def test_a_store_that_cannot_be_written_is_skipped(project, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NEEDLE_DATA_DIR", str(tmp_path / "file/data"))
    shop = project(SHOP)
    assert [locate(shop), locate(shop)] == ["generated", "generated"]
    assert [shop.locate("total").status, shop.locate("total").status] == ["generated", "hit"]


def test_the_store_is_private_and_the_repository_stays_clean(project, database):
    shop = project(SHOP)
    locate(shop)
    assert database.parent.stat().st_mode & 0o077 == 0
    assert shop.git("status", "--porcelain", "--ignored") == ""
