"""Where Needle keeps its stores, and what the user and the repository configure."""
