"""Test runners as data, and the sandbox that runs them."""
