//! The decisions that make a program: random at first, and replayed in simpler forms while
//! shrinking.

use std::ops::{Range, RangeInclusive};

use fastrand::Rng;

/// A source of decisions. Any list of numbers must give a valid program, and smaller numbers a
/// simpler one.
pub struct Choices {
    /// Without it, what follows the end of `script` is zeros.
    rng: Option<Rng>,
    script: Vec<u32>,
    /// The decisions so far.
    pub(crate) made: Vec<u32>,
    /// The ranges of `made` that each stand for one optional item.
    pub(crate) items: Vec<Range<usize>>,
}

impl Choices {
    /// Random decisions.
    pub fn seeded(seed: u64) -> Self {
        Self {
            rng: Some(Rng::with_seed(seed)),
            ..Self::replaying(Vec::new())
        }
    }

    pub(crate) fn replaying(script: Vec<u32>) -> Self {
        Self {
            rng: None,
            script,
            made: Vec::new(),
            items: Vec::new(),
        }
    }

    fn draw(&mut self, count: usize, random: impl FnOnce(&mut Rng) -> usize) -> usize {
        assert!(count > 0, "there is something to choose from");
        let scripted = self
            .script
            .get(self.made.len())
            .map_or(0, |&choice| (choice as usize).min(count - 1));
        let choice = self.rng.as_mut().map_or(scripted, random);
        self.made.push(choice as u32);
        choice
    }

    /// A number below `count`, which is not zero.
    pub fn below(&mut self, count: usize) -> usize {
        self.draw(count, |rng| rng.usize(..count))
    }

    /// A number in a range. It shrinks towards the start.
    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    /// True in `percent` of a hundred cases. It shrinks to false.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.draw(2, |rng| usize::from(rng.u32(..100) < percent)) == 1
    }

    /// One of some items, which must not be none.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the items, if there are any. It is one decision either way.
    pub fn any<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items = Vec::from_iter(items);
        let index = self.below(items.len().max(1));
        (index < items.len()).then(|| items.swap_remove(index))
    }

    /// One of some items, each as likely as its weight says.
    pub fn weighted<T: Clone>(&mut self, items: &[(u32, T)]) -> T {
        let index = self.draw(items.len(), |rng| {
            let mut left = rng.u32(..items.iter().map(|item| item.0).sum::<u32>());
            items
                .iter()
                .take_while(|item| left.checked_sub(item.0).map(|rest| left = rest).is_some())
                .count()
        });
        items[index].1.clone()
    }

    /// Calls `item` about `average` times, and at most three times as often. Shrinking drops whole
    /// calls.
    pub fn repeat<G: AsMut<Choices>>(
        generator: &mut G,
        average: u32,
        mut item: impl FnMut(&mut G),
    ) {
        for _ in 0..3 * average {
            let start = generator.as_mut().made.len();
            if !generator.as_mut().chance(100 * average / (average + 1)) {
                return;
            }
            item(generator);
            let choices = generator.as_mut();
            choices.items.push(start..choices.made.len());
        }
        // The end is a decision here too, or dropping an item would change the meaning of all that
        // follows.
        generator.as_mut().below(1);
    }
}

impl AsMut<Choices> for Choices {
    fn as_mut(&mut self) -> &mut Choices {
        self
    }
}
