//! Assembles the operands of one instruction.
//!
//! The grammar says what each token must be. An enumerant or an extended instruction adds its own
//! parameters to what is [`Expected`], and after a `!` the rest of the instruction is raw words.

use isaforge_core::text::excerpt;

use super::assembler::{Pass, Skip};
use super::lexer::Token;
use crate::binary::SET_WORD;
use crate::grammar::{
    self, Category, Descriptor, EnumerantInfo, Expected, Group, KindInfo, OperandInfo, Quantifier,
};
use crate::literal::push_string;
use crate::{ErrorKind, FloatFormat, NumberType};

impl<'a> Pass<'a> {
    /// The operands of the instruction `name`, whose words begin at `start`.
    #[inline]
    pub(super) fn operands(
        &mut self,
        info: &Descriptor,
        start: usize,
        name: Token<'a>,
        result: Token<'a>,
    ) -> Result<(), Skip> {
        let mut last = name;
        let mut expected = Expected::new(info.operands());
        while let Some(operand) = expected.take() {
            let token = match operand.category {
                Category::Result => Some(result),
                _ => self.lexer.operand(),
            };
            let Some(token) = token else {
                if operand.quantifier() != Quantifier::One || operand.is_second_of_two_ids() {
                    return Ok(());
                }
                let message = format!("{} lacks its operand {}", info.name(), operand.label());
                return Err(self.fail(ErrorKind::BadOperand, name.span().to(last.span()), message));
            };
            if token.after(b'!').is_some() {
                // Nothing tells what follows a raw word, so the rest is raw too.
                self.raw_word(token)?;
                if operand.category == Category::ResultType {
                    self.raw_word(result)?;
                }
                return self.raw_words();
            }
            match operand.category {
                Category::ResultType | Category::Result | Category::Id => self.id(token)?,
                _ => self.operand(operand, token, start, &mut expected)?,
            }
            self.mark(token);
            last = token;
        }
        Ok(())
    }

    fn id(&mut self, token: Token<'a>) -> Result<(), Skip> {
        let Some(id) = self.ids.get(token) else {
            return Err(self.unexpected(
                ErrorKind::BadOperand,
                token,
                "an id (`%` and letters, digits or `_`)",
            ));
        };
        self.words.push(id);
        Ok(())
    }

    fn operand(
        &mut self,
        operand: &OperandInfo,
        token: Token<'a>,
        start: usize,
        expected: &mut Expected,
    ) -> Result<(), Skip> {
        let kind = operand.kind();
        let word = match operand.category {
            Category::ResultType | Category::Result | Category::Id => return self.id(token),
            Category::Integer => return self.number(NumberType::WORD, token, token.text),
            Category::Float => {
                return self.number(NumberType::Float(FloatFormat::SINGLE), token, token.text);
            }
            Category::String => return self.string(token),
            Category::Number => {
                let number = self.literal_type(token, start)?;
                return self.number(number, token, token.text);
            }
            Category::Composite => {
                let (first, second) = kind.bases().split_first().ok_or(Skip)?;
                expected.push(second);
                return self.operand(first, token, start, expected);
            }
            Category::ExtendedOpcode => return self.extended_opcode(token, start, expected),
            Category::Value => {
                let enumerant = self.enumerant(kind, token, token.text)?;
                expected.push(enumerant.parameters());
                enumerant.value()
            }
            Category::Mask => {
                let mut names = token.text.split(|&byte| byte == b'|');
                let mask = names.try_fold(0, |mask, name| {
                    Ok(mask | self.enumerant(kind, token, name)?.value())
                })?;
                expected.push_mask(kind, mask);
                mask
            }
            Category::EmbeddedOpcode => {
                let core = grammar::core();
                let Some(embedded) = core
                    .named([b"Op", token.text].concat())
                    .filter(|info| info.is_in(Group::Embeddable))
                else {
                    let names = core
                        .instructions()
                        .iter()
                        .filter(|info| info.is_in(Group::Embeddable))
                        .map(|info| &info.name()[2..]);
                    return Err(self.unknown(
                        ErrorKind::BadOperand,
                        (token, token.text),
                        "operation of a constant",
                        names,
                    ));
                };
                expected.push(embedded.embedded_operands());
                embedded.opcode()
            }
        };
        self.words.push(word);
        Ok(())
    }

