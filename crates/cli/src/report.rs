//! Showing diagnostics on standard error.

use std::io::{self, BufWriter, Write};
use std::sync::Mutex;

use anstream::{AutoStream, ColorChoice};
use isaforge_core::{Diagnostic, Errors, Location, SourceMap};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::input::Input;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum MessageFormat {
    /// With a snippet of the source
    #[default]
    Human,
    /// `file:line:column: error: message`
    Short,
    /// One JSON object a line
    Json,
}

#[derive(Default, clap::Args)]
pub(crate) struct Reporter {
    /// How errors are shown
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: MessageFormat,
    #[arg(skip)]
    held: Option<Mutex<Vec<u8>>>,
}

impl Reporter {
    pub(crate) fn show<'a>(
        &self,
        sources: &SourceMap<'_>,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) {
        let color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let mut held = self.held.as_ref().and_then(|held| held.lock().ok());
        let stderr: &mut dyn Write = match &mut held {
            Some(held) => &mut **held,
            None => &mut BufWriter::new(io::stderr().lock()),
        };
        // If standard error is closed, only the exit code is left to tell.
        let _ = diagnostics.into_iter().try_for_each(|diagnostic| match self.message_format {
            MessageFormat::Human => writeln!(stderr, "{}\n", sources.render(diagnostic, color)),
            MessageFormat::Short => writeln!(stderr, "{}", sources.render_short(diagnostic)),
            MessageFormat::Json => writeln!(stderr, "{}", to_json(sources, diagnostic)),
        });
    }

    /// Shows why `input` is refused.
    pub(crate) fn fail<'a>(
        &self,
        input: &Input,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Failure {
        self.show(&input.sources(), diagnostics);
        Failure::Reported
    }

    /// The value of `result`; its errors, which point into `input`, are shown.
    pub(crate) fn accept<T, K>(&self, input: &Input, result: Result<T, Errors<K>>) -> Outcome<T> {
        result.map_err(|errors| self.fail(input, errors.iter().map(|error| error.diagnostic())))
    }

    pub(crate) fn io_failure(&self, name: &str, error: &io::Error) -> Failure {
        self.show(
            &SourceMap::of(name, ""),
            [&Diagnostic::error(Location::Whole, error.to_string())],
        );
        Failure::Reported
    }

    /// Shows `failure` if it is that of one file, so that the next file can have its turn.
    pub(crate) fn show_io_failure(&self, failure: Failure) -> Failure {
        match failure {
            Failure::Io(name, error) if error.kind() != io::ErrorKind::BrokenPipe => {
                self.io_failure(&name, &error)
            }
            other => other,
        }
    }

    /// A reporter like this one that shows nothing until [`Reporter::release`].
    pub(crate) fn holding(&self) -> Self {
        Self { message_format: self.message_format, held: Some(Mutex::default()) }
    }

    pub(crate) fn release(self) {
        if let Some(Ok(text)) = self.held.map(Mutex::into_inner) {
            let _ = io::stderr().write_all(&text);
        }
    }
}

fn to_json(sources: &SourceMap<'_>, diagnostic: &Diagnostic) -> Value {
    let (span, offset) = match diagnostic.location {
        Location::Text(span) => (Some(span), Some(span.start())),
        Location::Offset(offset) => (None, Some(offset)),
        _ => (None, None),
    };
    let place = sources.locate(span.unwrap_or_default());
    let position = span.and(place).map(|(_, position)| position);
    json!({
        "severity": diagnostic.severity.name(),
        "file": place.map(|(name, _)| name),
        "line": position.map(|position| position.line),
        "column": position.map(|position| position.column),
        "offset": offset,
        "length": span.map(|span| span.range().len()),
        "message": diagnostic.message,
        "help": diagnostic.help,
    })
}
