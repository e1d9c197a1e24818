//! Reading constraints and enums.

use rustc_hash::FxHashSet;

use super::{Result, Scope, hook};
use crate::decl::index::Heading;
use crate::decl::words::Words;
use crate::decl::{AttrConstraint, Constrained, Enum, TypeConstraint};
use crate::{FloatKind, Signedness, Type, TypeKind};

type Reader<'a, C> = fn(Scope<'a>, &mut Words<'a>) -> Result<C>;

/// Reads `item (operator item)*`, and joins the items if there are several.
fn chain<'a, C>(
    words: &mut Words<'a>,
    operator: char,
    join: fn(Vec<C>) -> C,
    mut item: impl FnMut(&mut Words<'a>) -> Result<C>,
) -> Result<C> {
    let mut items = vec![item(words)?];
    while words.eat(operator) {
        items.push(item(words)?);
    }
    Ok(if items.len() == 1 {
        items.remove(0)
    } else {
        join(items)
    })
}

fn number(words: &mut Words<'_>) -> Result<i64> {
    words.expect('(')?;
    let value = words.integer()?;
    words.expect(')').map(|()| value)
}

impl<'a> Scope<'a> {
    pub(super) fn constrained<C>(
        self,
        words: &mut Words<'a>,
        read: Reader<'a, C>,
    ) -> Result<Constrained<C>> {
        let start = words.offset();
        Ok(Constrained {
            rule: read(self, words)?,
            text: words.since(start),
        })
    }

    /// `(constraint)`, or `any` if no parenthesis follows.
    fn argument<C>(self, words: &mut Words<'a>, read: Reader<'a, C>, any: C) -> Result<C> {
        if !words.eat('(') {
            return Ok(any);
        }
        let inner = read(self.deeper(*words)?, words)?;
        words.expect(')').map(|()| inner)
    }

    fn named<C>(self, words: &mut Words<'a>, heading: Heading, read: Reader<'a, C>) -> Result<C> {
        let (scope, definition) = self.open(words, heading, "constraint")?;
        scope.constraint_definition(definition, read)
    }

    /// `name = constraint`
    pub(super) fn constraint_definition<C>(
        self,
        mut definition: Words<'a>,
        read: Reader<'a, C>,
    ) -> Result<C> {
        definition.word()?;
        definition.expect('=')?;
        let constraint = read(self, &mut definition)?;
        definition.finish().map(|()| constraint)
    }

    /// `index`, `i32`, `f16` and their kin.
    fn scalar_type(self, word: &str) -> Option<Type> {
        let integer = |prefix, signedness| {
            let width = word
                .strip_prefix(prefix)?
                .parse()
                .ok()
                .filter(|&width| width < 1 << 24)?;
            Some(TypeKind::Integer { width, signedness })
        };
        let kind = match word {
            "index" => TypeKind::Index,
            "none" => TypeKind::None,
            _ => (FloatKind::from_name(word).map(TypeKind::Float))
                .or_else(|| integer("i", Signedness::Signless))
                .or_else(|| integer("si", Signedness::Signed))
                .or_else(|| integer("ui", Signedness::Unsigned))?,
        };
        Some(self.cx.intern_type(kind))
    }

    pub(super) fn type_constraint(self, words: &mut Words<'a>) -> Result<TypeConstraint> {
        chain(words, '|', TypeConstraint::AnyOf, |words| {
            chain(words, '&', TypeConstraint::AllOf, |words| {
                self.type_term(words)
            })
        })
    }

