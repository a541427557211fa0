//! The scripts that the open documents belong to, each with its analysis.
//!
//! An analysis remembers all that it read or failed to read, and holds for as long as reading those again gives the
//! same. So it does not matter whether the editor reports a change on disk.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{Location, TextDocumentPositionParams, Uri};

use super::documents::Documents;
use super::{includers, position};
use crate::analysis::ScriptAnalysis;
use crate::check::Options;
use crate::cli::{system, target};
use crate::diagnostic::{Diagnostic, catch_panic};
use crate::source::Span;
use crate::syntax::Loader;

/// Each path that was read, with its text if it had one.
type FilesRead = Vec<(PathBuf, Option<String>)>;

struct AnalysedScript {
    analysis: Arc<ScriptAnalysis>,
    read: FilesRead,
}

struct RecordingLoader<'d> {
    documents: &'d Documents,
    read: RefCell<FilesRead>,
}

impl Loader for RecordingLoader<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        let text = self.documents.read(path);
        self.read.borrow_mut().push((path.to_owned(), text.as_ref().ok().cloned()));
        text
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.documents.identity(path)
    }
}

/// A byte of a file, in a script that holds it.
pub struct ScriptCursor {
    pub analysis: Arc<ScriptAnalysis>,
    pub path: PathBuf,
    pub byte: usize,
}

pub struct OpenScripts {
    pub documents: Documents,
    /// The folders of the editor's workspace.
    pub folders: Vec<PathBuf>,
    /// The limits on loading.
    pub options: Options,
    scripts: Vec<AnalysedScript>,
}

impl OpenScripts {
    pub fn new() -> OpenScripts {
        let options = Options { max_memory: system::default_memory_limit(), ..Options::default() };
        OpenScripts { documents: Documents::default(), folders: Vec::new(), options, scripts: Vec::new() }
    }

    pub fn analyses(&self) -> impl Iterator<Item = &Arc<ScriptAnalysis>> {
        self.scripts.iter().map(|script| &script.analysis)
    }

    /// Brings every analysis up to date, and gives each open document a script.
    pub fn refresh(&mut self) {
        self.drop_unneeded();
        for script in std::mem::take(&mut self.scripts) {
            let (root, documents) = (&script.analysis.root, &self.documents);
            if script.read.iter().all(|(path, text)| documents.read(path).ok() == *text) {
                self.scripts.push(script);
            } else if documents.read(root).is_ok() {
                self.scripts.push(self.analyse(root));
            }
        }
        for path in self.documents.paths() {
            if self.holding(path).is_none() {
                let outer = self.analyse(&self.roots(path)[0]);
                self.scripts.push(if outer.analysis.covers(path) { outer } else { self.analyse(path) });
            }
        }
        self.drop_unneeded();
    }

    /// A script is needed if it is open and no other includes it, or if it alone holds some open file.
    fn drop_unneeded(&mut self) {
        let mut index = 0;
        while let Some(AnalysedScript { analysis, .. }) = self.scripts.get(index) {
            let is_elsewhere =
                |path: &Path| self.analyses().any(|other| !Arc::ptr_eq(other, analysis) && other.covers(path));
            if self.documents.paths().any(|path| analysis.covers(path) && !is_elsewhere(path)) {
                index += 1;
            } else {
                self.scripts.remove(index);
            }
        }
    }

    fn roots(&self, path: &Path) -> Vec<PathBuf> {
        let roots = self.guarded(|| includers::roots(path, &self.documents, &self.folders));
        roots.unwrap_or_else(|_| vec![path.to_owned()])
    }

    fn analyse(&self, root: &Path) -> AnalysedScript {
        let loader = RecordingLoader { documents: &self.documents, read: RefCell::default() };
        let analysis = self.guarded(|| ScriptAnalysis::new(root, &loader));
        let analysis = Arc::new(analysis.unwrap_or_else(|reason| ScriptAnalysis::failed(root, reason)));
        AnalysedScript { analysis, read: loader.read.into_inner() }
    }

    /// Does `work` so that neither the limit on memory nor a bug of ours ends the server.
    pub fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
        catch_panic(|| target::within(&self.options, work))?.map_err(|stopped| Diagnostic::error(stopped.to_string()))
    }

    /// The script as part of which a file is shown.
    pub fn holding(&self, path: &Path) -> Option<&Arc<ScriptAnalysis>> {
        self.analyses().find(|analysis| analysis.covers(path))
    }

    /// Every script that a file is part of, open or not.
    pub fn all_holding(&self, path: &Path) -> Vec<Arc<ScriptAnalysis>> {
        let mut found: Vec<_> = self.analyses().filter(|analysis| analysis.covers(path)).cloned().collect();
        for root in self.roots(path) {
            if found.iter().all(|known| !known.covers(&root)) {
                found.push(self.analyse(&root).analysis);
            }
        }
        found
    }

    pub fn cursor(&self, at: &TextDocumentPositionParams) -> Option<ScriptCursor> {
        let path = self.documents.path(&at.text_document.uri);
        let analysis = self.holding(&path)?.clone();
        let byte = position::byte_at(analysis.copies(&path).next()?.text(), at.position);
        Some(ScriptCursor { analysis, path, byte })
    }

    pub fn uri(&self, analysis: &ScriptAnalysis, span: Span) -> Option<Uri> {
        self.documents.uri(analysis.path(span))
    }

    pub fn location(&self, analysis: &ScriptAnalysis, span: Span) -> Option<Location> {
        Some(Location { uri: self.uri(analysis, span)?, range: position::range(&analysis.sources, span) })
    }
}
