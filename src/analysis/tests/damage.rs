//! The specs, renamed and damaged at random places.

use super::*;
use crate::check::Options;

fn specs() -> impl Iterator<Item = String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("specs");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted();
    let scripts = paths.filter(|path| path.extension().is_some_and(|extension| extension == "csp"));
    scripts.map(|path| std::fs::read_to_string(path).unwrap()).filter(|text| !text.contains("include \""))
}

fn some_name(analysis: &ScriptAnalysis, random: &mut fastrand::Rng) -> Span {
    random.choice(&analysis.index.occurrences).unwrap().span
}

#[test]
fn any_name_of_a_spec_can_be_renamed_and_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for text in specs() {
        let analysis = analysed(&text);
        for _ in 0..10 {
            let name = some_name(&analysis, &mut random);
            let (old, first) =
                (analysis.sources.snippet(name), analysis.references(Path::new(ROOT), name.start as usize)[0]);
            if analysis.renameable(Path::new(ROOT), name.start as usize).is_ok() {
                let changed = renamed(&text, name.start as usize, "anotherName").unwrap();
                assert!(Script::from_text(&changed).is_ok(), "{old}");
                assert_eq!(renamed(&changed, first.start as usize, old).unwrap(), text);
            }
        }
    }
}

#[test]
fn a_damaged_spec_has_errors_just_if_it_does_not_load() {
    let words = [
        "",
        "",
        "(",
        ")",
        "{",
        "}",
        "\nlet ",
        " within ",
        "\nmodule M\n",
        "\nexports\n",
        "\nendmodule\n",
        "=",
        "?",
        "_",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for text in specs() {
        let analysis = analysed(&text);
        for _ in 0..30 {
            let mut damaged = text.clone();
            let places = (0..random.usize(1..4)).map(|_| some_name(&analysis, &mut random).start as usize);
            for start in places.sorted().rev() {
                let end = damaged.floor_char_boundary(start + random.usize(..12));
                damaged.replace_range(start..end, random.choice(words).unwrap());
            }
            let after = analysed(&damaged);
            assert_eq!(after.script.is_some(), Script::from_text(&damaged).is_ok(), "{damaged}");
            assert!(after.script.is_some() || !after.diagnostics.is_empty(), "{damaged}");
            let byte = damaged.floor_char_boundary(random.usize(..damaged.len()));
            after.describe(Path::new(ROOT), byte, &Options::default());
            complete(&after, &files(&[(ROOT, &damaged)]), Path::new(ROOT), byte);
            crate::syntax::outline(&damaged);
        }
    }
}
