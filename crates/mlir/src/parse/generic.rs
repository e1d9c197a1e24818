//! The generic form of an op: `"name"(operands)[successors] <properties> (regions) {attributes} :
//! type`.
//!
//! It has one flat list of operands. For a declared op, that is split here into operand groups and
//! the values on each edge.

use inreg_ir::decl::Decl;
use inreg_ir::{Block, Location, Name, NamedAttr, NewOp, Op, Traits, Value};
use smallvec::SmallVec;

use super::{Parsed, Parser, Use};
use crate::{LegacyOp, SEGMENT_SIZES};

/// A flat list of operands, split as the declaration says.
#[derive(Default)]
struct Split<'a> {
    operands: SmallVec<[Value; 8]>,
    group_sizes: SmallVec<[u32; 8]>,
    edge_args: SmallVec<[&'a [Value]; 2]>,
}

impl Parser<'_, '_> {
    #[inline(never)]
    pub(super) fn generic_op(&mut self) -> Parsed<Op> {
        let cx = self.cx;
        let offset = self.offset();
        let name = self.string()?;
        let Some(name) = str::from_utf8(&name)
            .ok()
            .filter(|name| !name.is_empty() && !name.contains('\0'))
        else {
            return self.error_at(offset, "this is not the name of an op");
        };
        let kind = cx
            .find_op(name)
            .unwrap_or_else(|| match self.syntax.legacy_ops.get(name) {
                Some(&(LegacyOp::Moved(kind) | LegacyOp::Renamed(kind, _))) => kind,
                _ => cx.op_kind(name),
            });
        let declared = self.syntax.op(cx, kind);
        if declared.is_none()
            && name
                .split_once('.')
                .is_some_and(|(dialect, _)| cx.knows_dialect(dialect))
        {
            return self.error_at(offset, self.unknown_op(name));
        }

        let mut uses = SmallVec::<[Use; 8]>::new();
        let mut targets = Vec::<Block>::new();
        let mut regions = Vec::new();
        self.list(b'(', b')', |p| p.value().map(|value| uses.push(value)))?;
        if self.peek() == b'[' {
            self.enclosed(b'[', b']', |p| {
                p.commas(|p| p.block_use().map(|target| targets.push(target)))
            })?;
        }
        let properties = if self.peek() == b'<' {
            Some(self.enclosed(b'<', b'>', Self::attr)?)
        } else {
            None
        };
        if self.peek() == b'(' {
            self.current_op = Some(kind);
            self.current_op_start = offset;
            self.enclosed(b'(', b')', |p| {
                p.commas(|p| p.region(&[]).map(|region| regions.push(region)))
            })?;
        }
        let dict = if self.peek() == b'{' {
            cx.as_entries(self.dict()?)
        } else {
            None
        };
        let mut attrs = SmallVec::<[NamedAttr; 8]>::from_slice(dict.unwrap_or_default());

        self.expect(b':')?;
        let type_offset = self.offset();
        let ty = self.function_type()?;
        let (inputs, results) = cx.signature(ty).expect("it is a function type");
        if inputs.len() != uses.len() {
            return self.error_at(
                type_offset,
                format!(
                    "there are {} operand(s), but {} type(s)",
                    uses.len(),
                    inputs.len()
                ),
            );
        }
        let flat: SmallVec<[Value; 8]> = uses
            .iter()
            .zip(inputs)
            .map(|(&used, &ty)| self.resolve(used, ty))
            .collect::<Parsed<_>>()?;

        let split = match declared {
            Some((decl, format)) => {
                let Some(properties) =
                    properties.map_or(Some(&[][..]), |properties| cx.as_entries(properties))
                else {
                    return self.error_at(
                        offset,
                        format!("the properties of '{name}' are a dictionary"),
                    );
                };
                attrs.retain(|attr| properties.iter().all(|property| property.name != attr.name));
                attrs.extend_from_slice(properties);
                if let Some(upgrade) = self.syntax.upgrades.get(decl.dialect()) {
                    upgrade(cx, kind, flat.len(), &mut attrs);
                }
                let split = self.split(decl, &flat, targets.len(), &mut attrs);
                attrs.retain(|attr| !format.defaults.contains(attr));
                split.or_else(|why| self.error_at(offset, format!("'{name}' op {why}")))?
            }
            None => {
                attrs.extend(properties.map(|value| NamedAttr {
                    name: Name::PROPERTIES,
                    value,
                }));
                Split {
                    operands: flat.clone(),
                    ..Split::default()
                }
            }
        };
        let parts = NewOp {
            location: Location { offset, attr: None },
            operands: &split.operands,
            group_sizes: &split.group_sizes,
            results,
            attrs: &attrs,
            regions: &regions,
        };
        let op = self.body.create(kind, parts);
        for (index, target) in targets.into_iter().enumerate() {
            self.body.add_edge(
                op,
                target,
                split.edge_args.get(index).copied().unwrap_or_default(),
            );
        }
        Ok(op)
    }

