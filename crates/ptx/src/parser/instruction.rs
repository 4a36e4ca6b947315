//! Instructions: the spelling, then the operands, then the form that has both.

use isaforge_core::Span;

use super::Parser;
use crate::form::{Item, Link, Piece, explain_operands, explain_spelling};
use crate::parser::lexer::TokenKind;
use crate::{Address, Error, ErrorKind, Expression, Guard, Guarded, Operand};

impl Parser<'_> {
    #[inline]
    pub(super) fn instruction_name(&mut self) -> Result<Span, Error> {
        match self.token.kind {
            Some(TokenKind::Name) => Ok(self.bump().span),
            _ => Err(self.expected("an instruction")),
        }
    }

    /// The rest of the instruction whose first token was at `name`, without its `;`.
    #[inline]
    pub(super) fn instruction(
        &mut self,
        guard: Option<Guard>,
        name: Span,
    ) -> Result<Guarded, Error> {
        let spaced = self.at_kind(TokenKind::Directive).then(|| self.spaced_spelling(name));
        let spelling = spaced.as_deref().unwrap_or(self.text_of(name));
        let index = self.plans.find(spelling);
        if self.plans.get(index).plans.is_empty() {
            return Err(explain_spelling(spelling, &self.plans.forms, self.span_from(name)));
        }
        self.pieces.clear();
        if !self.at(b';') && self.token.kind.is_some() {
            self.operands(self.plans.get(index).takes_lists)?;
        }
        let readings = self.plans.get(index);
        let Some(plan) = readings.plans.iter().find(|plan| plan.fits(&self.pieces)) else {
            // A missing comma explains the count better than the form does.
            if !self.at(b';') && !self.starts_line() {
                return Err(self.expected("`,` or `;`"));
            }
            return Err(explain_operands(readings, &self.pieces, self.span_from(name)));
        };
        let idle_modifiers = (!plan.idle.is_empty()).then(|| Box::new(plan.idle.as_str().into()));
        Ok(Guarded { guard, instruction: plan.build(&mut self.pieces), idle_modifiers })
    }

    /// Joins `add .u32`.
    #[cold]
    fn spaced_spelling(&mut self, name: Span) -> String {
        let mut spelling = self.text_of(name).to_owned();
        while self.at_kind(TokenKind::Directive) {
            spelling += self.token_text();
            self.bump();
        }
        spelling
    }

    #[inline]
    fn operands(&mut self, takes_lists: bool) -> Result<(), Error> {
        let mut link = Link::Comma;
        loop {
            let start = self.token.span;
            if self.at(b'[') && link == Link::Comma {
                self.bracketed()?;
            } else {
                let item = if takes_lists && self.eat(b'(') {
                    Item::List(self.list()?)
                } else {
                    Item::Value(self.operand()?)
                };
                self.pieces.push(Piece { item, link, span: self.span_from(start) });
            }
            link = match self.token.mark {
                b',' => Link::Comma,
                b'|' => Link::Pipe,
                _ => return Ok(()),
            };
            self.bump();
        }
    }

    fn list(&mut self) -> Result<Vec<Operand>, Error> {
        let items = if self.at(b')') { Vec::new() } else { self.separated(Self::operand)? };
        self.expect(b')')?;
        Ok(items)
    }

    /// An address, or a group such as `[texture, {x, y}]`.
    fn bracketed(&mut self) -> Result<(), Error> {
        let open = self.bump().span;
        let mut start = self.token.span;
        let mut operand = self.operand()?;
        if !self.at(b',') {
            let item = Item::Address(self.address(operand, start)?);
            self.pieces.push(Piece { item, link: Link::Comma, span: self.span_from(open) });
            return Ok(());
        }
        let mut link = Link::Open;
        loop {
            self.pieces.push(Piece {
                item: Item::Value(operand),
                link,
                span: self.span_from(start),
            });
            if !self.eat(b',') {
                return self.expect(b']');
            }
            (link, start) = (Link::Inner, self.token.span);
            operand = self.operand()?;
        }
    }

    /// The address that has `inside`, read from `start`, between its brackets. Passes the `]`.
    pub(super) fn address(&mut self, inside: Operand, start: Span) -> Result<Address, Error> {
        let span = self.span_from(start);
        let (base, offset) = match inside {
            _ if inside.base().is_none() => (None, Some(inside)),
            Operand::Name(name) => (Some(name), None),
            Operand::Expression(expression) => match *expression {
                Expression::Offset(Operand::Name(name), offset) => (Some(name), Some(offset)),
                other => (None, Some(other.into())),
            },
            other => (None, Some(other)),
        };
        if offset
            .as_ref()
            .is_some_and(|offset| offset.constant().and_then(|value| value.bits()).is_none())
        {
            let message = "an address is a name, an integer, or a name plus an integer";
            return Err(ErrorKind::Syntax.at(span, message));
        }
        if self.at(b'-') {
            let diagnostic = self.expected("`]`").diagnostic().clone();
            return Err(
                ErrorKind::Syntax.of(diagnostic.with_help("write a negative offset as `+-4`"))
            );
        }
        self.expect(b']')?;
        let unified = self.at_kind(TokenKind::Directive) && self.eat_word(".unified");
        Ok(Address { base, offset, indexed: false, unified })
    }
}
