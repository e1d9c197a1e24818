//! Typed views of ops and attributes, which `build/` generates from the files in `ops/`.
//!
//! ```text
//! let load = llvm::LoadOp::of(body, op)?;   // `new` where the kind is already known
//! load.addr()                               // Value; `name?` gives an Option, `name*` a slice
//! load.ordering() == llvm::Ordering::SeqCst // an absent attribute reads as its default
//! body.attr(op, llvm::LoadOp::ALIGNMENT)    // the attribute itself, to copy or to set
//!
//! memref::LoadOp::build(builder, buffer).indices(&[i, j]).value(Type::F32)
//! ```
//!
//! | Declaration | Gives |
//! |---|---|
//! | `op intr.memcpy` | The constant `INTR_MEMCPY` and the view `IntrMemcpyOp`. Its `build` takes the required operands and then the required attributes; each of the others has a setter |
//! | `template load_or_store` | `LoadOrStoreLike`, a view of any op that has the template |
//! | `attr di_file` | `attrs::DI_FILE`, and `attrs::DiFileAttr` with `of` and `build` |
//! | `enum Ordering` | A Rust enum, or a set of flags; both are [`Enum`]s |
//! | The file | `declares(kind)` |
//!
//! `fir`, `hlfir`, `gpu` and `omp` get only the constants, and a view of each op that names a hook
//! called as it is.
//!
//! An attribute has the Rust type that its constraint implies: `bool`, `i64`, `Name`, `Type`, an
//! enum, a list, or else `Attr`. Views expect ops that the verifier accepts.

use inreg_ir::{Attr, Block, Op, OpBuilder, Region, Type, Value};

/// A generated enum or set of flags.
pub trait Enum: Copy {
    /// The case that an integer attribute with this number holds.
    fn from_number(number: i64) -> Option<Self>;
    /// The inverse of [`from_number`](Self::from_number).
    fn number(self) -> i64;
}

/// The last steps of a generated builder, which are those of [`OpBuilder`].
pub trait Build<'a, 'b, 'cx>: Sized
where
    'cx: 'b,
    'b: 'a,
{
    /// The op so far.
    fn untyped(self) -> OpBuilder<'a, 'b, 'cx>;

    /// Adds an attribute as it is, or nothing if it is `None`.
    fn attr(self, name: &str, value: impl Into<Option<Attr>>) -> OpBuilder<'a, 'b, 'cx> {
        self.untyped().attr(name, value)
    }

    /// Adds a region that no op owns yet.
    fn region(self, region: Region) -> OpBuilder<'a, 'b, 'cx> {
        self.untyped().region(region)
    }

    /// Adds a control-flow edge.
    fn edge(self, target: Block, args: &[Value]) -> OpBuilder<'a, 'b, 'cx> {
        self.untyped().edge(target, args)
    }

    /// Inserts the op, with results of these types.
    fn build(self, results: &[Type]) -> Op {
        self.untyped().build(results)
    }

    /// Inserts the op with one result, and returns that.
    fn value(self, ty: Type) -> Value {
        self.untyped().value(ty)
    }
}

/// Defines an enum from its variants, each with its number and keyword.
macro_rules! cases {
    ($doc:literal $name:ident { $($variant:ident = $number:literal $keyword:literal,)* }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant,)* }

        impl $name {
            /// Every case, in the order of the declaration.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// How MLIR's text spells it.
            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $keyword,)* }
            }
        }

        impl $crate::Enum for $name {
            #[inline]
            fn from_number(number: i64) -> Option<Self> {
                match number { $($number => Some(Self::$variant),)* _ => None }
            }

            #[inline]
            fn number(self) -> i64 {
                match self { $(Self::$variant => $number,)* }
            }
        }
    };
}

/// Defines a set of flags.
macro_rules! flags {
    ($doc:literal $name:ident { $($flag:tt)* }) => {
        bitflags::bitflags! {
            #[doc = $doc]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: u32 { $($flag)* }
        }

        impl $crate::Enum for $name {
            #[inline]
            fn from_number(number: i64) -> Option<Self> {
                Some(Self::from_bits_retain(number as u32))
            }

            #[inline]
            fn number(self) -> i64 {
                self.bits().into()
            }
        }
    };
}

