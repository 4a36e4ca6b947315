//! Instructions as tokens, taken straight from their fields.

use super::operand::{UNARY_PRECEDENCE, precedence};
use super::{Token, Unparse};
use crate::form::{Fields, Link, Sink};
use crate::types::Instruction;
use crate::{Address, Descriptor, Expression, Guarded, Modifier, Operand, OperandRef, TokenKind};

/// What can be taken apart into tokens without being printed: an instruction, the struct of any
/// form, and an operand.
pub trait ToTokens {
    /// The tokens in the order of the text. The opcode's first word is a [`TokenKind::Name`], and
    /// each dotted word after it is a [`TokenKind::Directive`].
    fn to_tokens(&self) -> Vec<Token>;
}

impl<Form: Fields> ToTokens for Form {
    fn to_tokens(&self) -> Vec<Token> {
        Tokens::of(|tokens| self.unparse_to(tokens))
    }
}

impl ToTokens for Instruction {
    fn to_tokens(&self) -> Vec<Token> {
        Tokens::of(|tokens| self.fields().unparse_to(tokens))
    }
}

impl ToTokens for Guarded {
    fn to_tokens(&self) -> Vec<Token> {
        Tokens::of(|tokens| {
            if let Some(guard) = &self.guard {
                tokens.marks(if guard.negated { "@!" } else { "@" });
                tokens.push(TokenKind::Name, &guard.predicate);
            }
            self.instruction.fields().unparse_to(tokens);
        })
    }
}

impl ToTokens for Operand {
    fn to_tokens(&self) -> Vec<Token> {
        Tokens::of(|tokens| tokens.operand(self))
    }
}

struct Tokens {
    list: Vec<Token>,
}

impl<'a> Sink<'a> for Tokens {
    fn instruction(
        &mut self,
        form: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        self.push(TokenKind::Name, words[0]);
        words[1..].iter().filter(|word| !word.is_empty()).for_each(|word| self.dotted(word));
        let (mut is_first, mut in_group) = (true, false);
        for (spec, operand) in form.operands.iter().zip(operands) {
            let Some(operand) = operand else { continue };
            if in_group && spec.link != Link::Inner {
                self.marks("]");
            }
            if !is_first {
                self.marks(if spec.link == Link::Pipe { "|" } else { "," });
            }
            if spec.link == Link::Open {
                self.marks("[");
            }
            match operand {
                OperandRef::Value(value) => self.operand(value),
                OperandRef::Address(address) => self.address(address),
                OperandRef::List(list) => self.enclosed("(", list, ")"),
            }
            (is_first, in_group) = (false, matches!(spec.link, Link::Open | Link::Inner));
        }
        self.marks(if in_group { "];" } else { ";" });
    }
}

impl Tokens {
    fn of(fill: impl FnOnce(&mut Self)) -> Vec<Token> {
        let mut tokens = Self { list: Vec::new() };
        fill(&mut tokens);
        tokens.list
    }

    fn push(&mut self, kind: TokenKind, text: &str) {
        self.list.push(Token { kind, text: text.to_owned() });
    }

    fn dotted(&mut self, word: &str) {
        self.push(TokenKind::Directive, &format!(".{word}"));
    }

    /// Each character as a token.
    fn marks(&mut self, marks: &str) {
        marks.split_inclusive(|_| true).for_each(|mark| self.push(TokenKind::Punctuation, mark));
    }

    fn enclosed(&mut self, open: &str, items: &[Operand], close: &str) {
        self.marks(open);
        for (index, item) in items.iter().enumerate() {
            self.marks(if index > 0 { "," } else { "" });
            self.operand(item);
        }
        self.marks(close);
    }

    fn address(&mut self, address: &Address) {
        self.marks(if address.indexed { "" } else { "[" });
        if let Some(base) = &address.base {
            self.push(TokenKind::Name, base);
        }
        if address.indexed {
            self.marks("[");
        } else if address.base.is_some() && address.offset.is_some() {
            self.marks("+");
        }
        if let Some(offset) = &address.offset {
            self.operand(offset);
        }
        self.marks("]");
        if address.unified {
            self.dotted("unified");
        }
    }

    fn operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Name(name) => self.push(TokenKind::Name, name),
            Operand::Sink => self.push(TokenKind::Name, "_"),
            Operand::Integer(_) | Operand::Float(_) => {
                let text = operand.unparse();
                self.marks(if text.starts_with('-') { "-" } else { "" });
                self.push(TokenKind::Number, text.trim_start_matches('-'));
            }
            Operand::Vector(elements) => self.enclosed("{", elements, "}"),
            Operand::Expression(expression) => self.expression(expression),
        }
    }

    fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::Unary(operator, inner) => {
                self.marks(&char::from(operator.mark()).to_string());
                self.bound(inner, UNARY_PRECEDENCE);
            }
            Expression::Binary(left, operator, right) => {
                self.bound(left, operator.precedence());
                self.push(TokenKind::Punctuation, operator.text());
                self.bound(right, operator.precedence() + 1);
            }
            Expression::Conditional(condition, then, otherwise) => {
                self.bound(condition, 1);
                self.enclosed("?", std::slice::from_ref(then), ":");
                self.operand(otherwise);
            }
            Expression::Cast(ty, inner) => {
                self.marks("(");
                self.dotted(ty.as_str());
                self.marks(")");
                self.bound(inner, UNARY_PRECEDENCE);
            }
            Expression::Parenthesized(inner) => self.parenthesized(inner),
            Expression::Offset(base, offset) => {
                self.operand(base);
                self.marks("+");
                self.operand(offset);
            }
            Expression::Element(array, index) => {
                self.push(TokenKind::Name, array);
                self.enclosed("[", std::slice::from_ref(index), "]");
            }
            Expression::Generic(name) => {
                self.push(TokenKind::Name, "generic");
                self.parenthesized(&name.into());
            }
            Expression::Mask(mask, inner) => {
                self.operand(&Operand::Integer(*mask));
                self.parenthesized(inner);
            }
            Expression::Member(name, value) => {
                self.push(TokenKind::Name, name);
                self.marks("=");
                self.operand(value);
            }
        }
    }

    fn parenthesized(&mut self, inner: &Operand) {
        self.enclosed("(", std::slice::from_ref(inner), ")");
    }

    /// Adds the parentheses that a built tree needs in order to bind as tightly as `least`.
    fn bound(&mut self, operand: &Operand, least: u8) {
        if precedence(operand) < least {
            self.parenthesized(operand)
        } else {
            self.operand(operand)
        }
    }
}
