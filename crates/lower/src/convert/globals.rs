//! `memref.global` becomes an `llvm.mlir.global` of nested arrays.

use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_dialects::memref::{self, MemRef};
use inreg_ir::{Attr, AttrKind, Point, Type, TypeKind};
use inreg_rewrite::Rewrite;
use inreg_rewrite::helpers::*;

use super::site::Site;
use crate::Lowered;

impl Site<'_, '_> {
    /// `memref.get_global`
    pub(super) fn global_memref(&mut self) -> Lowered<Rewrite> {
        let (_, pointer) = self.result_memref()?;
        let name = memref::GetGlobalOp::new(self.body, self.op).name();
        let sizes = self.result_sizes(&[]);
        let address = llvm::MlirAddressofOp::build(self, name).value(pointer);
        let descriptor = self.dense(address, address, sizes);
        self.finish_with(&descriptor)
    }

    /// `memref.global`
    pub(super) fn global(&mut self) -> Lowered {
        let cx = self.cx();
        let old = memref::GlobalOp::new(self.body, self.op);
        self.converted(old.ty())?;
        let memref = MemRef::of(cx, old.ty()).expect("it is declared to be a memref");
        let element = self.element_of(old.ty())?;
        if !memref.has_identity_layout(cx) {
            return Err(self.error("its layout is not the identity"));
        }
        let array = |element, &count| {
            LlvmType::Array {
                count: count as u64,
                element,
            }
            .intern(cx)
        };
        let ty = memref.shape.iter().rev().fold(element, array);
        let initial = old.initial_value();
        let value = match initial.map(|initial| (initial, cx.attr(initial))) {
            None | Some((_, AttrKind::Unit)) => None,
            Some((_, AttrKind::Dense { data, .. }))
                if memref.shape.is_empty() && cx.ty(element).bit_width().is_some() =>
            {
                Some(self.number_attr(element, data))
            }
            Some((initial, _)) => Some(self.signless_elements(initial, element)),
        };
        let linkage = match old.sym_visibility().map(|word| cx.bytes(word)) {
            Some(b"private") if initial.is_some() => Linkage::Private,
            _ => Linkage::External,
        };
        let alignment = old
            .alignment()
            .unwrap_or_else(|| self.natural_alignment(element));
        let space = memref.space.and_then(|space| cx.as_int(space));
        let name = old.sym_name();
        let is_constant = old.constant();
        let old = old.op;

        let initializer = self.body.new_region();
        // Without a value or an initializer, it would be only a declaration.
        if initial == Some(Attr::UNIT) {
            let block = self.append_block(initializer, &[]);
            let e = &mut self.at(Point::End(block));
            let unwritten = llvm::MlirUndefOp::build(e).value(ty);
            llvm::ReturnOp::build(e).arg(unwritten).build(&[]);
        }
        let global = llvm::MlirGlobalOp::build(self, name, linkage, ty)
            .constant(is_constant)
            .with_value(value)
            .alignment(alignment)
            .addr_space(space.unwrap_or(0))
            .region(initializer)
            .build(&[]);
        self.conversion.declarations.add(self.emitter.body, global);
        self.body.remove(old);
        Ok(())
    }

    /// A `dense<...>` of numbers with the same bits and shape, whose elements have the converted
    /// type `element`.
    pub(super) fn signless_elements(&self, elements: Attr, element: Type) -> Attr {
        let cx = self.cx();
        match cx.attr(elements) {
            AttrKind::Dense { ty, data }
                if !matches!(cx.ty(cx.element_or_self(ty)), TypeKind::Complex(_)) =>
            {
                cx.intern_attr(AttrKind::Dense {
                    ty: cx.with_element(ty, element),
                    data,
                })
            }
            _ => elements,
        }
    }

    /// The number of the converted type `ty` that has these bytes in a `dense<...>`.
    pub(super) fn number_attr(&self, ty: Type, bytes: &[u8]) -> Attr {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u128::from(byte))
        };
        if self.is_float(ty) {
            return self.cx().float_attr(ty, word(bytes));
        }
        self.cx().int_attr_from_words(
            ty,
            &bytes
                .chunks(8)
                .map(|bytes| word(bytes) as u64)
                .collect::<Vec<_>>(),
        )
    }
}
