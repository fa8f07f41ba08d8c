"""The files that a model sees only if the task names them. Git-ignored files it never sees."""

import re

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


def is_withheld(path: str, asked: str) -> bool:
    """Whether a path holds credentials or instructions for agents, and the words `asked` do not name it."""
    return bool(_WITHHELD.search(path)) and not re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", asked)
