//! When one snapshot refines another.
//!
//! Poison may become anything, and an unwritten bit any bit. A NaN may become another. Pointers
//! must lead to objects that refine each other, and two objects of the first snapshot may not
//! become one.

use inreg_ir::FloatKind;
use rustc_hash::FxHashMap;

use super::snapshot::{Object, OpenWord, Root, Snapshot, Target, bytes_of};
use crate::cell::{Cell, bits_of};
use crate::choices::{Choices, Site};
use crate::layout::Scalar;
use crate::memory::{Access, Origin, Word};
use crate::program::Program;
use crate::show::{show_list, show_scalar};

/// Something that is not the same in two runs.
pub(super) struct Mismatch {
    pub(super) subject: String,
    pub(super) before: String,
    pub(super) after: String,
}

pub(super) type Verdict = Result<(), Mismatch>;

pub(super) fn mismatch(
    subject: impl Into<String>,
    before: impl Into<String>,
    after: impl Into<String>,
) -> Verdict {
    Err(Mismatch {
        subject: subject.into(),
        before: before.into(),
        after: after.into(),
    })
}

fn scalar_refines(scalar: Scalar, before: &[Cell], after: &[Cell]) -> bool {
    let is_nan = |cells: &[Cell]| match scalar {
        Scalar::Float(kind) => {
            cells.iter().all(|cell| cell.is_plain()) && kind.decode(bits_of(cells)).is_nan()
        }
        _ => false,
    };
    let cell_refines = |(before, after): (&Cell, &Cell)| {
        before.is_poison()
            || (!after.is_poison()
                && ((before.bits ^ after.bits) | after.unwritten) & !before.unwritten == 0)
    };
    before.iter().zip(after).all(cell_refines) || (is_nan(before) && is_nan(after))
}

/// Whether one stored number of `size` bytes, whose type is not known, refines another.
pub(super) fn refines_in_memory(before: Cell, after: Cell, size: u64) -> bool {
    let scalar = match size {
        4 if before.bits & !(1 << 31) == 0x7FC0_0000 => Scalar::Float(FloatKind::F32),
        8 if before.bits & !(1 << 63) == 0x7FF8 << 48 => Scalar::Float(FloatKind::F64),
        _ => Scalar::Int(64),
    };
    scalar_refines(scalar, &[before], &[after])
}

/// `choices` has what open memory held before either version wrote to it.
pub(super) fn compare(
    program: &Program<'_>,
    choices: &Choices,
    before: &Snapshot,
    after: &Snapshot,
) -> Verdict {
    let mut matching = Matching {
        program,
        choices,
        before,
        after,
        partners: FxHashMap::default(),
        taken: FxHashMap::default(),
        waiting: Vec::new(),
    };
    for (first, second) in before.roots.iter().zip(&after.roots) {
        matching.roots(first, second)?;
    }
    matching.open_memory()?;
    while let Some((first, second, path)) = matching.waiting.pop() {
        matching.objects(&before.objects[first], &after.objects[second], &path)?;
    }
    Ok(())
}

struct Matching<'a> {
    program: &'a Program<'a>,
    choices: &'a Choices,
    before: &'a Snapshot,
    after: &'a Snapshot,
    /// The partner of each object of the first snapshot. A constant may have several, so its key
    /// names one.
    partners: FxHashMap<(usize, Option<usize>), usize>,
    /// For each object of the second snapshot that can be written, its partner.
    taken: FxHashMap<usize, usize>,
    /// Pairs whose contents are not compared yet, with how a report names them.
    waiting: Vec<(usize, usize, String)>,
}

impl<'a> Matching<'a> {
    fn roots(&mut self, before: &Root, after: &Root) -> Verdict {
        let differs = || match before.text.is_empty() {
            true => mismatch(&*before.name, "it is live", "it has ended"),
            false => mismatch(&*before.name, &*before.text, &*after.text),
        };
        if !before.value.layout.passes_as(&after.value.layout) {
            return differs();
        }
        for (cell, scalar) in before.value.layout.scalars() {
            let cells = cell..cell + scalar.cells();
            let targets = self.targets(
                before.targets.get(&cell),
                after.targets.get(&cell),
                &before.name,
            );
            if !targets.unwrap_or_else(|| {
                scalar_refines(
                    scalar,
                    &before.value.cells[cells.clone()],
                    &after.value.cells[cells],
                )
            }) {
                return differs();
            }
        }
        Ok(())
    }

