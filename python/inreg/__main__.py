"""`python -m inreg` is the `inreg` command."""

import sys

from inreg._commands import inreg

sys.exit(inreg())
