//! Reads the debugging directives: `.file`, `.loc`, `.section` with its data, and the sources of an
//! intermediate language. A section's data is kept as it is written, and is not read as DWARF.

use super::Parser;
use super::statement::Place;
use crate::parser::lexer::TokenKind;
use crate::types::Type;
use crate::{
    BinaryOperator, Data, Error, ErrorKind, Expression, Inlined, Integer, IntermediateSource, Loc,
    Name, Operand, Section, SourceFile, SourcePosition, Statement, StatementKind,
};

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Result<SourceFile, Error> {
        let (index, path) = (self.unsigned()?, self.string()?);
        let timestamp = if self.eat(b',') { Some(self.unsigned()?) } else { None };
        let size = if self.eat(b',') { Some(self.unsigned()?) } else { None };
        Ok(SourceFile { index, path, timestamp, size })
    }

    pub(super) fn position(&mut self) -> Result<SourcePosition, Error> {
        Ok(SourcePosition {
            file: self.unsigned()?,
            line: self.unsigned()?,
            column: self.unsigned()?,
        })
    }

    pub(super) fn loc(&mut self) -> Result<Loc, Error> {
        let position = self.position()?;
        if !self.eat(b',') {
            return Ok(position.into());
        }
        self.expect_word("function_name")?;
        let function_name = self.debug_address()?;
        self.expect(b',')?;
        self.expect_word("inlined_at")?;
        let inlined = Inlined { function_name, at: self.position()? };
        Ok(Loc { position, inlined: Some(Box::new(inlined)) })
    }

    pub(super) fn section(&mut self) -> Result<Section, Error> {
        if !self.at_kind(TokenKind::Directive) {
            return Err(self.expected("a section's name, such as `.debug_info`"));
        }
        Ok(Section { name: self.debug_name()?, body: self.braced(Place::Section)? })
    }

    pub(super) fn data(&mut self) -> Result<Data, Error> {
        let sized = |ty| matches!(ty, Type::B8 | Type::B16 | Type::B32 | Type::B64);
        let ty = self.eat_modifier(sized).ok_or_else(|| {
            self.unknown_directive("`.b8`, `.b16`, `.b32` or `.b64`", std::iter::empty())
        })?;
        Ok(Data { ty, values: self.separated(Self::datum)? })
    }

    fn datum(&mut self) -> Result<Operand, Error> {
        let (span, negative) = (self.token.span, self.eat(b'-'));
        if !self.at_kind(TokenKind::Number) {
            return if negative { Err(self.expected("an integer")) } else { self.debug_address() };
        }
        match self.number()? {
            Operand::Integer(integer) => Ok(Integer { negative, ..integer }.into()),
            _ => Err(ErrorKind::Constant.at(self.span_from(span), "expected an integer")),
        }
    }

    /// `label`, `label+4` or `end-start`.
    fn debug_address(&mut self) -> Result<Operand, Error> {
        let name = self.debug_name()?.into();
        if !self.eat(b'-') {
            return self.with_offset(name);
        }
        Ok(Expression::Binary(name, BinaryOperator::Subtract, self.debug_name()?.into()).into())
    }

    /// A label, a variable or a section.
    fn debug_name(&mut self) -> Result<Name, Error> {
        if !self.at_kind(TokenKind::Directive) {
            return self.identifier();
        }
        let span = self.bump().span;
        Ok(Name::lexed(self.text_of(span)))
    }

    /// Compilers write a row for each byte, which as statements would be twenty times the text.
    pub(super) fn push_in_section(&self, statement: Statement, statements: &mut Vec<Statement>) {
        let is_bytes = |data: &Data| {
            data.ty == Type::B8 && matches!(data.values.last(), Some(Operand::Integer(_)))
        };
        // A row with a comment of its own stays a row.
        let has_comment = self.lexer.comments.first().is_some_and(|comment| comment.is_trailing);
        match (statements.last_mut(), &statement.kind) {
            (
                Some(Statement { kind: StatementKind::Data(rows), span }),
                StatementKind::Data(row),
            ) if is_bytes(rows) && is_bytes(row) && !has_comment => {
                rows.values.extend_from_slice(&row.values);
                *span = span.to(statement.span);
            }
            (last, _) => {
                if let Some(Statement { kind: StatementKind::Data(rows), .. }) = last {
                    rows.values.shrink_to_fit();
                }
                statements.push(statement);
            }
        }
    }

    pub(super) fn intermediate_sources(&mut self) -> Result<StatementKind, Error> {
        self.expect(b'{')?;
        let mut blocks = Vec::new();
        while !self.eat(b'}') {
            blocks.push(self.code_block()?);
        }
        Ok(StatementKind::IntermediateSources(blocks))
    }

    fn code_block(&mut self) -> Result<IntermediateSource, Error> {
        const END: &str = ".source_end";
        self.expect_word(".code_block")?;
        self.expect(b'{')?;
        self.expect_word(".ir_name")?;
        self.expect(b':')?;
        let ir_name = self.string()?;
        self.expect_word(".sourceFileName")?;
        self.expect(b':')?;
        let file = self.unsigned()?;
        if self.token_text() != ".source_begin" {
            return Err(self.expected("`.source_begin`"));
        }
        let begin = self.token.span;
        let Some((source, _)) = self.text[begin.end()..].split_once(END) else {
            self.skip_to(begin, self.text.len());
            return Err(ErrorKind::Syntax.at(begin, format!("`.source_begin` has no `{END}`")));
        };
        self.skip_to(begin, begin.end() + source.len() + END.len());
        self.expect(b'}')?;
        Ok(IntermediateSource { ir_name, file, source: source.replace("\r\n", "\n").into() })
    }
}
