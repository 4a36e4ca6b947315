//! Prints any one instruction, in the spelling and colours of `spirv-dis`.
//!
//! What the grammar cannot explain prints as raw words that the assembler takes: an operand after a
//! `!`, or a whole instruction as `OpUnknown`. Most lines take the faster way of [`super::plain`].

use std::io::Write;

use isaforge_core::text::{Sink, put_start};

use super::names::Names;
use crate::grammar::{Category, Descriptor};
use crate::literal::{exact_string, push_string_bytes};
use crate::{Instruction, Operand, Operands, Value};

/// The column of an opcode in an indented listing.
pub(super) const INDENT: usize = 15;

const SPACES: [u8; 16] = [b' '; 16];

pub(super) const RESET: &[u8] = b"\x1b[0m";
pub(super) const GREY: &[u8] = b"\x1b[1;30m";
const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const YELLOW: &[u8] = b"\x1b[33m";
const BLUE: &[u8] = b"\x1b[34m";

/// What becomes of a literal that `spirv-dis` prints with a loss.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Fidelity {
    /// It prints the same way.
    Reference,
    /// A string that is not exact UTF-8 prints as raw words.
    #[default]
    Unicode,
    /// So does a number with stray bits.
    Exact,
}

#[derive(Default)]
pub(super) struct Printer {
    pub(super) text: Vec<u8>,
    pub(super) names: Names,
    pub(super) indent: usize,
    pub(super) color: bool,
    pub(super) fidelity: Fidelity,
    /// Where in `text` the leading ids of the last instruction end.
    pub(super) ids_end: usize,
}

