//! `--disk`, on the command line.

use std::process::Command;

use super::{COUNTERS, EXPLICIT};
use crate::program::{Folder, Run};

fn folder() -> Folder {
    Folder::with(&[("counters.csp", COUNTERS)])
}

fn large(more: &str) -> String {
    format!("check counters.csp -D N=7 --max-memory 48M --format json {EXPLICIT} {more}")
}

#[test]
fn a_search_that_does_not_fit_names_the_option_and_passes_with_it() {
    let folder = folder();
    folder.run(&large("")).exits(3).prints("the memory limit of 48 MiB").prints("--disk FOLDER");
    let run = folder.run(&large("--disk new/scratch").replace("--threads 1", "--threads 32")).exits(0);
    assert_eq!(run.json()["results"][0]["visited_states"], 10_000_000);
    assert_eq!(folder.path("new/scratch").read_dir().unwrap().count(), 0);
}

#[test]
fn a_full_disk_is_inconclusive() {
    let (folder, mut shell) = (folder(), Command::new("sh"));
    let line = format!("ulimit -f 200 && exec \"$0\" {}", large("--disk ."));
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_tcsp")]).current_dir(folder.path(""));
    Run::of(&mut shell).exits(3).prints("the disk is full");
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_folder_that_cannot_be_used_is_refused_at_once() {
    folder().run("check counters.csp --disk counters.csp/below").refuses("cannot write files there");
}
