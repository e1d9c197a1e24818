//! Loops, branches and calls, which tiles are carried through, swapped by, or live across.

use std::mem::{replace, take};

use super::kinds::Kind;
use super::{Tile, Writer, list};
use crate::Choices;
use crate::generators::lines::Lines;

fn types(kinds: &[Kind]) -> String {
    list(kinds.iter().map(|kind| kind.tile()))
}

/// `(%a, %b : A, B)`, as an edge spells its values.
fn passed(values: &[String], kinds: &[Kind]) -> String {
    format!("({} : {})", list(values), types(kinds))
}

fn declared(names: &[String], kinds: &[Kind]) -> impl Iterator<Item = String> {
    names
        .iter()
        .zip(kinds)
        .map(|(name, kind)| format!("{name}: {}", kind.tile()))
}

impl Writer<'_> {
    fn some_kinds(&mut self) -> Vec<Kind> {
        (0..self.choices.within(1..=5))
            .map(|_| self.kind())
            .collect()
    }

    fn take_all(&mut self, kinds: &[Kind]) -> Vec<String> {
        kinds.iter().map(|&kind| self.take(kind)).collect()
    }

    fn new_names(&mut self, kinds: &[Kind]) -> Vec<String> {
        kinds.iter().map(|_| self.name()).collect()
    }

    fn admit(&mut self, names: &[String], kinds: &[Kind]) {
        self.tiles
            .extend(names.iter().zip(kinds).map(|(name, &kind)| Tile {
                name: name.clone(),
                kind,
            }));
    }

    /// Writes some statements that see `arguments`, and gives the tiles that they end with, in any
    /// order.
    fn scope(&mut self, arguments: &[String], kinds: &[Kind], index: Option<&str>) -> Vec<String> {
        let tiles = self.tiles.clone();
        let indices = self.indices.clone();
        self.depth += 1;
        // Mostly the tiles from outside only live across.
        self.tiles.retain(|_| self.choices.chance(30));
        self.indices.extend(index.map(str::to_owned));
        self.admit(arguments, kinds);
        Choices::repeat(self, 2, Self::statement);
        let results = self.take_all(kinds);
        self.depth -= 1;
        (self.tiles, self.indices) = (tiles, indices);
        results
    }

    fn yielding_scope(&mut self, arguments: &[String], kinds: &[Kind], index: Option<&str>) {
        let results = self.scope(arguments, kinds, index);
        self.line(format!("  scf.yield {} : {}", list(results), types(kinds)));
    }

    fn trip_count(&mut self) -> &'static str {
        self.choices.pick(&["%c2", "%c3", "%c1", "%n"])
    }

    pub(super) fn for_loop(&mut self) {
        let kinds = self.some_kinds();
        let initial = self.take_all(&kinds);
        let arguments = self.new_names(&kinds);
        let results = self.new_names(&kinds);
        let carried = list(
            arguments
                .iter()
                .zip(initial)
                .map(|(argument, value)| format!("{argument} = {value}")),
        );
        let index = self.name();
        let count = self.trip_count();
        let all = list(&results);
        self.line(format!(
            "{all} = scf.for {index} = %c0 to {count} step %c1 iter_args({carried}) -> ({}) {{",
            types(&kinds)
        ));
        self.yielding_scope(&arguments, &kinds, Some(&index));
        self.line("}");
        self.admit(&results, &kinds);
    }

    pub(super) fn conditional(&mut self) {
        let kinds = self.some_kinds();
        let inputs = self.take_all(&kinds);
        let flag = self.flag();
        let results = self.new_names(&kinds);
        self.line(format!(
            "{} = scf.if {flag} -> ({}) {{",
            list(&results),
            types(&kinds)
        ));
        self.yielding_scope(&inputs, &kinds, None);
        self.line("} else {");
        self.yielding_scope(&inputs, &kinds, None);
        self.line("}");
        self.admit(&results, &kinds);
    }

    /// A loop of blocks that may be skipped, so that its edges are critical.
    pub(super) fn branches(&mut self) {
        let kinds = self.some_kinds();
        let entering = self.take_all(&kinds);
        let skipping = self.take_all(&kinds);
        let flag = self.flag();
        let arguments = self.new_names(&kinds);
        let results = self.new_names(&kinds);
        let index = self.name();
        let head = format!("^head{}", self.names);
        let end = format!("^end{}", self.names);
        let counted = |count: &str, values: &[String]| {
            format!("({count}, {} : index, {})", list(values), types(&kinds))
        };
        self.line(format!(
            "cf.cond_br {flag}, {head}{}, {end}{}",
            counted("%c0", &entering),
            passed(&skipping, &kinds)
        ));
        self.text += &format!(
            "{head}({index}: index, {}):\n",
            list(declared(&arguments, &kinds))
        );
        let last = self.scope(&arguments, &kinds, Some(&index));
        let count = self.trip_count();
        let next = self.define(format!("arith.addi {index}, %c1 : index"));
        let again = self.define(format!("arith.cmpi ult, {next}, {count} : index"));
        let leaving = if self.choices.chance(25) {
            &arguments
        } else {
            &last
        };
        self.line(format!(
            "cf.cond_br {again}, {head}{}, {end}{}",
            counted(&next, &last),
            passed(leaving, &kinds)
        ));
        self.text += &format!("{end}({}):\n", list(declared(&results, &kinds)));
        self.admit(&results, &kinds);
    }

    /// A call of a new function that uses ZA itself, and may take and give tiles.
    pub(super) fn call(&mut self) {
        let kinds = if self.choices.chance(40) {
            self.some_kinds()
        } else {
            Vec::new()
        };
        let inputs = self.take_all(&kinds);
        let arguments = self.new_names(&kinds);
        let results = self.new_names(&kinds);
        let callee = self.name().replace('%', "@helper_");
        let shared = self.parameters();
        let parameters = list(
            shared
                .iter()
                .map(|(name, ty)| format!("{name}: {ty}"))
                .chain(declared(&arguments, &kinds)),
        );

        let text = take(&mut self.text);
        let tiles = take(&mut self.tiles);
        let indices = replace(&mut self.indices, vec!["%n".to_owned()]);
        self.begin(&format!(
            "private {callee}({parameters}) -> ({})",
            types(&kinds)
        ));
        self.write();
        match self.scope(&arguments, &kinds, None) {
            returned if returned.is_empty() => self.line("return"),
            returned => self.line(format!("return {} : {}", list(returned), types(&kinds))),
        }
        self.helpers += &(replace(&mut self.text, text) + "}\n");
        (self.tiles, self.indices) = (tiles, indices);

        let (names, shared): (Vec<_>, Vec<_>) = shared.into_iter().unzip();
        let all = list(
            shared
                .into_iter()
                .chain(kinds.iter().map(|kind| kind.tile())),
        );
        let named = if results.is_empty() {
            String::new()
        } else {
            format!("{} = ", list(&results))
        };
        self.line(format!(
            "{named}func.call {callee}({}) : ({all}) -> ({})",
            list(names.iter().chain(&inputs)),
            types(&kinds)
        ));
        self.admit(&results, &kinds);
    }
}
