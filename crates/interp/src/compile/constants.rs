//! Constants, and the initializers of globals.
//!
//! An initializer is compiled to stores of its parts, so a large aggregate never has to fit in a
//! frame.

use inreg_base::recurse;
use inreg_dialects::{arith, index, ll, llvm, memref, ub};
use inreg_ir::{Attr, AttrKind, Context, Op, Traits, Type, TypeKind, Value};

use super::{Compiler, Val};
use crate::cell::{Cell, cells_for, low_bits, normalize};
use crate::code::Function;
use crate::layout::{Form, Layout, Member, Scalar};
use crate::memory::DEFAULT_ALIGN;
use crate::number::float;
use crate::program::{Global, Linkage, Program};
use crate::stop::{Fault, Result};
use crate::view::View;

/// The numbers of a dense attribute or the bytes of a string, as an endless row of cells.
pub(super) struct Elements {
    data: Vec<u8>,
    width: u32,
}

impl Elements {
    pub(super) fn of(cx: &Context, attr: Attr) -> Option<Self> {
        let (element, data) = match cx.attr(attr) {
            AttrKind::String(data) => (Type::I8, data),
            AttrKind::Dense { ty, data } => (cx.element_or_self(ty), data),
            AttrKind::DenseArray { element, data } => (element, data),
            _ => return None,
        };
        let number = if let TypeKind::Complex(part) = cx.ty(element) {
            part
        } else {
            element
        };
        Some(Self {
            data: data.into(),
            width: cx.ty(number).bit_width().filter(|&width| width > 0)?,
        })
    }

    /// `count` cells from `start` on. A splat repeats.
    pub(super) fn cells(&self, start: usize, count: usize) -> impl Iterator<Item = Cell> {
        let size = self.width.div_ceil(8) as usize;
        let cells = cells_for(self.width);
        (start..start + count).map(move |index| {
            let number = self
                .data
                .chunks(size)
                .nth(index / cells % (self.data.len() / size).max(1))
                .unwrap_or_default();
            let word = number.chunks(8).nth(index % cells).unwrap_or_default();
            let bits = word
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Cell::new(bits & low_bits(self.width - 64 * (index % cells) as u32))
        })
    }
}

pub(crate) fn global(program: &Program<'_>, op: Op) -> Result<Global> {
    let mut compiler = Compiler::new(program, op);
    let body = program.body;
    let cx = program.body.cx();
    let space = body
        .int_attr(op, llvm::MlirGlobalOp::ADDR_SPACE)
        .unwrap_or(0) as u32;
    let pointer = compiler.temporary(
        llvm::LlvmType::Pointer {
            space,
            pointee: None,
        }
        .intern(cx),
    )?;
    compiler.function.parameters = compiler.places(&[pointer])?;
    let ty = program.global_type(op).expect("a global has a type");
    let (size, is_defined) = if body.kind(op) == memref::GLOBAL {
        (
            compiler.initialize_memref(
                pointer,
                ty,
                body.attr(op, memref::GlobalOp::INITIAL_VALUE),
            )?,
            body.attr(op, memref::GlobalOp::INITIAL_VALUE).is_some(),
        )
    } else {
        let returned = body
            .entry_of(op, 0)
            .and_then(|block| body.operands(body.last_op(block)?).first());
        match (body.attr(op, llvm::MlirGlobalOp::VALUE), returned) {
            (None, None) => (
                program.layouts.target.alloc_size(ty).unwrap_or(0),
                program.linkage(op) != Linkage::External,
            ),
            (attr, returned) => {
                let layout = compiler.layout(ty)?;
                // Padding is zero in an object file.
                compiler.fill(pointer, 0, layout.stride, Cell::ZERO);
                attr.map_or(Ok(()), |attr| {
                    compiler.store_attr(pointer, 0, &layout, attr)
                })?;
                returned.map_or(Ok(()), |&value| compiler.store_constant(pointer, 0, value))?;
                (layout.stride, true)
            }
        }
    };
    compiler.return_with(&[])?;
    let align = body
        .int_attr(op, llvm::MlirGlobalOp::ALIGNMENT)
        .map(|align| align as u64);
    Ok(Global {
        size,
        align: align.unwrap_or_else(|| {
            program
                .layouts
                .target
                .abi_align(ty)
                .unwrap_or(1)
                .max(DEFAULT_ALIGN)
        }),
        address_bits: pointer.width(),
        is_constant: body.attr(op, llvm::MlirGlobalOp::CONSTANT).is_some(),
        initializer: is_defined.then(|| compiler.finish()),
    })
}

