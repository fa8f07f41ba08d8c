"""What a name means where it is written."""
