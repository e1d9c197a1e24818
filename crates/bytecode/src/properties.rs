//! How an op stores its properties, which are the attributes that belong to it.
//!
//! Nothing in a file describes them, as MLIR generates a reader and a writer for each op. A table
//! has the layouts of MLIR's own ops. Those of any other declared op follow by the generator's
//! rule: the attributes in the order of their names, and then the sizes of the operand groups.

use std::cmp::Ordering;
use std::rc::Rc;

use inreg_ir::decl::Decl;
use inreg_ir::{Attr, Context, Name, OpKind, Traits, Type};
use rustc_hash::FxHashMap;

use crate::encoding::version;
use crate::value_of;

const UPSTREAM: &str = include_str!("../data/properties.txt");
/// The same for the `test` dialect, which only some builds of MLIR's tools have.
const TEST_DIALECT: &str = include_str!("../data/test-properties.txt");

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
    /// In stored order. Empty if the op is in no table, and not declared.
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
        let listed = |table| listed_fields(cx, table, cx.op_name(kind));
        let upstream = listed(UPSTREAM);
        let is_upstream = upstream.is_some();
        let declared = || Some(declared_fields(cx, cx.op_decl(kind)?));
        let fields = upstream.or_else(declared).or_else(|| listed(TEST_DIALECT));
        let mut fields = fields.unwrap_or_default();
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

/// What follows the name in an op's row. A table has comments, and then rows in the order of names.
fn row<'t>(mut table: &'t str, op_name: &str) -> Option<&'t str> {
    while !table.is_empty() {
        let middle = table[..table.len() / 2].rfind('\n');
        let (before, rest) = table.split_at(middle.map_or(0, |end| end + 1));
        let (line, after) = rest.split_once('\n')?;
        let (name, fields) = line.split_once(' ')?;
        table = match name.cmp(op_name) {
            _ if name == "//" => after,
            Ordering::Less => after,
            Ordering::Equal => return Some(fields.trim_end()),
            Ordering::Greater => before,
        };
    }
    None
}

fn listed_fields(cx: &Context, table: &str, op_name: &str) -> Option<Vec<(Name, Storage)>> {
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
    Some(row(table, op_name)?.split(' ').map(field).collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_and_no_other() {
        for table in [UPSTREAM, TEST_DIALECT] {
            for line in table.lines().filter(|line| !line.starts_with("//")) {
                let (name, fields) = line.split_once(' ').unwrap();
                assert_eq!(row(table, name), Some(fields));
                assert_eq!(row(table, &format!("{name}?")), None);
            }
            assert_eq!((row(table, ""), row(table, "//")), (None, None));
        }
    }
}