pub(crate) use {cases, flags};

/// What the generated code imports.
pub(crate) mod support {
    pub(crate) use inreg_base::Id;
    use inreg_ir::AttrKind;
    use inreg_ir::decl::Arity;
    pub(crate) use inreg_ir::{
        Attr, Body, Builder, Context, Edge, Name, NamedAttr, Op, OpBuilder, OpKind, Region, Schema,
        Type, Value, find_attr,
    };
    use smallvec::SmallVec;

    pub(crate) use super::{Build, Enum};

    pub(crate) const VERIFIED: &str = "the op meets its declaration";
    pub(crate) const KNOWN_KIND: &str = "the op is of the view's kind";

    pub(crate) type Integers = SmallVec<[i64; 6]>;

    #[inline]
    pub(crate) fn operands_at<'b>(body: &'b Body<'_>, op: Op, index: usize) -> &'b [Value] {
        &body.operands(op)[body.operand_range(op, body.decl(op).expect(VERIFIED), index)]
    }

    #[inline]
    pub(crate) fn results_at<'b>(body: &'b Body<'_>, op: Op, index: usize) -> &'b [Value] {
        let results = body.results(op);
        &results[Arity::range(
            &body.decl(op).expect(VERIFIED).results,
            results.len(),
            index,
        )]
    }

    #[inline]
    pub(crate) fn integer(cx: &Context, attr: Attr) -> i64 {
        cx.as_int(attr).expect(VERIFIED)
    }

    pub(crate) fn integers(cx: &Context, attr: Attr) -> Integers {
        cx.as_ints(attr).expect(VERIFIED).collect()
    }

    #[inline]
    pub(crate) fn string(cx: &Context, attr: Attr) -> Name {
        cx.as_name(attr).expect(VERIFIED)
    }

    #[inline]
    pub(crate) fn symbol(cx: &Context, attr: Attr) -> Name {
        let AttrKind::Symbol { root, .. } = cx.attr(attr) else {
            panic!("{VERIFIED}")
        };
        root
    }

    #[inline]
    pub(crate) fn type_of(cx: &Context, attr: Attr) -> Type {
        cx.as_type(attr).expect(VERIFIED)
    }

    #[inline]
    pub(crate) fn array(cx: &Context, attr: Attr) -> &[Attr] {
        cx.as_array(attr).expect(VERIFIED)
    }

    #[inline]
    pub(crate) fn case<E: Enum>(cx: &Context, attr: Attr) -> E {
        E::from_number(integer(cx, attr)).expect(VERIFIED)
    }

    #[inline]
    pub(crate) fn wrapped_case<E: Enum>(cx: &Context, attr: Attr) -> E {
        case(cx, cx.as_entries(attr).expect(VERIFIED)[0].value)
    }

    #[inline]
    pub(crate) fn fields_of(cx: &Context, attr: Attr, wanted: Schema) -> Option<&[NamedAttr]> {
        match cx.attr(attr) {
            AttrKind::Dialect { schema, fields } if schema == wanted => Some(fields),
            _ => None,
        }
    }

    /// The fields of an attribute that is being built.
    pub(crate) struct Fields<'cx> {
        pub cx: &'cx Context,
        entries: SmallVec<[NamedAttr; 4]>,
    }

    impl<'cx> Fields<'cx> {
        pub(crate) fn new(cx: &'cx Context) -> Self {
            Self {
                cx,
                entries: SmallVec::new(),
            }
        }

        #[inline]
        pub(crate) fn with(mut self, name: Name, value: Option<Attr>) -> Self {
            if let Some(value) = value {
                self.entries.push(NamedAttr { name, value });
            }
            self
        }

        pub(crate) fn intern(mut self, schema: Schema) -> Attr {
            let decl = self.cx.schema(schema);
            self.entries
                .sort_by_key(|field| decl.attr_index(field.name));
            let fields = &self.entries;
            self.cx.intern_attr(AttrKind::Dialect { schema, fields })
        }
    }
}
