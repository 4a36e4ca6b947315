//! Reads variables, parameters and functions.
//!
//! The three share one head of state space, qualifiers and type. Only the syntax is checked here:
//! whether a kernel may take a `.reg` parameter, for example, is for `analysis::check` to say.

use super::Parser;
use super::statement::Place;
use crate::form::{DataType, DirectiveRow, TypeClass};
use crate::generated::tables::{DATA_TYPES, DIRECTIVES};
use crate::parser::lexer::TokenKind;
use crate::types::{StateSpace, Type, VectorSize};
use crate::{
    Argument, Attribute, Declaration, Error, ErrorKind, Function, FunctionDirective, FunctionKind,
    Linkage, Modifier, Name, Parameter, Parameters, Pointer, Qualifier, Signature, StatementKind,
    Variable,
};

/// The one directive of a function that ends in a `;`.
pub(crate) const PRAGMA: &str = "pragma";

fn is_declarable(ty: &DataType) -> bool {
    ty.class != TypeClass::Encoded
}

/// `.shared::cta` and the like belong to instructions.
fn is_whole_space(space: StateSpace) -> bool {
    !space.as_str().contains(':')
}

impl Parser<'_> {
    pub(super) fn declaration_or_function(&mut self, place: Place) -> Result<StatementKind, Error> {
        let linkage = Linkage::ALL.into_iter().find(|linkage| self.eat_word(linkage.directive()));
        for (word, kind) in [(".entry", FunctionKind::Kernel), (".func", FunctionKind::Device)] {
            if self.eat_word(word) {
                let function = self.function(linkage, kind, place)?;
                return Ok(StatementKind::Function(Box::new(function)));
            }
        }
        let mut declaration = Declaration { linkage, ..self.declaration_head()? };
        declaration.variables = self.separated(Self::variable)?;
        self.end_statement()?;
        Ok(StatementKind::Declaration(Box::new(declaration)))
    }

    /// All of a declaration between its linkage and its variables.
    fn declaration_head(&mut self) -> Result<Declaration, Error> {
        let mut qualifiers = Vec::new();
        self.qualifiers(&mut qualifiers)?;
        let leading_qualifiers = qualifiers.len();
        let space = self.eat_modifier(is_whole_space).ok_or_else(|| self.unknown_statement())?;
        self.qualifiers(&mut qualifiers)?;
        let vector = self.eat_modifier(|size| matches!(size, VectorSize::V2 | VectorSize::V4));
        let declarable =
            |ty: Type| DataType::named(ty.as_str()).is_some_and(|ty| is_declarable(&ty));
        let ty = self.eat_modifier(declarable).ok_or_else(|| {
            self.unknown_directive(
                "a type",
                DATA_TYPES.iter().filter(|ty| is_declarable(ty)).map(|ty| ty.word),
            )
        })?;
        Ok(Declaration {
            linkage: None,
            space,
            qualifiers,
            vector,
            ty,
            pointer: None,
            variables: Vec::new(),
            leading_qualifiers,
        })
    }

    fn qualifiers(&mut self, qualifiers: &mut Vec<Qualifier>) -> Result<(), Error> {
        loop {
            if let Some(bytes) = self.alignment()? {
                qualifiers.push(Qualifier::Align(bytes));
            } else if self.eat_word(".attribute") {
                qualifiers.push(Qualifier::Attributes(self.attributes()?));
            } else {
                return Ok(());
            }
        }
    }

    fn alignment(&mut self) -> Result<Option<u64>, Error> {
        if !self.eat_word(".align") {
            return Ok(None);
        }
        let span = self.token.span;
        let bytes: u64 = self.unsigned()?;
        if !bytes.is_power_of_two() {
            self.errors.push(ErrorKind::Constant.at(span, "an alignment is a power of two"));
        }
        Ok(Some(bytes))
    }

    fn attributes(&mut self) -> Result<Vec<Attribute>, Error> {
        self.expect(b'(')?;
        let attributes = self.separated(Self::attribute)?;
        self.expect(b')')?;
        Ok(attributes)
    }

    fn attribute(&mut self) -> Result<Attribute, Error> {
        if self.eat_word(".managed") {
            return Ok(Attribute::Managed);
        }
        if !self.eat_word(".unified") {
            return Err(self.unknown_directive("an attribute", ["managed", "unified"].into_iter()));
        }
        self.expect(b'(')?;
        let high = self.unsigned()?;
        self.expect(b',')?;
        let low = self.unsigned()?;
        self.expect(b')')?;
        Ok(Attribute::Unified(high, low))
    }

    fn variable(&mut self) -> Result<Variable, Error> {
        if self.at_kind(TokenKind::Directive) {
            return Err(self.unknown_directive("a name", std::iter::empty()));
        }
        let mut variable = Variable::from(self.identifier()?);
        variable.count = self.count()?;
        if variable.count.is_none() {
            variable.dimensions = self.dimensions()?;
            if self.eat(b'=') {
                variable.initializer = Some(self.initializer()?);
            }
        }
        Ok(variable)
    }

    /// The `<N>` of a range of names, if that stands here.
    pub(super) fn count(&mut self) -> Result<Option<u64>, Error> {
        if !self.eat(b'<') {
            return Ok(None);
        }
        let count = self.unsigned()?;
        self.expect(b'>')?;
        Ok(Some(count))
    }

    fn dimensions(&mut self) -> Result<Vec<Option<u64>>, Error> {
        let mut dimensions = Vec::new();
        while self.eat(b'[') {
            dimensions.push(if self.at(b']') { None } else { Some(self.unsigned()?) });
            self.expect(b']')?;
        }
        Ok(dimensions)
    }

    fn function(
        &mut self,
        linkage: Option<Linkage>,
        kind: FunctionKind,
        place: Place,
    ) -> Result<Function, Error> {
        let mut function =
            Function { linkage, body: None, ..Function::new(kind, Name::lexed("_")) };
        if let Err(error) = self.function_head(&mut function) {
            if self.lenient && error.kind() == ErrorKind::UnknownDirective {
                return Err(error);
            }
            // The body may have errors of its own.
            self.errors.push(error);
            self.lost_names = true;
            while self.token.kind.is_some() && !self.at(b'{') && !self.at(b';') {
                self.bump();
            }
        }
        if !self.at(b'{') {
            let has_failed = self.token.kind.is_none() && !self.errors.is_empty();
            function.unterminated = !self.eat(b';');
            if function.unterminated && !self.at_kind(TokenKind::Directive) && !has_failed {
                return Err(self.expected("`{` or `;`"));
            }
        } else if place == Place::Body {
            return Err(
                ErrorKind::Syntax.at(self.token.span, "a function cannot be defined in another")
            );
        } else {
            function.body = Some(self.braced(Place::Body)?);
        }
        Ok(function)
    }

    fn function_head(&mut self, function: &mut Function) -> Result<(), Error> {
        if self.eat_word(".attribute") {
            function.attributes = self.attributes()?;
        }
        if function.kind == FunctionKind::Device {
            function.signature.returns = self.parameters(false)?;
        }
        if self.at_kind(TokenKind::Directive) {
            return Err(self.unknown_directive("a name", std::iter::empty()));
        }
        function.name = self.identifier()?;
        function.head.offset = self.previous_end;
        function.signature.parameters = self.parameters(true)?;
        function.signature.directives = self.function_directives()?;
        Ok(())
    }

    /// What follows `.callprototype`.
    pub(super) fn prototype(&mut self) -> Result<Signature, Error> {
        let returns = self.parameters(false)?;
        self.expect_word("_")?;
        let parameters = self.parameters(false)?;
        Ok(Signature { returns, parameters, directives: self.function_directives()? })
    }

    /// A list in parentheses, if there is one. Only a list that prints as lines keeps its comments.
    fn parameters(&mut self, keeps_comments: bool) -> Result<Option<Parameters>, Error> {
        let start = self.token.span;
        if !self.eat(b'(') {
            return Ok(None);
        }
        let comments = |parser: &mut Self| {
            if keeps_comments {
                parser.take_comments().map(|(comment, _)| comment).collect()
            } else {
                Vec::new()
            }
        };
        let parameter = |parser: &mut Self| {
            Ok(Parameter { comments: comments(parser), declaration: parser.parameter()? })
        };
        let items = if self.at(b')') { Vec::new() } else { self.separated(parameter)? };
        let comments = comments(self);
        if !self.eat(b')') {
            return Err(self.expected("`,` or `)`"));
        }
        let is_one_line = !self.text_of(self.span_from(start)).contains('\n');
        Ok(Some(Parameters { items, comments, is_one_line }))
    }

    fn parameter(&mut self) -> Result<Declaration, Error> {
        if !self.at_kind(TokenKind::Directive) {
            return Err(self.expected("`.param` or `.reg`"));
        }
        let mut declaration = self.declaration_head()?;
        let implicit = !self.eat_word(".ptr");
        let space = if implicit { None } else { self.eat_modifier(is_whole_space) };
        let align = self.alignment()?;
        declaration.pointer =
            (!implicit || align.is_some()).then_some(Pointer { space, align, implicit });
        declaration.variables = vec![if self.eat_word("_") {
            Variable { dimensions: self.dimensions()?, ..Name::lexed("_").into() }
        } else {
            self.variable()?
        }];
        Ok(declaration)
    }

    fn function_directives(&mut self) -> Result<Vec<FunctionDirective>, Error> {
        let mut directives = Vec::new();
        while self.at_kind(TokenKind::Directive) {
            let (span, name) = (self.token.span, &self.token_text()[1..]);
            let range = match DirectiveRow::named(name).map(|row| row.arguments) {
                Some(Some((least, most))) => usize::from(least)..=usize::from(most),
                // It starts the statement after a declaration that has no `;`.
                Some(None) => break,
                None if StateSpace::from_word(name).is_some() => break,
                None if self.lenient => 0..=usize::MAX,
                None => {
                    let known = DIRECTIVES.iter().filter(|row| row.arguments.is_some());
                    return Err(
                        self.unknown_directive("a function's directive", known.map(|row| row.name))
                    );
                }
            };
            self.bump();
            let has_arguments = self.at_kind(TokenKind::Number) || self.at_kind(TokenKind::String);
            let arguments =
                if has_arguments { self.separated(Self::argument)? } else { Vec::new() };
            if !range.contains(&arguments.len()) {
                let message = format!("`.{name}` cannot take {} arguments", arguments.len());
                return Err(ErrorKind::Syntax.at(self.span_from(span), message));
            }
            if name == PRAGMA {
                self.end_statement()?;
            }
            directives.push(FunctionDirective { name: Name::lexed(name), arguments });
        }
        Ok(directives)
    }

    fn argument(&mut self) -> Result<Argument, Error> {
        if self.at_kind(TokenKind::String) {
            self.string().map(Argument::Text)
        } else {
            self.unsigned().map(Argument::Integer)
        }
    }
}
