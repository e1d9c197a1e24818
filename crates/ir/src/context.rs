//! What all bodies and threads share.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::affine::AffineKind;
use crate::attrs::{Attr, AttrKind};
use crate::decl::{Hooks, Registry};
use crate::intern::Interner;
use crate::types::{Type, TypeKind};
use crate::{Check, Op, Verdict};

/// Interned types and attributes, the loaded dialects, and the interfaces that other crates attach
/// to them.
///
/// Loading takes `&mut self`; everything else works through `&self` from any number of threads. The
/// ids of types and attributes depend on how threads were scheduled, which is why they lack `Ord`.
pub struct Context {
    pub(crate) types: Interner<TypeKind<'static>>,
    pub(crate) attrs: Interner<AttrKind<'static>>,
    pub(crate) strings: Interner<&'static [u8]>,
    pub(crate) affine_exprs: Interner<AffineKind>,
    /// How many shapes have been made.
    pub(crate) shapes: AtomicU32,
    /// How many bits the very wide literals that were read have.
    wide_bits: AtomicU64,
    pub(crate) registry: Registry,
    pub(crate) hooks: Hooks,
    extensions: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
}

impl Context {
    /// A context with no dialect, and so no syntax.
    #[doc(hidden)]
    pub fn empty() -> Self {
        let cx = Self {
            types: Interner::new(1 << 15),
            attrs: Interner::new(3 << 17),
            strings: Interner::new(1 << 17),
            affine_exprs: Interner::new(1 << 12),
            shapes: AtomicU32::new(0),
            wide_bits: AtomicU64::new(0),
            registry: Registry::default(),
            hooks: Hooks::default(),
            extensions: Vec::new(),
        };
        cx.intern_well_known_types();
        cx.intern_well_known_attrs();
        cx
    }

    /// The table of type `T` that a crate above this one keeps here, such as syntax or slot
    /// interfaces.
    #[inline]
    #[doc(hidden)]
    pub fn extension<T: Any>(&self) -> Option<&T> {
        self.extensions
            .iter()
            .find(|extension| extension.0 == TypeId::of::<T>())?
            .1
            .downcast_ref()
    }

    /// The table of type `T`, created if this is its first use.
    #[doc(hidden)]
    pub fn extension_mut<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        if self.extension::<T>().is_none() {
            self.extensions
                .push((TypeId::of::<T>(), Box::new(T::default())));
        }
        self.extensions
            .iter_mut()
            .find_map(|extension| extension.1.downcast_mut())
            .expect("it was just added")
    }

    /// The Rust functions that dialect files may name.
    #[doc(hidden)]
    pub fn hooks_mut(&mut self) -> &mut Hooks {
        &mut self.hooks
    }

    /// A parser asks this before it reads an integer. A short literal of a very wide type takes
    /// much memory, so there can be only so many.
    #[doc(hidden)]
    #[inline]
    pub fn admit_integer(&self, width: u32) -> Result<(), &'static str> {
        let is_admitted =
            width <= 4096 || self.wide_bits.fetch_add(width.into(), Ordering::Relaxed) < 1 << 30;
        is_admitted
            .then_some(())
            .ok_or("constants of more than 4,096 bits may take 128 MiB in all")
    }

    /// Gives the next file all of what [`admit_integer`](Self::admit_integer) allows.
    #[doc(hidden)]
    pub fn start_input(&self) {
        self.wide_bits.store(0, Ordering::Relaxed);
    }

    /// Supplies the rule that `verify NAME` means in a dialect file that is loaded afterwards.
    pub fn add_op_rule(&mut self, name: &'static str, rule: fn(&Check<'_>, Op) -> Verdict) {
        self.hooks_mut().op_verifiers.insert(name, rule);
    }

    /// An attribute as a message should show it.
    pub fn show_attr(&self, attr: Attr) -> String {
        self.hooks
            .show
            .map_or_else(|| format!("{:?}", self.attr(attr)), |show| show(self, attr))
    }

    /// A type as a message should show it.
    pub fn show_type(&self, ty: Type) -> String {
        self.show_attr(self.type_attr(ty))
    }

    /// A list of types as a message should show it, in parentheses.
    pub fn show_types(&self, types: impl IntoIterator<Item = Type>) -> String {
        format!(
            "({})",
            types
                .into_iter()
                .map(|ty| self.show_type(ty))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}
