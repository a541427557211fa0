//! Every format, on the outcomes that only a limit or a bug of ours gives.

use super::refines::{Json, Plain, RefinesView};
use super::text::{Detail, TextFormat};
use super::{Answered, Checked, ScriptReport, html, json, junit};
use crate::Script;
use crate::check::{Checker, Options, Outcome, Verdict};
use crate::diagnostic::{Colour, catch_panic};
use crate::witness::explain;

/// A failure and a negated one, each changed by `alter`, as text, JUnit, HTML, `refines`, JSON and FDR's JSON.
fn formats(alter: impl Fn(&mut Checker, &mut Outcome)) -> [String; 6] {
    let script =
        Script::from_text("channel a, b\nP = a ->{2} b -> STOP\nassert a -> STOP [T= P\nassert not a -> STOP [T= P")
            .unwrap();
    let mut checker = script.checker(Options::default());
    let entries = script.assertions().map(|assertion| {
        let mut outcome = checker.check(assertion);
        alter(&mut checker, &mut outcome);
        Answered::Assertion(Box::new(Checked::new(&script, assertion, outcome)))
    });
    let reports =
        [ScriptReport { sources: script.sources().clone(), entries: entries.collect(), ..Default::default() }];
    let (report, view) = (&reports[0], RefinesView { brief: false, divide: true, reveal_taus: true });
    let (text, plain) = (
        TextFormat { colour: Colour::Plain, detail: Detail::Everything },
        Plain { view, colour: Colour::Plain, log: true },
    );
    let formats = [
        report.entries.iter().map(|entry| text.entry(&report.sources, entry).to_string()).collect(),
        junit::render(&reports).to_string(),
        html::render(&reports).to_string(),
        report.entries.iter().map(|entry| plain.entry(entry).to_string()).collect(),
        json::render(report).to_string(),
        Json { view, events: Default::default() }.object(report, &report.entries).to_string(),
    ];
    roxmltree::Document::parse(&formats[1]).unwrap();
    assert!(formats[2].ends_with("</html>\n"));
    assert!(formats[4..].iter().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
    formats
}

#[test]
fn an_outline_has_its_trace_and_no_states() {
    let [text, junit, html, plain, json, fdr] = formats(|checker, outcome| {
        let witness = outcome.counterexample.take().unwrap().witness.unwrap();
        let actions: Vec<_> = witness.run.steps.iter().map(|step| step.action).collect();
        outcome.counterexample =
            Some(explain::outline(checker.compiler(), (&actions, witness.loop_start), &witness.fault, true));
    });
    assert!(text.contains("2 units pass") && !text.contains("ends as"), "{text}");
    assert!([text, junit, html, json].iter().all(|report| report.contains("At time 2 the implementation can do b")));
    assert!(plain.contains("Trace: <a, delay(2)>") && plain.contains("Error Event: b"), "{plain}");
    assert!(!plain.contains("Component") && !fdr.contains('…'), "{plain}{fdr}");
}

#[test]
fn a_verdict_stands_without_a_counterexample() {
    let [text, junit, html, plain, json, fdr] = formats(|_, outcome| {
        outcome.counterexample = None;
        outcome.notes.push("nothing more is known".into());
    });
    assert!(text.starts_with("failed") && junit.contains("<failure") && plain.contains("Result: Failed"));
    assert!(fdr.contains(r#""result":0"#) && fdr.contains(r#""counterexamples":[]"#));
    assert!([text, junit, html, plain, json].iter().all(|report| report.contains("nothing more is known")));
}

#[test]
fn a_panic_is_an_error_of_its_assertion() {
    let [text, junit, html, plain, json, fdr] = formats(|_, outcome| {
        let errors = vec![catch_panic(|| panic!("index {} is out of range", 7)).unwrap_err()];
        *outcome = Outcome { verdict: Verdict::Error, counterexample: None, errors, ..outcome.clone() };
    });
    assert!(text.starts_with("error") && plain.contains("Result: Error"));
    assert!(
        [junit, html, json, fdr].iter().all(|report| report.contains("not in your script: index 7 is out of range"))
    );
}
