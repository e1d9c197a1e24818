//! The encodings of the builtin types.

use inreg_ir::{AffineKind, Attr, Type, TypeKind};

use super::bytes::Put;
use super::tables::Tables;
use crate::encoding::{FLOATS, SIGNEDNESS, ty as code};

impl Tables<'_> {
    /// Encodes a type, unless it is stored as text.
    pub(super) fn encode_type(&mut self, ty: Type, out: &mut Vec<u8>) -> Option<()> {
        match self.cx.ty(ty) {
            TypeKind::Integer { width, signedness } => {
                let low_bits = SIGNEDNESS.iter().position(|&each| each == signedness)?;
                out.varint(code::INTEGER);
                out.varint(u64::from(width) << 2 | low_bits as u64);
            }
            TypeKind::Index => out.varint(code::INDEX),
            TypeKind::None => out.varint(code::NONE),
            TypeKind::Float(kind) => out.varint(FLOATS.iter().find(|float| float.1 == kind)?.0),
            TypeKind::Complex(part) => {
                out.varint(code::COMPLEX);
                self.put_type(part, out);
            }
            TypeKind::Tuple(types) => {
                out.varint(code::TUPLE);
                self.put_types(types, out);
            }
            TypeKind::Function { inputs, results } => {
                out.varint(code::FUNCTION);
                self.put_types(inputs, out);
                self.put_types(results, out);
            }
            TypeKind::Vector {
                shape,
                scalable,
                element,
            } => {
                if scalable == 0 {
                    out.varint(code::VECTOR);
                } else {
                    out.varint(code::SCALABLE_VECTOR);
                    out.count(shape.len());
                    out.extend((0..shape.len()).map(|bit| (scalable >> bit & 1) as u8));
                }
                self.shaped(shape, element, out);
            }
            TypeKind::Tensor {
                shape,
                element,
                encoding,
            } => {
                self.code_with(encoding, [code::TENSOR, code::ENCODED_TENSOR], out);
                self.shaped(shape, element, out);
            }
            TypeKind::UnrankedTensor { element } => {
                out.varint(code::UNRANKED_TENSOR);
                self.put_type(element, out);
            }
            TypeKind::MemRef {
                shape,
                element,
                layout,
                space,
            } => {
                self.code_with(space, [code::MEMREF, code::MEMREF_IN_SPACE], out);
                self.shaped(shape, element, out);
                self.put_attr(layout.unwrap_or_else(|| self.identity(shape.len())), out);
            }
            TypeKind::UnrankedMemRef { element, space } => {
                let codes = [code::UNRANKED_MEMREF, code::UNRANKED_MEMREF_IN_SPACE];
                self.code_with(space, codes, out);
                self.put_type(element, out);
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn put_type(&mut self, ty: Type, out: &mut Vec<u8>) {
        out.varint(self.ty(ty).into());
    }

    fn put_types(&mut self, types: &[Type], out: &mut Vec<u8>) {
        out.count(types.len());
        types.iter().for_each(|&ty| self.put_type(ty, out));
    }

    /// One code if there is no attribute, or another code and the attribute.
    fn code_with(&mut self, attr: Option<Attr>, [without, with]: [u64; 2], out: &mut Vec<u8>) {
        out.varint(attr.map_or(without, |_| with));
        attr.inspect(|&attr| self.put_attr(attr, out));
    }

    fn shaped(&mut self, shape: &[i64], element: Type, out: &mut Vec<u8>) {
        out.count(shape.len());
        shape.iter().for_each(|&size| out.signed(size));
        self.put_type(element, out);
    }

    /// The layout of a memref that names none.
    fn identity(&self, rank: usize) -> Attr {
        let dims = rank as u32;
        let results = (0..dims).map(|dim| self.cx.affine_expr(AffineKind::Dim(dim)));
        self.cx.affine_map_attr(dims, 0, &Vec::from_iter(results))
    }
}
