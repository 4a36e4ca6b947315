//! The fast way to assemble a long text. Its lines differ mostly in the numbers of their VGPRs, so
//! the parser reads a line only if none before it was the same but for those.
//!
//! ```text
//! v_add_f32 v1, s2, v[4:5]    the line
//! v_add_f32 v?, s2, v[?+2]    its key, with the numbers 1 and 4 kept apart
//! ```
//!
//! A pattern is what the parser made of the first such line, with the place of each number in its
//! bits. A later line gets those bits with its own numbers, and if there are rules about
//! those, it passes the same checks as any instruction that is parsed. Whatever fails goes to the parser.

use foldhash::HashMap;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::is_word_byte;
use isaforge_core::bits::v1::Shape;
use isaforge_core::interner::Interner;
use isaforge_core::number::Scanned;
use isaforge_core::text::Discard;

use crate::syntax::{NoSymbols, SHORT_DUAL, Syntax};
use crate::tables::hook;
use crate::{Instruction, RegisterFile, Registers, Target, Value};

/// Longer lines, and those with more VGPRs, go to the parser.
const MAX_KEY: usize = 160;
const MAX_NUMBERS: usize = 8;

/// How many bytes of a line are looked at in one step.
const CHUNK: usize = 16;

/// With more keys, the table would leave the processor's caches, and so it starts anew.
const MAX_KEYS: usize = 1 << 15;
const MAX_PATTERNS_OF_KEY: usize = 16;

/// A byte of a key that has this bit stands for a number, and its other bits for the tuple's length.
const NUMBER: u8 = 0x80;

/// The bit of a number that can decide between encodings: a 16-bit operand of a short encoding has
/// only the other seven.
const HIGH_BIT: u8 = 0x80;

/// One line, taken apart.
pub(super) struct Line {
    key: [u8; MAX_KEY],
    key_length: usize,
    /// How many bytes of the text it has, up to its end or its comment.
    pub(super) length: usize,
    numbers: [u8; MAX_NUMBERS],
    counts: [u8; MAX_NUMBERS],
    number_count: usize,
}

