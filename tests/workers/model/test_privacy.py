from needle.workers.model.privacy import is_withheld


def test_what_is_withheld():
    held = [".env", "app/.env.local", "ci/id_rsa", "config/secrets.yml", ".aws/config", "docs/AGENTS.md"]
    shown = [".env.example", "auth/credentials.py", "keys.py", "README.md", "environment.yml"]
    assert [path for path in held + shown if is_withheld(path, "Change os.env and .env.example")] == held
    assert not is_withheld(".env", "Add a port to .env.")
