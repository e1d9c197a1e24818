//! What the code of one function needs to know about the module around it.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType, names};
use inreg_ir::{Attr, Body, Context, Name, NamedAttr, Op, Type};
use rustc_hash::FxHashMap;

use crate::keys::{CommonTypes, Keys, find};

/// A function, a variable, an alias or an ifunc, as its users see it.
#[derive(Clone, Copy)]
pub struct Global {
    /// `@name`
    pub symbol: Attr,
    /// The type of what it points to.
    pub ty: Type,
    /// The address space that it is in.
    pub space: u32,
    /// Whether it is a function.
    pub is_function: bool,
    /// Whether its op has a block: for a function, whether it is defined here.
    pub has_body: bool,
}

impl Global {
    /// What an op of the module defines or declares, if it is a well-formed global.
    pub(crate) fn of(body: &Body<'_>, item: Op, keys: &Keys) -> Option<Self> {
        Self::with_symbol(body, item, keys, |name| body.cx().symbol_attr(name))
    }

    /// Likewise, for a caller that does not need [`symbol`](Self::symbol), which is dear to find.
    pub(crate) fn without_symbol(body: &Body<'_>, item: Op, keys: &Keys) -> Option<Self> {
        Self::with_symbol(body, item, keys, |_| Attr::UNIT)
    }

    fn with_symbol(
        body: &Body<'_>,
        item: Op,
        keys: &Keys,
        symbol: impl FnOnce(Name) -> Attr,
    ) -> Option<Self> {
        let cx = body.cx();
        let attrs = body.attrs(item);
        let type_key = match body.kind(item) {
            llvm::FUNC => keys.function_type,
            llvm::MLIR_GLOBAL => keys.global_type,
            llvm::MLIR_ALIAS => keys.alias_type,
            llvm::MLIR_IFUNC => keys.ifunc_type,
            _ => return None,
        };
        let space = find(attrs, keys.address_space).and_then(|space| cx.as_int(space));
        Some(Self {
            symbol: symbol(cx.as_name(find(attrs, keys.name)?)?),
            ty: cx.as_type(find(attrs, type_key)?)?,
            space: space.unwrap_or(0) as u32,
            is_function: body.kind(item) == llvm::FUNC,
            has_body: body.entry_of(item, 0).is_some(),
        })
    }

    /// The result and parameters of a function, and whether it takes more.
    pub(crate) fn signature(self, cx: &Context) -> Option<(Type, &[Type], bool)> {
        match LlvmType::of(cx, self.ty) {
            LlvmType::Function {
                result,
                params,
                variadic,
            } => Some((result, params, variadic)),
            _ => None,
        }
    }
}

/// The globals of a module, and the conventions of the release of LLVM that it is for.
#[derive(Clone)]
pub struct Environment {
    /// The names of attributes.
    pub keys: Keys,
    /// The commonest types.
    pub common: CommonTypes,
    /// See [`ll::TYPED_POINTERS`].
    pub has_typed_pointers: bool,
    /// See [`ll::SIZED_LIFETIMES`].
    pub has_sized_lifetimes: bool,
    /// See [`ll::DEBUG_CALLS`].
    pub has_debug_calls: bool,
    /// The address space of functions that state none.
    pub program_space: u32,
    globals: FxHashMap<Attr, Global>,
}

impl Environment {
    /// For a module that has these attributes, and no globals yet.
    pub fn new(cx: &Context, module_attrs: &[NamedAttr]) -> Self {
        let has = |name| cx.find(module_attrs, name).is_some();
        let layout = cx.find(module_attrs, names::DATA_LAYOUT);
        let layout = layout.and_then(|text| cx.as_string(text));
        Self {
            keys: Keys::new(cx),
            common: CommonTypes::new(cx),
            has_typed_pointers: has(ll::TYPED_POINTERS),
            has_sized_lifetimes: has(ll::SIZED_LIFETIMES),
            has_debug_calls: has(ll::DEBUG_CALLS),
            program_space: default_space(layout.unwrap_or_default(), b'P'),
            globals: FxHashMap::default(),
        }
    }

    /// For a body that holds a whole module.
    pub fn of(body: &Body<'_>) -> Self {
        let module = body.first_op(body.top());
        let mut environment = Self::new(body.cx(), module.map_or(&[], |op| body.attrs(op)));
        for item in body.items() {
            environment.declare(body, item);
        }
        environment
    }

    /// Adds the global that `item` defines or declares.
    pub fn declare(&mut self, body: &Body<'_>, item: Op) {
        self.extend(Global::of(body, item, &self.keys));
    }

    /// The global that a symbol attribute names.
    #[inline]
    pub fn global(&self, symbol: Attr) -> Option<Global> {
        self.globals.get(&symbol).copied()
    }
}

impl Extend<Global> for Environment {
    fn extend<T: IntoIterator<Item = Global>>(&mut self, globals: T) {
        let entries = globals.into_iter().map(|global| (global.symbol, global));
        self.globals.extend(entries);
    }
}

/// The address space that a data layout gives after `letter`: `A` for the stack, `G` for globals or
/// `P` for functions.
pub fn default_space(layout: &[u8], letter: u8) -> u32 {
    let mut parts = layout.split(|&byte| byte == b'-').rev();
    let digits = parts.find_map(|part| part.strip_prefix(&[letter]));
    digits
        .and_then(|digits| str::from_utf8(digits).ok()?.parse().ok())
        .unwrap_or(0)
}
