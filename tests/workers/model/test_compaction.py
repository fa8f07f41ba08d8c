from hypothesis import given
from hypothesis import strategies as st

from needle.workers.model.chat import Call, Message
from needle.workers.model.compaction import compact, size


@given(st.lists(st.lists(st.integers(0, 3000), max_size=3), max_size=12), st.integers(0, 9000))
def test_compaction_fits_keeps_the_task_and_parts_no_call_from_its_result(steps, room):
    messages = [Message("system", "Rules"), Message("user", "Task")]
    for step, lengths in enumerate(steps):
        calls = tuple(Call(f"{step}.{n}", "write", {"content": "x" * length}) for n, length in enumerate(lengths))
        messages += [Message("assistant", "", calls), *(Message("tool", "y" * 900, (each,)) for each in calls)]
    fitted = compact(messages, room)
    assert fitted or room < 3000
    if fitted:
        made, answered = (
            [c.id for it in fitted if it.role == role for c in it.calls] for role in ("assistant", "tool")
        )
        assert size(fitted) <= room and made == answered
        assert fitted[0].text == "Rules" and fitted[1].text.startswith("Task")
        assert (fitted == messages) == (size(messages) <= room)