    fn enumerant(
        &mut self,
        kind: &KindInfo,
        token: Token<'a>,
        name: &[u8],
    ) -> Result<&'static EnumerantInfo, Skip> {
        kind.named(name).ok_or_else(|| {
            self.unknown(
                ErrorKind::BadOperand,
                (token, name),
                kind.name(),
                kind.enumerants().iter().map(EnumerantInfo::name),
            )
        })
    }

    fn extended_opcode(
        &mut self,
        token: Token<'a>,
        start: usize,
        expected: &mut Expected,
    ) -> Result<(), Skip> {
        let id = self.words.get(start + SET_WORD).copied().unwrap_or(0);
        let Some(import) = self.imports.get(&id) else {
            let message =
                "the set of this instruction is not the result of an earlier OpExtInstImport";
            return Err(self.fail_unless_caused_by(id, token, message));
        };
        if let Some(extended) = import.set.and_then(|set| set.named(token.text)) {
            expected.push_extended(extended.operands(), import.is_non_semantic);
            self.words.push(extended.opcode());
            return Ok(());
        }
        if import.is_non_semantic && token.text[0].is_ascii_digit() {
            return self.number(NumberType::WORD, token, token.text);
        }
        let label = import.label();
        Err(match import.set {
            Some(set) => {
                let names = set.instructions().iter().map(Descriptor::name);
                self.unknown(
                    ErrorKind::UnknownOpcode,
                    (token, token.text),
                    &format!("{label} instruction"),
                    names,
                )
            }
            None => {
                let names = grammar::extended_sets().iter().map(|set| set.name());
                self.unknown(
                    ErrorKind::UnknownOpcode,
                    (token, label.as_bytes()),
                    "instruction set",
                    names,
                )
            }
        })
    }

    fn literal_type(&mut self, token: Token<'a>, start: usize) -> Result<NumberType, Skip> {
        let instruction = &self.words[start..];
        let first = instruction.get(1).copied().unwrap_or(0);
        NumberType::of_literals(instruction, |id| self.definition(id)).ok_or_else(|| {
            let message = "this literal has no type: a constant needs an earlier integer or float type, and a switch an integer selector";
            self.fail_unless_caused_by(first, token, message)
        })
    }

    /// One mistake gets one error: nothing is reported if the definition of `id` had one.
    fn fail_unless_caused_by(&mut self, id: u32, token: Token<'a>, message: &str) -> Skip {
        if self.failed.contains(&id) {
            Skip
        } else {
            self.fail(ErrorKind::BadOperand, token.span(), message.to_owned())
        }
    }

    #[inline]
    fn number(&mut self, number: NumberType, token: Token<'a>, text: &[u8]) -> Result<(), Skip> {
        let parsed = number.parse(text, &mut self.words);
        parsed.map_err(|why| {
            self.fail(ErrorKind::BadOperand, token.span(), format!("`{}` {why}", excerpt(text)))
        })
    }

    fn string(&mut self, token: Token<'a>) -> Result<(), Skip> {
        let Some(quoted) = token.after(b'"') else {
            return Err(self.unexpected(ErrorKind::BadOperand, token, "a string in double quotes"));
        };
        let mut bytes = Vec::with_capacity(quoted.len());
        let mut rest = quoted;
        let why = loop {
            rest = match rest {
                [b'"'] => {
                    push_string(&mut self.words, &bytes);
                    return Ok(());
                }
                [] => break "the string does not end with a quote",
                [0, ..] | [b'\\', 0, ..] => break "a string cannot hold a zero byte",
                [b'\r', rest @ ..] if self.has_crlf && rest.starts_with(b"\n") => rest,
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                    bytes.push(*byte);
                    rest
                }
            };
        };
        Err(self.fail(ErrorKind::Syntax, token.span(), why.to_owned()))
    }

    /// An operand that means the same anywhere: an id, a string, or a number of one word.
    pub(super) fn raw_word(&mut self, token: Token<'a>) -> Result<(), Skip> {
        match token.text {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', digits @ ..] => self.number(NumberType::WORD, token, digits),
            text if text.contains(&b'.') => {
                self.number(NumberType::Float(FloatFormat::SINGLE), token, text)
            }
            text @ [b'-', ..] => self.number(NumberType::Signed(32), token, text),
            text @ [b'+' | b'0'..=b'9', ..] => self.number(NumberType::WORD, token, text),
            _ => Err(self.unexpected(
                ErrorKind::BadOperand,
                token,
                "an id, a number or a string among raw words",
            )),
        }?;
        self.mark(token);
        Ok(())
    }

    pub(super) fn raw_words(&mut self) -> Result<(), Skip> {
        while let Some(token) = self.lexer.operand() {
            self.raw_word(token)?;
        }
        Ok(())
    }
}
