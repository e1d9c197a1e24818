//! When one snapshot refines another.
//!
//! Poison may become anything, and an unwritten bit any bit. A NaN may become another. Pointers
//! must lead to objects that refine each other, and two objects of the first snapshot may not
//! become one.

use rustc_hash::FxHashMap;

use super::snapshot::{Object, Root, Snapshot, Target};
use crate::cell::{Cell, bits_of};
use crate::layout::Scalar;
use crate::memory::{Access, Origin};
use crate::program::Program;
use crate::show::{show_list, show_place, show_scalar};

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

pub(super) fn compare(program: &Program<'_>, before: &Snapshot, after: &Snapshot) -> Verdict {
    let mut matching = Matching {
        program,
        before,
        after,
        partners: FxHashMap::default(),
        taken: FxHashMap::default(),
        waiting: Vec::new(),
    };
    for (first, second) in before.roots.iter().zip(&after.roots) {
        matching.roots(first, second)?;
    }
    while let Some((first, second, path)) = matching.waiting.pop() {
        matching.objects(&before.objects[first], &after.objects[second], &path)?;
    }
    Ok(())
}

struct Matching<'a> {
    program: &'a Program<'a>,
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

impl Matching<'_> {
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
        let mut start = 0;
        for (&at, target) in &before.targets {
            // A long chain of objects is named by its first link.
            let holder = path
                .split_once(" reached from ")
                .map_or(path, |(_, first)| first);
            match self.targets(Some(target), after.targets.get(&at), holder) {
                None => continue,
                Some(true) => self.bytes(before, after, start..at, path)?,
                Some(false) => {
                    let show = |snapshot: &Snapshot, target: &Target| match *target {
                        Target::Object { index, offset } => {
                            format!(
                                "a pointer to {}",
                                show_place(&snapshot.objects[index].name, offset)
                            )
                        }
                        Target::Hidden => "a pointer to memory that has ended".to_owned(),
                    };
                    return mismatch(
                        format!("byte {at} of {path}"),
                        show(self.before, target),
                        show(self.after, &after.targets[&at]),
                    );
                }
            }
            start = at + self.program.pointer_size();
        }
        self.bytes(before, after, start..size, path)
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
                return mismatch(format!("byte {at} of {path}"), show(before), show(after));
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

fn show_byte(byte: Cell) -> String {
    if byte.is_poison() || byte.unwritten != 0 {
        show_scalar(Scalar::Int(8), &[byte])
    } else {
        format!("{:#04x}", byte.bits)
    }
}
