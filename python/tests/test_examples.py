"""The examples, the docstrings and the manual's page do what they show."""

import doctest
import subprocess
import sys
from pathlib import Path

import inreg

ROOT = Path(__file__).parents[2]


def output_of(name):
    command = [sys.executable, ROOT / "examples/python" / name]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_llvmlite():
    printed = output_of("llvmlite_front_end.py")
    assert printed.count(" = phi ") == 2 and "alloca" not in printed
    assert "triangular(100) = 5050" in printed


def test_xdsl():
    printed = output_of("xdsl_module.py")
    assert "no difference" in printed and "arith.muli" in printed and "memref" not in printed


def test_model():
    assert "[[3.125, 0.0], [9.125, 6.75], [15.125, 13.75]]" in output_of("call_model.py")


def test_docstrings_and_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/python.md").read_text().replace("```", "")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    manual = runner.run(doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0))
    for result in manual, doctest.testmod(inreg):
        assert result.attempted > 0 and result.failed == 0
