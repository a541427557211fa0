//! The search for views on its own, so that no ordinary check can hide a wrong proof.

use super::super::shapes::Shapes;
use super::super::subject::AdmittedClaim;
use super::super::{Instances, cover, samples};
use super::families::RandomFamily;
use super::{seeds, with_instances};
use crate::engine::views::{ViewAnswer, ViewSearch};
use crate::error::{Error, Result};

const BUDGET: u64 = 1 << 19;
const LARGEST_SIZE: i64 = 6;

fn search(subject: &AdmittedClaim, members: usize, budget: u64) -> Result<(Shapes, ViewSearch, ViewAnswer)> {
    let (mut shapes, limits) = (Shapes::new(subject, 3)?, &subject.instances.limits);
    let mut views = ViewSearch::new(&shapes.initial, members, limits)?;
    let answer = views.run(&mut shapes, budget, limits)?;
    Ok((shapes, views, answer))
}

#[derive(Debug, Default)]
struct Tally {
    proved: u64,
    /// Proofs that ordinary checks confirmed at each size up to the largest.
    confirmed: u64,
    /// By the least size that fails.
    failed: [u64; LARGEST_SIZE as usize + 1],
    undecided: u64,
}

/// The least size from `first` that fails, or else whether they were all checked in full.
fn first_failure(instances: &Instances, first: i64, budget: u64) -> Result<std::result::Result<i64, bool>> {
    for size in first.max(1)..=LARGEST_SIZE {
        match instances.check(&[size], budget)? {
            Some(instance) if instance.holds() => {}
            Some(_) => return Ok(Ok(size)),
            None => return Ok(Err(false)),
        }
    }
    Ok(Err(true))
}

fn compare(instances: &Instances, members: usize, tally: &mut Tally) -> Result<()> {
    let subject = AdmittedClaim::admit(instances)?;
    let (mut shapes, views, answer) = search(&subject, members, BUDGET)?;
    if answer != ViewAnswer::Closed {
        match first_failure(instances, 1, BUDGET / 8)? {
            Ok(size) => tally.failed[size as usize] += 1,
            Err(_) => tally.undecided += 1,
        }
        return Ok(());
    }
    let unpinned = members.saturating_sub(shapes.initial.pinned.len());
    match first_failure(instances, subject.pinned + unpinned as i64, BUDGET * 4)? {
        Ok(size) => return Err(Error::Unsupported(format!("it is proved, and fails at {size}").into())),
        Err(is_complete) => tally.confirmed += u64::from(is_complete),
    }
    tally.proved += 1;
    cover::check(&subject, unpinned + 1 + tally.proved as usize % 2, &mut shapes, &views, members)
}

#[test]
fn no_proof_coexists_with_a_failure() {
    let (mut tally, seeds) = (Tally::default(), seeds(60));
    for seed in seeds.clone() {
        let (script, members) = (RandomFamily::new(seed).script(), if seed % 8 == 7 { 3 } else { 2 });
        let result = with_instances(&script, |instances| compare(instances, members, &mut tally));
        assert!(result.is_ok(), "seed {seed}, views of {members}:\n{script}\n{result:?}");
    }
    println!("{tally:?}");
    let (cases, failed) = (seeds.count() as u64, tally.failed.iter().sum::<u64>());
    assert!(tally.confirmed >= cases / 5 && failed >= cases / 10, "{tally:?}");
}

const RELAY: &str = "
    N = 3
    Id = {1..N}
    channel take, give, late : Id
    MEMBER(i) = take.i -> give.i -> MEMBER(i)
    LOCK = take?i -> give.i -> LOCK
";

#[test]
fn a_set_that_lacks_views_does_not_cover() {
    let script =
        format!("{RELAY} assert LOCK [T= (||| i : Id @ MEMBER(i)) [| {{| take, give |}} |] LOCK :[for any]: N");
    with_instances(&script, |instances| {
        let subject = AdmittedClaim::admit(instances).unwrap();
        for (budget, expected) in [(0, ViewAnswer::Unfinished), (BUDGET, ViewAnswer::Closed)] {
            let (mut shapes, views, answer) = search(&subject, 2, budget).unwrap();
            assert_eq!(answer, expected);
            assert_eq!(cover::check(&subject, 3, &mut shapes, &views, 2).is_ok(), answer == ViewAnswer::Closed);
        }
    });
}

#[test]
fn what_admission_refuses_would_not_get_past_the_other_checks() {
    for (member, fault) in [
        ("take.i -> card(Id) == 4 & late.i -> STOP", "the views miss a state"),
        ("take.i -> RUN({give.j | j <- Id, j > i})", "an identity that it was not given"),
        ("take.i -> |~| j : Id @ give.j -> STOP", "an identity that it was not given"),
    ] {
        let script = format!("{RELAY} assert RUN({{| take, give |}}) [T= ||| i : Id @ {member} :[for any]: N");
        with_instances(&script, |instances| {
            assert!(AdmittedClaim::admit(instances).is_err());
            let span = instances.assertion.span;
            let subject = AdmittedClaim {
                instances,
                pinned: 0,
                pinned_by: None,
                pinned_count: 0,
                width: 1,
                specification: span,
                implementation: span,
            };
            let checked = search(&subject, 2, BUDGET)
                .and_then(|(mut shapes, views, _)| cover::check(&subject, 4, &mut shapes, &views, 2));
            assert!(checked.unwrap_err().diagnostic().message.contains(fault), "{member}");
        });
    }
}

#[test]
fn ordinary_checks_would_catch_a_wrong_proof_at_its_least_size_or_a_missed_pin() {
    for (member, from, size) in
        [("take.i -> i > 1 & late.i -> STOP", 2, 2), ("take.i -> i == 7 & late.i -> STOP", 2, 8)]
    {
        let script = format!("{RELAY} assert RUN({{| take |}}) [T= ||| i : Id @ {member} :[for any]: N");
        let error = with_instances(&script, |instances| samples::check(instances, from)).unwrap_err();
        assert!(error.diagnostic().message.contains(&format!("miss a failure at N = {size}")), "{member}: {error:?}");
    }
}
