//! Ops, types and attributes, declared as data.
//!
//! A dialect is a text file in the format of `docs/dialect-files.md`. Loading one only indexes its
//! names; each declaration is compiled into a [`Decl`] when it is first used. The parser, the
//! printer and the verifier all work from that one description.

mod compile;
mod constraint;
mod hooks;
mod index;
mod names;
mod registry;
mod roles;
mod soundness;
mod words;

use std::ops::Range;

use inreg_base::define_id;
use smallvec::SmallVec;

pub use self::constraint::{AttrConstraint, Constrained, Enum, TypeConstraint};
pub use self::hooks::{
    AttrPredicate, DialectAttrVerifier, FieldPath, Hooks, OpVerifier, SchemaVerifier,
    TypeDerivation, TypePredicate,
};
pub use self::index::{Heading, IndexedFile, IndexedItem};
pub use self::registry::Loaded;
pub(crate) use self::registry::Registry;
pub use self::roles::{Address, Counter, Members, Role, RoleKind};
use crate::{Attr, Context, Name, NamedAttr, Type};

define_id! {
    /// Which op something is, such as `arith.addi`, whether or not its dialect is loaded.
    pub struct OpKind
}
define_id! {
    /// A declared type or attribute, such as `!llvm.ptr` or `#llvm.di_file`.
    pub struct Schema
}

bitflags::bitflags! {
    /// Facts about an op that need no code. Dialect files spell them in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// It ends a block.
        const TERMINATOR = 1;
        /// A terminator that gives control, and its last operand group, back to the op around it.
        const YIELDS = 1 << 1;
        /// It touches no memory and can be dropped if its results are unused.
        const PURE = 1 << 2;
        /// It does what the ops in its regions do, and nothing else but its declared effects.
        const RECURSIVE_EFFECTS = 1 << 3;
        /// Its result is its `value` attribute.
        const CONSTANT = 1 << 4;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 5;
        /// Its `sym_name` attribute defines a symbol.
        const SYMBOL = 1 << 6;
        /// The ops of its one block define symbols with distinct names.
        const SYMBOL_TABLE = 1 << 7;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 8;
        /// The ops in its regions are unordered, so a use may precede its definition.
        const GRAPH = 1 << 9;
        /// Directly inside it, ops of its dialect are written without the dialect's name.
        const DEFAULT_DIALECT = 1 << 10;
        /// Its generic form has an `operandSegmentSizes` property.
        const SEGMENTS = 1 << 11;
        /// Nothing may be inserted before it in its block.
        const LEADS_BLOCK = 1 << 12;
        /// The order of its operands does not matter.
        const COMMUTATIVE = 1 << 13;
        /// Values defined directly in its regions are symbols to affine ops.
        const AFFINE_SCOPE = 1 << 14;
        /// Stack memory allocated inside it ends with it.
        const ALLOCATION_SCOPE = 1 << 15;
        /// Its vector and tensor operands and all its results have one shape.
        const ELEMENTWISE = 1 << 16;
        /// The first blocks of its regions have no arguments.
        const NO_REGION_ARGUMENTS = 1 << 17;
        /// It is a function, with a `function_type` attribute.
        const FUNCTION = 1 << 18;
        /// It is pure, and no operand makes it fail, so it may run where it would not have.
        const SPECULATABLE = 1 << 19;
        /// Though speculatable, it may fail unless its second operand is a positive constant.
        const DIVIDES = 1 << 20;
        /// It ends if the ops in its regions do.
        const TERMINATES = 1 << 21;
        /// Its results depend on the ops around it, so an equal op elsewhere cannot replace it.
        const CONTEXTUAL = 1 << 22;
    }
}

/// What a declaration declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Category {
    Op,
    Type,
    Attr,
}

/// How many values a group holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one, written `name?`.
    Optional,
    /// Any number, written `name*`.
    Many,
}

impl Arity {
    /// Where the group at `index` is among `total` values, if the groups that vary are equally
    /// long.
    #[inline]
    pub fn range(groups: &[Group], total: usize, index: usize) -> Range<usize> {
        let varying = |groups: &[Group]| {
            groups
                .iter()
                .filter(|group| group.arity != Arity::One)
                .count()
        };
        let all = varying(groups);
        let before = varying(&groups[..index]);
        if all == 0 {
            return index..index + 1;
        }
        let size = (total + all).saturating_sub(groups.len()) / all;
        let start = index - before + before * size;
        start
            ..start
                + if groups[index].arity == Arity::One {
                    1
                } else {
                    size
                }
    }

