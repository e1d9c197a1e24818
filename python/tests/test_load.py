"""inreg.load. These tests need llc or clang, and a C compiler."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy
import pytest

import inreg

SOURCE = Path(__file__).with_name("functions.mlir")


@pytest.fixture(scope="module")
def module():
    return inreg.load(SOURCE)


def floats(*shape):
    return numpy.arange(numpy.prod(shape), dtype="float32").reshape(shape)


def unaligned(array):
    copy = numpy.zeros(array.nbytes + 1, "uint8")[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


LAYOUTS = [
    lambda array: array,
    numpy.asfortranarray,
    lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    lambda array: array.repeat(2, axis=1)[:, ::2],
    unaligned,
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(module, layout):
    a, b = floats(3, 5), floats(5, 2)
    assert (module.matmul(layout(a), layout(b)) == a @ b).all()
    for double in module.double, module.double_strided:
        array = layout(a.copy())
        assert double(array) is None
        assert (array == 2 * a).all()


def test_no_copy_is_made_where_the_layout_allows(module):
    array = floats(4, 6)
    assert module.address(array) == array.ctypes.data
    view = array[::-2, 1::2]
    assert module.address_strided(view) == view.ctypes.data


def test_empty_and_broadcast_arrays(module):
    assert module.matmul(floats(0, 3), floats(3, 2)).shape == (0, 2)
    assert (module.matmul(floats(2, 0), floats(0, 2)) == 0).all()
    ones = numpy.broadcast_to(numpy.float32(1), (2, 3))
    assert (module.matmul(ones, ones.T) == 3).all()


def test_wrong_arguments(module):
    a = floats(2, 2)
    for arguments, error, words in [
        ((a,), TypeError, "takes 2"),
        ((a, a, a), TypeError, "takes 2"),
        ((a, a.astype("float64")), TypeError, r"argument 1 of matmul must be float32\[\?, \?\], and is float64"),
        ((a, a.astype(">f4")), TypeError, "argument 1"),
        ((a, a.astype(object)), TypeError, "argument 1"),
        ((a, [[1.0]]), TypeError, "argument 1"),
        ((a, a[0]), ValueError, "argument 1"),
        ((a, floats(3, 2)), ValueError, "sizes do not agree"),
        ((a, floats(1, 2)), ValueError, "sizes do not agree"),
    ]:
        with pytest.raises(error, match=words):
            module.matmul(*arguments)


def test_only_outputs_must_be_writable(module):
    array = floats(2, 2)
    array.flags.writeable = False
    assert module.element(array, 1, 1) == 3
    with pytest.raises(ValueError, match="read-only"):
        module.double(array)


def test_an_index_out_of_bounds_is_an_exception(module):
    for row in 2, -1, 2**62:
        with pytest.raises(ValueError, match="leaves dimension 0"):
            module.element(floats(2, 2), row, 0)
    assert module.lookup(floats(4), numpy.array([3, 0])).tolist() == [3, 0]
    with pytest.raises(ValueError, match="leaves dimension 0"):
        module.lookup(floats(4), numpy.array([3, 10**9]))
    assert module.window(floats(6), 2).tolist() == [2, 3, 4, 5]
    with pytest.raises(ValueError, match="outside its source"):
        module.window(floats(6), 3)


def test_scalars(module):
    assert module.scalars(7, 2, 0.5, True) == (3, 1.0, False)
    assert module.scalars(numpy.int8(-7), 2, 1, numpy.False_) == (-3, 2.0, True)
    for arguments, error in [
        ((1, 0), ValueError),
        ((-128, -1), ValueError),
        ((256, 1), ValueError),
        ((1.5, 1), TypeError),
    ]:
        with pytest.raises(error):
            module.scalars(*arguments, 0.0, True)


def test_results_own_their_memory():
    module = inreg.load(SOURCE)
    argument = floats(2)
    results = module.aliases(argument)
    for result in results:
        result += 1
    assert module.aliases(argument)[1].tolist() == [5, 6]
    del module
    gc.collect()
    assert argument.tolist() == [0, 1]
    assert [result.tolist() for result in results] == [[1, 2], [6, 7], [1, 2], [1, 2]]


def test_overlapping_arguments(module):
    array = numpy.ones(5, "float32")
    module.add_into(array[:-1], array[1:])
    assert array.tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(ValueError, match="overlaps"):
        module.add_into(array[::-1], array)
    with pytest.raises(ValueError, match="overlaps"):
        module.add_into_distinct(array[:-1], array[1:])


def test_bfloat16(module):
    result = module.negate(numpy.array([1.5, -2], ml_dtypes.bfloat16))
    assert result.dtype == ml_dtypes.bfloat16 and result.tolist() == [-1.5, 2]
    with pytest.raises(TypeError):
        module.negate(numpy.zeros(2, "uint16"))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_neither_results_nor_failures_leak(module):
    def mapped_after_calls():
        for _ in range(50):
            module.filled(1 << 20, True)
            with pytest.raises(ValueError, match="as asked"):
                module.filled(1 << 20, False)
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")

    before = mapped_after_calls()
    assert mapped_after_calls() - before < 20_000_000, "400 MB were allocated"
    with pytest.raises((MemoryError, ValueError)):
        module.filled(1 << 58, True)


def test_threads(module):
    def product(size):
        return (module.matmul(floats(size, 3), floats(3, size)) == floats(size, 3) @ floats(3, size)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(product, range(40)))


def test_names(module):
    assert module['odd "name'](4) == 4
    with pytest.raises(AttributeError, match="vector<4xf32>"):
        module.on_vectors  # noqa: B018
    assert not hasattr(module, "hidden")


def test_errors_of_loading(monkeypatch):
    with pytest.raises(inreg.Error, match="only MLIR"):
        inreg.load("define void @f() {\n  ret void\n}")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("LLVM_BIN", raising=False)
    with pytest.raises(inreg.ToolError, match="Install"):
        inreg.load(SOURCE)