/// Reads a decimal number up to 255.
#[inline]
fn number(text: &[u8]) -> Option<Scanned<u8>> {
    let digit = |at: usize| {
        text.get(at).filter(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'))
    };
    let (mut value, mut length) = (digit(0)?, 1);
    // A leading zero may mean octal.
    while value != 0
        && length < 3
        && let Some(next) = digit(length)
    {
        (value, length) = (value * 10 + next, length + 1);
    }
    let is_whole = !text.get(length).is_some_and(|&byte| is_word_byte(byte));
    Some(Scanned { value: u8::try_from(value).ok().filter(|_| is_whole)?, length })
}

/// VGPRs as they are written.
struct Vgprs {
    first: u8,
    /// Zero for one register without brackets.
    count: u8,
}

/// Reads what follows the `v` of `v4` or `v[4:7]`.
#[inline]
fn registers(text: &[u8]) -> Option<Scanned<Vgprs>> {
    let [b'[', inner @ ..] = text else {
        let Scanned { value: first, length } = number(text)?;
        return Some(Scanned { value: Vgprs { first, count: 0 }, length });
    };
    let first = number(inner)?;
    let inner = inner[first.length..].strip_prefix(b":")?;
    let last = number(inner)?;
    let more = last.value.checked_sub(first.value)?;
    if more >= 64 || inner.get(last.length) != Some(&b']') {
        return None;
    }
    let value = Vgprs { first: first.value, count: more + 1 };
    Some(Scanned { value, length: first.length + last.length + "[:]".len() })
}

impl Line {
    pub(super) fn new() -> Self {
        Self {
            key: [0; MAX_KEY],
            key_length: 0,
            length: 0,
            numbers: [0; MAX_NUMBERS],
            counts: [0; MAX_NUMBERS],
            number_count: 0,
        }
    }

    /// Takes the first line of `text` apart, and returns whether it is one that may have a pattern.
    #[inline]
    pub(super) fn scan(&mut self, text: &[u8]) -> bool {
        // A mnemonic starts with a letter. Most start with a `v`, which is no reason to stop.
        let Some(&first) = text.first().filter(|first| first.is_ascii_alphabetic()) else {
            return false;
        };
        (self.key[0], self.number_count) = (first, 0);
        let (mut at, mut key_length) = (1, 1);
        while key_length < MAX_KEY - CHUNK - 1 {
            // A whole chunk is copied, and what follows its first notable byte is overwritten.
            let Some(chunk) = text[at..].first_chunk::<CHUNK>() else { return false };
            self.key[key_length..key_length + CHUNK].copy_from_slice(chunk);
            let plain = plain_length(*chunk);
            (at, key_length) = (at + plain, key_length + plain);
            let Some(&byte) = chunk.get(plain) else { continue };
            (at, key_length) = (at + 1, key_length + 1);
            if byte != b'v' {
                (self.length, self.key_length) = (at - 1, key_length - 1);
                return byte == b'\n'
                    || byte == b';'
                    || byte == b'/' && text.get(at) == Some(&b'/');
            }
            if !is_word_byte(text[at - 2])
                && let Some(Scanned { value: Vgprs { first, count }, length }) =
                    registers(&text[at..])
            {
                if self.number_count == MAX_NUMBERS {
                    return false;
                }
                (self.numbers[self.number_count], self.counts[self.number_count]) =
                    (first, count.max(1));
                self.number_count += 1;
                self.key[key_length] = NUMBER | count;
                (at, key_length) = (at + length, key_length + 1);
            }
        }
        false
    }

    fn key(&self) -> &[u8] {
        &self.key[..self.key_length]
    }

    /// One more than the highest VGPR that it names by a plain number.
    fn next_free_vgpr(&self) -> i64 {
        let ends = (0..self.number_count)
            .map(|index| i64::from(self.numbers[index]) + i64::from(self.counts[index]));
        ends.max().unwrap_or(0)
    }
}

/// How many of `bytes` come before one that may start a VGPR or end a line, or that no key may hold.
#[inline]
fn plain_length(bytes: [u8; CHUNK]) -> usize {
    const EACH: u128 = u128::from_le_bytes([1; CHUNK]);
    let word = u128::from_le_bytes(bytes);
    // Subtracting 1 sets the high bit of a byte that is zero. It may set those of later bytes too,
    // but only the first counts.
    let mut notable = word;
    for wanted in *b"v\n;/" {
        notable |= (word ^ (EACH * u128::from(wanted))).wrapping_sub(EACH);
    }
    (notable & (EACH * u128::from(NUMBER))).trailing_zeros() as usize / 8
}

/// An instruction, with one more than the highest scalar and vector register that its text names.
pub(super) struct Parsed {
    pub(super) instruction: Instruction,
    pub(super) next_free: [i64; 2],
}

struct Pattern {
    instruction: Instruction,
    next_free_sgpr: u8,
    /// The numbers of the line that it was made from, a byte each.
    numbers: u64,
    /// The bits of those that a line must have alike.
    fixed: u64,
    /// Where bit 1 of each number lies in the instruction. Bit 0 is not always stored.
    places: [u8; MAX_NUMBERS],
    /// Whether other numbers may be invalid. Only a tuple has an alignment and an end to keep to,
    /// and only a dual instruction has rules between its registers.
    needs_check: bool,
}

fn packed_numbers(line: &Line) -> u64 {
    let used = u64::MAX.checked_shr(64 - 8 * line.number_count as u32).unwrap_or(0);
    u64::from_le_bytes(line.numbers) & used
}

impl Pattern {
    /// Finds the numbers of `line` in the bits of its instruction, if each has a field of its own.
    fn new(line: &Line, parsed: &Parsed) -> Option<Self> {
        let instruction = parsed.instruction;
        let is_dual = instruction.second_opcode().is_some();
        // The numbers decide whether a dual instruction needs its long encoding.
        if is_dual && instruction.form().size() != SHORT_DUAL.into()
            || parsed.next_free[1] != line.next_free_vgpr()
        {
            return None;
        }
        let (mut fixed, mut places, mut taken) = ([0; MAX_NUMBERS], [0; MAX_NUMBERS], 0_u128);
        let mut index = 0;
        for field in instruction.fields(true).filter(|_| line.number_count != 0) {
            let operand = field.operand;
            // They also decide whether an image's addresses lie in a row.
            if operand.kind.shape == Shape::Hook(hook::ADDRESSES) || instruction.addresses != 0 {
                return None;
            }
            let Value::Registers(Registers { file: RegisterFile::Vector, first, count, .. }) =
                instruction.value_of(operand)
            else {
                continue;
            };
            let is_next = index < line.number_count
                && (first, count) == (line.numbers[index].into(), line.counts[index].into());
            let mut probe = Bits::default();
            probe.set(&operand.pieces[..operand.owned.into()], 0x7e);
            let [low, high, _] = probe.words();
            let mask = u128::from(low) | u128::from(high) << 64;
            let place = mask.trailing_zeros();
            if !is_next || mask.checked_shr(place) != Some(0x3f) || mask & taken != 0 {
                return None;
            }
            taken |= mask;
            // The second result of a dual instruction takes its lowest bit from the first.
            fixed[index] =
                HIGH_BIT | u8::from(is_dual && field.role.writes() || operand.room & 1 == 0);
            places[index] = place as u8;
            index += 1;
        }
        (index == line.number_count).then_some(Self {
            instruction,
            next_free_sgpr: u8::try_from(parsed.next_free[0]).ok()?,
            numbers: packed_numbers(line),
            fixed: u64::from_le_bytes(fixed),
            places,
            needs_check: is_dual || line.counts[..line.number_count].iter().any(|&count| count > 1),
        })
    }
}

/// The patterns of one target.
pub(super) struct Patterns {
    syntax: Syntax<NoSymbols>,
    keys: Interner,
    /// By the number of the key. Both lie in the order of the text, which mostly comes again.
    firsts: Vec<Pattern>,
    /// The further patterns of a key, for numbers that differ in a fixed bit.
    others: HashMap<usize, Vec<Pattern>>,
}

impl Patterns {
    pub(super) fn new(target: Target) -> Self {
        Self {
            syntax: Syntax::new(target, NoSymbols),
            keys: Interner::default(),
            firsts: Vec::new(),
            others: HashMap::default(),
        }
    }

    pub(super) fn target(&self) -> Target {
        self.syntax.target()
    }

    /// The instruction of `line`, if it has a pattern and its numbers are valid there.
    #[inline(always)]
    pub(super) fn find(&mut self, line: &Line) -> Option<Parsed> {
        let numbers = packed_numbers(line);
        let fits = |pattern: &&Pattern| (pattern.numbers ^ numbers) & pattern.fixed == 0;
        let key = self.keys.find(line.key())?;
        let first = Some(&self.firsts[key]).filter(fits);
        let pattern = first.or_else(|| self.others.get(&key)?.iter().find(fits))?;
        let mut instruction = pattern.instruction;
        // The numbers that the line lacks are zero, and a loop of a fixed length is the quicker.
        let changes = (numbers ^ pattern.numbers).to_le_bytes();
        let mut flipped = 0;
        for (&change, place) in changes[..line.number_count.max(4)].iter().zip(pattern.places) {
            flipped |= u128::from(change) << place >> 1;
        }
        instruction.bits = instruction.bits ^ Bits([flipped as u64, (flipped >> 64) as u64, 0]);
        if pattern.needs_check && flipped != 0 && !is_valid(instruction, &mut self.syntax) {
            return None;
        }
        debug_assert!(
            is_valid(instruction, &mut self.syntax),
            "a rule about a single register needs `needs_check`"
        );
        Some(Parsed {
            instruction,
            next_free: [pattern.next_free_sgpr.into(), line.next_free_vgpr()],
        })
    }

    /// Remembers what the parser made of `line`, which named no symbol.
    pub(super) fn learn(&mut self, line: &Line, parsed: &Parsed) {
        let Some(pattern) = Pattern::new(line, parsed) else { return };
        if self.firsts.len() == MAX_KEYS {
            *self = Self::new(self.target());
        }
        let (key, is_new) = self.keys.insert(line.key());
        if is_new {
            return self.firsts.push(pattern);
        }
        let others = self.others.entry(key).or_default();
        if others.len() < MAX_PATTERNS_OF_KEY {
            others.push(pattern);
        }
    }
}

#[inline(never)]
fn is_valid(instruction: Instruction, syntax: &mut Syntax<NoSymbols>) -> bool {
    instruction.engine().write(instruction.form, &instruction.bits, syntax, &mut Discard).is_ok()
}
