//! `inreg explain --dot`: a function's control flow for Graphviz, with the stores, loads and merges
//! of its slots.
//!
//! The drawing is of the input. A node is a block, or the part of one that ends at an op with
//! regions. The merges are those that mem2reg adds to a copy.

use std::collections::HashMap;
use std::io::{self, Write};

use inreg_base::{Diagnostic, Id, did_you_mean};
use inreg_ir::decl::{EffectKind, Part, RoleKind};
use inreg_ir::{Block, Body, Op, Region, Traits, TypeKind, Value};
use inreg_slots::{Interfaces, Mem2Reg};

use super::Listing;

/// More slots than this make no picture, and each is promoted on its own.
const MOST_SLOTS: usize = 100;

/// A function's control flow, with the stores, loads and merges of its slots, for Graphviz.
pub struct Drawing<'a, 'cx> {
    body: &'a Body<'cx>,
    listing: &'a Listing<'a>,
    function: Op,
    /// The name of the slot that each pointer leads into.
    pointers: HashMap<Value, String>,
    /// For the first op of a node, the slots whose values meet before it.
    merges: HashMap<Op, Vec<String>>,
    /// The ops that keep a slot in memory, and the reasons.
    blockers: HashMap<Op, String>,
}

impl<'a, 'cx> Drawing<'a, 'cx> {
    /// Draws the slot with this name, or else all slots. `body` was read from the input of
    /// `listing`.
    pub fn new(
        body: &'a Body<'cx>,
        listing: &'a Listing<'a>,
        function: Op,
        slot: Option<&str>,
    ) -> Result<Self, Diagnostic> {
        let interfaces = body
            .cx()
            .extension::<Interfaces>()
            .expect("the built-in dialects have slots");
        let name = |op| {
            listing
                .result_at(body.location(op).offset)
                .map_or(body.op_name(op).into(), String::from)
        };
        let is_chosen = |&op: &Op| {
            slot.is_none_or(|slot| name(op).trim_start_matches('%') == slot.trim_start_matches('%'))
        };
        let (chosen, others): (Vec<Op>, Vec<Op>) = body
            .walk(function)
            .filter(|&op| interfaces.is_allocation(body, op))
            .partition(is_chosen);
        if let (Some(slot), []) = (slot, &chosen[..]) {
            let names: Vec<String> = others.iter().map(|&op| name(op)).collect();
            return Err(Diagnostic::unlocated(format!(
                "the function has no slot '{slot}'{}",
                did_you_mean(slot, names.iter().map(|name| &**name))
            )));
        } else if chosen.len() > MOST_SLOTS {
            return Err(Diagnostic::unlocated(format!(
                "{} slots are too many to draw\n--slot NAME chooses one",
                chosen.len()
            )));
        }
        let pointers = chosen
            .iter()
            .map(|&op| (body.result(op), name(op)))
            .collect();
        let mut drawing = Self {
            body,
            listing,
            function,
            pointers,
            merges: HashMap::new(),
            blockers: HashMap::new(),
        };
        drawing.follow_pointers();
        drawing.promote(chosen, &others);
        Ok(drawing)
    }

    fn slot_of(&self, op: Op) -> Option<&String> {
        self.body
            .used_values(op)
            .find_map(|value| self.pointers.get(&value))
    }

    /// Whether an op only makes another pointer from its first operand.
    fn derives_pointer(&self, op: Op) -> bool {
        let (body, [result], [pointer, ..]) =
            (self.body, self.body.results(op), self.body.operands(op))
        else {
            return false;
        };
        let is_pointer = body.ty(*result) == body.ty(*pointer)
            || matches!(body.cx().ty(body.ty(*result)), TypeKind::MemRef { .. });
        (body.has(op, Traits::PURE) && is_pointer)
            || matches!(
                body.role(op),
                Some(
                    RoleKind::Aliases { .. }
                        | RoleKind::Field { .. }
                        | RoleKind::ComputedField { .. }
                )
            )
    }

    fn follow_pointers(&mut self) {
        let mut dominance = inreg_ir::Dominance::default();
        dominance.compute(self.body, self.body.regions(self.function));
        let mut ops: Vec<Op> = self
            .body
            .walk(self.function)
            .skip(1)
            .filter(|&op| self.derives_pointer(op))
            .collect();
        ops.sort_by_key(|&op| dominance.position(op));
        for op in ops {
            if let Some(slot) = self.slot_of(op).cloned() {
                self.pointers.insert(self.body.result(op), slot);
            }
        }
    }

    /// Promotes one slot at a time, so that the values which are new are that slot's.
    fn promote(&mut self, mut waiting: Vec<Op>, others: &[Op]) {
        let body = self.body;
        let mut copy = self.body.clone();
        let mut pass = Mem2Reg::default();
        // Another slot may hold the address of a chosen one.
        pass.promote(&mut copy, self.function, others);
        loop {
            self.blockers.clear();
            let count = waiting.len();
            waiting.retain(|&slot| {
                let first_new = copy.value_count();
                let name = &self.pointers[&body.result(slot)];
                let refused = pass.promote(&mut copy, self.function, &[slot]).refused;
                let has_new =
                    |values: &[Value]| values.iter().any(|value| value.index() >= first_new);
                for op in body.walk(self.function) {
                    let blocks = body
                        .regions(op)
                        .iter()
                        .flat_map(|&region| body.blocks(region));
                    let starts = blocks
                        .filter(|&block| has_new(copy.args(block)))
                        .filter_map(|block| body.first_op(block));
                    for start in
                        starts.chain(body.next_op(op).filter(|_| has_new(copy.results(op))))
                    {
                        self.merges.entry(start).or_default().push(name.clone());
                    }
                }
                self.blockers.extend(refused.iter().map(|refusal| {
                    (
                        refusal.blocker,
                        format!("keeps {name} [{}]", refusal.cause.name()),
                    )
                }));
                !refused.is_empty()
            });
            if waiting.len() == count {
                return;
            }
        }
    }

