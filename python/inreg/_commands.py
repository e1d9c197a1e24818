"""The commands that the package installs."""

import signal
import sys

from inreg import _native


def _main(words: list[str]) -> int:
    # Python's handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["inreg", *words])


def inreg() -> int:
    return _main(sys.argv[1:])


def inreg_opt() -> int:
    return _main(["opt", "--reprint", *sys.argv[1:]])
