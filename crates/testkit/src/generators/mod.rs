//! The generators. Their programs always end, and are almost always defined for every input.
//!
//! What a program computes is passed to functions that are only declared, so the checker sees each
//! value where it arises, unwritten bits and all, and not just a sum in which one mistake could
//! hide another.

mod affine;
mod arithmetic;
mod cfg;
mod lines;
mod llvm;
mod memref;
mod nests;
mod sme;
mod stencils;
mod tensors;
mod tiles;
mod vectors;

use crate::Choices;

/// A way to make programs.
#[derive(Clone, Copy)]
pub struct Generator {
    /// Its name on the command line.
    pub name: &'static str,
    /// Gives the text of a valid module, in MLIR or LLVM IR.
    pub generate: fn(&mut Choices) -> String,
}

/// Every generator.
pub static GENERATORS: &[Generator] = &[
    Generator {
        name: "affine",
        generate: |choices| affine::generate(choices, 64),
    },
    Generator {
        name: "nests",
        generate: nests::generate,
    },
    Generator {
        name: "stencils",
        generate: stencils::generate,
    },
    Generator {
        name: "memref",
        generate: |choices| memref::generate(choices, memref::Focus::Slots),
    },
    Generator {
        name: "memref-views",
        generate: |choices| memref::generate(choices, memref::Focus::Views),
    },
    Generator {
        name: "llvm",
        generate: |choices| llvm::generate(choices, llvm::Syntax::Dialect, llvm::Focus::Slots),
    },
    Generator {
        name: "llvm-aggregates",
        generate: |choices| llvm::generate(choices, llvm::Syntax::Dialect, llvm::Focus::Aggregates),
    },
    Generator {
        name: "llvm-ir",
        generate: |choices| llvm::generate(choices, llvm::Syntax::Text, llvm::Focus::Slots),
    },
    Generator {
        name: "llvm-ir-aggregates",
        generate: |choices| llvm::generate(choices, llvm::Syntax::Text, llvm::Focus::Aggregates),
    },
    Generator {
        name: "memref-tiles",
        generate: tiles::generate,
    },
    Generator {
        name: "sme",
        generate: |choices| sme::generate(choices, sme::Tiles::Any),
    },
    Generator {
        name: "sme-small",
        generate: |choices| sme::generate(choices, sme::Tiles::Small),
    },
    Generator {
        name: "vectors",
        generate: vectors::generate,
    },
    Generator {
        name: "arith",
        generate: |choices| arithmetic::generate(choices, arithmetic::Dialect::Arith),
    },
    Generator {
        name: "llvm-ir-arithmetic",
        generate: |choices| arithmetic::generate(choices, arithmetic::Dialect::LlvmIr),
    },
];

/// Loops in a module whose `index` has 32 bits. Native runs judge these, in `tests/peers/affine`.
pub static NARROW_INDEX: Generator = Generator {
    name: "affine-narrow-index",
    generate: |choices| {
        let functions = if choices.chance(70) {
            affine::generate(choices, 32)
        } else {
            nests::generate(choices)
        };
        format!(
            "module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>}} {{\n{functions}}}\n"
        )
    },
};

/// Whole programs on tensors, for [`test_whole_programs`](crate::test_whole_programs).
pub static TENSORS: Generator = Generator {
    name: "tensors",
    generate: tensors::generate,
};

/// Items with commas between them.
fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
