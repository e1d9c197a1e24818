//! Index arithmetic that overflows on the way to an ordinary value.

use super::Writer;
use super::index::{Role, Variable};
use crate::generators::lines::Lines;

impl Writer<'_> {
    /// A number whose triple overflows `index`.
    fn huge(&self) -> i64 {
        (1 << (self.index_bits - 2)) + 1
    }

    /// Adds a small symbol that is the difference of two huge ones. A subscript that multiplies it
    /// overflows if it is multiplied out.
    pub(super) fn add_distant_symbol(&mut self) {
        let huge = self.define(format!("arith.constant {} : index", self.huge()));
        let larger = self.define(format!("arith.addi {huge}, %n : index"));
        let [lesser, greater] =
            [huge, larger].map(|value| self.define(format!("arith.ori {value}, {value} : index")));
        let name = self.define(format!(
            "affine.apply affine_map<()[p, q] -> (p - q)>()[{greater}, {lesser}]"
        ));
        self.visible.variables.push(Variable {
            name,
            role: Role::Symbol,
            range: super::SYMBOLS,
        });
    }

    /// The same index, perhaps after adding 2^w to it in two halves.
    pub(super) fn perhaps_wrapped(&mut self, index: String) -> String {
        if !self.wraps || !self.one_in(3) {
            return index;
        }
        let half = self.define(format!(
            "arith.constant {} : index",
            1i64 << (self.index_bits - 1)
        ));
        let once = self.define(format!("arith.addi {index}, {half} : index"));
        self.define(format!("arith.addi {once}, {half} : index"))
    }

    /// An index to compare with zero, perhaps times a number that makes its sign wrap.
    pub(super) fn perhaps_scaled_past_the_limit(&mut self, index: String) -> String {
        if !self.wraps || !self.one_in(2) {
            return index;
        }
        let mut factor = self.define(format!("arith.constant {} : index", self.huge()));
        if self.one_in(2) {
            factor = self.define(format!("arith.addi {factor}, %m : index"));
        }
        self.define(format!("arith.muli {index}, {factor} : index"))
    }
}
