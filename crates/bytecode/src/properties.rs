//! How an op stores its properties, which are the attributes that belong to it.
//!
//! Nothing in a file describes them, as MLIR generates a reader and a writer for each op. A table
//! has the layouts of MLIR's own ops. Those of any other declared op follow by the generator's
//! rule: the attributes in the order of their names, and then the sizes of the operand groups.

use std::rc::Rc;

use inreg_ir::decl::Decl;
use inreg_ir::{Attr, Context, Name, OpKind, Traits, Type};
use rustc_hash::FxHashMap;

use crate::encoding::version;
use crate::value_of;

const UPSTREAM: &str = include_str!("../data/properties.txt");

/// The property that gives the size of each operand group.
pub(crate) const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// The type of the attribute that holds a [`Storage::Enum`].
pub(crate) const ENUM_TYPE: Type = Type::I32;

/// How one property is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// The number of an attribute.
    Required,
    /// The number of an attribute, with a flag that says whether it is present.
    Optional,
    /// The value of an enum.
    Enum,
    /// A byte that says whether a unit attribute is present.
    Unit,
    /// An array of this many sizes, in which zeros may be left out.
    Sizes(usize),
    /// In a way that inreg does not know.
    Other,
}

/// The properties of one kind of op.
pub(crate) struct Layout {
    /// Whether the op is MLIR's own, so that any tool that accepts it has its generated reader.
    pub(crate) is_upstream: bool,
    /// In stored order. Empty if the op is neither upstream nor declared.
    pub(crate) fields: Vec<Field>,
    /// Whether no field is [`Storage::Other`].
    pub(crate) is_decodable: bool,
    /// The field that the op's declaration turns into operand groups and edges, if one is.
    pub(crate) segments: Option<Name>,
}

/// One property.
pub(crate) struct Field {
    pub(crate) name: Name,
    pub(crate) storage: Storage,
    /// The value that inreg leaves out.
    pub(crate) default: Option<Attr>,
}

/// The layouts in one version of the format, each made when it is first needed.
pub(crate) struct Layouts {
    file_version: u64,
    by_kind: FxHashMap<OpKind, Rc<Layout>>,
}

impl Layouts {
    pub(crate) fn new(file_version: u64) -> Self {
        Self {
            file_version,
            by_kind: FxHashMap::default(),
        }
    }

    pub(crate) fn of(&mut self, cx: &Context, kind: OpKind) -> Rc<Layout> {
        let make = || Rc::new(Layout::new(cx, kind, self.file_version));
        Rc::clone(self.by_kind.entry(kind).or_insert_with(make))
    }
}

impl Layout {
    fn new(cx: &Context, kind: OpKind, file_version: u64) -> Self {
        let upstream = upstream_fields(cx, cx.op_name(kind));
        let is_upstream = upstream.is_some();
        let declared = || Some(declared_fields(cx, cx.op_decl(kind)?));
        let mut fields = upstream.or_else(declared).unwrap_or_default();
        if file_version < version::NATIVE_SEGMENT_SIZES {
            for (_, storage) in &mut fields {
                if let Storage::Sizes(_) = storage {
                    *storage = Storage::Required;
                }
            }
            // The attributes are in the order of their names, and the others follow unsorted.
            fields.sort_by_key(|&(name, storage)| match storage {
                Storage::Required | Storage::Optional => Ok(cx.bytes(name)),
                _ => Err(()),
            });
        }
        let defaults = inreg_mlir::op_defaults(cx, kind);
        let field = |&(name, storage)| Field {
            name,
            storage,
            default: value_of(defaults, name),
        };
        let has_segments = cx
            .op_decl(kind)
            .is_some_and(|decl| decl.traits.contains(Traits::SEGMENTS));
        Self {
            is_upstream,
            is_decodable: fields.iter().all(|&(_, storage)| storage != Storage::Other),
            fields: fields.iter().map(field).collect(),
            segments: has_segments.then(|| cx.name(SEGMENT_SIZES)),
        }
    }
}

fn upstream_fields(cx: &Context, op_name: &str) -> Option<Vec<(Name, Storage)>> {
    let start = format!("\n{op_name} ");
    let row = memchr::memmem::find(UPSTREAM.as_bytes(), start.as_bytes())? + start.len();
    if op_name.contains([' ', '/', '\n']) {
        return None;
    }
    let field = |word: &str| {
        let (name, storage) = match (word.split_once(':'), word.strip_suffix('?')) {
            (Some((name, "enum")), _) => (name, Storage::Enum),
            (Some((name, "unit")), _) => (name, Storage::Unit),
            (Some((name, count)), _) => {
                (name, count.parse().map_or(Storage::Other, Storage::Sizes))
            }
            (None, Some(name)) => (name, Storage::Optional),
            (None, None) => (word, Storage::Required),
        };
        (cx.name(name), storage)
    };
    Some(
        UPSTREAM[row..]
            .lines()
            .next()?
            .split(' ')
            .map(field)
            .collect(),
    )
}

fn declared_fields(cx: &Context, decl: &Decl) -> Vec<(Name, Storage)> {
    let storage = |is_optional| {
        if is_optional {
            Storage::Optional
        } else {
            Storage::Required
        }
    };
    let attrs = decl
        .attrs
        .iter()
        .map(|attr| (attr.key, storage(attr.optional)));
    let edge_sizes = decl.edges.iter().filter_map(|edge| edge.sizes);
    let mut fields = Vec::from_iter(attrs.chain(edge_sizes.map(|name| (name, Storage::Required))));
    fields.sort_by_key(|&(name, _)| cx.bytes(name));
    if decl.traits.contains(Traits::SEGMENTS) {
        let count = decl.operands.len() + decl.edges.len();
        fields.push((cx.name(SEGMENT_SIZES), Storage::Sizes(count)));
    }
    fields
}
