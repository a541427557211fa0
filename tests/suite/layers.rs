//! Holds the modules to the order that `docs/architecture.md` gives them.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those of earlier layers and of its own.
const LAYERS: [&[&str]; 11] = [
    &["lts"],
    &["syntax"],
    &["names"],
    &["types"],
    &["eval"],
    &["process"],
    &["machine"],
    &["zone"],
    &["check", "explain"],
    &["report"],
    &["cli", "repl"],
];

/// The source files below `folder`, without those of tests.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let product = paths.filter(|path| path.file_stem().is_some_and(|stem| stem != "tests"));
    product.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn no_module_uses_a_later_one_and_only_the_last_prints() {
    for (layer, modules) in LAYERS.iter().enumerate() {
        let folders = modules.iter().map(|module| Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
        for path in folders.flat_map(|folder| sources(&folder)) {
            let text = fs::read_to_string(&path).unwrap();
            let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for later in LAYERS[layer + 1..].concat() {
                assert!(!text.contains(&format!("crate::{later}::")), "{} uses `{later}`", path.display());
            }
            let prints = ["println!", "print!", "process::exit"].iter().any(|call| text.contains(call));
            assert!(!prints || layer >= LAYERS.len() - 1, "{} prints", path.display());
        }
    }
}
