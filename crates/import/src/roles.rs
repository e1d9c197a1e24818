//! Guesses at roles. A role is a promise about all that an op does, which the records never make,
//! so each is written as a comment.

use crate::ops::{Arity, Part, Side};
use crate::records::Record;
use crate::traits::Traits;

pub(crate) fn of_type(schema: Record<'_>, fields: &[String]) -> Option<String> {
    let is_pointer = matches!(
        schema.text("mnemonic"),
        "ptr" | "pointer" | "ref" | "lvalue"
    );
    let pointee = fields
        .iter()
        .find_map(|field| field.strip_prefix("field ")?.strip_suffix(": type"));
    Some(format!(
        "role pointer ${}",
        pointee.filter(|_| is_pointer && schema.is("TypeDef"))?
    ))
}

pub(crate) fn of_op(op: Record<'_>, traits: &Traits<'_>, parts: &[Part<'_>]) -> Option<String> {
    let singles = |side| {
        parts
            .iter()
            .filter(move |part| part.side == side && part.arity == Arity::One)
    };
    let affected = |effect: &str| {
        let has_effect = |part: &&Part<'_>| {
            part.effects
                .iter()
                .any(|found| found.text("effect").ends_with(effect))
        };
        singles(Side::Operand)
            .chain(singles(Side::Result))
            .find(has_effect)
    };
    let variadic = || {
        parts
            .iter()
            .rfind(|part| part.side == Side::Operand && part.arity == Arity::Many)
    };
    let subscripts = variadic().map_or(String::new(), |part| format!(" at ${}", part.name));
    let has_result = singles(Side::Result).count() == 1;
    let name = op.text("opName").rsplit('.').next().unwrap_or_default();

    let role = if op.items("regions").next().is_some() {
        let condition = singles(Side::Operand).find(|part| part.constraint.text == "i1");
        match (variadic(), condition) {
            _ if name.contains("parallel") => "parallel".to_owned(),
            (Some(initial), _) if name.contains("while") => {
                format!("while carrying ${}", initial.name)
            }
            (Some(initial), _) if traits.has("LoopLikeOpInterface") => {
                format!("loop carrying ${}", initial.name)
            }
            _ if traits.has("LoopLikeOpInterface") || matches!(name, "for" | "do" | "while") => {
                "parallel".to_owned()
            }
            (_, Some(condition)) if name == "if" => format!("choice on ${}", condition.name),
            _ if traits.has("RegionBranchOpInterface") => "choice".to_owned(),
            _ => return None,
        }
    } else if has_result
        && (traits.has("PromotableAllocationOpInterface") || matches!(name, "alloca" | "variable"))
    {
        let typed = singles(Side::Attr).find(|part| part.constraint.text == "type");
        format!(
            "allocates{} default ub.poison",
            typed.map_or(String::new(), |part| format!(" typed ${}", part.name))
        )
    } else if has_result && (name == "load" || traits.has("PromotableMemOpInterface")) {
        format!(
            "loads ${}{subscripts}",
            affected("Read").or(singles(Side::Operand).next())?.name
        )
    } else if matches!(name, "store" | "assign") || traits.has("PromotableMemOpInterface") {
        let value = singles(Side::Operand).find(|part| part.name.starts_with("val"));
        let value = value.or(singles(Side::Operand).find(|part| part.effects.is_empty()))?;
        let pointer =
            affected("Write").or(singles(Side::Operand).find(|part| part.name != value.name))?;
        format!("stores ${} to ${}{subscripts}", value.name, pointer.name)
    } else if has_result && matches!(name, "undef" | "undefined" | "poison") {
        "undefined".to_owned()
    } else if name == "declare" {
        format!("aliases ${}", singles(Side::Operand).next()?.name)
    } else {
        return None;
    };
    Some(format!("role {role}"))
}
