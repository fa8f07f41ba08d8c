"""Leads for a question in plain words. Start at `ranking.py`."""
