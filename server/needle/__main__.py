"""`python -m needle`."""

from needle.cli.main import main

main()
