//! From the clauses of one declaration to a [`Decl`].

mod clauses;
mod constraints;
mod roles;

use std::cell::Cell;

use inreg_base::{Diagnostic, Id, did_you_mean};
use rustc_hash::FxHashMap;

use super::index::Heading;
use super::words::Words;
use super::{
    Arity, Category, Decl, Derivation, Effect, EffectKind, Part, Traits, TypeDerivation, soundness,
};
use crate::Context;

type Result<T> = std::result::Result<T, Diagnostic>;

/// How deeply templates and constraints may nest. It also stops those that refer to themselves.
const MAX_DEPTH: u32 = 48;
/// How often one declaration may refer to them, which stops those that double at each level.
const MAX_REFERENCES: u32 = 10_000;

/// Where names are looked up: a template or constraint brings its own dialect with it.
#[derive(Clone, Copy)]
struct Scope<'a> {
    cx: &'a Context,
    dialect: &'a str,
    /// Whether the declaration is in a user's file.
    is_checked: bool,
    depth: u32,
    references: &'a Cell<u32>,
}

/// Checks an enum or a named constraint of a user's file, whether or not anything uses it.
pub(super) fn definition(
    cx: &Context,
    dialect: &str,
    heading: Heading,
    words: Words<'_>,
) -> Result<()> {
    let scope = Scope {
        cx,
        dialect,
        is_checked: true,
        depth: 0,
        references: &Cell::new(0),
    };
    match heading {
        Heading::TypeConstraint => scope
            .constraint_definition(words, Scope::type_constraint)
            .map(drop),
        Heading::AttrConstraint => scope
            .constraint_definition(words, Scope::attr_constraint)
            .map(drop),
        Heading::Enum => scope.enumeration(words).map(drop),
        _ => scope.gather(words, &mut Vec::new()),
    }
}

pub(super) fn declaration(
    cx: &Context,
    (dialect, is_checked): (&str, bool),
    name: &str,
    category: Category,
    words: Words<'_>,
) -> Result<Decl> {
    let mut decl = Decl {
        name: name.to_owned(),
        category,
        traits: Traits::empty(),
        operands: Vec::new(),
        stores_group_sizes: false,
        results: Vec::new(),
        attrs: Vec::new(),
        required_attrs: 0,
        edges: Vec::new(),
        regions: Vec::new(),
        parents: Vec::new(),
        implicit_terminator: None,
        effects: Vec::new(),
        view: None,
        roles: Vec::new(),
        format: None,
        alias: None,
        op_verifiers: Vec::new(),
        schema_verifiers: Vec::new(),
    };
    let mut clauses = Vec::new();
    let count = Cell::new(0);
    Scope {
        cx,
        dialect,
        is_checked,
        depth: 0,
        references: &count,
    }
    .gather(words, &mut clauses)?;
    let mut references = Vec::new();
    let mut roles = Vec::new();
    for (scope, mut words) in clauses {
        if words.eat_word("role") {
            roles.push((scope, words));
            continue;
        }
        scope.clause(&mut decl, &mut words, &mut references)?;
        words.finish()?;
    }
    for reference in references {
        reference.resolve(&mut decl)?;
    }
    let varying = decl
        .operands
        .iter()
        .filter(|group| group.arity != Arity::One)
        .count();
    decl.stores_group_sizes = varying > 1 && decl.traits.contains(Traits::SEGMENTS);
    decl.required_attrs = decl.attrs.iter().filter(|attr| !attr.optional).count();
    let inner_edges = decl.edges.iter().rev().skip(1).map(|edge| edge.variadic);
    if inner_edges
        .chain(
            decl.regions
                .iter()
                .rev()
                .skip(1)
                .map(|region| region.variadic),
        )
        .any(|variadic| variadic)
    {
        return words.error("only the last edge and the last region can be variadic");
    }
    if decl.edges.len() + varying > 1
        && !decl.edges.is_empty()
        && !decl.traits.contains(Traits::SEGMENTS)
    {
        return words.error("this op needs the trait 'segments' to tell its operands apart");
    }
    for (scope, words) in roles {
        decl.roles.push(scope.role(&decl, words)?);
    }
    // A built-in op has a rule of its own, which says more.
    if is_checked && decl.roles.iter().any(|role| role.kind.is_about_regions()) {
        decl.op_verifiers.insert(0, soundness::verify_flow);
    }
    if decl.has_function_format() && (is_checked || decl.op_verifiers.is_empty()) {
        decl.op_verifiers.insert(0, soundness::verify_function);
    }
    Ok(decl)
}

/// A `$name`, which may precede the clause that declares it.
struct Reference<'a> {
    name: &'a str,
    at: Words<'a>,
    purpose: Purpose,
}

enum Purpose {
    Derive(Part, Option<TypeDerivation>),
    Effect(EffectKind),
    View,
}

