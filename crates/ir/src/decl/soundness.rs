//! What a file of a user's is held to, beyond its grammar: all that the rest of inreg assumes of a
//! declaration.

use inreg_base::Diagnostic;

use super::{Arity, Category, Decl, Group, Part, RoleKind, Traits};
use crate::{Block, Body, Check, Context, Op, Value, Verdict, ensure};

/// Checks a declaration that starts at `offset`, once those that it names are compiled.
pub(super) fn check(cx: &Context, decl: &Decl, offset: u32) -> Result<(), Diagnostic> {
    let located = |offset| move |why| Diagnostic::new(offset, format!("'{}' {why}", decl.name));
    check_names(decl)
        .and_then(|()| check_traits(cx, decl))
        .map_err(located(offset))?;
    decl.roles
        .iter()
        .try_for_each(|role| check_role(cx, decl, &role.kind).map_err(located(role.offset)))
}

/// Whether MLIR's text can hold a word without quotes.
pub(super) fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
}

fn check_names(decl: &Decl) -> Verdict {
    let groups = || decl.operands.iter().chain(&decl.results);
    let mut names: Vec<&String> = groups().map(|group| &group.name).collect();
    names.extend(decl.attrs.iter().map(|attr| &attr.name));
    names.extend(
        decl.edges
            .iter()
            .map(|edge| &edge.name)
            .chain(decl.regions.iter().map(|region| &region.name)),
    );
    let printed = groups().filter_map(|group| group.printed_name.as_ref());
    for name in names.iter().copied().chain(printed).chain(&decl.alias) {
        ensure!(
            is_identifier(name),
            "has the name '{name}', which is not letters, digits, '_' and '.'"
        );
    }
    names.sort_unstable();
    let twice = names.windows(2).find(|pair| pair[0] == pair[1]);
    twice.map_or(Ok(()), |pair| {
        Err(format!("has two parts called '{}'", pair[0]))
    })?;
    ensure!(
        decl.category == Category::Op || decl.attrs.is_empty() || decl.format.is_some(),
        "has fields, so it needs a format, such as `<` struct(fields) `>`"
    );
    ensure!(
        decl.alias.is_none() || decl.category == Category::Attr,
        "is a type, and only attributes have an alias"
    );
    ensure!(
        decl.alias.iter().all(|alias| !alias.contains('.')),
        "cannot have a '.' in its alias"
    );
    Ok(())
}

fn check_traits(cx: &Context, decl: &Decl) -> Verdict {
    let has = |traits| decl.traits.contains(traits);
    let requires = |name| decl.attr(name).is_some_and(|attr| !attr.optional);
    let has_one_result = matches!(
        decl.results[..],
        [Group {
            arity: Arity::One,
            ..
        }]
    );
    let has_one_region = matches!(&decl.regions[..], [only] if !only.variadic);
    ensure!(
        decl.edges.is_empty() || has(Traits::TERMINATOR),
        "has an edge, so it needs the trait 'terminator'"
    );
    ensure!(
        !has(Traits::YIELDS) || (has(Traits::TERMINATOR) && decl.edges.is_empty()),
        "has the trait 'yields', so it must be a 'terminator' without edges"
    );
    ensure!(
        !has(Traits::SPECULATABLE)
            || (has(Traits::PURE) && !has(Traits::TERMINATOR) && decl.regions.is_empty()),
        "is 'speculatable', so it must be 'pure', with no region, and not a 'terminator'"
    );
    ensure!(
        !has(Traits::PURE) || decl.effects.is_empty(),
        "cannot both be 'pure' and have effects"
    );
    ensure!(
        decl.effects
            .iter()
            .all(|effect| !matches!(effect.on, Some(Part::Attr(_)))),
        "can have effects only through its operands and results"
    );
    ensure!(
        !has(Traits::CONSTANT)
            || (decl.attr("value").is_some() && has_one_result && decl.operands.is_empty()),
        "has the trait 'constant', so it needs an attribute 'value', one result and no operand"
    );
    ensure!(
        !has(Traits::SYMBOL) || decl.attr("sym_name").is_some(),
        "is a 'symbol', so it needs an attribute 'sym_name'"
    );
    ensure!(
        !has(Traits::SYMBOL_TABLE) || (has_one_region && !decl.regions[0].many_blocks),
        "is a 'symbol_table', so it needs one region of one block"
    );
    ensure!(
        !has(Traits::FUNCTION) || (requires("function_type") && has_one_region),
        "is a 'function', so it needs an attribute 'function_type' and one region"
    );
    ensure!(
        !decl.has_function_format()
            || (has(Traits::FUNCTION)
                && requires("sym_name")
                && decl.operands.is_empty()
                && decl.results.is_empty()
                && decl.edges.is_empty()),
        "has the format 'function', so it needs the trait 'function', an attribute 'sym_name', and no operand or result"
    );
    if let Some(terminator) = decl.implicit_terminator.and_then(|kind| cx.op_decl(kind)) {
        let name = &terminator.name;
        ensure!(
            !decl.regions.is_empty(),
            "has no region for '{name}' to end"
        );
        ensure!(
            terminator.traits.contains(Traits::TERMINATOR),
            "ends its regions with '{name}', which is not a terminator"
        );
        ensure!(
            terminator.edges.is_empty() && terminator.regions.is_empty(),
            "cannot leave out '{name}', which has edges or regions"
        );
    }
    Ok(())
}

/// Whether an op can be built from its result types alone.
fn needs_nothing(decl: &Decl) -> bool {
    decl.operands.iter().all(|group| group.arity != Arity::One)
        && (decl.required_attrs, decl.edges.len(), decl.regions.len()) == (0, 0, 0)
}

