//! An op, type or attribute that is being read.

use inreg_ir::decl::{Arity, Decl, Part};
use inreg_ir::{Attr, Block, Context, Name, NamedAttr, Region, Type, Value};

use super::{Parser, Use};
use crate::format::Format;

/// The uses of one operand group, and their types.
#[derive(Default)]
pub struct Operands {
    /// The values.
    pub uses: Vec<Use>,
    /// Their types. Left empty, they are inferred from the declaration.
    pub types: Vec<Type>,
}

/// What has been read so far of an op, type or attribute. Parts are named as in its declaration.
pub struct Draft<'cx> {
    /// Its declaration.
    pub decl: &'cx Decl,
    /// Where it starts.
    pub offset: u32,
    /// Its attributes or fields. Those at their defaults are dropped at the end.
    pub attrs: Vec<NamedAttr>,
    /// For a type, the types that it is made of.
    pub types: Vec<Type>,
    cx: &'cx Context,
    pub(crate) operands: Vec<Operands>,
    pub(crate) results: Vec<Vec<Type>>,
    pub(super) regions: Vec<Option<Region>>,
    /// Each edge's target, and where its values end in `edge_args`.
    pub(super) edges: Vec<(Block, usize)>,
    pub(super) edge_args: Vec<Value>,
}

impl<'cx> Parser<'_, 'cx> {
    /// An empty draft, which should go back to `spare_drafts` with all its memory.
    #[inline]
    pub(super) fn new_draft(&mut self, decl: &'cx Decl, offset: u32) -> Box<Draft<'cx>> {
        let mut draft = self.spare_drafts.pop().unwrap_or_else(|| {
            let (attrs, types, operands, results, regions, edges, edge_args) = Default::default();
            Box::new(Draft {
                decl,
                offset,
                attrs,
                types,
                cx: self.cx,
                operands,
                results,
                regions,
                edges,
                edge_args,
            })
        });
        for group in draft.operands.iter_mut().take(draft.decl.operands.len()) {
            group.uses.clear();
            group.types.clear();
        }
        draft
            .results
            .iter_mut()
            .take(draft.decl.results.len())
            .for_each(Vec::clear);
        if draft.operands.len() < decl.operands.len() {
            draft
                .operands
                .resize_with(decl.operands.len(), Operands::default);
        }
        if draft.results.len() < decl.results.len() {
            draft.results.resize_with(decl.results.len(), Vec::new);
        }
        (draft.decl, draft.offset) = (decl, offset);
        draft.attrs.clear();
        draft.types.clear();
        draft.regions.clear();
        draft.edges.clear();
        draft.edge_args.clear();
        draft
    }
}

impl Draft<'_> {
    /// The operand group `name`.
    #[inline]
    pub fn operands(&mut self, name: &str) -> &mut Operands {
        &mut self.operands[self.decl.operand_index(name)]
    }

    /// Adds a value of type `ty` to the operand group `name`.
    #[inline]
    pub fn add_operand(&mut self, name: &str, value: Use, ty: Type) {
        let group = self.operands(name);
        group.uses.push(value);
        group.types.push(ty);
    }

    /// The types of the result group `name`. Left empty, they are inferred from the declaration if
    /// they can be.
    #[inline]
    pub fn results(&mut self, name: &str) -> &mut Vec<Type> {
        &mut self.results[self.decl.result_index(name)]
    }

    /// The attribute or field `name`, if it has been read.
    pub fn attr(&self, name: &str) -> Option<Attr> {
        self.cx.find(&self.attrs, name)
    }

    /// Sets the attribute or field `name`.
    #[inline]
    pub fn set_attr(&mut self, name: &str, value: Attr) {
        self.set_attr_by_key(
            self.decl
                .attr(name)
                .map_or_else(|| self.cx.name(name), |attr| attr.key),
            value,
        );
    }

    /// Sets the attribute or field with this interned name.
    #[inline]
    pub fn set_attr_by_key(&mut self, name: Name, value: Attr) {
        match self.attrs.iter_mut().find(|attr| attr.name == name) {
            Some(attr) => attr.value = value,
            None => self.attrs.push(NamedAttr { name, value }),
        }
    }

    /// Sets the region `name`, or adds one more if that is variadic. A region that is set gets the
    /// op's implicit terminator; one that is never set is empty.
    pub fn set_region(&mut self, name: &str, region: Region) {
        let index = self
            .decl
            .regions
            .iter()
            .position(|declared| declared.name == name);
        let index =
            index.unwrap_or_else(|| panic!("{} declares no region '{name}'", self.decl.name));
        self.place_region(
            if self.decl.regions[index].variadic {
                index.max(self.regions.len())
            } else {
                index
            },
            region,
        );
    }

    pub(crate) fn place_region(&mut self, index: usize, region: Region) {
        self.regions.resize(self.regions.len().max(index + 1), None);
        self.regions[index] = Some(region);
    }

    /// Adds the next edge, for syntax that [`Parser::edge`] does not read.
    pub fn add_edge(&mut self, target: Block, args: &[Value]) {
        self.edge_args.extend_from_slice(args);
        self.edges.push((target, self.edge_args.len()));
    }

    /// The target of the edge at `index`, and the values that it passes.
    pub fn edge(&self, index: usize) -> (Block, &[Value]) {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.edges[previous].1);
        (
            self.edges[index].0,
            &self.edge_args[start..self.edges[index].1],
        )
    }

    #[inline]
    pub(super) fn drop_defaults(&mut self, format: &Format) {
        if !format.defaults.is_empty() {
            self.attrs.retain(|attr| !format.defaults.contains(attr));
        }
    }

    /// The type of the value at `index` of a part: as spelled, derived, or implied by its
    /// constraint. `hops` bounds chains of derivations, which a declaration could make circular.
    #[inline]
    pub(super) fn type_of(
        &self,
        format: &Format,
        part: Part,
        index: usize,
        hops: u32,
    ) -> Option<Type> {
        let (group, spelled, implied) = match part {
            Part::Operand(at) => (&self.decl.operands[at], &self.operands[at].types, at),
            Part::Result(at) => (
                &self.decl.results[at],
                &self.results[at],
                self.decl.operands.len() + at,
            ),
            Part::Attr(at) => {
                let attr = self
                    .attrs
                    .iter()
                    .find(|attr| attr.name == self.decl.attrs[at].key)?
                    .value;
                return self.cx.attr(attr).ty().or_else(|| self.cx.as_type(attr));
            }
        };
        if !spelled.is_empty() {
            return spelled
                .get(if group.arity == Arity::Many { index } else { 0 })
                .copied();
        }
        let derived = || {
            let derivation = group.derived.as_ref()?;
            derivation.apply(
                self.cx,
                self.type_of(format, derivation.source, index, hops.checked_sub(1)?)?,
            )
        };
        derived().or(format.implied_types[implied])
    }

    /// How many results a group has, although no type of it is spelled.
    pub(super) fn unspelled_result_count(&self, index: usize) -> usize {
        let group = &self.decl.results[index];
        match (group.arity, group.derived.map(|derived| derived.source)) {
            (Arity::One, _) => 1,
            (Arity::Many, Some(Part::Operand(at)))
                if self.decl.operands[at].arity == Arity::Many =>
            {
                self.operands[at].uses.len()
            }
            _ => 0,
        }
    }
}
