//! Showing messages on standard error, and turning a failure into an exit code.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use isaforge_core::{Diagnostic, Location, SourceMap};
use isaforge_tools::{Failure, Message, MessageFormat, Outcome, Sink};

const BAD_INPUT: u8 = 1;
const WRONG_CALL: u8 = 2;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Style {
    /// With a snippet of the source
    #[default]
    Human,
    /// `file:line:column: error: message`
    Short,
    /// One JSON object a line
    Json,
}

pub(crate) struct Reporter {
    pub(crate) format: MessageFormat,
    has_wrong_call: AtomicBool,
}

impl Sink for Reporter {
    fn show(&self, messages: &mut dyn Iterator<Item = Message>) {
        let has_snippets = matches!(self.format, MessageFormat::Human | MessageFormat::Colored);
        let gap = if has_snippets { "\n" } else { "" };
        let mut stderr = BufWriter::new(io::stderr().lock());
        for message in messages {
            // If standard error is closed, only the exit code is left to tell.
            let _ = writeln!(stderr, "{}{gap}", message.text);
        }
    }
}

impl Reporter {
    pub(crate) fn new(style: Style) -> Self {
        let has_color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let format = match style {
            Style::Human if has_color => MessageFormat::Colored,
            Style::Human => MessageFormat::Human,
            Style::Short => MessageFormat::Short,
            Style::Json => MessageFormat::Json,
        };
        Self { format, has_wrong_call: AtomicBool::new(false) }
    }

    /// Shows an error that has no place within a file.
    pub(crate) fn error(&self, file: Option<&str>, text: impl Into<String>) {
        let sources = file.map_or_else(SourceMap::default, |name| SourceMap::of(name, ""));
        let diagnostic = Diagnostic::error(Location::Whole, text);
        self.show(&mut [Message::new(&sources, &diagnostic, self.format)].into_iter());
    }

    /// Shows what has not been shown of `failure`. A closed pipe is passed on in silence.
    pub(crate) fn report(&self, failure: Failure) -> Failure {
        match failure {
            Failure::Reported => {}
            _ if is_closed_pipe(&failure) => return failure,
            Failure::Io(name, error) => self.error(Some(&name), error.to_string()),
            Failure::Output(error) => self.error(Some("<stdout>"), error.to_string()),
            wrong_call => {
                self.has_wrong_call.store(true, Ordering::Relaxed);
                self.error(None, wrong_call.to_string());
            }
        }
        Failure::Reported
    }

    pub(crate) fn exit_code(&self, outcome: Outcome) -> u8 {
        match outcome.map_err(|failure| self.report(failure)) {
            Ok(()) => 0,
            Err(failure) if is_closed_pipe(&failure) => 0,
            Err(_) if self.has_wrong_call.load(Ordering::Relaxed) => WRONG_CALL,
            Err(_) => BAD_INPUT,
        }
    }

    /// Shows the help, the version, or what is wrong with `arguments`, and gives the exit code.
    pub(crate) fn refuse_arguments(arguments: &[OsString], error: &clap::Error) -> u8 {
        let wants_json = arguments.iter().any(|word| word == "--message-format=json")
            || arguments.windows(2).any(|pair| pair == ["--message-format", "json"]);
        if wants_json && error.use_stderr() {
            let text = error.to_string();
            let reason = text.trim_start_matches("error: ").split("\n\n").next();
            let words: Vec<&str> = reason.unwrap_or_default().split_whitespace().collect();
            Self::new(Style::Json).error(None, words.join(" "));
        } else {
            let _ = error.print();
        }
        if error.use_stderr() { WRONG_CALL } else { 0 }
    }
}

/// The reader has seen enough, as `head` does. That is no error.
fn is_closed_pipe(failure: &Failure) -> bool {
    matches!(failure, Failure::Io(_, error) | Failure::Output(error)
        if error.kind() == io::ErrorKind::BrokenPipe)
}
