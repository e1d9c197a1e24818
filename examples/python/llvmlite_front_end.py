"""A front end keeps each variable in a slot. inreg turns the slots into phis, and LLVM runs the result."""

import ctypes

import llvmlite.binding as llvm
from llvmlite import ir

import inreg


def build_triangular() -> ir.Module:
    """`triangular(n)` adds up n, n - 1, ..., 1."""
    i64 = ir.IntType(64)
    module = ir.Module()
    module.triple = llvm.get_process_triple()
    function = ir.Function(module, ir.FunctionType(i64, [i64]), "triangular")
    entry, test, body, done = map(function.append_basic_block, ["entry", "test", "body", "done"])

    builder = ir.IRBuilder(entry)
    count = builder.alloca(i64, name="count")
    total = builder.alloca(i64, name="total")
    builder.store(function.args[0], count)
    builder.store(i64(0), total)
    builder.branch(test)

    builder.position_at_end(test)
    builder.cbranch(builder.icmp_signed(">", builder.load(count), i64(0)), body, done)

    builder.position_at_end(body)
    builder.store(builder.add(builder.load(total), builder.load(count)), total)
    builder.store(builder.sub(builder.load(count), i64(1)), count)
    builder.branch(test)

    builder.position_at_end(done)
    builder.ret(builder.load(total))
    return module


promoted = inreg.optimize(str(build_triangular()), "mem2reg")
print(promoted)

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine()
engine = llvm.create_mcjit_compiler(llvm.parse_assembly(promoted), machine)
triangular = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(engine.get_function_address("triangular"))
print("triangular(100) =", triangular(100))
