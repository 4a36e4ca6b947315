//! Lists of statements, and telling one kind of statement from another.

use isaforge_core::{Diagnostic, Span};

use super::{MAX_BLOCK_DEPTH, Parser, Purpose};
use crate::parser::lexer::TokenKind;
use crate::{Error, ErrorKind, Guard, Statement, StatementKind};

/// Where a statement stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Module,
    Body,
    Section,
    /// By itself, for a caller to put into a module or a body.
    Anywhere,
}

impl Parser<'_> {
    /// `take` may remove the statements read so far. It is called after each function.
    pub(super) fn module(&mut self, take: &mut dyn FnMut(&mut Vec<Statement>)) -> Vec<Statement> {
        // Text that is not PTX at all gets one error, not one for each of its lines.
        if self.token_text() != ".version" {
            let mut diagnostic = self.expected("`.version`").diagnostic().clone();
            diagnostic
                .help
                .get_or_insert_with(|| "PTX starts with a line like `.version 9.0`".into());
            self.errors.push(ErrorKind::Syntax.of(diagnostic));
            return Vec::new();
        }
        self.until_end(Place::Module, take)
    }

    pub(super) fn until_end(
        &mut self,
        place: Place,
        take: &mut dyn FnMut(&mut Vec<Statement>),
    ) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            self.place_comments(&mut statements);
            if self.token.kind.is_none() {
                return statements;
            }
            // A block of a body is otherwise read by `braced`, which has its own loop for them.
            let is_block = place == Place::Body && self.at(b'{');
            self.push_statement(if is_block { Place::Anywhere } else { place }, &mut statements);
            if let Some(Statement { kind: StatementKind::Function(_), .. }) = statements.last() {
                take(&mut statements);
            }
        }
    }

    /// `{`, statements and `}`. Blocks within it are read in a loop, to spare the stack.
    pub(super) fn braced(&mut self, place: Place) -> Result<Vec<Statement>, Error> {
        let first = self.token.span;
        self.expect(b'{')?;
        let mut enclosing: Vec<(Span, Vec<Statement>)> = Vec::new();
        let (mut open, mut statements) = (first, Vec::new());
        loop {
            self.place_comments(&mut statements);
            if self.at(b'{') && place != Place::Section {
                if enclosing.len() >= MAX_BLOCK_DEPTH {
                    let message = format!("blocks nest more than {MAX_BLOCK_DEPTH} deep");
                    return Err(ErrorKind::Limit.at(self.token.span, message));
                }
                let outer = std::mem::replace(&mut open, self.bump().span);
                enclosing.push((outer, std::mem::take(&mut statements)));
            } else if self.eat(b'}') {
                statements.shrink_to_fit();
                let Some((outer, siblings)) = enclosing.pop() else { return Ok(statements) };
                let kind = StatementKind::Block(std::mem::replace(&mut statements, siblings));
                statements.push(Statement { kind, span: self.span_from(open) });
                open = outer;
            } else if self.token.kind.is_none() {
                if self.errors.last().is_none_or(|last| last.kind() != ErrorKind::Limit) {
                    self.errors.push(ErrorKind::Syntax.at(open, "this `{` is never closed"));
                }
                return Ok(statements);
            } else if place == Place::Body
                && let Some(run) = self.run_without_trees(1 + enclosing.len())
            {
                statements.push(run);
            } else {
                self.push_statement(place, &mut statements);
            }
        }
    }

    /// One statement for the next instructions of a block at `depth`, if the purpose allows that.
    #[inline]
    fn run_without_trees(&mut self, depth: usize) -> Option<Statement> {
        match self.purpose {
            Purpose::Tree => None,
            Purpose::Format => self.plain_run(depth),
            // Inline assembly declares names such as `%p1` singly in blocks of its own, and a line
            // that used one would send the whole module back to be read as a tree.
            Purpose::Check if depth > 1 => None,
            Purpose::Check => self.sketched_run(),
        }
    }

    #[inline]
    fn place_comments(&mut self, statements: &mut Vec<Statement>) {
        if !self.lexer.comments.is_empty() {
            let place = |(comment, span)| Statement { kind: StatementKind::Comment(comment), span };
            statements.extend(self.take_comments().map(place));
        }
    }

    #[inline]
    fn push_statement(&mut self, place: Place, statements: &mut Vec<Statement>) {
        let first = self.token;
        let kind = match self.statement(place) {
            Ok(kind) => kind,
            Err(error) => match self.recover(first, error) {
                Some(kept) => kept,
                None => return,
            },
        };
        let statement = Statement { kind, span: self.span_from(first.span) };
        match place {
            Place::Section => self.push_in_section(statement, statements),
            _ => statements.push(statement),
        }
    }

    #[inline]
    pub(super) fn statement(&mut self, place: Place) -> Result<StatementKind, Error> {
        match self.token.kind {
            Some(TokenKind::Name) if place != Place::Module => self.labelled_or_instruction(place),
            Some(TokenKind::Directive) => self.directive(place),
            _ if self.at(b'@') && self.text[self.token.span.start()..].starts_with("@@DWARF") => {
                Ok(self.rest_of_line())
            }
            _ if self.at(b'@') && matches!(place, Place::Body | Place::Anywhere) => {
                self.bump();
                let negated = self.eat(b'!');
                let guard = Guard { predicate: self.identifier()?, negated };
                let name = self.instruction_name()?;
                let guarded = self.instruction(Some(guard), name)?;
                self.end_statement()?;
                Ok(StatementKind::Instruction(guarded))
            }
            _ if self.at(b'{') && place == Place::Anywhere => {
                self.braced(Place::Body).map(StatementKind::Block)
            }
            _ => Err(self.expected(match place {
                Place::Module => "a directive",
                Place::Section => "a label or data",
                Place::Body | Place::Anywhere => "an instruction, a label or a directive",
            })),
        }
    }

    #[inline]
    fn labelled_or_instruction(&mut self, place: Place) -> Result<StatementKind, Error> {
        let name = self.bump().span;
        if self.eat(b':') {
            return self.labelled(name, place);
        }
        if place == Place::Section {
            return Err(self.expected("`:` after a label"));
        }
        let guarded = self.instruction(None, name)?;
        self.end_statement()?;
        Ok(StatementKind::Instruction(guarded))
    }

    fn labelled(&mut self, span: Span, place: Place) -> Result<StatementKind, Error> {
        let text = self.text_of(span);
        if !crate::parser::lexer::is_identifier(text) {
            let message = format!("`{}` cannot be a label", isaforge_core::text::excerpt(text));
            self.errors.push(ErrorKind::Syntax.of(Diagnostic::error(span, message)));
        }
        let name = crate::Name::lexed(text);
        match place {
            Place::Section => Ok(StatementKind::Label(name)),
            _ => self.label_or_table(name),
        }
    }

    fn rest_of_line(&mut self) -> StatementKind {
        let start = self.token.span;
        let line = self.text[start.start()..].lines().next().unwrap_or_default().trim_end();
        self.skip_to(start, start.start() + line.len());
        StatementKind::Verbatim(line.into())
    }
}