    /// What an op does to a chosen slot, if anything.
    fn action(&self, op: Op) -> Option<String> {
        let body = self.body;
        if let Some(blocks) = self.blockers.get(&op) {
            return Some(blocks.clone());
        } else if let Some(slot) = self
            .slot_of(op)
            .is_none()
            .then(|| self.pointers.get(body.results(op).first()?))
            .flatten()
        {
            return Some(format!("allocate {slot}"));
        }
        let slot_in = |group| {
            body.operands_at(op, group)
                .iter()
                .find_map(|value| self.pointers.get(value))
        };
        let effects = body
            .decl(op)
            .iter()
            .flat_map(|decl| &decl.effects)
            .filter_map(|effect| match (effect.kind, effect.on?) {
                (EffectKind::Reads, Part::Operand(group)) => Some(("load", group)),
                (EffectKind::Writes, Part::Operand(group)) => Some(("store", group)),
                _ => None,
            })
            .collect::<Vec<_>>();
        let by_role = match body.role(op) {
            Some(RoleKind::Loads(address)) => Some(("load", address.pointer)),
            Some(RoleKind::Stores { to, .. }) => Some(("store", to.pointer)),
            _ => None,
        };
        let access = by_role
            .into_iter()
            .chain(effects)
            .find_map(|(verb, group)| Some(format!("{verb} {}", slot_in(group)?)));
        access.or_else(|| {
            Some(format!(
                "use {}",
                self.slot_of(op).filter(|_| !self.derives_pointer(op))?
            ))
        })
    }

    /// Writes it in the language DOT.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let body = self.body;
        writeln!(out, "digraph {{\n  node [shape=box, fontname=monospace];")?;
        let blocks = body
            .walk(self.function)
            .flat_map(|op| body.regions(op))
            .flat_map(|&region| body.blocks(region));
        let blocks: Vec<(Block, Vec<Op>)> = blocks
            .map(|block| (block, body.ops(block).collect()))
            .collect();
        let nodes = blocks.iter().flat_map(|(block, ops)| {
            ops.split_inclusive(|&op| !body.regions(op).is_empty())
                .map(|ops| (*block, ops))
        });
        let numbers: HashMap<Op, usize> = nodes.clone().map(|(_, ops)| ops[0]).zip(0..).collect();
        for (number, (block, ops)) in nodes.enumerate() {
            writeln!(out, "  n{number} [{}];", self.attributes(ops))?;
            for next in self.successors(block, ops[ops.len() - 1]) {
                writeln!(out, "  n{number} -> n{};", numbers[&next])?;
            }
        }
        writeln!(out, "}}")
    }

    /// The label and the colour of a node.
    fn attributes(&self, ops: &[Op]) -> String {
        let first = ops[0];
        let last = ops[ops.len() - 1];
        let merges = self.merges.get(&first).map_or(&[][..], Vec::as_slice);
        let mut lines: Vec<String> = merges.iter().map(|slot| format!("merge {slot}")).collect();
        for &op in ops {
            let offset = self.body.location(op).offset;
            let action = self.action(op);
            let line = self.listing.line_and_column(offset).0;
            lines.extend(
                action
                    .or_else(|| (op == last).then(|| self.body.op_name(op).to_owned()))
                    .map(|action| format!("{line}: {action}")),
            );
        }
        let label: String = lines.iter().map(|line| escape(line) + "\\l").collect();
        let fill = match () {
            () if ops.iter().any(|op| self.blockers.contains_key(op)) => {
                ", style=filled, fillcolor=mistyrose"
            }
            () if !merges.is_empty() => ", style=filled, fillcolor=lightyellow",
            () => "",
        };
        format!("label=\"{label}\"{fill}")
    }

    /// The first ops of the nodes that can follow the one that ends with `last`.
    fn successors(&self, block: Block, last: Op) -> Vec<Op> {
        let body = self.body;
        let start = |region: &Region| body.first_op(body.entry(*region)?);
        let mut next: Vec<Op> = body
            .edges(last)
            .iter()
            .filter_map(|edge| body.first_op(edge.target))
            .collect();
        if !body.regions(last).is_empty() {
            let regions = body.regions(last);
            let (entered, may_skip) = match body.role(last) {
                Some(RoleKind::While { .. }) => (&regions[..1], false),
                Some(RoleKind::Choice { .. }) => (
                    regions,
                    regions.iter().any(|region| start(region).is_none()),
                ),
                _ => (regions, true),
            };
            next.extend(
                entered
                    .iter()
                    .filter_map(start)
                    .chain(body.next_op(last).filter(|_| may_skip)),
            );
        }
        let is_exit = body.next_op(last).is_none() && body.edges(last).is_empty();
        if let Some(owner) = body
            .block_owner(block)
            .filter(|&owner| is_exit && owner != self.function)
        {
            let regions = body.regions(owner);
            let (again, may_end) = match body.role(owner) {
                Some(RoleKind::Choice { .. }) => (&[][..], true),
                Some(RoleKind::While { .. }) if body.region_of(block) == Some(regions[0]) => {
                    (&regions[1..], true)
                }
                Some(RoleKind::While { .. }) => (&regions[..1], false),
                _ => (regions, true),
            };
            next.extend(
                again
                    .iter()
                    .filter_map(start)
                    .chain(body.next_op(owner).filter(|_| may_end)),
            );
        }
        next
    }
}

/// Text inside a quoted label, where Graphviz also reads `&name;`.
fn escape(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