pub(crate) fn alias(program: &Program<'_>, op: Op) -> Result<Function> {
    let mut compiler = Compiler::new(program, op);
    let last = program
        .body
        .entry_of(op, 0)
        .and_then(|block| program.body.last_op(block));
    match last
        .map(|last| compiler.operands(last))
        .transpose()?
        .as_deref()
    {
        Some(&[address]) if address.cells == 1 => {
            compiler.return_with(&[address]).map(|()| compiler.finish())
        }
        _ => Err(compiler.unsupported(op)),
    }
}

impl Compiler<'_> {
    /// Whether an op's result can be put in the frame before the function starts.
    pub(super) fn is_literal(&self, op: Op) -> bool {
        matches!(
            self.body.kind(op),
            arith::CONSTANT
                | index::CONSTANT
                | index::BOOL_CONSTANT
                | ub::POISON
                | llvm::MLIR_CONSTANT
                | llvm::MLIR_ZERO
                | llvm::MLIR_POISON
        ) && !(self.body.kind(op) == arith::CONSTANT && self.is_tensor(self.body.result(op)))
    }

    /// Whether nothing has computed an op yet: it is a constant of LLVM IR, or new to an
    /// initializer.
    pub(super) fn is_computed_on_use(&self, op: Op) -> bool {
        if self.body.has(self.owner, Traits::FUNCTION) {
            return self.body.block_of(op).is_none();
        }
        !self.values.contains_key(&self.body.result(op))
    }

    pub(super) fn literal(&mut self, op: Op) -> Result<Val> {
        let key @ (kind, ty, attr) = (
            self.body.kind(op),
            self.body.ty(self.body.result(op)),
            self.body.attr(op, llvm::MlirConstantOp::VALUE),
        );
        if let Some(&known) = self.literals.get(&key) {
            return Ok(known);
        }
        let value = self.temporary(ty)?;
        let layout = self.layout(ty)?;
        let cells = match (kind, attr) {
            (ub::POISON | llvm::MLIR_POISON, _) => vec![Cell::POISON; value.cells],
            (_, None) => vec![Cell::ZERO; value.cells],
            (_, Some(attr)) => self.attr_cells(attr, &layout)?,
        };
        self.function.constants.extend(value.range().zip(cells));
        Ok(*self.literals.entry(key).or_insert(value))
    }

    /// A constant with these cells, and zeros after them.
    pub(super) fn constant(
        &mut self,
        ty: Type,
        cells: impl IntoIterator<Item = Cell>,
    ) -> Result<Val> {
        let value = self.temporary(ty)?;
        self.function.constants.extend(
            value
                .range()
                .zip(cells.into_iter().chain(std::iter::repeat(Cell::ZERO))),
        );
        Ok(value)
    }

    /// A constant of an integer type, or of `index`.
    pub(super) fn integer(&mut self, ty: Type, number: i64) -> Result<Val> {
        let attr = self.cx.int_attr(ty, number);
        let key = (arith::CONSTANT, ty, Some(attr));
        if let Some(&known) = self.literals.get(&key) {
            return Ok(known);
        }
        let value = self.constant(ty, self.attr_cells(attr, &*self.layout(ty)?)?)?;
        Ok(*self.literals.entry(key).or_insert(value))
    }

    pub(super) fn index(&mut self, number: i64) -> Result<Val> {
        self.integer(Type::INDEX, number)
    }

    pub(super) fn attr_cells(&self, attr: Attr, layout: &Layout) -> Result<Vec<Cell>> {
        let attr = self.program.with_elements(attr)?;
        let unsupported = || {
            Fault::unsupported(format!(
                "this kind of constant of type {}",
                self.cx.show_type(layout.ty)
            ))
        };
        let number = |words: &[u64], rest: u64, scalar: Scalar| {
            let mut cells = Vec::from_iter(
                (0..scalar.cells()).map(|n| Cell::new(words.get(n).copied().unwrap_or(rest))),
            );
            normalize(&mut cells, scalar.width());
            cells.repeat(layout.cells / scalar.cells())
        };
        Ok(match (self.cx.attr(attr), layout.scalar()) {
            (AttrKind::Int { ty, value }, Some(scalar @ Scalar::Int(_))) => {
                // The result may be wider than the attribute. `true` and unsigned numbers are then
                // extended with zeros.
                match self.cx.ty(ty) {
                    TypeKind::Integer {
                        width: width @ 1, ..
                    }
                    | TypeKind::Integer {
                        width: width @ 1..=64,
                        signedness: inreg_ir::Signedness::Unsigned,
                    } => number(&[value as u64 & (u64::MAX >> (64 - width))], 0, scalar),
                    _ => number(&[value as u64], (value >> 63) as u64, scalar),
                }
            }
            (AttrKind::WideInt { words, .. }, Some(scalar @ Scalar::Int(_))) => {
                number(words, 0, scalar)
            }
            (
                AttrKind::Float {
                    ty,
                    bits: [low, high],
                },
                Some(scalar),
            ) => {
                let mut bits = u128::from(high) << 64 | u128::from(low);
                if let (TypeKind::Float(from), Scalar::Float(to)) = (self.cx.ty(ty), scalar)
                    && from != to
                {
                    bits = float::convert(from, bits, to, rustc_apfloat::Round::NearestTiesToEven)?;
                }
                number(&[bits as u64, (bits >> 64) as u64], 0, scalar)
            }
            (
                AttrKind::Dialect {
                    schema: llvm::attrs::ZERO,
                    ..
                },
                _,
            ) => vec![Cell::ZERO; layout.cells],
            (AttrKind::Array(items), None) if layout.member(items.len() as u64).is_none() => {
                let part = |(&item, index)| {
                    self.attr_cells(item, &layout.member(index).ok_or_else(unsupported)?.layout)
                };
                let cells = items
                    .iter()
                    .zip(0..)
                    .map(part)
                    .collect::<Result<Vec<_>>>()?
                    .concat();
                Some(cells)
                    .filter(|cells| cells.len() == layout.cells)
                    .ok_or_else(unsupported)?
            }
            _ => {
                let fits = |elements: &Elements| {
                    layout
                        .scalars()
                        .iter()
                        .all(|(_, scalar)| scalar.width() == elements.width)
                };
                Elements::of(self.cx, attr)
                    .filter(fits)
                    .ok_or_else(unsupported)?
                    .cells(0, layout.cells)
                    .collect()
            }
        })
    }

    /// Fills a `memref.global` and returns its size.
    fn initialize_memref(&mut self, pointer: Val, ty: Type, value: Option<Attr>) -> Result<u64> {
        let view = View::of_type(self.cx, ty)?;
        let element = self.layout(self.cx.element_or_self(ty))?;
        if view
            .numbers()
            .ne(View::dense(Cell::ZERO, view.sizes.clone()).numbers())
        {
            return Err(Fault::unsupported("a global memref with a layout"));
        }
        if let Some(value) = value.filter(|&value| value != Attr::UNIT) {
            self.store_elements(pointer, 0, element.ty, view.count(), value)?;
        }
        Ok(view.count().saturating_mul(element.stride))
    }

    fn fill(&mut self, pointer: Val, offset: u64, size: u64, byte: Cell) {
        self.step(move |cells, world| {
            world
                .memory
                .fill(cells[pointer.reg].offset(offset), byte, size)
        });
    }

    /// Stores `count` values of a type from a dense attribute or a string.
    pub(super) fn store_elements(
        &mut self,
        pointer: Val,
        offset: u64,
        ty: Type,
        count: u64,
        attr: Attr,
    ) -> Result {
        let unsupported = || Fault::unsupported("this kind of constant");
        let access = self.access(ty)?;
        let attr = self.program.with_elements(attr)?;
        let elements = Elements::of(self.cx, attr).ok_or_else(unsupported)?;
        let value = self.temporary(ty)?;
        self.step(move |cells, world| {
            (0..count).try_for_each(|index| {
                let numbers = elements.cells(index as usize * value.cells, value.cells);
                cells[value.range()]
                    .iter_mut()
                    .zip(numbers)
                    .for_each(|(cell, number)| *cell = number);
                let address = cells[pointer.reg].offset(offset + index * access.layout.stride);
                access.store(&mut world.memory, address, &cells[value.range()])
            })
        });
        Ok(())
    }

    fn store_attr(&mut self, pointer: Val, offset: u64, layout: &Layout, attr: Attr) -> Result {
        match (self.cx.attr(attr), &layout.form) {
            (
                AttrKind::Dialect {
                    schema: llvm::attrs::ZERO,
                    ..
                },
                _,
            ) => self.fill(pointer, offset, layout.size, Cell::ZERO),
            (
                AttrKind::Dense { .. } | AttrKind::DenseResource { .. } | AttrKind::String(_),
                Form::Array { .. },
            ) => {
                let mut innermost = layout;
                let mut total = 1u64;
                while let Form::Array { element, count } = &innermost.form {
                    (innermost, total) = (element, total.saturating_mul(*count));
                }
                self.store_elements(
                    pointer,
                    offset,
                    innermost.ty,
                    if innermost.size == 0 { 0 } else { total },
                    attr,
                )?;
            }
            _ => {
                let value = self.temporary(layout.ty)?;
                self.function
                    .constants
                    .extend(value.range().zip(self.attr_cells(attr, layout)?));
                self.store_at(pointer, offset, value)?;
            }
        }
        Ok(())
    }

    /// Stores the value of a constant expression.
    fn store_constant(&mut self, pointer: Val, offset: u64, mut value: Value) -> Result {
        let layout = self.layout(self.body.ty(value))?;
        let mut inserts = Vec::new();
        while let Some(op) = self
            .body
            .defining_op(value)
            .filter(|&op| self.body.kind(op) == llvm::INSERTVALUE)
        {
            inserts.push(op);
            value = llvm::InsertvalueOp::new(self.body, op).container();
        }
        let op = self
            .body
            .defining_op(value)
            .ok_or_else(|| self.unsupported(self.owner))?;
        match (
            self.body.kind(op),
            self.body.attr(op, llvm::MlirConstantOp::VALUE),
        ) {
            // An object file has zeros there too.
            (llvm::MLIR_ZERO | llvm::MLIR_UNDEF | llvm::MLIR_POISON, _) => {
                self.fill(pointer, offset, layout.size, Cell::ZERO)
            }
            (llvm::MLIR_CONSTANT, Some(attr)) => self.store_attr(pointer, offset, &layout, attr)?,
            (ll::AGGREGATE, _) if layout.scalar().is_none() => {
                for (&element, member) in self
                    .body
                    .operands(op)
                    .iter()
                    .zip((0..).map_while(|index| layout.member(index)))
                {
                    recurse(|| self.store_constant(pointer, offset + member.offset, element))?;
                }
            }
            _ => self
                .val(value)
                .and_then(|value| self.store_at(pointer, offset, value))?,
        }
        inserts.into_iter().rev().try_for_each(|op| {
            let Member { offset: inner, .. } = self.member(op, layout.ty)?;
            recurse(|| {
                self.store_constant(
                    pointer,
                    offset + inner,
                    llvm::InsertvalueOp::new(self.body, op).value(),
                )
            })
        })
    }

    fn store_at(&mut self, pointer: Val, offset: u64, value: Val) -> Result {
        let access = self.access(value.ty)?;
        self.step(move |cells, world| {
            access.store(
                &mut world.memory,
                cells[pointer.reg].offset(offset),
                &cells[value.range()],
            )
        });
        Ok(())
    }
}
