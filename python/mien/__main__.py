"""The `mien` command, which `python -m mien` also runs."""

import os
import sys

from ._process import program


def main() -> None:
    """Become the program, so that signals and the exit status are its own."""
    os.execv(program(), ["mien", *sys.argv[1:]])


if __name__ == "__main__":
    main()