fn check_role(cx: &Context, decl: &Decl, role: &RoleKind) -> Verdict {
    match *role {
        RoleKind::Allocates { default, .. } => {
            let default = cx.op_decl(default).expect("it was found by its name");
            let is_free =
                default.parents.is_empty() && !default.traits.contains(Traits::TERMINATOR);
            ensure!(
                needs_nothing(default)
                    && is_free
                    && matches!(
                        default.results[..],
                        [Group {
                            arity: Arity::One,
                            ..
                        }]
                    ),
                "cannot get default values from '{}'\nThat takes an op with one result that needs nothing, such as 'ub.poison'.",
                default.name
            );
        }
        RoleKind::Choice { .. } | RoleKind::Loop { .. } | RoleKind::While { .. } => {
            if let Some(terminator) = decl.implicit_terminator.and_then(|kind| cx.op_decl(kind)) {
                ensure!(
                    terminator.yielded().is_some(),
                    "passes values through '{}', which therefore needs the trait 'yields' and a last operand that is variadic",
                    terminator.name
                );
                ensure!(
                    decl.regions.iter().all(|region| region.least_blocks > 0)
                        || (needs_nothing(terminator) && terminator.results.is_empty()),
                    "cannot fill an empty region with '{}', which needs more than the values that it yields",
                    terminator.name
                );
            }
        }
        _ => {}
    }
    Ok(())
}

impl Decl {
    /// For a terminator that can yield any number of values, the operand group that holds them.
    pub fn yielded(&self) -> Option<&Group> {
        let (last, others) = self
            .operands
            .split_last()
            .filter(|_| self.traits.contains(Traits::YIELDS))?;
        let grows_alone =
            self.stores_group_sizes || others.iter().all(|group| group.arity == Arity::One);
        (last.arity == Arity::Many && grows_alone).then_some(last)
    }
}

/// The rule that comes with a role about regions: the values that it passes on keep their types.
pub(super) fn verify_flow(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let agree = |what: &str, wanted: &[Value], found: &[Value]| {
        let wanted = body.types(wanted);
        let found = body.types(found);
        ensure!(
            wanted.clone().eq(found.clone()),
            "needs {what} {}, not {}",
            cx.show_types(wanted),
            cx.show_types(found)
        );
        Ok(())
    };
    let arguments = |region| {
        body.entry_of(op, region)
            .map_or(&[][..], |entry| body.args(entry))
    };
    let regions = body.regions(op);
    let results = body.results(op);
    let yielded = |region: usize| {
        body.blocks(regions[region])
            .filter_map(|block| yielded_by(body, block))
    };
    match body.role(op) {
        Some(RoleKind::Choice { .. }) => (0..regions.len()).try_for_each(|region| {
            ensure!(
                results.is_empty() || body.entry(regions[region]).is_some(),
                "has results, so no region can be empty"
            );
            yielded(region).try_for_each(|values| agree("its regions to yield", results, values))
        }),
        // Values of the loop's own, such as its variable, may come before the carried ones.
        Some(&RoleKind::Loop { carried, counter }) => {
            let carried = body.operands_at(op, carried);
            let ends = |what, values: &[Value]| {
                agree(
                    what,
                    carried,
                    &values[values.len().saturating_sub(carried.len())..],
                )
            };
            ensure!(
                counter.is_none() || arguments(0).len() > carried.len(),
                "needs its region to take the loop's variable first"
            );
            ends("its results to end with", results)?;
            ends("the arguments of its region to end with", arguments(0))?;
            yielded(0).try_for_each(|values| ends("what its region yields to end with", values))
        }
        Some(&RoleKind::While { carried }) => {
            let carried = body.operands_at(op, carried);
            agree("its first region to take", carried, arguments(0))?;
            agree("its second region to take", results, arguments(1))?;
            yielded(0)
                .try_for_each(|values| agree("its first region to yield", results, values))?;
            yielded(1).try_for_each(|values| agree("its second region to yield", carried, values))
        }
        _ => Ok(()),
    }
}

fn yielded_by<'a>(body: &'a Body<'_>, block: Block) -> Option<&'a [Value]> {
    let exit = body
        .last_op(block)
        .filter(|&last| body.has(last, Traits::YIELDS))?;
    Some(
        body.decl(exit)?
            .operands
            .len()
            .checked_sub(1)
            .map_or(&[], |last| body.operands_at(exit, last)),
    )
}

/// The rule that comes with the format `function`: the op has all that its syntax shows.
pub(super) fn verify_function(&Check { cx, body, .. }: &Check<'_>, op: Op) -> Verdict {
    let name = body.attr(op, "sym_name").and_then(|name| cx.as_name(name));
    ensure!(name.is_some(), "needs a string in 'sym_name'");
    let signature = body
        .type_attr(op, "function_type")
        .and_then(|ty| cx.signature(ty));
    let (inputs, results) = signature.ok_or("needs a function type in 'function_type'")?;
    for (name, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
        let fits = |dicts: &[_]| {
            dicts.len() == count && dicts.iter().all(|&dict| cx.as_entries(dict).is_some())
        };
        ensure!(
            body.attr(op, name)
                .is_none_or(|dicts| cx.as_array(dicts).is_some_and(fits)),
            "needs {count} dictionaries in '{name}'"
        );
    }
    if let Some(entry) = body.entry_of(op, 0) {
        let taken = body.types(body.args(entry));
        ensure!(
            taken.clone().eq(inputs.iter().copied()),
            "needs its region to take {}, not {}",
            cx.show_types(inputs.iter().copied()),
            cx.show_types(taken)
        );
    }
    Ok(())
}
