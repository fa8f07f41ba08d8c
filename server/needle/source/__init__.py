"""The repository as it is now: its files, their bytes, and what changed."""
