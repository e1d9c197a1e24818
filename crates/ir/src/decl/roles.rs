//! Roles: what an op means to memory slots and control flow, and what a type means to such ops, as
//! data.
//!
//! Operand groups and attributes are given by their indices in the declaration.

use super::{Arity, Decl, FieldPath, OpKind, Part, TypeConstraint};
use crate::{Attr, Body, Context, NamedAttr, Op, Type, TypeKind};

/// A `role` clause.
#[derive(Debug)]
pub struct Role {
    /// What it says.
    pub kind: RoleKind,
    /// It holds only while these attributes are absent, and these groups of operands or results
    /// empty.
    pub unless: Vec<Part>,
    /// The operand groups that make no difference to what the op does.
    pub ignored: Vec<usize>,
    /// Where the clause is in its file.
    pub(super) offset: u32,
}

/// The roles. The variants follow the tables in `docs/dialect-files.md`.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum RoleKind {
    Allocates {
        typed: Option<usize>,
        only: Option<TypeConstraint>,
        default: OpKind,
    },
    Loads(Address),
    Stores {
        value: usize,
        to: Address,
    },
    Aliases {
        pointer: usize,
    },
    Marks {
        pointer: usize,
    },
    Field {
        path: Part,
        pointer: usize,
    },
    /// A `field` whose path is computed in Rust.
    ComputedField {
        path: FieldPath,
        pointer: usize,
    },
    Undefined,
    Zero,
    Branch {
        condition: Option<usize>,
    },
    Choice {
        condition: Option<usize>,
    },
    Loop {
        carried: usize,
        counter: Option<Counter>,
    },
    While {
        carried: usize,
    },
    Parallel {
        counter: Option<Counter>,
    },
    Pointer {
        pointee: usize,
    },
    Record {
        fields: usize,
    },
    Array {
        count: usize,
        element: usize,
    },
}

impl RoleKind {
    /// Whether it says how an op runs its regions.
    pub fn is_about_regions(&self) -> bool {
        matches!(
            self,
            Self::Choice { .. } | Self::Loop { .. } | Self::While { .. } | Self::Parallel { .. }
        )
    }
}

/// What a load or a store reaches.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The pointer.
    pub pointer: usize,
    /// The subscripts, if the pointer is a memref.
    pub indices: Option<usize>,
}

/// The signed variable of a counted loop, which is the first argument of its region.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Counter {
    pub lower: usize,
    pub upper: usize,
    pub step: usize,
    /// Whether it may take the value of `upper`, and count down.
    pub is_inclusive: bool,
}

/// The parts of a type that a `field` role can select.
#[derive(Clone, Debug)]
pub enum Members {
    /// One of each of these types.
    Record(Vec<Type>),
    /// So many of one type.
    Array(u64, Type),
}

impl Body<'_> {
    /// The index of the first of the op's roles that holds.
    #[inline]
    #[doc(hidden)]
    pub fn role_index(&self, op: Op) -> Option<usize> {
        let decl = self.decl(op)?;
        let is_present = |&part: &Part| match part {
            Part::Operand(group) => !self.operand_range(op, decl, group).is_empty(),
            Part::Result(group) => {
                !Arity::range(&decl.results, self.results(op).len(), group).is_empty()
            }
            Part::Attr(index) => is_set(self.attrs(op), decl, index),
        };
        decl.roles
            .iter()
            .position(|role| !role.unless.iter().any(is_present))
    }

    /// The first of the op's roles that holds.
    #[inline]
    #[doc(hidden)]
    pub fn role(&self, op: Op) -> Option<&RoleKind> {
        Some(&self.decl(op)?.roles[self.role_index(op)?].kind)
    }

    /// The operands in the group at an index of the op's declaration.
    #[inline]
    #[doc(hidden)]
    pub fn operands_at(&self, op: Op, group: usize) -> &[crate::Value] {
        let decl = self
            .decl(op)
            .expect("only declared ops have groups of operands");
        &self.operands(op)[self.operand_range(op, decl, group)]
    }

    /// The attribute at an index of the op's declaration.
    #[doc(hidden)]
    pub fn attr_at(&self, op: Op, index: usize) -> Option<Attr> {
        value_at(self.attrs(op), self.decl(op)?, index)
    }
}

