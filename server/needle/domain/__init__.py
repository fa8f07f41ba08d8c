"""Needs, claims, proofs, answers and changes, as values with no I/O."""
