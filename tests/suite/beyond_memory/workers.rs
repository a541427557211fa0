//! `tcsp worker` and `--workers`, as processes, and all that can go wrong between them.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::{COUNTERS, EXPLICIT};
use crate::program::{Folder, Run};

const KEY_VARIABLE: &str = "TCSP_CLUSTER_KEY";

struct Worker {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
    address: String,
}

impl Worker {
    /// It runs in an empty folder, since it needs no file of the script's.
    fn start(more: &str) -> Worker {
        let mut command = Folder::with(&[]).command(&format!("worker --listen 127.0.0.1:0 --threads 1 {more}"));
        let mut child = command.current_dir("/").env(KEY_VARIABLE, "secret").spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut worker = Worker { child, log, address: String::new() };
        worker.address = worker.await_line("listening on ").replace("listening on ", "");
        worker
    }

    fn await_line(&mut self, text: &str) -> String {
        self.log.by_ref().map(Result::unwrap).find(|line| line.contains(text)).expect("the worker has ended")
    }

    fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn folder() -> Folder {
    let main = "include \"parts/counters.csp\"
print N + 1
LIMITED(n) = n < 4 * N & up?i -> LIMITED(n + 1) [] at?i -> LIMITED(n)
assert LIMITED(0) [T= ||| i : {0..N-1} @ C(i, 0)
";
    Folder::with(&[("main.csp", main), ("parts/counters.csp", COUNTERS)])
}

fn check(folder: &Folder, workers: &[&str], arguments: &str) -> Command {
    let mut command = folder.command(&format!("check {arguments} {EXPLICIT} --workers {}", workers.join(",")));
    command.env(KEY_VARIABLE, "secret");
    command
}

fn assert_serves(folder: &Folder, workers: &[&str]) {
    Run::of(&mut check(folder, workers, "parts/counters.csp")).exits(0).prints("100,000 states");
}

/// A check that would take hours, once all of its workers have begun.
fn begin_long_check(folder: &Folder, workers: [&mut Worker; 2]) -> Child {
    let addresses = [&*workers[0].address, &*workers[1].address];
    let child = check(folder, &addresses, "parts/counters.csp -D N=12").spawn().unwrap();
    workers.into_iter().for_each(|worker| _ = worker.await_line("checking parts/counters.csp"));
    // By then the search is all but surely divided. The results must be the same if it is not.
    std::thread::sleep(std::time::Duration::from_millis(500));
    child
}

fn without_times(run: &Run) -> Value {
    let mut report = run.json();
    for result in report["results"].as_array_mut().unwrap() {
        result.as_object_mut().unwrap().retain(|name, _| !name.contains("seconds"));
    }
    report["results"].take()
}

#[test]
fn workers_get_the_includes_and_the_overrides_and_change_no_result() {
    let (folder, workers) = (folder(), [Worker::start(""), Worker::start("")]);
    let arguments = "main.csp -D N=6 --search breadth --format json";
    let alone = folder.run(&format!("check {arguments} {EXPLICIT}")).exits(1);
    let shared = Run::of(&mut check(&folder, &[&workers[0].address, &workers[1].address], arguments)).exits(1);
    assert_eq!(without_times(&shared), without_times(&alone));
    Run::of(&mut check(&folder, &[&workers[0].address], ". -D N=3")).exits(1).prints("2 scripts");
}

#[test]
fn neither_side_starts_without_a_secret() {
    for arguments in ["worker --listen 127.0.0.1:0", "check main.csp --workers 127.0.0.1:1"] {
        Run::of(folder().command(arguments).env_remove(KEY_VARIABLE)).refuses(KEY_VARIABLE);
        Run::of(folder().command(arguments).env(KEY_VARIABLE, "")).refuses(KEY_VARIABLE);
    }
}

#[test]
fn a_worker_refuses_the_wrong_secret_and_rubbish_and_goes_on() {
    let (folder, mut worker) = (folder(), Worker::start(""));
    let mut wrong = check(&folder, &[&worker.address], "main.csp");
    Run::of(wrong.env(KEY_VARIABLE, "guess")).refuses(&format!("the worker at {} has another secret", worker.address));
    worker.await_line("has another secret");
    let mut rng = fastrand::Rng::with_seed(0);
    for start in [&b""[..], b"GET / HTTP/1.1\r\n\r\n", b"tcsp cluster\n"] {
        let rubbish: Vec<u8> = start.iter().copied().chain(std::iter::repeat_with(|| rng.u8(..)).take(5000)).collect();
        let _ = TcpStream::connect(&worker.address).unwrap().write_all(&rubbish);
        worker.await_line("refused");
    }
    let _silent = TcpStream::connect(&worker.address).unwrap();
    assert_serves(&folder, &[&worker.address]);
}

#[test]
fn a_peer_that_is_absent_or_something_else_is_an_error_that_names_it() {
    let greeting = format!("tcsp cluster\n{:96}", "0.0.1 (other)");
    for (reply, complaint) in [(greeting, "has version 0.0.1 (other)"), ("x".repeat(200), "is not tcsp")] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let child = check(&folder(), &[&address], "main.csp").spawn().unwrap();
        let mut socket = listener.accept().unwrap().0;
        socket.write_all(reply.as_bytes()).unwrap();
        let _ = socket.read_to_end(&mut Vec::new());
        Run::from(child.wait_with_output().unwrap()).refuses(&format!("the worker at {address} {complaint}"));
    }
    let address = Worker::start("").address.clone();
    Run::of(&mut check(&folder(), &[&address], "main.csp")).refuses(&format!("{address} cannot be reached"));
}

#[test]
fn a_worker_that_dies_or_falls_silent_is_named_and_the_other_goes_on() {
    for (signal, complaint) in [(Signal::SIGKILL, "has gone"), (Signal::SIGSTOP, "has been silent")] {
        let (folder, mut lost, mut other) = (folder(), Worker::start(""), Worker::start(""));
        let child = begin_long_check(&folder, [&mut lost, &mut other]);
        lost.signal(signal);
        Run::from(child.wait_with_output().unwrap()).exits(3).prints(&format!("{} {complaint}", lost.address));
        assert_serves(&folder, &[&other.address]);
        if signal == Signal::SIGSTOP {
            lost.signal(Signal::SIGCONT);
            assert_serves(&folder, &[&lost.address, &other.address]);
        }
    }
}

#[test]
fn workers_outlive_the_first_process() {
    let (folder, mut one, mut other) = (folder(), Worker::start(""), Worker::start(""));
    let mut child = begin_long_check(&folder, [&mut one, &mut other]);
    let busy = format!("{} is busy with another check", one.address);
    Run::of(&mut check(&folder, &[&one.address], "main.csp")).refuses(&busy);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_serves(&folder, &[&one.address, &other.address]);
}

#[test]
fn a_worker_that_runs_out_of_memory_says_so() {
    let (folder, worker) = (folder(), Worker::start("--max-memory 80M"));
    let run = Run::of(&mut check(&folder, &[&worker.address], "parts/counters.csp -D N=12")).exits(3);
    run.prints(&format!("{} gave up: the memory limit of 80 MiB", worker.address));
    assert_serves(&folder, &[&worker.address]);
}

#[test]
fn a_depth_first_search_that_fills_one_memory_goes_on_everywhere_breadth_first() {
    let (folder, worker) = (folder(), Worker::start(""));
    let arguments = "parts/counters.csp -D N=6 --search depth --max-memory 80M --disk scratch";
    Run::of(&mut check(&folder, &[&worker.address], arguments)).exits(0).prints("1,000,000 states");
    Run::of(&mut check(&folder, &[&worker.address, &worker.address], "main.csp")).refuses("is named twice");
}