    fn type_term(self, words: &mut Words<'a>) -> Result<TypeConstraint> {
        use TypeConstraint as C;
        let inner = |words: &mut Words<'a>| {
            self.argument(words, Self::type_constraint, C::Any)
                .map(Box::new)
        };
        if words.rest().starts_with('(') {
            return Ok(*inner(words)?);
        } else if words.eat('!') {
            return Ok(C::Dialect(self.declared(words, Heading::Type)?));
        } else if words.eat('@') {
            return Ok(C::Predicate(hook(words, &self.cx.hooks.type_predicates)?));
        }
        let mut at = *words;
        Ok(match words.word()? {
            "any" => C::Any,
            "int" => C::Integer,
            "signless" => C::Signless,
            "float" => C::Float,
            "function" => C::Function,
            "complex" => C::Complex(inner(words)?),
            "vector" => C::Vector(inner(words)?),
            "tensor" => C::Tensor(inner(words)?),
            "memref" => C::MemRef(inner(words)?),
            "unranked_memref" => C::UnrankedMemRef(inner(words)?),
            "like" => C::Like(inner(words)?),
            "not" => C::Not(inner(words)?),
            "ranked" => C::Ranked,
            "rank" => C::Rank(number(words)? as usize),
            "static" => C::Static,
            "scalable" => C::Scalable,
            word => match self.scalar_type(word) {
                Some(ty) => C::Exactly(ty),
                None => self.named(&mut at, Heading::TypeConstraint, Self::type_constraint)?,
            },
        })
    }

    pub(super) fn attr_constraint(self, words: &mut Words<'a>) -> Result<AttrConstraint> {
        chain(words, '|', AttrConstraint::AnyOf, |words| {
            chain(words, '&', AttrConstraint::AllOf, |words| {
                self.attr_term(words)
            })
        })
    }

    fn attr_term(self, words: &mut Words<'a>) -> Result<AttrConstraint> {
        use AttrConstraint as C;
        let inner = |words: &mut Words<'a>| {
            self.argument(words, Self::attr_constraint, C::Any)
                .map(Box::new)
        };
        if words.rest().starts_with('(') {
            return Ok(*inner(words)?);
        } else if words.eat('#') {
            return Ok(C::Dialect(self.declared(words, Heading::Attr)?));
        } else if words.eat('@') {
            return Ok(C::Predicate(hook(words, &self.cx.hooks.attr_predicates)?));
        }
        let mut at = *words;
        Ok(match words.word()? {
            "any" => C::Any,
            "unit" => C::Unit,
            "bool" => C::Int {
                ty: Type::I1,
                unsigned: false,
            },
            "u32" => C::Int {
                ty: Type::I32,
                unsigned: true,
            },
            "u64" => C::Int {
                ty: Type::I64,
                unsigned: true,
            },
            "int" => C::AnyInt,
            "float" => C::Float,
            "string" => C::String,
            "symbol_name" => C::SymbolName,
            "symbol" => C::Symbol { flat: false },
            "flat_symbol" => C::Symbol { flat: true },
            "typed" => C::Typed,
            "elements" => C::Elements,
            "type" => C::Type(self.argument(words, Self::type_constraint, TypeConstraint::Any)?),
            "array" => C::Array {
                item: inner(words)?,
                brackets: true,
            },
            "list" => C::Array {
                item: inner(words)?,
                brackets: false,
            },
            "dict" => C::Dict,
            "affine_map" => C::AffineMap,
            "integer_set" => C::IntegerSet,
            "dense_bool" => C::DenseArray(Type::I1),
            "dense_i32" => C::DenseArray(Type::I32),
            "dense_i64" => C::DenseArray(Type::I64),
            "location" => C::Location,
            "distinct" => C::Distinct,
            "at_least" => C::AtLeast(number(words)?),
            "enum" => {
                words.expect('(')?;
                let (scope, definition) = self.open(words, Heading::Enum, "enum")?;
                words.expect(')')?;
                C::Enum(scope.enumeration(definition)?)
            }
            word => match self
                .scalar_type(word)
                .filter(|&ty| ty == Type::INDEX || self.cx.int_width(ty).is_some())
            {
                Some(ty) => C::Int {
                    ty,
                    unsigned: false,
                },
                None => self.named(&mut at, Heading::AttrConstraint, Self::attr_constraint)?,
            },
        })
    }

    /// `Name : type [flags "separator"] [quoted]`, then `case[=value]` on the lines below.
    pub(super) fn enumeration(self, words: Words<'a>) -> Result<Enum> {
        let (mut header, lines) = words.clauses();
        header.word()?;
        header.expect(':')?;
        let at = header;
        let ty = self.scalar_type(header.word()?);
        let Some(ty) = ty.filter(|&ty| matches!(self.cx.int_width(ty), Some(1..=64))) else {
            return at.error("expected an integer type of at most 64 bits");
        };
        let separator = if header.eat_word("flags") {
            Some(header.word()?.to_owned())
        } else {
            None
        };
        if self.is_checked
            && separator
                .as_deref()
                .is_some_and(|separator| !matches!(separator.trim(), "," | "|"))
        {
            return at.error("flags are separated by ',' or '|', with any spaces");
        }
        let quoted = header.eat_word("quoted");
        header.finish()?;
        let mut cases: Vec<(String, i64)> = Vec::new();
        let width = self.cx.int_width(ty).unwrap_or(64);
        let mut names = FxHashSet::default();
        for mut line in lines {
            while !line.is_done() {
                let at = line;
                let name = line.word()?.to_owned();
                let next = cases.last().map_or(0, |last| last.1.wrapping_add(1));
                let value = if line.eat('=') { line.integer()? } else { next };
                if self.is_checked && !names.insert(name.clone()) {
                    return at.error(format!("there already is a case '{name}'"));
                } else if self.is_checked && width < 64 && value >> width != 0 {
                    return at.error(format!("{value} is not an unsigned number of {width} bits"));
                }
                cases.push((name, value));
            }
        }
        if self.is_checked && !cases.iter().any(|case| separator.is_none() || case.1 == 0) {
            return words.error(if cases.is_empty() {
                "an enum needs a case"
            } else {
                "flags need a case for 0, such as 'none'"
            });
        }
        Ok(Enum {
            ty,
            separator,
            quoted,
            cases,
        })
    }
}
