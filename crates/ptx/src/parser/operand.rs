//! Operands, initializers and constant expressions.

use isaforge_core::Span;

use super::{MAX_EXPRESSION_DEPTH, Parser};
use crate::parser::lexer::TokenKind;
use crate::types::Type;
use crate::{
    BinaryOperator, Error, ErrorKind, Expression, Float, FloatForm, Integer, Name, Operand,
    UnaryOperator, WARP_SIZE,
};

impl Parser<'_> {
    /// An operand of an instruction.
    #[inline]
    pub(super) fn operand(&mut self) -> Result<Operand, Error> {
        if !self.at_symbol() {
            return self.unnamed_operand();
        }
        let span = self.bump().span;
        if matches!(self.token.mark, b',' | b';' | b']' | b'}') && span.range().len() > 1 {
            return Ok(Operand::Name(Name::lexed(self.text_of(span))));
        }
        self.after_name(span)
    }

    #[inline]
    fn at_symbol(&self) -> bool {
        self.at_kind(TokenKind::Name) && self.token_text() != WARP_SIZE.name
    }

    fn after_name(&mut self, span: Span) -> Result<Operand, Error> {
        if self.text_of(span) == "_" {
            return Ok(Operand::Sink);
        }
        let name = self.with_spaced_selector(span);
        if !self.eat(b'[') {
            return self.with_offset(name.into());
        }
        let index = self.nested(Self::operand)?;
        self.expect(b']')?;
        Ok(Expression::Element(name, index).into())
    }

    /// Joins `%tid .x`.
    fn with_spaced_selector(&mut self, span: Span) -> Name {
        let text = self.text_of(span);
        if !self.at_kind(TokenKind::Directive) || self.starts_line() {
            return Name::lexed(text);
        }
        let selector = self.bump().span;
        Name::lexed(&[text, self.text_of(selector)].concat())
    }

    pub(super) fn with_offset(&mut self, base: Operand) -> Result<Operand, Error> {
        if !self.eat(b'+') {
            return Ok(base);
        }
        Ok(Expression::Offset(base, self.constant()?).into())
    }

    fn unnamed_operand(&mut self) -> Result<Operand, Error> {
        if self.at(b'{') {
            return self.vector(Self::operand);
        }
        let start = self.token.span;
        let operator = match self.token.mark {
            b'!' => UnaryOperator::Not,
            b'-' => UnaryOperator::Negate,
            _ => return self.constant(),
        };
        self.bump();
        if self.at_symbol() {
            let name = self.bump().span;
            return Ok(Expression::Unary(operator, self.with_spaced_selector(name).into()).into());
        }
        let first = self.after_unary(operator)?;
        self.constant_from(first, start)
    }

    fn vector(
        &mut self,
        element: fn(&mut Self) -> Result<Operand, Error>,
    ) -> Result<Operand, Error> {
        self.bump();
        let first = self.elements.len();
        while !self.at(b'}') || self.elements.len() > first {
            let element = self.nested(element)?;
            self.elements.push(element);
            if !self.eat(b',') {
                break;
            }
        }
        if !self.eat(b'}') {
            return Err(self.expected("`,` or `}`"));
        }
        // A large initializer is moved and not copied, so that it is never in memory twice.
        Ok(Operand::Vector(if first == 0 && self.elements.len() > 1024 {
            std::mem::take(&mut self.elements).into()
        } else {
            self.elements.drain(first..).collect()
        }))
    }

    /// What follows the `=` of a variable.
    pub(super) fn initializer(&mut self) -> Result<Operand, Error> {
        if self.at(b'{') {
            return self.vector(Self::initializer);
        }
        if self.at_symbol() {
            return self.symbolic_initializer();
        }
        match self.constant()? {
            Operand::Integer(mask) if self.eat(b'(') => {
                let inner = self.nested(Self::initializer)?;
                self.expect(b')')?;
                Ok(Expression::Mask(mask, inner).into())
            }
            constant => Ok(constant),
        }
    }

    fn symbolic_initializer(&mut self) -> Result<Operand, Error> {
        let name = self.identifier()?;
        if self.eat(b'=') {
            return Ok(Expression::Member(name, self.nested(Self::initializer)?).into());
        }
        if name == "generic" && self.eat(b'(') {
            let variable = self.identifier()?;
            self.expect(b')')?;
            return self.with_offset(Expression::Generic(variable).into());
        }
        self.with_offset(name.into())
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let depth = self.expression_depth;
        self.descend()?;
        let value = read(self);
        self.expression_depth = depth;
        value
    }

    #[inline]
    fn descend(&mut self) -> Result<(), Error> {
        self.expression_depth += 1;
        if self.expression_depth > MAX_EXPRESSION_DEPTH {
            let message = format!("the expression nests more than {MAX_EXPRESSION_DEPTH} deep");
            return Err(ErrorKind::Limit.at(self.token.span, message));
        }
        Ok(())
    }

    /// A constant expression that has a value.
    #[inline]
    fn constant(&mut self) -> Result<Operand, Error> {
        let start = self.token.span;
        let first = self.unary()?;
        self.constant_from(first, start)
    }

    #[inline]
    fn constant_from(&mut self, first: Operand, start: Span) -> Result<Operand, Error> {
        let is_literal = matches!(first, Operand::Integer(_) | Operand::Float(_));
        if is_literal && matches!(self.token.mark, b',' | b';' | b']' | b'}') {
            return Ok(first);
        }
        let constant = self.expression_from(first)?;
        constant.evaluate().map_err(|why| ErrorKind::Constant.at(self.span_from(start), why))?;
        Ok(constant)
    }

    fn expression(&mut self) -> Result<Operand, Error> {
        self.nested(|parser| {
            let first = parser.unary()?;
            parser.expression_from(first)
        })
    }

    fn expression_from(&mut self, first: Operand) -> Result<Operand, Error> {
        let condition = self.binary(first, 1)?;
        if !self.eat(b'?') {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(b':')?;
        let otherwise = self.expression()?;
        self.limit_depth(Expression::Conditional(condition, then, otherwise))
    }

    /// Takes in the operators after `left` that have at least the precedence `least`.
    fn binary(&mut self, mut left: Operand, least: u8) -> Result<Operand, Error> {
        let binds = |operator: &BinaryOperator| operator.precedence() >= least;
        while let Some(operator) = BinaryOperator::from_text(self.token_text()).filter(binds) {
            self.bump();
            let right = self.nested(|parser| {
                let first = parser.unary()?;
                parser.binary(first, operator.precedence() + 1)
            })?;
            left = self.limit_depth(Expression::Binary(left, operator, right))?;
        }
        Ok(left)
    }

    /// A chain such as `1 + 1 + 1` grows deep on its left without any recursion here.
    fn limit_depth(&mut self, expression: Expression) -> Result<Operand, Error> {
        let operand = Operand::from(expression);
        self.nested(|parser| (1..depth(&operand)).try_for_each(|_| parser.descend()))?;
        Ok(operand)
    }

    #[inline]
    fn unary(&mut self) -> Result<Operand, Error> {
        if self.at_kind(TokenKind::Number) {
            return self.number();
        }
        if let Some(operator) = UnaryOperator::ALL.into_iter().find(|op| self.at(op.mark())) {
            self.bump();
            return self.after_unary(operator);
        }
        if self.eat(b'(') {
            return self.after_parenthesis();
        }
        if self.eat_word(WARP_SIZE.name) {
            return Ok(Name::lexed(WARP_SIZE.name).into());
        }
        Err(self.expected(if self.at_kind(TokenKind::Name) { "a constant" } else { "an operand" }))
    }

    fn after_unary(&mut self, operator: UnaryOperator) -> Result<Operand, Error> {
        Ok(match (operator, self.nested(Self::unary)?) {
            (UnaryOperator::Negate, Operand::Integer(integer)) if !integer.negative => {
                Integer { negative: true, ..integer }.into()
            }
            (UnaryOperator::Negate, Operand::Float(float))
                if float.form == FloatForm::Decimal && float.value().is_sign_positive() =>
            {
                Float { bits: (-float.value()).to_bits(), ..float }.into()
            }
            (_, inner) => Expression::Unary(operator, inner).into(),
        })
    }

    fn after_parenthesis(&mut self) -> Result<Operand, Error> {
        if let Some(ty) = self.eat_modifier(|ty| matches!(ty, Type::S64 | Type::U64)) {
            self.expect(b')')?;
            return Ok(Expression::Cast(ty, self.nested(Self::unary)?).into());
        }
        let inner = self.expression()?;
        self.expect(b')')?;
        Ok(Expression::Parenthesized(inner).into())
    }
}

/// How deep `operand` is, which is what printing, cloning and dropping it cost in stack.
fn depth(operand: &Operand) -> usize {
    1 + match operand.as_expression() {
        None => return 0,
        Some(Expression::Binary(left, _, right)) => depth(left).max(depth(right)),
        Some(Expression::Conditional(condition, then, otherwise)) => {
            [condition, then, otherwise].map(depth).into_iter().max().unwrap_or(0)
        }
        Some(
            Expression::Unary(_, inner)
            | Expression::Cast(_, inner)
            | Expression::Parenthesized(inner),
        ) => depth(inner),
        Some(_) => 0,
    }
}
