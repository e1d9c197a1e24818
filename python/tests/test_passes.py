"""optimize, explain, check and run."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import inreg

EXAMPLES = Path(__file__).parents[2] / "examples"
MLIR = """func.func @f(%x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %x, %slot[] : memref<i32>
  %y = memref.load %slot[] : memref<i32>
  return %y : i32
}"""
LL = """define i32 @f(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  ret i32 %y
}
"""
ENDLESS = "define i32 @main() {\n  br label %again\nagain:\n  br label %again\n}\n"


def test_the_result_has_the_type_of_the_source():
    assert inreg.optimize(LL, "sroa") == "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n"
    assert inreg.optimize(LL.encode(), ["sroa", "cse"]) == b"define i32 @f(i32 %x) {\n  ret i32 %x\n}\n"
    assert "return %arg0 : i32" in inreg.optimize(MLIR)


@pytest.mark.parametrize(("text", "magic"), [(MLIR, b"ML\xefR"), (LL, b"BC\xc0\xde")])
def test_binary_formats(text, magic):
    binary = inreg.optimize(text, "", binary=True)
    promoted = inreg.optimize(binary)
    assert binary.startswith(magic) and promoted.startswith(magic)
    assert "alloca" in inreg.optimize(binary, "", binary=False)
    assert "alloca" not in inreg.optimize(promoted, "", binary=False)
    assert [slot["promoted"] for slot in inreg.explain(binary)] == [True]
    assert inreg.check(binary, promoted).ok
    with pytest.raises(inreg.Error, match="at byte") as caught:
        inreg.optimize(binary[: len(binary) // 2])
    assert caught.value.line is None and caught.value.offset is not None


def test_files_as_editors_save_them(tmp_path):
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "f.mlir").write_text(MLIR, encoding=encoding, newline="\r\n")
        assert inreg.optimize(tmp_path / "f.mlir") == inreg.optimize(MLIR)
    assert inreg.optimize("\ufeff" + MLIR) == inreg.optimize(MLIR)
    with pytest.raises(FileNotFoundError):
        inreg.optimize(tmp_path / "missing.mlir")


def test_options():
    assert '"func.return"' in inreg.optimize(MLIR, generic=True)
    assert 'loc("<source>":1:1)' in inreg.optimize(MLIR, locations=True, local_scope=True)
    assert 'datalayout = "E"' in inreg.optimize(LL, data_layout="E")
    optnone = LL.replace(") {", ") noinline optnone {")
    with pytest.warns(inreg.CompileWarning, match="optnone"):
        assert "alloca" in inreg.optimize(optnone)
    assert "alloca" not in inreg.optimize(optnone, ignore_optnone=True)
    with pytest.raises(ValueError, match="did you mean 'mem2reg'"):
        inreg.optimize(MLIR, "mem2rag")
    with pytest.raises(ValueError, match="no pass has an option 'no-such'"):
        inreg.optimize(MLIR, no_such=1)
    with pytest.raises(ValueError, match="register-budget"):
        inreg.optimize(MLIR, register_budget="many")


def test_a_dialect_file_counts_only_where_it_is_given(tmp_path):
    source = EXAMPLES / "dialects/atomic.mlir"
    assert "alloca" not in inreg.optimize(source, dialects=[EXAMPLES / "dialects/atomic_memref.ops"])
    assert "alloca" in inreg.optimize(source)
    (tmp_path / "wrong.ops").write_text("inreg-ops 1\ndialect d\nop a\n  nonsense\n")
    with pytest.raises(inreg.Error, match="wrong.ops:4:"):
        inreg.optimize(MLIR, dialects=tmp_path / "wrong.ops")


def test_an_error_shows_its_line():
    with pytest.raises(inreg.Error) as caught:
        inreg.optimize("func.func @f() {\n  return %z : i8\n}")
    assert str(caught.value) == "<source>:2:10: %z is not defined\n    return %z : i8"
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.line, copy.column) == (2, 10)


@pytest.mark.skipif(not hasattr(inreg._native, "panic_for_test"), reason="only a debug build can be made to panic")
def test_a_panic_is_an_exception():
    with pytest.raises(inreg.InternalError, match="on purpose"):
        inreg._native.panic_for_test()
    assert "alloca" not in inreg.optimize(MLIR)


def test_explain():
    escaping = MLIR.replace("  return", "  call @g(%slot) : (memref<i32>) -> ()\n  return")
    [slot] = inreg.explain(escaping + "\nfunc.func private @g(memref<i32>)", "mem2reg")
    assert (slot["slot"], slot["promoted"], slot["reason"], slot["blocker"]["line"]) == ("%slot", False, "escapes", 5)
    assert inreg.explain(MLIR, function="other") == []


def test_check():
    assert inreg.check(MLIR, passes="promote")
    report = inreg.check(LL, LL.replace("ret i32 %y", "ret i32 7"))
    assert not report.ok and [(each.function, each.subject) for each in report.differences] == [("f", "result 0")]
    with pytest.raises(TypeError):
        inreg.check(MLIR)


def test_check_tells_its_coverage():
    text = """define i32 @f(i32 %x) {
  br i1 false, label %never, label %always
never:
  ret i32 1
always:
  ret i32 %x
}"""
    changed = text.replace("ret i32 1", "ret i32 2")
    assert inreg.check(text, changed).coverage == 0
    assert not inreg.check(text, changed, min_coverage=50)
    assert inreg.check(MLIR, passes="promote", min_coverage=100).coverage == 100


def test_run():
    program = "func.func @main() -> i32 {\n  %x = arith.constant 3 : i32\n  vector.print %x : i32\n  return %x : i32\n}"
    run = inreg.run(program)
    assert (run.stdout, run.status) == ("3\n", 3)
    assert inreg.run(program.replace("main", "other"), "other").results == ["3"]
    with pytest.raises(inreg.Error, match="limit of 1,?000 steps"):
        inreg.run(ENDLESS, max_steps=1000)


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize(
    "function",
    [inreg.run, lambda text, **limits: inreg.check(text, text.replace("{", "{\n  %unused = add i8 1, 2"), **limits)],
)
def test_ctrl_c_stops_a_long_run(function):
    # The timer's thread could not run if the lock on the interpreter were held.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        function(ENDLESS, max_steps=2**62)


def test_threads_share_nothing():
    texts = [MLIR.replace("@f", f"@f{number}") for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(inreg.optimize, texts)) == [inreg.optimize(text) for text in texts]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_does_not_grow():
    def resident_after(first):
        for number in range(first, first + 400):
            inreg.optimize(f'func.func private @f() attributes {{a = "{number}{"x" * 100_000}"}}', "")
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(0)
    assert resident_after(400) - before < 20_000_000, "40 MB of distinct strings were read"


def test_the_commands():
    folder = Path(sys.executable).parent
    for command in [folder / "inreg", "opt"], [folder / "inreg-opt"], [sys.executable, "-m", "inreg", "opt"]:
        done = subprocess.run([*command, "--mem2reg"], input=MLIR, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, inreg.optimize(MLIR, "mem2reg"))
    assert subprocess.run([folder / "inreg", "opt"], input=b"nonsense", capture_output=True).returncode == 1
