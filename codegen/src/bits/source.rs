//! The files of a grammar as one set of declarations.

use std::collections::HashMap;

use heck::ToShoutySnakeCase;
use indexmap::IndexMap;
use isaforge_core::{Diagnostic, Span};

use super::schema::{self, Choice, Document, Named, OneOrMany, Text};
use crate::load::{File, Grammar, Report};
use crate::spanned::Spanned;

/// A declaration, with the place of its name and the file that its own spans point into.
#[derive(Debug)]
pub(super) struct Item<'a, T> {
    pub(super) file: &'a File,
    pub(super) span: Span,
    pub(super) value: &'a T,
}

impl<T> Clone for Item<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Item<'_, T> {}

/// A string of the grammar, or a part of one, and where it stands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    pub(super) span: Span,
}

impl<'a> Word<'a> {
    pub(super) fn new(file: &File, text: &'a Text) -> Self {
        Self { text: text.get_ref(), span: file.span(text.span()) }
    }

    pub(super) fn part(self, text: &'a str) -> Self {
        Self { text: text.trim(), ..self }
    }
}

impl<'a, T> Item<'a, T> {
    pub(super) fn word(&self, text: &'a Text) -> Word<'a> {
        Word::new(self.file, text)
    }

    pub(super) fn inner<U>(&self, value: &'a Spanned<U>) -> Item<'a, U> {
        Item { file: self.file, span: self.file.span(value.span()), value: value.get_ref() }
    }
}

/// The declarations of one sort, from all files, in their order.
#[derive(Debug)]
pub(super) struct Section<'a, T> {
    sort: &'static str,
    pub(super) items: IndexMap<&'a str, Item<'a, T>>,
}

impl<'a, T> Section<'a, T> {
    fn collect(
        sort: &'static str,
        documents: &'a [(&'a File, Document)],
        report: &Report,
        table: impl Fn(&'a Document) -> &'a Named<T>,
    ) -> Self {
        let mut items = IndexMap::<&str, Item<T>>::new();
        for (file, document) in documents {
            for (name, value) in table(document) {
                let Word { text, span } = Word::new(file, name);
                if let Some(first) = items.insert(text, Item { file, span, value }) {
                    let twice = format!("the {sort} `{text}` is defined twice");
                    report
                        .add(Diagnostic::error(span, twice).with_related(first.span, "first here"));
                }
            }
        }
        Self { sort, items }
    }

    /// The index and the declaration of `name`; an unknown one is reported.
    pub(super) fn find(&self, name: Word<'_>, report: &Report) -> Option<(usize, Item<'a, T>)> {
        let found = self.items.get_full(name.text).map(|(index, _, item)| (index, *item));
        if found.is_none() {
            report_unknown(report, self.sort, name, self.items.keys().copied());
        }
        found
    }

    pub(super) fn index_of(&self, name: Word<'_>, report: &Report) -> Option<usize> {
        self.find(name, report).map(|(index, _)| index)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = Word<'a>> {
        self.items.iter().map(|(text, item)| Word { text, span: item.span })
    }

    /// Reports more than `most` items, and names that make no Rust constants of their own.
    fn check_constants(&self, most: usize, report: &Report) {
        check_names(report, self.names(), |name| name.to_shouty_snake_case());
        if let Some(extra) = self.names().nth(most) {
            report.error(extra.span, format!("a grammar has at most {most} {}s", self.sort));
        }
    }
}

/// Reports a name that is none of `known`.
pub(super) fn report_unknown<'n>(
    report: &Report,
    sort: &str,
    name: Word<'_>,
    known: impl IntoIterator<Item = &'n str>,
) {
    let error = Diagnostic::error(name.span, format!("unknown {sort} `{}`", name.text));
    report.add(error.with_nearest(name.text, known));
}

