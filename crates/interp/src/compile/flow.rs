//! Jumps, regions, loops and calls, and the func, cf and ub ops that are nothing else.

use inreg_dialects::{cf, func, ub};
use inreg_ir::{Attr, AttrKind, Block, Edge, Op, Region, Traits, Type, Value};
use rustc_hash::FxHashSet;

use super::constants::Elements;
use super::{Compiler, Val};
use crate::cell::{Cell, low_bits, sign_extend};
use crate::code::{Action, Call, Callee, Function, Switch};
use crate::layout::Scalar;
use crate::number::int::{IntOp, Relation, Sign};
use crate::program::Symbol;
use crate::stop::{Cause, Fault, Result};
use crate::trace::{Operand, Probe};

/// A place in the code that may not be known yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(usize);

/// What the terminators that leave a region do with their operands.
pub(super) enum Exit<'a> {
    Return,
    Yield { targets: &'a [Val], next: Label },
}

/// The bounds of a counted loop, which runs while its variable is below `upper`.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) lower: Val,
    pub(super) upper: Val,
    pub(super) step: Val,
    pub(super) sign: Sign,
}

#[derive(PartialEq, Eq)]
enum Turn {
    First,
    Next,
}

impl Compiler<'_> {
    pub(super) fn flow(&mut self, op: Op) -> Result {
        match self.body.kind(op) {
            cf::BR => self.follow(self.body.edges(op)[0])?,
            cf::COND_BR => {
                self.conditional_branch(op, cf::CondBrOp::new(self.body, op).condition())?
            }
            cf::SWITCH => {
                let switch = cf::SwitchOp::new(self.body, op);
                self.switch_to_edges(op, switch.flag(), switch.case_values())?;
            }
            cf::ASSERT => {
                let assertion = cf::AssertOp::new(self.body, op);
                let condition = self.val(assertion.arg())?.reg;
                let text = self.cx.bytes(assertion.msg());
                let failure = Fault::new(
                    Cause::Abort,
                    format!("assertion failed: {}", String::from_utf8_lossy(text)),
                );
                self.step(move |cells, world| {
                    match world.settle(cells[condition], "assertion of")? {
                        0 => Err(failure.clone()),
                        _ => Ok(()),
                    }
                });
            }
            func::CALL => {
                let callee = self.symbol(op, func::CallOp::CALLEE)?;
                let arguments = self.operands(op)?;
                self.call(op, Callee::Direct(callee), &arguments, None)?;
            }
            func::CALL_INDIRECT => {
                let operands = self.operands(op)?;
                self.call(op, Callee::Indirect(operands[0].reg), &operands[1..], None)?;
            }
            func::CONSTANT => self.address(op, func::ConstantOp::VALUE)?,
            ub::UNREACHABLE => self.unreachable(),
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }

    pub(super) fn unreachable(&mut self) {
        self.fail(Fault::undefined("'unreachable' is reached"));
    }

    pub(super) fn symbol(&self, op: Op, attr: &str) -> Result<Symbol> {
        self.program.resolve(self.owner, self.body.attr(op, attr))
    }

    /// An op whose result starts with the address of the symbol in `attr`.
    pub(super) fn address(&mut self, op: Op, attr: &str) -> Result {
        let action = Action::Address {
            target: self.result(op)?.reg,
            symbol: self.symbol(op, attr)?,
        };
        self.emit(action);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        op: Op,
        callee: Callee,
        arguments: &[Val],
        unwind: Option<Label>,
    ) -> Result {
        match callee {
            Callee::Direct(symbol) if self.body.entry_of(self.program.op(symbol), 0).is_some() => {}
            Callee::Direct(_) => self.probe_uses(arguments),
            Callee::Indirect(reg) => {
                let scalar = Scalar::Pointer(self.program.pointer_bits());
                self.probe(|_| Some(Probe::Use(Operand { reg, scalar })));
            }
        }
        let arguments = self.places(arguments)?;
        let results = self.results(op)?;
        self.charge(arguments.iter().map(|argument| argument.layout.cells).sum());
        let call = Call {
            op,
            callee,
            arguments,
            results: self.places(&results)?,
            unwind: unwind.map(|label| label.0),
        };
        self.emit(Action::Call(Box::new(call)));
        Ok(())
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    /// Puts a label at the end of the code, and drops a jump there that would only lead to it.
    pub(super) fn bind(&mut self, label: Label) {
        let code = &mut self.function.code;
        if self.last_bound < code.len() {
            code.pop_if(|last| matches!(last.action, Action::Jump(target) if target == label.0));
        }
        (self.labels[label.0], self.last_bound) = (code.len(), code.len());
    }

    pub(super) fn jump(&mut self, target: Label) {
        self.emit(Action::Jump(target.0));
    }

    pub(super) fn branch(&mut self, condition: Val, taken: Label, otherwise: Label) {
        self.probe(|fork| {
            Some(Probe::Branch {
                fork,
                value: condition.reg,
                cases: [0].into(),
            })
        });
        self.emit(Action::Branch {
            condition: condition.reg,
            taken: taken.0,
            otherwise: otherwise.0,
        });
    }

    /// Goes on with the next instruction if a condition holds, and at `otherwise` if not.
    pub(super) fn require(&mut self, condition: Val, otherwise: Label) {
        let next = self.label();
        self.branch(condition, next, otherwise);
        self.bind(next);
    }

    /// Turns the labels in the code into positions.
    pub(super) fn finish(mut self) -> Function {
        self.unreachable();
        let place = |label: &mut usize| *label = self.labels[*label];
        for instruction in &mut self.function.code {
            match &mut instruction.action {
                Action::Jump(target) => place(target),
                Action::Branch {
                    taken, otherwise, ..
                } => [taken, otherwise].into_iter().for_each(place),
                Action::Switch(switch) => {
                    switch
                        .cases
                        .iter_mut()
                        .map(|case| &mut case.1)
                        .chain([&mut switch.default])
                        .for_each(place);
                }
                Action::Call(call) => call.unwind.iter_mut().for_each(place),
                _ => {}
            }
        }
        self.function
    }

    /// Compiles the blocks of a region, the first at the end of the code.
    pub(super) fn region(&mut self, region: Region, exit: &Exit<'_>) {
        for block in self.body.blocks(region) {
            let label = self.block_label(block);
            self.bind(label);
            let Some(last) = self.block_up_to_last(block) else {
                continue;
            };
            self.guarded(last, |this| match exit {
                _ if !this.body.has(last, Traits::YIELDS) => this.op(last),
                Exit::Return => this
                    .operands(last)
                    .and_then(|values| this.return_with(&values)),
                &Exit::Yield { targets, next } => {
                    this.assign_operands(targets, last)?;
                    this.jump(next);
                    Ok(())
                }
            });
        }
    }

    /// Compiles a region whose results go to `targets`, and goes on after it.
    pub(super) fn inline(&mut self, region: Region, targets: &[Val]) {
        let next = self.label();
        self.region(region, &Exit::Yield { targets, next });
        self.bind(next);
    }

    /// Compiles a block but for its last op, which it returns.
    pub(super) fn block_up_to_last(&mut self, block: Block) -> Option<Op> {
        self.probe_block(block);
        let last = self.body.last_op(block);
        for op in self.body.ops(block).filter(|&op| Some(op) != last) {
            self.guarded(op, |this| this.op(op));
        }
        last
    }

    /// The one block of a region of `op`, with its arguments.
    pub(super) fn entry(&mut self, op: Op, region: usize) -> Result<(Block, Vec<Val>)> {
        let block = self
            .body
            .entry_of(op, region)
            .ok_or_else(|| self.unsupported(op))?;
        Ok((block, self.arguments(block)?))
    }

    /// Compiles a block that its parent expects to end with a certain op, and returns that op's
    /// operands.
    pub(super) fn straight(&mut self, block: Block) -> Result<Vec<Val>> {
        match self.block_up_to_last(block) {
            Some(last)
                if self.body.decl(last).is_some() && self.body.kind(last) != ub::UNREACHABLE =>
            {
                self.operands(last)
            }
            _ => Err(Fault::unsupported("a region that ends in this way")),
        }
    }

    pub(super) fn return_with(&mut self, values: &[Val]) -> Result {
        let values = self.end_tensors(values)?;
        let places = self.places(&values)?;
        self.emit(Action::Return(places.into()));
        Ok(())
    }

    pub(super) fn assign_operands(&mut self, targets: &[Val], op: Op) -> Result {
        let sources = self.operands(op)?;
        self.assign(targets, &sources)
    }

    /// Copies all sources to their targets at once.
    pub(super) fn assign(&mut self, targets: &[Val], sources: &[Val]) -> Result {
        if !targets
            .iter()
            .map(|target| target.cells)
            .eq(sources.iter().map(|source| source.cells))
        {
            return Err(Fault::unsupported(
                "an op that passes other values than are expected of it",
            ));
        }
        let mut overwritten = FxHashSet::default();
        let mut moves = Vec::new();
        for (&target, &source) in targets
            .iter()
            .zip(sources)
            .filter(|(to, from)| to.reg != from.reg && to.cells > 0)
        {
            moves.push((
                target,
                if overwritten.contains(&source.reg) {
                    self.copied(source)?
                } else {
                    source
                },
            ));
            overwritten.insert(target.reg);
        }
        moves
            .into_iter()
            .for_each(|(target, source)| self.copy(target, source));
        Ok(())
    }

    fn block_label(&mut self, block: Block) -> Label {
        let label = self
            .blocks
            .get(&block)
            .copied()
            .unwrap_or_else(|| self.label());
        *self.blocks.entry(block).or_insert(label)
    }

    /// Passes an edge's values and jumps to its target.
    pub(super) fn follow(&mut self, edge: Edge) -> Result {
        let sources = self.vals(self.body.edge_args(edge))?;
        let targets = self.arguments(edge.target)?;
        self.assign(&targets, &sources)?;
        let target = self.block_label(edge.target);
        self.jump(target);
        Ok(())
    }

    /// Lets `choose` emit a jump to one label for each edge of `op`, and makes each label follow
    /// its edge.
    pub(super) fn with_edges(
        &mut self,
        op: Op,
        choose: impl FnOnce(&mut Self, &[Label]) -> Result,
    ) -> Result {
        let body = self.body;
        let edges = self.body.edges(op);
        let is_bare = |edge: Edge| body.edge_args(edge).is_empty();
        let labels = Vec::from_iter(edges.iter().map(|&edge| {
            if is_bare(edge) {
                self.block_label(edge.target)
            } else {
                self.label()
            }
        }));
        choose(self, &labels)?;
        edges
            .iter()
            .zip(labels)
            .filter(|(edge, _)| !is_bare(**edge))
            .try_for_each(|(&edge, label)| {
                self.bind(label);
                self.follow(edge)
            })
    }

    pub(super) fn conditional_branch(&mut self, op: Op, condition: Value) -> Result {
        let condition = self.val(condition)?;
        self.with_edges(op, |this, labels| {
            this.branch(condition, labels[0], labels[1]);
            Ok(())
        })
    }

    pub(super) fn switch_to_edges(&mut self, op: Op, value: Value, cases: Option<Attr>) -> Result {
        let value = self.val(value)?;
        if cases.is_some_and(|cases| !matches!(self.cx.attr(cases), AttrKind::Dense { .. })) {
            return Err(self.unsupported(op));
        }
        let cases = cases.and_then(|cases| Elements::of(self.cx, cases));
        self.with_edges(op, |this, labels| {
            let case = |index: usize| {
                cases
                    .iter()
                    .flat_map(move |cases| cases.cells(index * value.cells, value.cells))
            };
            let cases = labels[1..]
                .iter()
                .enumerate()
                .map(|(index, &label)| (case(index).collect(), label));
            this.switch(value, cases.collect(), labels[0])
        })
    }

    /// Jumps to the first case that equals an integer.
    pub(super) fn switch(
        &mut self,
        value: Val,
        cases: Vec<(Vec<Cell>, Label)>,
        default: Label,
    ) -> Result {
        if value.cells == 1 {
            let bits = |case: &[Cell]| {
                case.first()
                    .map_or(0, |cell| cell.bits & low_bits(value.width()))
            };
            let mut cases = Vec::from_iter(cases.iter().map(|(case, label)| (bits(case), label.0)));
            cases.sort_by_key(|case| case.0);
            cases.dedup_by_key(|case| case.0);
            self.probe(|fork| {
                let cases = cases.iter().map(|case| case.0).collect();
                Some(Probe::Branch {
                    fork,
                    value: value.reg,
                    cases,
                })
            });
            self.emit(Action::Switch(Box::new(Switch {
                value: value.reg,
                cases,
                default: default.0,
            })));
            return Ok(());
        }
        for (case, label) in cases {
            let case = self.constant(value.ty, case)?;
            let differs =
                self.int_value(IntOp::Compare(Relation::NE, Sign::Unsigned), value, case)?;
            self.require(differs, label);
        }
        self.jump(default);
        Ok(())
    }

    /// Runs `body` for every combination of values of the variables, the last changing fastest.
    pub(super) fn loops(
        &mut self,
        variables: &[Val],
        bounds: &[Bounds],
        body: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let more = self.temporary(Type::I1)?;
        let mut open = Vec::new();
        for (&variable, &bounds) in variables.iter().zip(bounds) {
            if variable.cells != 1 {
                return Err(Fault::unsupported(
                    "a loop whose variable is wider than 64 bits",
                ));
            }
            let start = self.label();
            let done = self.label();
            self.advance(variable, bounds, more, Turn::First);
            self.branch(more, start, done);
            self.bind(start);
            open.push((variable, bounds, start, done));
        }
        body(self)?;
        for (variable, bounds, start, done) in open.into_iter().rev() {
            self.advance(variable, bounds, more, Turn::Next);
            self.branch(more, start, done);
            self.bind(done);
        }
        Ok(())
    }

    /// Gives a loop's variable its first or next value, and says whether that is in range. It never
    /// wraps.
    fn advance(
        &mut self,
        variable: Val,
        Bounds {
            lower,
            upper,
            step,
            sign,
        }: Bounds,
        more: Val,
        turn: Turn,
    ) {
        let width = variable.width();
        let number = move |cell: Cell| match sign {
            Sign::Signed => i128::from(sign_extend(cell.bits, width)),
            Sign::Unsigned => i128::from(cell.bits),
        };
        let set = move |cells: &mut [Cell], value: i128| {
            cells[more.reg] = Cell::new((value < number(cells[upper.reg])).into());
            cells[variable.reg] = Cell::new(value as u64 & low_bits(width));
            Ok(())
        };
        if turn == Turn::Next {
            return self.step(move |cells, _| {
                set(cells, number(cells[variable.reg]) + number(cells[step.reg]))
            });
        }
        self.step(move |cells, world| {
            for bound in [lower, upper, step] {
                world.settle(cells[bound.reg], "a loop's bound or step is")?;
            }
            match number(cells[step.reg]) {
                1.. => set(cells, number(cells[lower.reg])),
                step => Err(Fault::undefined(format!(
                    "a loop's step is {step}, and must be positive"
                ))),
            }
        });
    }
}
