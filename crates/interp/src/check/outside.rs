//! The functions that a module declares and nothing defines, as the checker plays them.
//!
//! Such a function sees its arguments, the pointers that earlier calls were given, the caller's
//! buffers and the public globals, and in every other run it changes them. Its attributes limit
//! both. The second version of a program gets the same results and the same changes as the first
//! did.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use fastrand::Rng;
use inreg_dialects::llvm::attrs::MemoryEffectsAttr;
use inreg_dialects::llvm::names;
use inreg_dialects::llvm::{self, ModRef};
use inreg_ir::Op;
use rustc_hash::FxHasher;

use super::inputs::Generator;
use super::snapshot::{Snapshot, SnapshotBuilder, Target};
use crate::cell::Cell;
use crate::code::{Call, Datum};
use crate::layout::Layout;
use crate::machine::{Environment, Machine};
use crate::memory::Origin;
use crate::program::{Program, Symbol};
use crate::stop::Result;

/// How many bytes after a pointer a call changes, in most runs and in the others.
const CHANGED_BYTES: [u64; 2] = [256, 4096];

/// An allocation that outlives the function which is checked, or that has escaped from it.
#[derive(Clone)]
pub(super) struct Anchor {
    pub(super) name: String,
    pub(super) pointer: Cell,
    pub(super) element: Option<Rc<Layout>>,
}

/// A call that was made.
pub(super) struct Event {
    pub(super) callee: String,
    pub(super) arguments: usize,
    /// The number of bytes that were printed before it.
    pub(super) printed: u64,
    /// The arguments, and then the anchors.
    pub(super) snapshot: Snapshot,
    /// The pointers that it loaded: after which pointer, and how far. They are numbered after those
    /// of the roots.
    loads: Vec<(usize, u64)>,
    /// The bytes that it wrote: after which pointer, how far, and what.
    changes: Vec<(usize, u64, u8)>,
}

impl Event {
    pub(super) fn show(&self) -> String {
        let arguments = Vec::from_iter(
            self.snapshot.roots[..self.arguments]
                .iter()
                .map(|root| &*root.text),
        );
        format!("calls @{}({})", self.callee, arguments.join("; "))
    }
}

pub(super) struct Outside<'a> {
    seed: u64,
    /// The calls of the first version, when the second runs.
    script: Option<&'a [Event]>,
    pub(super) anchors: Vec<Anchor>,
    pub(super) events: Vec<Event>,
    /// The number of the next buffer that a call returns.
    next_buffer: usize,
}

/// What a call may do to one kind of memory.
#[derive(Clone, Copy)]
struct Allowed {
    reads: bool,
    writes: bool,
}

impl Allowed {
    /// What the `memory_effects` of both the call and the callee allow in the memory that `kind`
    /// selects.
    fn by<'m>(
        program: &Program<'m>,
        ops: [Op; 2],
        kind: fn(MemoryEffectsAttr<'m>) -> ModRef,
    ) -> Self {
        let effects = |op| {
            MemoryEffectsAttr::of(
                program.body.cx(),
                program.body.attr(op, llvm::CallOp::MEMORY_EFFECTS)?,
            )
        };
        let all_allow = |own| {
            ops.into_iter()
                .filter_map(effects)
                .all(|effects| [own, ModRef::Readwrite].contains(&kind(effects)))
        };
        Self {
            reads: all_allow(ModRef::Read),
            writes: all_allow(ModRef::Write),
        }
    }
}

/// The loads that lead from the roots to the slots and heap objects that only other objects point
/// to.
fn indirect_pointers(snapshot: &Snapshot) -> Vec<(usize, u64)> {
    let mut seen = vec![false; snapshot.objects.len()];
    let mut waiting = Vec::new();
    let mut loads = Vec::new();
    for (number, root) in snapshot.roots.iter().enumerate() {
        if let Some(&Target::Object { index, offset }) = root.targets.get(&0) {
            seen[index] = true;
            waiting.extend(root.value.layout.scalar().map(|_| (number, index, offset)));
        }
    }
    while let Some((holder, object, start)) = waiting.pop() {
        for (&at, target) in &snapshot.objects[object].targets {
            let &Target::Object { index, offset } = target else {
                continue;
            };
            if matches!(snapshot.objects[index].origin, Origin::Stack | Origin::Heap)
                && !std::mem::replace(&mut seen[index], true)
            {
                waiting.push((snapshot.roots.len() + loads.len(), index, offset));
                loads.push((holder, (at as u64).wrapping_add_signed(-start)));
            }
        }
    }
    loads
}

