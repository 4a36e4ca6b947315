//! Reads a syntax line, such as `ld{.space}.type d, [a]{, cache_policy}`.
//!
//! This is only the notation. What each name means is decided later, when the form is resolved.

use isaforge_core::Diagnostic;

use super::model::{Link, Shape};
use super::naming::{is_word, is_word_character};
use super::source::Source;

pub(super) struct Syntax<'a> {
    pub(super) words: Vec<Word<'a>>,
    pub(super) operands: Vec<Operand<'a>>,
}

pub(super) struct Word<'a> {
    pub(super) name: Source<'a>,
    pub(super) optional: bool,
}

pub(super) struct Operand<'a> {
    pub(super) name: Source<'a>,
    pub(super) link: Link,
    pub(super) shape: Shape,
    pub(super) optional: bool,
    /// Written `{-}a`.
    pub(super) negatable: bool,
    /// The `asel` of `a{.asel}`, or the `unified` of `[a]{.unified}`.
    pub(super) suffix: Option<Source<'a>>,
}

pub(super) fn parse(line: Source<'_>) -> Result<Syntax<'_>, Diagnostic> {
    let mut reader = Reader { line, rest: line.text.trim(), operands: Vec::new() };
    let words = reader.words()?;
    if !reader.rest.is_empty() {
        reader.operands()?;
    }
    Ok(Syntax { words, operands: reader.operands })
}

/// Reads the words alone, as the `mnemonic` key gives them.
pub(super) fn parse_words(line: Source<'_>) -> Result<Vec<Word<'_>>, Diagnostic> {
    let syntax = parse(line)?;
    match syntax.operands.first() {
        Some(operand) => Err(operand.name.error("a mnemonic has no operands")),
        None => Ok(syntax.words),
    }
}

struct Reader<'a> {
    line: Source<'a>,
    rest: &'a str,
    operands: Vec<Operand<'a>>,
}

impl<'a> Reader<'a> {
    fn words(&mut self) -> Result<Vec<Word<'a>>, Diagnostic> {
        let mut words = vec![Word { name: self.word()?, optional: false }];
        while let Some(word) = self.dotted()? {
            words.push(word);
        }
        Ok(words)
    }

    /// Reads `.word` or `{.word}`, if one is next.
    fn dotted(&mut self) -> Result<Option<Word<'a>>, Diagnostic> {
        let optional = self.eat("{.");
        if !optional && !self.eat(".") {
            return Ok(None);
        }
        let name = self.word()?;
        if optional {
            self.expect("}")?;
        }
        Ok(Some(Word { name, optional }))
    }

    fn operands(&mut self) -> Result<(), Diagnostic> {
        // Only `call` starts with an optional operand: `{(results),}`.
        if self.rest.trim_start().starts_with("{(") {
            self.expect("{")?;
            self.operand(Link::Comma, true)?;
            self.expect(",")?;
            self.expect("}")?;
        }
        self.operand(Link::Comma, false)?;
        self.followers(Link::Comma)?;
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("`,` or the end of the line")) }
    }

    /// The operands after the first of a line or a group, which `comma` links.
    fn followers(&mut self, comma: Link) -> Result<(), Diagnostic> {
        loop {
            let optional = self.eat("{");
            let link = if self.eat(",") {
                comma
            } else if comma == Link::Comma && self.eat("|") {
                Link::Pipe
            } else if optional {
                return Err(self.expected("`,` or `|` before an optional operand"));
            } else {
                return Ok(());
            };
            self.operand(link, optional)?;
            if optional {
                self.expect("}")?;
            }
        }
    }

    fn operand(&mut self, link: Link, optional: bool) -> Result<(), Diagnostic> {
        // Every predicate that is read takes a `!`, so the manual's `{!}` adds nothing.
        let negatable = !self.eat("{!}") && self.eat("{-}");
        let shape = match link {
            Link::Comma if self.eat("[") => Shape::Address,
            Link::Comma if self.eat("(") => Shape::List,
            _ => Shape::Value,
        };
        let name = self.word()?;
        let mut operand = Operand { name, link, shape, optional, negatable, suffix: None };
        if shape == Shape::List {
            self.expect(")")?;
        } else if shape == Shape::Address && !self.eat("]") {
            // The bracket goes on, so it is a group such as `[texture, coordinates]`.
            if optional {
                return Err(name.error("a group in brackets cannot be optional"));
            }
            self.operands.push(Operand { link: Link::Open, shape: Shape::Value, ..operand });
            self.followers(Link::Inner)?;
            return self.expect("]");
        }
        operand.suffix = self.dotted()?.map(|word| word.name);
        self.operands.push(operand);
        Ok(())
    }

    fn word(&mut self) -> Result<Source<'a>, Diagnostic> {
        self.rest = self.rest.trim_start();
        let length = self.rest.find(|next| !is_word_character(next)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        if !is_word(word) {
            return Err(self.expected("a name"));
        }
        self.rest = rest;
        Ok(self.line.part(word))
    }

    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        self.line.part(self.rest.trim_start()).error(format!("expected {what} in the syntax"))
    }
}
