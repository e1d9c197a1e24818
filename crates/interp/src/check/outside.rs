//! The functions that a module calls and nothing defines, as the checker plays them.
//!
//! Such a function sees its arguments, the pointers that earlier calls were given, the caller's
//! memory and the public globals, and in some runs it changes them. Its [`Effects`] limit both. The
//! second version of a program gets the same results and the same changes as the first did.
//!
//! A call that may write is an [`Event`], which the second version must repeat in its turn. One that
//! only reads is a [`Query`]. It may be moved, merged or dropped, so its results depend on what it
//! sees and on nothing else.

use std::rc::Rc;

use fastrand::Rng;
use inreg_dialects::{llvm, ub};

use super::effects::{Effects, Promiser};
use super::inputs::Generator;
use super::refinement;
use super::snapshot::{Snapshot, SnapshotBuilder, Target};
use crate::cell::Cell;
use crate::choices::{Choice, Site, Space, mix};
use crate::code::{Call, Datum};
use crate::layout::{Form, Layout, Scalar};
use crate::machine::{Environment, Machine, Outsider};
use crate::memory::{Origin, Reach};
use crate::program::Program;
use crate::stop::{Cause, Fault, Result};

/// How many bytes after a pointer a call changes, in most runs and in the others.
const CHANGED_BYTES: [u64; 2] = [256, 4096];
/// The size of the new object that a call returns if its result is `noalias`.
const NEW_OBJECT_SIZE: u64 = 512;

/// An allocation that outlives the function which is checked, or that has escaped from it.
#[derive(Clone)]
pub(super) struct Anchor {
    pub(super) name: String,
    pub(super) pointer: Cell,
    pub(super) element: Option<Rc<Layout>>,
}

/// A call that may write.
pub(super) struct Event {
    /// As a report shows it.
    pub(super) callee: String,
    pub(super) effects: Effects,
    /// The bytes printed, the volatile accesses made and the blocks entered before it.
    pub(super) printed: u64,
    pub(super) volatile: u64,
    pub(super) blocks: usize,
    /// Whether nothing before it depended on unwritten bits.
    pub(super) is_certain: bool,
    /// Whether the program says that it does not return.
    pub(super) is_final: bool,
    /// The arguments, and then the anchors.
    pub(super) snapshot: Snapshot,
    /// The pointers that it loaded. They are numbered after those of the roots.
    loads: Vec<Load>,
    changes: Vec<Change>,
}

/// Where a call finds a pointer: so far after one that it has, or at an address in open memory.
#[derive(Clone, Copy)]
struct Load {
    holder: Option<usize>,
    offset: u64,
}

/// Something that a call writes, so far after one of its pointers.
#[derive(Clone, Copy)]
struct Change {
    holder: u32,
    offset: u16,
    /// A byte, or else a new pointer.
    byte: Option<u8>,
}

impl Event {
    pub(super) fn show(&self) -> String {
        let arguments = &self.snapshot.roots[..self.effects.arguments.len()];
        let arguments = Vec::from_iter(arguments.iter().map(|root| &*root.text));
        format!("calls {}({})", self.callee, arguments.join("; "))
    }
}

/// A call that only reads.
pub(super) struct Query {
    /// A digest of the callee, of the arguments that are numbers, and of the last call that
    /// replaced memory which it sees.
    question: u64,
    /// Decides the results.
    answer: u64,
    snapshot: Snapshot,
}

/// The calls of one run.
#[derive(Default)]
pub(super) struct Calls {
    pub(super) events: Vec<Event>,
    queries: Vec<Query>,
}

pub(super) struct Outside<'a> {
    pub(super) versions: [&'a Program<'a>; 2],
    /// Its low bits say whether and how calls change memory.
    pub(super) seed: u64,
    /// The calls of the first version, when another run is to match it.
    pub(super) script: Option<&'a Calls>,
    /// The run ends with the event of this number.
    pub(super) last_event: Option<usize>,
    pub(super) anchors: Vec<Anchor>,
    pub(super) calls: Calls,
    /// The number of the next buffer that a call returns.
    pub(super) next_buffer: usize,
}

