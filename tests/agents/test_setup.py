import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from needle.agents import jsonc, setup
from needle.agents.clients import client
from needle.domain.model import UsageError
from tests.project import NEEDLE

COMMENTED = """\
// My servers
{
\t"TABLE": { // kept
\t\t/* "needle": {} */
\t\t"docs": {"url": "http://localhost/a//b", "key": "SECRET"} // last
\t},
\t"inputs": [1, 2,],
}
"""
JSON_FILES = [
    COMMENTED,
    COMMENTED.replace("\n", "\r\n"),
    "\ufeff" + COMMENTED.replace("} // last", "}, // café"),
    '{"TABLE":{"docs":{"command":"x"}},"n":1.50}',
    '{\n    "theme": "dark"\n}',
    '{\n  "TABLE": {}\n}\n',
    '{\n  "TABLE": {\n  }\n}\n',
    '{\n  "TABLE": {\n    // none yet\n  }\n}\n',
    "{}",
    "// nothing\n",
]
TOML = """\
# Mine
model = "big"   # aligned

[mcp_servers.docs]
command = 'docs'

[features]
hooks = true

[mcp_servers.other]
args = [
  "a", # first
]
# the end
"""
TOML_FILES = [TOML, TOML.replace("\n", "\r\n"), TOML.rstrip(), "\ufeff" + TOML, "a = 1\n\n\n", "[mcp_servers]\n"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else jsonc.load)(path.read_bytes().decode("utf-8-sig"))


def run(name, program="/opt/my tools/needle", *, remove=False, hooks=False):
    files = setup.remove(client(name)) if remove else setup.install(client(name), Path(program), hooks=hooks)
    for file in files:
        if file.changes:
            file.save()
    return [line for file in files for line in file.changes]


def command(*arguments):
    return subprocess.run([*NEEDLE, "setup", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "path", "table"),
    [
        ("claude", ".claude.json", "mcpServers"),
        ("codex", ".codex/config.toml", "mcp_servers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".config/Code/User/mcp.json", "servers"),
    ],
)
def test_the_command_writes_an_entry_that_runs_and_takes_it_back(home, name, path, table):
    assert f"+ {table}.needle" in command(name).stdout
    entry = read(home / path)[table]["needle"]
    assert os.path.isabs(entry["command"]) and entry["args"][0] == "mcp"
    assert subprocess.run([entry["command"], "--version"], capture_output=True).stdout.startswith(b"needle")
    assert command(name, "--remove").returncode == 0
    assert not (home / path).exists()


@pytest.mark.parametrize(
    ("name", "text"), [*(("vscode", text) for text in JSON_FILES), *(("codex", text) for text in TOML_FILES)]
)
def test_twice_and_then_removed_leaves_every_byte(name, text):
    path, table = client(name).servers, client(name).table
    write(path, text := text.replace("TABLE", table))
    before = read(path)
    assert "SECRET" not in "".join(run(name))
    after, once = read(path), path.read_bytes()
    assert after[table].pop("needle")["command"] == "/opt/my tools/needle"
    assert after == {table: {}} | before
    assert once.count(b"\r\n") in (0, once.count(b"\n"))
    assert run(name) == [] and path.read_bytes() == once
    run(name, remove=True)
    assert path.read_bytes() == text.encode()
    assert run(name, remove=True) == []


def test_an_inline_toml_table_is_extended():
    write(path := client("codex").servers, 'mcp_servers = {docs = {command = "docs"}}  # mine\n')
    run("codex")
    assert list(read(path)["mcp_servers"]) == ["docs", "needle"]
    run("codex", remove=True)
    assert read(path) == {"mcp_servers": {"docs": {"command": "docs"}}} and "# mine" in path.read_text()


def test_what_the_user_added_survives_an_update_and_what_follows_survives_removal():
    run("codex")
    path = client("codex").servers
    rest = "\n# About the next\n[next]\nx = 1\n"
    write(path, path.read_text() + '\n[mcp_servers.needle.env]\nMINE = "1"\n' + rest)
    before = path.read_text()
    assert run("codex", "/new/needle") == ['+ mcp_servers.needle.command = "/new/needle"']
    assert path.read_text() == before.replace("/opt/my tools/needle", "/new/needle")
    run("codex", remove=True)
    assert path.read_text() == rest


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_hooks_go_after_the_users_own(name):
    mine = {"hooks": [{"type": "command", "command": "say done"}]}
    write(path := client(name).hooks, text := json.dumps({"hooks": {"Stop": [mine]}}, indent=2))
    run(name, "/old/needle", hooks=True)
    run(name, hooks=True)
    assert run(name, hooks=True) == []
    hooks = read(path)["hooks"]
    assert hooks["Stop"] == [mine, *hooks["SessionStart"]]
    assert hooks["Stop"][1]["hooks"][0]["command"] == "'/opt/my tools/needle' hook"
    run(name, remove=True)
    assert path.read_text() == text


def test_a_link_and_the_mode_are_kept(home):
    write(real := home / "dotfiles" / "claude.json", "{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    run("claude")
    assert (home / ".claude.json").is_symlink() and "needle" in read(real)["mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o640 and os.listdir(real.parent) == ["claude.json"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cursor", '{\n"mcpServers": {"a" 1}}', "line 2"),
        ("cursor", '{"mcpServers": {,}}', "line 1"),
        ("cursor", "{} /* open", "Extra data"),
        ("cursor", "[]", "top level"),
        ("cursor", '{"mcpServers": []}', "mcpServers is not"),
        ("cursor", '{"mcpServers": {"needle": {"url": "x"}}}', "another server"),
        ("cursor", "[" * 100_000, "nested too deeply"),
        ("codex", "[a\n", "line 1"),
        ("codex", "a." * 400_000 + "a = 1", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_not_understood_is_refused_untouched(name, text, cause):
    write(path := client(name).servers, text)
    with pytest.raises(UsageError, match=cause):
        run(name)
    assert path.read_text() == text


def test_a_malformed_hooks_file_stops_both_writes(home):
    write(client("claude").hooks, "{")
    done = command("claude", "--hooks")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert not (home / ".claude.json").exists()


VALUES = st.recursive(
    st.integers() | st.text('a"\\/*,}', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab/", max_size=2), inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", "", " ", "\n  ", " // c, }\n", "/* , */", "\r\n\t"])


@settings(max_examples=400)
@given(st.dictionaries(st.text("ab", max_size=2), VALUES, min_size=1, max_size=3), st.booleans(), st.data())
def test_an_entry_can_be_put_into_any_layout_and_dropped_again(members, trailing, data):
    words = [word for key, value in members.items() for word in (json.dumps(key), ":", json.dumps(value), ",")]
    text = "".join(word + data.draw(GAPS) for word in ["{", *(words if trailing else words[:-1]), "}"])
    for path, added in ((["needle"], [1]), (["servers", "needle"], {"needle": [1]})):
        edited = jsonc.put(text, path, [1])
        assert jsonc.load(edited) == members | {path[0]: added}
        assert jsonc.drop(edited, path) == text
    for key in members:
        assert jsonc.load(jsonc.drop(text, [key])) == {name: members[name] for name in members if name != key}
