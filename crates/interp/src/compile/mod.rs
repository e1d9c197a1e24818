//! From ops to [`code`](crate::code).
//!
//! Each dialect has a file that says what its ops do, in terms of the emitters here and in
//! `numbers`, `values` and `flow`. Regions become jumps. An op that cannot be compiled becomes an
//! instruction that stops the run, so it is an error only when it is reached.

mod affine;
mod arith;
mod arm;
mod complex;
mod constants;
mod flow;
mod intrinsics;
mod linalg;
mod llvm;
mod llvm_memory;
mod memref;
mod numbers;
mod probes;
mod roles;
mod scf;
mod tensor;
mod values;
mod vector;
mod views;
mod x86;

use std::ops::Range;
use std::rc::Rc;

use inreg_ir::{Attr, Block, Body, Context, Op, OpKind, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) use self::constants::{alias, global};
use self::flow::{Exit, Label};
pub(crate) use self::tensor::Tensors;
use crate::cell::Cell;
use crate::code::{Action, Function, Instruction, Pc, Place, Reg};
use crate::layout::{Layout, Scalar};
use crate::memory::Access;
use crate::program::Program;
use crate::stop::{Fault, Result};
use crate::world::World;

/// The largest value that a frame holds, in cells, and the largest frame.
const MAX_VALUE: usize = 1 << 20;
const MAX_FRAME: usize = 1 << 25;

/// A value in the frame.
#[derive(Clone, Copy, Debug)]
struct Val {
    reg: Reg,
    cells: usize,
    ty: Type,
    /// What it is, or what its lanes are, if it is a scalar or a vector.
    scalar: Option<Scalar>,
}

impl Val {
    #[inline]
    fn range(self) -> Range<Reg> {
        self.reg..self.reg + self.cells
    }

    fn lanes(self) -> usize {
        self.scalar.map_or(1, |scalar| self.cells / scalar.cells())
    }

    /// The value of an integer of at most 64 bits that decides what happens next. `usage` is as for
    /// [`World::settle`].
    fn signed(self, cells: &[Cell], world: &mut World<'_>, usage: &str) -> Result<i64> {
        Ok(crate::cell::sign_extend(
            world.settle(cells[self.reg], usage)?,
            self.width(),
        ))
    }

    /// The width of a scalar or of a vector's lanes.
    #[inline]
    fn width(self) -> u32 {
        self.scalar.map_or(0, Scalar::width)
    }
}

/// Whether a value is taken out of memory, a vector or a tile, or is put in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

struct Compiler<'p> {
    program: &'p Program<'p>,
    body: &'p Body<'p>,
    cx: &'p Context,
    /// The function or global that is compiled.
    owner: Op,
    function: Function,
    values: FxHashMap<Value, Val>,
    /// Constants that are already in the frame, by their op, type and attribute.
    literals: FxHashMap<(OpKind, Type, Option<Attr>), Val>,
    blocks: FxHashMap<Block, Label>,
    /// Where each label is. Jumps hold labels until [`finish`](Self::finish) looks them up.
    labels: Vec<Pc>,
    /// The end of the code when a label was last bound.
    last_bound: Pc,
    /// Where each `tile_id` that is not in ZA is, by that id and the cells and bytes of its tiles.
    tiles_in_memory: FxHashMap<(i64, usize, u64), Val>,
    uses_za: bool,
    /// Whether a layout was used that depends on the vector length.
    is_scalable: std::cell::Cell<bool>,
    /// Where the frame notes how many tensors are older than it, if it makes any.
    older_tensors: Option<Reg>,
    /// The offset in the source of the op that is compiled.
    at: u32,
}

/// Compiles a function that has a body.
pub(crate) fn function(program: &Program<'_>, op: Op, is_variadic: bool) -> Result<Function> {
    let mut compiler = Compiler::new(program, op);
    let region = program.body.regions(op)[0];
    let parameters = compiler.arguments(program.body.entry(region).expect("it has a body"))?;
    compiler.function.parameters = compiler.places(&parameters)?;
    if is_variadic {
        compiler.function.further_arguments = Some(compiler.temporary(Type::I64)?.reg);
    }
    compiler.copy_parameters_passed_by_value(&parameters)?;
    compiler.start_za();
    compiler.start_tensors()?;
    compiler.region(region, &Exit::Return);
    (compiler.function.owns_za, compiler.function.is_scalable) =
        (compiler.owns_za(), compiler.is_scalable.get());
    Ok(compiler.finish())
}

