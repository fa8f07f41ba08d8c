"""Small, checked, never stale answers about code, and patches tested before they land."""

__version__ = "0.1.0"
