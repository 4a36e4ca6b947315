//! The notation in which a form's text is written: plain text, with operands and groups in braces.

use isaforge_core::bits::Role;

use super::kinds::split_condition;
use super::source::Word;
use crate::load::Report;

/// How deep groups may nest.
const MAX_DEPTH: usize = 8;

/// A part of a form's text.
#[derive(Clone, Debug)]
pub(super) enum Node<'a> {
    Text(String),
    Mnemonic,
    Modifiers,
    Operand(Spec<'a>),
    /// `{?...}`, which is there only if one of its operands is not at its default.
    Group(Vec<Node<'a>>),
}

/// `[in|out|inout] field[:kind] [if condition]`, or `field?text`.
#[derive(Clone, Debug)]
pub(super) struct Spec<'a> {
    /// All of it, for its place.
    pub(super) whole: Word<'a>,
    pub(super) role: Option<Role>,
    pub(super) field: String,
    pub(super) kinds: Option<&'a str>,
    pub(super) condition: Option<Word<'a>>,
    /// The text that is there if the field is set.
    pub(super) flag: Option<&'a str>,
}

impl<'a> Spec<'a> {
    pub(super) fn parse(whole: Word<'a>) -> Self {
        if let Some((field, text)) = whole.text.split_once('?') {
            let (field, flag) = (field.trim().to_owned(), Some(text));
            return Self { whole, role: None, field, kinds: None, condition: None, flag };
        }
        let (operand, condition) = split_condition(whole);
        let (role, text) = match operand.text.split_once(' ') {
            Some(("in", text)) => (Some(Role::Read), text),
            Some(("out", text)) => (Some(Role::Write), text),
            Some(("inout", text)) => (Some(Role::ReadWrite), text),
            _ => (None, operand.text),
        };
        let (field, kinds) = match text.split_once(':') {
            Some((field, kinds)) => (field, Some(kinds)),
            None => (text, None),
        };
        Self { whole, role, field: field.trim().to_owned(), kinds, condition, flag: None }
    }

    /// The name of its field, at its place.
    pub(super) fn field(&self) -> Word<'_> {
        Word { text: &self.field, span: self.whole.span }
    }
}

/// Reads a `syntax`, or with `is_line` a text that may also have `{mnemonic}` and `{modifiers}`.
pub(super) fn parse<'a>(syntax: Word<'a>, is_line: bool, report: &Report) -> Option<Vec<Node<'a>>> {
    if syntax.text.contains(char::is_control) {
        return report.fail(syntax.span, "a syntax is one line of text");
    }
    let mut parser = Parser { syntax, rest: syntax.text, is_line };
    parser.nodes(0).map_err(|message| report.error(syntax.span, message)).ok()
}

struct Parser<'a> {
    syntax: Word<'a>,
    rest: &'a str,
    is_line: bool,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// Reads up to the end of the text, or of the group if `depth` is not zero.
    fn nodes(&mut self, depth: usize) -> Result<Vec<Node<'a>>, &'static str> {
        const UNCLOSED: &str = "a `}` is missing";
        if depth > MAX_DEPTH {
            return Err("groups nest at most 8 deep");
        }
        let mut nodes = Vec::new();
        while let Some(next) = self.rest.chars().next() {
            if depth > 0 && self.eat("}") {
                return Ok(nodes);
            } else if self.eat("{{") || self.eat("}}") {
                push_text(&mut nodes, next.encode_utf8(&mut [0; 4]));
            } else if self.eat("{?") {
                nodes.push(Node::Group(self.nodes(depth + 1)?));
            } else if self.eat("{") {
                let (inner, rest) = self.rest.split_once('}').ok_or(UNCLOSED)?;
                self.rest = rest;
                nodes.push(match inner.trim() {
                    "mnemonic" | "modifiers" if self.is_line && depth > 0 => {
                        return Err("the mnemonic and the modifiers stand in no group");
                    }
                    "mnemonic" if self.is_line => Node::Mnemonic,
                    "modifiers" if self.is_line => Node::Modifiers,
                    _ => Node::Operand(Spec::parse(Word { text: inner, ..self.syntax })),
                });
            } else {
                let (character, rest) = self.rest.split_at(next.len_utf8());
                push_text(&mut nodes, character);
                self.rest = rest;
            }
        }
        if depth == 0 { Ok(nodes) } else { Err(UNCLOSED) }
    }
}

/// Appends `text`, so that no two texts are neighbours.
pub(super) fn push_text(nodes: &mut Vec<Node<'_>>, text: &str) {
    match nodes.last_mut() {
        Some(Node::Text(last)) => last.push_str(text),
        _ => nodes.push(Node::Text(text.to_owned())),
    }
}

/// Appends `more`, so that no two texts are neighbours.
pub(super) fn push_all<'a>(nodes: &mut Vec<Node<'a>>, more: impl IntoIterator<Item = Node<'a>>) {
    for node in more {
        match node {
            Node::Text(text) => push_text(nodes, &text),
            other => nodes.push(other),
        }
    }
}