    /// Splits `flat`, and takes the properties that say how out of `attrs`.
    fn split<'a>(
        &self,
        decl: &Decl,
        flat: &'a [Value],
        edge_count: usize,
        attrs: &mut SmallVec<[NamedAttr; 8]>,
    ) -> Result<Split<'a>, String> {
        let cx = self.cx;
        let mut cut = |name: &[u8], values: &'a [Value], count: usize| {
            let attr = attrs
                .iter()
                .position(|attr| cx.bytes(attr.name) == name)
                .map(|at| attrs.remove(at).value);
            // As in MLIR, an op without operands need not count them.
            if attr.is_none() && values.is_empty() && name == SEGMENT_SIZES.as_bytes() {
                return Ok(SmallVec::from_elem(values, count));
            }
            let mut rest = values;
            let sizes = attr
                .and_then(|attr| cx.as_ints(attr))
                .filter(|sizes| sizes.len() == count);
            let parts: Option<SmallVec<[&[Value]; 8]>> = sizes.and_then(|sizes| {
                sizes
                    .map(|size| rest.split_off(..usize::try_from(size).ok()?))
                    .collect()
            });
            parts.filter(|_| rest.is_empty()).ok_or_else(|| {
                let name = String::from_utf8_lossy(name);
                format!(
                    "needs '{name}', an array of {count} size(s) that add up to {}",
                    values.len()
                )
            })
        };
        let segments = if decl.traits.contains(Traits::SEGMENTS) {
            cut(
                SEGMENT_SIZES.as_bytes(),
                flat,
                decl.operands.len() + decl.edges.len(),
            )?
        } else if let [edge] = &decl.edges[..] {
            // Without segments, an op with an edge has only single operands besides.
            let passed = flat
                .len()
                .checked_sub(decl.operands.len())
                .ok_or("has too few operands")?;
            let (before, rest) = flat.split_at(edge.position);
            before
                .chunks(1)
                .chain([&rest[..passed]])
                .chain(rest[passed..].chunks(1))
                .collect()
        } else {
            return Ok(Split {
                operands: flat.into(),
                ..Split::default()
            });
        };

        let mut split = Split::default();
        let mut edges = decl.edges.iter().peekable();
        for segment in segments {
            match edges
                .next_if(|edge| edge.position == split.group_sizes.len())
                .map(|edge| edge.sizes)
            {
                Some(Some(sizes)) => {
                    let count = edge_count.saturating_sub(split.edge_args.len());
                    split
                        .edge_args
                        .extend(cut(cx.bytes(sizes), segment, count)?);
                }
                Some(None) => split.edge_args.push(segment),
                None => {
                    let group = &decl.operands[split.group_sizes.len()];
                    if !group.arity.admits(segment.len()) {
                        return Err(format!(
                            "cannot have {} values in its operand '{}'",
                            segment.len(),
                            group.name
                        ));
                    }
                    split.operands.extend_from_slice(segment);
                    split.group_sizes.push(segment.len() as u32);
                }
            }
        }
        Ok(split)
    }
}
