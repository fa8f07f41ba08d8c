"""Where a subject is defined. Start at `locate.py`."""