/// Reports names that `convert` makes no identifier of, or the same one as of another name.
pub(super) fn check_names<'n>(
    report: &Report,
    names: impl IntoIterator<Item = Word<'n>>,
    convert: impl Fn(&str) -> String,
) {
    let mut seen = HashMap::new();
    for name in names {
        if !is_name(name.text) {
            report.error(name.span, "a name is a letter and then letters, digits, `_`, `.` or `-`");
        } else if let Some(other) = seen.insert(convert(name.text), name) {
            let message = format!("`{}` and `{}` have one name in Rust", name.text, other.text);
            report.add(Diagnostic::error(name.span, message).with_related(other.span, "the other"));
        }
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// Parses every file, the manifest first.
pub(super) fn read<'a>(grammar: &'a Grammar, report: &Report) -> Option<Vec<(&'a File, Document)>> {
    let files = std::iter::once(&grammar.manifest).chain(&grammar.files);
    let read = |file: &'a File| Some((file, expand_tables(file.read(report)?, file, report)));
    let documents: Vec<_> = files.map(read).collect();
    documents.into_iter().collect()
}

/// Turns each of `[lists]` into a table, and each column of `[records.NAME]` into `NAME_COLUMN`.
fn expand_tables(mut document: Document, file: &File, report: &Report) -> Document {
    let mut columns: Named<Named<Choice<u32>>> = Named::default();
    for (record, rows) in std::mem::take(&mut document.records) {
        for (row, values) in rows {
            for (column, value) in values {
                let name = format!("{}_{}", record.get_ref(), column.get_ref());
                columns.entry(column.with(name)).or_default().insert(row.clone(), value);
            }
        }
    }
    let lists = std::mem::take(&mut document.lists).into_iter();
    let lists = lists.map(|(name, items)| (name, numbered(items, file, report)));
    for (name, table) in columns.into_iter().chain(lists) {
        let (span, twice) =
            (file.span(name.span()), format!("the table `{}` is defined twice", name.get_ref()));
        if document.tables.insert(name, table).is_some() {
            report.error(span, twice);
        }
    }
    document
}

/// The table in which `names` have the values from zero up.
fn numbered(names: Vec<Text>, file: &File, report: &Report) -> Named<Choice<u32>> {
    let mut table = Named::default();
    for (name, value) in names.into_iter().zip(0..) {
        let (span, text) = (file.span(name.span()), name.get_ref().clone());
        if text.contains('{') {
            report.error(span, "a list holds single names; a run of them belongs in `[tables]`");
        } else if table.insert(name, Choice::from(value)).is_some() {
            report.error(span, format!("`{text}` is in the list twice"));
        }
    }
    table
}

/// Everything that a grammar declares.
#[derive(Debug)]
pub(super) struct Source<'a> {
    pub(super) report: &'a Report,
    pub(super) settings: Item<'a, schema::Settings>,
    pub(super) features: Section<'a, String>,
    pub(super) targets: Section<'a, schema::Target>,
    pub(super) options: Section<'a, String>,
    pub(super) hooks: Section<'a, String>,
    pub(super) traits: Section<'a, String>,
    pub(super) parts: Section<'a, schema::Part>,
    pub(super) tables: Section<'a, Named<Choice<u32>>>,
    pub(super) kinds: Section<'a, schema::Kind>,
    pub(super) encodings: Section<'a, schema::Encoding>,
    pub(super) signatures: Section<'a, schema::Signature>,
    pub(super) opcodes: Section<'a, OneOrMany<schema::Row>>,
    pub(super) overrides: Section<'a, OneOrMany<schema::Row>>,
    pub(super) aliases: Section<'a, Choice<String>>,
    pub(super) prints: Section<'a, Vec<Text>>,
    pub(super) operands: Section<'a, Named<schema::Alternative>>,
    pub(super) macros: Section<'a, schema::Macro>,
    pub(super) phrases: Section<'a, Named<String>>,
    pub(super) summaries: Section<'a, String>,
    pub(super) effects: Vec<Item<'a, schema::Effect>>,
    pub(super) tags: Section<'a, String>,
    pub(super) hazards: Vec<Item<'a, schema::Hazard>>,
    pub(super) lengths: Vec<Item<'a, schema::Length>>,
}

