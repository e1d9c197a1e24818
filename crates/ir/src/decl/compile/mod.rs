//! From the clauses of one declaration to a [`Decl`].

mod constraints;
mod roles;

use std::cell::Cell;

use inreg_base::{Diagnostic, Id, did_you_mean};
use rustc_hash::FxHashMap;

use super::index::Heading;
use super::words::Words;
use super::{
    Arity, AttrDecl, Category, Constrained, Decl, Derivation, EdgeDecl, Effect, EffectKind, Group,
    OpKind, Part, RegionDecl, Traits, TypeConstraint, TypeDerivation, soundness,
};
use crate::{Context, Type, TypeKind};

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

/// Adds `item`, or puts it in the place of the one with the same name that a template declared.
fn declare<T>(items: &mut Vec<T>, item: T, name: impl Fn(&T) -> &str) -> usize {
    let index = items
        .iter()
        .position(|other| name(other) == name(&item))
        .unwrap_or(items.len());
    items.splice(index..items.len().min(index + 1), [item]);
    index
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

/// `element($NAME)`. Whether a type is a pointer does not depend on the exceptions to its role.
fn element(cx: &Context, ty: Type) -> Option<Type> {
    match cx.ty(ty) {
        TypeKind::Complex(part) => Some(part),
        _ => Some(
            cx.declared_pointee(ty)
                .unwrap_or_else(|| cx.element_or_self(ty)),
        ),
    }
}

fn arity(words: &mut Words<'_>) -> Arity {
    match () {
        () if words.eat('?') => Arity::Optional,
        () if words.eat('*') => Arity::Many,
        () => Arity::One,
    }
}

fn reference<'a>(words: &mut Words<'a>, purpose: Purpose) -> Result<Reference<'a>> {
    let at = *words;
    words.expect('$')?;
    Ok(Reference {
        name: words.word()?,
        at,
        purpose,
    })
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

    fn clause(
        self,
        decl: &mut Decl,
        words: &mut Words<'a>,
        references: &mut Vec<Reference<'a>>,
    ) -> Result<()> {
        let at = *words;
        let hooks = &self.cx.hooks;
        match (words.word()?, decl.category == Category::Op) {
            ("operand", true) => {
                self.group(&mut decl.operands, Part::Operand, words, references)?
            }
            ("result", true) => self.group(&mut decl.results, Part::Result, words, references)?,
            ("attr", true) | ("field", false) => {
                _ = declare(&mut decl.attrs, self.attr(words)?, |attr| &attr.name)
            }
            ("edge", true) => decl.edges.push(self.edge(words, decl.operands.len())?),
            ("region", true) => {
                _ = declare(&mut decl.regions, region(words)?, |region| &region.name)
            }
            ("traits", true) => decl.traits |= traits(words)?,
            ("effects", true) => effects(decl, words, references)?,
            ("view", true) => references.push(reference(words, Purpose::View)?),
            ("implicit-terminator", true) => {
                decl.implicit_terminator = Some(self.declared(words, Heading::Op)?)
            }
            ("parent", true) => {
                while !words.is_done() {
                    // A parent may belong to a dialect that is not loaded.
                    let name = words.clone().word()?;
                    let is_foreign = name.contains('.')
                        && self
                            .cx
                            .registry
                            .find(Heading::Op, self.dialect, name)
                            .is_none();
                    let parent: OpKind = if is_foreign {
                        self.cx.op_kind(words.word()?)
                    } else {
                        self.declared(words, Heading::Op)?
                    };
                    decl.parents.push(parent);
                }
            }
            ("verify", true) => decl
                .op_verifiers
                .push(self.rule(words, &hooks.op_verifiers)?),
            ("verify", false) => decl
                .schema_verifiers
                .push(self.rule(words, &hooks.schema_verifiers)?),
            ("alias", false) => decl.alias = Some(words.word()?.to_owned()),
            ("format", _) => decl.format = Some(words.take_rest()),
            (word, is_op) => {
                let of_ops = "operand result attr edge region traits effects view implicit-terminator parent role format verify";
                let known = if is_op {
                    of_ops
                } else {
                    "field alias role format verify"
                };
                let nearest = did_you_mean(word, known.split(' '));
                return at.error(format!(
                    "'{word}' is not a clause of this kind of declaration{nearest}"
                ));
            }
        }
        Ok(())
    }

    /// `name[?*]: constraint [= derivation] [named word]`
    fn group(
        self,
        groups: &mut Vec<Group>,
        part: fn(usize) -> Part,
        words: &mut Words<'a>,
        references: &mut Vec<Reference<'a>>,
    ) -> Result<()> {
        let name = words.word()?.to_owned();
        let arity = arity(words);
        words.expect(':')?;
        let constraint = self.constrained(words, Self::type_constraint)?;
        let group = Group {
            name,
            arity,
            constraint,
            derived: None,
            printed_name: None,
        };
        let index = declare(groups, group, |group| &group.name);
        references.retain(
            |earlier| !matches!(earlier.purpose, Purpose::Derive(of, _) if of == part(index)),
        );
        if words.eat('=') {
            let transform: Option<TypeDerivation> = match () {
                () if words.eat_word("element") => Some(element),
                () if words.eat_word("bools") => Some(|cx, ty| Some(cx.with_element(ty, Type::I1))),
                () if words.eat('@') => Some(hook(words, &self.cx.hooks.type_derivations)?),
                () => None,
            };
            transform.map_or(Ok(()), |_| words.expect('('))?;
            references.push(reference(words, Purpose::Derive(part(index), transform))?);
            transform.map_or(Ok(()), |_| words.expect(')'))?;
        }
        if words.eat_word("named") {
            groups[index].printed_name = Some(words.word()?.to_owned());
        }
        Ok(())
    }

    /// `name[?]: constraint [= default]`
    fn attr(self, words: &mut Words<'a>) -> Result<AttrDecl> {
        let name = words.word()?;
        let optional = words.eat('?');
        words.expect(':')?;
        let constraint = self.constrained(words, Self::attr_constraint)?;
        let default = words.eat('=').then(|| words.take_rest());
        let keeps_default = optional;
        let optional = optional || default.is_some();
        Ok(AttrDecl {
            name: name.to_owned(),
            key: self.cx.name(name),
            optional,
            constraint,
            default,
            keeps_default,
        })
    }

    /// `name[: constraint]` or `name*[: constraint] sizes property`
    fn edge(self, words: &mut Words<'a>, position: usize) -> Result<EdgeDecl> {
        let name = words.word()?.to_owned();
        let variadic = words.eat('*');
        let constraint = match words.eat(':') {
            true => self.constrained(words, Self::type_constraint)?,
            false => Constrained {
                rule: TypeConstraint::Any,
                text: "any".to_owned(),
            },
        };
        if variadic && !words.eat_word("sizes") {
            return words.error("expected 'sizes' and the property that counts each edge's values");
        }
        let sizes = if variadic {
            Some(self.cx.name(words.word()?))
        } else {
            None
        };
        Ok(EdgeDecl {
            has_discardable_sizes: variadic && words.eat_word("discardable"),
            name,
            variadic,
            constraint,
            position,
            sizes,
        })
    }
}

