//! Reports that are much larger than the results in them.

use std::io::Read;

use crate::program::Folder;

const LONG_RUN: &str = "
channel a : {0..9}
P(n) = n < 30000 & a.(n % 10) -> P(n + 1)
Q = a?x -> Q
assert P(0) [| Events |] Q :[deadlock free]
";

/// Few components take part in each step, but `--divide` gives every one a state for every step.
const WIDE_RUN: &str = "
channel a
P(n) = n < 10000 & a -> P(n + 1)
assert P(0) ||| (||| i : {1..100} @ STOP) :[deadlock free]
";

/// The output of a command, and the most MiB that it had held when it last wrote.
fn output_and_peak(script: &str, arguments: &str) -> (String, usize) {
    let folder = Folder::with(&[("long.csp", script)]);
    let mut child = folder.command(&format!("{arguments} long.csp")).spawn().unwrap();
    let (mut output, mut peak, mut pipe) = (Vec::new(), 0, child.stdout.take().unwrap());
    while pipe.by_ref().take(1 << 16).read_to_end(&mut output).unwrap() > 0 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let high_water = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        peak = high_water.map_or(peak, |kib| kib.parse::<usize>().unwrap() >> 10);
    }
    child.wait().unwrap();
    (String::from_utf8(output).unwrap(), peak)
}

#[test]
fn a_page_with_a_long_run_stays_within_the_memory_limit() {
    let (page, peak) = output_and_peak(LONG_RUN, "check --format html --threads 1 --max-memory 80M");
    assert!(page.ends_with("</html>\n") && page.matches(r#""kind":"visible""#).count() == 30_000);
    assert!((1..=80).contains(&peak), "{peak} MiB");
}

#[test]
fn components_are_divided_one_at_a_time() {
    let (json, peak) = output_and_peak(WIDE_RUN, "refines --divide --format json --refinement-bfs-workers 1");
    assert!(json.ends_with("}\n") && json.matches("<unchanged>").count() == 1_000_000);
    assert!((1..=80).contains(&peak), "{peak} MiB");
}

#[test]
fn a_large_file_appears_whole_and_leaves_nothing_beside_it() {
    let folder = Folder::with(&[("long.csp", LONG_RUN)]);
    folder.run("check long.csp --format json -o out.json").exits(1);
    let report: serde_json::Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    assert_eq!(report["results"][0]["counterexample"]["trace"].as_array().unwrap().len(), 30_000);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}
