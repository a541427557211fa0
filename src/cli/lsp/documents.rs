//! The texts that the editor has open, laid over the files on disk.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gen_lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};

use super::position::byte_at;
use crate::syntax::{FileSystem, Loader};

pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

/// By the identity of the file.
#[derive(Default)]
pub struct Documents(BTreeMap<PathBuf, OpenDocument>);

impl Documents {
    /// The identity of a document. One that is not a file, such as a new buffer, goes by its URI.
    pub fn path(&self, uri: &Uri) -> PathBuf {
        if let Some((path, _)) = self.0.iter().find(|entry| entry.1.uri == *uri) {
            return path.clone();
        }
        match uri.to_file_path() {
            Ok(path) if uri.scheme() == "file" => self.identity(&path),
            _ => PathBuf::from(uri.as_str()),
        }
    }

    /// As the editor spells it, if it has the file open.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.get(path).map(|document| document.uri.clone()).or_else(|| Uri::from_file_path(path).ok())
    }

    pub fn get(&self, path: &Path) -> Option<&OpenDocument> {
        self.0.get(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        self.0.insert(self.path(&uri), OpenDocument { uri, version, text });
    }

    pub fn close(&mut self, uri: &Uri) {
        self.0.remove(&self.path(uri));
    }

    pub fn change(&mut self, uri: &Uri, version: i32, changes: Vec<Change>) {
        let path = self.path(uri);
        let Some(document) = self.0.get_mut(&path) else { return };
        document.version = version;
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => document.text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let [start, end] = [part.range.start, part.range.end].map(|end| byte_at(&document.text, end));
                    document.text.replace_range(start..end.max(start), &part.text);
                }
            }
        }
    }
}

impl Loader for Documents {
    fn read(&self, path: &Path) -> io::Result<String> {
        match self.get(path).or_else(|| self.get(&self.identity(path))) {
            Some(document) => Ok(document.text.clone()),
            // Reading a pipe or a terminal could wait for ever, or take the editor's own messages.
            None if !path.metadata()?.is_file() => Err(io::Error::other("it is not a plain file")),
            None => FileSystem.read(path),
        }
    }

    /// A file that has never been saved has the identity that it will have then.
    fn identity(&self, path: &Path) -> PathBuf {
        let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(unsaved).unwrap_or_else(|| path.to_owned())
    }
}
