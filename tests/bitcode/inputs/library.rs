//! `checksum(10)` is 385.

#[derive(Clone, Copy)]
enum Term {
    Square(u8),
    Wide(u128),
}

pub fn checksum(count: u8) -> u128 {
    let mut terms: Vec<Term> = (1..=count).map(Term::Square).collect();
    terms.push(Term::Wide(0));
    let value = |term: Term| match term {
        Term::Square(side) => u128::from(side).pow(2),
        Term::Wide(value) => value,
    };
    terms.into_iter().map(value).sum()
}
