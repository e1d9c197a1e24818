//! Checks an op against its declaration.

use inreg_base::{Diagnostic, Id};

use super::{Verdict, op_error};
use crate::decl::{Arity, AttrConstraint, Constrained, Decl, Group, Part, TypeConstraint};
use crate::{
    Attr, Body, Context, DYNAMIC, NamedAttr, Op, ShapeCache, Traits, Type, TypeKind, Value, ensure,
};

/// What has lately been found to be right. Real code repeats a few things.
pub(super) struct Admitted {
    /// Pairs of a constraint, by address, and an id that met it.
    pairs: Box<[(usize, usize); 1024]>,
    /// Shapes that meet their declarations.
    shapes: ShapeCache<Owed>,
}

/// The checks that are left once an op meets its declaration.
#[derive(Clone, Copy)]
pub(super) struct Owed {
    /// Its own rules.
    pub(super) rules: bool,
    /// Those of the attributes that it does not declare.
    pub(super) dialect_attrs: bool,
    /// Those of its edges, its regions and its place, even if it has no edges or regions.
    surroundings: bool,
}

impl Default for Admitted {
    fn default() -> Self {
        Self {
            pairs: Box::new([(0, 0); 1024]),
            shapes: ShapeCache::default(),
        }
    }
}

impl Admitted {
    /// Notes that every op of this one's shape meets its rules.
    pub(super) fn spare_rules(&mut self, body: &Body<'_>, op: Op) {
        if let Some(shape) = body.shape(op)
            && let Some(&owed @ Owed { rules: true, .. }) = self.shapes.get(shape)
        {
            self.shapes.insert(
                shape,
                Owed {
                    rules: false,
                    ..owed
                },
            );
        }
    }

    #[inline]
    fn check<C>(&mut self, constraint: &C, id: impl Id, admits: impl FnOnce() -> bool) -> bool {
        let key = (std::ptr::from_ref(constraint).addr(), id.index());
        let entry = &mut self.pairs[((key.0 >> 3) ^ key.1.wrapping_mul(31)) % 1024];
        *entry == key || {
            let admitted = admits();
            *entry = if admitted { key } else { *entry };
            admitted
        }
    }

    #[inline]
    fn ty(&mut self, cx: &Context, constraint: &Constrained<TypeConstraint>, ty: Type) -> bool {
        self.check(&constraint.rule, ty, || constraint.rule.admits(cx, ty))
    }
}

#[inline]
pub(super) fn check(body: &Body<'_>, op: Op, admitted: &mut Admitted) -> Result<Owed, Diagnostic> {
    let known = body
        .shape(op)
        .and_then(|shape| admitted.shapes.get(shape))
        .copied();
    debug_assert!(
        known.is_none()
            || body
                .decl(op)
                .is_some_and(|decl| check_shape(body, op, decl, admitted).is_ok())
    );
    match known {
        Some(owed)
            if !owed.surroundings && body.edges(op).is_empty() && body.regions(op).is_empty() =>
        {
            Ok(owed)
        }
        _ => check_all(body, op, known, admitted),
    }
}

/// An op that was built may have any name.
fn check_name(body: &Body<'_>, op: Op) -> Verdict {
    let dialect = body
        .op_name(op)
        .split_once('.')
        .map_or("", |(dialect, _)| dialect);
    ensure!(
        !body.cx().knows_dialect(dialect) || body.is_kept_as_text(op),
        "is not in the {dialect} dialect"
    );
    Ok(())
}

#[inline(never)]
fn check_all(
    body: &Body<'_>,
    op: Op,
    known: Option<Owed>,
    admitted: &mut Admitted,
) -> Result<Owed, Diagnostic> {
    let mut owed = Owed {
        rules: false,
        dialect_attrs: !body.attrs(op).is_empty(),
        surroundings: true,
    };
    let declared = |decl: &Decl| {
        owed = known.map_or_else(|| check_shape(body, op, decl, admitted), Ok)?;
        if let Some(shape) = body.shape(op).filter(|_| known.is_none()) {
            admitted.shapes.insert(shape, owed);
        }
        if !(decl.edges.is_empty() && body.edges(op).is_empty()) {
            check_edges(body, op, decl, admitted)?;
        }
        if !(decl.regions.is_empty() && body.regions(op).is_empty()) {
            check_regions(body, op, decl)?;
        }
        check_placement(body, op, decl)
    };
    let verdict = body
        .decl(op)
        .map_or_else(|| check_name(body, op), declared)
        .and_then(|()| check_targets(body, op));
    verdict.map_err(|message| op_error(body, op, &message))?;
    if !body.regions(op).is_empty() {
        check_blocks(body, op)?;
    }
    Ok(owed)
}

