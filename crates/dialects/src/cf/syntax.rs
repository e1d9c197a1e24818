//! The cases of `cf.switch`: `default: ^bb1, 4: ^bb2(%a : i32)`.

use std::iter::zip;

use inreg_ir::{AttrKind, Type, TypeKind};
use inreg_mlir::{Draft, Parsed, Parser, Printer, Subject, Syntax};

use super::SwitchOp;
use crate::syntax::directive;

/// Each case is stored at the flag's full width, so without a limit a short text could fill the
/// memory.
const MAX_FLAG_WIDTH: u32 = 512;

pub(super) fn register(syntax: &mut Syntax) {
    syntax
        .directives
        .insert("cf.cases", directive!(parse_cases, print_cases));
}

fn parse_cases(p: &mut Parser<'_, '_>, draft: &mut Draft<'_>) -> Parsed<()> {
    let cx = p.cx;
    let element = draft.operands("flag").types[0];
    let Some(width @ 1..=MAX_FLAG_WIDTH) = cx.int_width(element) else {
        return p.error_at(
            draft.offset,
            format!("a switch needs an integer of 1 to {MAX_FLAG_WIDTH} bits"),
        );
    };
    p.expect_word("default")?;
    let mut data = Vec::new();
    let mut count = 0;
    loop {
        p.expect(b':')?;
        p.edge(draft)?;
        if !p.eat(b',') {
            break;
        }
        count += 1;
        if width > 64 {
            p.element(element, &mut data)?;
        } else {
            // As in MLIR, a value that is too large for the flag is truncated.
            let bits = p.integer::<i128>()? as u64 & u64::MAX >> (64 - width);
            data.extend_from_slice(&bits.to_le_bytes()[..width.div_ceil(8) as usize]);
        }
    }
    if count > 0 {
        let ty = cx.intern_type(TypeKind::Vector {
            shape: &[count],
            scalable: 0,
            element,
        });
        draft.set_attr(SwitchOp::CASE_VALUES, cx.dense_attr(ty, &data));
    }
    Ok(())
}

fn print_cases(p: &mut Printer<'_>, subject: Subject<'_>) {
    let cx = p.cx;
    let edges = p.body.edges(subject.op());
    p.str("  default: ");
    p.edge(edges[0]);
    let Some(AttrKind::Dense { ty, data }) = subject
        .attr(SwitchOp::CASE_VALUES)
        .map(|values| cx.attr(values))
    else {
        return;
    };
    let element = cx.element_or_self(ty);
    // A splat holds one value for all the cases.
    for (bytes, &edge) in zip(
        data.chunks(cx.dense_stride(element).unwrap_or(1)).cycle(),
        &edges[1..],
    ) {
        p.byte(b',');
        p.newline();
        p.str("  ");
        print_case_value(p, element, bytes);
        p.str(": ");
        p.edge(edge);
    }
    p.newline();
}

/// MLIR prints a case without a sign. From 64 bits on it cannot read that back, so there the sign
/// stays.
fn print_case_value(p: &mut Printer<'_>, ty: Type, bytes: &[u8]) {
    match p.cx.int_width(ty) {
        Some(width @ ..64) => p.int(
            bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                % (1 << width),
        ),
        _ => p.elements_of(ty, bytes),
    }
}
