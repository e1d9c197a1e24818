//! The judge of allocations. It shares no logic with the allocator, not even the masks of tiles.
//!
//! It runs the plan on symbols, as regalloc2's checker does: each place holds the set of variables
//! whose value it is known to have on every path. A plan is right if every op finds its operands
//! where the plan says.

use std::collections::{BTreeMap, BTreeSet};

use inreg_base::IdVec;

use super::program::{Link, Move, Node, Place, Plan, Program, Step, StepPlan, Var};

type Contents = BTreeMap<Place, BTreeSet<Var>>;

/// Says what is wrong with the plan, if anything is.
pub(crate) fn check(program: &Program, plan: &Plan) -> Result<(), String> {
    let checker = Checker { program, plan };
    let mut arrivals = IdVec::<Node, Option<Contents>>::default();
    let mut arguments = Contents::new();
    for &(var, place) in &plan.nodes[Program::ENTRY].arrival {
        if program.nodes[Program::ENTRY].params.contains(&var) {
            checker.write(&mut arguments, var, place, BTreeSet::from([var]))?;
        }
    }
    arrivals.push(Some(arguments));
    arrivals.grow(program.nodes.len(), None);
    // Contents only shrink, so what is missing on an early visit is missing in the end.
    let mut pending = BTreeSet::from([Program::ENTRY]);
    while let Some(node) = pending.pop_first() {
        let mut contents = arrivals[node].clone().expect("a pending node was reached");
        for (step, planned) in program.nodes[node]
            .steps
            .iter()
            .zip(&plan.nodes[node].steps)
        {
            checker
                .step(&mut contents, step, planned)
                .map_err(|fault| format!("at {:?}: {fault}", step.op))?;
        }
        for (link, moves) in program.nodes[node]
            .links
            .iter()
            .zip(&plan.nodes[node].links)
        {
            let mut passed = checker.follow(contents.clone(), link, moves)?;
            if let Some(earlier) = &arrivals[link.target] {
                for (place, vars) in &mut passed {
                    vars.retain(|var| {
                        earlier
                            .get(place)
                            .is_some_and(|others| others.contains(var))
                    });
                }
            }
            passed.retain(|_, vars| !vars.is_empty());
            if arrivals[link.target].as_ref() != Some(&passed) {
                arrivals[link.target] = Some(passed);
                pending.insert(link.target);
            }
        }
    }
    Ok(())
}

/// Whether two places share a row of ZA, or are one slot.
fn overlap(a: Place, b: Place) -> bool {
    let (Place::Za(a), Place::Za(b)) = (a, b) else {
        return a == b;
    };
    (0..16).any(|row| row % a.width.0 == a.number && row % b.width.0 == b.number)
}

struct Checker<'a> {
    program: &'a Program,
    plan: &'a Plan,
}

impl Checker<'_> {
    fn write(
        &self,
        contents: &mut Contents,
        var: Var,
        place: Place,
        names: BTreeSet<Var>,
    ) -> Result<(), String> {
        let fits = match place {
            Place::Za(tile) => {
                self.program.vars[var].width == Some(tile.width) && tile.number < tile.width.0
            }
            Place::Memory(slot) => self.plan.slots.get(slot) == Some(&self.program.vars[var].ty),
        };
        contents.retain(|&other, _| !overlap(place, other));
        contents.insert(place, names);
        if fits {
            Ok(())
        } else {
            Err(format!("{place:?} cannot hold {var:?}"))
        }
    }

    fn copy(&self, contents: &mut Contents, moves: &[Move]) -> Result<(), String> {
        let before = contents.clone();
        for (at, copy) in moves.iter().enumerate() {
            if moves[..at].iter().any(|other| overlap(other.to, copy.to)) {
                return Err(format!("two moves write {:?}", copy.to));
            }
            let names = match copy.from {
                Some(from) => before.get(&from).cloned().unwrap_or_default(),
                None if self.program.vars[copy.source].is_constant => BTreeSet::from([copy.source]),
                None => {
                    return Err(format!(
                        "{:?} is made anew, but is no constant",
                        copy.source
                    ));
                }
            };
            self.write(contents, copy.source, copy.to, names)?;
        }
        Ok(())
    }

    fn step(&self, contents: &mut Contents, step: &Step, planned: &StepPlan) -> Result<(), String> {
        self.copy(contents, &planned.moves)?;
        for (at, var) in step.reads.iter().enumerate() {
            if !contents
                .get(&planned.reads[at])
                .is_some_and(|names| names.contains(var))
            {
                return Err(format!("{var:?} is not in {:?}", planned.reads[at]));
            }
        }
        let mut places = planned.reads.iter().chain(&planned.writes);
        if step.demand.needs_za && places.any(|place| matches!(place, Place::Memory(_))) {
            return Err("the op cannot work on memory".into());
        }
        if step.demand.in_place && planned.reads.last() != planned.writes.first() {
            return Err("the op works in place".into());
        }
        for (at, &var) in step.writes.iter().enumerate() {
            contents
                .values_mut()
                .for_each(|names| _ = names.remove(&var));
            self.write(contents, var, planned.writes[at], BTreeSet::from([var]))?;
        }
        if step.demand.clobbers_za {
            contents.retain(|place, _| matches!(place, Place::Memory(_)));
        }
        Ok(())
    }

    fn follow(
        &self,
        mut contents: Contents,
        link: &Link,
        moves: &[Move],
    ) -> Result<Contents, String> {
        self.copy(&mut contents, moves)?;
        let params = &self.program.nodes[link.target].params;
        for names in contents.values_mut() {
            let passed = params
                .iter()
                .zip(&link.args)
                .filter(|(_, arg)| names.contains(arg));
            let gained: Vec<Var> = passed.map(|(&param, _)| param).collect();
            names.retain(|name| !params.contains(name));
            names.extend(gained);
        }
        Ok(contents)
    }
}
