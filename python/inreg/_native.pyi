import os
from typing import Any, TypeAlias, final

_Input: TypeAlias = tuple[str, str | bytes]
_Passes: TypeAlias = tuple[str, list[tuple[str, str]]]
_Reading: TypeAlias = tuple[str | None, bool, int | None, str | None]
_Limits: TypeAlias = tuple[int | None, int | None, int | None]

VERSION: str

@final
class Function:
    __name__: str
    def __call__(self, *arguments: Any) -> Any: ...

def main(words: list[str]) -> int: ...
def read(path: str | os.PathLike[str]) -> str | bytes: ...
def optimize(
    input: _Input,
    dialects: list[_Input],
    passes: _Passes,
    reading: _Reading,
    binary: bool | None,
    printing: tuple[bool, bool, bool, bool, bool],
) -> tuple[str | bytes, list[str]]: ...
def explain(input: _Input, dialects: list[_Input], passes: _Passes, reading: _Reading) -> bytes: ...
def run(
    input: _Input, dialects: list[_Input], language: str | None, entry: str, svl: int | None, limits: _Limits
) -> tuple[bytes, bytes, int, list[str], list[int], list[str]]: ...
def check(
    before: _Input,
    other: _Input | _Passes,
    dialects: list[_Input],
    reading: _Reading,
    thoroughness: tuple[int, int | None, str | None, int | None, list[int], bool, float],
    limits: _Limits,
) -> tuple[bool, float, str, list[tuple[str, str, list[str], str, str]], list[str]]: ...
def load(
    input: _Input, dialects: list[_Input], check_bounds: bool, assume_no_alias: bool, link: list[str]
) -> tuple[list[Function], list[tuple[str, str]], list[str]]: ...
