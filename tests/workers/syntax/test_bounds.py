"""Where a word is in too many files, a search stops, and the answer claims no more than was seen."""

import pytest

from needle.domain.need import Obligation, Subject
from needle.domain.proof import Outcome
from needle.workers.syntax import nearby, survey
from needle.workers.syntax.propose import propose
from needle.workers.syntax.wording import ranking
from tests.churn import Churn
from tests.views import find, view_of

PADDING = "TEXT = '''" + "padding\n" * 2100 + "'''\n"


def many(text, count=survey.MAX_SURVEYED + 10):
    return {f"m/f{number:04}.py": text.replace("$", str(number)) for number in range(count)}


def files_read(files, name, obligation):
    view = view_of(files)
    propose(view, Subject.parse({"name": name}), obligation)
    return len(view.dependencies().files)


def test_a_name_with_very_many_definitions_is_ambiguous_until_a_path_is_given():
    files = many("def run(): pass") | {"z/last.py": "def run(): pass"}
    finding = find(files, "run")
    assert (finding.outcome, f"at least {survey.MAX_SURVEYED} " in finding.reason) == (Outcome.AMBIGUOUS, True)
    assert find(files, "run", path="z").target == "run in z/last.py"
    assert find(files, "last.run").target == "run in z/last.py"


@pytest.mark.parametrize(
    ("text", "name", "kind"),
    [
        ("from a import run\n" + PADDING, "run", None),
        ("from a import Job, run\n" + PADDING, "Job.run", None),
        ("DEFAULTS = {'run': $}", "run", "configuration_key"),
    ],
    ids=["bare", "member", "key"],
)
def test_what_was_seen_is_not_certified_while_a_rival_may_be_unseen(text, name, kind):
    own = "class Job:\n    def run(self): pass\n"
    files = many(text) | {"a.py": own, "z.py": own}
    finding = find(files, name, kind)
    assert (finding.outcome, "too many files" in finding.reason) == (Outcome.UNDECIDED, True)
    assert find(files, name, kind, path="z.py").target.endswith(" in z.py")


def test_plain_uses_do_not_count_towards_the_bound():
    files = many("x = run\ny = x.run\nif y:\n    run()\n" + PADDING) | {"z.py": "def run(): pass"}
    assert find(files, "run").target == "run in z.py"


def test_a_trace_reads_only_the_nearest_users_of_a_common_callee():
    files = many("def f$(): log.emit()", 500) | {"a/job.py": "def work():\n    log.emit()"}
    assert files_read(files, "work", Obligation.FLOW) <= nearby.MAX_NEAR


def test_a_rare_word_is_found_among_very_many_files_with_the_common_ones():
    files = many("def read_file_$(): pass", 2 * ranking.MAX_COUNTED) | {"z/z.py": "def read_manifest(): pass"}
    finding = find(files, "reads the manifest file")
    assert (finding.leads[0].quote.symbol, "of the many files" in finding.reason) == ("read_manifest", True)
    assert files_read(files, "reads the manifest file", Obligation.LOCATION) < 250


def test_a_cached_answer_equals_a_cold_one_on_both_sides_of_a_bound(project):
    fields = many("class C$:\n    run = 1\n", survey.MAX_SURVEYED - 2) | {"z.py": "def run(): pass\n"}
    tree = project("".join(f"//- {path}\n{text}" for path, text in fields.items()))
    churn = Churn(tree, [{"route": "locate.implementation", "subject": {"name": "run"}}])
    kinds = [churn.ask(0).resolution.kind]
    for text in ("class D:\n    run = 1\n", "", "import run\n" + PADDING, ""):
        tree.write("a.py", text)
        tree.write("b.py", text)
        kinds.append(churn.ask(0).resolution.kind)
    assert [kind == "ambiguous" for kind in kinds] == [False, True, False, True, False]


def test_callers_in_files_that_were_not_parsed_are_counted():
    files = many("from a import work\ndef f$(): work()", 50) | {"a.py": "def work(): pass"}
    finding = find(files, "work", obligation=Obligation.FLOW)
    assert len(finding.claims) - 1 + finding.omitted == 50


def test_a_path_finds_a_key_that_very_many_other_files_read():
    files = many("x = settings.depth") | {"z/a.py": "x = settings.depth"}
    assert find(files, "depth", "configuration_key", path="z").target == "depth in z/a.py"
