//! Branches have one weight or case value for each edge.

use inreg_ir::decl::OpVerifier;
use inreg_ir::{AttrKind, Check, Op, Verdict, ensure};

use super::{CondBrOp, SwitchOp};
use crate::rules::{expect_count, expect_type};

pub(super) const RULES: &[(&str, OpVerifier)] = &[("cf.cond_br", cond_br), ("cf.switch", switch)];

fn cond_br(&Check { body, .. }: &Check<'_>, op: Op) -> Verdict {
    let weights = CondBrOp::new(body, op).branch_weights();
    let Some(weights) = weights.filter(|weights| !weights.is_empty()) else {
        return Ok(());
    };
    expect_count("branch weights", 2, weights.len())?;
    ensure!(
        weights.iter().any(|&weight| weight != 0),
        "needs a branch weight that is not zero"
    );
    Ok(())
}

fn switch(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let switch = SwitchOp::new(body, op);
    let cases = switch.case_destinations().len();
    match switch.case_values().map(|values| cx.attr(values)) {
        None => expect_count("case value(s)", cases, 0),
        Some(AttrKind::Dense { ty, .. }) => {
            expect_type(
                cx,
                "case values of its flag's type",
                body.ty(switch.flag()),
                cx.element_or_self(ty),
            )?;
            expect_count(
                "case value(s)",
                cases,
                cx.ty(ty)
                    .element_count()
                    .map_or(usize::MAX, |count| count as usize),
            )
        }
        Some(_) => Err("needs its case values as 'dense<...>' integers".to_owned()),
    }
}
