//! The elements of `array`, `dense` and `sparse` attributes.

use inreg_ir::{Attr, AttrKind, Type, TypeKind};

use super::Printer;
use super::holes::Hole;

/// Above this many elements, MLIR prints the bytes in hexadecimal.
const MOST_IN_DECIMAL: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Decimal,
    HexIfLong,
}

/// The digits of so many bytes are made only as they are written, so that the weights of a model
/// are never in memory as text.
const FEWEST_FOR_A_HOLE: usize = 4096;

pub(super) fn write_digits(data: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + 2 * data.len(), 0);
    const_hex::encode_to_slice_upper(data, &mut out[start..])
        .expect("there is room for two digits a byte");
}

impl Printer<'_> {
    /// Prints packed elements with commas between them.
    pub fn elements_of(&mut self, element: Type, data: &[u8]) {
        let stride = self
            .cx
            .dense_stride(element)
            .expect("the elements are numbers");
        self.commas(data.chunks(stride), |p, bytes| p.element(element, bytes));
    }

    fn element(&mut self, ty: Type, bytes: &[u8]) {
        match self.cx.ty(ty) {
            TypeKind::Complex(part) => {
                let (real, imaginary) = bytes.split_at(bytes.len() / 2);
                self.enclosed("(", ",", |p| p.element(part, real));
                self.enclosed("", ")", |p| p.element(part, imaginary));
            }
            TypeKind::Float(kind) => {
                let bits = bytes
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                self.float(ty, bits & u128::MAX >> (128 - kind.width()));
            }
            TypeKind::Integer { width: 1, .. } => {
                self.str(if bytes[0] & 1 == 0 { "false" } else { "true" })
            }
            _ => self.integer(ty, bytes),
        }
    }

    pub(super) fn dense(&mut self, attr: Attr, notation: Notation) {
        let cx = self.cx;
        let kind = cx.attr(attr);
        let Some(ty) = kind.ty() else { return };
        let shape = cx.ty(ty).shape().unwrap_or_default();
        let element = cx.element_or_self(ty);
        match (kind, cx.dense_stride(element)) {
            (AttrKind::Dense { data, .. }, Some(stride))
                if notation == Notation::HexIfLong && data.len() > MOST_IN_DECIMAL * stride =>
            {
                let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1);
                let packed: Option<Vec<u8>> =
                    (cx.int_width(element) == Some(1)).then(|| data.chunks(8).map(pack).collect());
                self.enclosed("\"0x", "\"", |p| match packed {
                    None if p.leaves_holes && data.len() >= FEWEST_FOR_A_HOLE => {
                        p.hole(Hole::Digits, attr)
                    }
                    _ => write_digits(packed.as_deref().unwrap_or(data), &mut p.out),
                });
            }
            (AttrKind::Dense { data, .. }, Some(stride)) => {
                self.lists(shape, data.chunks(stride), |p, bytes| {
                    p.element(element, bytes)
                });
            }
            (AttrKind::DenseStrings { strings, .. }, _) => {
                self.lists(shape, strings.iter(), |p, &text| p.string(cx.bytes(text)))
            }
            _ => {}
        }
    }

    pub(super) fn sparse(&mut self, indices: Attr, values: Attr) {
        if !matches!(self.cx.attr(indices), AttrKind::Dense { data: [], .. }) {
            self.dense(indices, Notation::Decimal);
            self.str(", ");
            self.dense(values, Notation::HexIfLong);
        }
    }

    /// Prints a splat bare, and other elements in lists nested by `shape`.
    fn lists<T>(
        &mut self,
        shape: &[i64],
        elements: impl ExactSizeIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        let shape = if elements.len() == 1 { &[] } else { shape };
        // How many lists start at, or end before, the element at an index.
        let boundaries = |index: usize| {
            let lengths = shape.iter().rev().scan(1, |length, &size| {
                *length *= size as usize;
                Some(*length)
            });
            lengths
                .take_while(|&length| index.is_multiple_of(length))
                .count()
        };
        self.commas(elements.enumerate(), |p, (index, element)| {
            p.out.extend(std::iter::repeat_n(b'[', boundaries(index)));
            print(p, element);
            p.out
                .extend(std::iter::repeat_n(b']', boundaries(index + 1)));
        });
    }
}
