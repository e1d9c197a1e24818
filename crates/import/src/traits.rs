//! An op's traits, and the effects and equalities of types among them.

use crate::ops::{Arity, Part, Side};
use crate::records::{Record, between, unqualified};

/// How many traits are looked at for one op. It stops lists that contain themselves.
const MOST_TRAITS: usize = 1000;

/// The traits of one op, with lists of traits spelled out.
pub(crate) struct Traits<'a>(Vec<Record<'a>>);

impl<'a> Traits<'a> {
    pub(crate) fn of(op: Record<'a>) -> Self {
        let mut all: Vec<Record<'a>> = op.records("traits").collect();
        let mut next = 0;
        while let Some(&found) = all.get(next).filter(|_| all.len() < MOST_TRAITS) {
            all.extend(
                found
                    .records("traits")
                    .chain(found.records("dependentTraits"))
                    .chain(found.records("baseInterfaces")),
            );
            next += 1;
        }
        Self(all)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = Record<'a>> {
        self.0.iter().copied().filter(move |found| {
            let class = found.text("trait").trim_start_matches("::mlir::OpTrait::");
            class.split([':', '<']).next() == Some(name)
        })
    }

    /// Whether it has the trait or the interface that C++ calls `name`.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// The C++ classes in a trait such as `HasParent<ForOp, IfOp>`.
    pub(crate) fn classes(&self, name: &str) -> Vec<&'a str> {
        let list = self
            .named(name)
            .find_map(|found| between(found.text("trait"), "<", ">"));
        list.into_iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .collect()
    }

    /// All that the op does, as the items of an `effects` clause. `None` if only C++ knows.
    pub(crate) fn effects(&self, parts: &[Part<'a>]) -> Option<Vec<String>> {
        let mut declared = Vec::new();
        for interface in self.named("MemoryEffectOpInterface") {
            interface.is("SideEffectsTraitBase").then_some(())?;
            declared.extend(interface.records("effects").map(|effect| (effect, None)));
        }
        for part in parts {
            let value = (part.side != Side::Attr).then_some(&part.name);
            declared.extend(part.effects.iter().map(|&effect| (effect, value)));
        }
        (self.has("MemoryEffectOpInterface") || !declared.is_empty()).then_some(())?;
        let mut effects = Vec::new();
        for (effect, value) in declared {
            // Another resource is something other than memory, whose rules are the dialect's own.
            let resource = unqualified(effect.text("resource"));
            matches!(
                resource,
                "DefaultResource" | "AutomaticAllocationScopeResource"
            )
            .then_some(())?;
            let verb = match unqualified(effect.text("effect")) {
                "Read" => "reads",
                "Write" => "writes",
                "Allocate" => "allocates",
                "Free" => "frees",
                _ => return None,
            };
            let item = value.map_or(verb.to_owned(), |name| format!("{verb} ${name}"));
            if !effects.contains(&item) {
                effects.push(item);
            }
        }
        Some(effects)
    }

    /// Says how each type that the format does not spell follows from one that it does.
    pub(crate) fn derive_types(
        &self,
        parts: &mut [Part<'a>],
        is_spelled: impl Fn(&Part<'a>) -> bool,
    ) {
        let names = |wanted: &[Side]| {
            parts
                .iter()
                .filter(|part| wanted.contains(&part.side))
                .map(|part| part.name.clone())
                .collect()
        };
        let mut equal: Vec<Vec<String>> = Vec::new();
        if self.has("SameOperandsAndResultType") {
            equal.push(names(&[Side::Operand, Side::Result]));
        }
        if self.has("SameTypeOperands") {
            equal.push(names(&[Side::Operand]));
        }
        // Each rule is a source, a target and the function between their types.
        let mut rules: Vec<(String, String, &str)> = Vec::new();
        for &found in &self.0 {
            if found.is("AllTypesMatch") {
                equal.push(found.texts("values").map(str::to_owned).collect());
            } else if found.is("TypesMatchWith")
                && let Some(function) = function_of(found.text("transformer"))
            {
                rules.push((
                    found.text("lhs").to_owned(),
                    found.text("rhs").to_owned(),
                    function,
                ));
            }
        }
        for class in &equal {
            rules.extend(class.iter().flat_map(|source| {
                class
                    .iter()
                    .map(|target| (source.clone(), target.clone(), ""))
            }));
        }

        let mut is_known: Vec<bool> = parts
            .iter()
            .map(|part| part.side == Side::Attr || is_spelled(part))
            .collect();
        let position =
            |parts: &[Part<'_>], name: &str| parts.iter().position(|part| part.name == name);
        while let Some((source, target, function)) =
            rules.iter().find_map(|(source, target, function)| {
                let source = position(parts, source)
                    .filter(|&at| is_known[at] && parts[at].arity == Arity::One)?;
                Some((
                    source,
                    position(parts, target).filter(|&at| !is_known[at])?,
                    *function,
                ))
            })
        {
            let source = &parts[source].name;
            parts[target].suffix = match function {
                "" => format!(" = ${source}"),
                _ => format!(" = {function}(${source})"),
            };
            is_known[target] = true;
        }
    }
}

/// The function of dialect files that does what a piece of C++ does to the type `$_self`.
fn function_of(code: &str) -> Option<&'static str> {
    let code = code.trim();
    let class = code
        .strip_suffix(">($_self).getElementType()")
        .and_then(|cast| cast.split_once("cast<"));
    let is_builtin = |class| {
        matches!(
            unqualified(class),
            "ComplexType"
                | "ShapedType"
                | "MemRefType"
                | "BaseMemRefType"
                | "VectorType"
                | "TensorType"
                | "RankedTensorType"
        )
    };
    match unqualified(code) {
        _ if code == "$_self" => Some(""),
        _ if class.is_some_and(|(_, class)| is_builtin(class)) => Some("element"),
        "getI1SameShape($_self)" => Some("bools"),
        _ => None,
    }
}