impl Printer {
    /// Appends `instruction` with `nesting` more spaces before its opcode, and no line end.
    /// Returns the words that it shows as raw numbers.
    #[inline]
    pub(super) fn instruction<'m>(
        &mut self,
        instruction: Instruction<'m>,
        info: Option<&'static Descriptor>,
        nesting: usize,
    ) -> &'m [u32] {
        let start = self.text.len();
        if let Some(raw) = info.and_then(|info| self.known(instruction, info, nesting)) {
            return raw;
        }
        self.text.truncate(start);
        self.unknown(instruction, nesting)
    }

    #[cold]
    fn unknown<'m>(&mut self, instruction: Instruction<'m>, nesting: usize) -> &'m [u32] {
        let words = instruction.words();
        self.spaces(self.indent + nesting);
        _ = write!(self.text, "OpUnknown({}, {})", instruction.opcode(), words.len());
        self.raw_words(&words[1..]);
        self.ids_end = self.text.len();
        &words[1..]
    }

    /// None if only `OpUnknown` can spell the instruction.
    #[inline]
    fn known<'m>(
        &mut self,
        instruction: Instruction<'m>,
        info: &'static Descriptor,
        nesting: usize,
    ) -> Option<&'m [u32]> {
        let words = instruction.words();
        match info.result_in(words) {
            Some(id) => self.result(id),
            None => self.spaces(self.indent),
        }
        if nesting != 0 {
            self.spaces(nesting);
        }
        self.text.extend_from_slice(info.name().as_bytes());

        // Most instructions have only ids, which need no look at the operand table.
        let ids = words.get(1..=usize::from(info.leading_ids))?;
        let (result_type, others) = ids.split_at(usize::from(info.result_word));
        if let [id, _] = *result_type {
            self.id(id);
        }
        for &id in others {
            self.id(id);
        }
        self.ids_end = self.text.len();
        if ids.len() == info.operands().len() && ids.len() + 1 == words.len() {
            return Some(&[]);
        }

        let mut operands = Operands::after_leading_ids(instruction, info);
        let mut is_numbered = false;
        for operand in &mut operands {
            match operand.value {
                Value::Id(id) => self.id(id.0),
                Value::Integer(value) if !self.color => self.text.put_numbered(" ", value.into()),
                Value::Extended(extended) if shows_number(instruction, extended) => {
                    is_numbered = true;
                    self.operand(Operand { value: Value::Integer(extended.opcode()), ..operand });
                }
                _ => {
                    let start = self.text.len();
                    if !self.operand(operand) {
                        self.text.truncate(start);
                        // The assembler takes raw words only where it expects an operand.
                        return operand.info.map(|_| self.raw_tail(&words[operand.position..]));
                    }
                }
            }
        }
        match operands.missing() {
            Some(operand) if !is_numbered && !operand.is_second_of_two_ids() => None,
            _ => Some(&[]),
        }
    }

    #[inline]
    fn result(&mut self, id: u32) {
        self.paint(BLUE);
        put_start::<16>(
            &mut self.text,
            &SPACES,
            self.indent.saturating_sub(self.names.length(id) + "% = ".len()),
        );
        self.names.push("%", id, &mut self.text);
        self.paint(RESET);
        self.text.extend_from_slice(b" = ");
    }

    #[inline(always)]
    fn id(&mut self, id: u32) {
        if self.color {
            self.colored_id(id);
        } else {
            self.names.push(" %", id, &mut self.text);
        }
    }

    #[cold]
    fn colored_id(&mut self, id: u32) {
        self.text.push(b' ');
        self.paint(YELLOW);
        self.names.push("%", id, &mut self.text);
        self.paint(RESET);
    }

    fn string(&mut self, words: &[u32]) {
        let needs_escape = |byte: &u8| matches!(byte, b'"' | b'\\');
        let start = self.text.len();
        push_string_bytes(&mut self.text, words);
        // With no early exit, the search is vectorised.
        if self.text[start..].iter().fold(false, |found, byte| found | needs_escape(byte)) {
            for byte in self.text.split_off(start) {
                self.text.extend(needs_escape(&byte).then_some(b'\\').into_iter().chain([byte]));
            }
        }
    }

    /// Appends a space and `operand`. False if that has no spelling but its raw words.
    fn operand(&mut self, operand: Operand<'_>) -> bool {
        self.text.push(b' ');
        match operand.value {
            Value::Integer(value) => {
                self.paint(RED);
                self.text.put_unsigned(value.into());
                // `spirv-dis` resets the colour twice after any other integer.
                if operand.info.is_some_and(|info| info.category != Category::ExtendedOpcode) {
                    self.paint(RESET);
                }
            }
            Value::Number(number)
                if self.fidelity != Fidelity::Exact || number.is_canonical(operand.words) =>
            {
                self.paint(RED);
                if !number.print(operand.words, &mut self.text) {
                    return false;
                }
                self.paint(RESET);
            }
            Value::String
                if self.fidelity == Fidelity::Reference
                    || exact_string(operand.words).is_some() =>
            {
                self.text.push(b'"');
                self.paint(GREEN);
                self.string(operand.words);
                self.paint(RESET);
                self.text.push(b'"');
            }
            Value::Enumerant(enumerant) => self.text.extend_from_slice(enumerant.name().as_bytes()),
            Value::Mask(kind, 0) => {
                let Some(none) = kind.enumerant(0) else { return false };
                self.text.extend_from_slice(none.name().as_bytes());
            }
            Value::Mask(kind, mask) => {
                for bit in kind.bits(mask) {
                    let Some(bit) = bit else { return false };
                    self.text.extend_from_slice(bit.name().as_bytes());
                    self.text.push(b'|');
                }
                self.text.pop();
            }
            Value::Extended(info) | Value::Embedded(info) => {
                self.paint(RED);
                let prefix =
                    if matches!(operand.value, Value::Embedded(_)) { "Op".len() } else { 0 };
                self.text.extend_from_slice(&info.name().as_bytes()[prefix..]);
            }
            _ => return false,
        }
        self.paint(RESET);
        true
    }

    /// Shows `words` after a `!`, and returns those that may be ids.
    #[cold]
    fn raw_tail<'m>(&mut self, words: &'m [u32]) -> &'m [u32] {
        self.text.extend_from_slice(b" !");
        self.text.put_unsigned(words[0].into());
        self.raw_words(&words[1..]);
        &words[1..]
    }

    fn raw_words(&mut self, words: &[u32]) {
        for &word in words {
            self.text.push(b' ');
            self.text.put_unsigned(word.into());
        }
    }

    #[inline]
    pub(super) fn paint(&mut self, color: &[u8]) {
        if self.color {
            self.text.extend_from_slice(color);
        }
    }

    #[inline]
    pub(super) fn spaces(&mut self, count: usize) {
        if count <= SPACES.len() {
            put_start::<16>(&mut self.text, &SPACES, count);
        } else {
            self.text.resize(self.text.len() + count, b' ');
        }
    }
}

/// After a number the assembler takes only ids, so any other instruction keeps its name.
fn shows_number(instruction: Instruction<'_>, extended: &Descriptor) -> bool {
    instruction
        .import()
        .is_some_and(|import| import.is_non_semantic && import.set.is_some_and(|set| set.numbered))
        && extended.operands().iter().all(|operand| operand.category == Category::Id)
}
