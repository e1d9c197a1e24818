//! The verifier. It makes three sweeps, each of which relies on those before it:
//!
//! 1. `structure`: each op meets its declaration, and each block ends as it should.
//! 2. The ops' own rules, written in Rust, in the order of the text. They may assume all of the
//!    first sweep.
//! 3. `scopes`: each value is defined where it is used.

mod scopes;
mod structure;

use std::any::Any;
use std::cell::{Cell, RefCell, RefMut};

use inreg_base::Diagnostic;

use self::structure::Admitted;
use crate::decl::Decl;
use crate::{Attr, Body, Context, Dominance, NamedAttr, Op, Symbol, Symbols};

/// `Ok`, or what is wrong, as the rest of a sentence that starts "'dialect.name' op ".
pub type Verdict = Result<(), String>;

/// Returns a [`Verdict`] with the formatted message unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

/// What an op's verifier may look at.
pub struct Check<'a> {
    /// The body's context.
    pub cx: &'a Context,
    /// The body that holds the op.
    pub body: &'a Body<'a>,
    symbols: &'a Symbols,
    memos: RefCell<Vec<Box<dyn Any>>>,
    rules_by_shape: Cell<usize>,
}

impl<'a> Check<'a> {
    /// The symbol that `reference` means at `user`. Its op may not have been verified yet, so its
    /// attributes can be missing or of the wrong kind.
    pub fn symbol(&self, user: Op, reference: Attr) -> Option<Symbol<'a>> {
        self.symbols.lookup(self.body, user, reference)
    }

    /// A rule may call this once, if its verdict follows from the op's [`Shape`](crate::Shape)
    /// alone. Other ops of that shape are then spared their rules, if all of them say so.
    #[inline]
    #[doc(hidden)]
    pub fn follows_from_shape(&self) {
        self.rules_by_shape.set(self.rules_by_shape.get() + 1);
    }

    /// What rules remember about this body, so that none walks the same path twice. One can be
    /// borrowed at a time.
    #[doc(hidden)]
    pub fn memo<T: Any + Default>(&self) -> RefMut<'_, T> {
        RefMut::map(self.memos.borrow_mut(), |memos| {
            if !memos.iter().any(|memo| memo.is::<T>()) {
                memos.push(Box::new(T::default()));
            }
            memos
                .iter_mut()
                .find_map(|memo| memo.downcast_mut())
                .expect("it was just added")
        })
    }
}

/// Checks the bodies of one context, and remembers what it can between them.
#[derive(Default)]
pub struct Verifier {
    admitted: Admitted,
    dominance: Dominance,
    with_rules: Vec<Op>,
    with_dialect_attrs: Vec<Op>,
}

impl Verifier {
    /// Finds the first thing that is wrong with a body.
    pub fn verify(&mut self, body: &Body<'_>) -> Result<(), Diagnostic> {
        self.with_rules.clear();
        self.with_dialect_attrs.clear();
        let mut defines_symbols = body.outer().is_none();
        for op in body.walk_all() {
            let owed = structure::check(body, op, &mut self.admitted)?;
            if owed.dialect_attrs {
                self.with_dialect_attrs.push(op);
            }
            if owed.rules {
                self.with_rules.push(op);
            }
            defines_symbols |=
                !body.regions(op).is_empty() && body.has(op, crate::Traits::SYMBOL_TABLE);
        }
        let symbols = if defines_symbols {
            Symbols::of(body)?
        } else {
            Symbols::default()
        };
        let check = Check {
            cx: body.cx(),
            body,
            symbols: &symbols,
            memos: RefCell::default(),
            rules_by_shape: Cell::new(0),
        };
        for &op in &self.with_rules {
            let rules = body.decl(op).map_or(&[][..], |decl| &decl.op_verifiers);
            rules
                .iter()
                .try_for_each(|rule| rule(&check, op))
                .map_err(|message| op_error(body, op, &message))?;
            if check.rules_by_shape.take() == rules.len() {
                self.admitted.spare_rules(body, op);
            }
        }
        for &op in &self.with_dialect_attrs {
            check_dialect_attrs(&check, op).map_err(|message| op_error(body, op, &message))?;
        }
        scopes::check(body, &mut self.dominance)
    }
}

fn check_dialect_attrs(check: &Check<'_>, op: Op) -> Verdict {
    check.body.attrs(op).iter().try_for_each(|&attr| {
        let name = check.cx.show_name(attr.name);
        let rule = name
            .split_once('.')
            .and_then(|(dialect, _)| check.cx.hooks.dialect_attr_verifiers.get(dialect));
        rule.map_or(Ok(()), |rule| rule(check, op, attr))
    })
}

impl Decl {
    /// Whether the op has rules that are written in Rust.
    pub fn has_op_rules(&self) -> bool {
        !self.op_verifiers.is_empty()
    }

    /// Checks the fields of a type or attribute that this declares. Readers call it before they
    /// intern one.
    pub fn verify_fields(&self, cx: &Context, fields: &[NamedAttr]) -> Verdict {
        structure::check_attrs(cx, self, fields, |constraint, value| {
            constraint.admits(cx, value)
        })?;
        self.schema_verifiers
            .iter()
            .try_for_each(|rule| rule(cx, fields))
    }
}

#[cold]
fn op_error(body: &Body<'_>, op: Op, message: &str) -> Diagnostic {
    Diagnostic::new(
        body.location(op).offset,
        format!("'{}' op {message}", body.op_name(op)),
    )
}
