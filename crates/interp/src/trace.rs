//! What a run did with its inputs, for the checker to choose better ones.
//!
//! The first version of a module is compiled with [`Probe`]s. They note which blocks run, and build
//! a *term* for each value that depends on an input. A term only suggests the next input and never
//! decides a verdict, so it may be imprecise: an op with no probe gives a constant, and a term that
//! no longer has its cell's value is ignored.

use std::rc::Rc;

use inreg_base::Id;
use inreg_ir::{Block, FloatKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cell::{Cell, Tag, low_bits, sign_extend};
use crate::choices::{Choice, Site, Space};
use crate::code::Reg;
use crate::layout::Scalar;
use crate::memory::{Memory, Origin};
use crate::number::float::{self, FloatOp};
use crate::number::int::{Int, IntOp, Promises, Relation, Ring, Sign};

/// How much a program's code reports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Probing {
    Nothing,
    Blocks,
    Values,
}

/// A scalar of at most 64 bits in the frame.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) reg: Reg,
    pub(crate) scalar: Scalar,
}

/// A place in the code where a path is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fork {
    /// The index of the function's op.
    pub(crate) owner: u32,
    pub(crate) pc: u32,
}

/// An instruction that changes nothing but the trace, and takes no step.
pub(crate) enum Probe {
    Block(Block),
    Copy {
        target: Reg,
        source: Reg,
    },
    /// After an op.
    Compute {
        operator: Operator,
        result: Operand,
        operands: [Operand; 2],
        fork: Fork,
    },
    /// After `getelementptr`, with each index and its stride.
    Offset {
        result: Operand,
        base: Operand,
        indices: Box<[(Operand, u64)]>,
    },
    Select {
        fork: Fork,
        result: Reg,
        condition: Reg,
        taken: Reg,
        otherwise: Reg,
    },
    /// Before a branch or a switch. The cases are sorted.
    Branch {
        fork: Fork,
        value: Reg,
        cases: Rc<[u64]>,
    },
    /// Before a use of a pointer, or of a length in bytes.
    Use(Operand),
    /// Before a division.
    Divisor(Reg),
    Loaded(Operand),
    Stored(Operand),
}

/// An index into [`Trace::nodes`]. Zero stands for no term.
pub(crate) type Term = u32;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Constant,
    /// One of [`Trace::inputs`].
    Input,
    Int(IntOp),
    Float(FloatOp),
    CompareFloats(Relation, FloatKind),
    /// To or from a float, from this type.
    Convert(Scalar),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) operator: Operator,
    pub(crate) scalar: Scalar,
    /// Earlier terms. An input has that of its address, if any.
    pub(crate) operands: [Term; 2],
    pub(crate) value: u64,
}

/// A way that a run went at a fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Turn {
    pub(crate) fork: Fork,
    /// The index of the case, or the number of cases for the default.
    pub(crate) way: u32,
    /// Whether the run had entered a block that the second version lacks.
    pub(crate) is_past_change: bool,
}

/// A turn that depended on an input.
#[derive(Clone)]
pub(crate) struct Decision {
    pub(crate) turn: Turn,
    pub(crate) term: Term,
    pub(crate) cases: Rc<[u64]>,
    /// Whether it chose what runs next, and not just a value.
    pub(crate) is_branch: bool,
}

/// A term whose value may be why the run went wrong, and what it should be.
#[derive(Clone, Copy)]
pub(crate) enum Hazard {
    NotAPointer(Term),
    Unlike(Term, u64),
}

/// Beyond this many terms, all values count as constants.
const MAX_NODES: usize = 6000;
/// How often one turn is kept as a decision.
const MAX_REPEATS: u32 = 4;
const KEPT_HAZARDS: usize = 4;
const KEPT_COPIES: usize = 16;
/// A length beyond this is likely to be why a run reaches a limit.
const LARGE: u64 = 2048;

