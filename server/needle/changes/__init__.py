"""Disposable checkouts, patch admission, verification and journaled apply."""
