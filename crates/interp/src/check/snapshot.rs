//! Some values and all the memory that they reach, at one moment of a run.
//!
//! Two versions of a program put their allocations at different addresses, so a snapshot names the
//! target of each pointer. An integer that is the address of an exposed allocation counts as a
//! pointer, because one version may copy as an integer what the other copies as a pointer. Open
//! memory has the same addresses in both, so a pointer to it needs no target.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::cell::{Cell, Tag};
use crate::choices::mix;
use crate::code::Datum;
use crate::layout::Layout;
use crate::memory::{Bytes, Memory, Origin, Patch, State, Word};
use crate::program::Program;
use crate::show::{show_origin, show_place, show_value};

/// What a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Object {
        index: usize,
        offset: i64,
    },
    /// Memory that has ended, or that the observer promised not to read.
    Hidden,
}

/// A value that is observed.
pub(super) struct Root {
    /// How a report calls it, such as "result 0".
    pub(super) name: String,
    pub(super) value: Datum,
    /// The value as a report shows it. Pointers that only anchor memory have no such text.
    pub(super) text: String,
    /// The targets of its cells that are pointers.
    pub(super) targets: BTreeMap<usize, Target>,
}

pub(super) struct Object {
    pub(super) origin: Origin,
    /// It is the same in both versions for a symbol or an input.
    pub(super) name: String,
    pub(super) is_constant: bool,
    /// The type of its elements, if it is known.
    pub(super) element: Option<Rc<Layout>>,
    pub(super) bytes: Bytes,
    /// The targets of the pointers in it, by offset.
    pub(super) targets: BTreeMap<usize, Target>,
}

/// Eight bytes of open memory that the program wrote to.
pub(super) struct OpenWord {
    pub(super) patch: Patch,
    /// The targets of the pointers in it to other memory, by offset.
    pub(super) targets: BTreeMap<usize, Target>,
}

/// The bytes of a word, with zeros where it has none.
pub(super) fn bytes_of(word: Word) -> Bytes {
    let mut bytes = Bytes::default();
    bytes.reset(word.len(), 0);
    for (at, byte) in word.into_iter().enumerate() {
        bytes.set_word(at, 1, false, byte.map_or(Cell::ZERO, |byte| byte.cell()));
    }
    bytes
}

#[derive(Default)]
pub(super) struct Snapshot {
    /// In the order of their addresses.
    pub(super) words: Vec<OpenWord>,
    /// The zones of open memory that were freed.
    pub(super) freed: Vec<u64>,
    pub(super) roots: Vec<Root>,
    pub(super) objects: Vec<Object>,
}

/// Takes a [`Snapshot`].
pub(super) struct SnapshotBuilder<'a> {
    program: &'a Program<'a>,
    memory: &'a Memory,
    snapshot: Snapshot,
    indices: FxHashMap<Tag, usize>,
}

impl<'a> SnapshotBuilder<'a> {
    pub(super) fn new(program: &'a Program<'a>, memory: &'a Memory) -> Self {
        Self {
            program,
            memory,
            snapshot: Snapshot::default(),
            indices: FxHashMap::default(),
        }
    }

    /// Adds a value, and what it points to unless that is hidden.
    pub(super) fn add(&mut self, name: String, value: Datum, hides_targets: bool) {
        let target = |(index, &cell)| {
            Some((
                index,
                if hides_targets {
                    Target::Hidden
                } else {
                    self.target(cell)?
                },
            ))
        };
        let targets: BTreeMap<_, _> = value.cells.iter().enumerate().filter_map(target).collect();
        let cx = self.program.body.cx();
        if let (Some(element), Some(&Target::Object { index, offset: 0 })) =
            (cx.ty(value.layout.ty).element(), targets.get(&0))
        {
            self.describe(
                index,
                self.program
                    .layouts
                    .of(element)
                    .ok()
                    .filter(|_| value.layout.scalar().is_none()),
            );
        }
        let text = show_value(self.program, self.memory, &value);
        self.snapshot.roots.push(Root {
            name,
            value,
            text,
            targets,
        });
    }

    /// Adds an allocation, given a pointer to its start.
    pub(super) fn anchor(&mut self, name: String, pointer: Datum, element: Option<Rc<Layout>>) {
        let target = self.target(pointer.cells[0]).unwrap_or(Target::Hidden);
        if let Target::Object { index, .. } = target {
            self.describe(index, element);
        }
        self.snapshot.roots.push(Root {
            name,
            value: pointer,
            text: String::new(),
            targets: [(0, target)].into(),
        });
    }