/// Whether `captures(...)`, if a parameter has it, lets the callee keep a pointer that it can write
/// through later.
fn may_keep_to_write(program: &Program<'_>, op: Op, index: usize) -> bool {
    let captures = program
        .parameter_attr(op, index, names::CAPTURES)
        .and_then(|text| program.body.cx().as_string(text));
    captures.is_none_or(|text| {
        text.split(|byte| b" ,:".contains(byte))
            .any(|word| word == b"provenance")
    })
}

impl<'a> Outside<'a> {
    pub(super) fn new(seed: u64, script: Option<&'a [Event]>, buffers: usize) -> Self {
        Self {
            seed,
            script,
            anchors: Vec::new(),
            events: Vec::new(),
            next_buffer: buffers,
        }
    }

    /// Records a call, and makes its changes.
    fn observe(
        &mut self,
        machine: &mut Machine<'_>,
        callee: Symbol,
        ops: [Op; 2],
        arguments: Vec<Datum>,
    ) -> Result {
        let program = machine.program;
        let has = |index: usize, names: &[&str]| {
            ops.iter().any(|&op| {
                names
                    .iter()
                    .any(|name| program.parameter_attr(op, index, name).is_some())
            })
        };
        let on_arguments = Allowed::by(program, ops, MemoryEffectsAttr::arg_mem);
        let elsewhere = Allowed::by(program, ops, MemoryEffectsAttr::other);
        let reaches_everything = elsewhere.reads && elsewhere.writes;
        let mut builder = SnapshotBuilder::new(program, &machine.world.memory);
        let mut writable = Vec::new();
        let mut escaped = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let is_unread = !on_arguments.reads
                || has(
                    index,
                    &[names::READ_NONE, names::WRITE_ONLY, names::STRUCT_RETURN],
                );
            let pointer = argument
                .cells
                .first()
                .copied()
                .filter(|cell| cell.tag.is_provenance());
            builder.add(
                format!("argument {index}"),
                argument.clone(),
                is_unread && pointer.is_some(),
            );
            writable.push(pointer.filter(|_| {
                on_arguments.writes
                    && !has(
                        index,
                        &[names::READ_NONE, names::READ_ONLY, names::BY_VALUE],
                    )
            }));
            let is_kept = reaches_everything
                && !has(
                    index,
                    &[names::NO_CAPTURE, names::BY_VALUE, names::STRUCT_RETURN],
                )
                && ops.iter().all(|&op| may_keep_to_write(program, op, index));
            escaped.extend(pointer.filter(|_| is_kept).map(|pointer| (index, pointer)));
        }
        for Anchor {
            name,
            pointer,
            element,
        } in self.anchors.iter().filter(|_| reaches_everything)
        {
            builder.anchor(
                name.clone(),
                machine.pointer_datum(*pointer)?,
                element.clone(),
            );
            writable.push(Some(*pointer));
        }
        let snapshot = builder.finish();
        machine
            .world
            .spend(snapshot.size() / 8 + 16 * snapshot.roots.len() as u64)?;
        machine.world.memory.reserve(snapshot.size())?;

