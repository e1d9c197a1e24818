"""Builds a function with xDSL, has inreg promote it, and reads the result back into xDSL."""

from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, memref
from xdsl.parser import Parser

import inreg

square = func.FuncOp("square", ([builtin.i32], [builtin.i32]))
with ImplicitBuilder(square.body) as (x,):
    slot = memref.AllocaOp.get(builtin.i32, shape=[])
    memref.StoreOp.get(x, slot, [])
    loaded = memref.LoadOp.get(slot, [])
    func.ReturnOp(arith.MuliOp(loaded, loaded))
before = str(builtin.ModuleOp([square]))

# The generic form is the one that every release of MLIR and xDSL reads alike.
after = inreg.optimize(before, generic=True)
print(inreg.check(before, after))

context = Context()
for dialect in builtin.Builtin, func.Func, arith.Arith:
    context.load_dialect(dialect)
print(Parser(context, after).parse_module())
