#!/usr/bin/env python3
"""Compares `inreg explain --dependences` with the remarks that one of MLIR's dependence tests expects.

Usage: check_dependences.py FILE

It fails if an expected dependence is not listed, and prints every other difference. Accesses are numbered
within each function, in the order of the text.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

REMARK = re.compile(r"dependence from (\d+) to (\d+) at depth (\d+) = ([^}]*)")

# The distances, by function, source, target and depth.
Dependences = dict[tuple[str, int, int, int], str]


def read_remarks(piece: str) -> tuple[Dependences, dict[int, int]]:
    """What MLIR expects, and the number of the access on each line."""
    expected: Dependences = {}
    numbers: dict[int, int] = {}
    function, count = "", 0
    for number, line in enumerate(piece.splitlines(), 1):
        code = line.split("//")[0]
        if head := re.search(r"func\.func @(\w+)", code):
            function, count = head[1], 0
        if re.search(r"affine\.(vector_)?(load|store)", code):
            numbers[number], count = count, count + 1
        if (remark := REMARK.search(line)) and remark[4] != "false":
            expected[function, int(remark[1]), int(remark[2]), int(remark[3])] = remark[4]
    return expected, numbers


def ask_inreg(piece: str, numbers: dict[int, int]) -> Dependences:
    command = [os.environ["INREG"], "explain", "--dependences", "--json", "--assume-no-alias"]
    found: Dependences = {}
    for entry in json.loads(subprocess.run(command, input=piece, text=True, stdout=subprocess.PIPE, check=True).stdout):
        source, target = (numbers.get(entry[end]["line"]) for end in ("source", "target"))
        ranges = (f"[{'-inf' if a is None else a}, {'+inf' if b is None else b}]" for a, b in entry["distances"])
        is_carried = entry["depth"] <= len(entry["distances"])
        if source is not None and target is not None:
            found[entry["function"], source, target, entry["depth"]] = "".join(ranges) if is_carried else "true"
    return found


def main() -> int:
    expected_count = missed = 0
    for piece in re.split(r"^// -----\s*$", Path(sys.argv[1]).read_text(), flags=re.M):
        expected, numbers = read_remarks(piece)
        found = ask_inreg(piece, numbers)
        for key in sorted(expected.keys() | found.keys()):
            if expected.get(key) != found.get(key):
                place = "@{}: from {} to {} at depth {}:".format(*key)
                print(place, "MLIR", expected.get(key), "inreg", found.get(key))
        expected_count += len(expected)
        missed += len(expected.keys() - found.keys())
    print(f"{expected_count} dependences expected, {missed} missed")
    return int(missed > 0 or expected_count == 0)


sys.exit(main())
