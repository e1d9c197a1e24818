//! A `#dlti.dl_spec` as LLVM's data layout string.
//!
//! ```text
//! #dlti.dl_spec<"dlti.endianness" = "little", i64 = dense<64> : vector<2xi64>>   =>   "e-i64:64:64"
//! ```

use inreg_dialects::llvm::dlti::{self, attrs::FunctionPointerAlignmentAttr};
use inreg_dialects::llvm::{LlvmType, names};
use inreg_ir::{Attr, Context, Op, TypeKind};

use super::{Result, Translator};

impl Translator<'_, '_> {
    /// Gives a module that states its layout only as a table the same layout as a string.
    pub(super) fn data_layout(&mut self, module: Op) -> Result {
        let cx = self.cx;
        let has_string = self.body.attr(module, names::DATA_LAYOUT).is_some();
        let Some(table) = self
            .body
            .attr(module, dlti::DATA_LAYOUT)
            .filter(|_| !has_string)
        else {
            return Ok(());
        };
        let mut parts = Vec::new();
        for (key, value) in dlti::entries(cx, table) {
            let Some(part) = part(cx, key, value) else {
                let key = cx.show_attr(key);
                return Err(self.error(
                    module,
                    format!("the data layout of LLVM IR has no entry for {key}"),
                ));
            };
            parts.extend(Some(part).filter(|part| !part.is_empty()));
        }
        self.set(module, names::DATA_LAYOUT, cx.name(parts.join("-")).attr());
        Ok(())
    }
}

/// The part of the string for one entry. It is empty if LLVM needs none.
fn part(cx: &Context, key: Attr, value: Attr) -> Option<String> {
    let numbers = || Some(Vec::from_iter(cx.as_ints(value)?.map(|n| n.to_string())).join(":"));
    let unless_zero = |letter: char| match cx.as_int(value)? {
        0 => Some(String::new()),
        number => Some(format!("{letter}{number}")),
    };
    if let Some(ty) = cx.as_type(key) {
        return Some(match (cx.ty(ty), LlvmType::of(cx, ty)) {
            // Lowering has replaced it by an integer of that width.
            (TypeKind::Index, _) => String::new(),
            (_, LlvmType::Int(width)) => format!("i{width}:{}", numbers()?),
            (_, LlvmType::Float(kind)) => format!("f{}:{}", kind.width(), numbers()?),
            (_, LlvmType::Pointer { space, .. }) => format!("p{space}:{}", numbers()?),
            (_, LlvmType::Struct { .. }) => format!("a:{}", numbers()?),
            _ => return None,
        });
    }
    match cx.as_string(key)? {
        b"dlti.endianness" if cx.as_string(value)? == b"big" => Some("E".to_owned()),
        b"dlti.endianness" => Some("e".to_owned()),
        b"dlti.mangling_mode" => Some(format!("m:{}", cx.show_name(cx.as_name(value)?))),
        b"dlti.legal_int_widths" => Some(format!("n{}", numbers()?)),
        b"dlti.program_memory_space" => unless_zero('P'),
        b"dlti.global_memory_space" => unless_zero('G'),
        b"dlti.alloca_memory_space" => unless_zero('A'),
        b"dlti.stack_alignment" => unless_zero('S'),
        b"dlti.function_pointer_alignment" => {
            let stated = FunctionPointerAlignmentAttr::of(cx, value)?;
            let kind = if stated.function_dependent() {
                'n'
            } else {
                'i'
            };
            let part = (stated.alignment() != 0).then(|| format!("F{kind}{}", stated.alignment()));
            Some(part.unwrap_or_default())
        }
        // The other keys are for the passes of some dialect.
        _ => Some(String::new()),
    }
}
