//! Errors and warnings on their way to a person or a program.

use std::sync::{Mutex, PoisonError};

use isaforge_core::{Diagnostic, Location, Position, SourceMap};
use serde_json::{Value, json};

/// How a [`Message`] is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MessageFormat {
    /// With a snippet of the source.
    #[default]
    Human,
    /// With a snippet of the source, in ANSI colours.
    Colored,
    /// `file:line:column: error: message`.
    Short,
    /// One JSON object on one line.
    Json,
}

/// A diagnostic that no longer needs its source: its place is looked up and its text is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    /// What is wrong.
    pub diagnostic: Diagnostic,
    /// The file that it is about, if any.
    pub file: Option<String>,
    /// Its line and column, if the file is text.
    pub position: Option<Position>,
    /// The whole message in the chosen format, without a final line break.
    pub text: String,
}

impl Message {
    /// Writes out a `diagnostic` that points into `sources`.
    pub fn new(sources: &SourceMap<'_>, diagnostic: &Diagnostic, format: MessageFormat) -> Self {
        let span = match diagnostic.location {
            Location::Text(span) => Some(span),
            _ => None,
        };
        let place = sources.locate(span.unwrap_or_default());
        let mut message = Self {
            diagnostic: diagnostic.clone(),
            file: place.map(|(name, _)| name.to_owned()),
            position: span.and(place).map(|(_, position)| position),
            text: String::new(),
        };
        message.text = match format {
            MessageFormat::Human => sources.render(diagnostic, false),
            MessageFormat::Colored => sources.render(diagnostic, true),
            MessageFormat::Short => sources.render_short(diagnostic),
            MessageFormat::Json => message.to_json().to_string(),
        };
        message
    }

    fn to_json(&self) -> Value {
        let (offset, length) = match self.diagnostic.location {
            Location::Text(span) => (Some(span.start()), Some(span.range().len())),
            Location::Offset(offset) => (Some(offset), None),
            _ => (None, None),
        };
        json!({
            "severity": self.diagnostic.severity.name(),
            "file": self.file,
            "line": self.position.map(|position| position.line),
            "column": self.position.map(|position| position.column),
            "offset": offset,
            "length": length,
            "message": self.diagnostic.message,
            "help": self.diagnostic.help,
            "code": self.diagnostic.code,
        })
    }
}

/// Where the messages of a [`Job`](crate::Job) go.
pub trait Sink: Sync {
    /// Takes some messages, in order. There may be millions, so they are made as they are taken.
    fn show(&self, messages: &mut dyn Iterator<Item = Message>);
}

/// A [`Sink`] that keeps its messages.
#[derive(Debug, Default)]
pub struct Collector(Mutex<Vec<Message>>);

impl Collector {
    /// Removes and returns the messages so far.
    pub fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Sink for Collector {
    fn show(&self, messages: &mut dyn Iterator<Item = Message>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(messages);
    }
}