    fn describe(&mut self, index: usize, element: Option<Rc<Layout>>) {
        let known = &mut self.snapshot.objects[index].element;
        *known = known
            .take()
            .or(element.filter(|element| element.scalar().is_some() && element.stride > 0));
    }

    fn target(&mut self, cell: Cell) -> Option<Target> {
        let pointer = Some(self.memory.with_provenance(cell))
            .filter(|pointer| pointer.tag.is_provenance() && pointer.unwritten == 0)?;
        if self
            .memory
            .allocation(pointer.tag)
            .is_some_and(|found| found.origin == Origin::Open)
        {
            return None;
        }
        let Some(found) = self
            .memory
            .allocation(pointer.tag)
            .filter(|found| !matches!(found.state, State::Dead | State::Dormant))
        else {
            return Some(Target::Hidden);
        };
        // Bytes that share a provenance but are nowhere near it are pieces of several pointers.
        let offset = i32::try_from(pointer.bits.wrapping_sub(found.base) as i64)
            .ok()?
            .into();
        let objects = &mut self.snapshot.objects;
        let index = *self.indices.entry(pointer.tag).or_insert_with(|| {
            let name = show_origin(self.program, found.origin);
            let is_constant = found.state == State::Constant;
            objects.push(Object {
                origin: found.origin,
                name,
                is_constant,
                element: None,
                bytes: found.bytes.clone(),
                targets: BTreeMap::new(),
            });
            objects.len() - 1
        });
        Some(Target::Object { index, offset })
    }

    fn targets_in(&mut self, bytes: &Bytes) -> BTreeMap<usize, Target> {
        let size = self.program.pointer_size();
        let big_endian = self.program.is_big_endian();
        let mut targets = BTreeMap::new();
        let mut at = 0;
        let may_have_pointers = self.memory.has_exposed() || !bytes.tags(0..bytes.len()).is_empty();
        while may_have_pointers && at + size <= bytes.len() {
            let target = self.target(bytes.word(at, size, big_endian));
            targets.extend(target.map(|target| (at, target)));
            at += if target.is_some() { size } else { 1 };
        }
        targets
    }

    /// Adds words of open memory. Then it follows the pointers in all that was added, and those in
    /// the objects that they lead to.
    pub(super) fn finish(mut self, patches: Vec<Patch>) -> Snapshot {
        for patch in patches {
            let is_tagged = patch
                .new
                .iter()
                .flatten()
                .any(|byte| byte.cell().tag.is_provenance());
            let targets = match is_tagged || self.memory.has_exposed() {
                true => self.targets_in(&bytes_of(patch.new)),
                false => BTreeMap::new(),
            };
            self.snapshot.words.push(OpenWord { patch, targets });
        }
        self.snapshot.freed = self.memory.freed_zones();
        let mut next = 0;
        while let Some(object) = self.snapshot.objects.get_mut(next) {
            let bytes = std::mem::take(&mut object.bytes);
            self.snapshot.objects[next].targets = self.targets_in(&bytes);
            self.snapshot.objects[next].bytes = bytes;
            next += 1;
        }
        self.snapshot
    }
}

impl Snapshot {
    /// About how many bytes it takes.
    pub(super) fn size(&self) -> u64 {
        const ROOT: usize = 512;
        let object = |object: &Object| ROOT + object.bytes.footprint() + 64 * object.targets.len();
        let objects: usize = self.objects.iter().map(object).sum();
        (objects + ROOT * (1 + self.roots.len()) + size_of_val(&self.words[..])) as u64
    }

    /// A digest of the memory in it, which does not depend on where that is.
    pub(super) fn digest(&self, pointer_size: usize) -> u64 {
        let contents = |digest: u64, bytes: &Bytes, targets: &BTreeMap<usize, Target>| {
            let mut start = 0;
            let digest = targets.iter().fold(digest, |digest, (&at, target)| {
                let plain = bytes.data(std::mem::replace(&mut start, at + pointer_size)..at);
                mix((digest, plain, target))
            });
            mix((digest, bytes.data(start..bytes.len())))
        };
        let roots = self
            .roots
            .iter()
            .fold(0, |digest, root| mix((digest, &root.targets)));
        let words = self.words.iter().fold(roots, |digest, word| {
            contents(
                mix((digest, word.patch.site.offset)),
                &bytes_of(word.patch.new),
                &word.targets,
            )
        });
        self.objects.iter().fold(words, |digest, object| {
            contents(digest, &object.bytes, &object.targets)
        })
    }

    pub(super) fn show_target(&self, target: &Target) -> String {
        match *target {
            Target::Object { index, offset } => format!(
                "a pointer to {}",
                show_place(&self.objects[index].name, offset)
            ),
            Target::Hidden => "a pointer to memory that has ended".to_owned(),
        }
    }
}
