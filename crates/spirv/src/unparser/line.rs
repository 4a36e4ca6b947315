//! The text of one instruction.

use std::io::Write;

use super::names::Names;
use crate::grammar::{Category, InstructionInfo};
use crate::literal::{exact_string, push_decimal, string_bytes};

use crate::{Instruction, Operand, Operands, Value};

/// The column of an opcode in an indented listing.
pub(super) const INDENT: usize = 15;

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
    /// Where in `text` the first operand of the last instruction ends.
    pub(super) first_operand_end: usize,
}

impl Printer {
    /// Appends `instruction` with `nesting` more spaces before its opcode, and no line end.
    /// Returns the words that it shows as raw numbers.
    #[inline]
    pub(super) fn instruction<'m>(
        &mut self,
        instruction: Instruction<'m>,
        info: Option<&'static InstructionInfo>,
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
        self.first_operand_end = self.text.len();
        &words[1..]
    }

    /// None if only `OpUnknown` can spell the instruction.
    #[inline]
    fn known<'m>(
        &mut self,
        instruction: Instruction<'m>,
        info: &'static InstructionInfo,
        nesting: usize,
    ) -> Option<&'m [u32]> {
        let words = instruction.words();
        match info.result_in(words) {
            Some(id) => self.result(id),
            None => self.spaces(self.indent),
        }
        self.spaces(nesting);
        self.text.extend_from_slice(info.name().as_bytes());

        let mut operands = Operands::new(instruction, Some(info));
        let mut is_numbered = false;
        for operand in &mut operands {
            match operand.value {
                Value::Result(_) => continue,
                Value::Id(id) => {
                    self.text.push(b' ');
                    self.paint(YELLOW);
                    self.text.push(b'%');
                    self.names.push(id.0, &mut self.text);
                }
                Value::Extended(extended) if shows_number(instruction, extended) => {
                    is_numbered = true;
                    self.operand(Operand { value: Value::Integer(extended.opcode()), ..operand })?;
                }
                _ => {
                    let start = self.text.len();
                    if self.operand(operand).is_none() {
                        self.text.truncate(start);
                        // The assembler takes raw words only where it expects an operand.
                        return operand.info.map(|_| self.raw_tail(&words[operand.position..]));
                    }
                }
            }
            self.paint(RESET);
            if operand.position == 1 {
                self.first_operand_end = self.text.len();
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
        let start = self.text.len();
        self.spaces(self.indent);
        self.text.push(b'%');
        self.names.push(id, &mut self.text);
        // Moves the name left, until ` = ` ends at the indent or no space is left.
        let length = self.text.len() - start - self.indent;
        let excess = (length + 3).min(self.indent);
        self.text.copy_within(start + self.indent.., start + self.indent - excess);
        self.text.truncate(self.text.len() - excess);
        self.paint(RESET);
        self.text.extend_from_slice(b" = ");
    }

    /// None if the operand has no spelling but its raw words.
    fn operand(&mut self, operand: Operand<'_>) -> Option<()> {
        self.text.push(b' ');
        match operand.value {
            Value::Integer(value) => {
                self.paint(RED);
                push_decimal(&mut self.text, value);
                if operand.info?.category != Category::ExtendedOpcode {
                    self.paint(RESET);
                }
            }
            Value::Number(number)
                if self.fidelity != Fidelity::Exact || number.is_canonical(operand.words) =>
            {
                self.paint(RED);
                number.print(operand.words, &mut self.text).then_some(())?;
                self.paint(RESET);
            }
            Value::String
                if self.fidelity == Fidelity::Reference
                    || exact_string(operand.words).is_some() =>
            {
                self.text.push(b'"');
                self.paint(GREEN);
                for byte in string_bytes(operand.words) {
                    if matches!(byte, b'"' | b'\\') {
                        self.text.push(b'\\');
                    }
                    self.text.push(byte);
                }
                self.paint(RESET);
                self.text.push(b'"');
            }
            Value::Enumerant(enumerant) => self.text.extend_from_slice(enumerant.name().as_bytes()),
            Value::Mask(kind, 0) => {
                self.text.extend_from_slice(kind.enumerant(0)?.name().as_bytes())
            }
            Value::Mask(kind, mask) => {
                for bit in kind.bits(mask) {
                    self.text.extend_from_slice(bit?.name().as_bytes());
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
            _ => return None,
        }
        Some(())
    }

    /// Shows `words` after a `!`, and returns those that may be ids.
    #[cold]
    fn raw_tail<'m>(&mut self, words: &'m [u32]) -> &'m [u32] {
        self.text.extend_from_slice(b" !");
        push_decimal(&mut self.text, words[0]);
        self.raw_words(&words[1..]);
        &words[1..]
    }

    fn raw_words(&mut self, words: &[u32]) {
        for &word in words {
            self.text.push(b' ');
            push_decimal(&mut self.text, word);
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
        match count {
            0 => {}
            // A copy of a fixed size is a few instructions, where a fill is a call.
            INDENT => self.text.extend_from_slice(&[b' '; INDENT]),
            _ => self.text.resize(self.text.len() + count, b' '),
        }
    }
}

/// After a number the assembler takes only ids, so any other instruction keeps its name.
fn shows_number(instruction: Instruction<'_>, extended: &InstructionInfo) -> bool {
    instruction
        .import()
        .is_some_and(|import| import.is_non_semantic && import.set.is_some_and(|set| set.numbered))
        && extended.operands().iter().all(|operand| operand.category == Category::Id)
}
