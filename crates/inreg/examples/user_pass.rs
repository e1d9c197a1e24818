//! A pass of your own, in a pipeline with the built-in ones: `cargo run --example user_pass`.
//!
//! It turns a multiplication by a power of two into a shift. mem2reg runs first, so that it also
//! finds a factor that went through memory.

use std::error::Error;

use inreg::dialects::{Build, arith};
use inreg::ir::{Builder, Op};
use inreg::pass::{Change, Function, FunctionPass, OptionList, Pass, Statistic};
use inreg::passes::{Cse, Mem2Reg};
use inreg::{Diagnostic, Options, Pipeline};

const PROGRAM: &str = "
func.func @scale(%x: i32) -> i32 {
  %eight = arith.constant 8 : i32
  %slot = memref.alloca() : memref<i32>
  memref.store %eight, %slot[] : memref<i32>
  %factor = memref.load %slot[] : memref<i32>
  %product = arith.muli %x, %factor : i32
  return %product : i32
}";

const SHIFTS: Statistic = ("shifts", "Multiplications that became shifts");

#[derive(Clone)]
struct MultiplyToShift {
    longest_shift: u32,
}

impl Default for MultiplyToShift {
    fn default() -> Self {
        Self { longest_shift: 63 }
    }
}

impl Pass for MultiplyToShift {
    const NAME: &str = "multiply-to-shift";
    const STATISTICS: &[Statistic] = &[SHIFTS];

    fn options(&mut self, list: &mut OptionList<'_>) {
        list.value("longest-shift", "In bits", &mut self.longest_shift);
    }
}

impl FunctionPass for MultiplyToShift {
    type Scratch = ();

    fn run(&self, function: &mut Function<'_, '_>, _: &mut ()) -> Result<Change, Diagnostic> {
        let ops: Vec<Op> = function.ops().collect();
        let count = ops
            .into_iter()
            .filter_map(|op| self.rewrite(function, op))
            .count();
        function.count(SHIFTS, count);
        Ok(Change::from(count > 0))
    }
}

impl MultiplyToShift {
    /// `%y = arith.muli %x, 8` becomes `%y = arith.shli %x, 3`. Any other op gives `None`.
    fn rewrite(&self, function: &mut Function<'_, '_>, op: Op) -> Option<()> {
        let body = &mut *function.body;
        let product = arith::MuliOp::of(body, op)?;
        let factor = u64::try_from(body.int_constant_of(product.rhs())?).ok()?;
        if !factor.is_power_of_two() || factor.ilog2() > self.longest_shift {
            return None;
        }
        let multiplicand = product.lhs();
        let old = product.result();
        let ty = body.ty(old);
        let bits = body.cx().int_attr(ty, factor.ilog2().into());

        let mut builder = Builder::before(body, op);
        let amount = arith::ConstantOp::build(&mut builder, bits).value(ty);
        let new = arith::ShliOp::build(&mut builder, multiplicand, amount).value(ty);
        body.replace(old, new);
        body.remove(op);
        Some(())
    }
}

fn optimize(pipeline: &Pipeline) -> Result<String, Box<dyn Error>> {
    let mut options = Options::default();
    options.verify_each = true;
    let done = inreg::optimize(&inreg::context(), PROGRAM.as_bytes(), pipeline, &options)?;
    Ok(String::from_utf8(done.text)?)
}

fn pipeline() -> Pipeline {
    Pipeline::default()
        .then(Mem2Reg)
        .then(MultiplyToShift::default())
        .then(Cse)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", optimize(&pipeline())?);
    Ok(())
}

#[test]
fn the_product_becomes_a_shift_that_computes_the_same() {
    let text = optimize(&pipeline()).unwrap();
    assert!(
        text.contains("arith.shli %arg0, %c3_i32") && !text.contains("muli"),
        "{text}"
    );

    let cx = inreg::context();
    let [before, after] = [PROGRAM, &text].map(|text| inreg::parse(&cx, text).unwrap());
    let report = inreg::interp::check(&before, &after, &Default::default(), &|_, _| {}).unwrap();
    assert!(report.passed());
}

#[test]
fn the_text_of_a_pipeline_names_the_pass_and_sets_its_option() {
    let own = [inreg::PassInfo::of_function_pass::<MultiplyToShift>()];
    for (bits, expected) in [(2, "arith.muli"), (3, "arith.shli")] {
        let text = format!("mem2reg,multiply-to-shift{{longest-shift={bits}}}");
        let pipeline = Pipeline::parse_with(&text, &own).unwrap();
        assert!(optimize(&pipeline).unwrap().contains(expected));
    }
}
