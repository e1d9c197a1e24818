"""inreg moves values out of memory and into registers, in MLIR and in LLVM IR.

>>> import inreg
>>> print(inreg.optimize('''define i32 @f(i32 %x) {
...   %slot = alloca i32
...   store i32 %x, ptr %slot
...   %y = load i32, ptr %slot
...   ret i32 %y
... }'''))
define i32 @f(i32 %x) {
  ret i32 %x
}

A `source` is the text of a module (`str`), its bitcode or bytecode (`bytes`), or a `pathlib.Path`.
`dialects` are the paths of dialect files. `language` is "mlir" or "llvm-ir", for a source whose
content misleads. Other keywords are the flags of the commands, with underscores.
"""

from __future__ import annotations

import os

from inreg import _native
from inreg._native import Function

# The command starts through this module, and importing `typing` would double the time that takes.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, Literal, TypeAlias

    Source: TypeAlias = str | bytes | os.PathLike[str]
    Paths: TypeAlias = Iterable[str | os.PathLike[str]]
    Passes: TypeAlias = str | Sequence[str]
    Language: TypeAlias = Literal["mlir", "llvm-ir"] | None

__version__ = _native.VERSION
__all__ = [
    "CompileWarning", "Difference", "Error", "Function", "InternalError", "Module", "Report", "Run", "ToolError",
    "check", "explain", "load", "optimize", "run",
]  # fmt: skip


class Error(Exception):
    """The input is wrong, or a program that was run has stopped. The message shows the source line.

    `line` and `column` count from 1. They are None for binary input, which has only the byte
    `offset`, and all three are None if no place is to blame.
    """

    def __init__(
        self, message: str, line: int | None = None, column: int | None = None, offset: int | None = None
    ) -> None:
        super().__init__(message)
        self.line = line
        self.column = column
        self.offset = offset


class ToolError(Error):
    """LLVM's code generator or the C compiler is missing, or has failed. The message says what to install."""


class InternalError(Error):
    """A bug in inreg."""


class CompileWarning(UserWarning):
    """Something is legal, but may be a mistake or slow."""


class _Record:
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Run(_Record):
    """What a program did.

    `status` is its exit status, `results` what its entry returned, as text, and `stats` the
    number of "loads", "stores", "calls" and "steps".
    """

    def __init__(self, stdout: str, stderr: str, status: int, results: list[str], stats: dict[str, int]) -> None:
        self.stdout = stdout
        self.stderr = stderr
        self.status = status
        self.results = results
        self.stats = stats


class Difference(_Record):
    """On these `arguments`, the two versions of `function` differ in `subject`, such as "result 0"."""

    def __init__(self, function: str, subject: str, arguments: list[str], before: str, after: str) -> None:
        self.function = function
        self.subject = subject
        self.arguments = arguments
        self.before = before
        self.after = after


class Report(_Record):
    """The verdict of `check`. It is true, as is `ok`, if code was compared and no difference was found.

    `coverage` is the percentage of the changed functions, or else of the changed blocks if that is less, that was exercised.
    `str(report)` is what the command prints, which also says what was not compared.
    """

    def __init__(self, ok: bool, summary: str, differences: list[Difference], coverage: float = 100.0) -> None:
        self.ok = ok
        self.coverage = coverage
        self.summary = summary
        self.differences = differences

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.summary


class Module:
    """A compiled module. Its public functions are its attributes, and also `module["name"]`."""

    def __init__(self, functions: list[Function], uncallable: dict[str, str]) -> None:
        self.__uncallable = uncallable
        vars(self).update((function.__name__, function) for function in functions)

    def __getattr__(self, name: str) -> Function:
        why = vars(self).get("_Module__uncallable", {}).get(name)
        raise AttributeError(
            f"'{name}' cannot be called from Python: {why}" if why else f"the module has no public function '{name}'"
        )

    def __getitem__(self, name: str) -> Function:
        function = vars(self).get(name)
        if not isinstance(function, Function):
            raise KeyError(name)
        return function


def _input(source: Source) -> tuple[str, str | bytes]:
    if isinstance(source, (str, bytes)):
        return "<source>", source
    if isinstance(source, (bytearray, memoryview)):
        return "<source>", bytes(source)
    return os.fspath(source), _native.read(source)


def _dialects(paths: Paths) -> list[tuple[str, str | bytes]]:
    if isinstance(paths, (str, os.PathLike)):
        paths = [paths]
    return [(os.fspath(path), _native.read(path)) for path in paths]


def _passes(passes: Passes, options: dict[str, object]) -> tuple[str, list[tuple[str, str]]]:
    text = passes if isinstance(passes, str) else ",".join(passes)
    return text, [(name.replace("_", "-"), str(value).lower()) for name, value in options.items()]


def _warn(messages: list[str]) -> None:
    for message in messages:
        import warnings

        warnings.warn(message, CompileWarning, stacklevel=3)


