//! Ops.

use crate::Importer;
use crate::constraints::Constraint;
use crate::declaration::{Declaration, Kind};
use crate::format::{Format, tokens};
use crate::records::{Item, Record, is_identifier, unqualified};
use crate::traits::Traits;

/// The most operands, results and attributes of one op.
const MOST_PARTS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Operand,
    Attr,
    Result,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arity {
    One,
    Optional,
    Many,
}

/// An operand group, an attribute or a result group.
pub(crate) struct Part<'a> {
    pub(crate) side: Side,
    pub(crate) name: String,
    pub(crate) arity: Arity,
    pub(crate) constraint: Constraint,
    /// What follows the constraint, such as a default or a derivation.
    pub(crate) suffix: String,
    pub(crate) effects: Vec<Record<'a>>,
}

impl Part<'_> {
    fn clause(&self) -> String {
        let keyword = match self.side {
            Side::Operand => "operand",
            Side::Attr => "attr",
            Side::Result => "result",
        };
        let arity = match self.arity {
            Arity::One => "",
            Arity::Optional => "?",
            Arity::Many => "*",
        };
        format!(
            "{keyword} {}{arity}: {}{}",
            self.name, self.constraint.text, self.suffix
        )
    }

    /// A part about which nothing is known.
    fn untyped(side: Side, name: &str, arity: Arity) -> Self {
        Self {
            side,
            name: name.to_owned(),
            arity,
            constraint: Constraint {
                text: "any".to_owned(),
                has_spelling: false,
            },
            suffix: String::new(),
            effects: Vec::new(),
        }
    }
}

/// A successor, and the operand group that holds the values passed to it.
struct Edge<'a> {
    name: &'a str,
    values: &'a str,
}

/// Finds each `$dest (`(` $values^ `:` type($values) `)`)?` in a format, and shortens it to
/// `$dest`. Only that idiom tells which operands go to which successor.
fn take_edges<'a>(op: Record<'a>, format: &mut Vec<&'a str>) -> Option<Vec<Edge<'a>>> {
    let edge = |successor: Item<'a>| {
        let name = successor.name.filter(|name| is_identifier(name))?;
        let at = 1 + format
            .iter()
            .position(|token| token.strip_prefix('$') == Some(name))?;
        let [
            "(",
            "`(`",
            values,
            "^",
            "`:`",
            "type",
            "(",
            _,
            ")",
            "`)`",
            ")",
            "?",
            ..,
        ] = format[at..]
        else {
            return None;
        };
        format.drain(at..at + 12);
        Some(Edge {
            name,
            values: values.strip_prefix('$')?,
        })
    };
    op.items("successors").map(edge).collect()
}

impl<'a> Importer<'a> {
    pub(crate) fn op(&mut self, op: Record<'a>) -> Declaration {
        let mut declaration = Declaration::new(Kind::Op, op.text("opName"));
        if let Err(reason) = self.describe_op(op, &mut declaration) {
            declaration.leave_out(reason);
        }
        declaration
    }

    fn describe_op(
        &mut self,
        op: Record<'a>,
        declaration: &mut Declaration,
    ) -> Result<(), &'static str> {
        let traits = Traits::of(op);
        let mut parts = self
            .parts(op, &traits)
            .ok_or("a dialect file cannot hold its parts")?;
        let mut written = tokens(op.text("assemblyFormat"));
        let edges = take_edges(op, &mut written)
            .ok_or("only C++ knows which operands go to its successors")?;
        let mut format = Format::translate(&written, self.dialect, &[]);
        if !written.is_empty() {
            traits.derive_types(&mut parts, |part| {
                let all = if part.side == Side::Operand {
                    "operands"
                } else {
                    "results"
                };
                format
                    .typed
                    .iter()
                    .any(|name| *name == part.name || name == all)
            });
        }
        for part in parts.iter().filter(|part| !part.constraint.has_spelling) {
            let spelling = if part.side == Side::Attr {
                part.name.clone()
            } else {
                format!("type({})", part.name)
            };
            if format.short_spellings.contains(&spelling) {
                format.refuse(format!("only C++ knows how '{}' is spelled", part.name));
            }
        }

        // MLIR prints the names of results if there are several.
        let named: Vec<&str> = op.items("results").filter_map(|item| item.name).collect();
        if op.items("results").count() > 1 && !traits.has("OpAsmOpInterface") {
            for part in parts
                .iter_mut()
                .filter(|part| part.side == Side::Result && named.contains(&&*part.name))
            {
                part.suffix += &format!(" named {}", part.name);
            }
        }