/// All that follows from the op's shape alone, other than by its rules.
#[inline(never)]
fn check_shape(
    body: &Body<'_>,
    op: Op,
    decl: &Decl,
    admitted: &mut Admitted,
) -> Result<Owed, String> {
    let cx = body.cx();
    let mut undeclared = body.attrs(op).len();
    check_values(body, op, decl, admitted)?;
    check_attrs(cx, decl, body.attrs(op), |rule, value| {
        undeclared -= 1;
        admitted.check(rule, value, || rule.admits(cx, value))
    })?;
    let is_free = decl.edges.is_empty()
        && decl.regions.is_empty()
        && decl.parents.is_empty()
        && !decl.traits.intersects(Traits::TERMINATOR | Traits::SYMBOL);
    Ok(Owed {
        rules: !decl.op_verifiers.is_empty(),
        dialect_attrs: undeclared > 0,
        surroundings: !is_free,
    })
}

fn check_count(what: &str, groups: &[Group], count: usize) -> Verdict {
    let fixed = groups
        .iter()
        .filter(|group| group.arity == Arity::One)
        .count();
    match groups.len() - fixed {
        0 => {
            ensure!(count == fixed, "needs {fixed} {what}(s), but has {count}");
        }
        varying => {
            ensure!(
                count >= fixed,
                "needs at least {fixed} {what}(s), but has {count}"
            );
            ensure!(
                (count - fixed).is_multiple_of(varying),
                "needs equally many {what}s in each variadic group"
            );
        }
    }
    Ok(())
}

