//! Reads runs of ordinary instructions as sketches, for a check that needs no tree of them.
//!
//! Most lines that a compiler writes differ from an earlier one only in their numbers. A line's
//! *pattern* is its text with each register number and each constant set to zero, so that of
//! `add.s32 %r7, %r3, 4;` is `add.s32 %r0, %r0, 0;`. Each pattern is parsed once, by the parser
//! proper, and a line is kept as its pattern and its registers' numbers. This module therefore
//! knows nothing of what is valid, and reports no error.

use std::ops::Range;

use isaforge_core::Span;
use isaforge_core::interner::Interner;
use isaforge_core::number::{leading_digits, packed_decimal};

use super::{Parser, statement::Place};
use crate::analysis::effects::for_each_use;
use crate::form::{Effect, Plan, Plans};
use crate::{Guarded, OperandRef, Role, Statement, StatementKind};

/// The longest line that is sketched.
const MAX_LINE: usize = 256;

/// How many bytes of a spelling are copied in one step.
const CHUNK: usize = 16;

/// A line or its pattern, with room for a step from its last byte.
type Window = [u8; MAX_LINE + CHUNK];

/// The instructions that a module's tree leaves out. Each run of them has a placeholder there.
#[derive(Default)]
pub(crate) struct Sketches {
    texts: Interner,
    /// The instruction of each of `texts`; none if its lines need trees of their own.
    patterns: Vec<Option<Guarded>>,
    runs: Vec<Run>,
    lines: Vec<Line>,
    /// The number of each register of each line, in the order of the text.
    numbers: Vec<u32>,
}

/// The lines that one placeholder stands for.
pub(crate) struct Run {
    lines: Range<u32>,
    first_number: u32,
}

/// One sketched instruction.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    /// Where it starts in the text.
    start: u32,
    pub(crate) pattern: u32,
}

impl Line {
    pub(crate) fn start(self) -> usize {
        self.start as usize
    }
}

/// The span of the sketched instruction at `start`.
pub(crate) fn span_of_line(source: &str, start: usize) -> Span {
    Span::new(start, start + source[start..].find(';').map_or(0, |end| end + 1))
}

/// Whether `statement` stands for a run of sketched instructions. Its span is that of the first.
pub(crate) fn is_placeholder(statement: &Statement) -> bool {
    matches!(&statement.kind, StatementKind::Verbatim(text) if text.is_empty())
}

impl Sketches {
    pub(crate) fn pattern_count(&self) -> usize {
        self.patterns.len()
    }

    /// The instruction that `line` is, but for its numbers.
    pub(crate) fn pattern(&self, line: Line) -> &Guarded {
        self.patterns[line.pattern as usize].as_ref().expect("only such a pattern gets lines")
    }

    /// The runs, in the order of the text.
    pub(crate) fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The lines of `run`, and the numbers from those of its first line on.
    pub(crate) fn content(&self, run: &Run) -> (&[Line], &[u32]) {
        (
            &self.lines[run.lines.start as usize..run.lines.end as usize],
            &self.numbers[run.first_number as usize..],
        )
    }

    /// Adds the line at `start` if it can be sketched, and returns where it ends.
    #[inline]
    fn add_line(
        &mut self,
        text: &[u8],
        start: usize,
        plans: &mut Plans,
        pattern: &mut Window,
    ) -> Option<usize> {
        let window = text[start..].first_chunk()?;
        let mut scanner =
            Scanner { window, read: 0, pattern, written: 0, numbers: &mut self.numbers };
        scanner.line().ok()?;
        let (end, length) = (start + usize::from(scanner.read), usize::from(scanner.written));
        let (number, is_new) = self.texts.insert(&pattern[..length]);
        if is_new {
            self.patterns.push(parse_pattern(&pattern[..length], plans));
        }
        self.patterns[number].as_ref()?;
        self.lines.push(Line { start: start as u32, pattern: number as u32 });
        Some(end)
    }
}

