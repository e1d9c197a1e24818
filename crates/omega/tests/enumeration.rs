//! The solver against the simplest judge there is: trying every point of a box.

use fastrand::Rng;
use inreg_omega::{Answer, Solver, System};

const BUDGET: u64 = 10_000_000;

struct Constraint {
    coefficients: Vec<i64>,
    constant: i64,
    is_equality: bool,
}

impl Constraint {
    fn random(rng: &mut Rng, variables: usize) -> Self {
        let most = [1, 3, 7, 13][rng.usize(..4)];
        let coefficients = (0..variables).map(|_| rng.i64(-most..=most)).collect();
        Self {
            coefficients,
            constant: rng.i64(-3 * most..=4 * most),
            is_equality: rng.u8(..7) == 0,
        }
    }

    /// The inequality that, with this one, leaves a slab so thin that it may hold no integer point.
    fn opposite(&self, rng: &mut Rng) -> Self {
        let coefficients = self.coefficients.iter().map(|value| -value).collect();
        Self {
            coefficients,
            constant: rng.i64(0..4) - self.constant,
            is_equality: false,
        }
    }

    fn holds(&self, point: &[i64]) -> bool {
        let value = self
            .coefficients
            .iter()
            .zip(point)
            .map(|(a, x)| a * x)
            .sum::<i64>()
            + self.constant;
        value == 0 || (value > 0 && !self.is_equality)
    }
}

fn system_of(constraints: &[Constraint]) -> System {
    let mut system = System::default();
    for constraint in constraints {
        let terms = (0..).zip(constraint.coefficients.iter().copied());
        match constraint.is_equality {
            true => system.add_zero(terms, constraint.constant),
            false => system.add_non_negative(terms, constraint.constant),
        }
    }
    system
}

fn solve(system: &System, mut budget: u64) -> Answer {
    Solver::default().solve(system, &mut budget)
}

/// Set `INREG_CASES` for a longer run.
#[test]
fn agrees_with_enumeration() {
    let cases = std::env::var("INREG_CASES").map_or(3000, |cases| cases.parse().expect("a number"));
    let mut empty = 0;
    let mut unknown = 0;
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let variables = rng.usize(1..=4);
        let radius: i64 = [20, 9, 4, 2][variables - 1];
        let mut constraints: Vec<_> = (0..rng.usize(1..5))
            .map(|_| Constraint::random(rng, variables))
            .collect();
        if rng.bool() {
            constraints.push(constraints[0].opposite(rng));
        }
        let side = 2 * radius + 1;
        let point = |n: i64| [0, 1, 2, 3].map(|axis| n / side.pow(axis) % side - radius);
        let has_point =
            (0..side.pow(variables as u32)).any(|n| constraints.iter().all(|c| c.holds(&point(n))));

        let mut system = system_of(&constraints);
        assert!(
            !has_point || solve(&system, BUDGET) != Answer::Empty,
            "seed {seed}, without the box"
        );
        for variable in 0..variables as u32 {
            system.add_non_negative([(variable, 1)], radius);
            system.add_non_negative([(variable, -1)], radius);
        }
        let expected = if has_point {
            Answer::NonEmpty
        } else {
            Answer::Empty
        };
        for budget in [rng.u64(..500), BUDGET] {
            let answer = solve(&system, budget);
            assert!(
                answer == expected || answer == Answer::Unknown,
                "seed {seed}: {answer:?}"
            );
            unknown += u64::from(answer == Answer::Unknown && budget == BUDGET);
        }
        empty += u64::from(!has_point);
    }
    println!("{cases} systems: {empty} empty, {unknown} unknown");
    assert!(
        empty > cases / 5 && empty < cases * 4 / 5,
        "both answers are common"
    );
    assert!(unknown <= cases / 1000, "{unknown} answers are unknown");
}

#[test]
fn finds_no_point_between_the_shadows() {
    // The example of Pugh's paper: 27 <= 11x + 13y <= 45 and -10 <= 7x - 9y <= 4.
    let mut system = System::default();
    system.add_non_negative([(0, 11), (1, 13)], -27);
    system.add_non_negative([(0, -11), (1, -13)], 45);
    system.add_non_negative([(0, 7), (1, -9)], 10);
    system.add_non_negative([(0, -7), (1, 9)], 4);
    assert_eq!(solve(&system, BUDGET), Answer::Empty);
    assert_eq!(solve(&system, 20), Answer::Unknown);
    system.truncate(3);
    assert_eq!(solve(&system, BUDGET), Answer::NonEmpty);
}

#[test]
fn overflow_is_unknown() {
    let mut system = System::default();
    system.add_zero([(0, 1), (1, -i64::MAX)], 0);
    system.add_non_negative([(0, 3), (2, 1)], 0);
    assert_eq!(solve(&system, BUDGET), Answer::Unknown);

    let mut system = System::default();
    system.add_non_negative([(0, i64::MIN)], 0);
    assert_eq!(solve(&system, BUDGET), Answer::Unknown);
}
