//! Finding the end of a statement that could not be read.

use super::Parser;
use crate::parser::lexer::{Lexeme, TokenKind};
use crate::{Error, ErrorKind, StatementKind};

impl Parser<'_> {
    /// Passes the statement that starts at `first` and has `error`. Returns it as text if lenient
    /// parsing keeps it.
    #[cold]
    pub(super) fn recover(&mut self, first: Lexeme, error: Error) -> Option<StatementKind> {
        use ErrorKind::{Limit, Modifiers, Operands, UnknownDirective, UnknownInstruction};
        self.expression_depth = 0;
        self.elements.clear();
        self.lost_names |= first.kind == Some(TokenKind::Directive) || error.kind() == Limit;
        if error.kind() == Limit {
            self.errors.push(error);
            self.skip_to(first.span, self.text.len());
            return None;
        }
        let failed_at = self.token.span.start();
        self.skip_to(first.span, first.span.start());
        let is_sound = self.skip_statement(failed_at);
        let is_news =
            matches!(error.kind(), UnknownInstruction | UnknownDirective | Modifiers | Operands);
        if !(self.lenient && is_news && is_sound) {
            self.errors.push(error);
            return None;
        }
        let lines = self.text_of(self.span_from(first.span)).lines();
        let text = lines.map(str::trim_end).collect::<Vec<_>>().join("\n");
        // The comments within the statement are in its text.
        self.skip_to(first.span, self.previous_end);
        Some(StatementKind::Verbatim(text.into()))
    }

    /// Passes at least one token. Returns whether all were valid, and the statement had an end.
    fn skip_statement(&mut self, failed_at: usize) -> bool {
        let is_directive = self.at_kind(TokenKind::Directive);
        let mut is_function = false;
        let mut is_sound = true;
        let mut depth = 0_usize;
        loop {
            is_sound &= !self.at_kind(TokenKind::Invalid);
            is_function |= depth == 0 && matches!(self.token_text(), ".entry" | ".func");
            let last = self.bump();
            match last.mark {
                b'{' | b'(' | b'[' => depth += 1,
                b'}' | b')' | b']' => depth = depth.saturating_sub(1),
                // Inside an instruction, an open bracket is the fault, and the `;` is its end.
                b';' if depth == 0 || !is_directive => return is_sound && depth == 0,
                _ => {}
            }
            let has_body_ended =
                is_directive && last.mark == b'}' && !self.at(b';') && !self.at(b',');
            if self.token.kind.is_none() || depth == 0 && (self.at(b'}') || has_body_ended) {
                return is_sound && is_directive && depth == 0;
            }
            // Some directives have no `;`, and end with their line.
            let goes_on = matches!(last.mark, b',' | b'=') || self.at(b'{') || self.at(b';');
            let is_past = self.starts_line() && self.token.span.start() >= failed_at;
            if is_directive && !is_function && depth == 0 && is_past && !goes_on {
                return is_sound;
            }
        }
    }
}
