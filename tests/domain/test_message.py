import json

from hypothesis import given
from hypothesis import strategies as st

from needle.domain.message import MAX_VALUES, excess, request_id

TEXT = st.text('"\\,[]{}a\n', max_size=6)
VALUES = st.recursive(st.integers() | TEXT, lambda inner: st.dictionaries(TEXT | st.just("id"), inner), max_leaves=5)


@given(TEXT)
def test_values_are_counted_and_what_is_in_a_string_is_not(text):
    assert excess(json.dumps([text + "," * MAX_VALUES, text]).encode()) is None
    assert "100,000 values" in excess(json.dumps([text, *[0] * MAX_VALUES]).encode())


@given(st.permutations(["jsonrpc", "id", "method", "params"]), st.sampled_from([0, 12, "a-1", None]), VALUES)
def test_the_id_is_the_requests_own(keys, number, value):
    fields = {"jsonrpc": "2.0", "id": number, "method": "ping", "params": {"id": 7, "a": value, "b": {"id": 8}}}
    message = json.dumps({key: fields[key] for key in keys if fields[key] is not None}).encode()
    assert request_id(message, message) == number
