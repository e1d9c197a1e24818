//! Reading the clauses that declare an op's parts, traits and effects.

use inreg_base::did_you_mean;

use super::{Purpose, Reference, Result, Scope, hook};
use crate::decl::index::Heading;
use crate::decl::words::Words;
use crate::decl::{
    Arity, AttrDecl, Category, Constrained, Decl, EdgeDecl, Effect, EffectKind, Group, OpKind,
    Part, RegionDecl, Traits, TypeConstraint, TypeDerivation,
};
use crate::{Context, Type, TypeKind};

impl<'a> Scope<'a> {
    pub(super) fn clause(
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

/// Adds `item`, or puts it in the place of the one with the same name that a template declared.
fn declare<T>(items: &mut Vec<T>, item: T, name: impl Fn(&T) -> &str) -> usize {
    let index = items
        .iter()
        .position(|other| name(other) == name(&item))
        .unwrap_or(items.len());
    items.splice(index..items.len().min(index + 1), [item]);
    index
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