impl<'p> Compiler<'p> {
    fn new(program: &'p Program<'p>, owner: Op) -> Self {
        Self {
            program,
            body: program.body,
            cx: program.body.cx(),
            owner,
            function: Function::default(),
            values: FxHashMap::default(),
            literals: FxHashMap::default(),
            blocks: FxHashMap::default(),
            labels: Vec::new(),
            last_bound: 0,
            older_tensors: None,
            tiles_in_memory: FxHashMap::default(),
            uses_za: false,
            is_scalable: false.into(),
            at: program.body.location(owner).offset,
        }
    }

    /// Compiles an op that does not give control back to its parent.
    fn op(&mut self, op: Op) -> Result {
        if self.is_literal(op) {
            Ok(())
        } else if self.older_tensors.is_some()
            && self
                .body
                .results(op)
                .iter()
                .any(|&result| self.is_tensor(result))
        {
            self.tensor_producer(op)
        } else {
            self.by_dialect(op)
        }
    }

    fn by_dialect(&mut self, op: Op) -> Result {
        use inreg_dialects as d;
        match self.body.kind(op) {
            kind if d::llvm::declares(kind) || d::ll::declares(kind) => self.llvm(op),
            kind if d::arith::declares(kind) || d::index::declares(kind) => self.arith(op),
            kind if d::math::declares(kind) || d::builtin::declares(kind) => self.arith(op),
            kind if d::cf::declares(kind) || d::func::declares(kind) => self.flow(op),
            kind if d::ub::declares(kind) => self.flow(op),
            kind if d::arm_sme::declares(kind) || d::arm_sve::declares(kind) => self.arm(op),
            kind if d::affine::declares(kind) => self.affine(op),
            kind if d::bufferization::declares(kind) => self.bufferization(op),
            kind if d::complex::declares(kind) => self.complex(op),
            kind if d::linalg::declares(kind) => self.linalg(op),
            kind if d::memref::declares(kind) => self.memref(op),
            kind if d::scf::declares(kind) => self.scf(op),
            kind if d::tensor::declares(kind) => self.tensor(op),
            kind if d::vector::declares(kind) => self.vector(op),
            _ => self.by_role(op),
        }
    }

    /// Runs `compile` for an op. If that fails, the op's code is replaced by the failure.
    fn guarded(&mut self, op: Op, compile: impl FnOnce(&mut Self) -> Result) {
        let start = self.function.code.len();
        let outer = self.at;
        self.at = Some(self.body.location(op).offset)
            .filter(|&offset| offset != u32::MAX)
            .unwrap_or(outer);
        self.last_bound = start;
        if let Err(fault) = inreg_base::recurse(|| compile(self)) {
            self.function.code.truncate(start);
            self.fail(fault);
        }
        self.at = outer;
    }

    fn unsupported(&self, op: Op) -> Fault {
        Fault::unsupported(format!("'{}'", self.body.op_name(op)))
    }

    fn emit(&mut self, action: Action) {
        self.function.code.push(Instruction {
            action,
            at: self.at,
        });
    }