/// The loads that lead from the roots and from open memory to the slots and heap objects that only
/// other objects point to.
fn indirect_pointers(snapshot: &Snapshot) -> Vec<Load> {
    let mut seen = vec![false; snapshot.objects.len()];
    let mut waiting = Vec::new();
    let mut loads = Vec::new();
    for (number, root) in snapshot.roots.iter().enumerate() {
        if let Some(&Target::Object { index, offset }) = root.targets.get(&0) {
            seen[index] = true;
            let targets = &snapshot.objects[index].targets;
            waiting.extend(
                root.value
                    .layout
                    .scalar()
                    .map(|_| (Some(number), targets, offset.wrapping_neg() as u64)),
            );
        }
    }
    waiting.extend(
        snapshot
            .words
            .iter()
            .map(|word| (None, &word.targets, word.patch.site.offset)),
    );
    while let Some((holder, targets, start)) = waiting.pop() {
        for (&at, target) in targets {
            let &Target::Object { index, offset } = target else {
                continue;
            };
            let object = &snapshot.objects[index];
            if matches!(object.origin, Origin::Stack | Origin::Heap)
                && !std::mem::replace(&mut seen[index], true)
            {
                let number = snapshot.roots.len() + loads.len();
                waiting.push((Some(number), &object.targets, offset.wrapping_neg() as u64));
                loads.push(Load {
                    holder,
                    offset: start.wrapping_add(at as u64),
                });
            }
        }
    }
    loads
}

/// The pointer that a value is or starts with, if it leads to any memory.
fn pointer_in(machine: &Machine<'_>, value: &Datum) -> Option<Cell> {
    value.cells.first().copied().filter(|&cell| {
        let is_pointer = matches!(value.layout.form, Form::Scalar(Scalar::Pointer(_)));
        cell.tag.is_provenance() || (is_pointer && machine.world.memory.zone(cell).is_some())
    })
}

/// The open memory that a call reaches, given which arguments it uses so.
fn reach(
    machine: &Machine<'_>,
    arguments: &[Datum],
    is_wide: bool,
    uses: impl Fn(usize) -> bool,
) -> Reach {
    let used = arguments
        .iter()
        .enumerate()
        .filter(|&(index, _)| uses(index));
    let zones =
        used.filter_map(|(_, argument)| machine.world.memory.zone(pointer_in(machine, argument)?));
    Reach {
        is_wide,
        zones: zones.collect(),
    }
}

