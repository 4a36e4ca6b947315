//! The message for a text that no form takes.

use super::Engine;
use crate::bits::ErrorKind;
use crate::bits::cursor::SyntaxError;
use crate::bits::v1::Entry;
use crate::{Diagnostic, Error, Span};

/// How many names of a table a message lists.
const LISTED_NAMES: usize = 12;

/// Why no form took a text.
#[derive(Clone, Copy, Debug)]
pub struct ParseError {
    pub kind: ErrorKind,
    /// The error of the form that came nearest.
    pub fault: SyntaxError,
    /// Where the mnemonic stands; empty if the text has none.
    pub mnemonic: Span,
}

impl Engine {
    /// The message for an error, where `text` is what the cursor read.
    #[cold]
    pub fn error<K: From<ErrorKind>>(&self, error: ParseError, text: &str) -> Error<K> {
        let ParseError { kind, fault, mnemonic } = error;
        let name = text.get(mnemonic.range()).unwrap_or_default();
        let diagnostic = match kind {
            ErrorKind::UnknownOpcode => {
                let opcodes = (0..).zip(self.isa.opcodes);
                let known = opcodes.filter(|(index, _)| self.forms_of(*index).next().is_some());
                fault.diagnostic(text).with_nearest(name, known.map(|(_, opcode)| opcode.name))
            }
            ErrorKind::WrongTarget => {
                let target = self.variant.name;
                Diagnostic::error(mnemonic, format!("`{name}` is not an instruction of {target}"))
            }
            _ => fault.diagnostic_with(text, |table| match name {
                "" => format!("expected {}", self.list_names(table)),
                _ => format!("`{name}` takes {}", self.list_names(table)),
            }),
        };
        Error::new(kind.into(), diagnostic)
    }

    /// The names of a table, as "`sp` or `r0` to `r7`".
    fn list_names(&self, table: u8) -> String {
        let mut names: Vec<_> = self.entries(table).map(|entry| entry.spell("`")).collect();
        if names.len() > LISTED_NAMES {
            let left_out = names.len() - LISTED_NAMES + 1;
            names.truncate(LISTED_NAMES - 1);
            names.push(format!("{left_out} more"));
        }
        match names.split_last() {
            None => "nothing here".to_owned(),
            Some((only, [])) => only.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
        }
    }
}

impl Entry {
    /// Its name, or the first and the last of its run, each between `quote`s.
    pub(crate) fn spell(&self, quote: &str) -> String {
        let Self { name, first, count, .. } = self;
        match count {
            0 => format!("{quote}{name}{quote}"),
            1 => format!("{quote}{name}{first}{quote}"),
            _ => {
                format!("{quote}{name}{first}{quote} to {quote}{name}{}{quote}", first + count - 1)
            }
        }
    }
}
