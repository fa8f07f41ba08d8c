"""The interfaces for coding agents."""
