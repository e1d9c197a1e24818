//! Keeps the alias scopes of one domain together.
//!
//! A scope is stored as a text that spells its domain out, and MLIR makes new distinct attributes
//! for each text. So it would read every scope as being in a domain of its own. That matters for an
//! access in two scopes of one domain: a `noalias` list must have both to exclude it, but would
//! then need only one. Such a domain is given a string for its id, which survives.
//!
//! ```text
//! #llvm.alias_scope<id = distinct[1]<>, domain = <id = distinct[0]<>>>
//! #llvm.alias_scope<id = distinct[1]<>, domain = <id = "domain 0">>
//! ```

use inreg_ir::{Attr, AttrKind, Body, Context};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

const SCOPES: &str = "alias_scopes";
const DOMAIN: &str = "domain";
const ID: &str = "id";

/// For each domain that needs a string for its id, the same domain with one.
#[derive(Default)]
pub(crate) struct AliasDomains(FxHashMap<Attr, Attr>);

impl AliasDomains {
    pub(super) fn of(body: &Body<'_>) -> Self {
        let cx = body.cx();
        let mut renamed = FxHashMap::default();
        let mut lists = FxHashSet::default();
        for list in body.walk_all().filter_map(|op| body.attr(op, SCOPES)) {
            let Some(scopes) = cx.as_array(list).filter(|_| lists.insert(list)) else {
                continue;
            };
            let mut domains = FxHashSet::default();
            for domain in scopes.iter().filter_map(|&scope| cx.field(scope, DOMAIN)) {
                let id = cx.field(domain, ID).map(|id| cx.attr(id));
                if !domains.insert(domain) && matches!(id, Some(AttrKind::Distinct { .. })) {
                    let name = cx.name(format!("domain {}", renamed.len()));
                    let with_name = || with_field(cx, domain, ID, name.attr());
                    renamed.entry(domain).or_insert_with(with_name);
                }
            }
        }
        Self(renamed)
    }

    /// What to write in place of an attribute.
    pub(super) fn substitute(&self, cx: &Context, attr: Attr) -> Attr {
        match cx
            .field(attr, DOMAIN)
            .and_then(|domain| self.0.get(&domain))
        {
            Some(&domain) => with_field(cx, attr, DOMAIN, domain),
            None => *self.0.get(&attr).unwrap_or(&attr),
        }
    }
}

fn with_field(cx: &Context, attr: Attr, name: &str, value: Attr) -> Attr {
    let AttrKind::Dialect { schema, fields } = cx.attr(attr) else {
        return attr;
    };
    let name = cx.name(name);
    let mut fields = SmallVec::<[_; 4]>::from_slice(fields);
    for field in fields.iter_mut().filter(|field| field.name == name) {
        field.value = value;
    }
    cx.intern_attr(AttrKind::Dialect {
        schema,
        fields: &fields,
    })
}
