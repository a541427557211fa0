//! Tests of what an editor is told, on scripts in memory. A `¦` marks the cursor.

mod damage;
mod names;
mod recovery;
mod renaming;

use std::path::Path;

use super::*;
use crate::syntax::NoFiles;

const ROOT: &str = "main.csp";

fn files(texts: &[(&str, &str)]) -> EditedFiles<'static> {
    EditedFiles { loader: &NoFiles, texts: texts.iter().map(|&(name, text)| (name.into(), text.into())).collect() }
}

fn analysed(text: &str) -> ScriptAnalysis {
    ScriptAnalysis::new(Path::new(ROOT), &files(&[(ROOT, text)]))
}

/// The text without its `¦`, and where that stood.
fn unmarked(marked: &str) -> (String, usize) {
    (marked.replace('¦', ""), marked.find('¦').expect("the text has a cursor"))
}

/// Each as its line and its message.
fn faults(analysis: &ScriptAnalysis) -> Vec<String> {
    let line = |fault: &Diagnostic| fault.span().map_or(0, |span| analysis.sources.start(span).line);
    analysis.diagnostics.iter().map(|fault| format!("{}: {}", line(fault), fault.message)).collect()
}

/// The text after the rename, or the refusal.
fn renamed(text: &str, byte: usize, new: &str) -> Result<String, String> {
    let (loader, analysis) = (files(&[(ROOT, text)]), Arc::new(analysed(text)));
    let places = rename(&analysis, (Path::new(ROOT), byte), new, &loader, |_| vec![analysis.clone()])?;
    let mut text = text.to_owned();
    places.iter().rev().for_each(|(_, span)| text.replace_range(span.start as usize..span.end as usize, new));
    Ok(text)
}
