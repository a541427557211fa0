//! The second check against proofs that have been spoilt.

use std::sync::Arc;

use super::recheck::is_proof;
use super::search::{Finding, PieceSearch, SearchAllowance, Treatment};
use super::*;
use crate::compile::{Compiler, Side, Style};
use crate::eval::Evaluator;
use crate::names::{self, Name};
use crate::property::{Comparison, Goal};
use crate::term::{Context, Equivalence, Time};
use crate::types;

/// It is safe while `D <= 4`.
const SCRIPT: &str = "D = 1\nchannel a, b\nSYSTEM = ((WAIT(D) ; a ->{D} STOP) [>{5} b -> STOP) \\ {a}";

/// Whether a true proof is still accepted after `spoil`.
fn survives(spoil: impl FnOnce(&mut PieceSearch)) -> bool {
    let (mut sources, program) = names::load_text(SCRIPT);
    let (mut program, piece) = (program.unwrap(), Polyhedron::from_iter([LinearForm::new(vec![4, -1])]));
    let roots = ["STOP", "SYSTEM"].map(|text| program.add_expression(&mut sources, "", text).unwrap());
    let Some(Name::Definition(delay)) = program.lookup("D") else { panic!("it is defined") };
    let mut types = types::check(&program).unwrap();
    roots.iter().for_each(|&root| _ = types.add_expression(&program, root).unwrap());
    let mut compiler = Compiler::new(Evaluator::new(Arc::new(program), Arc::new(types)), Default::default());
    compiler.evaluator.open_delays(&[delay], &piece).unwrap();
    let [specification, subject] = [(roots[0], false), (roots[1], true)].map(|(root, timed)| {
        let (time, style) = if timed { (Time::Discrete, Style::Timed) } else { (Time::Untimed, Style::Untimed) };
        let (term, context) = (compiler.evaluator.process(root).unwrap(), Context::new(time, Equivalence::Traces));
        Side { written: term, term, context, style, tock: None, timed, has_timed_prefix: false, has_priority: false }
    });
    let goal = Goal::Refinement(specification, Comparison::TimewiseTraces);
    let (problem, expander) = (
        Problem { goal, subject, divergences: false, reduce: false, asks_for_symmetry: false },
        &mut Expander::new(&mut compiler),
    );
    let mut automaton = OpenAutomaton::new(expander, &problem, 1).unwrap();
    let start = automaton.start(expander).unwrap();
    let mut search =
        PieceSearch::new(&mut automaton, &piece, SearchAllowance { polyhedra: 100, laps: 1 }, DelayWatch::Unexpected);
    assert!(matches!(search.run(expander, u64::MAX, &mut Statistics::default()), Ok(Finding::Holds)));
    spoil(&mut search);
    is_proof(&search, start).unwrap()
}

#[test]
fn a_planted_fault_is_caught() {
    assert!(survives(|_| ()));
    assert!(!survives(|search| search.piece = Box::leak(Box::default())));
    for node in 0..4 {
        assert!(!survives(|search| search.nodes[node].treatment = Treatment::Waiting));
        assert!(!survives(|search| search.nodes[node].treatment = Treatment::CoveredBy(node)));
        assert!(!survives(|search| {
            let smaller = search.store.get(search.nodes[node].polyhedron).and(&[LinearForm::new(vec![3, -1])]);
            search.nodes[node].polyhedron = search.store.add(smaller).unwrap();
        }));
    }
    assert!(!survives(|search| search.nodes[0].polyhedron = search.store.add(Polyhedron::default()).unwrap()));
    assert!(!survives(|search| {
        let Treatment::Expanded(arrivals) = &mut search.nodes[0].treatment else { panic!("the start is expanded") };
        arrivals.fill(None);
    }));
}