#[derive(Default)]
pub(crate) struct Trace {
    /// The blocks that were entered, in order.
    pub(crate) blocks: Vec<Block>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<(Term, Choice)>,
    pub(crate) decisions: Vec<Decision>,
    /// How often each turn was taken.
    pub(crate) turns: FxHashMap<Turn, u32>,
    /// The last few, oldest first.
    pub(crate) hazards: Vec<Hazard>,
    pub(crate) is_past_change: bool,
    /// Where the cells of the running function start.
    pub(crate) base: usize,
    /// The terms that the next function to be entered starts with.
    pub(crate) parameters: Vec<(Reg, Term)>,
    /// The allocations whose contents the checker may choose.
    pub(crate) spaces: FxHashMap<Tag, Space>,
    subject: u32,
    changed: Rc<FxHashSet<Block>>,
    is_entered: Vec<bool>,
    /// One for each cell of the machine.
    terms: Vec<Term>,
    /// By address.
    stored: FxHashMap<u64, Term>,
    by_site: FxHashMap<Site, Term>,
    /// The target, the source and the size of the last few copies.
    copies: Vec<(u64, Cell, u64)>,
    /// The term of the pointer that was last used.
    address: Term,
    /// The one case of a condition.
    if_false: Rc<[u64]>,
}

/// Which way a value leads at a fork with these cases.
pub(crate) fn way(cases: &[u64], value: u64) -> u32 {
    cases.binary_search(&value).unwrap_or(cases.len()) as u32
}

impl Node {
    /// Its value if its operands have these. Poison counts as zero.
    pub(crate) fn evaluate(&self, nodes: &[Node], [a, b]: [u64; 2]) -> u64 {
        let width = self.scalar.width();
        let bits = match (self.operator, self.scalar) {
            (Operator::Int(op), _) => {
                let from = nodes[self.operands[0] as usize].scalar.width();
                let operands = [a, b].map(|bits| Int::<i128>::new(&[Cell::new(bits)], from));
                op.exact(Promises::empty(), &operands, width)
                    .ok()
                    .flatten()
                    .unwrap_or(0) as u64
            }
            (Operator::Float(op), Scalar::Float(kind)) => {
                op.apply(kind, [a.into(), b.into(), 0]).unwrap_or(0) as u64
            }
            (Operator::CompareFloats(relation, kind), _) => {
                float::compare(kind, a.into(), b.into())
                    .is_some_and(|ordering| relation.holds(ordering))
                    .into()
            }
            (Operator::Convert(from), to) => from_real(to, to_real(from, a)),
            _ => self.value,
        };
        bits & low_bits(width)
    }
}

/// The number that some bits stand for, roughly.
pub(crate) fn to_real(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Float(kind) => kind.decode(bits.into()),
        _ => sign_extend(bits, scalar.width()) as f64,
    }
}

pub(crate) fn from_real(scalar: Scalar, real: f64) -> u64 {
    match scalar {
        Scalar::Float(kind) => float::encode(kind, real) as u64,
        _ => real as i64 as u64 & low_bits(scalar.width()),
    }
}

impl Trace {
    /// `subject` is the index of the op of the function that is checked.
    pub(crate) fn new(subject: u32, changed: Rc<FxHashSet<Block>>) -> Self {
        let mut trace = Self {
            subject,
            changed,
            if_false: [0].into(),
            ..Self::default()
        };
        trace.push(Operator::Constant, Scalar::Int(64), [0, 0], 0);
        trace
    }

    /// Drops what only a run in progress needs.
    pub(crate) fn finish(self) -> Self {
        let Self {
            blocks,
            nodes,
            inputs,
            decisions,
            turns,
            hazards,
            is_past_change,
            ..
        } = self;
        Self {
            blocks,
            nodes,
            inputs,
            decisions,
            turns,
            hazards,
            is_past_change,
            ..Self::default()
        }
    }

    /// Whether no input has a say in the branches that were taken most often.
    pub(crate) fn is_led_by_constants(&self) -> bool {
        let often = self
            .turns
            .values()
            .max()
            .map_or(0, |most| most / 8)
            .max(MAX_REPEATS);
        let is_in_loop =
            |decision: &Decision| decision.is_branch && self.turns[&decision.turn] > often;
        !self.decisions.iter().any(is_in_loop)
    }