    /// Whether a group may hold `count` values.
    pub fn admits(self, count: usize) -> bool {
        match self {
            Self::One => count == 1,
            Self::Optional => count <= 1,
            Self::Many => true,
        }
    }
}

/// A named group of operands or results.
#[derive(Debug)]
pub struct Group {
    /// Its name.
    pub name: String,
    /// How many values it holds.
    pub arity: Arity,
    /// What each value's type must be.
    pub constraint: Constrained<TypeConstraint>,
    /// How its type follows from another part of the op, if it does.
    pub derived: Option<Derivation>,
    /// What the printer calls the first result of the group, in place of a number.
    pub printed_name: Option<String>,
}

/// A part of an op that has a type, by its index in the declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    Operand(usize),
    Result(usize),
    Attr(usize),
}

/// A type that follows from that of another part. The parser infers it and the verifier checks it.
#[derive(Clone, Copy, Debug)]
pub struct Derivation {
    /// The other part.
    pub source: Part,
    /// The function of its type.
    pub transform: Option<TypeDerivation>,
}

impl Derivation {
    /// The derived type, if the source's type admits one.
    #[inline]
    pub fn apply(&self, cx: &Context, source: Type) -> Option<Type> {
        self.transform
            .map_or(Some(source), |transform| transform(cx, source))
    }
}

/// An attribute of an op, or a field of a type or attribute.
#[derive(Debug)]
pub struct AttrDecl {
    /// Its name.
    pub name: String,
    /// Its name, interned.
    pub key: Name,
    /// Whether it may be absent, which it may if it has a default.
    pub optional: bool,
    /// What its value must be.
    pub constraint: Constrained<AttrConstraint>,
    /// The value that its absence stands for, as MLIR text.
    pub default: Option<Text>,
    /// Whether it is stored even when it equals the default, which is then left out only by
    /// `attr-dict`.
    pub keeps_default: bool,
}

/// Control-flow edges out of an op.
#[derive(Debug)]
pub struct EdgeDecl {
    /// Its name.
    pub name: String,
    /// Whether it stands for any number of edges. Only the last one can.
    pub variadic: bool,
    /// What the type of each passed value must be.
    pub constraint: Constrained<TypeConstraint>,
    /// How many operand groups precede its values in the generic form.
    pub position: usize,
    /// The property that gives, in the generic form, the number of values on each of several edges.
    pub sizes: Option<Name>,
    /// Whether that is an ordinary attribute instead, as in some ops that predate properties.
    pub has_discardable_sizes: bool,
}

/// Regions of an op.
#[derive(Debug)]
pub struct RegionDecl {
    /// Its name.
    pub name: String,
    /// Whether it stands for any number of regions. Only the last one can.
    pub variadic: bool,
    /// The least number of blocks, 0 or 1.
    pub least_blocks: usize,
    /// Whether it may have more than one block.
    pub many_blocks: bool,
}

/// What an op does besides giving results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    /// It reads memory.
    Reads,
    /// It writes memory.
    Writes,
    /// It gives new memory.
    Allocates,
    /// It frees memory.
    Frees,
    /// It tells something to the world outside the program's memory, as by printing.
    Informs,
    /// It may end the program, or never finish.
    Stops,
    /// It may order the accesses of other threads.
    Synchronizes,
}

/// One effect of an op on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    /// What it does.
    pub kind: EffectKind,
    /// The values that point to the memory; `None` for any memory.
    pub on: Option<Part>,
}

/// A piece of a dialect file that another crate interprets.
#[derive(Clone, Debug)]
pub struct Text {
    /// Where it starts in the file.
    pub offset: u32,
    /// The text.
    pub text: String,
}

