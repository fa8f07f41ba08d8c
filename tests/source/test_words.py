import re

from hypothesis import given, settings
from hypothesis import strategies as st

from needle.domain.proof import Words
from needle.source.words import matcher, parts

PIECES = st.sampled_from(["no", "No", "NO", "n", "N", "vcs", "Vcs", "V", "_", "-", " ", "1", "é", "🎉", '"', "*"])
TEXT = st.lists(PIECES, max_size=12).map("".join)
SPELLING = st.lists(PIECES, min_size=1, max_size=3).map("".join)


def test_parts_split_every_style_of_identifier():
    assert parts(b"HTTPServer_v2 --no-ignore") == [b"http", b"server", b"v", b"2", b"no", b"ignore"]


@settings(max_examples=500)
@given(TEXT, SPELLING)
def test_a_whole_word_is_what_a_regex_says(text, word):
    before, after = (r"\b" if re.match(r"\w", char, re.ASCII) else "" for char in (word[0], word[-1]))
    expected = re.search(before + re.escape(word) + after, text, re.ASCII)
    assert matcher(Words(spellings=(word,)))(text.encode()) == bool(expected)


@settings(max_examples=500)
@given(TEXT, SPELLING)
def test_a_loose_spelling_begins_parts(text, word):
    stems, held = parts(word.encode()), parts(text.encode())
    expected = bool(stems) and all(any(part.startswith(stem) for part in held) for stem in stems)
    assert matcher(Words(spellings=(word,), loose=True))(text.encode()) == expected