    /// Starts a frame.
    pub(crate) fn enter(&mut self, base: usize, size: usize) {
        self.terms.truncate(base);
        self.terms.resize(base + size, 0);
        for (reg, term) in self.parameters.drain(..) {
            self.terms[base + reg] = term;
        }
    }

    /// Copies a term between any two cells of the machine.
    pub(crate) fn pass(&mut self, from: usize, to: usize) {
        self.terms[to] = self.terms[from];
    }

    pub(crate) fn set(&mut self, reg: Reg, term: Term) {
        self.terms[self.base + reg] = term;
    }

    pub(crate) fn copied(&mut self, target: Cell, source: Cell, size: u64) {
        if self.copies.len() == KEPT_COPIES {
            self.copies.remove(0);
        }
        self.copies.push((target.bits, source, size));
    }

    fn push(
        &mut self,
        operator: Operator,
        scalar: Scalar,
        operands: [Term; 2],
        value: u64,
    ) -> Term {
        self.nodes.push(Node {
            operator,
            scalar,
            operands,
            value,
        });
        self.nodes.len() as Term - 1
    }

    fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES
    }

    /// The term of an input that was loaded from the address with the term `address`, if any.
    pub(crate) fn input(&mut self, choice: Choice, address: Term) -> Term {
        let known = self.by_site.get(&choice.site).copied();
        if let Some(term) =
            known.filter(|&term| self.nodes[term as usize].scalar.width() == choice.scalar.width())
        {
            return if self.nodes[term as usize].value == choice.bits {
                term
            } else {
                0
            };
        } else if self.is_full() {
            return 0;
        }
        let term = self.push(Operator::Input, choice.scalar, [address, 0], choice.bits);
        self.inputs.push((term, choice));
        self.by_site.insert(choice.site, term);
        term
    }

    fn term(&self, reg: Reg, cells: &[Cell]) -> Term {
        let term = self.terms[self.base + reg];
        if self.nodes[term as usize].value == cells[reg].bits {
            term
        } else {
            0
        }
    }

    fn term_or_constant(&mut self, operand: Operand, cells: &[Cell]) -> Term {
        match self.term(operand.reg, cells) {
            0 => self.constant(operand.scalar, cells[operand.reg].bits),
            term => term,
        }
    }

    fn constant(&mut self, scalar: Scalar, value: u64) -> Term {
        self.push(Operator::Constant, scalar, [0, 0], value)
    }

    fn apply(&mut self, op: IntOp, scalar: Scalar, operands: [Term; 2]) -> Term {
        let term = self.push(Operator::Int(op), scalar, operands, 0);
        let values = operands.map(|operand| self.nodes[operand as usize].value);
        self.nodes[term as usize].value = self.nodes[term as usize].evaluate(&self.nodes, values);
        term
    }

    fn suspect(&mut self, hazard: Hazard) {
        if self.hazards.len() == KEPT_HAZARDS {
            self.hazards.remove(0);
        }
        self.hazards.push(hazard);
    }

    fn take(&mut self, fork: Fork, term: Term, value: u64, cases: Option<&Rc<[u64]>>) {
        let is_branch = cases.is_some();
        let cases = cases.unwrap_or(&self.if_false);
        let turn = Turn {
            fork,
            way: way(cases, value),
            is_past_change: self.is_past_change,
        };
        let count = self.turns.entry(turn).or_default();
        *count = count.saturating_add(1);
        if term != 0 && *count <= MAX_REPEATS {
            self.decisions.push(Decision {
                turn,
                term,
                cases: cases.clone(),
                is_branch,
            });
        }
    }

    /// `accessed` is the address of the last load or store.
    pub(crate) fn run(&mut self, probe: &Probe, cells: &[Cell], memory: &Memory, accessed: Cell) {
        match *probe {
            Probe::Block(block) => {
                if self.is_entered.len() <= block.index() {
                    self.is_entered.resize(block.index() + 1, false);
                }
                if !std::mem::replace(&mut self.is_entered[block.index()], true) {
                    self.blocks.push(block);
                    self.is_past_change |= self.changed.contains(&block);
                }
            }
            Probe::Copy { target, source } => self.pass(self.base + source, self.base + target),
            Probe::Compute {
                operator,
                result,
                operands,
                fork,
            } => {
                let term = self.compute(operator, result, operands, fork, cells);
                self.set(result.reg, term);
            }
            Probe::Offset {
                result,
                base,
                ref indices,
            } => {
                let term = self.offset(result, base, indices, cells);
                self.set(result.reg, term);
            }
            Probe::Select {
                fork,
                result,
                condition,
                taken,
                otherwise,
            } => {
                let value = cells[condition].bits;
                self.take(fork, self.term(condition, cells), value, None);
                self.set(
                    result,
                    self.term(if value == 0 { otherwise } else { taken }, cells),
                );
            }
            Probe::Branch {
                fork,
                value,
                ref cases,
            } => self.take(
                fork,
                self.term(value, cells),
                cells[value].bits,
                Some(cases),
            ),
            Probe::Use(operand) => self.used(operand, cells, memory),
            Probe::Divisor(reg) => {
                if let (0, term @ 1..) = (cells[reg].bits, self.term(reg, cells)) {
                    self.suspect(Hazard::Unlike(term, 2));
                }
            }
            Probe::Loaded(Operand { reg, scalar }) => {
                let address = std::mem::take(&mut self.address);
                let term = match self.is_full() {
                    true => 0,
                    false => self.loaded(accessed, address, scalar, cells[reg].bits, memory),
                };
                self.set(reg, term);
            }
            Probe::Stored(_) if self.is_full() => {}
            Probe::Stored(Operand { reg, .. }) => match self.term(reg, cells) {
                0 if !self.spaces.contains_key(&accessed.tag) => {
                    _ = self.stored.remove(&accessed.bits)
                }
                term => _ = self.stored.insert(accessed.bits, term),
            },
        }
    }

    fn compute(
        &mut self,
        operator: Operator,
        result: Operand,
        operands: [Operand; 2],
        fork: Fork,
        cells: &[Cell],
    ) -> Term {
        let is_traced = !self.is_full()
            && operands
                .iter()
                .any(|operand| self.term(operand.reg, cells) != 0);
        let terms = if is_traced {
            operands.map(|operand| self.term_or_constant(operand, cells))
        } else {
            [0, 0]
        };
        let [a, b] = operands.map(|operand| cells[operand.reg]);
        // Equal operands are the only ones that tell `<` from `<=`.
        if let Operator::Int(IntOp::Compare(relation, sign)) = operator
            && relation.less != relation.greater
            && fork.owner == self.subject
        {
            let equality = IntOp::Compare(Relation::EQ, sign);
            let term = if is_traced {
                self.apply(equality, result.scalar, terms)
            } else {
                0
            };
            self.take(fork, term, (a.bits == b.bits).into(), None);
        }
        if !is_traced {
            return 0;
        }
        if cells[result.reg].is_poison() && !a.is_poison() && !b.is_poison() {
            let is_shift = matches!(operator, Operator::Int(IntOp::Shl | IntOp::Shr(_)));
            let is_variable =
                |term: Term| !matches!(self.nodes[term as usize].operator, Operator::Constant);
            let second =
                is_variable(terms[1]) && (is_shift || !is_variable(terms[0]) || b.bits > a.bits);
            let is_inexact = matches!(operator, Operator::Int(IntOp::Div(_)));
            self.suspect(Hazard::Unlike(
                terms[usize::from(second)],
                if is_inexact { b.bits } else { 1 },
            ));
        }
        self.push(operator, result.scalar, terms, cells[result.reg].bits)
    }

    fn offset(
        &mut self,
        result: Operand,
        base: Operand,
        indices: &[(Operand, u64)],
        cells: &[Cell],
    ) -> Term {
        const ADD: IntOp = IntOp::Wrapping(Ring::Add);
        let traced = |this: &Self, operand: &Operand| this.term(operand.reg, cells);
        let [moved, start] = [result, base].map(|operand| cells[operand.reg]);
        if moved.is_poison() {
            let index = indices
                .iter()
                .map(|(index, _)| traced(self, index))
                .rfind(|&term| term != 0);
            match (traced(self, &base), index) {
                _ if start.is_poison() => {}
                (base @ 1.., _) if start.tag == Tag::NONE => {
                    self.suspect(Hazard::NotAPointer(base))
                }
                (_, Some(index)) => self.suspect(Hazard::Unlike(index, 1)),
                _ => {}
            }
            return 0;
        }
        let is_constant =
            traced(self, &base) == 0 && indices.iter().all(|(index, _)| traced(self, index) == 0);
        if is_constant || self.is_full() {
            return 0;
        }
        let number = Scalar::Int(result.scalar.width());
        let mut sum = self.term_or_constant(base, cells);
        for &(index, stride) in indices {
            let mut term = traced(self, &index);
            if term != 0 {
                if index.scalar != number {
                    term = self.apply(IntOp::Resize(Sign::Signed), number, [term, term]);
                }
                if stride != 1 {
                    let stride = self.constant(number, stride);
                    term = self.apply(IntOp::Wrapping(Ring::Mul), number, [term, stride]);
                }
                sum = self.apply(ADD, result.scalar, [sum, term]);
            }
        }
        match moved.bits.wrapping_sub(self.nodes[sum as usize].value) & low_bits(number.width()) {
            0 => sum,
            rest => {
                let rest = self.constant(number, rest);
                self.apply(ADD, result.scalar, [sum, rest])
            }
        }
    }

    fn used(&mut self, operand: Operand, cells: &[Cell], memory: &Memory) {
        let cell = cells[operand.reg];
        let term = self.term(operand.reg, cells);
        if let Scalar::Pointer(_) = operand.scalar {
            self.address = term;
        }
        match (
            operand.scalar,
            memory.allocation(memory.with_provenance(cell).tag),
        ) {
            _ if term == 0 => {}
            (Scalar::Pointer(_), None) => self.suspect(Hazard::NotAPointer(term)),
            (Scalar::Pointer(_), Some(found)) => {
                let is_outside = cell.bits.wrapping_sub(found.base) >= found.bytes.len() as u64;
                if is_outside && found.origin != Origin::Open {
                    self.suspect(Hazard::Unlike(term, found.base));
                }
            }
            _ if cell.bits > LARGE => self.suspect(Hazard::Unlike(term, 16)),
            _ => {}
        }
    }

    /// The term of what a load found: what was stored there, or an input, perhaps through copies.
    fn loaded(
        &mut self,
        mut pointer: Cell,
        mut address: Term,
        scalar: Scalar,
        bits: u64,
        memory: &Memory,
    ) -> Term {
        let mut older = self.copies.len();
        loop {
            let stored = self.stored.get(&pointer.bits).copied();
            if let Some(term @ 1..) = stored {
                let node = self.nodes[term as usize];
                if node.scalar.width() >= scalar.width()
                    && node.value & low_bits(scalar.width()) == bits
                {
                    return match node.scalar.width() == scalar.width() {
                        true => term,
                        false => self.apply(IntOp::Resize(Sign::Unsigned), scalar, [term, term]),
                    };
                }
            }
            if memory.zone(pointer).is_some() {
                let open = memory.open();
                let site = open.site(pointer.bits);
                let is_original = older < self.copies.len() || !open.is_written(pointer.bits);
                if is_original && open.choices.known(site, scalar) == Some(bits) {
                    return self.input(Choice { site, scalar, bits }, address);
                }
            }
            let holds =
                |&(target, _, size): &(u64, Cell, u64)| pointer.bits.wrapping_sub(target) < size;
            if let Some(index) = self.copies[..older].iter().rposition(holds) {
                let (target, source, _) = self.copies[index];
                (pointer, address, older) = (source.offset(pointer.bits - target), 0, index);
                continue;
            }
            return match (
                self.spaces.get(&pointer.tag),
                memory.allocation(pointer.tag),
            ) {
                // A pointer that a variable starts with is no number to choose.
                (Some(&space), Some(found))
                    if stored.is_none()
                        && !(matches!(scalar, Scalar::Pointer(_))
                            && bits != 0
                            && memory.zone(Cell::new(bits)).is_none()) =>
                {
                    let site = Site {
                        space,
                        offset: pointer.bits - found.base,
                    };
                    self.input(Choice { site, scalar, bits }, address)
                }
                _ => 0,
            };
        }
    }
}
