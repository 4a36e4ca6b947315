//! One run of a command: its options, the instruction set that the user chose, and its messages.
//!
//! The commands themselves are in `commands/`. This file has what an [`Isa`] calls while it works.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use isaforge_core::{Diagnostic, Errors, Location, Severity, SourceMap, sort};

use crate::{BUILT_IN, Comments, Failure, Flag, Input, Isa, Message, Options, Outcome, Sink};

/// What a comment says, before the codes, to silence warnings on its line.
const ALLOW: &str = "isaforge: allow ";

/// Runs commands with one set of [`Options`]. Call [`Job::finish`] after the last.
pub struct Job<'a> {
    /// The settings.
    pub options: &'a Options,
    /// The instruction set that the options name or imply.
    pub(crate) chosen: Option<&'a dyn Isa>,
    pub(crate) sink: &'a dyn Sink,
    tally: Arc<Mutex<Tally>>,
}

/// What [`Job::finish`] needs to know of all the files.
#[derive(Default)]
struct Tally {
    has_warned: bool,
    /// A command has returned its good results, though some member of a container was bad.
    has_failed: bool,
    /// The titles of the instruction sets that have been at work.
    titles: Vec<String>,
    /// The flags that any of those honours.
    honoured: Vec<Flag>,
}

impl<'a> Job<'a> {
    /// Creates a job for the built-in instruction sets. It fails if the options name an unknown
    /// instruction set or target.
    pub fn new(options: &'a Options, sink: &'a dyn Sink) -> Outcome<Self> {
        let mut chosen = options.target.as_deref().map(isa_of_target).transpose()?;
        if let Some(name) = &options.isa {
            let unknown = || Failure::Usage(format!("no instruction set is named `{name}`"));
            chosen = Some(crate::isa_named(name).ok_or_else(unknown)?);
        }
        Ok(Self { options, chosen, sink, tally: Arc::default() })
    }

    /// Creates a job that takes every input as code of `isa`, such as a user's own.
    pub fn for_isa(isa: &'a dyn Isa, options: &'a Options, sink: &'a dyn Sink) -> Self {
        Self { options, chosen: Some(isa), sink, tally: Arc::default() }
    }

    /// The same job with its messages sent elsewhere, so that work on several threads can be
    /// reported in order.
    pub fn with_sink<'b>(&'b self, sink: &'b dyn Sink) -> Job<'b> {
        Job { options: self.options, chosen: self.chosen, sink, tally: Arc::clone(&self.tally) }
    }

    /// Warns of each flag that applied to none of the inputs, and fails if there has been a warning
    /// and warnings are denied, or if a result left out a bad member of a container.
    pub fn finish(&self) -> Outcome {
        let (titles, honoured) = {
            let tally = self.tally();
            (tally.titles.join(" or "), tally.honoured.clone())
        };
        for flag in self.options.given() {
            if !titles.is_empty() && !honoured.contains(&flag) {
                let message = format!("`{}` does not apply to {titles}", flag.name());
                let warning = Diagnostic::warning(Location::Whole, message);
                self.show(&SourceMap::default(), [&warning.with_code("unused-flag")]);
            }
        }
        let tally = self.tally();
        if tally.has_failed || (self.options.deny_warnings && tally.has_warned) {
            return Err(Failure::Reported);
        }
        Ok(())
    }

    /// The value of `--target`.
    pub fn target(&self) -> Option<&'a str> {
        self.options.target.as_deref()
    }

    /// Reports `diagnostics`, which point into `sources`. A warning is dropped if its line has the
    /// comment `isaforge: allow` with its code.
    pub fn show<'d>(
        &self,
        sources: &SourceMap<'_>,
        diagnostics: impl IntoIterator<Item = &'d Diagnostic>,
    ) {
        let wanted = diagnostics.into_iter().filter(|diagnostic| !is_allowed(sources, diagnostic));
        self.sink.show(&mut wanted.map(|diagnostic| {
            if diagnostic.severity == Severity::Warning {
                self.tally().has_warned = true;
            }
            Message::new(sources, diagnostic, self.options.message_format)
        }));
    }

    /// Reports why `input` is refused, and returns the failure to pass on.
    pub fn fail<'d>(
        &self,
        input: &Input,
        diagnostics: impl IntoIterator<Item = &'d Diagnostic>,
    ) -> Failure {
        self.show(&input.sources(), diagnostics);
        Failure::Reported
    }

    /// Returns the value of `result`, or reports its errors, which point into `input`.
    pub fn accept<T, K>(&self, input: &Input, result: Result<T, Errors<K>>) -> Outcome<T> {
        result.map_err(|errors| self.fail(input, errors.iter().map(|error| error.diagnostic())))
    }

    /// Returns the input as text, or reports its first byte that is not UTF-8.
    pub fn text<'i>(&self, input: &'i Input) -> Outcome<&'i str> {
        std::str::from_utf8(&input.bytes)
            .map_err(|error| self.fail(input, [&input.not_utf8(error.valid_up_to())]))
    }

    /// Like [`Job::text`], but a comment may hold any byte, such as a name in Latin-1. That byte
    /// becomes `?`, so a command that prints the comments again must not use this.
    pub fn text_with_any_comments<'i>(
        &self,
        input: &'i Input,
        comments: Comments,
    ) -> Outcome<Cow<'i, str>> {
        let text = input.lossy_text();
        if matches!(text, Cow::Owned(_))
            && let Some(at) = input.first_stray_byte(comments)
        {
            return Err(self.fail(input, [&input.not_utf8(at)]));
        }
        Ok(text)
    }

    /// Reads the file of an `.include` in `input`, unless it has more than `limit` bytes. It is
    /// searched for beside the input, in the current folder, and in the folders of `-I`.
    pub fn read_included(&self, input: &Input, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let own = Path::new(&input.name).parent().into_iter().chain([Path::new("")]);
        let folders = own.chain(self.options.include.iter().map(PathBuf::as_path));
        let mut paths = folders.map(|folder| folder.join(name));
        let path = paths.find(|path| path.is_file()).ok_or(io::ErrorKind::NotFound)?;
        if path.metadata()?.len() > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        std::fs::read(path)
    }

    /// Notes that `isa` is at work, so that its flags count as used.
    pub(crate) fn employ<'i>(&self, isa: &'i dyn Isa) -> &'i dyn Isa {
        let mut tally = self.tally();
        if !tally.titles.iter().any(|title| title == isa.title()) {
            tally.titles.push(isa.title().to_owned());
            sort::ascending(&mut tally.titles);
            tally.honoured.extend(isa.flags());
        }
        isa
    }

    pub(crate) fn fail_at_finish(&self) {
        self.tally().has_failed = true;
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An instruction set that has the target wins over one that only thinks it misspelled.
fn isa_of_target(name: &str) -> Outcome<&'static dyn Isa> {
    let mut first_objection = None;
    for &isa in BUILT_IN {
        match isa.has_target(name) {
            Ok(true) => return Ok(isa),
            Ok(false) => {}
            Err(objection) => first_objection = first_objection.or(Some(objection)),
        }
    }
    Err(first_objection.unwrap_or_else(|| Failure::Usage(format!("unknown target `{name}`"))))
}

fn is_allowed(sources: &SourceMap<'_>, diagnostic: &Diagnostic) -> bool {
    let (Severity::Warning, Location::Text(span), Some(code)) =
        (diagnostic.severity, diagnostic.location, diagnostic.code)
    else {
        return false;
    };
    let Some((_, codes)) = sources.rest_of_line(span).split_once(ALLOW) else { return false };
    codes.split([' ', '\t', ',', '*']).any(|allowed| allowed == code)
}
