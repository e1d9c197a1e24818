//! Ops of any dialect whose role says all that they do.

use inreg_dialects::{llvm, ub};
use inreg_ir::decl::{Address, Counter, Part, RoleKind};
use inreg_ir::{Op, OpKind, Traits, Type, TypeKind};

use super::flow::Bounds;
use super::{Compiler, Direction, Val};
use crate::cell::{Cell, low_bits, sign_extend};
use crate::layout::{Form, Scalar};
use crate::memory::Origin;
use crate::number::int::Sign;
use crate::stop::{Fault, Result};

/// The most elements of a memref that an allocation gives a defined default value.
const MOST_DEFAULT_ELEMENTS: u64 = 4096;

impl Compiler<'_> {
    pub(super) fn by_role(&mut self, op: Op) -> Result {
        let body = self.body;
        let regions = self.body.regions(op);
        let has_only = |named: usize| body.operands(op).len() == named;
        if body.has(op, Traits::CONSTANT | Traits::PURE) {
            return self.declared_constant(op);
        }
        match *body.role(op).ok_or_else(|| self.unsupported(op))? {
            RoleKind::Allocates { typed, default, .. } => {
                self.allocate_by_role(op, typed, default)?
            }
            RoleKind::Loads(address) => self
                .result(op)
                .and_then(|value| self.access_by_role(op, address, value, false))?,
            RoleKind::Stores { value, to } => self
                .single(op, value)
                .and_then(|value| self.access_by_role(op, to, value, true))?,
            RoleKind::Aliases { pointer } => {
                let pointer = self.single(op, pointer)?;
                for result in self.results(op)? {
                    self.assign(&[result], &[pointer])?;
                }
            }
            RoleKind::Marks { .. } => {}
            RoleKind::Field { path, pointer } => self.field_pointer(op, path, pointer)?,
            RoleKind::Undefined | RoleKind::Zero => self
                .result(op)
                .and_then(|value| self.default_value(body.kind(op), value))?,
            RoleKind::Branch { condition: None } => self.follow(body.edges(op)[0])?,
            RoleKind::Branch {
                condition: Some(condition),
            } => {
                let condition = self.condition(op, condition)?;
                self.with_edges(op, |this, labels| {
                    this.branch(condition, labels[0], labels[1]);
                    Ok(())
                })?;
            }
            RoleKind::Choice { condition } if self.takes_no_arguments(op) => match condition {
                Some(condition) if has_only(1) => {
                    let condition = self.condition(op, condition)?;
                    let labels = [self.label(), self.label()];
                    self.branch(condition, labels[0], labels[1]);
                    self.results(op)
                        .map(|results| self.alternatives(op, &labels, &results))?;
                }
                None if has_only(0) && regions.len() == 1 => self
                    .results(op)
                    .map(|results| self.inline(regions[0], &results))?,
                _ => return Err(self.unsupported(op)),
            },
            RoleKind::Loop {
                carried,
                counter: Some(counter),
            } => self.counted_loop(op, counter, Some(carried))?,
            RoleKind::Parallel {
                counter: Some(counter),
            } => self.counted_loop(op, counter, None)?,
            RoleKind::While { carried }
                if has_only(body.operands_at(op, carried).len()) && self.tests_first(op) =>
            {
                self.results(op)
                    .and_then(|results| self.while_loop(op, &results))?;
            }
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    /// An op with the trait `constant`, if its `value` is of the type of its result.
    fn declared_constant(&mut self, op: Op) -> Result {
        let result = self.result(op)?;
        if self
            .body
            .constant_of(self.body.result(op))
            .and_then(|value| self.cx.attr(value).ty())
            != Some(result.ty)
        {
            return Err(self.unsupported(op));
        }
        self.literal(op).map(|value| self.copy(result, value))
    }

    fn single(&mut self, op: Op, group: usize) -> Result<Val> {
        self.val(self.body.operands_at(op, group)[0])
    }

    fn condition(&mut self, op: Op, group: usize) -> Result<Val> {
        Some(self.single(op, group)?)
            .filter(|condition| condition.ty == Type::I1)
            .ok_or_else(|| self.unsupported(op))
    }

    fn pointer_of(&mut self, op: Op, group: usize) -> Result<Val> {
        let is_pointer =
            |value: &Val| value.cells == 1 && matches!(value.scalar, Some(Scalar::Pointer(_)));
        Some(self.single(op, group)?)
            .filter(is_pointer)
            .ok_or_else(|| self.unsupported(op))
    }

    fn takes_no_arguments(&self, op: Op) -> bool {
        let mut entries = self
            .body
            .regions(op)
            .iter()
            .filter_map(|&region| self.body.entry(region));
        entries.all(|entry| self.body.args(entry).is_empty())
    }

    /// Whether the first region is one block, which ends with an `i1` and then the values that it
    /// passes on.
    fn tests_first(&self, op: Op) -> bool {
        let body = self.body;
        let exit = body
            .entry_of(op, 0)
            .filter(|&block| body.next_block(block).is_none())
            .and_then(|block| body.last_op(block));
        exit.is_some_and(|exit| {
            body.types(body.operands(exit))
                .eq([Type::I1].into_iter().chain(body.types(body.results(op))))
        })
    }

    /// Gives a value what an op of this kind makes from nothing.
    fn default_value(&mut self, kind: OpKind, value: Val) -> Result {
        let cell = match (
            kind,
            self.cx
                .op_decl(kind)
                .and_then(|decl| decl.roles.first())
                .map(|role| &role.kind),
        ) {
            (llvm::MLIR_UNDEF, _) | (_, Some(RoleKind::Undefined)) => return self.undef(value),
            (llvm::MLIR_ZERO, _) | (_, Some(RoleKind::Zero)) => Cell::ZERO,
            (ub::POISON | llvm::MLIR_POISON, _) => Cell::POISON,
            _ => return Err(Fault::unsupported(format!("'{}'", self.cx.op_name(kind)))),
        };
        self.constant(value.ty, vec![cell; value.cells])
            .map(|constant| self.copy(value, constant))
    }

    /// A new slot, which holds its default value. One that is too large for a value starts
    /// unwritten.
    fn allocate_by_role(&mut self, op: Op, typed: Option<usize>, default: OpKind) -> Result {
        let result = self.result(op)?;
        if let kind @ TypeKind::MemRef { shape, element, .. } = self.cx.ty(result.ty) {
            let count = kind.element_count().ok_or_else(|| self.unsupported(op))?;
            self.allocate_memref(op, Origin::Stack)?;
            // Each element that is set takes an instruction, and one that is left unwritten is
            // undefined.
            let role = self.cx.op_decl(default).and_then(|decl| decl.roles.first());
            let is_undefined = matches!(default, ub::POISON | llvm::MLIR_POISON | llvm::MLIR_UNDEF)
                || role.is_some_and(|role| matches!(role.kind, RoleKind::Undefined));
            if count > 1 && is_undefined {
                return Ok(());
            } else if count > MOST_DEFAULT_ELEMENTS {
                return Err(self.unsupported(op));
            }
            let value = self.temporary(element)?;
            self.default_value(default, value)?;
            for position in 0..count as i64 {
                let mut rest = position;
                let mut indices = Vec::new();
                for &size in shape {
                    indices.push(self.index(rest % size)?);
                    rest /= size;
                }
                self.move_element(op, result, &indices, value, Direction::Write)?;
            }
            return Ok(());
        }
        let stated = || self.cx.as_type(self.body.attr_at(op, typed?)?);
        let ty = self
            .cx
            .pointee(result.ty)
            .or_else(stated)
            .filter(|_| result.cells == 1)
            .ok_or_else(|| self.unsupported(op))?;
        let request = self.stack_request(ty, None, result)?;
        self.step(move |cells, world| {
            world
                .allocate(request)
                .map(|pointer| cells[result.reg] = pointer)
        });
        if let Ok(value) = self.temporary(ty) {
            self.default_value(default, value)?;
            let access = self.access(ty)?;
            // It is no store of the program's, so it is not counted.
            self.step(move |cells, world| {
                access.store(&mut world.memory, cells[result.reg], &cells[value.reg..])
            });
        }
        Ok(())
    }

    fn access_by_role(
        &mut self,
        op: Op,
        Address { pointer, indices }: Address,
        value: Val,
        is_store: bool,
    ) -> Result {
        let indices = self.vals(indices.map_or(&[], |group| self.body.operands_at(op, group)))?;
        let memref = self.single(op, pointer)?;
        if matches!(self.layout(memref.ty)?.form, Form::MemRef { .. }) {
            return self.move_element(
                op,
                memref,
                &indices,
                value,
                if is_store {
                    Direction::Write
                } else {
                    Direction::Read
                },
            );
        } else if !indices.is_empty() {
            return Err(self.unsupported(op));
        }
        let access = self.access(value.ty)?;
        let pointer = self.pointer_of(op, pointer)?;
        match is_store {
            _ if access.layout.size == 0 => {}
            true => self.store(access, pointer, value),
            false => self.load(access, pointer, value),
        }
        Ok(())
    }

    fn field_pointer(&mut self, op: Op, path: Part, pointer: usize) -> Result {
        let base = self.pointer_of(op, pointer)?;
        let result = self.result(op)?;
        let indices = match path {
            Part::Operand(group) => self.vals(self.body.operands_at(op, group))?,
            Part::Attr(index) | Part::Result(index) => {
                let attr = self.body.attr_at(op, index);
                let numbers = attr
                    .and_then(|attr| self.cx.as_int(attr))
                    .map_or_else(|| self.ints(attr), |one| vec![one]);
                numbers
                    .into_iter()
                    .map(|number| self.index(number))
                    .collect::<Result<_>>()?
            }
        };
        let is_plain = result.cells == 1 && indices.iter().all(|index| index.cells == 1);
        let whole = self.layout(
            self.cx
                .pointee(base.ty)
                .filter(|_| is_plain)
                .ok_or_else(|| self.unsupported(op))?,
        )?;
        self.step(move |cells, world| {
            let mut pointer = cells[base.reg];
            let mut layout = whole.clone();
            for index in &indices {
                let index = sign_extend(
                    world.settle(cells[index.reg], "an index is")?,
                    index.width(),
                );
                let member = layout.member(index as u64);
                let member = member.ok_or_else(|| {
                    Fault::undefined(format!("out of bounds: there is no member {index}"))
                })?;
                (pointer, layout) = (pointer.offset(member.offset), member.layout);
            }
            cells[result.reg] = pointer;
            Ok(())
        });
        Ok(())
    }

    /// A loop that has nothing but its bounds and what it carries. A parallel one runs in order.
    fn counted_loop(&mut self, op: Op, counter: Counter, carried: Option<usize>) -> Result {
        let initial = self.vals(carried.map_or(&[], |group| self.body.operands_at(op, group)))?;
        let lower = self.single(op, counter.lower)?;
        let upper = self.single(op, counter.upper)?;
        let step = self.single(op, counter.step)?;
        let (_, arguments) = self.entry(op, 0)?;
        let results = self.results(op)?;
        let is_plain = self.body.operands(op).len() == initial.len() + 3
            && (arguments.len(), results.len()) == (initial.len() + 1, initial.len())
            && matches!(
                self.layout(lower.ty)?.form,
                Form::Scalar(Scalar::Int(..=64))
            )
            && [upper, step, arguments[0]]
                .iter()
                .all(|value| value.ty == lower.ty);
        let bounds = Bounds {
            lower,
            upper,
            step,
            sign: Sign::Signed,
        };
        if !is_plain {
            return Err(self.unsupported(op));
        } else if !counter.is_inclusive {
            return self.carrying_loop(op, bounds, &initial, &results);
        }
        let more = self.temporary(Type::I1)?;
        let start = self.label();
        let done = self.label();
        self.assign(&arguments[1..], &initial)?;
        self.count_through(arguments[0], bounds, more, true);
        self.branch(more, start, done);
        self.bind(start);
        self.inline(self.body.regions(op)[0], &arguments[1..]);
        self.count_through(arguments[0], bounds, more, false);
        self.branch(more, start, done);
        self.bind(done);
        self.assign(&results, &arguments[1..])
    }

    /// Gives a variable its first or next value, and says whether that has not yet passed the
    /// bound, up or down.
    fn count_through(
        &mut self,
        variable: Val,
        Bounds {
            lower, upper, step, ..
        }: Bounds,
        more: Val,
        is_first: bool,
    ) {
        let width = variable.width();
        self.step(move |cells, world| {
            let mut number = |value: Val| {
                world
                    .settle(cells[value.reg], "a loop's bound or step is")
                    .map(|bits| i128::from(sign_extend(bits, width)))
            };
            let upper = number(upper)?;
            let step = number(step)?;
            let value = if is_first {
                number(lower)?
            } else {
                number(variable)? + step
            };
            if step == 0 {
                return Err(Fault::undefined("a loop's step is 0"));
            }
            cells[more.reg] = Cell::new(
                if step > 0 {
                    value <= upper
                } else {
                    value >= upper
                }
                .into(),
            );
            cells[variable.reg] = Cell::new(value as u64 & low_bits(width));
            Ok(())
        });
    }
}
