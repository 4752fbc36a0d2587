"""`python -m featfw`."""

from featfw.cli import main

main()
