//! `check`, `lint` and `eval`, as a user or a script calls them.

use serde_json::{Value, json};

use crate::program::{Folder, Run, column};

const MIXED: &str = "\
channel a, b, m
N = 2
P = a -> m -> b -> P
assert P :[deadlock free]
assert a -> STOP [T= P \\ {m}
assert not STOP [T= P
print N + 1
";
const PASSING: &str = "N = 2\nassert N == 2\n";
const ENDLESS: &str = "\
channel a
C(n) = a -> C(n + 1)
assert STOP [T= STOP
assert C(0) :[deadlock free]
assert SKIP [T= SKIP
";

fn script(text: &str) -> Folder {
    Folder::with(&[("s.csp", text)])
}

fn verdicts(run: &Run) -> Value {
    column(&run.json()["results"], "verdict")
}

#[test]
fn text_gives_each_result_and_then_a_summary() {
    let run = script(MIXED).run("check s.csp").exits(1);
    let run = run.prints("passed  P :[deadlock free]\n        s.csp:4 ").prints("failed  a -> STOP [T= P \\ {m}");
    let run = run.prints("print   N + 1\n        3\n");
    assert!(run.out.lines().last().unwrap().starts_with("2 passed, 1 failed in "), "{run:?}");
    assert_eq!(run.err, "");
}

#[test]
fn json_gives_verdicts_figures_and_counterexamples() {
    let report = script(MIXED).run("check s.csp --format json").exits(1).json();
    assert_eq!((&report["version"], &report["file"], &report["errors"]), (&json!(1), &json!("s.csp"), &json!([])));
    let results = &report["results"];
    assert_eq!(column(results, "verdict"), json!(["passed", "failed", "passed"]));
    assert_eq!(column(results, "line"), json!([4, 5, 6]));
    assert_eq!((&results[0]["visited_states"], &results[0]["counterexample"]), (&json!(3), &Value::Null));
    let found = &results[1]["counterexample"];
    assert_eq!((&found["kind"], &found["trace"], &found["event"]), (&json!("trace"), &json!(["a", "b"]), &json!("b")));
    assert_eq!(column(&found["steps"], "kind"), json!(["visible", "hidden", "visible"]));
    assert_eq!(column(&found["steps"], "event"), json!(["a", "m", "b"]));
    assert_eq!(report["prints"][0]["value"], "3");
}

#[test]
fn an_error_outweighs_a_failure_and_a_failure_a_limit() {
    script(PASSING).run("check s.csp").exits(0);
    script(ENDLESS).run("check s.csp --timeout 0.2").exits(3).prints("time limit");
    let failing = format!("{ENDLESS}assert false\n");
    script(&failing).run("check s.csp --timeout 0.2").exits(1);
    script(&format!("{failing}assert head(<>)\n")).run("check s.csp --timeout 0.2").refuses("s.csp:7:");
    script("print 1 / 0").run("check s.csp").refuses("s.csp:1:");
}

#[test]
fn a_check_that_runs_out_of_memory_leaves_room_for_the_next() {
    let run = script(ENDLESS).run("check s.csp --max-memory 80M --format json").exits(3).prints("memory limit");
    assert_eq!(verdicts(&run), json!(["passed", "inconclusive", "passed"]));
}

#[test]
fn a_search_without_hints_that_runs_out_of_memory_leaves_the_hinted_one_to_finish() {
    let text = "transparent sbisim
        channel a, b
        CYCLE = a -> a -> b -> CYCLE
        PART = sbisim((||| j : {1..10} @ CYCLE) [[b <- a]])
        assert (||| i : {1..20} @ PART) :[deadlock free [F]]";
    script(text).run("check s.csp --threads 1 --max-memory 100M").exits(0).prints("1 state, 20 transitions");
}

#[test]
fn a_script_that_does_not_load_still_has_its_object() {
    let folder = script("P = Q\n");
    assert_eq!(folder.run("check s.csp").refuses("s.csp:1:5").out, "");
    let run = folder.run("check s.csp absent.csp --format json").exits(2);
    let reports = run.objects();
    assert_eq!((&reports[0]["errors"][0]["line"], &reports[0]["results"]), (&json!(1), &json!([])));
    assert_eq!((&reports[1]["file"], run.err.as_str()), (&json!("absent.csp"), ""));
}

#[test]
fn a_line_selects_the_assertion_that_starts_there() {
    let folder = Folder::with(&[("s.csp", MIXED), ("t.csp", "include \"s.csp\"\n\n\n\nassert true\n")]);
    let lines = |arguments| column(&folder.run(arguments).exits(0).json()["results"], "line");
    assert_eq!(lines("check s.csp:6 s.csp:4 --format json"), json!([4, 6]));
    assert_eq!(lines("check t.csp:5 --format json"), json!([5]));
    folder.run("check s.csp:3").refuses("no assertion starts on line 3").logs("nearest starts on line 4");
    folder.run("check t.csp:4").refuses("no assertion starts on line 4");
}

#[test]
fn nothing_to_check_is_never_a_silent_pass() {
    let folder = Folder::with(&[("s.csp", "N = 1"), ("empty/notes.txt", "")]);
    folder.run("check s.csp").exits(0).prints("no assertions");
    folder.run("check empty").refuses("no .csp or .cspm file");
    folder.run("check absent.csp").refuses("absent.csp");
}

#[test]
fn a_constant_can_be_replaced() {
    let folder = script(PASSING);
    folder.run("check s.csp -D N=1+2").exits(1);
    folder.run("check s.csp -D M=3").refuses("names no constant");
    assert_eq!(folder.run("eval s.csp -N*2 -D N=5").exits(0).out, "-10\n");
}

#[test]
fn wrong_options_are_refused() {
    for option in ["--threads 0", "--timeout 0", "--timeout nan", "--max-memory 12", "--engine fast", "-D N"] {
        script(PASSING).run(&format!("check s.csp {option}")).refuses("invalid value");
    }
}

#[test]
fn standard_input_is_a_script() {
    let utf16: Vec<u8> = "\u{feff}assert 1 < 2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    Folder::with(&[]).pipe("check -", &utf16).exits(0).prints("<stdin>:1");
}

#[test]
fn lint_is_silent_unless_something_is_wrong() {
    let folder = Folder::with(&[("good.csp", MIXED), ("typed.csp", "N = 1 + true"), ("broken.csp", "N = (1")]);
    let run = folder.run("lint good.csp").exits(0);
    assert_eq!(run.out + &run.err, "");
    folder.run("lint --syntax-only typed.csp").exits(0);
    folder.run("lint --syntax-only broken.csp").refuses("broken.csp:1:");
    folder.run("lint broken.csp typed.csp good.csp").refuses("broken.csp:1:").logs("typed.csp:1:");
}

#[test]
fn eval_locates_its_errors() {
    let folder = script("f(x) = 1 / x");
    folder.run("eval s.csp f(0)").refuses("s.csp:1:");
    folder.run("eval s.csp g(0)").refuses("<expression>:1:1");
}

fn suite() -> Folder {
    let files = [("d/z.csp", PASSING), ("d/a/b.cspm", MIXED), ("d/library.csp", "N = 1"), ("d/notes.txt", "?")];
    Folder::with(&files)
}

#[test]
fn a_folder_gives_a_line_for_each_script_and_then_the_failures() {
    for threads in [1, 4] {
        let run = suite().run(&format!("check d --threads {threads}")).exits(1);
        let out = run.out.replace("d\\a\\", "d/a/").replace("d\\", "d/");
        let words = |line: &str| line.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
        let lines: Vec<_> = out.lines().map(words).collect();
        let first = ["failed d/a/b.cspm 2", "d/library.csp no assertions", "passed d/z.csp 1", "", "failed a ->"];
        assert_eq!(lines[..5], first);
        assert!(out.lines().last().unwrap().starts_with("3 scripts: 3 passed, 1 failed in "), "{out}");
        assert!(!out.contains("deadlock free"), "{out}");
    }
    suite().run("check d --verbose").exits(1).prints("passed  P :[deadlock free]");
}

#[test]
fn a_script_is_not_blamed_for_the_memory_that_its_neighbour_takes() {
    let modest = "channel a\nC(n) = a -> C((n + 1) % 3000)\n".to_owned() + &"assert C(0) [FD= C(1)\n".repeat(60);
    let folder = Folder::with(&[("d/greedy.csp", ENDLESS), ("d/modest.csp", &modest)]);
    let reports = folder.run("check d --threads 2 --max-memory 80M --format json").exits(3).objects();
    assert_eq!(column(&reports[0]["results"], "verdict"), json!(["passed", "inconclusive", "passed"]));
    assert_eq!(column(&reports[1]["results"], "verdict"), json!(vec!["passed"; 60]));
}

#[test]
fn junit_has_a_case_for_each_assertion() {
    let files = [("d/a&b.csp", "assert \"<\" == \"&\"\nassert true\n"), ("d/c.csp", ENDLESS), ("d/e.csp", "\u{1b}")];
    let run = Folder::with(&files).run("check d --format junit --timeout 0.2").exits(2);
    let document = roxmltree::Document::parse(&run.out).unwrap();
    let totals = ["tests", "failures", "errors"].map(|name| document.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["6", "1", "2"]);
    let cases: Vec<_> = document.descendants().filter(|node| node.has_tag_name("testcase")).collect();
    let kinds = cases.iter().map(|case| case.first_element_child().and_then(|child| child.attribute("type")));
    assert_eq!(kinds.collect::<Vec<_>>(), [Some("failed"), None, None, Some("inconclusive"), None, Some("error")]);
    assert_eq!(cases[0].attribute("name"), Some("\"<\" == \"&\""));
    assert!(cases[0].attribute("classname").unwrap().ends_with("a&b.csp"));
}

#[test]
fn junit_holds_whatever_a_string_can() {
    let folder = Folder::with(&[("s.csp", "assert \"\u{1b}[1m\u{fffe}]]>\" == \"\"")]);
    let run = folder.run("check s.csp --format junit").exits(1);
    let document = roxmltree::Document::parse(&run.out).unwrap();
    let case = document.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
    assert!(case.attribute("name").unwrap().contains("[1m\u{fffd}]]>"), "{}", run.out);
    assert_eq!((case.attribute("file"), case.attribute("line")), (Some("s.csp"), Some("1")));
}

#[test]
fn wide_characters_keep_columns_aligned() {
    let script = "channel say : {\"你好\", \"abcd\"}\nP = say.\"你好\" -> say.\"abcd\" -> STOP\n\
                  assert say.\"你好\" -> STOP [T= P ||| STOP";
    let run = Folder::with(&[("s.csp", script)]).run("check s.csp").exits(1);
    run.prints("say.\"你好\"  P\n").prints("say.\"abcd\"  P ").prints(&format!("\n{:28}^^^^^^^^^^\n", ""));
}

#[test]
fn output_replaces_a_file_whole_and_leaves_nothing_else() {
    let folder = Folder::with(&[("s.csp", PASSING), ("out/r.json", &"old ".repeat(1000))]);
    assert_eq!(folder.run("check s.csp --format json --output out/r.json").exits(0).out, "");
    assert_eq!(serde_json::from_str::<Value>(&folder.read("out/r.json")).unwrap()["file"], "s.csp");
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 1);
    folder.run("check s.csp --output absent/r.txt").refuses("cannot write to absent/r.txt");
    folder.run("check s.csp --output out").refuses("cannot write to out");
}

#[test]
fn output_never_replaces_a_script_or_what_it_includes() {
    let files = [("d/s.csp", "include \"../part.txt\"\nassert N > 0"), ("part.txt", "N = 2"), ("other.csp", PASSING)];
    let folder = Folder::with(&files);
    for command in ["check d/s.csp", "check d", "sweep d/s.csp -D N=1..2"] {
        for (name, text) in files {
            folder.run(&format!("{command} --output ./{name}")).refuses("would overwrite");
            assert_eq!(folder.read(name), text);
        }
    }
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let folder = script(MIXED);
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Run::of(folder.command("check s.csp").envs(variables)).out.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for arguments in ["check d", "check d/z.csp", "refines d/z.csp", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Run::of(suite().command(arguments).stdout(writer)).exits(141).err, "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let (folder, full) = (script(PASSING), std::fs::File::create("/dev/full").unwrap());
    Run::of(folder.command("check s.csp").stdout(full)).refuses("cannot write to standard output");
    folder.run("check s.csp --output /dev/full").refuses("cannot write to /dev/full");
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_steer_the_terminal() {
    let folder = Folder::with(&[("d/\u{1b}[2J\u{9b}.csp", "assert false\nassert head(<>)")]);
    for format in ["text", "json", "junit"] {
        let run = folder.run(&format!("check d --format {format}")).exits(2);
        assert!(!(run.out + &run.err).contains(['\u{1b}', '\u{9b}']), "{format}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_results_so_far() {
    use std::io::{BufRead, BufReader, Read};
    let folder =
        Folder::with(&[("d/a.csp", PASSING), ("d/b.csp", ENDLESS), ("d/c.csp", ENDLESS), ("d/e.csp", PASSING)]);
    for (arguments, ending) in [("check d/b.csp", "1 passed, 2 inconclusive"), ("check d --threads 2", "inconclusive")]
    {
        let mut child = folder.command(arguments).spawn().unwrap();
        let (mut out, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        out.read_line(&mut text).unwrap();
        assert!(text.starts_with("passed"), "{text}");
        let kill = std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status();
        assert!(kill.unwrap().success());
        out.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(3), "{text}");
        assert!(text.contains("interrupted") && text.lines().last().unwrap().contains(ending), "{text}");
    }
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let folder = Folder::with(&[]);
    for shell in ["bash", "zsh", "fish"] {
        folder.run(&format!("completions {shell}")).exits(0).prints("max-memory").prints("bisect");
    }
    folder.run("man").exits(0).prints(".TH tcsp 1").prints("TCSP SWEEP").prints(r"\-\-max\-memory");
}

#[test]
fn the_manual_mentions_every_option() {
    let (manual, folder) = (include_str!("../../docs/commands.md"), Folder::with(&[]));
    for command in ["check", "lint", "eval", "sweep", "refines", "graph", "repl"] {
        let help = folder.run(&format!("{command} -h")).exits(0).out;
        for option in help.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(manual.contains(option), "{command} {option}");
        }
    }
}