        for part in &parts {
            declaration
                .clauses
                .push(match edges.iter().find(|edge| edge.values == part.name) {
                    Some(edge) => format!("edge {}", edge.name),
                    None => part.clause(),
                });
        }
        declaration
            .clauses
            .extend(regions(op, &traits).ok_or("a dialect file cannot hold its regions")?);
        if let Some(class) = traits.classes("SingleBlockImplicitTerminator").first() {
            match self.op_of_class(op, class) {
                Some(name) => declaration
                    .clauses
                    .push(format!("implicit-terminator {name}")),
                None => format.refuse(format!(
                    "it may leave out {class}, an op of another dialect"
                )),
            }
        }
        let parents: Option<Vec<&str>> = traits
            .classes("HasParent")
            .iter()
            .map(|class| self.op_of_class(op, class))
            .collect();
        if let Some(parents) = parents.filter(|parents| !parents.is_empty()) {
            declaration
                .clauses
                .push(format!("parent {}", parents.join(" ")));
        }
        let effects = traits.effects(&parts);
        let is_function = is_function(op, &traits, &parts);
        let mut words = self.trait_words(op, &traits, &parts, effects.as_deref());
        words.extend(is_function.then_some("function"));
        declaration
            .clauses
            .extend((!words.is_empty()).then(|| format!("traits {}", words.join(" "))));
        declaration.clauses.extend(
            effects
                .filter(|effects| !effects.is_empty())
                .map(|effects| format!("effects {}", effects.join(", "))),
        );
        declaration
            .comments
            .extend(crate::roles::of_op(op, &traits, &parts));

        if !written.is_empty() {
            declaration.format = Some(format.text);
            format
                .obstacle
                .inspect(|reason| declaration.refuse_syntax(reason));
        } else if op.flag("hasCustomAssemblyFormat")
            && is_function
            && has_only_optional_extras(&parts)
        {
            declaration.comments.push(
                "Its syntax is written in C++, and is taken to be that of `func.func`.".to_owned(),
            );
            declaration.format = Some("function".to_owned());
        } else if op.flag("hasCustomAssemblyFormat") {
            declaration.refuse_syntax("its syntax is written in C++");
        }
        Ok(())
    }

    /// The op of this dialect that `op` means by a C++ class.
    fn op_of_class(&self, op: Record<'_>, class: &str) -> Option<&'a str> {
        let namespace = class
            .rsplit_once("::")
            .map_or("", |(namespace, _)| namespace);
        let is_own = op
            .text("cppNamespace")
            .ends_with(namespace.trim_start_matches(':'));
        self.op_names
            .get(unqualified(class))
            .copied()
            .filter(|name| is_own && is_identifier(name))
    }

    fn parts(&mut self, op: Record<'a>, traits: &Traits<'a>) -> Option<Vec<Part<'a>>> {
        let mut parts = Vec::new();
        for (index, item) in op.items("arguments").enumerate() {
            parts.push(self.part(item, Side::Operand, format!("operand{index}"))?);
        }
        if traits.has("AttrSizedResultSegments") {
            // Dialect files have no such trait, but this keeps the generic form as it is.
            parts.push(Part::untyped(Side::Attr, "resultSegmentSizes", Arity::One));
            parts.push(Part::untyped(Side::Result, "results", Arity::Many));
        } else {
            for (index, item) in op.items("results").enumerate() {
                parts.push(self.part(item, Side::Result, format!("result{index}"))?);
            }
        }
        (parts.len() <= MOST_PARTS).then_some(parts)
    }

    /// An argument that turns out to be an attribute or a property gets that side.
    fn part(&mut self, item: Item<'a>, side: Side, fallback_name: String) -> Option<Part<'a>> {
        let name = item.name.map_or(fallback_name, str::to_owned);
        let written = item.record.filter(|_| is_identifier(&name))?;
        let record = written.record("constraint").unwrap_or(written);
        let mut part = Part::untyped(side, &name, Arity::One);
        part.effects = written
            .records("decorators")
            .filter(|decorator| decorator.is("SideEffect"))
            .collect();
        if record.is("TypeConstraint") {
            let is_nested = record.is("VariadicOfVariadic");
            part.constraint = if is_nested {
                part.constraint
            } else {
                self.type_constraint(record)
            };
            part.arity = match () {
                () if record.is("Variadic") => Arity::Many,
                () if record.is("Optional") => Arity::Optional,
                () => Arity::One,
            };
        } else if record.is("Attr") {
            part.side = Side::Attr;
            part.constraint = self.attr_constraint(record);
            let default = self.default_value(record, &part.constraint.text);
            // A default that cannot be read is left for MLIR to fill in.
            let may_be_absent = default.is_none() && !record.text("defaultValue").is_empty();
            if record.flag("isOptional") || may_be_absent || part.constraint.text == "unit" {
                part.arity = Arity::Optional;
            }
            part.suffix = default.map_or(String::new(), |default| format!(" = {default}"));
        } else {
            // A property that is no attribute in C++ still is one in the generic form.
            part.side = Side::Attr;
            part.arity = Arity::Optional;
        }
        Some(part)
    }

    fn trait_words(
        &self,
        op: Record<'_>,
        traits: &Traits<'_>,
        parts: &[Part<'_>],
        effects: Option<&[String]>,
    ) -> Vec<&'static str> {
        let has_attr = |name| {
            parts
                .iter()
                .any(|part| part.side == Side::Attr && part.name == name)
        };
        let has_regions = op.items("regions").next().is_some();
        let is_terminator = traits.has("IsTerminator");
        let is_pure = effects.is_some_and(<[String]>::is_empty) && !has_regions;
        let is_constant = traits.has("ConstantLike")
            && has_attr("value")
            && parts
                .iter()
                .filter(|part| part.side != Side::Attr)
                .map(|part| (part.side, part.arity))
                .eq([(Side::Result, Arity::One)]);
        let yields = traits.has("ReturnLike") || traits.has("RegionBranchTerminatorOpInterface");
        let own_declarations = op
            .text("extraClassDeclaration")
            .split_once("getDefaultDialect()");
        let default_dialect = own_declarations.and_then(|(_, code)| code.split('"').nth(1));
        [
            ("pure", is_pure),
            (
                "speculatable",
                is_pure && !is_terminator && traits.has("AlwaysSpeculatableImplTrait"),
            ),
            ("constant", is_pure && is_constant),
            ("commutative", traits.has("IsCommutative")),
            ("terminator", is_terminator),
            (
                "yields",
                is_terminator && yields && op.items("successors").next().is_none(),
            ),
            (
                "recursive_effects",
                traits.has("HasRecursiveMemoryEffects")
                    && (effects.is_some() || !traits.has("MemoryEffectOpInterface")),
            ),
            ("isolated", traits.has("IsIsolatedFromAbove")),
            (
                "symbol",
                traits.has("SymbolOpInterface") && has_attr("sym_name"),
            ),
            (
                "symbol_table",
                traits.has("SymbolTable") && op.items("regions").count() == 1,
            ),
            ("no_terminator", traits.has("NoTerminator")),
            (
                "graph",
                traits.has("RegionKindInterface") && !traits.has("FunctionOpInterface")
                    || traits.has("HasOnlyGraphRegion"),
            ),
            ("no_region_arguments", traits.has("NoRegionArguments")),
            ("affine_scope", traits.has("AffineScope")),
            ("allocation_scope", traits.has("AutomaticAllocationScope")),
            ("default_dialect", default_dialect == Some(self.dialect)),
            ("segments", traits.has("AttrSizedOperandSegments")),
        ]
        .into_iter()
        .filter_map(|(word, holds)| holds.then_some(word))
        .collect()
    }
}

