from hypothesis import given
from hypothesis import strategies as st

from needle.changes.stretches import stretches, undone

LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"}\n", b"\n"]), max_size=12)


@given(LINES, LINES)
def test_undoing_every_stretch_gives_the_old_side(old, new):
    found = stretches(old, new)
    assert undone(old, new, found) == b"".join(old)
    assert all(stretch.old or stretch.new for stretch in found)