impl Parser<'_> {
    /// Passes the instructions from the next token on that can be sketched, and returns their
    /// placeholder.
    pub(super) fn sketched_run(&mut self) -> Option<Statement> {
        let (text, first) = (self.text.as_bytes(), self.token.span);
        let sketches = &mut self.sketches;
        if sketches.numbers.capacity() == 0 {
            // A compiler's line has about 30 bytes and three registers.
            sketches.lines.reserve(text.len() / 30);
            sketches.numbers.reserve(text.len() / 10);
        }
        let (first_line, first_number) = (sketches.lines.len(), sketches.numbers.len());
        let (mut start, mut end, mut number_count) = (first.start(), first.start(), first_number);
        let mut pattern = [0; size_of::<Window>()];
        while let Some(line_end) = sketches.add_line(text, start, &mut self.plans, &mut pattern) {
            (end, number_count) = (line_end, sketches.numbers.len());
            let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
            start = end + text[end..].iter().take_while(is_space).count();
        }
        sketches.numbers.truncate(number_count);
        let span = span_of_line(self.text, sketches.lines.get(first_line)?.start());
        let lines = first_line as u32..sketches.lines.len() as u32;
        sketches.runs.push(Run { lines, first_number: first_number as u32 });
        self.skip_to(first, end);
        Some(Statement { kind: StatementKind::Verbatim(Box::default()), span })
    }
}

/// The instruction that `pattern` spells, if it can stand for all lines that have this pattern.
#[cold]
fn parse_pattern(pattern: &[u8], plans: &mut Plans) -> Option<Guarded> {
    let text = str::from_utf8(pattern).ok()?;
    let is_spelling = |word: &&str| word.starts_with(|first: char| first.is_ascii_lowercase());
    let spelling = plans.find(text.split([' ', '\t', ';']).find(is_spelling)?);
    if !plans.get(spelling).plans.iter().all(is_ordinary) {
        return None;
    }
    let mut parser = Parser::new(text).ok()?;
    std::mem::swap(&mut parser.plans, plans);
    let statement = parser.statement(Place::Body);
    std::mem::swap(&mut parser.plans, plans);
    match statement {
        Ok(StatementKind::Instruction(guarded))
            if parser.errors.is_empty() && parser.token.kind.is_none() =>
        {
            // The check pairs a line's numbers with the names that it sees, so it must see them all.
            let names = guarded.instruction.operands().map(|(_, operand)| name_count(operand));
            let count = usize::from(guarded.guard.is_some()) + names.sum::<usize>();
            (count == text.matches('%').count()).then_some(guarded)
        }
        _ => None,
    }
}

fn name_count(operand: OperandRef<'_>) -> usize {
    let mut count = 0;
    for_each_use(Role::Read, operand, |_, _| count += 1);
    count
}

/// Whether the values of constants do not matter to `plan`, and it touches no register but its
/// operands and always goes on to the next instruction.
fn is_ordinary(plan: &Plan) -> bool {
    let flags = plan.choice.flags();
    let has_carry =
        [Effect::ReadsCarry, Effect::WritesCarry].map(|effect| plan.choice.has_effect(effect));
    !(flags.branch() || flags.call() || flags.ends_program() || has_carry.contains(&true))
        && plan.idle.is_empty()
        && plan
            .operands
            .iter()
            .all(|operand| operand.case.ranges.is_empty() && operand.spec.role != Role::Named)
}

/// Says that a line needs a tree of its own.
struct Unsketchable;

/// Copies one line to its pattern.
///
/// A position is a byte, so it needs no check against the window. A pattern is never longer than
/// its line, and each loop ends at the last byte of the window.
struct Scanner<'a> {
    window: &'a Window,
    read: u8,
    pattern: &'a mut Window,
    written: u8,
    numbers: &'a mut Vec<u32>,
}

