//! Holds the modules to the order that `docs/architecture.md` gives them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// A module may use those before it, and no other.
const ORDER: &[&str] = &[
    "ids",
    "intrinsics",
    "hash_index",
    "stack",
    "event",
    "threads",
    "limits",
    "cluster",
    "thresholds",
    "components",
    "dbm",
    "polyhedra",
    "source",
    "diagnostic",
    "ltl",
    "lts",
    "syntax",
    "names",
    "types",
    "error",
    "term",
    "model",
    "machine",
    "eval",
    "semantics",
    "compile",
    "property",
    "symmetry",
    "engine",
    "witness",
    "check",
    "script",
    "distributed",
    "analysis",
    "report",
    "cli",
];

/// These lie above the evaluator, and must still know nothing of it or of the script.
const BEHIND_THE_BORDER: [&str; 3] = ["property", "symmetry", "engine"];
const FRONT: [&str; 5] = ["syntax", "names", "types", "eval", "semantics"];

/// The source files at or below `path`, without those of tests.
fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let paths = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_stem().is_some_and(|stem| stem != "tests")).flat_map(|path| files(&path)).collect()
}

/// Each source file with its module, and its code without comments and tests.
fn sources() -> Vec<(PathBuf, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let source = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        let module = path.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        (path.clone(), module.trim_end_matches(".rs").to_owned(), code.join("\n"))
    };
    files(&root)
        .into_iter()
        .map(source)
        .filter(|(_, module, _)| !["lib", "main", "allocator"].contains(&&**module))
        .collect()
}

#[test]
fn no_module_uses_a_later_one_and_no_engine_sees_the_evaluator() {
    let (import, place) =
        (Regex::new(r"\bcrate::(\w+)").unwrap(), |name: &str| ORDER.iter().position(|&other| other == name));
    for (path, module, code) in sources() {
        let own = place(&module).unwrap_or_else(|| panic!("`{module}` has no place in the order"));
        for used in import.captures_iter(&code).map(|found| found[1].to_owned()) {
            assert!(place(&used).is_some_and(|used| used <= own), "{} uses `{used}`", path.display());
            assert!(
                !BEHIND_THE_BORDER.contains(&&*module) || !FRONT.contains(&&*used),
                "{} uses `{used}`",
                path.display()
            );
        }
        let names_the_compiler = code.contains("Compiler") || code.contains(".evaluator");
        assert!(!BEHIND_THE_BORDER.contains(&&*module) || !names_the_compiler, "{} uses the compiler", path.display());
    }
}

#[test]
fn only_the_driver_knows_the_engines() {
    let engine = Regex::new(r"\b(?:engine|super)::(explicit|zones)\b").unwrap();
    for (path, _, code) in sources() {
        let is_own = |name: &str| path.iter().any(|part| part == name);
        let names_another = engine.captures_iter(&code).any(|found| !is_own(&found[1]));
        assert!(!names_another || path.ends_with("check/driver.rs"), "{} names an engine", path.display());
    }
}

#[test]
fn only_the_command_line_prints() {
    for (path, module, code) in sources() {
        let prints = ["println!", "print!", "process::exit"].iter().any(|call| code.contains(call));
        assert!(!prints || module == "cli", "{} prints", path.display());
    }
}

#[test]
fn no_two_types_share_a_name() {
    let declaration = Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = HashMap::new();
    for (path, _, code) in sources() {
        for name in declaration.captures_iter(&code).map(|found| found[1].to_owned()) {
            assert_eq!(homes.insert(name.clone(), path.clone()), None, "`{name}` is also in {}", path.display());
        }
    }
}
