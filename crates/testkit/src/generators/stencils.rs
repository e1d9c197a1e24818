//! Loops that read what earlier trips read or wrote, as stencils and recurrences do.
//!
//! ```text
//! affine.for %i = 3 to %end {
//!   %v0 = affine.load %a[%i - 2]
//!   %v1 = affine.load %a[%i + 1]
//!   affine.store (%v0 * 3 + %v1), %b[%i]
//! }
//! ```

use crate::Choices;

/// The furthest that a subscript is from the loop's counter.
const REACH: usize = 3;

pub(super) fn generate(choices: &mut Choices) -> String {
    let promise = if choices.chance(75) {
        " {llvm.noalias}"
    } else {
        ""
    };
    let mut lines = vec![
        "!row = memref<16xi32>".to_owned(),
        format!("func.func @kernel(%a: !row{promise}, %b: !row{promise}, %any: index, %x: i32) {{"),
        "%three = arith.constant 3 : i32".to_owned(),
        "%limit = arith.constant 14 : index".to_owned(),
        "%end = arith.remui %any, %limit : index".to_owned(),
    ];
    for _ in 0..choices.within(1..=2) {
        let end = choices.pick(&["%end", "%end", "13", "4", "3"]);
        let step = choices.pick(&[1, 1, 1, 2]);
        lines.push(format!("affine.for %i = {REACH} to {end} step {step} {{"));
        let counter = choices.pick(&["%i", "%i", "15 - %i"]);
        let mut sum = "%x".to_owned();
        for number in 0..choices.within(2..=5) {
            let (load, store) = (element(choices, counter), element(choices, counter));
            lines.extend([
                format!("%v{number} = affine.load {load} : !row"),
                format!("%p{number} = arith.muli {sum}, %three : i32"),
                format!("%s{number} = arith.addi %p{number}, %v{number} : i32"),
            ]);
            sum = format!("%s{number}");
            if choices.chance(20) {
                lines.push(format!("affine.store {sum}, {store} : !row"));
            }
        }
        lines.push(format!(
            "affine.store {sum}, {} : !row\n}}",
            element(choices, counter)
        ));
    }
    lines.join("\n") + "\nreturn\n}\n"
}

fn element(choices: &mut Choices, counter: &str) -> String {
    let array = choices.pick(&["%a", "%a", "%b"]);
    format!(
        "{array}[{counter} + {} - {REACH}]",
        choices.within(0..=2 * REACH)
    )
}
