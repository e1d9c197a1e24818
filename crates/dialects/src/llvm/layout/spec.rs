//! What a data layout states, read from either of its spellings. Widths are in bits, alignments in
//! bytes.

use inreg_ir::{Attr, Context, TypeKind, Verdict, ensure};

use crate::llvm::{LlvmType, dlti};

/// The key of a `#dlti.dl_spec` that gives the byte order.
pub(super) const ENDIANNESS: &[u8] = b"dlti.endianness";

#[derive(Clone, Copy)]
pub(super) struct PointerSpec {
    space: u32,
    pub(super) bits: u32,
    pub(super) index_bits: u32,
    pub(super) align: u64,
}

/// Pairs of a width and an alignment, sorted by width.
struct Alignments(Vec<(u64, u64)>);

impl Alignments {
    fn set(&mut self, bits: u32, align: u64) {
        match self.0.binary_search_by_key(&bits.into(), |entry| entry.0) {
            Ok(index) => self.0[index].1 = align,
            Err(index) => self.0.insert(index, (bits.into(), align)),
        }
    }

    fn exact_or_natural(&self, bits: u64) -> u64 {
        let stated = self.0.iter().find(|entry| entry.0 == bits);
        stated.map_or_else(|| bits.div_ceil(8).next_power_of_two(), |entry| entry.1)
    }
}

pub(super) struct Spec {
    pub(super) big_endian: bool,
    pub(super) struct_align: u64,
    pub(super) non_integral: Vec<u32>,
    pub(super) legal_int_widths: Vec<u32>,
    /// Address space 0 is first.
    pointers: Vec<PointerSpec>,
    ints: Alignments,
    floats: Alignments,
    vectors: Alignments,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            big_endian: false,
            struct_align: 1,
            non_integral: Vec::new(),
            legal_int_widths: Vec::new(),
            pointers: vec![PointerSpec {
                space: 0,
                bits: 64,
                index_bits: 64,
                align: 8,
            }],
            ints: Alignments(vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)]),
            floats: Alignments(Vec::new()),
            vectors: Alignments(Vec::new()),
        }
    }
}

/// LLVM keeps widths and address spaces in 24 bits.
const NUMBER_LIMIT: i64 = 1 << 24;

fn number(text: &str) -> Result<i64, String> {
    let value = text
        .parse()
        .ok()
        .filter(|&value| value < NUMBER_LIMIT && text.bytes().all(|b| b.is_ascii_digit()));
    value.ok_or_else(|| format!("'{text}' is not a number below 2^24"))
}

fn width(bits: i64) -> Result<u32, String> {
    ensure!((1..NUMBER_LIMIT).contains(&bits), "{bits} is not a width");
    Ok(bits as u32)
}

/// The ABI alignment in bytes, from it and perhaps the preferred one, in bits.
fn alignment(stated: &[i64]) -> Result<u64, String> {
    for &bits in stated {
        ensure!(
            bits >= 8 && bits.count_ones() == 1,
            "an alignment of {bits} bits is not a power of two bytes"
        );
    }
    match *stated {
        [abi, preferred] if preferred < abi => {
            Err("a preferred alignment is less than the ABI's".into())
        }
        [abi] | [abi, _] => Ok(abi as u64 / 8),
        _ => Err("expected an ABI alignment, and at most a preferred one after it".into()),
    }
}

impl Spec {
    pub(super) fn pointer(&self, space: u32) -> PointerSpec {
        *self
            .pointers
            .iter()
            .find(|pointer| pointer.space == space)
            .unwrap_or(&self.pointers[0])
    }

    /// That of the narrowest stated integer that is wide enough, or else of the widest.
    pub(super) fn int_align(&self, bits: u64) -> u64 {
        let stated = &self.ints.0;
        stated
            .iter()
            .find(|entry| entry.0 >= bits)
            .or(stated.last())
            .map_or(1, |entry| entry.1)
    }

    pub(super) fn float_align(&self, bits: u64) -> u64 {
        self.floats.exact_or_natural(bits)
    }

    pub(super) fn vector_align(&self, bits: u64) -> u64 {
        self.vectors.exact_or_natural(bits)
    }

    /// Applies a layout string or a `#dlti.dl_spec`. An entry that is malformed is skipped, and the
    /// first such mistake is returned.
    pub(super) fn refine(&mut self, cx: &Context, stated: Attr) -> Verdict {
        match cx.as_string(stated) {
            Some(text) => self.refine_by_string(text),
            None => dlti::entries(cx, stated)
                .map(|(key, value)| self.entry(cx, key, value))
                .fold(Ok(()), Result::and),
        }
    }

    pub(super) fn refine_by_string(&mut self, text: &[u8]) -> Verdict {
        let text = String::from_utf8_lossy(text);
        let parts = text.split('-').filter(|_| !text.is_empty());
        parts
            .map(|part| self.part(part).map_err(|why| format!("in '{part}', {why}")))
            .fold(Ok(()), Result::and)
    }

