//! SME's intrinsics, which work on [`Za`](crate::za::Za) itself. Nothing has checked a call's
//! types, so the emitters do.

use inreg_dialects::arm_sme::Tile;
use inreg_ir::{Op, Type};

use super::products::Mnemonic;
use crate::compile::intrinsics::Masked;
use crate::compile::{Compiler, Direction, Val};
use crate::layout::Scalar;
use crate::stop::{Fault, Result};
use crate::za::Slice;

/// The size in bytes that a letter in the name of an instruction stands for.
fn size_of_letter(letter: &str) -> Option<u32> {
    ["b", "h", "w", "d", "q"]
        .iter()
        .position(|&known| known == letter)
        .map(|doublings| 1 << doublings)
}

impl Compiler<'_> {
    /// `tile` is the tile's id, or for `zero` its mask. It gives `None` for an unknown name, or
    /// unfit arguments.
    pub(super) fn sme_intrinsic(
        &mut self,
        op: Op,
        name: &str,
        tile: i64,
        arguments: &[Val],
    ) -> Option<Result> {
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let verb = stem.get(..3)?;
        let letter = stem.get(3..)?;
        let slice = |index| (tile, index, suffix == "vert");
        let has_direction = matches!(suffix, "horiz" | "vert");
        Some(match (stem, arguments) {
            ("cntsb" | "cntsh" | "cntsw" | "cntsd", []) => {
                let size = size_of_letter(&stem[4..])?;
                let result = self.result(op).ok().filter(|it| it.cells == 1)?;
                self.measure(result, move |length| {
                    length.bytes() as u64 / u64::from(size)
                });
                Ok(())
            }
            ("zero", []) if suffix.is_empty() => {
                self.zero_tiles(tile as u8);
                Ok(())
            }
            ("str", &[row, pointer, offset]) => self.store_array_row(row, pointer, offset),
            ("read", &[others, mask, index]) if has_direction => {
                self.result(op).and_then(|result| {
                    self.move_za_slice(slice(index), result, false)?;
                    self.select(result, mask, result, others)
                })
            }
            ("read", &[index]) if matches!(suffix, "hor.vg4" | "ver.vg4") => {
                self.read_four_slices(op, tile, index, suffix == "ver.vg4")?
            }
            ("write", &[index, mask, value]) if has_direction => {
                self.temporary(value.ty).and_then(|merged| {
                    self.move_za_slice(slice(index), merged, false)?;
                    self.select(merged, mask, value, merged)?;
                    self.move_za_slice(slice(index), merged, true)
                })
            }
            (_, &[mask, pointer, index]) if has_direction && matches!(verb, "ld1" | "st1") => {
                let element = self.cx.int_type(8 * size_of_letter(letter)?);
                let lanes = self
                    .temporary(Tile::holding(self.cx, element)?.slice_type(self.cx))
                    .ok()?;
                if verb == "ld1" {
                    self.clear(lanes);
                    self.move_masked(
                        lanes,
                        pointer,
                        mask,
                        Masked {
                            is_store: false,
                            is_packed: false,
                        },
                    )?;
                    self.move_za_slice(slice(index), lanes, true)
                } else {
                    let read = self.move_za_slice(slice(index), lanes, false);
                    self.move_masked(
                        lanes,
                        pointer,
                        mask,
                        Masked {
                            is_store: true,
                            is_packed: false,
                        },
                    )?;
                    read
                }
            }
            (_, &[lhs_mask, rhs_mask, lhs, rhs]) => {
                let element = match (suffix, self.cx.element_or_self(lhs.ty)) {
                    ("", own) => own,
                    ("wide", Type::F16 | Type::BF16) => Type::F32,
                    ("wide", Type::I8) | ("za32", Type::I16) => Type::I32,
                    ("wide", Type::I16) => Type::I64,
                    _ => return None,
                };
                let mnemonic = Mnemonic::of(stem)?;
                self.temporary(Tile::holding(self.cx, element)?.ty(self.cx))
                    .and_then(|whole| {
                        self.move_tile(tile, whole, Direction::Read)?;
                        self.update_tile(whole, mnemonic, [lhs, rhs], Some([lhs_mask, rhs_mask]))?;
                        self.move_tile(tile, whole, Direction::Write)
                    })
            }
            _ => return None,
        })
    }

    /// Clears the 64-bit tiles whose bits are set in `mask`.
    pub(super) fn zero_tiles(&mut self, mask: u8) {
        self.uses_za = true;
        self.step(move |_, world| {
            let at = world.at;
            world.za().zero(mask, at);
            Ok(())
        });
    }

    /// Copies a row or a column to or from ZA. Its index wraps around, as in hardware.
    pub(super) fn move_za_slice(
        &mut self,
        (id, index, is_vertical): (i64, Val, bool),
        value: Val,
        is_write: bool,
    ) -> Result {
        let element = self.cx.element_or_self(value.ty);
        if Tile::holding(self.cx, element).is_none_or(|tile| tile.slice_type(self.cx) != value.ty)
            || index.cells != 1
        {
            return Err(Fault::unsupported(format!(
                "a slice of a tile of type {}",
                self.cx.show_type(value.ty)
            )));
        }
        let element = self.access(element)?;
        let tile = self.tile_number(id, element.layout.size)?;
        self.charge(value.cells);
        self.step(move |cells, world| {
            let index =
                world.settle(cells[index.reg], "the index of a slice is")? as usize % value.lanes();
            let at = world.at;
            let slice = Slice {
                tile,
                index,
                is_vertical,
            };
            let lanes = &mut cells[value.range()];
            if is_write {
                world.za().write(slice, &element, lanes, at)
            } else {
                world.za().read(slice, &element, lanes)
            }
            Ok(())
        });
        Ok(())
    }

    /// The offset moves both the row and, by so many rows, the address.
    fn store_array_row(&mut self, row: Val, pointer: Val, offset: Val) -> Result {
        if !matches!(pointer.scalar, Some(Scalar::Pointer(_)))
            || row.ty != Type::I32
            || offset.ty != Type::I32
        {
            return Err(Fault::unsupported("a store of a row of ZA with such types"));
        }
        let byte = self.access(Type::I8)?;
        self.uses_za = true;
        self.step(move |cells, world| {
            let row = world.settle(cells[row.reg], "the index of a row is")? as i64;
            let offset = i64::from(world.settle(cells[offset.reg], "an offset is")? as i32);
            let side = world.za().side();
            let bytes = Vec::from_iter(
                world
                    .za()
                    .row((row + offset).rem_euclid(side as i64) as usize),
            );
            let start = cells[pointer.reg].offset((offset * side as i64) as u64);
            world.stats.stores += 1;
            (0..)
                .zip(bytes)
                .try_for_each(|(at, cell)| byte.store(&mut world.memory, start.offset(at), &[cell]))
        });
        Ok(())
    }
}
