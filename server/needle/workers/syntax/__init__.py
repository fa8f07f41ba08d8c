"""The worker that proposes answers from syntax alone."""