    /// `size, abi[, preferred[, index]]`
    fn set_pointer(&mut self, space: u32, numbers: &[i64]) -> Verdict {
        ensure!(
            (2..=4).contains(&numbers.len()),
            "a pointer has a width, one or two alignments and an index width"
        );
        let bits = width(numbers[0])?;
        let align = alignment(&numbers[1..numbers.len().min(3)])?;
        let index_bits = numbers.get(3).map_or(Ok(bits), |&bits| width(bits))?;
        ensure!(index_bits <= bits, "an index is wider than its pointer");
        let pointer = PointerSpec {
            space,
            bits,
            index_bits,
            align,
        };
        match self
            .pointers
            .iter_mut()
            .find(|pointer| pointer.space == space)
        {
            Some(earlier) => *earlier = pointer,
            None => self.pointers.push(pointer),
        }
        Ok(())
    }

    /// One part of a layout string, such as `i64:64`.
    fn part(&mut self, part: &str) -> Verdict {
        let (letters, rest) =
            part.split_at(part.bytes().take_while(u8::is_ascii_alphabetic).count());
        let (first, rest) = rest
            .split_once(':')
            .map_or((rest, None), |(first, rest)| (first, Some(rest)));
        let numbers = || {
            rest.iter()
                .flat_map(|rest| rest.split(':'))
                .map(number)
                .collect::<Result<Vec<_>, _>>()
        };
        match letters {
            "e" | "E" if part == letters => self.big_endian = letters == "E",
            "i" => self
                .ints
                .set(width(number(first)?)?, alignment(&numbers()?)?),
            "f" => self
                .floats
                .set(width(number(first)?)?, alignment(&numbers()?)?),
            "v" => self
                .vectors
                .set(width(number(first)?)?, alignment(&numbers()?)?),
            "a" => {
                self.struct_align = alignment(
                    &numbers()?
                        .iter()
                        .map(|&bits| bits.max(8))
                        .collect::<Vec<_>>(),
                )?
            }
            // `u` and `e` mark pointers that are unstable, or that have state outside their bits.
            "p" | "pu" | "pe" | "pue" | "peu" => {
                let digits = first.split('(').next().unwrap_or(first);
                let space = if digits.is_empty() {
                    0
                } else {
                    number(digits)? as u32
                };
                self.non_integral.extend((letters != "p").then_some(space));
                self.set_pointer(space, &numbers()?)?;
            }
            "n" => {
                let widths = std::iter::once(number(first)?).chain(numbers()?).map(width);
                self.legal_int_widths = widths.collect::<Result<_, _>>()?;
            }
            "ni" if first.is_empty() => {
                for space in numbers()? {
                    ensure!(space != 0, "address space 0 is always integral");
                    self.non_integral.push(space as u32);
                }
            }
            // The rest has no bearing on sizes: stack and code alignment, default address spaces,
            // mangling.
            "S" | "Fi" | "Fn" if rest.is_none() => _ = number(first)?,
            "A" | "P" | "G" if rest.is_none() && first.starts_with('(') => {}
            "A" | "P" | "G" if rest.is_none() => _ = number(first)?,
            "m" if first.is_empty()
                && matches!(rest, Some("e" | "l" | "o" | "m" | "x" | "w" | "a")) => {}
            "s" => {}
            _ => return Err("nothing is specified that way".into()),
        }
        Ok(())
    }

    /// One entry of a `#dlti.dl_spec`.
    fn entry(&mut self, cx: &Context, key: Attr, value: Attr) -> Verdict {
        const MOST_NUMBERS: usize = 64;
        let numbers: Vec<i64> = cx
            .as_ints(value)
            .into_iter()
            .flatten()
            .take(MOST_NUMBERS)
            .collect();
        match (
            cx.as_string(key),
            cx.as_type(key).map(|ty| (cx.ty(ty), LlvmType::of(cx, ty))),
        ) {
            (Some(ENDIANNESS), _) => self.big_endian = cx.as_string(value) == Some(b"big"),
            (Some(b"dlti.legal_int_widths"), _) => {
                self.legal_int_widths = numbers.into_iter().map(width).collect::<Result<_, _>>()?;
            }
            (_, Some((TypeKind::Integer { width, .. }, _))) => {
                self.ints.set(width, alignment(&numbers)?)
            }
            (_, Some((TypeKind::Float(kind), _))) => {
                self.floats.set(kind.width(), alignment(&numbers)?)
            }
            (_, Some((_, LlvmType::Pointer { space, .. }))) => self.set_pointer(space, &numbers)?,
            (_, Some((_, LlvmType::Struct { .. }))) => self.struct_align = alignment(&numbers)?,
            _ => {}
        }
        Ok(())
    }
}