impl Outside<'_> {
    /// Everything that a call can see. It is paid for in steps and in memory.
    fn look(
        &self,
        machine: &mut Machine<'_>,
        effects: &Effects,
        arguments: &[Datum],
    ) -> Result<Snapshot> {
        let seen = reach(machine, arguments, effects.elsewhere.reads, |index| {
            effects.arguments[index].allowed.reads
        });
        let open = machine.world.memory.open_mut();
        let patches = if effects.writes {
            // Whatever the original changed is compared with what this version really has.
            let original = self
                .script
                .and_then(|it| it.events.get(self.calls.events.len()));
            let words = original.map_or(&[][..], |event| &event.snapshot.words);
            open.observe(&seen, |address| {
                words
                    .binary_search_by_key(&address, |word| word.patch.site.offset)
                    .is_ok()
            })
        } else {
            open.written(&seen)
        };
        let mut builder = SnapshotBuilder::new(machine.program, &machine.world.memory);
        for (index, argument) in arguments.iter().enumerate() {
            let is_hidden = !effects.arguments[index].allowed.reads
                && pointer_in(machine, argument)
                    .is_some_and(|pointer| machine.world.memory.zone(pointer).is_none());
            builder.add(format!("argument {index}"), argument.clone(), is_hidden);
        }
        for anchor in self.anchors.iter().filter(|_| effects.elsewhere.reads) {
            builder.anchor(
                anchor.name.clone(),
                machine.pointer_datum(anchor.pointer)?,
                anchor.element.clone(),
            );
        }
        let snapshot = builder.finish(patches);
        let size = snapshot.size();
        machine
            .world
            .spend(size / 32 + machine.world.memory.open().len() as u64)?;
        machine.world.memory.reserve(size).map(|()| snapshot)
    }

    /// Records a call that may write, and makes its changes.
    fn perform(
        &mut self,
        machine: &mut Machine<'_>,
        callee: String,
        effects: Effects,
        call: &Call,
        arguments: &[Datum],
    ) -> Result {
        let number = self.calls.events.len() + 1;
        let snapshot = self.look(machine, &effects, arguments)?;
        let scripted = self.script.map(|script| script.events.get(number - 1));
        let is_wide = effects.elsewhere.reads && effects.elsewhere.writes;
        let loads = match scripted {
            Some(event) => event.map(|event| event.loads.clone()).unwrap_or_default(),
            None if is_wide => indirect_pointers(&snapshot),
            None => Vec::new(),
        };
        let holders = writable_pointers(machine, &snapshot, &effects, &loads);
        let changes = match scripted {
            Some(event) => event.map(|event| event.changes.clone()).unwrap_or_default(),
            None => self.choose_changes(machine, &snapshot, &holders),
        };
        machine.world.spend(changes.len() as u64 / 2)?;
        machine
            .world
            .memory
            .reserve(size_of_val(&changes[..]) as u64)?;
        for change in &changes {
            let holder = holders.get(change.holder as usize).copied().flatten();
            let target = holder.map(|holder| holder.offset(change.offset.into()));
            // A failure means that the versions differ, which the comparison of this call will show.
            _ = target.map(|target| match change.byte {
                Some(byte) => machine.world.memory.write(target, &[byte]),
                None => {
                    let zones = machine.world.memory.open().choices.zones;
                    let bits = zones.shared(mix((number, change.holder, change.offset)));
                    crate::library::write_pointer(machine, target, Cell::new(bits))
                }
            });
        }
        if self.replaces_open_memory(number) {
            let written = reach(machine, arguments, effects.elsewhere.writes, |index| {
                effects.arguments[index].allowed.writes
            });
            machine
                .world
                .memory
                .open_mut()
                .replace(&written, number as u32);
        }
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(pointer) =
                pointer_in(machine, argument).filter(|_| effects.arguments[index].keeps)
            {
                self.keep(
                    machine,
                    pointer,
                    format!("argument {index} of call {number}"),
                );
            }
        }
        let body = machine.program.body;
        let world = &machine.world;
        let is_final = body
            .next_op(call.op)
            .is_some_and(|next| matches!(body.kind(next), llvm::UNREACHABLE | ub::UNREACHABLE));
        self.calls.events.push(Event {
            callee,
            effects,
            printed: world.printed,
            volatile: world.volatile.as_ref().map_or(0, |log| log.count),
            blocks: world.trace.as_ref().map_or(0, |trace| trace.blocks.len()),
            is_certain: world.first_choice.is_none(),
            is_final,
            snapshot,
            loads,
            changes,
        });
        match self.last_event {
            Some(last) if last == number => {
                Err(Fault::new(Cause::Abort, "the call does not return"))
            }
            _ if is_final => Err(Fault::new(Cause::Abort, "the call does not return")),
            _ => Ok(()),
        }
    }

    /// In a quarter of the runs all calls do, and in another quarter some.
    fn replaces_open_memory(&self, call: usize) -> bool {
        self.seed.is_multiple_of(4)
            || (self.seed % 4 == 2 && mix((self.seed, call)).is_multiple_of(4))
    }

    /// Lets later calls reach what a pointer leads to.
    fn keep(&mut self, machine: &mut Machine<'_>, pointer: Cell, name: String) {
        let memory = &mut machine.world.memory;
        if let Some(zone) = memory.zone(pointer) {
            return memory.open_mut().publish(zone);
        }
        let is_symbol = memory
            .allocation(pointer.tag)
            .is_none_or(|found| matches!(found.origin, Origin::Symbol(_)));
        if !is_symbol
            && self
                .anchors
                .iter()
                .all(|anchor| anchor.pointer.tag != pointer.tag)
        {
            self.anchors.push(Anchor {
                name,
                pointer,
                element: None,
            });
        }
    }

    /// Small numbers in every fourth byte or in all, and zeros in unwritten ones. In some runs,
    /// stored pointers are replaced too.
    fn choose_changes(
        &self,
        machine: &mut Machine<'_>,
        snapshot: &Snapshot,
        holders: &[Option<Cell>],
    ) -> Vec<Change> {
        let mut rng = Rng::with_seed(self.seed ^ self.calls.events.len() as u64);
        let mut changes = Vec::new();
        let memory = &mut machine.world.memory;
        let word = machine.program.pointer_size();
        let big_endian = machine.program.is_big_endian();
        let is_far = self.seed % 8 == 2;
        let is_dense = self.seed % 8 == 4;
        let replaces_pointers = self.seed % 8 == 6;
        for (holder, pointer) in holders
            .iter()
            .enumerate()
            .filter_map(|(holder, pointer)| Some((holder, (*pointer)?)))
        {
            let is_typed = snapshot
                .roots
                .get(holder)
                .is_some_and(|root| root.value.layout.scalar().is_none());
            let everywhere = is_dense.then(|| rng.u8(..2));
            let mut offset = 0;
            while offset < CHANGED_BYTES[usize::from(is_far)] {
                let target = pointer.offset(offset);
                let Ok((bytes, at)) = memory.writable(target, 1) else {
                    break;
                };
                let is_unwritten = bytes.word(at, 1, false).unwritten == 0xFF;
                let is_in_memref = is_typed && !bytes.tags(at..at + 1).is_empty();
                let stored = (at + word <= bytes.len()).then(|| bytes.word(at, word, big_endian));
                let mut change = |byte| {
                    changes.push(Change {
                        holder: holder as u32,
                        offset: offset as u16,
                        byte,
                    })
                };
                if stored.is_some_and(|stored| memory.with_provenance(stored).tag.is_provenance()) {
                    if replaces_pointers && !is_typed {
                        change(None);
                    }
                    offset += word as u64;
                    continue;
                }
                if everywhere.is_some() && !is_in_memref {
                    change(everywhere);
                } else if at % 4 == 0 && self.seed.is_multiple_of(2) && !is_in_memref {
                    change(Some(rng.u8(..4)));
                } else if is_unwritten {
                    change(Some(0));
                }
                offset += 1;
            }
        }
        changes
    }

    /// What decides the results of a call that only reads.
    fn ask(
        &mut self,
        machine: &mut Machine<'_>,
        callee: &str,
        effects: &Effects,
        arguments: &[Datum],
    ) -> Result<u64> {
        let seen = reach(machine, arguments, effects.elsewhere.reads, |index| {
            effects.arguments[index].allowed.reads
        });
        let mut question = mix((callee, machine.world.memory.open().age(&seen)));
        for &cell in arguments.iter().flat_map(|argument| &argument.cells) {
            if machine.world.memory.zone(cell).is_some()
                || !machine
                    .world
                    .memory
                    .with_provenance(cell)
                    .tag
                    .is_provenance()
            {
                question = mix((
                    question,
                    machine
                        .world
                        .settle(cell, "a function with no body is given")?,
                ));
            }
        }
        let snapshot = self.look(machine, effects, arguments)?;
        let mut answer = mix((question, snapshot.digest(machine.program.pointer_size())));
        let earlier = self.script.unwrap_or(&self.calls).queries.iter();
        let alike = Vec::from_iter(earlier.filter(|query| query.question == question));
        machine.world.spend(alike.len() as u64 / 16)?;
        // What is unwritten in one snapshot may be anything in another that means the same.
        if alike.iter().all(|query| query.answer != answer) {
            let choices = &machine.world.memory.open().choices;
            let means_same = |query: &&&Query| {
                let refines = |first, second| {
                    refinement::compare(machine.program, choices, first, second).is_ok()
                };
                refines(&query.snapshot, &snapshot)
                    && (self.script.is_some() || refines(&snapshot, &query.snapshot))
            };
            answer = alike
                .iter()
                .find(means_same)
                .map_or(answer, |query| query.answer);
            machine
                .world
                .spend(alike.len() as u64 * (1 + snapshot.size() / 256))?;
            self.calls.queries.push(Query {
                question,
                answer,
                snapshot,
            });
        }
        Ok(answer)
    }

    fn results(
        &mut self,
        machine: &mut Machine<'_>,
        call: &Call,
        effects: &Effects,
        key: u64,
    ) -> Result<Vec<Datum>> {
        let mut results = Vec::new();
        let promised = effects.result;
        for (index, result) in call.results.iter().enumerate() {
            let memory = &mut machine.world.memory;
            let mut generator = Generator::new(
                machine.program,
                memory,
                mix((self.seed, key, index)),
                self.next_buffer,
            );
            let cell = match result.layout.form {
                Form::Scalar(Scalar::Pointer(bits)) if promised.is_exclusive => {
                    generator.pointer(NEW_OBJECT_SIZE, promised.align, bits)?
                }
                Form::Scalar(scalar) if scalar.width() <= 64 => {
                    let site = Site::nth(Space::Results { call: key }, index);
                    let chosen = memory.open_mut().choices.choose(site, scalar);
                    let zones = memory.open().choices.zones;
                    let bits = match scalar {
                        Scalar::Pointer(_) if chosen == 0 && promised.is_never_null => {
                            zones.shared(key)
                        }
                        Scalar::Pointer(_) => chosen - chosen % promised.align,
                        _ => promised.within_range(chosen, scalar.width()),
                    };
                    if let Some(trace) = &mut machine.world.trace {
                        let term = trace.input(Choice { site, scalar, bits }, 0);
                        trace.set(result.reg, term);
                    }
                    let cell = Cell::new(bits).truncate(scalar.width());
                    let cell = if let Scalar::Pointer(_) = scalar {
                        memory.with_provenance(cell)
                    } else {
                        cell
                    };
                    results.push(Datum {
                        layout: result.layout.clone(),
                        cells: [cell].into(),
                    });
                    continue;
                }
                _ => {
                    results.push(generator.value(&result.layout)?);
                    self.next_buffer += generator.buffer_count();
                    continue;
                }
            };
            self.next_buffer += generator.buffer_count();
            results.push(Datum {
                layout: result.layout.clone(),
                cells: [cell].into(),
            });
        }
        Ok(results)
    }
}

