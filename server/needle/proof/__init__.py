"""Validate proposals, store and replay proofs, and render the bounded answer."""
