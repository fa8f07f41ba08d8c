"""Which tests are about a subject. Start at `selection.py`."""