    /// Compares the words that either version wrote, but for those that the first has freed.
    fn open_memory(&mut self) -> Verdict {
        let zones = self.choices.zones;
        let [before, after] = [self.before, self.after];
        let is_freed = |zone: &u64| before.freed.binary_search(zone).is_ok();
        if let Some(&zone) = after.freed.iter().find(|zone| !is_freed(zone)) {
            return mismatch(
                zones.show(zones.middle(zone)).unwrap_or_default(),
                "it is live",
                "it has ended",
            );
        }
        let address = |word: &OpenWord| word.patch.site.offset;
        let find = |snapshot: &'a Snapshot, word| {
            let index = snapshot.words.binary_search_by_key(&address(word), address);
            index.ok().map(|index| &snapshot.words[index])
        };
        for word in &before.words {
            self.words(word, [Some(word), find(after, word)])?;
        }
        let only_after = after
            .words
            .iter()
            .filter(|word| find(before, word).is_none());
        only_after
            .filter(|word| !zones.of(address(word)).as_ref().is_some_and(is_freed))
            .try_for_each(|word| self.words(word, [None, Some(word)]))
    }

    /// `known` is one of `words`.
    fn words(&mut self, known: &OpenWord, words: [Option<&OpenWord>; 2]) -> Verdict {
        if let [Some(first), Some(second)] = words
            && first.patch.new == second.patch.new
            && first.targets.is_empty()
            && second.targets.is_empty()
        {
            return Ok(());
        }
        let site = known.patch.site;
        // A version that has not changed the word still has what the other had.
        let written: [Word; 2] =
            words.map(|word| word.map_or(known.patch.old, |word| word.patch.new));
        let [mut first, mut second] = [0, 1].map(|side| Object {
            origin: Origin::Open,
            name: String::new(),
            is_constant: false,
            element: None,
            bytes: bytes_of(written[side]),
            targets: words[side]
                .map(|word| word.targets.clone())
                .unwrap_or_default(),
        });
        for at in 0..8 {
            let original = self.choices.known(
                Site {
                    offset: site.offset + at as u64,
                    ..site
                },
                Scalar::Int(8),
            );
            let (object, other) = match written.map(|word| word[at]) {
                [None, Some(byte)] => (&mut first, byte.cell()),
                [Some(byte), None] => (&mut second, byte.cell()),
                _ => continue,
            };
            // What no version has read may have been anything else.
            object
                .bytes
                .write(at, &[original.unwrap_or(u64::from(other.bits == 0)) as u8]);
        }
        // The pieces of a pointer that lies across two words have no target to be compared by.
        for at in 0..8 {
            let is_in_pointer = first
                .targets
                .range(..=at)
                .next_back()
                .is_some_and(|(start, _)| at < start + self.program.pointer_size());
            if !is_in_pointer
                && first.bytes.word(at, 1, false).tag.is_provenance()
                && words[1].is_some()
            {
                first.bytes.set_word(at, 1, false, Cell::POISON);
            }
        }
        let zones = self.choices.zones;
        let place = |at: usize| zones.show(site.offset + at as u64).unwrap_or_default();
        self.contents(&first, &second, &place(0), &place)
    }

    /// Whether two pointers agree, unless that is for their bits to say.
    fn targets(
        &mut self,
        before: Option<&Target>,
        after: Option<&Target>,
        holder: &str,
    ) -> Option<bool> {
        let (
            &Target::Object {
                index: first,
                offset,
            },
            after,
        ) = (before?, after)
        else {
            return Some(true);
        };
        let &Target::Object {
            index: second,
            offset: other_offset,
        } = after?
        else {
            return Some(false);
        };
        let object = &self.before.objects[first];
        let partner = &self.after.objects[second];
        let has_identity = |object: &Object| {
            matches!(object.origin, Origin::Input(_) | Origin::Symbol(_)) && !object.is_constant
        };
        if offset != other_offset
            || ((has_identity(object) || has_identity(partner)) && object.name != partner.name)
        {
            return Some(false);
        }
        // Constants may be merged or duplicated.
        if !object.is_constant && *self.taken.entry(second).or_insert(first) != first {
            return Some(false);
        }
        let known = self
            .partners
            .insert((first, object.is_constant.then_some(second)), second);
        if known.is_none() {
            let path = if has_identity(object) {
                object.name.clone()
            } else {
                format!("{} reached from {holder}", object.name)
            };
            self.waiting.push((first, second, path));
        }
        Some(known.is_none_or(|known| known == second))
    }

    fn objects(&mut self, before: &Object, after: &Object, path: &str) -> Verdict {
        let size = before.bytes.len();
        if after.bytes.len() < size {
            return mismatch(
                format!("the size of {path}"),
                size.to_string(),
                after.bytes.len().to_string(),
            );
        }
        self.contents(before, after, path, &|at| format!("byte {at} of {path}"))
    }

    /// `place` names the byte at an offset.
    fn contents(
        &mut self,
        before: &Object,
        after: &Object,
        path: &str,
        place: &dyn Fn(usize) -> String,
    ) -> Verdict {
        let size = before.bytes.len();
        let mut start = 0;
        for (&at, target) in &before.targets {
            // A long chain of objects is named by its first link.
            let holder = path
                .split_once(" reached from ")
                .map_or(path, |(_, first)| first);
            match self.targets(Some(target), after.targets.get(&at), holder) {
                None => continue,
                Some(true) => self.bytes(before, after, start..at, path, place)?,
                Some(false) => {
                    return mismatch(
                        place(at),
                        self.before.show_target(target),
                        self.after.show_target(&after.targets[&at]),
                    );
                }
            }
            start = at + self.program.pointer_size();
        }
        self.bytes(before, after, start..size, path, place)
    }

    /// Whether a byte of no known type is in the NaN that arithmetic gives, and in any NaN
    /// afterwards. Other NaNs are not excused, because small negative integers look like them.
    fn is_in_computed_nan(&self, before: &Object, after: &Object, at: usize) -> bool {
        [
            (4, 0x7FC0_0000, 0x7F80_0000),
            (8, 0x7FF8 << 48, 0x7FF0 << 48),
        ]
        .into_iter()
        .any(|(size, quiet, infinity): (usize, u64, u64)| {
            let start = at - at % size;
            let magnitude = |object: &Object| {
                let word = object.bytes.word(start, size, self.program.is_big_endian());
                word.is_plain()
                    .then_some(word.bits & !(1 << (8 * size - 1)))
            };
            start + size <= before.bytes.len()
                && magnitude(before) == Some(quiet)
                && magnitude(after) > Some(infinity)
        })
    }

    fn bytes(
        &self,
        before: &Object,
        after: &Object,
        range: std::ops::Range<usize>,
        path: &str,
        place: &dyn Fn(usize) -> String,
    ) -> Verdict {
        if before.bytes.is_like(&after.bytes, range.clone()) {
            return Ok(());
        }
        let byte = |object: &Object, at: usize| [object.bytes.word(at, 1, false)];
        for at in range
            .clone()
            .filter(|&at| !scalar_refines(Scalar::Int(8), &byte(before, at), &byte(after, at)))
        {
            let whole = |element: &&std::rc::Rc<crate::layout::Layout>| {
                (at / element.stride as usize + 1) * element.stride as usize <= before.bytes.len()
            };
            let Some((element, scalar)) = before
                .element
                .as_ref()
                .filter(whole)
                .and_then(|element| Some((element, element.scalar()?)))
            else {
                if self.is_in_computed_nan(before, after, at) {
                    continue;
                }
                let show = |object| {
                    format!(
                        "bytes {}",
                        show_list(
                            (at..range.end.min(at + 8)).map(|at| show_byte(byte(object, at)[0]))
                        )
                    )
                };
                return mismatch(place(at), show(before), show(after));
            };
            let index = at / element.stride as usize;
            let access = Access::new(element.clone(), self.program.is_big_endian());
            let [first, second] = [before, after].map(|object| {
                let mut cells = vec![Cell::ZERO; element.cells];
                access.read(&object.bytes, index * element.stride as usize, &mut cells);
                cells
            });
            if !first
                .chunks(scalar.cells())
                .zip(second.chunks(scalar.cells()))
                .all(|(first, second)| scalar_refines(scalar, first, second))
            {
                let show = |cells: &[Cell]| {
                    show_list(
                        cells
                            .chunks(scalar.cells())
                            .map(|lane| show_scalar(scalar, lane)),
                    )
                };
                return mismatch(
                    format!("element {index} of {path}"),
                    show(&first),
                    show(&second),
                );
            }
        }
        Ok(())
    }
}

pub(super) fn show_byte(byte: Cell) -> String {
    if byte.is_poison() || byte.unwritten != 0 {
        show_scalar(Scalar::Int(8), &[byte])
    } else {
        format!("{:#04x}", byte.bits)
    }
}
