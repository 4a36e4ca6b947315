//! The files of a grammar as one set of declarations, and the mistakes found in them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::spanned::Spanned;
use heck::ToShoutySnakeCase;
use indexmap::IndexMap;
use isaforge_core::{Diagnostic, Span};

use super::schema::{self, Choice, Document, Named, OneOrMany, Text};
use crate::load::{File, Grammar, Report};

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
        mistakes: &Mistakes,
        table: impl Fn(&'a Document) -> &'a Named<T>,
    ) -> Self {
        let mut items = IndexMap::<&str, Item<T>>::new();
        for (file, document) in documents {
            for (name, value) in table(document) {
                let Word { text, span } = Word::new(file, name);
                if let Some(first) = items.insert(text, Item { file, span, value }) {
                    let twice = format!("the {sort} `{text}` is defined twice");
                    mistakes
                        .add(Diagnostic::error(span, twice).with_related(first.span, "first here"));
                }
            }
        }
        Self { sort, items }
    }

    /// The index and the declaration of `name`; an unknown one is reported.
    pub(super) fn find(&self, name: Word<'_>, mistakes: &Mistakes) -> Option<(usize, Item<'a, T>)> {
        let found = self.items.get_full(name.text).map(|(index, _, item)| (index, *item));
        if found.is_none() {
            mistakes.unknown(self.sort, name, self.items.keys().copied());
        }
        found
    }

    pub(super) fn names(&self) -> impl Iterator<Item = Word<'a>> {
        self.items.iter().map(|(text, item)| Word { text, span: item.span })
    }

    /// Reports more than `most` items, and names that make no Rust constants of their own.
    fn check_constants(&self, most: usize, mistakes: &Mistakes) {
        mistakes.check_names(self.names(), |name| name.to_shouty_snake_case());
        if let Some(extra) = self.names().nth(most) {
            mistakes.error(extra.span, format!("a grammar has at most {most} {}s", self.sort));
        }
    }
}

/// Collects mistakes. One declaration is resolved many times, so each is kept once.
#[derive(Debug, Default)]
pub(super) struct Mistakes(RefCell<Vec<Diagnostic>>, RefCell<HashSet<(Option<Span>, String)>>);

impl Mistakes {
    pub(super) fn add(&self, mistake: Diagnostic) {
        let span = match mistake.location {
            isaforge_core::Location::Text(span) => Some(span),
            _ => None,
        };
        if self.1.borrow_mut().insert((span, mistake.message.clone())) {
            self.0.borrow_mut().push(mistake);
        }
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) {
        self.add(Diagnostic::error(span, message));
    }

    /// Reports a mistake, for a function that then gives up.
    pub(super) fn fail<T>(&self, span: Span, message: impl Into<String>) -> Option<T> {
        self.error(span, message);
        None
    }

    pub(super) fn unknown<'n>(
        &self,
        sort: &str,
        name: Word<'_>,
        known: impl IntoIterator<Item = &'n str>,
    ) {
        let mistake = Diagnostic::error(name.span, format!("unknown {sort} `{}`", name.text));
        self.add(mistake.with_nearest(name.text, known));
    }

    /// Reports names that `convert` makes no identifier of, or the same one as of another name.
    pub(super) fn check_names<'n>(
        &self,
        names: impl IntoIterator<Item = Word<'n>>,
        convert: impl Fn(&str) -> String,
    ) {
        let mut seen = HashMap::new();
        for name in names {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
            let starts_well = name.text.starts_with(|first: char| first.is_ascii_alphabetic());
            if !starts_well || !name.text.bytes().all(is_plain) {
                self.error(
                    name.span,
                    "a name is a letter and then letters, digits, `_`, `.` or `-`",
                );
            } else if let Some(other) = seen.insert(convert(name.text), name) {
                let message = format!("`{}` and `{}` have one name in Rust", name.text, other.text);
                self.add(
                    Diagnostic::error(name.span, message).with_related(other.span, "the other"),
                );
            }
        }
    }

    pub(super) fn is_clean(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(super) fn hand_over(&self, report: &mut Report) {
        self.0.take().into_iter().for_each(|mistake| report.add(mistake));
    }
}

/// Parses every file, the manifest first.
pub(super) fn read<'a>(
    grammar: &'a Grammar,
    report: &mut Report,
) -> Option<Vec<(&'a File, Document)>> {
    let files = std::iter::once(&grammar.manifest).chain(&grammar.files);
    let documents: Vec<_> = files.map(|file| Some((file, file.read(report)?))).collect();
    documents.into_iter().collect()
}

/// Everything that a grammar declares.
#[derive(Debug)]
pub(super) struct Source<'a> {
    pub(super) mistakes: Mistakes,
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
    pub(super) aliases: Section<'a, Choice<String>>,
    pub(super) effects: Vec<Item<'a, schema::Effect>>,
}

static NO_SETTINGS: std::sync::LazyLock<schema::Settings> =
    std::sync::LazyLock::new(Default::default);

impl<'a> Source<'a> {
    pub(super) fn new(documents: &'a [(&'a File, Document)]) -> Self {
        let mistakes = Mistakes::default();
        let (file, manifest) = &documents[0];
        let whole = Item { file, span: file.span(0..0), value: &*NO_SETTINGS };
        for (file, document) in &documents[1..] {
            let kind = document.kind.as_ref().map(|it| it.span());
            for range in kind.into_iter().chain(document.isa.as_ref().map(|it| it.span())) {
                mistakes.error(file.span(range), "`kind` and `[isa]` belong in isa.toml");
            }
        }
        let effects = documents.iter().flat_map(|(file, document)| {
            document.effects.iter().map(|value| Item { file, span: file.span(0..0), value })
        });
        let source = Self {
            settings: manifest.isa.as_ref().map_or(whole, |settings| whole.inner(settings)),
            features: Section::collect("feature", documents, &mistakes, |it| &it.features),
            targets: Section::collect("target", documents, &mistakes, |it| &it.targets),
            options: Section::collect("option", documents, &mistakes, |it| &it.options),
            hooks: Section::collect("hook", documents, &mistakes, |it| &it.hooks),
            traits: Section::collect("trait", documents, &mistakes, |it| &it.traits),
            parts: Section::collect("part", documents, &mistakes, |it| &it.parts),
            tables: Section::collect("table", documents, &mistakes, |it| &it.tables),
            kinds: Section::collect("kind", documents, &mistakes, |it| &it.kinds),
            encodings: Section::collect("encoding", documents, &mistakes, |it| &it.encodings),
            signatures: Section::collect("signature", documents, &mistakes, |it| &it.signatures),
            opcodes: Section::collect("opcode", documents, &mistakes, |it| &it.opcodes),
            aliases: Section::collect("alias", documents, &mistakes, |it| &it.aliases),
            effects: effects.collect(),
            mistakes,
        };
        source.features.check_constants(64, &source.mistakes);
        source.targets.check_constants(128, &source.mistakes);
        source.options.check_constants(128, &source.mistakes);
        source.hooks.check_constants(255, &source.mistakes);
        source.traits.check_constants(64, &source.mistakes);
        source.parts.check_constants(64, &source.mistakes);
        source.tables.check_constants(255, &source.mistakes);
        source.encodings.check_constants(255, &source.mistakes);
        source
    }
}
