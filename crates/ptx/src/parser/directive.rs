//! Statements that start with a dotted word, or with a label and one.

use isaforge_core::Diagnostic;
use isaforge_core::text::excerpt;

use super::Parser;
use super::statement::Place;
use crate::generated::tables::DIRECTIVES;
use crate::parser::lexer::TokenKind;
use crate::types::StateSpace;
use crate::{BranchTarget, Error, ErrorKind, Modifier, Name, StatementKind};

type Reader = fn(&mut Parser<'_>) -> Result<StatementKind, Error>;

/// The directives that are known by their first word: where each stands, and what reads the rest.
const READERS: [(&str, Place, Reader); 10] = [
    (".loc", Place::Body, |p| p.loc().map(StatementKind::Loc)),
    (".pragma", Place::Anywhere, |p| p.pragma()),
    (".file", Place::Module, |p| p.file().map(|file| StatementKind::File(Box::new(file)))),
    (".section", Place::Module, |p| p.section().map(StatementKind::Section)),
    (".version", Place::Module, |p| p.version()),
    (".target", Place::Anywhere, |p| p.separated(Parser::identifier).map(StatementKind::Target)),
    (".address_size", Place::Module, |p| p.address_size()),
    (".alias", Place::Module, |p| p.alias()),
    (".loc_intermediate", Place::Body, |p| p.position().map(StatementKind::LocIntermediate)),
    (".nv_intermediate_source_section", Place::Module, |p| p.intermediate_sources()),
];

impl Parser<'_> {
    pub(super) fn directive(&mut self, place: Place) -> Result<StatementKind, Error> {
        if place == Place::Section {
            return self.data().map(StatementKind::Data);
        }
        let text = self.token_text();
        let Some(&(_, home, read)) = READERS.iter().find(|(name, ..)| *name == text) else {
            return self.declaration_or_function(place);
        };
        if home != place && home != Place::Anywhere && place != Place::Anywhere {
            let side = if home == Place::Body { "inside" } else { "outside" };
            let message = format!("`{text}` belongs {side} a function");
            return Err(ErrorKind::Syntax.at(self.token.span, message));
        }
        self.bump();
        read(self)
    }

    /// The error for a next token that is not `what`, which would be one of `known`.
    #[cold]
    pub(super) fn unknown_directive<'a>(
        &self,
        what: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Error {
        let Some(word) =
            self.token_text().strip_prefix('.').filter(|_| self.at_kind(TokenKind::Directive))
        else {
            return self.expected(what);
        };
        let message = format!("expected {what}, found `.{}`", excerpt(word));
        ErrorKind::UnknownDirective
            .of(Diagnostic::error(self.token.span, message).with_nearest(word, known))
    }

    /// The error for a dotted word that starts no statement.
    #[cold]
    pub(super) fn unknown_statement(&self) -> Error {
        let names = DIRECTIVES.iter().filter(|row| row.arguments.is_none()).map(|row| row.name);
        self.unknown_directive("a directive", names.chain(StateSpace::WORDS.iter().copied()))
    }

    fn version(&mut self) -> Result<StatementKind, Error> {
        let version =
            self.token_text().parse().map_err(|_| self.expected("a version such as `9.0`"))?;
        self.bump();
        Ok(StatementKind::Version(version))
    }

    fn address_size(&mut self) -> Result<StatementKind, Error> {
        let span = self.token.span;
        match self.unsigned()? {
            size @ (32 | 64) => Ok(StatementKind::AddressSize(size)),
            _ => Err(ErrorKind::Constant.at(span, "the address size is 32 or 64")),
        }
    }

    fn alias(&mut self) -> Result<StatementKind, Error> {
        let alias = self.identifier()?;
        self.expect(b',')?;
        let function = self.identifier()?;
        self.end_statement()?;
        Ok(StatementKind::Alias(alias, function))
    }

    fn pragma(&mut self) -> Result<StatementKind, Error> {
        let strings = self.separated(Self::string)?;
        self.end_statement()?;
        Ok(StatementKind::Pragma(strings))
    }

    /// What follows `name:`.
    #[inline]
    pub(super) fn label_or_table(&mut self, name: Name) -> Result<StatementKind, Error> {
        let kind = if self.eat_word(".branchtargets") {
            let target = |parser: &mut Self| {
                Ok(BranchTarget { label: parser.identifier()?, count: parser.count()? })
            };
            StatementKind::BranchTargets(name, self.separated(target)?)
        } else if self.eat_word(".calltargets") {
            StatementKind::CallTargets(name, self.separated(Self::identifier)?)
        } else if self.eat_word(".callprototype") {
            StatementKind::CallPrototype(name, Box::new(self.prototype()?))
        } else {
            return Ok(StatementKind::Label(name));
        };
        self.end_statement()?;
        Ok(kind)
    }
}
