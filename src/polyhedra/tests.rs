//! Holds each operation to the integer points of a small box.

use std::collections::BTreeSet;

use itertools::iproduct;

use super::*;

const SIDE: i64 = 5;

/// It lies within the box.
fn random(random: &mut fastrand::Rng) -> Polyhedron {
    let mut row =
        || LinearForm::new([random.i64(-6..14)].into_iter().chain([0; 3].map(|_| random.i64(-3..4))).collect());
    let rows: Vec<_> = (0..4).map(|_| row()).collect();
    (1..=3).map(|column| LinearForm::constant(SIDE).with(column, -1)).chain(rows).collect()
}

fn points<'a>(union: impl IntoIterator<Item = &'a Polyhedron> + Clone) -> BTreeSet<[i64; 3]> {
    let holds = |member: &Polyhedron, point: &[i64; 3]| member.rows().iter().all(|row| row.at(point).unwrap() >= 0);
    let all = iproduct!(0..=SIDE + 1, 0..=SIDE + 1, 0..=SIDE + 1).map(<[i64; 3]>::from);
    all.filter(|point| union.clone().into_iter().any(|member| holds(member, point))).collect()
}

#[test]
fn operations_keep_exactly_the_integer_points() -> Exact<()> {
    let mut empty = 0;
    for seed in 0..1500 {
        let mut source = fastrand::Rng::with_seed(seed);
        let [whole, others @ ..] = [0; 3].map(|_| random(&mut source));
        let own = points([&whole]);
        empty += usize::from(own.is_empty());
        assert_eq!(points(&whole.minimised()?), own, "seed {seed}");
        assert_eq!(whole.may_have_point()?, !own.is_empty(), "seed {seed}");
        let least = whole.least_point(3)?.map(|point| point.iter().sum::<i64>());
        assert_eq!(least, own.iter().map(|point| point.iter().sum()).min(), "seed {seed}");
        let rest = &own - &points(&others);
        assert_eq!(points(&difference(&whole, &others, usize::MAX)?.unwrap()), rest, "seed {seed}");
        assert_eq!(is_covered(&whole, &others)?, rest.is_empty(), "seed {seed}");
        let mut enlarged = others.to_vec();
        enlarge(&mut enlarged, &[whole])?;
        assert_eq!(&own - &points(&enlarged), rest, "seed {seed}");
    }
    assert!((100..1400).contains(&empty));
    Ok(())
}

#[test]
fn no_row_of_a_minimised_polyhedron_follows_from_the_others() -> Exact<()> {
    for seed in 0..1500 {
        let Some(least) = random(&mut fastrand::Rng::with_seed(seed)).minimised()? else { continue };
        for row in least.rows() {
            assert!(!least.without(row).tableau()?.implies(row)?, "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn an_overflow_is_reported() {
    let rows = [vec![-1, i64::MAX, -2], vec![-1, -3, i64::MAX - 1]].map(LinearForm::new);
    assert!(Tableau::new(&rows).is_err());
}

#[test]
fn rows_are_written_without_subtraction() {
    let text = |columns: &[i64]| LinearForm::new(columns.into()).inequality(&["A", "B"]);
    assert_eq!(text(&[-1, 1, -2]), "2 * B < A");
    assert_eq!(text(&[0, 1, -1]), "B <= A");
    assert_eq!(text(&[0, 0, -1]), "B < 1");
    assert_eq!(text(&[-1001, 1]), "1000 < A");
    assert_eq!(text(&[2, 1, -1]), "B < A + 3");
}
