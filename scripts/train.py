#!/usr/bin/env python3
"""The same as `loanmark train`. Run it with the Python that loanmark is installed in."""

import sys

try:
    from loanmark.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"{error}. Run scripts/setup, then: source .venv/bin/activate")

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