impl Scanner<'_> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.window[usize::from(self.read)]
    }

    #[inline(always)]
    fn write(&mut self, byte: u8) {
        self.pattern[usize::from(self.written)] = byte;
        self.written = self.written.wrapping_add(1);
    }

    /// The next `N` bytes, where `N` is at most [`CHUNK`].
    #[inline(always)]
    fn ahead<const N: usize>(&self) -> [u8; N] {
        std::array::from_fn(|at| self.window[usize::from(self.read) + at])
    }

    #[inline(always)]
    fn pass(&mut self, count: usize) -> Result<(), Unsketchable> {
        self.read = self.read.checked_add(count as u8).ok_or(Unsketchable)?;
        Ok(())
    }

    #[inline(always)]
    fn copy(&mut self) -> Result<(), Unsketchable> {
        self.write(self.peek());
        self.pass(1)
    }

    #[inline(always)]
    fn copy_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> Result<(), Unsketchable> {
        while is_wanted(self.peek()) {
            self.copy()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn line(&mut self) -> Result<(), Unsketchable> {
        if self.peek() == b'@' {
            self.copy()?;
            self.copy_while(|byte| byte == b'!')?;
            if self.peek() != b'%' {
                return Err(Unsketchable);
            }
            self.register()?;
            self.copy_while(|byte| matches!(byte, b' ' | b'\t'))?;
        }
        if !self.peek().is_ascii_lowercase() {
            return Err(Unsketchable);
        }
        self.spelling()?;
        loop {
            self.copy_while(is_separator)?;
            match self.peek() {
                b'%' => self.register()?,
                b'0'..=b'9' => self.constant()?,
                b';' => return self.copy(),
                _ => return Err(Unsketchable),
            }
        }
    }

    /// Copies up to a `;`, or a byte that is less than `.`, as a blank and a `%` are. Whether that
    /// is a spelling is for the parser to say.
    #[inline(always)]
    fn spelling(&mut self) -> Result<(), Unsketchable> {
        const EACH: u128 = u128::from_le_bytes([1; CHUNK]);
        loop {
            let bytes = self.ahead::<CHUNK>();
            self.pattern[usize::from(self.written)..][..CHUNK].copy_from_slice(&bytes);
            // Subtracting sets the high bit of a lesser byte. A borrow may spoil only later bytes.
            let word = u128::from_le_bytes(bytes);
            let is_less = word.wrapping_sub(EACH * u128::from(b'.'));
            let is_end = (word ^ (EACH * u128::from(b';'))).wrapping_sub(EACH);
            let length = ((is_less | is_end) & (EACH << 7)).trailing_zeros() as usize / 8;
            self.pass(length)?;
            self.written += length as u8;
            if length < CHUNK {
                return Ok(());
            }
        }
    }

    /// `%`, letters and a number of up to seven digits, such as `%rd12`.
    #[inline(always)]
    fn register(&mut self) -> Result<(), Unsketchable> {
        self.copy()?;
        self.copy_while(|byte| byte.is_ascii_lowercase())?;
        let word = u64::from_le_bytes(self.ahead());
        let digits = leading_digits(word);
        if digits == 0 || digits == 8 || (self.peek() == b'0') & (digits > 1) {
            return Err(Unsketchable);
        }
        self.numbers.push(packed_decimal(word, digits));
        self.write(b'0');
        self.pass(digits)
    }

    #[inline(always)]
    fn constant(&mut self) -> Result<(), Unsketchable> {
        let digits = match self.window[usize::from(self.read)..] {
            [b'0', b'f', ..] => 8,
            [b'0', b'd', ..] => 16,
            _ => return self.decimal(),
        };
        self.copy()?;
        self.copy()?;
        for _ in 0..digits {
            if !self.peek().is_ascii_hexdigit() {
                return Err(Unsketchable);
            }
            self.write(b'0');
            self.pass(1)?;
        }
        Ok(())
    }

    /// A number that fits in 64 bits, and has no leading zero, which would make it octal.
    #[inline(always)]
    fn decimal(&mut self) -> Result<(), Unsketchable> {
        let (start, starts_with_zero) = (self.read, self.peek() == b'0');
        while self.peek().is_ascii_digit() {
            self.pass(1)?;
        }
        self.write(b'0');
        let digits = self.read - start;
        let is_plain = digits == 1 || digits <= 19 && !starts_with_zero;
        if is_plain { Ok(()) } else { Err(Unsketchable) }
    }
}

/// Whether `byte` may stand between the registers and constants of a line. No operator that can fail
/// for some values, such as `/`, is among these.
#[inline(always)]
fn is_separator(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut rest) = ([false; 256], b" \t,[]{}+-!|".as_slice());
        while let [byte, later @ ..] = rest {
            table[*byte as usize] = true;
            rest = later;
        }
        table
    };
    TABLE[usize::from(byte)]
}
