"""The name by which a project's own tests and users import it."""

import re

from needle.proof.view import View, query
from needle.syntax.outline import Outline

_MANIFESTS = ("go.mod", "package.json", "Cargo.toml", "pyproject.toml")


def is_project(view: View, name: str) -> bool:
    return any(view.read(project_name, name, path) for path in _MANIFESTS)


@query
def project_name(outline: Outline, name: str) -> list[bool]:
    spelled = re.escape(name).replace("_", "[-_]").encode()
    named = rb"(?m)^[^\w\n]*(?:module |name\W+)(?:\S*[/@])?%b(?![\w-])" % spelled
    return [True] if re.search(named, outline.data) else []
