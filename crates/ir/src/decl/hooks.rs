//! Rust functions that dialect files refer to by name, for what data cannot say.

use rustc_hash::FxHashMap;

use crate::{Attr, Body, Check, Context, NamedAttr, Op, Type, Verdict};

/// `@name` in a type constraint.
pub type TypePredicate = fn(&Context, Type) -> bool;
/// `@name` in an attribute constraint.
pub type AttrPredicate = fn(&Context, Attr) -> bool;
/// `= @name($part)`: a type as a function of another, or `None` if that one is unfit.
pub type TypeDerivation = fn(&Context, Type) -> Option<Type>;
/// `role field @name of $pointer`: the index of a member at each level, if all are constants.
pub type FieldPath = fn(&Body<'_>, Op) -> Option<Vec<i64>>;
/// `verify name` in an op. It runs once every op of the body meets its declaration.
pub type OpVerifier = fn(&Check<'_>, Op) -> Verdict;
/// `verify name` in a type or attribute. It is given the fields, which meet their constraints.
pub type SchemaVerifier = fn(&Context, &[NamedAttr]) -> Verdict;
/// A dialect's rule for the attributes called `dialect.*`, which any op may have without declaring
/// them.
pub type DialectAttrVerifier = fn(&Check<'_>, Op, NamedAttr) -> Verdict;

/// The functions that dialect files may name.
#[derive(Default)]
#[allow(missing_docs, reason = "the function types are documented")]
pub struct Hooks {
    pub type_predicates: FxHashMap<&'static str, TypePredicate>,
    pub attr_predicates: FxHashMap<&'static str, AttrPredicate>,
    pub type_derivations: FxHashMap<&'static str, TypeDerivation>,
    pub field_paths: FxHashMap<&'static str, FieldPath>,
    pub op_verifiers: FxHashMap<&'static str, OpVerifier>,
    pub schema_verifiers: FxHashMap<&'static str, SchemaVerifier>,
    /// By the name of the dialect.
    pub dialect_attr_verifiers: FxHashMap<&'static str, DialectAttrVerifier>,
    /// Spells an attribute for a message. The crate that prints IR supplies it.
    pub show: Option<fn(&Context, Attr) -> String>,
}
