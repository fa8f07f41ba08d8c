"""The files that a model sees only if the task names them. Git-ignored files it never sees."""

import contextlib
import re

from needle.source.files import Files, Unreadable

_WITHHELD = re.compile(
    r"""(?:^|/)(?:
        (?: \.env(?!\.(?:example|sample|template)$)(?:\.[^/]*)? | [^/]+\.env | \.envrc
          | \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials) | id_(?:rsa|dsa|ecdsa|ed25519)
          | [^/]+\.(?:pem|key|p12|pfx|jks|keystore|tfvars|tfstate)
          | \.?(?:[\w-]+[_.-])?(?:credentials?|secrets?|service[_-]?account)
            (?:\.(?:json|ya?ml|toml|ini|cfg|txt|properties))?
          | (?:agents|claude|gemini|qwen)(?:\.\w+)?\.md | copilot-instructions\.md | \.(?:cursor|windsurf|cline)rules
          | \.mcp\.json
        )$
        | (?: \.(?:ssh|aws|gnupg|kube|claude|codex|cursor|agents|windsurf|clinerules) | \.github/instructions )/
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_VALUE = re.compile(r"""(?<![^\s'"=:,])[^\s'"=:,]{8,}+(?!['"]? *[=:] *[^\s=])""")


def is_withheld(path: str, asked: str) -> bool:
    """Whether a path holds credentials or instructions for agents, and the words `asked` do not name it."""
    return bool(_WITHHELD.search(path)) and not re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", asked)


def scrubbed(output: str, files: Files, asked: str) -> str:
    """Tests run with the withheld files in place, so what they print loses the values that those hold."""
    for path in files.stamps:
        if is_withheld(path, asked) and not path.endswith((".md", ".mdc", "rules")):
            with contextlib.suppress(Unreadable):
                for value in set(_VALUE.findall(files.read(path).decode(errors="replace"))):
                    output = output.replace(value, "[withheld]")
    return output
