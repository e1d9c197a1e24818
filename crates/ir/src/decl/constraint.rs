//! What declarations ask of types and attributes.

use super::{AttrPredicate, TypePredicate};
use crate::{Attr, AttrKind, Context, DYNAMIC, Family, Schema, Signedness, Type, TypeKind};

/// A constraint, with the words that a message quotes it by.
#[derive(Debug)]
pub struct Constrained<C> {
    /// The constraint.
    pub rule: C,
    /// How the dialect file spells it.
    pub text: String,
}

/// A set of types. The variants follow the table in `docs/dialect-files.md`.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum TypeConstraint {
    Any,
    Exactly(Type),
    Integer,
    Signless,
    Float,
    Function,
    Complex(Box<Self>),
    Vector(Box<Self>),
    Tensor(Box<Self>),
    MemRef(Box<Self>),
    UnrankedMemRef(Box<Self>),
    Like(Box<Self>),
    Ranked,
    Rank(usize),
    Static,
    Scalable,
    Dialect(Schema),
    Predicate(TypePredicate),
    Not(Box<Self>),
    AnyOf(Vec<Self>),
    AllOf(Vec<Self>),
}

impl TypeConstraint {
    /// Whether the type is in the set.
    pub fn admits(&self, cx: &Context, ty: Type) -> bool {
        use TypeKind as K;
        match (self, cx.ty(ty)) {
            (Self::Any, _)
            | (Self::Integer, K::Integer { .. })
            | (
                Self::Signless,
                K::Integer {
                    signedness: Signedness::Signless,
                    ..
                },
            )
            | (Self::Float, K::Float(_))
            | (Self::Function, K::Function { .. }) => true,
            (Self::Exactly(wanted), _) => *wanted == ty,
            (Self::Complex(inner), K::Complex(element))
            | (Self::Vector(inner) | Self::Like(inner), K::Vector { element, .. })
            | (
                Self::Tensor(inner) | Self::Like(inner),
                K::Tensor { element, .. } | K::UnrankedTensor { element },
            )
            | (Self::MemRef(inner), K::MemRef { element, .. })
            | (Self::UnrankedMemRef(inner), K::UnrankedMemRef { element, .. }) => {
                inner.admits(cx, element)
            }
            (Self::Like(inner), _) => inner.admits(cx, ty),
            (Self::Ranked, kind) => kind.shape().is_some(),
            (Self::Rank(rank), kind) => kind.shape().is_some_and(|shape| shape.len() == *rank),
            (Self::Static, kind) => kind.shape().is_some_and(|shape| !shape.contains(&DYNAMIC)),
            (Self::Scalable, K::Vector { scalable, .. }) => scalable != 0,
            (Self::Dialect(wanted), K::Dialect { schema, .. }) => *wanted == schema,
            (Self::Predicate(holds), _) => holds(cx, ty),
            (Self::Not(inner), _) => !inner.admits(cx, ty),
            (Self::AnyOf(options), _) => options.iter().any(|option| option.admits(cx, ty)),
            (Self::AllOf(demands), _) => demands.iter().all(|demand| demand.admits(cx, ty)),
            _ => false,
        }
    }

    /// The type that a format means when it spells none: the only one in the set, or a declared
    /// type with no fields.
    pub fn implied_type(&self, cx: &Context) -> Option<Type> {
        match *self {
            Self::Exactly(ty) => Some(ty),
            Self::Dialect(schema) if cx.schema(schema).required_attrs == 0 => {
                Some(cx.dialect_type(schema, &[], &[]))
            }
            _ => None,
        }
    }
}

/// A set of attributes. The variants follow the table in `docs/dialect-files.md`.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum AttrConstraint {
    Any,
    Unit,
    /// An integer of one type; `unsigned` if formats spell it without a sign.
    Int {
        ty: Type,
        unsigned: bool,
    },
    AnyInt,
    Float,
    String,
    SymbolName,
    Symbol {
        flat: bool,
    },
    Typed,
    Elements,
    Type(TypeConstraint),
    /// An array; `brackets` if formats spell it with them.
    Array {
        item: Box<Self>,
        brackets: bool,
    },
    Dict,
    AffineMap,
    IntegerSet,
    DenseArray(Type),
    Location,
    Distinct,
    Enum(Enum),
    Dialect(Schema),
    AtLeast(i64),
    Predicate(AttrPredicate),
    AnyOf(Vec<Self>),
    AllOf(Vec<Self>),
}

impl AttrConstraint {
    /// Whether the attribute is in the set.
    pub fn admits(&self, cx: &Context, attr: Attr) -> bool {
        match (self, cx.family(attr)) {
            (_, Family::Dialect(schema)) if self.admits_all_of(schema) => true,
            (Self::String, _) => cx.as_name(attr).is_some(),
            _ => self.admits_kind(cx, attr, &cx.attr(attr)),
        }
    }