    fn step(&mut self, step: impl Fn(&mut [Cell], &mut World<'_>) -> Result + 'static) {
        self.emit(Action::Step(Box::new(step)));
    }

    /// Makes the next instruction pay for handling a large value.
    fn charge(&mut self, cells: usize) {
        if cells > 16 {
            self.step(move |_, world| world.spend(cells as u64 / 4));
        }
    }

    fn fail(&mut self, fault: Fault) {
        self.step(move |_, _| Err(fault.clone()));
    }

    fn layout(&self, ty: Type) -> Result<Rc<Layout>> {
        self.program.layouts.of(ty).inspect(|layout| {
            self.is_scalable
                .set(self.is_scalable.get() || layout.fixed != ty)
        })
    }

    /// `ty` with each scalable vector in it at its full size.
    fn fixed(&self, ty: Type) -> Type {
        self.layout(ty).map_or(ty, |layout| layout.fixed)
    }

    fn access(&self, ty: Type) -> Result<Access> {
        Ok(Access::new(self.layout(ty)?, self.program.is_big_endian()))
    }

    /// Room for a value.
    fn temporary(&mut self, ty: Type) -> Result<Val> {
        let layout = self.layout(ty)?;
        let reg = self.function.frame_size;
        if layout.cells > MAX_VALUE || reg > MAX_FRAME {
            return Err(Fault::unsupported(format!(
                "values as large as {}",
                self.cx.show_type(ty)
            )));
        }
        self.function.frame_size += layout.cells;
        Ok(Val {
            reg,
            cells: layout.cells,
            ty,
            scalar: layout.scalar(),
        })
    }

    /// Where an op or an edge puts a value.
    fn target(&mut self, value: Value) -> Result<Val> {
        if let Some(&known) = self.values.get(&value) {
            return Ok(known);
        }
        let new = self.temporary(self.body.ty(value))?;
        self.values.insert(value, new);
        Ok(new)
    }

    /// Where a value is found. A constant expression that is in no block is computed here, at its
    /// use.
    fn val(&mut self, value: Value) -> Result<Val> {
        match self.body.defining_op(value) {
            Some(op) if self.is_literal(op) => return self.literal(op),
            Some(op) if inreg_dialects::vector::changes_layout(self.body, op) => {
                return Err(Fault::unsupported(
                    "a use, other than a load or a store, of scalars that are cast to padded or \
                     packed vectors",
                ));
            }
            Some(op) if self.is_computed_on_use(op) => inreg_base::recurse(|| self.op(op))?,
            _ => {}
        }
        self.target(value)
    }

    fn vals(&mut self, values: &[Value]) -> Result<Vec<Val>> {
        values.iter().map(|&value| self.val(value)).collect()
    }

    fn optional(&mut self, value: Option<Value>) -> Result<Option<Val>> {
        value.map(|value| self.val(value)).transpose()
    }

    fn operands(&mut self, op: Op) -> Result<Vec<Val>> {
        self.vals(self.body.operands(op))
    }

    fn result(&mut self, op: Op) -> Result<Val> {
        self.target(
            *self
                .body
                .results(op)
                .first()
                .ok_or_else(|| self.unsupported(op))?,
        )
    }

    fn results(&mut self, op: Op) -> Result<Vec<Val>> {
        self.body
            .results(op)
            .iter()
            .map(|&value| self.target(value))
            .collect()
    }

    fn arguments(&mut self, block: Block) -> Result<Vec<Val>> {
        self.body
            .args(block)
            .iter()
            .map(|&value| self.target(value))
            .collect()
    }

    fn places(&self, values: &[Val]) -> Result<Vec<Place>> {
        values
            .iter()
            .map(|value| {
                Ok(Place {
                    reg: value.reg,
                    layout: self.layout(value.ty)?,
                })
            })
            .collect()
    }

    fn has(&self, op: Op, attr: &str) -> bool {
        self.body
            .attr(op, attr)
            .is_some_and(|attr| attr != Attr::FALSE)
    }

    /// The case of an enum that is an op's attribute `name`, for ops that share no template. A
    /// dialect attribute may wrap it.
    fn case<E: inreg_dialects::Enum>(&self, op: Op, name: &str) -> Option<E> {
        let attr = self.body.attr(op, name)?;
        let wrapped = self.cx.as_entries(attr).and_then(<[_]>::first);
        E::from_number(self.cx.as_int(wrapped.map_or(attr, |field| field.value))?)
    }

    /// The integers of an attribute that is a dense or an ordinary array.
    fn ints(&self, attr: Option<Attr>) -> Vec<i64> {
        let items = |attr| {
            self.cx
                .as_array(attr)
                .unwrap_or_default()
                .iter()
                .filter_map(|&item| self.cx.as_int(item))
        };
        attr.map_or(Vec::new(), |attr| {
            self.cx
                .as_ints(attr)
                .map_or_else(|| items(attr).collect(), Vec::from_iter)
        })
    }

    /// A list of indices that has `DYNAMIC` wherever the next operand of a group stands.
    fn mixed(&mut self, numbers: &[i64], values: &[Value]) -> Result<Vec<Val>> {
        let mut dynamic = self.vals(values)?.into_iter();
        let each = |&number| match number {
            inreg_ir::DYNAMIC => Ok(dynamic.next().expect("the verifier counted the operands")),
            _ => self.index(number),
        };
        numbers.iter().map(each).collect()
    }
}
