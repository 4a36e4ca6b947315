//! Statements that start with a dotted word, or with a label and one.

use isaforge_core::Diagnostic;
use isaforge_core::text::excerpt;

use super::Parser;
use super::statement::Place;
use crate::generated::tables::DIRECTIVES;
use crate::parser::lexer::TokenKind;
use crate::types::StateSpace;
use crate::{BranchTarget, Error, ErrorKind, Modifier, Name, StatementKind};

/// A directive that is known by its first word.
struct Keyword {
    word: &'static str,
    /// Where it may stand.
    home: Place,
    /// Reads what follows the word.
    read: fn(&mut Parser<'_>) -> Result<StatementKind, Error>,
}

/// `.loc` comes first, because a text with line information has one for every few instructions.
const KEYWORDS: [Keyword; 10] = [
    Keyword {
        word: ".loc",
        home: Place::Body,
        read: |parser| parser.loc().map(StatementKind::Loc),
    },
    Keyword { word: ".pragma", home: Place::Anywhere, read: |parser| parser.pragma() },
    Keyword {
        word: ".file",
        home: Place::Module,
        read: |parser| Ok(StatementKind::File(Box::new(parser.file()?))),
    },
    Keyword {
        word: ".section",
        home: Place::Module,
        read: |parser| parser.section().map(StatementKind::Section),
    },
    Keyword { word: ".version", home: Place::Module, read: |parser| parser.version() },
    Keyword {
        word: ".target",
        home: Place::Anywhere,
        read: |parser| parser.separated(Parser::identifier).map(StatementKind::Target),
    },
    Keyword { word: ".address_size", home: Place::Module, read: |parser| parser.address_size() },
    Keyword { word: ".alias", home: Place::Module, read: |parser| parser.alias() },
    Keyword {
        word: ".loc_intermediate",
        home: Place::Body,
        read: |parser| parser.position().map(StatementKind::LocIntermediate),
    },
    Keyword {
        word: ".nv_intermediate_source_section",
        home: Place::Module,
        read: |parser| parser.intermediate_sources(),
    },
];

impl Parser<'_> {
    pub(super) fn directive(&mut self, place: Place) -> Result<StatementKind, Error> {
        if place == Place::Section {
            return self.data().map(StatementKind::Data);
        }
        let text = self.token_text();
        let Some(&Keyword { home, read, .. }) =
            KEYWORDS.iter().find(|keyword| keyword.word == text)
        else {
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