fn check_values(body: &Body<'_>, op: Op, decl: &Decl, admitted: &mut Admitted) -> Verdict {
    let cx = body.cx();
    let operands = body.operands(op);
    let results = body.results(op);
    if decl.stores_group_sizes {
        let counted = body.operand_range(op, decl, decl.operands.len() - 1).end;
        ensure!(
            counted == operands.len(),
            "has {} operands, but its groups hold {counted}",
            operands.len()
        );
    } else {
        check_count("operand", &decl.operands, operands.len())?;
    }
    check_count("result", &decl.results, results.len())?;
    let values = |part| match part {
        Part::Operand(index) => &operands[body.operand_range(op, decl, index)],
        Part::Result(index) => &results[Arity::range(&decl.results, results.len(), index)],
        Part::Attr(_) => &[][..],
    };
    let mut check_group = |what: &str, group: &Group, own: &[Value]| {
        let Group {
            name, constraint, ..
        } = group;
        ensure!(
            group.arity.admits(own.len()),
            "cannot have {} values in its {what} '{name}'",
            own.len()
        );
        for ty in body.types(own) {
            let wanted = &constraint.text;
            ensure!(
                admitted.ty(cx, constraint, ty),
                "{what} '{name}' must be {wanted}, not {}",
                cx.show_type(ty)
            );
        }
        let Some(derived) = &group.derived else {
            return Ok(());
        };
        let sources = values(derived.source);
        let source_group = match derived.source {
            Part::Operand(index) => Some(&decl.operands[index]),
            Part::Result(index) => Some(&decl.results[index]),
            Part::Attr(_) => None,
        };
        let pairwise =
            source_group.filter(|source| source.arity == Arity::Many && group.arity == Arity::Many);
        if let Some(source) = pairwise {
            ensure!(
                own.len() == sources.len(),
                "needs as many values in '{name}' as in '{}'",
                source.name
            );
        }
        for (index, ty) in body.types(own).enumerate() {
            let source = match derived.source {
                Part::Attr(index) => body
                    .attr(op, &decl.attrs[index].name)
                    .and_then(|a| cx.attr(a).ty().or(cx.as_type(a))),
                _ => sources
                    .get(if pairwise.is_some() { index } else { 0 })
                    .map(|&source| body.ty(source)),
            };
            match source.map(|source| (source, derived.apply(cx, source))) {
                Some((_, Some(wanted))) if wanted != ty => {
                    return Err(format!(
                        "{what} '{name}' must be {}, not {}",
                        cx.show_type(wanted),
                        cx.show_type(ty)
                    ));
                }
                Some((source, None)) => {
                    return Err(format!(
                        "has no {what} '{name}' for {}",
                        cx.show_type(source)
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    };
    for (index, group) in decl.operands.iter().enumerate() {
        check_group("operand", group, values(Part::Operand(index)))?;
    }
    for (index, group) in decl.results.iter().enumerate() {
        check_group("result", group, values(Part::Result(index)))?;
    }
    if decl.traits.contains(Traits::ELEMENTWISE) {
        check_elementwise(body, op)
    } else {
        Ok(())
    }
}

fn check_elementwise(body: &Body<'_>, op: Op) -> Verdict {
    let cx = body.cx();
    let shaped = |&ty: &Type| {
        matches!(
            cx.ty(ty),
            TypeKind::Vector { .. } | TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. }
        )
    };
    let operands = body.types(body.operands(op));
    let results = body.types(body.results(op));
    let Some(first) = operands.clone().find(shaped) else {
        ensure!(
            !results.clone().any(|ty| shaped(&ty)),
            "needs a vector or tensor operand for such a result"
        );
        return Ok(());
    };
    for other in operands.filter(shaped).chain(results) {
        let agree = match (cx.ty(first), cx.ty(other)) {
            (
                TypeKind::Vector {
                    shape: a,
                    scalable: s,
                    ..
                },
                TypeKind::Vector {
                    shape: b,
                    scalable: t,
                    ..
                },
            ) => (a, s) == (b, t),
            (TypeKind::Tensor { shape: a, .. }, TypeKind::Tensor { shape: b, .. }) => {
                a.len() == b.len()
                    && a.iter()
                        .zip(b)
                        .all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
            }
            (a, b) => matches!(
                (a, b),
                (
                    TypeKind::UnrankedTensor { .. },
                    TypeKind::UnrankedTensor { .. }
                )
            ),
        };
        ensure!(
            agree,
            "needs one shape throughout, but has {} and {}",
            cx.show_type(first),
            cx.show_type(other)
        );
    }
    Ok(())
}

pub(super) fn check_attrs(
    cx: &Context,
    decl: &Decl,
    attrs: &[NamedAttr],
    mut admits: impl FnMut(&AttrConstraint, Attr) -> bool,
) -> Verdict {
    // They are mostly in declared order, so each search starts where the last one ended.
    let mut required = 0;
    let mut later = decl.attrs.iter();
    for &NamedAttr { name, value } in attrs {
        if let Some(declared) = later
            .find(|declared| declared.key == name)
            .or_else(|| decl.attrs.iter().find(|declared| declared.key == name))
        {
            let Constrained { rule, text } = &declared.constraint;
            ensure!(
                admits(rule, value),
                "attribute '{}' must be {text}, not {}",
                declared.name,
                cx.show_attr(value)
            );
            required += usize::from(!declared.optional);
        }
    }
    if required < decl.required_attrs {
        for declared in decl.attrs.iter().filter(|declared| !declared.optional) {
            ensure!(
                attrs.iter().any(|attr| attr.name == declared.key),
                "needs the attribute '{}'",
                declared.name
            );
        }
    }
    Ok(())
}

fn check_edges(body: &Body<'_>, op: Op, decl: &Decl, admitted: &mut Admitted) -> Verdict {
    let cx = body.cx();
    let edges = body.edges(op);
    let fixed = decl.edges.iter().filter(|edge| !edge.variadic).count();
    ensure!(
        edges.len() >= fixed,
        "needs {fixed} successor(s), but has {}",
        edges.len()
    );
    for (index, &edge) in edges.iter().enumerate() {
        let declared = decl
            .edge(index)
            .ok_or_else(|| format!("needs {fixed} successor(s), but has {}", edges.len()))?;
        let passed = body.types(body.edge_args(edge));
        let taken = body.types(body.args(edge.target));
        if !passed.clone().eq(taken.clone()) {
            let passed = cx.show_types(passed);
            let taken = cx.show_types(taken);
            return Err(format!(
                "passes {passed} to successor #{index}, which takes {taken}"
            ));
        }
        for ty in passed {
            let wanted = &declared.constraint.text;
            ensure!(
                admitted.ty(cx, &declared.constraint, ty),
                "can pass only {wanted}, not {}",
                cx.show_type(ty)
            );
        }
    }
    Ok(())
}

/// What dominance needs of the edges of any op, declared or not.
fn check_targets(body: &Body<'_>, op: Op) -> Verdict {
    for edge in body.edges(op) {
        let region = body.block_of(op).and_then(|block| body.region_of(block));
        ensure!(
            body.next_op(op).is_none(),
            "has successors, so it must be the last op of its block"
        );
        ensure!(
            body.region_of(edge.target) == region,
            "branches to a block of another region"
        );
        ensure!(
            region.and_then(|region| body.entry(region)) != Some(edge.target),
            "branches to the entry block"
        );
    }
    Ok(())
}

fn check_regions(body: &Body<'_>, op: Op, decl: &Decl) -> Verdict {
    let regions = body.regions(op);
    let fixed = decl
        .regions
        .iter()
        .filter(|region| !region.variadic)
        .count();
    let miscounted = || format!("needs {fixed} region(s), but has {}", regions.len());
    if regions.len() < fixed {
        return Err(miscounted());
    }
    for (index, &region) in regions.iter().enumerate() {
        let declared = decl.region(index).ok_or_else(miscounted)?;
        let blocks = body.blocks(region).take(2).count();
        let name = &declared.name;
        ensure!(
            blocks >= declared.least_blocks,
            "needs a block in its region '{name}'"
        );
        ensure!(
            blocks < 2 || declared.many_blocks,
            "cannot have several blocks in its region '{name}'"
        );
        let Some(entry) = body.entry(region) else {
            continue;
        };
        let takes_arguments = !decl.traits.contains(Traits::NO_REGION_ARGUMENTS);
        ensure!(
            takes_arguments || body.args(entry).is_empty(),
            "cannot have arguments in its region '{name}'"
        );
        if let (Some(wanted), Some(last)) = (decl.implicit_terminator, body.last_op(entry)) {
            let wanted_name = body.cx().op_name(wanted);
            let found = body.op_name(last);
            ensure!(
                body.kind(last) == wanted,
                "needs its region '{name}' to end with '{wanted_name}', not '{found}'"
            );
        }
    }
    Ok(())
}

fn check_placement(body: &Body<'_>, op: Op, decl: &Decl) -> Verdict {
    let cx = body.cx();
    if decl.traits.contains(Traits::TERMINATOR) {
        ensure!(
            body.next_op(op).is_none(),
            "must be the last op of its block"
        );
    }
    if !decl.parents.is_empty() {
        let parent = body
            .parent(op)
            .map_or_else(|| cx.op_kind("builtin.module"), |parent| body.kind(parent));
        let names = || {
            decl.parents
                .iter()
                .map(|&parent| cx.op_name(parent))
                .collect::<Vec<_>>()
                .join("' or '")
        };
        ensure!(
            decl.parents.contains(&parent),
            "must be directly inside '{}'",
            names()
        );
    }
    if decl.traits.contains(Traits::SYMBOL) && body.attr(op, "sym_name").is_some() {
        let parent = body.parent(op).and_then(|parent| body.decl(parent));
        let in_table = parent.is_none_or(|parent| parent.traits.contains(Traits::SYMBOL_TABLE));
        ensure!(
            in_table,
            "defines a symbol, so it must be directly inside a symbol table, such as a module"
        );
        if let Some(visibility) = body.attr(op, "sym_visibility") {
            let is_known = matches!(
                cx.as_string(visibility),
                Some(b"public" | b"private" | b"nested")
            );
            ensure!(
                is_known,
                "must be \"public\", \"private\" or \"nested\", not {}",
                cx.show_attr(visibility)
            );
        }
    }
    Ok(())
}

/// Checks that the blocks of an op's regions end with what may be a terminator.
fn check_blocks(body: &Body<'_>, op: Op) -> Result<(), Diagnostic> {
    let excused = body
        .decl(op)
        .is_none_or(|decl| decl.traits.contains(Traits::NO_TERMINATOR));
    for &region in body.regions(op) {
        if excused && body.blocks(region).nth(1).is_none() {
            continue;
        }
        for block in body.blocks(region) {
            let Some(last) = body.last_op(block) else {
                return Err(op_error(
                    body,
                    op,
                    "has an empty block, which needs at least a terminator",
                ));
            };
            if body
                .decl(last)
                .is_some_and(|decl| !decl.traits.contains(Traits::TERMINATOR))
            {
                return Err(op_error(
                    body,
                    last,
                    "ends a block, but is not a terminator",
                ));
            }
        }
    }
    Ok(())
}