/// For each root and each load, the pointer if the call may write through it.
fn writable_pointers(
    machine: &mut Machine<'_>,
    snapshot: &Snapshot,
    effects: &Effects,
    loads: &[Load],
) -> Vec<Option<Cell>> {
    let mut pointers = Vec::from_iter(
        snapshot
            .roots
            .iter()
            .map(|root| pointer_in(machine, &root.value)),
    );
    for &Load { holder, offset } in loads {
        let start = holder.map_or(Some(Cell::ZERO), |holder| {
            pointers.get(holder).copied().flatten()
        });
        let loaded = start
            .and_then(|start| crate::library::read_pointer(machine, start.offset(offset)).ok());
        pointers.push(loaded.map(|pointer| machine.world.memory.with_provenance(pointer)));
    }
    for (index, pointer) in pointers.iter_mut().enumerate() {
        let writes = effects
            .arguments
            .get(index)
            .map_or(effects.elsewhere.writes, |argument| argument.allowed.writes);
        *pointer =
            pointer.filter(|&pointer| writes && machine.world.memory.zone(pointer).is_none());
    }
    pointers
}

impl Environment for Outside<'_> {
    fn call(
        &mut self,
        machine: &mut Machine<'_>,
        callee: Outsider,
        call: &Call,
        arguments: Vec<Datum>,
    ) -> Result<Vec<Datum>> {
        let program = machine.program;
        let mut promisers: Vec<Promiser<'_>> = vec![(program, call.op)];
        let name = match callee {
            Outsider::Declared(symbol) => {
                let name = program.name(symbol);
                promisers.extend(
                    self.versions
                        .into_iter()
                        .filter_map(|version| Some((version, version.op(version.named(name)?)))),
                );
                crate::show::show_symbol(name)
            }
            Outsider::At(address) => {
                let place = machine.world.memory.open().choices.zones.show(address);
                format!("the function at {}", place.unwrap_or_default())
            }
        };
        let mut effects = Effects::of(&promisers, arguments.len());
        machine.world.spend(64)?;
        if !effects.writes {
            let key = self.ask(machine, &name, &effects, &arguments)?;
            return self.results(machine, call, &effects, key);
        }
        let scripted = self
            .script
            .and_then(|script| script.events.get(self.calls.events.len()));
        if let Some(event) = scripted.filter(|event| {
            event.callee == name && event.effects.arguments.len() == arguments.len()
        }) {
            effects = event.effects.clone();
        }
        self.perform(machine, name, effects.clone(), call, &arguments)?;
        self.results(machine, call, &effects, self.calls.events.len() as u64)
    }
}