/// The rows of one array of tables, from all files.
fn rows<'a, T>(
    documents: &'a [(&'a File, Document)],
    array: impl Fn(&'a Document) -> &'a Vec<Spanned<T>>,
) -> Vec<Item<'a, T>> {
    let mut all = Vec::new();
    for (file, document) in documents {
        all.extend(array(document).iter().map(|row| Item {
            file,
            span: file.span(row.span()),
            value: row.get_ref(),
        }));
    }
    all
}

static NO_SETTINGS: std::sync::LazyLock<schema::Settings> =
    std::sync::LazyLock::new(Default::default);

impl<'a> Source<'a> {
    /// The names of the contexts, of which there is at least one.
    pub(super) fn contexts(&self) -> Vec<&'a str> {
        let declared = &self.settings.value.contexts;
        let names = declared.iter().map(|context| context.get_ref().as_str());
        names.chain(declared.is_empty().then_some("default")).collect()
    }

    pub(super) fn new(documents: &'a [(&'a File, Document)], report: &'a Report) -> Self {
        let (file, manifest) = &documents[0];
        let whole = Item { file, span: file.span(0..0), value: &*NO_SETTINGS };
        for (file, document) in &documents[1..] {
            let kind = document.kind.as_ref().map(|value| value.span());
            for range in kind.into_iter().chain(document.isa.as_ref().map(|value| value.span())) {
                report.error(file.span(range), "`kind` and `[isa]` belong in isa.toml");
            }
        }
        let effects = documents.iter().flat_map(|(file, document)| {
            document.effects.iter().map(|value| Item { file, span: file.span(0..0), value })
        });
        let source = Self {
            settings: manifest.isa.as_ref().map_or(whole, |settings| whole.inner(settings)),
            features: Section::collect("feature", documents, report, |document| &document.features),
            targets: Section::collect("target", documents, report, |document| &document.targets),
            options: Section::collect("option", documents, report, |document| &document.options),
            hooks: Section::collect("hook", documents, report, |document| &document.hooks),
            traits: Section::collect("trait", documents, report, |document| &document.traits),
            parts: Section::collect("part", documents, report, |document| &document.parts),
            tables: Section::collect("table", documents, report, |document| &document.tables),
            kinds: Section::collect("kind", documents, report, |document| &document.kinds),
            encodings: Section::collect("encoding", documents, report, |document| {
                &document.encodings
            }),
            signatures: Section::collect("signature", documents, report, |document| {
                &document.signatures
            }),
            opcodes: Section::collect("opcode", documents, report, |document| &document.opcodes),
            overrides: Section::collect("override", documents, report, |document| {
                &document.overrides
            }),
            aliases: Section::collect("alias", documents, report, |document| &document.aliases),
            prints: Section::collect("list of printed names", documents, report, |document| {
                &document.prints
            }),
            operands: Section::collect("operand", documents, report, |document| &document.operands),
            macros: Section::collect("macro", documents, report, |document| &document.macros),
            phrases: Section::collect("list of phrases", documents, report, |document| {
                &document.phrases
            }),
            summaries: Section::collect("summary", documents, report, |document| {
                &document.summaries
            }),
            effects: effects.collect(),
            tags: Section::collect("tag", documents, report, |document| &document.tags),
            hazards: rows(documents, |document| &document.hazards),
            lengths: rows(documents, |document| &document.lengths),
            report,
        };
        source.features.check_constants(64, report);
        source.targets.check_constants(128, report);
        source.options.check_constants(128, report);
        source.tags.check_constants(128, report);
        source.hooks.check_constants(255, report);
        source.traits.check_constants(64, report);
        source.parts.check_constants(64, report);
        source.tables.check_constants(255, report);
        source.encodings.check_constants(255, report);
        source
    }
}
