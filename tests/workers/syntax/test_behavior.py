import pytest

FILES = """
    //- net/client.py
    def send(request):
        return request

    def _again(call):
        # Back off after a failure, then retry.
        return call()

    class Painter:
        def pickBackgroundColor(self):
            return 1
    //- net/names.go
    package net

    // Trim shortens labels that exceed the limit.
    func Trim(label string) string { return label }
    //- net/mail.php
    <?php
    function deliver() { return bounce_invalid_recipients(); }
    //- dist/client.js
    function retryAfterFailure() {}
    //- tests/test_client.py
    def test_retry_after_failure():
        pass
"""


@pytest.mark.parametrize(
    ("question", "path", "line"),
    [
        ("retries after failures", "net/client.py", 4),
        ("chooses the background colour", "net/client.py", 9),
        ("truncates a label", "net/names.go", 4),
        ("where are recipients bounced?", "net/mail.php", 2),
    ],
)
def test_the_best_lead_is_first_and_nothing_is_certified(project, question, path, line):
    answer = project(FILES).locate(question)
    assert (answer.leads[0].path, answer.leads[0].lines[0]) == (path, line)
    assert (answer.resolution.kind, answer.evidence) == ("bypass", ())


def test_the_matching_line_is_shown(project):
    assert "5|     # Back off after a failure" in project(FILES).locate("retries after failures").context


def test_tests_for_a_behaviour_are_leads_with_commands(project):
    answer = project(FILES).tests("retries after failures")
    assert [lead.test.argv[-1] for lead in answer.leads] == ["tests/test_client.py::test_retry_after_failure"]


@pytest.mark.parametrize("question", ["where is the", "zebra quagga okapi", "何 を する", "? !", "a " * 400 + "b"])
def test_words_that_are_nowhere(project, question):
    answer = project(FILES).locate(question)
    assert (answer.resolution.kind, answer.leads) == ("bypass", ())


def test_a_better_definition_is_seen_at_once(project):
    net = project(FILES)
    net.locate("retries after failures")
    net.write("net/retry.py", "def retry_failures():\n    pass\n")
    assert net.locate("retries after failures").leads[0].symbol == "retry_failures"


def test_the_best_leads_come_with_their_telling_passage(project):
    body = "    step()\n" * 20
    answer = project(f"//- a.py\ndef tick():\n{body}    warn('clock went backwards')\n").locate("clock jumps backwards")
    assert [lead.lines for lead in answer.leads] == [(1, 1), (19, 22)]


def test_a_file_that_is_too_large_to_rank_is_named(project):
    net = project(FILES)
    net.write("net/table.py", "zebra_count = 1\n" * 300_000)
    assert "net/table.py (it is larger than 4 MiB)" in net.locate("counts the zebra").context
