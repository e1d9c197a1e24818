//! Keeping large constants out of LLVM IR, where each byte is up to three characters, which `llc`
//! holds several times over. The module only declares them, and the assembler reads their bytes:
//!
//! ```text
//! @w = external dso_local constant [65536 x float]
//! module asm "w: .incbin \22weights-0\22"
//! ```

use std::path::Path;

use inreg_dialects::llvm::{self, Linkage, LlvmType};
use inreg_ir::{Attr, AttrKind, Body, Context, Op, Type};

use crate::Triple;
use crate::symbols::name_of;
use crate::triple::System;

/// A constant with fewer bytes stays in the text.
const SMALLEST: usize = 64 * 1024;

/// The large constants that [`compile_apart`](crate::compile_apart) has left out of its LLVM IR.
#[derive(Default)]
pub struct Weights<'cx>(pub(crate) Vec<Weight<'cx>>);

pub(crate) struct Weight<'cx> {
    /// Its name in the object file.
    symbol: String,
    alignment: i64,
    pub(crate) bytes: &'cx [u8],
}

impl<'cx> Weights<'cx> {
    /// Turns the large private constants of a module in the llvm dialect into declarations.
    pub(crate) fn take(cx: &'cx Context, body: &mut Body<'_>, triple: &Triple) -> Self {
        let prefix = match triple.system() {
            System::Linux | System::Android => "",
            System::MacOs => "_",
            System::Other => return Self::default(),
        };
        let mut weights = Vec::new();
        for item in body.items() {
            let Some(weight) = Weight::of(cx, body, item, prefix) else {
                continue;
            };
            weights.push(weight);
            let external = llvm::attrs::LinkageAttr::build(cx, Linkage::External).build();
            body.set_attr(item, cx.name(llvm::MlirGlobalOp::VALUE), None);
            body.set_attr(item, cx.name(llvm::MlirGlobalOp::LINKAGE), Some(external));
            body.set_attr(
                item,
                cx.name(llvm::MlirGlobalOp::DSO_LOCAL),
                Some(Attr::UNIT),
            );
        }
        Self(weights)
    }
}

impl<'cx> Weight<'cx> {
    fn of(cx: &'cx Context, body: &Body<'_>, item: Op, prefix: &str) -> Option<Self> {
        use llvm::MlirGlobalOp as Global;
        const UNDERSTOOD: [&str; 6] = [
            Global::SYM_NAME,
            Global::LINKAGE,
            Global::GLOBAL_TYPE,
            Global::VALUE,
            Global::CONSTANT,
            Global::ALIGNMENT,
        ];
        let global = Global::of(body, item)?;
        let AttrKind::Dense { ty, data } = cx.attr(body.attr(item, Global::VALUE)?) else {
            return None;
        };
        let name = str::from_utf8(name_of(body, item)).ok()?;
        let is_understood = body.attrs(item).iter().all(|attr| {
            UNDERSTOOD
                .iter()
                .any(|it| it.as_bytes() == cx.bytes(attr.name))
        });
        let is_wanted = data.len() >= SMALLEST
            && is_understood
            && global.constant()
            && global.linkage() == Linkage::Private
            && is_identifier(name)
            && size_of(cx, global.global_type(), cx.element_or_self(ty)) == Some(data.len() as u64);
        is_wanted.then_some(Self {
            symbol: format!("{prefix}{name}"),
            alignment: body.int_attr(item, Global::ALIGNMENT)?,
            bytes: data,
        })
    }

    /// A line of LLVM IR that defines it, as a local symbol, from a file with its bytes.
    pub(crate) fn definition(&self, file: &Path, triple: &Triple) -> String {
        let Self {
            symbol, alignment, ..
        } = self;
        let section = match triple.system() {
            System::MacOs => "__TEXT,__const",
            _ => ".rodata",
        };
        // The assembler reads octal escapes, and LLVM IR hexadecimal ones.
        let bytes = file.as_os_str().as_encoded_bytes().iter();
        let path = String::from_iter(bytes.map(|byte| format!("\\5C{byte:03o}")));
        format!(
            "module asm \".pushsection {section}\\0A.balign {alignment}\\0A\\22{symbol}\\22:\\0A\
             .incbin \\22{path}\\22\\0A.popsection\"\n"
        )
    }
}

/// Whether a name means nothing special to LLVM or to an assembler.
fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// The bytes of nested arrays of `element`, if they lie in memory as they do in a dense attribute.
fn size_of(cx: &Context, mut ty: Type, element: Type) -> Option<u64> {
    let mut size = cx.dense_stride(element)? as u64;
    let has_no_padding = cx.ty(element).bit_width().is_some() && matches!(size, 1 | 2 | 4 | 8);
    while let LlvmType::Array { element, count } = LlvmType::of(cx, ty) {
        size = size.checked_mul(count)?;
        ty = element;
    }
    (ty == element && has_no_padding).then_some(size)
}
