"""The subprocess pool, and the workers that propose answers in it."""