        let loads = match self.script {
            Some(script) => script
                .get(self.events.len())
                .map(|event| event.loads.clone())
                .unwrap_or_default(),
            None if reaches_everything => indirect_pointers(&snapshot),
            None => Vec::new(),
        };
        let mut pointers = Vec::from_iter(
            snapshot
                .roots
                .iter()
                .map(|root| root.value.cells.first().copied()),
        );
        for &(holder, offset) in &loads {
            let memory = &machine.world.memory;
            let load = |holder: Cell| {
                memory
                    .word(
                        memory.with_provenance(holder).offset(offset),
                        program.pointer_size(),
                        program.is_big_endian(),
                    )
                    .ok()
            };
            let pointer = pointers
                .get(holder)
                .copied()
                .flatten()
                .and_then(load)
                .map(|word| memory.with_provenance(word));
            pointers.push(pointer);
            writable.push(pointer);
        }
        let changes = match self.script {
            Some(script) => script
                .get(self.events.len())
                .map(|event| event.changes.clone())
                .unwrap_or_default(),
            None => self.choose_changes(machine, &snapshot, &writable),
        };
        for &(root, offset, byte) in &changes {
            // A failure here means that the versions differ, which the comparison of this call will
            // show.
            _ = writable
                .get(root)
                .copied()
                .flatten()
                .map(|pointer| machine.world.memory.write(pointer.offset(offset), &[byte]));
        }
        let number = self.events.len() + 1;
        let callee = program.name(callee).to_owned();
        for (index, pointer) in escaped {
            let is_constant = machine
                .world
                .memory
                .allocation(pointer.tag)
                .is_none_or(|found| matches!(found.origin, Origin::Symbol(_)));
            if !is_constant
                && self
                    .anchors
                    .iter()
                    .all(|anchor| anchor.pointer.tag != pointer.tag)
            {
                self.anchors.push(Anchor {
                    name: format!("argument {index} of call {number}"),
                    pointer,
                    element: None,
                });
            }
        }
        self.events.push(Event {
            callee,
            arguments: arguments.len(),
            printed: machine.world.printed,
            snapshot,
            loads,
            changes,
        });
        Ok(())
    }

    /// Small numbers in every fourth byte or in all, and zeros in unwritten ones.
    /// Pointers stay, so that the run can go on.
    fn choose_changes(
        &self,
        machine: &mut Machine<'_>,
        snapshot: &Snapshot,
        writable: &[Option<Cell>],
    ) -> Vec<(usize, u64, u8)> {
        let mut rng = Rng::with_seed(self.seed ^ self.events.len() as u64);
        let mut changes = Vec::new();
        let memory = &mut machine.world.memory;
        let word = machine.program.pointer_size();
        let is_far = self.seed % 8 == 2;
        let is_dense = self.seed % 8 == 4;
        for (root, pointer) in writable
            .iter()
            .enumerate()
            .filter_map(|(root, pointer)| Some((root, (*pointer)?)))
        {
            let pointers = match snapshot
                .roots
                .get(root)
                .and_then(|root| root.targets.get(&0))
            {
                Some(&Target::Object { index, .. }) => Some(&snapshot.objects[index].targets),
                _ => None,
            };
            let is_typed = snapshot
                .roots
                .get(root)
                .is_none_or(|root| root.value.layout.scalar().is_none());
            let everywhere = is_dense.then(|| rng.u8(..2));
            for offset in 0..CHANGED_BYTES[usize::from(is_far)] {
                let Ok((bytes, at)) = memory.writable(pointer.offset(offset), 1) else {
                    break;
                };
                let is_pointer = pointers.is_some_and(|pointers| {
                    pointers
                        .range(at.saturating_sub(word - 1)..=at)
                        .next()
                        .is_some()
                });
                let is_in_memref = is_pointer || (is_typed && !bytes.tags(at..at + 1).is_empty());
                if let Some(byte) = everywhere.filter(|_| !is_in_memref) {
                    changes.push((root, offset, byte));
                } else if at % 4 == 0 && self.seed.is_multiple_of(2) && !is_in_memref {
                    changes.push((root, offset, rng.u8(..4)));
                } else if bytes.word(at, 1, false).unwritten == 0xFF {
                    changes.push((root, offset, 0));
                }
            }
        }
        changes
    }
}

impl Environment for Outside<'_> {
    fn call(
        &mut self,
        machine: &mut Machine<'_>,
        callee: Symbol,
        call: &Call,
        arguments: Vec<Datum>,
    ) -> Result<Vec<Datum>> {
        let program = machine.program;
        let ops = [call.op, machine.program.op(callee)];
        let mut hasher = FxHasher::default();
        (self.seed, program.name(callee)).hash(&mut hasher);
        // A call that writes nothing may be moved, merged or dropped, so nothing may depend on its
        // turn.
        let writes = [
            MemoryEffectsAttr::other,
            MemoryEffectsAttr::arg_mem,
            MemoryEffectsAttr::inaccessible_mem,
        ]
        .into_iter()
        .any(|kind| Allowed::by(program, ops, kind).writes);
        if writes {
            self.events.len().hash(&mut hasher);
            self.observe(machine, callee, ops, arguments)?;
        } else if call.results.iter().any(|result| {
            result
                .layout
                .scalars()
                .iter()
                .any(|(_, scalar)| matches!(scalar, crate::layout::Scalar::Pointer(_)))
        }) {
            return Err(crate::stop::Fault::unsupported(
                "a function with no body that only reads and returns a pointer",
            ));
        } else {
            for &cell in arguments
                .iter()
                .flat_map(|argument| &argument.cells)
                .filter(|cell| !cell.tag.is_provenance())
            {
                machine
                    .world
                    .settle(cell, "a function with no body is given")?
                    .hash(&mut hasher);
            }
        }
        let mut generator = Generator::new(
            program,
            &mut machine.world.memory,
            hasher.finish(),
            self.next_buffer,
        );
        let results = call
            .results
            .iter()
            .map(|result| generator.value(&result.layout))
            .collect();
        self.next_buffer += generator.buffer_count();
        machine.world.spend(64).and(results)
    }
}
