//! Finds the scripts that include a file, which seldom makes sense without one.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::documents::Documents;
use crate::analysis::identity;
use crate::cli::target::is_script;
use crate::syntax::{self, Loader, Origin};

/// Outside the workspace, a file's own folder is searched and this many above it, without what lies below them.
const FOLDERS_ABOVE: usize = 2;
/// The most entries that are looked at in each folder that is searched, in case that is a whole disk.
const ENTRY_LIMIT: usize = 50_000;

/// The outermost scripts that include a file, the nearest first, or else the file itself.
pub fn roots(path: &Path, documents: &Documents, workspace: &[PathBuf]) -> Vec<PathBuf> {
    let read = |script: PathBuf| {
        let sources = syntax::files_of(Origin::Path(&script), documents);
        let included: Vec<_> = sources.files().iter().skip(1).map(|file| identity(file, documents)).collect();
        included.iter().any(|file| file == path).then_some((script, included))
    };
    let includers: Vec<_> = suspects(path, documents, workspace).into_iter().filter_map(read).collect();
    let is_outermost = |script: &&PathBuf| includers.iter().all(|other| !other.1.contains(script));
    let mut roots: Vec<_> = includers.iter().map(|entry| &entry.0).filter(is_outermost).cloned().collect();
    roots.sort_by_key(|root| (distance(root, path), root.clone()));
    if roots.is_empty() { vec![path.to_owned()] } else { roots }
}

/// The scripts that quote the name of the file, or that of another such script.
fn suspects(path: &Path, documents: &Documents, workspace: &[PathBuf]) -> Vec<PathBuf> {
    let with_text =
        |script: PathBuf| Some((documents.read(&script).ok().filter(|text| text.contains("include"))?, script));
    let others = scripts_near(path, documents, workspace).filter(|script| script != path);
    let mut others: Vec<_> = others.filter_map(with_text).collect();
    let (mut found, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(included) = pending.pop() {
        let quoted = format!("{}\"", included.file_name().unwrap_or_default().to_string_lossy());
        for (_, script) in others.extract_if(.., |(text, _)| text.contains(&quoted)) {
            pending.push(script.clone());
            found.push(script);
        }
    }
    found
}

fn scripts_near(path: &Path, documents: &Documents, workspace: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let above = path.ancestors().skip(1).take(1 + FOLDERS_ABOVE).map(|folder| WalkDir::new(folder).max_depth(1));
    let saved = above.chain(workspace.iter().map(WalkDir::new)).flat_map(|walk| {
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        walk.into_iter().filter_entry(is_shown).take(ENTRY_LIMIT).flatten().filter(|entry| is_script(entry.path()))
    });
    saved.map(|entry| documents.identity(entry.path())).chain(documents.paths().cloned()).unique()
}

/// The steps up and down the tree of folders from one path to the other.
fn distance(first: &Path, second: &Path) -> usize {
    let shared = first.iter().zip(second).take_while(|(one, other)| one == other).count();
    first.iter().count() + second.iter().count() - 2 * shared
}
