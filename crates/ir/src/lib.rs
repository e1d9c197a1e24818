//! inreg's IR, which holds MLIR and LLVM IR alike. It names no dialect and reads no IR text.
//!
//! - A [`Context`] is shared by all threads. It interns [`Type`]s and [`Attr`]ibutes and holds the
//!   [declarations](decl) of the loaded dialects.
//! - A [`Body`] belongs to one thread. It is an arena of [`Op`]s, [`Value`]s, [`Block`]s and
//!   [`Region`]s.
//! - [`Verifier`] checks a body; [`Dominance`], [`Loops`], [`Users`] and [`Symbols`] are the
//!   analyses that need no dialect.

mod affine;
mod attrs;
mod body;
mod builder;
mod context;
pub mod decl;
mod dominance;
mod float;
mod intern;
mod loops;
mod resources;
mod symbols;
mod types;
mod users;
mod verify;

pub use affine::{AffineConstraint, AffineExpr, AffineKind, AffineMap, AffineOperator, IntegerSet};
pub use attrs::{Attr, AttrKind, Family, LocationKind, Name, NamedAttr, find_attr};
pub use body::{
    Block, Body, Def, Edge, Location, Module, NewOp, Op, Outer, Point, Region, Shape, ShapeCache,
    Value,
};
pub use builder::{Builder, OpBuilder};
pub use context::Context;
pub use decl::{OpKind, Schema, Traits};
pub use dominance::{Dominance, Position, Predecessor};
pub use float::FloatKind;
pub use loops::{Loop, Loops};
pub use resources::{Blob, Resource, ResourceGroup, ResourceOwner, Resources};
pub use symbols::{Symbol, SymbolList, Symbols, symbol_references};
pub use types::{DYNAMIC, Signedness, Type, TypeKind};
pub use users::Users;
pub use verify::{Check, Verdict, Verifier};