def optimize(
    source: Source,
    passes: Passes = "promote",
    *,
    dialects: Paths = (),
    language: Language = None,
    binary: bool | None = None,
    generic: bool = False,
    locations: bool = False,
    local_scope: bool = False,
    reprint: bool = False,
    verify_each: bool = False,
    ignore_optnone: bool = False,
    data_layout: str | None = None,
    threads: int | None = None,
    **pass_options: object,
) -> Any:
    """Verifies a module, runs passes on it, and returns it: `str` for `str`, and `bytes` for `bytes`.

    `passes` is a pipeline, such as "sroa,mem2reg", or a list of passes. `binary=True` returns
    bitcode or bytecode whatever the source is, and `binary=False` returns a `str`. `generic`,
    `locations` and `local_scope` are `--mlir-print-op-generic`, `-debuginfo` and `-local-scope`.
    Any other keyword, such as `register_budget=8`, sets that option of every pass that has it.
    """
    output, warnings = _native.optimize(
        _input(source),
        _dialects(dialects),
        _passes(passes, pass_options),
        (language, ignore_optnone, threads, data_layout),
        binary,
        (generic, locations, local_scope, reprint, verify_each),
    )
    _warn(warnings)
    return output


def explain(
    source: Source,
    passes: Passes = "promote",
    *,
    dialects: Paths = (),
    language: Language = None,
    function: str | None = None,
    ignore_optnone: bool = False,
    threads: int | None = None,
    **pass_options: object,
) -> list[dict[str, Any]]:
    """Says what the passes make of each slot, and why any stays in memory, as `inreg explain --json` does."""
    import json

    reading = (language, ignore_optnone, threads, None)
    entries = json.loads(_native.explain(_input(source), _dialects(dialects), _passes(passes, pass_options), reading))
    return [entry for entry in entries if function is None or entry["function"] == function.removeprefix("@")]


def check(
    before: Source,
    after: Source | None = None,
    *,
    passes: Passes | None = None,
    dialects: Paths = (),
    language: Language = None,
    seed: int = 0,
    runs: int | None = None,
    function: str | None = None,
    min_coverage: float = 0,
    svl: int | Sequence[int] = (),
    assume_no_alias: bool = False,
    ignore_optnone: bool = False,
    max_function_steps: int | None = None,
    max_steps: int | None = None,
    max_memory: int | None = None,
    max_depth: int | None = None,
    threads: int | None = None,
    **pass_options: object,
) -> Report:
    """Runs two versions of a module on the same inputs, and reports any difference in behaviour.

    The second version is `after`, or else what `passes` make of the first.
    """
    if (after is None) == (passes is None) or (after is not None and pass_options):
        raise TypeError("check takes either a second version, or passes and their options")
    options = {"assume_no_alias": True, **pass_options} if assume_no_alias else pass_options
    if not 0 <= min_coverage <= 100:
        raise ValueError("min_coverage is a percentage, from 0 to 100")
    lengths = [svl] if isinstance(svl, int) else list(svl)
    ok, coverage, summary, differences, warnings = _native.check(
        _input(before),
        _passes(passes or "", options) if after is None else _input(after),
        _dialects(dialects),
        (language, ignore_optnone, threads, None),
        (
            seed,
            runs,
            function and function.removeprefix("@"),
            max_function_steps,
            lengths,
            assume_no_alias,
            min_coverage,
        ),
        (max_steps, max_memory, max_depth),
    )
    _warn(warnings)
    return Report(ok, summary, [Difference(*fields) for fields in differences], coverage)


def run(
    source: Source,
    entry: str = "main",
    *,
    dialects: Paths = (),
    language: Language = None,
    svl: int | None = None,
    max_steps: int | None = None,
    max_memory: int | None = None,
    max_depth: int | None = None,
) -> Run:
    """Interprets a program. Raises `Error` where it does something undefined, or passes a limit."""
    limits = (max_steps, max_memory, max_depth)
    out, err, status, results, counts, warnings = _native.run(
        _input(source), _dialects(dialects), language, entry.removeprefix("@"), svl, limits
    )
    _warn(warnings)
    stats = dict(zip(["loads", "stores", "calls", "steps"], counts, strict=True))
    return Run(out.decode(errors="surrogateescape"), err.decode(errors="surrogateescape"), status, results, stats)


def load(
    source: Source,
    *,
    dialects: Paths = (),
    check_bounds: bool = True,
    assume_no_alias: bool = False,
    link: Paths = (),
) -> Module:
    """Compiles MLIR for this machine. Its public functions take and return numbers and numpy arrays.

    An array is passed without a copy where its layout allows, and results own their memory. A wrong
    type is a `TypeError`. A wrong shape, a read-only output or an index out of bounds is a
    `ValueError`; `check_bounds=False` leaves out the checks that are made inside the code. `link`
    has arguments for the linker, such as "-lz". This needs `llc` or `clang`, and a C compiler.
    """
    arguments = [os.fspath(link)] if isinstance(link, (str, os.PathLike)) else [os.fspath(word) for word in link]
    functions, uncallable, warnings = _native.load(
        _input(source), _dialects(dialects), check_bounds, assume_no_alias, arguments
    )
    _warn(warnings)
    return Module(functions, dict(uncallable))
