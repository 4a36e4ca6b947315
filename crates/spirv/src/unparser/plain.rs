//! A faster way to print the lines that make up most of a listing.
//!
//! [`Printer`](super::line::Printer) appends to a vector, whose length and capacity go through memory
//! for every piece. A line with no colour, comment, string or float is instead put together in a
//! window of fixed size, with its length in a register and pieces copied in fixed sizes. Any other
//! line is left to the printer, and a test holds the two to the same text.

use isaforge_core::text::{ShortNumber, Sink};

use super::names::Names;
use crate::Instruction;
use crate::grammar::{self, COMMON_OPCODES, Category, Descriptor, OperandInfo, Quantifier, Tail};

/// The longest line that is printed here.
const MAX_LINE: usize = 512;

/// The most bytes that are copied for a piece, however short it is.
const PIECE: usize = 32;

/// The room that [`print`] needs.
pub(super) const WINDOW: usize = MAX_LINE + PIECE;

struct Line<'a> {
    window: &'a mut [u8; WINDOW],
    /// Past [`MAX_LINE`], it goes on counting but nothing is written.
    length: usize,
}

impl Line<'_> {
    /// Appends the first `length` bytes of `piece`.
    #[inline(always)]
    fn put_start<const N: usize>(&mut self, piece: &[u8; N], length: usize) {
        if self.length <= MAX_LINE {
            self.window[self.length..self.length + N].copy_from_slice(piece);
        }
        self.length += length;
    }

    #[inline(always)]
    fn put_bytes(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        if let Some(room) = self.window.get_mut(self.length..end) {
            room.copy_from_slice(bytes);
        }
        self.length = end;
    }

    #[inline(always)]
    fn put_id(&mut self, prefix: &str, id: u32, names: &Names) {
        let Some((from_name, length)) = names.spelling(id) else {
            return self.put_numbered(prefix, id.into());
        };
        self.put(prefix);
        match from_name.first_chunk::<PIECE>() {
            Some(piece) if length <= PIECE => self.put_start(piece, length),
            _ => self.put_bytes(&from_name[..length]),
        }
    }

    /// Appends the operands that `words` hold. False unless each is one word and they are what is
    /// `expected`. Parameters are plain only at the end of the line, where nothing waits behind them.
    #[inline(always)]
    fn put_tail(
        &mut self,
        instruction: Instruction<'_>,
        mut expected: &'static [OperandInfo],
        words: &[u32],
        names: &Names,
    ) -> bool {
        for &word in words {
            let Some((operand, later)) = expected.split_first() else { return false };
            if operand.quantifier() != Quantifier::Repeated {
                expected = later;
            }
            match operand.category {
                Category::Id => self.put_id(" %", word, names),
                Category::Integer => self.put_numbered(" ", word.into()),
                Category::Mask if !word.is_power_of_two() && word != 0 => return false,
                Category::Value | Category::Mask => {
                    let Some(enumerant) = operand.kind().enumerant(word) else { return false };
                    match (expected, enumerant.parameters()) {
                        (_, []) => {}
                        ([], parameters) => expected = parameters,
                        _ => return false,
                    }
                    self.put_name(enumerant.name());
                }
                Category::ExtendedOpcode => {
                    let import = instruction.import().filter(|import| !import.is_non_semantic);
                    let Some(extended) = import.and_then(|import| import.set?.instruction(word))
                    else {
                        return false;
                    };
                    expected = extended.operands();
                    self.put_name(extended.name());
                }
                _ => return false,
            }
        }
        expected.first().is_none_or(|next| next.quantifier() != Quantifier::One)
    }

    /// Appends a space and `name`. Most are copied as two pieces that overlap, which needs no call.
    #[inline(always)]
    fn put_name(&mut self, name: &str) {
        self.put_byte(b' ');
        match (name.as_bytes().first_chunk::<4>(), name.as_bytes().last_chunk::<4>()) {
            (Some(first), Some(last)) if name.len() <= 8 => {
                self.put_start(first, name.len() - 4);
                self.put_start(last, 4);
            }
            _ => self.put(name),
        }
    }
}

impl Sink for Line<'_> {
    #[inline(always)]
    fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    #[inline(always)]
    fn put_word(&mut self, word: u64, length: usize) {
        self.put_start(&word.to_le_bytes(), length);
    }

    fn mark(&self) -> usize {
        self.length
    }

    fn rewind(&mut self, mark: usize) {
        self.length = mark;
    }
}

/// What printing needs of an opcode, in one cache line.
#[derive(Clone, Copy)]
pub(super) struct Form {
    info: &'static Descriptor,
    /// The name, padded so that it is copied in one step.
    name: [u8; PIECE],
    name_length: u8,
    result_word: u8,
    leading_ids: u8,
    tail: Tail,
}

impl Form {
    /// The form of each common opcode.
    pub(super) fn table() -> Vec<Option<Self>> {
        (0..COMMON_OPCODES as u32)
            .map(|opcode| Self::of(grammar::core_instruction(opcode)?))
            .collect()
    }

    fn of(info: &'static Descriptor) -> Option<Self> {
        let mut name = [0; PIECE];
        name.get_mut(..info.name().len())?.copy_from_slice(info.name().as_bytes());
        let Descriptor { result_word, leading_ids, tail, .. } = *info;
        Some(Self {
            info,
            name,
            name_length: info.name().len() as u8,
            result_word,
            leading_ids,
            tail,
        })
    }
}

/// Writes `instruction` and a line end at the start of `window`, and returns their length. None if
/// the line is not plain.
#[inline(always)]
pub(super) fn print(
    instruction: Instruction<'_>,
    form: &Form,
    names: &Names,
    indent: usize,
    window: &mut [u8; WINDOW],
) -> Option<usize> {
    const SPACES: [u8; 16] = [b' '; 16];
    let mut line = Line { window, length: 0 };
    let operands = &instruction.words()[1..];
    let (mut ids, mut tail) = operands.split_at_checked(form.leading_ids.into())?;
    if form.tail == Tail::Ids {
        (ids, tail) = (operands, &[]);
    }
    let (type_and_result, others) = ids.split_at_checked(form.result_word.into())?;
    if let Some(&result) = type_and_result.last() {
        if let (None, Some(text)) = (names.spelling(result), ShortNumber::new("%", result.into())) {
            line.put_start(&SPACES, indent.saturating_sub(text.length + " = ".len()));
            line.put_word(text.word, text.length);
        } else {
            line.put_start(&SPACES, indent.saturating_sub(names.length(result) + "% = ".len()));
            line.put_id("%", result, names);
        }
        line.put_start(b" =  ", 3);
    } else {
        line.put_start(&SPACES, indent);
    }
    line.put_start(&form.name, form.name_length.into());
    if let [result_type, _] = *type_and_result {
        line.put_id(" %", result_type, names);
    }
    for &id in others {
        line.put_id(" %", id, names);
    }

    match form.tail {
        Tail::Integers => tail.iter().for_each(|&value| line.put_numbered(" ", value.into())),
        Tail::Ids | Tail::Optional if tail.is_empty() => {}
        _ => {
            let expected = &form.info.operands()[form.leading_ids.into()..];
            if !line.put_tail(instruction, expected, tail, names) {
                return None;
            }
        }
    }
    line.put_byte(b'\n');
    (line.length <= MAX_LINE).then_some(line.length)
}
