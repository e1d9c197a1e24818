//! What a variable or an alias is defined as.
//!
//! The dialect builds a struct or an array in a region, a member at a time. LLVM IR lists the
//! members.
//!
//! ```text
//! %0 = llvm.mlir.undef : !llvm.struct<(i32, ptr)>
//! %1 = llvm.insertvalue %seven, %0[0]                 =>   { i32 7, ptr undef }
//! llvm.return %1
//! ```

use inreg_base::recurse;
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, DataLayout, Linkage, LlvmType};
use inreg_ir::{Attr, AttrKind, Location, NewOp, Op, Point, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::constants::flatten;
use super::{Origin, Result, Translator};
use crate::module::{detached_constant, is_inline};

/// An array of numbers that has at least this many bytes is written as a string of them. That is
/// several times shorter than a list, and far quicker to write and for LLVM to read.
const FEWEST_RAW_BYTES: u64 = 4096;

/// What LLVM aligns a large variable to if it states no alignment.
const LARGE_ALIGNMENT: u64 = 16;

/// A constant, or the members of one that is being built.
enum Tree {
    Whole(Value),
    Members(Type, Vec<Tree>),
}

/// The constant for each value of an initializer's region so far.
type Folded = FxHashMap<Value, Value>;

impl Translator<'_, '_> {
    /// Translates the `value` or the region of a variable or an alias.
    pub(super) fn initializer(&mut self, item: Op) -> Result {
        if let Some(block) = self.body.entry_of(item, 0) {
            let exit = self
                .body
                .last_op(block)
                .ok_or_else(|| self.not_llvm(item))?;
            if let &[returned] = self.body.operands(exit) {
                let constant = self.fold(returned, &mut Folded::default())?;
                self.body.operands_mut(exit)[0] = constant;
            }
            while let Some(op) = self.body.previous_op(exit) {
                self.body.remove(op);
            }
            self.set_location(exit, None);
            return Ok(());
        }
        let ty = self.body.type_attr(item, llvm::MlirGlobalOp::GLOBAL_TYPE);
        let Some(ty) = ty.filter(|_| self.body.kind(item) == llvm::MLIR_GLOBAL) else {
            return Ok(());
        };
        let linkage = crate::keys::case(
            self.cx,
            self.body.attrs(item),
            self.cx.name(llvm::FuncOp::LINKAGE),
        );
        let constant = match (self.body.attr(item, llvm::MlirGlobalOp::VALUE), linkage) {
            (_, Some(Linkage::ExternWeak)) if self.origin == Origin::Dialect => {
                self.take(item, llvm::MlirGlobalOp::VALUE);
                return Ok(());
            }
            (Some(value), _)
                if self.is_settled(ty, value) || self.store_as_bytes(item, ty, value)? =>
            {
                return Ok(());
            }
            (Some(value), _) => self.literal(item, ty, value)?,
            (None, Some(Linkage::External | Linkage::ExternWeak) | None) => return Ok(()),
            (None, Some(Linkage::Common)) => self.leaf(llvm::MLIR_ZERO, ty),
            (None, _) => self.leaf(llvm::MLIR_UNDEF, ty),
        };
        self.take(item, llvm::MlirGlobalOp::VALUE);
        self.define_as(item, constant);
        Ok(())
    }

    /// Gives a variable whose region is empty a constant.
    pub(super) fn define_as(&mut self, variable: Op, constant: Value) {
        let body = &mut *self.body;
        let block = body.new_block();
        body.append_block(body.regions(variable)[0], block);
        let parts = NewOp {
            location: Location {
                attr: None,
                ..body.location(variable)
            },
            operands: &[constant],
            ..NewOp::default()
        };
        let exit = body.create(llvm::RETURN, parts);
        body.insert(Point::End(block), exit);
    }

    /// Makes a large array of numbers an array of bytes, if memory holds it just as the attribute
    /// does. The data is not copied.
    ///
    /// ```text
    /// llvm.mlir.global @w(dense_resource<w> : tensor<4096xf32>)   =>   @w = global [16384 x i8] c"...", align 16
    /// ```
    fn store_as_bytes(&mut self, variable: Op, ty: Type, value: Attr) -> Result<bool> {
        let cx = self.cx;
        let (shaped, blob) = match cx.attr(value) {
            AttrKind::Dense { ty, .. } => (ty, None),
            AttrKind::DenseResource { ty, key } => (ty, self.resources.blob(cx.bytes(key))),
            _ => return Ok(false),
        };
        let (leaf, count) = flatten(cx, ty);
        let length = cx
            .ty(shaped)
            .element_count()
            .zip(cx.dense_stride(cx.element_or_self(shaped)));
        let length = length.map_or(0, |(count, stride)| count.saturating_mul(stride as u64));
        if leaf == Type::I8
            && count == length
            && self.origin == Origin::LlvmIr
            && !self.is_nested(ty)
        {
            return Ok(true);
        }
        let layout = DataLayout::of(self.body, variable);
        let part = match cx.ty(cx.element_or_self(shaped)) {
            TypeKind::Complex(part) => part,
            _ => cx.element_or_self(shaped),
        };
        let number = LlvmType::of(cx, leaf).member(0).unwrap_or(leaf);
        let width = cx.ty(part).bit_width();
        let is_same_in_memory = matches!(width, Some(8 | 16 | 32 | 64))
            && (number == part || cx.int_width(number) == width)
            && layout.alloc_size(ty) == Some(length)
            && (width == Some(8) || !layout.is_big_endian());
        let global = llvm::MlirGlobalOp::new(self.body, variable);
        // The linker joins arrays that have this linkage, so their elements must stay.
        if length < FEWEST_RAW_BYTES || !is_same_in_memory || global.linkage() == Linkage::Appending
        {
            return Ok(false);
        }
        let needed = layout
            .abi_align(ty)
            .unwrap_or(1)
            .max(width.map_or(1, |bits| bits / 8).into());
        let usual = if global.section().is_some() {
            1
        } else {
            LARGE_ALIGNMENT
        };
        let alignment = needed
            .max(usual)
            .max(blob.map_or(1, |blob| blob.alignment.into()));
        let alignment = global.alignment().unwrap_or(alignment as i64);

        let (_, data) = self.elements(variable, value)?;
        if data.iter().all(|&byte| byte == 0) {
            return Ok(false);
        }
        if (data.len() as u64) < length {
            self.spend(variable, count)?;
        }
        let bytes = LlvmType::Array {
            count: length,
            element: Type::I8,
        };
        self.set(
            variable,
            llvm::MlirGlobalOp::GLOBAL_TYPE,
            cx.type_attr(bytes.intern(cx)),
        );
        self.set(
            variable,
            llvm::MlirGlobalOp::ALIGNMENT,
            cx.int_attr(Type::I64, alignment),
        );
        Ok(true)
    }

    fn is_nested(&self, ty: Type) -> bool {
        !matches!(
            LlvmType::of(self.cx, ty),
            LlvmType::Array {
                element: Type::I8,
                ..
            }
        )
    }

    /// The constant for a value of an initializer's region.
    fn fold(&mut self, value: Value, folded: &mut Folded) -> Result<Value> {
        let op = self.body.defining_op(value);
        let Some(op) = op.filter(|&op| self.body.block_of(op).is_some()) else {
            return Ok(value);
        };
        if let Some(&known) = folded.get(&value) {
            return Ok(known);
        }
        let ty = self.body.ty(value);
        let kind = self.body.kind(op);
        let constant = match (kind, self.body.constant_of(value)) {
            (_, Some(literal)) => self.literal(op, ty, literal)?,
            (llvm::INSERTVALUE, _) => self.fold_insertions(op, folded)?,
            _ if is_inline(kind) || is_expression(kind) => {
                let mut operands = self.body.operands(op).to_vec();
                for operand in &mut operands {
                    *operand = recurse(|| self.fold(*operand, folded))?;
                }
                let attrs = self.body.attrs(op).to_vec();
                detached_constant(self.body, kind, ty, &operands, &attrs)
            }
            _ => {
                let name = self.body.op_name(op);
                return Err(self.error(
                    op,
                    format!("'{name}' is not a constant expression in LLVM IR"),
                ));
            }
        };
        folded.insert(value, constant);
        Ok(constant)
    }

    /// The aggregate that a chain of insertions gives. A chain is as long as its array, so it is
    /// followed in a loop, and only its end becomes a constant.
    fn fold_insertions(&mut self, last: Op, folded: &mut Folded) -> Result<Value> {
        let body = &*self.body;
        let earlier = |&op: &Op| {
            let op = body.defining_op(llvm::InsertvalueOp::new(body, op).container())?;
            (body.kind(op) == llvm::INSERTVALUE && body.block_of(op).is_some()).then_some(op)
        };
        let chain = Vec::from_iter(std::iter::successors(Some(last), earlier));
        let start = llvm::InsertvalueOp::new(body, chain[chain.len() - 1]).container();
        let mut root = Tree::Whole(recurse(|| self.fold(start, folded))?);
        for &op in chain.iter().rev() {
            let insertion = llvm::InsertvalueOp::new(self.body, op);
            let (inserted, position) = (insertion.value(), insertion.position());
            let mut tree = &mut root;
            for index in position {
                if let Tree::Whole(whole) = *tree {
                    let members = self.members(op, whole)?.into_iter().map(Tree::Whole);
                    *tree = Tree::Members(self.body.ty(whole), members.collect());
                }
                let Tree::Members(_, members) = tree else {
                    unreachable!("it was just taken apart")
                };
                tree = members
                    .get_mut(index as usize)
                    .ok_or_else(|| self.not_llvm(op))?;
            }
            *tree = Tree::Whole(recurse(|| self.fold(inserted, folded))?);
        }
        Ok(self.join(root))
    }

    /// The members of a constant struct or array.
    fn members(&mut self, user: Op, constant: Value) -> Result<Vec<Value>> {
        let ty = self.body.ty(constant);
        let op = self
            .body
            .defining_op(constant)
            .ok_or_else(|| self.not_llvm(user))?;
        let members = match (self.body.kind(op), LlvmType::of(self.cx, ty)) {
            (ll::AGGREGATE, _) => Some(self.body.operands(op).to_vec()),
            (llvm::MLIR_CONSTANT, _) => {
                let value = self.body.constant_of(constant);
                value.and_then(|value| self.row_members(ty, value))
            }
            (kind @ (llvm::MLIR_UNDEF | llvm::MLIR_POISON | llvm::MLIR_ZERO), view) => match view {
                LlvmType::Array { count, element } => {
                    self.spend(user, count)?;
                    Some(vec![self.leaf(kind, element); count as usize])
                }
                LlvmType::Struct { fields, .. } => {
                    Some(fields.iter().map(|&field| self.leaf(kind, field)).collect())
                }
                _ => None,
            },
            _ => None,
        };
        members.ok_or_else(|| self.not_llvm(user))
    }

    fn join(&mut self, tree: Tree) -> Value {
        match tree {
            Tree::Whole(value) => value,
            Tree::Members(ty, members) => {
                let members = members
                    .into_iter()
                    .map(|member| recurse(|| self.join(member)));
                let members = Vec::from_iter(members);
                detached_constant(self.body, ll::AGGREGATE, ty, &members, &[])
            }
        }
    }
}

/// Whether LLVM still has a constant expression for an instruction.
fn is_expression(kind: inreg_ir::OpKind) -> bool {
    use llvm::*;
    matches!(
        kind,
        ADD | SUB | XOR | TRUNC | PTRTOINT | INTTOPTR | BITCAST | ADDRSPACECAST
    ) || matches!(
        kind,
        GETELEMENTPTR | EXTRACTELEMENT | INSERTELEMENT | SHUFFLEVECTOR
    )
}
