//! Making a failing program smaller, by editing the decisions that it was generated from.

use crate::{Choices, Generator};

/// The most programs that one shrinking tries.
const BUDGET: usize = 3000;

struct Shrinker<F> {
    generator: Generator,
    fails: F,
    best: Choices,
    text: String,
    tries: usize,
}

/// A program no longer than that of `seed` which still `fails`.
pub(crate) fn shrink(generator: Generator, seed: u64, fails: impl FnMut(&str) -> bool) -> String {
    let mut best = Choices::seeded(seed);
    let text = (generator.generate)(&mut best);
    let mut shrinker = Shrinker {
        generator,
        fails,
        best,
        text,
        tries: 0,
    };
    while shrinker.drop_items() | shrinker.lower_decisions() {}
    shrinker.text
}

impl<F: FnMut(&str) -> bool> Shrinker<F> {
    /// Keeps a script if it gives a shorter program that fails.
    fn accepts(&mut self, script: Vec<u32>) -> bool {
        if self.tries >= BUDGET {
            return false;
        }
        let mut choices = Choices::replaying(script);
        let text = (self.generator.generate)(&mut choices);
        let size = |text: &str| (text.lines().count(), text.len());
        if size(&text) >= size(&self.text) {
            return false;
        }
        self.tries += 1;
        let fails = (self.fails)(&text);
        if fails {
            (self.best, self.text) = (choices, text);
        }
        fails
    }

    /// Drops each item, or replaces it by one inside it. Later ones go first, as less depends on
    /// them.
    fn drop_items(&mut self) -> bool {
        let mut has_shrunk = false;
        for index in (0..self.best.items.len()).rev() {
            let Some(item) = self.best.items.get(index).cloned() else {
                continue;
            };
            let inner = self.best.items[..index]
                .iter()
                .filter(|inner| inner.start > item.start)
                .cloned();
            let made = &self.best.made;
            let replaced = |kept| [&made[..item.start], &made[kept], &made[item.end..]].concat();
            let scripts = Vec::from_iter(
                std::iter::once(0..0)
                    .chain(inner.rev().take(4))
                    .map(replaced),
            );
            has_shrunk |= scripts.into_iter().any(|script| self.accepts(script));
        }
        has_shrunk
    }

    fn lower_decisions(&mut self) -> bool {
        let mut has_shrunk = false;
        for index in 0..self.best.made.len() {
            let Some(&choice @ 1..) = self.best.made.get(index) else {
                continue;
            };
            has_shrunk |= (0..choice.min(3))
                .chain((choice > 3).then_some(choice - 1))
                .any(|lower| {
                    let mut script = self.best.made.clone();
                    script[index] = lower;
                    self.accepts(script)
                });
        }
        has_shrunk
    }
}
