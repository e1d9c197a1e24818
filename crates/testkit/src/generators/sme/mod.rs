//! Whole programs with more live SME tiles than ZA holds, of mixed widths, that are right at every
//! vector length.
//!
//! `@main` fills two matrices for each kind of tile and calls `@kernel`, which prints a hash of
//! each tile that it ends with. So a program can also be compiled and compared under an emulator.
//! Floats are small whole numbers, which sum to the same in any order.

mod control;
mod kinds;
mod memory;
mod products;
mod tiles;

use self::kinds::{KINDS, Kind};
use super::list;
use crate::Choices;
use crate::generators::lines::Lines;

/// Which tiles a program may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tiles {
    Any,
    /// Those with the fewest elements, which are quick to run at any length.
    Small,
}

/// A value that is one tile, or several.
#[derive(Clone)]
struct Tile {
    name: String,
    kind: Kind,
}

struct Writer<'c> {
    choices: &'c mut Choices,
    kinds: Vec<Kind>,
    text: String,
    /// The functions that `@kernel` calls.
    helpers: String,
    names: usize,
    depth: usize,
    /// The tiles that are in scope, and still wanted.
    tiles: Vec<Tile>,
    /// The indices in scope that are known only at run time.
    indices: Vec<String>,
}

impl AsMut<Choices> for Writer<'_> {
    fn as_mut(&mut self) -> &mut Choices {
        self.choices
    }
}

pub(super) fn generate(choices: &mut Choices, tiles: Tiles) -> String {
    let allowed = Vec::from_iter(
        KINDS
            .into_iter()
            .filter(|(_, kind)| tiles == Tiles::Any || kind.lanes <= 2),
    );
    let mut kinds = Vec::new();
    for _ in 0..choices.within(1..=3) {
        let kind = choices.weighted(&allowed);
        kinds.extend((!kinds.contains(&kind)).then_some(kind));
    }
    let text = String::new();
    let helpers = String::new();
    let indices = vec!["%n".to_owned()];
    let mut writer = Writer {
        choices,
        kinds,
        text,
        helpers,
        names: 0,
        depth: 0,
        tiles: Vec::new(),
        indices,
    };
    writer.main();
    writer.kernel(if tiles == Tiles::Any { 8 } else { 4 });
    let support = String::from_iter(writer.kinds.iter().map(|kind| kind.support()));
    writer.text + &writer.helpers + &support
}

impl Lines for Writer<'_> {
    fn listing(&mut self) -> (&mut String, &mut usize, usize) {
        (&mut self.text, &mut self.names, self.depth + 1)
    }
}

impl Writer<'_> {
    /// Starts a function, with some constants and the side of each kind of tile.
    fn begin(&mut self, signature: &str) {
        self.text += &format!("func.func {signature} {{\n");
        (0..4).for_each(|index| self.line(format!("%c{index} = arith.constant {index} : index")));
        self.line("%vscale = vector.vscale");
        for kind in self.kinds.clone() {
            self.line(format!(
                "%lanes_{kind} = arith.constant {} : index",
                kind.lanes
            ));
            self.line(format!(
                "%side_{kind} = arith.muli %vscale, %lanes_{kind} : index"
            ));
            self.line(format!(
                "%size_{kind} = arith.addi %side_{kind}, %c3 : index"
            ));
        }
    }

    /// The names and types of what `@kernel` and its helpers take.
    fn parameters(&self) -> Vec<(String, String)> {
        let matrices = self
            .kinds
            .iter()
            .flat_map(|kind| ["a", "b"].map(|name| (format!("%{name}_{kind}"), kind.matrix())));
        [("%n".to_owned(), "index".to_owned())]
            .into_iter()
            .chain(matrices)
            .collect()
    }

    fn main(&mut self) {
        self.begin("@main()");
        let count = self.choices.below(6);
        self.line(format!("%n = arith.constant {count} : index"));
        for kind in self.kinds.clone() {
            for (name, salt) in [("a", "%c1"), ("b", "%c2")] {
                let ty = kind.matrix();
                self.line(format!(
                    "%{name}_{kind} = func.call @new_{kind}(%size_{kind}, {salt}) : (index, index) -> {ty}"
                ));
            }
        }
        let (names, types): (Vec<_>, Vec<_>) = self.parameters().into_iter().unzip();
        self.line(format!(
            "func.call @kernel({}) : ({}) -> ()",
            list(names),
            list(types)
        ));
        for kind in self.kinds.clone() {
            self.show_matrix(kind, &format!("%b_{kind}"));
        }
        self.text += "  return\n}\n";
    }

    fn kernel(&mut self, length: u32) {
        let parameters = list(
            self.parameters()
                .iter()
                .map(|(name, ty)| format!("{name}: {ty}")),
        );
        self.begin(&format!("@kernel({parameters})"));
        Choices::repeat(self, length / 2, Self::source);
        Choices::repeat(self, length, Self::statement);
        for tile in std::mem::take(&mut self.tiles) {
            self.show(&tile);
        }
        self.text += "  return\n}\n";
    }

    fn statement(&mut self) {
        let nests = u32::from(self.depth < 2);
        self.choices.weighted::<fn(&mut Self)>(&[
            (3, Self::source),
            (2, Self::write),
            (3, Self::elementwise),
            (2, Self::transpose),
            (3, Self::insert),
            (4, Self::outer_product),
            (2, Self::widening_product),
            (1, Self::select),
            (1, Self::through_slot),
            (4 * nests, Self::for_loop),
            (2 * nests, Self::conditional),
            (2 * u32::from(self.depth == 0), Self::branches),
            (2 * nests, Self::call),
        ])(self);
    }

    fn kind(&mut self) -> Kind {
        self.choices.pick(&self.kinds)
    }

    fn define_tile(&mut self, kind: Kind, op: impl AsRef<str>) {
        let name = self.define(op);
        self.tiles.push(Tile { name, kind });
    }

    /// A tile of this kind. Mostly it is wanted no longer, so that it can be updated in place.
    fn take(&mut self, kind: Kind) -> String {
        if !self.tiles.iter().any(|tile| tile.kind == kind) {
            self.read(kind);
        }
        let places = (0..self.tiles.len())
            .rev()
            .filter(|&place| self.tiles[place].kind == kind);
        let place = self.choices.any(places).expect("one was made");
        if self.choices.chance(35) {
            self.tiles[place].name.clone()
        } else {
            self.tiles.remove(place).name
        }
    }

    /// A run-time index below the side of a tile.
    fn position(&mut self, kind: Kind) -> String {
        let index = self.choices.pick(&self.indices);
        let offset = self.choices.below(4);
        let sum = self.define(format!("arith.addi {index}, %c{offset} : index"));
        self.define(format!("arith.remui {sum}, %side_{kind} : index"))
    }

    /// A bound of a mask, which may be negative or lie beyond the tile.
    fn bound(&mut self, kind: Kind) -> String {
        let index = self.choices.pick(&self.indices);
        match self.choices.below(5) {
            0 => format!("%c{}", self.choices.below(4)),
            1 => index,
            2 => self.define(format!("arith.subi %side_{kind}, {index} : index")),
            3 => self.define(format!("arith.subi %size_{kind}, {index} : index")),
            _ => format!("%side_{kind}"),
        }
    }

    fn flag(&mut self) -> String {
        let index = self.choices.pick(&self.indices);
        let bit = self.choices.within(1..=2);
        let masked = self.define(format!("arith.andi {index}, %c{bit} : index"));
        self.define(format!("arith.cmpi eq, {masked}, %c0 : index"))
    }
}
