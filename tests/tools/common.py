"""What the checking tools share: finding programs, running them, counting, reporting.

The "peer" is `opt` for LLVM IR and `mlir-opt` for MLIR.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

TOOLS = Path(__file__).resolve().parent
INREG = os.environ.get("INREG", "target/release/inreg")
LLVM_BIN = Path(
    os.environ.get("LLVM_BIN") or subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
)

Job = TypeVar("Job")


class Shortfall(Exception):
    """One input on which inreg falls short; the message says how."""


def llvm(name: str) -> str:
    return str(LLVM_BIN / name)


def run(*command: object, stdin: str = "", timeout: float = 120) -> str:
    """Returns the command's output, or raises Shortfall with its first error."""
    words = [str(word) for word in command]
    name = Path(words[0]).name
    try:
        done = subprocess.run(
            words, input=stdin, capture_output=True, text=True, errors="surrogateescape", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise Shortfall(f"{name}: no answer in {timeout} s") from None
    except OSError as error:
        raise Shortfall(f"{name}: {error.strerror}") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [""]
        first = next((line for line in lines if "error" in line), lines[0])
        raise Shortfall(f"{name} exits {done.returncode}: {first[:200]}")
    return done.stdout


def inreg_opt(text: str, kind: str, *flags: str, timeout: float = 120) -> str:
    """Runs inreg on text from standard input. `kind` is ".mlir" or ".ll"."""
    last = "-S" if kind == ".ll" else "--allow-unregistered-dialect"
    return run(INREG, "opt", *flags, last, stdin=text, timeout=timeout)


def peer_opt(text: str, kind: str, *flags: str) -> str:
    """Runs the peer likewise. With no pass, this verifies the text and prints it in normal form."""
    if kind == ".ll":
        return run(llvm("opt"), "-S", *flags, stdin=text)
    return run(llvm("mlir-opt"), "--allow-unregistered-dialect", *flags, stdin=text)


def files(paths: Iterable[str]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        found += sorted(p for p in path.rglob("*") if p.suffix in (".mlir", ".ll")) if path.is_dir() else [path]
    return found


def chunks(path: Path) -> list[str]:
    """The pieces that --split-input-file would see."""
    text = path.read_text(errors="surrogateescape")
    return re.split(r"^// -----\s*$", text, flags=re.M) if path.suffix == ".mlir" else [text]


DIALECTS = (
    "builtin func arith math cf scf memref affine vector linalg tensor bufferization ub index llvm arm_sme arm_sve"
)


def in_scope(text: str, dialects: str = DIALECTS) -> bool:
    """Whether MLIR text, which the peer must accept, spells ops of all other dialects in generic form."""
    ops = set(re.findall(r'"(\w+\.[\w.]+)"\(', peer_opt(text, ".mlir", "--mlir-print-op-generic")))
    return all(op.split(".")[0] in dialects.split() or f'"{op}"' in text for op in ops)


def pieces_in_scope(text: str, dialects: str = DIALECTS) -> list[str]:
    """MLIR text whole if it is in scope, else each of its functions that is, with the text outside them."""
    definition = re.compile(r"^(?:func|llvm)\.func (?:[^\n]|\n[ )])*?\{ *\n.*?^\}[^\n]*", re.M | re.S)

    def usable(piece: str) -> bool:
        try:
            return in_scope(piece, dialects)
        except Shortfall:
            return False

    if usable(text):
        return [text]
    bodies, rest = definition.findall(text), definition.sub("", text)
    return [piece for body in bodies if len(bodies) > 1 and usable(piece := f"{rest}\n{body}\n")]


ACCESSES = {
    ".ll": {"allocations": r"= alloca ", "loads": r"= load ", "stores": r"^\s*store "},
    ".mlir": {
        "allocations": r"= (?:llvm|memref)\.alloca?\b",
        "loads": r"= (?:(?:llvm|memref|vector)\.load|affine\.(?:vector_)?load|vector\.transfer_read)\b",
        "stores": r"^\s*(?:(?:llvm|memref|vector)\.store|affine\.(?:vector_)?store|vector\.transfer_write)\b",
    },
}
BULK = {
    ".ll": (r"call void @llvm\.mem(?:cpy|move)\b", r"call void @llvm\.memset\b"),
    ".mlir": (
        r"^\s*\"?(?:memref\.copy|linalg\.copy|llvm\.intr\.mem(?:cpy|move))\b",
        r"^\s*\"?(?:linalg\.fill|llvm\.intr\.memset)\b",
    ),
}


def accesses(text: str, kind: str) -> Counter[str]:
    """Counts memory operations in text that the peer printed. A copy is a load and a store, a fill a store."""
    counts = Counter({name: len(re.findall(pattern, text, re.M)) for name, pattern in ACCESSES[kind].items()})
    copies, fills = (len(re.findall(pattern, text, re.M)) for pattern in BULK[kind])
    counts.update(loads=copies, stores=copies + fills)
    return counts


def functions(text: str) -> dict[str, str]:
    """Splits text that the peer printed into functions, by name."""
    heads = list(re.finditer(r"^\s*(?:define|func\.func|llvm\.func) [^@\n]*@(\"[^\"]*\"|[-\w$.]+)", text, re.M))
    ends = [head.start() for head in heads[1:]] + [len(text)]
    return {head[1]: text[head.start() : end] for head, end in zip(heads, ends)}


def header(path: Path, name: str) -> list[str]:
    """The values of a case's `// NAME: value` or `; NAME: value` lines."""
    return re.findall(rf"^(?://|;) {name}: ?(.*)$", path.read_text(), re.M)


def expect_output(path: Path, printed: str) -> None:
    if printed.splitlines() != header(path, "OUTPUT"):
        raise Shortfall(f"prints {' / '.join(printed.splitlines())[:160]}")


def emulate(program: Path, svl: int, vl: int, *arguments: object) -> str:
    """Runs an AArch64 program with these streaming and ordinary vector lengths, in bits."""
    cpu = f"max,sme_fa64=off,sme-default-vector-length={svl // 8},sve-default-vector-length={vl // 8}"
    return run(os.environ["QEMU"], "-cpu", cpu, program, *arguments)


def judge(
    jobs: list[tuple[str, Job]],
    check: Callable[[Job], object],
    share: float = 1.0,
    workers: int = 2,
    weight: Callable[[Job], int] = lambda job: 1,
) -> None:
    """Checks each named job, prints the shortfalls, and exits 0 if `share` of the jobs, by weight, pass.

    A check returns False for a job that does not apply, and may return a line to print.
    """

    def attempt(job: tuple[str, Job]) -> bool | None:
        try:
            outcome = check(job[1])
        except Shortfall as shortfall:
            print(f"FAIL {job[0]}: {shortfall}", flush=True)
            return False
        if isinstance(outcome, str):
            print(f"ok   {job[0]}: {outcome}", flush=True)
        return None if outcome is False else True

    with ThreadPoolExecutor(workers) as pool:
        outcomes = list(pool.map(attempt, jobs))
    tally = Counter(outcomes)
    good, bad = (sum(weight(job[1]) for job, got in zip(jobs, outcomes) if got is want) for want in (True, False))
    if share < 1:
        print(f"share {good / max(good + bad, 1):.3f}, of {share} needed")
    print(f"{tally[True]} passed, {tally[False]} failed" + (f", {tally[None]} skipped" if tally[None] else ""))
    sys.exit(0 if good and good >= share * (good + bad) else 1)
