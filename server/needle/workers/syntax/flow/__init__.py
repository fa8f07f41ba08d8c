"""How a subject flows. Start at `trace.py`."""
