//! Strings and definitions that remember where they are written, so that an error can point there.

use indexmap::IndexMap;
use isaforge_core::{Diagnostic, Span};

use super::schema::{Common, Files, Table, Text};
use crate::load::{File, Report};
use crate::spanned::Spanned;

/// A string of a grammar that knows where it stands.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    file: &'a File,
    start: usize,
    end: usize,
}

impl<'a> Source<'a> {
    pub(super) fn new(file: &'a File, text: &'a Text) -> Self {
        Self::within(file, text, text.get_ref())
    }

    /// `text`, which is written somewhere in `value`.
    pub(super) fn within<T>(file: &'a File, value: &Spanned<T>, text: &'a str) -> Self {
        Self { text, file, start: value.span().start, end: value.span().end }
    }

    /// A slice of this string. It points at the whole where escapes hide the slice's place.
    pub(super) fn part(self, text: &'a str) -> Self {
        let inner = (text.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        match self.file.text[self.start..self.end].find(self.text) {
            Some(outer) if inner <= self.text.len() => {
                let start = self.start + outer + inner;
                Self { text, file: self.file, start, end: start + text.len() }
            }
            _ => Self { text, ..self },
        }
    }

    /// The trimmed parts between the separators.
    pub(super) fn split(self, separator: &'a str) -> impl Iterator<Item = Self> {
        self.text.split(separator).map(move |text| self.part(text.trim()))
    }

    /// The trimmed parts before and after the first `separator`.
    pub(super) fn split_once(self, separator: &str) -> Option<(Self, Self)> {
        let (left, right) = self.text.split_once(separator)?;
        Some((self.part(left.trim()), self.part(right.trim())))
    }

    pub(super) fn span(self) -> Span {
        self.file.span(self.start..self.end)
    }

    pub(super) fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(), message)
    }

    /// The error that this name is not a known `what`, with the nearest of `known` as help.
    pub(super) fn unknown<'n>(
        self,
        what: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Diagnostic {
        self.error(format!("unknown {what} `{}`", self.text)).with_nearest(self.text, known)
    }
}

/// One entry of a table.
pub(super) struct Definition<'a, T> {
    pub(super) file: &'a File,
    pub(super) name: Source<'a>,
    pub(super) value: &'a T,
}

/// The entries of a table by their names, in the order in which they are written.
pub(super) type Definitions<'a, T> = IndexMap<&'a str, Definition<'a, T>>;

pub(super) fn definitions<'a, T>(file: &'a File, table: &'a Table<T>) -> Definitions<'a, T> {
    let mut definitions = Definitions::new();
    for (key, value) in table {
        let name = Source::new(file, key);
        definitions.insert(name.text, Definition { file, name, value });
    }
    definitions
}

/// Joins one table of all the common files, and reports a name that two of them define.
pub(super) fn common_table<'a, T>(
    files: &'a Files<'a>,
    table_of: fn(&'a Common) -> &'a Table<T>,
    report: &Report,
) -> Definitions<'a, T> {
    let mut all = Definitions::new();
    for common in &files.common {
        for (key, definition) in definitions(common.file, table_of(&common.content)) {
            let name = definition.name;
            if let Some(first) = all.insert(key, definition) {
                let twice = name.error(format!("`{key}` is defined twice"));
                report.add(twice.with_related(first.name.span(), "first defined here"));
            }
        }
    }
    all
}

/// Joins one list of all the common files.
pub(super) fn common_list<'a>(
    files: &'a Files<'a>,
    list_of: fn(&'a Common) -> &'a Vec<Text>,
) -> Vec<Source<'a>> {
    let mut all = Vec::new();
    for common in &files.common {
        all.extend(list_of(&common.content).iter().map(|text| Source::new(common.file, text)));
    }
    all
}
