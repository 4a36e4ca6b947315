//! Reading a grammar folder, and collecting its mistakes. Shared by every kind of grammar.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

use isaforge_core::{Diagnostic, Severity, SourceMap, Span};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, Deserializer};
use walkdir::WalkDir;

pub(crate) use crate::report::Report;
use crate::spanned::Spanned;
use crate::{Error, Messages, json};

/// The file that makes a folder a grammar, in either notation.
const MANIFESTS: [&str; 2] = ["isa.toml", "isa.json"];

/// The newest `format` that this release reads.
pub(crate) const FORMAT: i64 = 1;

/// The kinds of grammar.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// Instructions that exist only as text, in a manual's notation.
    Text,
    /// Instructions that are sequences of words, in Khronos's JSON schema.
    Words,
    /// Instructions that are bit fields.
    Bits,
}

/// One file of a grammar, with LF line ends and no byte order mark.
#[derive(Debug)]
pub(crate) struct File {
    /// The path within the grammar's folder, with `/` between its parts.
    pub(crate) name: String,
    pub(crate) text: String,
    start: usize,
}

impl File {
    /// The span, among all files, of a range of this one.
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.start + range.start, self.start + range.end)
    }

    /// Reads a file in one of our formats, as TOML or as JSON. `T` does not see the `format` key.
    pub(crate) fn read<T: DeserializeOwned>(&self, report: &Report) -> Option<T> {
        self.deserialize().map_err(|error| report.add(error)).ok()
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let locate = |error: toml::de::Error| {
            Diagnostic::error(self.span(error.span().unwrap_or_default()), error.message())
        };
        let mut table = if self.name.ends_with(".json") {
            json::parse(&self.text)
                .map_err(|error| Diagnostic::error(self.span(error.at), error.message))?
        } else {
            DeTable::parse(&self.text).map_err(locate)?
        };
        table.get_mut().remove("$schema");
        self.take_format(table.get_mut())?;
        T::deserialize(Deserializer::from(table)).map_err(locate)
    }

    /// Checked before all else: a newer format may have keys that would read as mistakes.
    fn take_format(&self, table: &mut DeTable<'_>) -> Result<(), Diagnostic> {
        let Some(format) = table.remove("format") else {
            return Err(Diagnostic::error(self.span(0..0), "the file does not state its format")
                .with_help(format!("start it with `format = {FORMAT}`")));
        };
        let span = self.span(format.span());
        match format.get_ref().as_integer().and_then(|number| number.as_str().parse().ok()) {
            Some(1..=FORMAT) => Ok(()),
            Some(newer @ 1..) => Err(Diagnostic::error(
                span,
                format!("format {newer} is newer than this isaforge, which reads format {FORMAT}"),
            )
            .with_help("update isaforge")),
            _ => Err(Diagnostic::error(span, "`format` is a whole number from 1")),
        }
    }
}

/// The TOML and JSON files in a folder and below it.
#[derive(Debug)]
pub(crate) struct Grammar {
    /// The folder's own name, which generated files cite.
    pub(crate) name: String,
    pub(crate) manifest: File,
    /// The other files, sorted by name.
    pub(crate) files: Vec<File>,
    sources: SourceMap<'static>,
}

impl Grammar {
    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let mut sources = SourceMap::default();
        let mut read = |name: String| -> Result<File, Error> {
            let path = folder.join(&name);
            let text = std::fs::read_to_string(&path).map_err(|error| Error::io(&path, error))?;
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            let start = sources.add(path.display().to_string(), text.clone());
            Ok(File { name, text, start })
        };
        let name = MANIFESTS.into_iter().find(|name| folder.join(name).exists());
        let manifest = read(name.unwrap_or(MANIFESTS[0]).to_owned())?;
        let files = files_below(folder)?
            .into_iter()
            .filter(|name| {
                *name != manifest.name && (name.ends_with(".toml") || name.ends_with(".json"))
            })
            .map(read)
            .collect::<Result<_, _>>()?;
        let absolute = folder.canonicalize().map_err(|error| Error::io(folder, error))?;
        let name = absolute.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, manifest, files, sources })
    }

    /// Adds a file that is not in the folder.
    pub(crate) fn add_file(&mut self, name: String, text: String) {
        let start = self.sources.add(name.clone(), text.clone());
        self.files.push(File { name, text, start });
    }

    pub(crate) fn kind(&self, report: &Report) -> Option<Kind> {
        #[derive(Deserialize)]
        struct Head {
            kind: Spanned<Kind>,
        }
        self.manifest.read(report).map(|head: Head| *head.kind.get_ref())
    }

    /// `result` and the warnings, unless an error was reported.
    pub(crate) fn finish<T>(
        &self,
        result: Option<T>,
        report: Report,
    ) -> Result<(T, Messages), Error> {
        let result = result.filter(|_| report.is_clean());
        let mut diagnostics = report.into_sorted();
        // Warnings about a grammar that is refused would only hide its errors.
        diagnostics.retain(|found| result.is_some() || found.severity == Severity::Error);
        let messages = Messages { sources: self.sources.clone(), diagnostics };
        match result {
            Some(result) => Ok((result, messages)),
            None => Err(Error::grammar(messages)),
        }
    }
}

/// The sorted paths of the files below `folder`, without hidden ones such as editors' backups.
pub(crate) fn files_below(folder: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    for entry in walk.filter_entry(|entry| !is_hidden(entry.file_name())) {
        let entry = match entry {
            Ok(entry) => entry,
            // Emacs's lock file is a hidden link that leads nowhere.
            Err(error)
                if error.depth() > 0
                    && error.path().and_then(Path::file_name).is_some_and(is_hidden) =>
            {
                continue;
            }
            Err(error) => return Err(Error::io(folder, error)),
        };
        if entry.file_type().is_file() {
            let parts = entry.path().iter().skip(folder.iter().count());
            names.push(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
    }
    names.sort();
    Ok(names)
}
