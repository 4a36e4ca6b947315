//! Moving through the tokens.

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Span};

use super::Parser;
use crate::parser::lexer::{Lexeme, PassedComment, TokenKind, is_identifier};
use crate::{Comment, Error, ErrorKind, Modifier, Name, Operand, Text, WARP_SIZE};

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn bump(&mut self) -> Lexeme {
        self.previous_end = self.token.span.end();
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    #[inline]
    pub(super) fn text_of(&self, span: Span) -> &'s str {
        &self.text[span.range()]
    }

    #[inline]
    pub(super) fn token_text(&self) -> &'s str {
        self.text_of(self.token.span)
    }

    /// From the start of `start` to the end of the last token read.
    #[inline]
    pub(super) fn span_from(&self, start: Span) -> Span {
        Span::new(start.start(), self.previous_end)
    }

    /// Whether the next token is the first of its line, or the text ends.
    pub(super) fn starts_line(&self) -> bool {
        self.token.kind.is_none()
            || self.text[self.previous_end..self.token.span.start()].contains('\n')
    }

    #[inline]
    pub(super) fn at(&self, mark: u8) -> bool {
        self.token.mark == mark
    }

    #[inline]
    pub(super) fn at_kind(&self, kind: TokenKind) -> bool {
        self.token.kind == Some(kind)
    }

    #[inline]
    pub(super) fn eat(&mut self, mark: u8) -> bool {
        let found = self.at(mark);
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, mark: u8) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Error {
        self.expected(&format!("`{}`", char::from(mark)))
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.token_text() == word;
        if found {
            self.bump();
        }
        found
    }

    pub(super) fn expect_word(&mut self, word: &str) -> Result<(), Error> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// The value of the enum `M` that the next token spells, if `allowed` lets it stand here.
    pub(super) fn eat_modifier<M: Modifier>(&mut self, allowed: fn(M) -> bool) -> Option<M> {
        let modifier = M::from_word(self.token_text().strip_prefix('.')?)
            .filter(|&modifier| allowed(modifier))?;
        self.bump();
        Some(modifier)
    }

    /// The `;` that ends a statement. If only it is missing, the next line is read as usual.
    #[inline]
    pub(super) fn end_statement(&mut self) -> Result<(), Error> {
        if self.eat(b';') { Ok(()) } else { self.missing_semicolon() }
    }

    #[cold]
    fn missing_semicolon(&mut self) -> Result<(), Error> {
        if !self.starts_line() && !self.at(b'}') {
            return Err(self.expected("`;`"));
        }
        let place = Span::new(self.previous_end, self.previous_end);
        self.errors.push(ErrorKind::Syntax.at(place, "expected `;` after the statement"));
        Ok(())
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Error {
        let (span, text) = (self.token.span, self.token_text());
        let message = match (self.token.kind, text.as_bytes()) {
            (None, _) => {
                let end = Span::new(self.previous_end, self.previous_end);
                return ErrorKind::Syntax.at(end, format!("expected {what}, but the text ends"));
            }
            (Some(TokenKind::Invalid), [b'"', ..]) => "the string has no closing quote".to_owned(),
            (Some(TokenKind::Invalid), [b'/', b'*', ..]) => "the comment has no `*/`".to_owned(),
            (Some(TokenKind::Invalid), [b'#', ..]) => {
                let diagnostic = Diagnostic::error(span, "PTX has no preprocessor directives");
                return ErrorKind::Syntax
                    .of(diagnostic.with_help("run the file through `cpp` first"));
            }
            (Some(TokenKind::Invalid), _) => {
                format!("expected {what}, found the character `{}`", text.escape_default())
            }
            _ => format!("expected {what}, found `{}`", excerpt(text)),
        };
        ErrorKind::Syntax.at(span, message)
    }

    /// A name with no selector.
    pub(super) fn identifier(&mut self) -> Result<Name, Error> {
        let text = self.token_text();
        if !is_identifier(text) || text == WARP_SIZE.name {
            return Err(self.expected("a name"));
        }
        self.bump();
        Ok(Name::lexed(text))
    }

    pub(super) fn string(&mut self) -> Result<Text, Error> {
        if !self.at_kind(TokenKind::String) {
            return Err(self.expected("a string"));
        }
        let quoted = self.token_text();
        self.bump();
        Ok(Text(quoted[1..quoted.len() - 1].into()))
    }

    #[inline]
    pub(super) fn number(&mut self) -> Result<Operand, Error> {
        let span = self.bump().span;
        Operand::number(self.text_of(span)).map_err(|why| ErrorKind::Constant.at(span, why))
    }

    /// An integer with no sign, where the syntax takes no expression.
    #[inline]
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let span = self.token.span;
        let value = match self.token.kind {
            Some(TokenKind::Number) => self.number()?.constant().and_then(|value| value.bits()),
            _ if self.token_text() == WARP_SIZE.name => {
                self.bump();
                Some(WARP_SIZE.value.cast_unsigned())
            }
            _ => return Err(self.expected("an integer")),
        };
        let value = value.ok_or_else(|| ErrorKind::Constant.at(span, "expected an integer"))?;
        T::try_from(value).map_err(|_| ErrorKind::Constant.at(span, "the number is too large here"))
    }

    /// One or more items with commas between them.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.eat(b',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The comments that were passed since they were last taken.
    pub(super) fn take_comments(&mut self) -> impl Iterator<Item = (Comment, Span)> {
        let text = self.text;
        self.lexer.comments.drain(..).map(move |PassedComment { span, is_trailing }| {
            (Comment::lexed(&text[span.range()], is_trailing), span)
        })
    }

    /// Goes on at `position`, as if the text up to it had been one token from `start`.
    pub(super) fn skip_to(&mut self, start: Span, position: usize) {
        self.lexer.seek(position, start.start());
        self.previous_end = position;
        self.token = self.lexer.next();
    }
}