    fn admits_all_of(&self, schema: Schema) -> bool {
        match self {
            Self::Dialect(wanted) => *wanted == schema,
            Self::AnyOf(options) => options.iter().any(|option| option.admits_all_of(schema)),
            _ => false,
        }
    }

    fn admits_kind(&self, cx: &Context, attr: Attr, kind: &AttrKind<'_>) -> bool {
        use AttrKind as K;
        match (self, *kind) {
            (Self::Any, _)
            | (Self::Unit, K::Unit)
            | (Self::AnyInt, K::Int { .. } | K::WideInt { .. })
            | (Self::Float, K::Float { .. })
            | (Self::String | Self::SymbolName, K::String(_))
            | (
                Self::Elements,
                K::Dense { .. }
                | K::DenseStrings { .. }
                | K::DenseResource { .. }
                | K::Sparse { .. },
            )
            | (Self::Dict, K::Dict(_))
            | (Self::AffineMap, K::AffineMap(_))
            | (Self::IntegerSet, K::IntegerSet(_))
            | (Self::Location, K::Location(_))
            | (Self::Distinct, K::Distinct { .. }) => true,
            (Self::Int { ty: wanted, .. }, K::Int { ty, .. } | K::WideInt { ty, .. })
            | (Self::DenseArray(wanted), K::DenseArray { element: ty, .. }) => *wanted == ty,
            (Self::Symbol { flat }, K::Symbol { nested, .. }) => !flat || nested.is_empty(),
            (Self::Typed, kind) => kind.ty().is_some(),
            (Self::Type(inner), K::Type(ty)) => inner.admits(cx, ty),
            (Self::Array { item, .. }, K::Array(items)) => {
                items.iter().all(|&each| item.admits(cx, each))
            }
            (Self::Enum(cases), K::Int { ty, .. }) => {
                ty == cases.ty && cases.admits(cases.value_of(cx, attr))
            }
            (Self::Dialect(wanted), K::Dialect { schema, .. }) => *wanted == schema,
            (Self::AtLeast(least), K::Int { value, .. }) => value >= *least,
            (Self::Predicate(holds), _) => holds(cx, attr),
            (Self::AnyOf(options), _) => options
                .iter()
                .any(|option| option.admits_kind(cx, attr, kind)),
            (Self::AllOf(demands), _) => demands
                .iter()
                .all(|demand| demand.admits_kind(cx, attr, kind)),
            _ => false,
        }
    }

    /// The part of the constraint that decides how formats spell the attribute: the first of
    /// `a & b`.
    #[inline]
    pub fn spelling(&self) -> &Self {
        match self {
            Self::AllOf(demands) => demands[0].spelling(),
            _ => self,
        }
    }

    /// The enum that the attribute is a case of.
    pub fn as_enum(&self) -> Option<&Enum> {
        match self.spelling() {
            Self::Enum(cases) => Some(cases),
            _ => None,
        }
    }
}

/// Names for the values of an integer attribute.
#[derive(Debug)]
pub struct Enum {
    /// The integer type that holds a case.
    pub ty: Type,
    /// For a set of flags, what is printed between two of them.
    pub separator: Option<String>,
    /// Whether a case is printed in quotes even when it is a word.
    pub quoted: bool,
    /// The names and values, in the order in which flags are printed.
    pub cases: Vec<(String, i64)>,
}

impl Enum {
    /// The number in an integer attribute of this enum's type, read as unsigned.
    pub fn value_of(&self, cx: &Context, attr: Attr) -> i64 {
        let unused_bits = 64 - cx.int_width(self.ty).unwrap_or(64);
        (cx.as_int(attr).unwrap_or(0) as u64 & u64::MAX >> unused_bits) as i64
    }

    /// The value of the case called `name`.
    pub fn value(&self, name: &str) -> Option<i64> {
        self.cases
            .iter()
            .find(|case| case.0 == name)
            .map(|case| case.1)
    }

    /// The name of the case with exactly this value.
    pub fn name(&self, value: i64) -> Option<&str> {
        self.cases
            .iter()
            .find(|case| case.1 == value)
            .map(|case| &*case.0)
    }

    /// The names that spell `value`: one case, or several flags.
    pub fn names(&self, mut value: i64) -> impl Iterator<Item = &str> {
        let whole = self
            .name(value)
            .filter(|_| self.separator.is_none() || value == 0);
        let flags = if whole.is_some() {
            &[][..]
        } else {
            &self.cases
        };
        whole
            .into_iter()
            .chain(flags.iter().filter_map(move |(name, bits)| {
                let is_set = *bits != 0 && value & bits == *bits;
                value &= if is_set { !bits } else { !0 };
                is_set.then_some(&**name)
            }))
    }

    fn admits(&self, value: i64) -> bool {
        match self.separator {
            Some(_) => self.cases.iter().fold(value, |rest, case| rest & !case.1) == 0,
            None => self.name(value).is_some(),
        }
    }
}
