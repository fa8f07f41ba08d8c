"""How surely a mention in a test means what is sought, and no namesake."""

import glob
import posixpath
import re

from needle.domain.answer import Basis
from needle.proof.view import View
from needle.syntax.facts import Import, Mention, Use
from needle.syntax.names import fold, parts
from needle.workers.syntax import queries
from needle.workers.syntax.focus.aim import WHOLE, Aim, likeness
from needle.workers.syntax.references import modules
from needle.workers.syntax.references.project import is_project
from needle.workers.syntax.references.scopes import follow_import, inherited

SURE, LIKELY, POSSIBLE = 5.0, 3.5, 1.0


def sureness(view: View, aim: Aim, mention: Mention, maker: str = "", is_aliased: bool = False) -> tuple[float, Basis]:
    """0 where it means something else. `maker` is the class of its receiver, if the test shows that."""
    if aim.is_setting:
        points = _as_setting(aim, mention)
        return points, Basis.RESOLVED if points == SURE else Basis.BY_NAME
    if mention.literal is not None:
        # A patch target, or a name that is looked up.
        is_path = mention.literal.endswith(f".{mention.name}") or (mention.is_exact and _is_distinct(mention.name))
        return POSSIBLE * (is_path and " " not in mention.literal), Basis.BY_NAME
    if mention.use is Use.DEFINE:
        return 0, Basis.BY_NAME
    points = _as_member(view, aim, mention, maker) if aim.owner and not is_aliased else _as_global(view, aim, mention)
    return points, Basis.RESOLVED if points == SURE else Basis.BY_NAME


def _as_setting(aim: Aim, mention: Mention) -> float:
    name = aim.words[0]
    if name.startswith("-"):
        if mention.literal is not None and mention.name == name:
            is_whole = re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", f"{mention.literal} {mention.text}")
            return 0 if not is_whole else SURE if len(mention.literal.split()) < 4 else LIKELY
        is_set = mention.use in (Use.KEY, Use.WRITE)
        return mention.is_exact * (POSSIBLE * (1 + is_set) if _is_distinct(name) else POSSIBLE / 2 * is_set)
    if not mention.is_exact:
        return LIKELY if re.search(rf"{re.escape(mention.name)}\W? ?[=:]", mention.literal or "") else POSSIBLE / 2
    is_set = mention.literal is not None or mention.use in (Use.KEY, Use.WRITE, Use.CALL)
    if not (is_set or mention.receiver or _is_distinct(name)):
        return POSSIBLE / 2
    return SURE if is_set and mention.name == name else LIKELY if is_set or mention.name == name else POSSIBLE


def _as_member(view: View, aim: Aim, mention: Mention, maker: str) -> float:
    receiver = mention.receiver
    if aim.owner in (receiver, maker):
        return SURE
    if maker:
        if meant := inherited(view, maker, mention.name).definitions:
            # An override or an implementation is often the only way to test a base's member.
            is_heir = any(
                aim.owner in each.bases for each in view.read(queries.definitions, meant[0].owner, meant[0].path)
            )
            return SURE if any(each.owner == aim.owner for each in meant) else LIKELY * is_heir
        if not _is_distinct(mention.name):
            return POSSIBLE * aim.pairs_with(mention.path)
    if not receiver and mention.use not in (Use.KEY, Use.CALL):
        return POSSIBLE * bool(view.read(queries.imports, mention.name, mention.path))
    if not receiver and view.read(queries.definitions, mention.name, mention.path):
        return 0
    is_tied = aim.pairs_with(mention.path) or view.read(queries.word_presence, aim.owner, mention.path)
    if len(receiver) > 2 and fold(receiver) in fold(aim.owner):
        return LIKELY + 1
    is_titled = mention.within and likeness(mention.name, mention.within.qualified) >= WHOLE
    return LIKELY if is_tied else 2 * POSSIBLE if _is_distinct(mention.name) else POSSIBLE * bool(is_titled)


def _as_global(view: View, aim: Aim, mention: Mention) -> float:
    path, receiver = mention.path, mention.receiver
    links = view.read(queries.imports, receiver or mention.name, path)
    if receiver:
        steps = modules.steps(aim.home)
        # `from shop import stock` leads to the package, but names a module beside the home.
        ours = (link for link in links if link.original in ("", "default", *steps))
        if any(_leads_home(link, aim.home) for link in ours) or (receiver in steps[-1:] and not links):
            return SURE
        if links and view.paths(f"{glob.escape(posixpath.dirname(aim.home))}/{receiver}.*"):
            return LIKELY * (receiver in steps)
        is_plausible = (links or receiver in ("super", "crate")) and (
            _is_distinct(mention.name) or aim.pairs_with(path)
        )
        return LIKELY if is_plausible else POSSIBLE * (_is_distinct(mention.name) or aim.pairs_with(path))
    if links:
        if any(modules.import_closeness(link, aim.home) == modules.EXACT for link in links):
            return SURE
        if found := follow_import(view, path, mention.name).definitions:
            return SURE * any(each.path == aim.home for each in found)
        inward = (_leads_home(link, aim.home) or modules.is_relative(link.source) for link in links)
        return LIKELY * (any(inward) or any(is_project(view, link.source.lstrip("@")) for link in links))
    if path != aim.home and any(not each.scope for each in view.read(queries.definitions, mention.name, path)):
        return 0
    language, folder = mention.language, posixpath.dirname(aim.home)
    if path == aim.home or any(_leads_home(link, aim.home) for link in view.read(queries.imports, "*", path)):
        return SURE if mention.use is not Use.KEY else 0
    if posixpath.basename(aim.home) == language.fixture_file:
        return SURE * (not folder or path.startswith(f"{folder}/"))
    if language.unit == "folder":
        # Java keeps a package's tests in a folder of their own.
        return SURE * (posixpath.dirname(path).replace("/test/", "/main/") == folder.replace("/test/", "/main/"))
    return LIKELY * (mention.use is Use.CALL or _is_distinct(mention.name) or mention.name[0].isupper())


def _leads_home(link: Import, home: str) -> bool:
    return modules.import_closeness(link, home) > 0


def _is_distinct(name: str) -> bool:
    """Whether a name is unlikely to be shared by chance, as `get` and `path` are."""
    return len(parts(name)) > 1 or len(name) > 9