/// `name[*][: blocks]`
fn region(words: &mut Words<'_>) -> Result<RegionDecl> {
    let name = words.word()?.to_owned();
    let variadic = words.eat('*');
    let (least_blocks, many_blocks) = match words.eat(':') {
        false => (0, true),
        true if words.eat_word("one") => (1, false),
        true if words.eat_word("at_most_one") => (0, false),
        true if words.eat_word("at_least_one") => (1, true),
        true => return words.error("expected 'one', 'at_most_one' or 'at_least_one'"),
    };
    Ok(RegionDecl {
        name,
        variadic,
        least_blocks,
        many_blocks,
    })
}

fn traits(words: &mut Words<'_>) -> Result<Traits> {
    let mut traits = Traits::empty();
    while !words.is_done() {
        let at = *words;
        let word = words.word()?;
        let Some(named) = Traits::from_name(&word.to_uppercase()) else {
            let known: Vec<String> = Traits::all()
                .iter_names()
                .map(|(name, _)| name.to_lowercase())
                .collect();
            return at.error(format!(
                "no trait is called '{word}'{}",
                did_you_mean(word, known.iter().map(|s| &**s))
            ));
        };
        traits |= named;
    }
    Ok(traits)
}

/// `reads $a, writes, ...`
fn effects<'a>(
    decl: &mut Decl,
    words: &mut Words<'a>,
    references: &mut Vec<Reference<'a>>,
) -> Result<()> {
    use EffectKind::{Allocates, Frees, Informs, Reads, Stops, Synchronizes, Writes};
    loop {
        let kinds = [
            ("reads", Reads),
            ("writes", Writes),
            ("allocates", Allocates),
            ("frees", Frees),
            ("informs", Informs),
            ("stops", Stops),
            ("synchronizes", Synchronizes),
        ];
        let Some((_, kind)) = kinds.into_iter().find(|(word, _)| words.eat_word(word)) else {
            return words.error("expected 'reads', 'writes', 'allocates', 'frees', 'informs', 'stops' or 'synchronizes'");
        };
        match matches!(kind, Reads | Writes | Allocates | Frees) && words.rest().starts_with('$') {
            true => references.push(reference(words, Purpose::Effect(kind))?),
            false => decl.effects.push(Effect { kind, on: None }),
        }
        if !words.eat(',') {
            return Ok(());
        }
    }
}
