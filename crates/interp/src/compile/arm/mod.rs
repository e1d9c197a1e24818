//! Arm's scalable extensions: the arm_sme and arm_sve dialects, and the intrinsics that they
//! become.

mod allocated;
mod counters;
mod groups;
mod products;
mod sme_intrinsics;
mod sve;
mod tiles;

use inreg_dialects::arm_sme;
use inreg_dialects::ll;
use inreg_ir::Op;

use super::{Compiler, Val};
use crate::stop::{Fault, Result};

impl Compiler<'_> {
    pub(super) fn arm(&mut self, op: Op) -> Result {
        let name = self.body.op_name(op);
        let arguments = self.operands(op)?;
        let compiled = match name.split_once('.') {
            Some(("arm_sve", name)) => self.sve(op, name.trim_start_matches("intr."), &arguments),
            Some((_, name)) if name.starts_with("intr.") => {
                let tile = self
                    .body
                    .int_attr(op, arm_sme::TILE_ID)
                    .or(self.body.int_attr(op, arm_sme::IntrZeroOp::TILE_MASK));
                self.sme_intrinsic(op, &name["intr.".len()..], tile.unwrap_or(0), &arguments)
            }
            _ => return self.on_tiles(op),
        };
        compiled.ok_or_else(|| self.unsupported(op))?
    }

    /// Whether the function has an attribute about ZA, as func, the llvm dialect or LLVM IR spells
    /// it.
    fn has_za_attr(&self, name: &str) -> bool {
        // LLVM IR's reader keeps a quoted attribute with its first quote, perhaps inside the entry
        // of a group.
        let cx = self.cx;
        let quoted = ["\"aarch64_", name].concat();
        let in_text = self
            .body
            .attr(self.owner, ll::ATTRIBUTES)
            .is_some_and(|set| {
                let groups = cx
                    .as_entries(set)
                    .unwrap_or_default()
                    .iter()
                    .map(|entry| entry.value);
                groups
                    .chain([set])
                    .filter_map(|set| cx.as_entries(set))
                    .any(|set| cx.find(set, &quoted).is_some())
            });
        in_text
            || ["arm_", "llvm.arm_"]
                .iter()
                .any(|prefix| self.has(self.owner, &[prefix, name].concat()))
    }

    /// A function that asks for a new ZA gets it cleared.
    pub(super) fn start_za(&mut self) {
        if self.has_za_attr("new_za") {
            self.zero_tiles(u8::MAX);
        }
    }

    /// Once the function is compiled: whether it uses a ZA that is not its caller's.
    pub(super) fn owns_za(&self) -> bool {
        self.uses_za
            && !["in_za", "out_za", "inout_za", "preserves_za"]
                .iter()
                .any(|name| self.has_za_attr(name))
    }

    /// Floats behave as if FPCR had only the bit that lets subnormal `bf16` numbers count.
    fn set_control_register(&mut self, bits: Val) -> Option<Result> {
        const EXTENDED_BF16: u64 = 1 << 13;
        (bits.cells == 1).then(|| {
            self.step(move |cells, world| {
                match world.settle(cells[bits.reg], "FPCR is set to")? & !EXTENDED_BF16 {
                    0 => Ok(()),
                    _ => Err(Fault::unsupported("a change of how floats round or trap")),
                }
            });
            Ok(())
        })
    }

    /// A call of `llvm.aarch64.NAME`, which has its tile as an argument. It gives `None` for an
    /// unknown one.
    pub(super) fn arm_call(&mut self, op: Op, name: &str, arguments: &[Val]) -> Option<Result> {
        let name = match name.split_once('.')? {
            ("sve", name) => return self.sve(op, name, arguments),
            ("sme", name) => name,
            ("get", "fpcr") => return Some(self.result(op).map(|bits| self.clear(bits))),
            ("set", "fpcr") => return self.set_control_register(*arguments.first()?),
            _ => return None,
        };
        if let Some(name) = name.strip_suffix(".vg1x4") {
            return self.on_group(op, name, arguments);
        } else if name == "str" || name.starts_with("cnts") {
            return self.sme_intrinsic(op, name, 0, arguments);
        }
        let at = if ["ld1", "st1", "read"]
            .iter()
            .any(|start| name.starts_with(start))
            && !name.ends_with(".vg4")
        {
            2
        } else {
            0
        };
        let tile = self
            .body
            .int_constant_of(*self.body.operands(op).get(at)?)?;
        let mut arguments = arguments.to_vec();
        (at < arguments.len()).then(|| arguments.remove(at))?;
        self.sme_intrinsic(op, name, tile, &arguments)
    }
}