fn regions(op: Record<'_>, traits: &Traits<'_>) -> Option<Vec<String>> {
    let is_single_block = traits.has("SingleBlock") || traits.has("SymbolTable");
    let clause = |(index, item): (usize, Item<'_>)| {
        let name = item.name.map_or(format!("region{index}"), str::to_owned);
        let region = item.record.filter(|_| is_identifier(&name))?;
        let blocks = match region
            .record("predicate")
            .map_or("", |predicate| predicate.text("predExpr"))
        {
            "(::llvm::hasNItems($_self, 1))" => ": one",
            "(::llvm::hasNItemsOrMore($_self, 1))" => ": at_least_one",
            "(::llvm::hasNItemsOrLess($_self, 1))" => ": at_most_one",
            _ if is_single_block => ": at_most_one",
            _ => "",
        };
        let arity = if region.is("VariadicRegion") { "*" } else { "" };
        Some(format!("region {name}{arity}{blocks}"))
    };
    op.items("regions").enumerate().map(clause).collect()
}

fn is_function(op: Record<'_>, traits: &Traits<'_>, parts: &[Part<'_>]) -> bool {
    let has_type =
        |part: &Part<'_>| part.name == "function_type" && part.constraint.text == "type(function)";
    traits.has("FunctionOpInterface")
        && op.items("regions").count() == 1
        && parts.iter().any(has_type)
}

/// Whether the syntax of `func.func` can say all that a function needs.
fn has_only_optional_extras(parts: &[Part<'_>]) -> bool {
    parts.iter().any(|part| part.name == "sym_name")
        && parts.iter().all(|part| {
            part.side == Side::Attr
                && (part.arity == Arity::Optional
                    || !part.suffix.is_empty()
                    || matches!(&*part.name, "sym_name" | "function_type"))
        })
}
