"""Bytes to outline. A language is a table row and a query file."""