/// The declaration of an op, a type or an attribute. The last two have only fields, a format and
/// hooks.
#[derive(Debug)]
pub struct Decl {
    /// The full name, such as `arith.addi`.
    pub name: String,
    /// What it declares.
    pub category: Category,
    /// Its traits.
    pub traits: Traits,
    /// Its operand groups.
    pub operands: Vec<Group>,
    /// Whether the number of operands alone cannot tell the groups apart.
    pub stores_group_sizes: bool,
    /// Its result groups.
    pub results: Vec<Group>,
    /// Its attributes or fields.
    pub attrs: Vec<AttrDecl>,
    /// How many of those must be present.
    pub required_attrs: usize,
    /// Its edges.
    pub edges: Vec<EdgeDecl>,
    /// Its regions.
    pub regions: Vec<RegionDecl>,
    /// The ops that it may be directly inside; any, if empty.
    pub parents: Vec<OpKind>,
    /// The op that ends its blocks, which the custom form may leave out.
    pub implicit_terminator: Option<OpKind>,
    /// All that it does to memory. If this is empty and the op is neither pure nor has recursive
    /// effects, it may do anything.
    pub effects: Vec<Effect>,
    /// The operand group whose memory its memref results share.
    pub view: Option<usize>,
    /// Its roles, of which the first that holds counts.
    pub roles: Vec<Role>,
    /// Its custom syntax. An op without one has only the generic form.
    pub format: Option<Text>,
    /// For an attribute that is printed at the top of the file, the name that it gets there.
    pub alias: Option<String>,
    pub(crate) op_verifiers: Vec<OpVerifier>,
    pub(crate) schema_verifiers: Vec<SchemaVerifier>,
}

impl Decl {
    /// Whether its format is `function`, the syntax of `func.func`.
    pub fn has_function_format(&self) -> bool {
        self.format.as_ref().is_some_and(|format| {
            words::Words::new(&format.text, 0..format.text.len()).eat_word("function")
        })
    }

    /// The name of the dialect.
    pub fn dialect(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The index of the operand group `name`, which must exist.
    #[inline]
    pub fn operand_index(&self, name: &str) -> usize {
        let index = self.operands.iter().position(|group| group.name == name);
        index.unwrap_or_else(|| panic!("{} declares no operand '{name}'", self.name))
    }

    /// The index of the result group `name`, which must exist.
    pub fn result_index(&self, name: &str) -> usize {
        let index = self.results.iter().position(|group| group.name == name);
        index.unwrap_or_else(|| panic!("{} declares no result '{name}'", self.name))
    }

    /// The operand group, result group or attribute called `name`.
    pub fn part(&self, name: &str) -> Option<Part> {
        let among = |groups: &[Group]| groups.iter().position(|group| group.name == name);
        let attr = || {
            self.attrs
                .iter()
                .position(|attr| attr.name == name)
                .map(Part::Attr)
        };
        among(&self.operands)
            .map(Part::Operand)
            .or_else(|| among(&self.results).map(Part::Result))
            .or_else(attr)
    }

    /// The attribute or field called `name`.
    #[inline]
    pub fn attr(&self, name: &str) -> Option<&AttrDecl> {
        self.attrs.iter().find(|attr| attr.name == name)
    }

    /// The index of the attribute or field with this interned name.
    #[inline]
    pub fn attr_index(&self, key: Name) -> Option<usize> {
        self.attrs.iter().position(|attr| attr.key == key)
    }

    /// The declaration of the op's edge at `index`.
    pub fn edge(&self, index: usize) -> Option<&EdgeDecl> {
        self.edges
            .get(index)
            .or_else(|| self.edges.last().filter(|last| last.variadic))
    }

    /// The declaration of the op's region at `index`.
    pub fn region(&self, index: usize) -> Option<&RegionDecl> {
        self.regions
            .get(index)
            .or_else(|| self.regions.last().filter(|last| last.variadic))
    }

    /// Puts fields in declared order, so that equal types and attributes get equal ids.
    pub(crate) fn arrange(&self, fields: &[(&str, Attr)]) -> SmallVec<[NamedAttr; 4]> {
        let given = |attr: &AttrDecl| {
            fields
                .iter()
                .find(|(name, _)| *name == attr.name)
                .map(|&(_, value)| NamedAttr {
                    name: attr.key,
                    value,
                })
        };
        let arranged: SmallVec<_> = self.attrs.iter().filter_map(given).collect();
        assert_eq!(
            arranged.len(),
            fields.len(),
            "{} declares every field that it is given",
            self.name
        );
        arranged
    }
}