fn value_at(attrs: &[NamedAttr], decl: &Decl, index: usize) -> Option<Attr> {
    attrs
        .iter()
        .find(|attr| attr.name == decl.attrs[index].key)
        .map(|attr| attr.value)
}

fn is_set(attrs: &[NamedAttr], decl: &Decl, index: usize) -> bool {
    value_at(attrs, decl, index).is_some()
}

impl Context {
    /// The role of a declared type, if it holds, and a way to read the type's fields.
    fn type_role(&self, ty: Type) -> Option<(&RoleKind, impl Fn(usize) -> Option<Attr>)> {
        let TypeKind::Dialect { schema, fields, .. } = self.ty(ty) else {
            return None;
        };
        let decl = self.schema(schema);
        let is_present =
            |part: &Part| matches!(*part, Part::Attr(index) if is_set(fields, decl, index));
        let role = decl
            .roles
            .first()
            .filter(|role| !role.unless.iter().any(is_present))?;
        Some((&role.kind, move |index| value_at(fields, decl, index)))
    }

    /// Whether a type is declared with a role, but as an exception to it, like a volatile pointer.
    #[doc(hidden)]
    pub fn has_excepted_role(&self, ty: Type) -> bool {
        matches!(self.ty(ty), TypeKind::Dialect { schema, .. } if !self.schema(schema).roles.is_empty())
            && self.type_role(ty).is_none()
    }

    /// What a type with the role `pointer` points to.
    #[doc(hidden)]
    pub fn pointee(&self, pointer: Type) -> Option<Type> {
        self.type_role(pointer)
            .and_then(|_| self.declared_pointee(pointer))
    }

    /// The same, even if an exception keeps the role from holding.
    pub(super) fn declared_pointee(&self, pointer: Type) -> Option<Type> {
        let TypeKind::Dialect { schema, fields, .. } = self.ty(pointer) else {
            return None;
        };
        let decl = self.schema(schema);
        let RoleKind::Pointer { pointee } = decl.roles.first()?.kind else {
            return None;
        };
        self.as_type(value_at(fields, decl, pointee)?)
    }

    /// The same kind of pointer to another type, if its declaration admits that.
    #[doc(hidden)]
    pub fn with_pointee(&self, pointer: Type, new: Type) -> Option<Type> {
        let (&RoleKind::Pointer { pointee }, _) = self.type_role(pointer)? else {
            return None;
        };
        let TypeKind::Dialect {
            schema,
            fields,
            types,
        } = self.ty(pointer)
        else {
            return None;
        };
        let decl = self.schema(schema);
        let mut fields = fields.to_vec();
        fields
            .iter_mut()
            .find(|field| field.name == decl.attrs[pointee].key)?
            .value = self.type_attr(new);
        decl.verify_fields(self, &fields).ok()?;
        Some(self.intern_type(TypeKind::Dialect {
            schema,
            fields: &fields,
            types,
        }))
    }

    /// The parts of a tuple, or of a type with the role `record` or `array`.
    #[doc(hidden)]
    pub fn members(&self, ty: Type) -> Option<Members> {
        if let TypeKind::Tuple(types) = self.ty(ty) {
            return Some(Members::Record(types.to_vec()));
        }
        match self.type_role(ty)? {
            (&RoleKind::Record { fields }, field) => {
                let types = self
                    .as_array(field(fields)?)?
                    .iter()
                    .map(|&item| self.as_type(item));
                types.collect::<Option<_>>().map(Members::Record)
            }
            (&RoleKind::Array { count, element }, field) => Some(Members::Array(
                self.as_int(field(count)?)?.try_into().ok()?,
                self.as_type(field(element)?)?,
            )),
            _ => None,
        }
    }
}