impl Reference<'_> {
    fn resolve(self, decl: &mut Decl) -> Result<()> {
        let Some(source) = decl.part(self.name) else {
            return self.at.error(format!(
                "nothing in {} is called '{}'",
                decl.name, self.name
            ));
        };
        match self.purpose {
            Purpose::Derive(Part::Operand(index), transform) => {
                decl.operands[index].derived = Some(Derivation { source, transform });
            }
            Purpose::Derive(Part::Result(index) | Part::Attr(index), transform) => {
                decl.results[index].derived = Some(Derivation { source, transform });
            }
            Purpose::View => match source {
                Part::Operand(group) => decl.view = Some(group),
                _ => return self.at.error("only an operand can be viewed"),
            },
            Purpose::Effect(kind) => decl.effects.push(Effect {
                kind,
                on: Some(source),
            }),
        }
        Ok(())
    }
}

/// A clause may take the place of a template's, but one that does so to its neighbour is a slip.
fn refuse_repeats(clauses: &[Words<'_>]) -> Result<()> {
    let mut seen = FxHashMap::default();
    for &at in clauses {
        let mut words = at;
        let (key, what) = match words.word()? {
            "operand" | "result" | "attr" | "field" | "edge" | "region" => {
                ((words.word()?, true), "a part called")
            }
            word @ ("format" | "alias" | "implicit-terminator") => ((word, false), "a clause"),
            _ => continue,
        };
        if let Some(first) = seen.insert(key, at.offset() as u32) {
            let error = Diagnostic::new(
                at.offset() as u32,
                format!("there already is {what} '{}'", key.0),
            );
            return Err(error.with_note(first, "it is here"));
        }
    }
    Ok(())
}

fn hook<F: Copy>(words: &mut Words<'_>, hooks: &FxHashMap<&'static str, F>) -> Result<F> {
    let at = *words;
    let name = words.word()?;
    let unknown = || {
        at.error(format!(
            "no hook is called '{name}'{}",
            did_you_mean(name, hooks.keys().copied())
        ))
    };
    hooks.get(name).map_or_else(unknown, |&hook| Ok(hook))
}

impl<'a> Scope<'a> {
    fn deeper(self, at: Words<'_>) -> Result<Self> {
        if self.depth == MAX_DEPTH {
            return at.error("this is nested too deeply, or refers to itself");
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    /// Reads a name, and opens the template, enum or constraint that it refers to.
    fn open(
        self,
        words: &mut Words<'_>,
        heading: Heading,
        what: &str,
    ) -> Result<(Self, Words<'a>)> {
        let at = *words;
        let name = words.word()?;
        if self.references.replace(self.references.get() + 1) == MAX_REFERENCES {
            return at.error("this is too large once all its names are spelled out");
        }
        let registry = &self.cx.registry;
        match registry.definition(heading, self.dialect, name) {
            // Its clauses may name rules that assume ops of its own dialect.
            Some((dialect, _))
                if self.is_checked && heading == Heading::Template && dialect != self.dialect =>
            {
                at.error("a template can be used only in its own file")
            }
            Some((dialect, words)) => Ok((
                Self {
                    dialect,
                    ..self.deeper(at)?
                },
                words,
            )),
            None => at.error(format!(
                "no {what} is called '{name}'{}",
                registry.suggest(heading, self.dialect, name)
            )),
        }
    }

    /// Reads the name of a rule written in Rust.
    fn rule<F: Copy>(self, words: &mut Words<'_>, hooks: &FxHashMap<&'static str, F>) -> Result<F> {
        let own = format!("{}.", self.dialect);
        if self.is_checked && !words.clone().word()?.starts_with(&own) {
            return words.error(format!(
                "this file can name only its own rules, whose names start with '{own}'"
            ));
        }
        hook(words, hooks)
    }

    /// Reads a name, and finds the op, type or attribute that it refers to.
    fn declared<T: Id>(self, words: &mut Words<'_>, heading: Heading) -> Result<T> {
        let at = *words;
        let name = words.word()?;
        let index = self.cx.registry.find(heading, self.dialect, name);
        let nearest = || self.cx.registry.suggest(heading, self.dialect, name);
        index.map_or_else(
            || at.error(format!("'{name}' is not declared{}", nearest())),
            |index| Ok(T::new(index)),
        )
    }

    /// Lists a declaration's clauses, after those of its templates.
    fn gather(self, words: Words<'a>, clauses: &mut Vec<(Self, Words<'a>)>) -> Result<()> {
        let (mut header, own) = words.clauses();
        header.word()?;
        if header.eat(':') {
            while !header.is_done() {
                let (scope, template) = self.open(&mut header, Heading::Template, "template")?;
                scope.gather(template, clauses)?;
            }
        }
        if self.is_checked {
            refuse_repeats(&own)?;
        }
        clauses.extend(own.into_iter().map(|clause| (self, clause)));
        header.finish()
    }
}
