//! The operand kinds that the grammar leaves to hooks, and the rules for a whole instruction.
//!
//! Nothing here knows an opcode: a kind's traits and tables, and a form's options, say what holds.
//! Each rule is stated once, where an operand is written, because the engine writes every
//! instruction that it decodes or parses.

mod build;
mod claims;
mod constant;
mod counters;
mod dual;
mod format;
mod hwreg;
mod image;
mod message;
mod number;
mod reference;
mod register;
mod source;
mod swizzle;
mod symbolic;
mod text_cache;

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::{Checked, Engine, Hooks, Raw};
use isaforge_core::bits::expression;
use isaforge_core::bits::v1::{Layout, Number, Operand, Pattern, Shape};
use isaforge_core::text::{Discard, Sink};

pub(crate) use build::{BuildError, Parts, modifier_value};
pub(crate) use constant::{Constant, decode_constant};
pub(crate) use counters::extract as extract_field;
#[cfg(feature = "elf")]
pub(crate) use dual::SHORT as SHORT_DUAL;
pub(crate) use hwreg::BitField;
pub(crate) use image::Group;
pub use reference::describe_hooked;
pub(crate) use register::{NAMED, Place, VGPR, loose_count, plain_vgpr};
pub(crate) use symbolic::quad_lanes;
pub(crate) use text_cache::OperandTextCache;

use text_cache::AskedOptions;

use crate::tables::{hook, option};
use crate::types::context;
use crate::{DecodeError, Error, Instruction, Target};

/// The value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evaluated {
    Known(i64),
    /// It depends on a label or on the linker. `token` is the evaluator's own, and comes back in
    /// the [`Fixup`].
    Unresolved {
        token: u32,
    },
}

/// How an assembler or a disassembler brings its symbols to an instruction's text.
pub(crate) trait Symbols {
    /// Reads an expression. With `stop_at_bar`, a `|` outside parentheses ends it.
    ///
    /// Plain numbers never come here. Since each form is tried in turn, a text may come more than
    /// once, and may turn out to be no expression: only the final [`Fixup`] counts.
    fn evaluate(&mut self, cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<Evaluated> {
        expression::evaluate(cursor, stop_at_bar).map(Evaluated::Known)
    }

    /// Whether a symbol has had a say since the last call, so that the same text or the same bytes
    /// may mean something else in another place.
    #[inline]
    fn was_asked(&mut self) -> bool {
        false
    }

    /// Tells of numbered registers in the text, the last of which is `end - 1`.
    #[inline]
    fn note_registers(&mut self, _is_vector: bool, _end: u64) {}

    /// May print the target of a branch, `words` after the end of the instruction, and say so.
    fn write_branch<S: Sink>(&mut self, _words: i16, _out: &mut S) -> bool {
        false
    }

    /// May print the literal, and say so.
    fn write_literal<S: Sink>(&mut self, _out: &mut S) -> bool {
        false
    }
}

/// For texts with constant expressions only.
#[derive(Clone, Debug)]
pub(crate) struct NoSymbols;

impl Symbols for NoSymbols {}

/// An operand whose value is not known yet. Its bits are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fixup {
    pub(crate) token: u32,
    /// Where its bytes start within the instruction.
    pub(crate) offset: u8,
    /// 2 for a branch, which counts words from the instruction's end; 4 or 8 for a literal.
    pub(crate) size: u8,
    /// Whether the operand uses only the lower 16 bits of its literal.
    pub(crate) is_16_bit: bool,
    pub(crate) span: Span,
}

/// Reads and writes the instructions of one target.
#[derive(Clone, Debug)]
pub(crate) struct Syntax<Y> {
    target: Target,
    engine: Engine,
    pub(crate) symbols: Y,
    /// Whether the spellings that LLVM has dropped are taken.
    pub(crate) legacy: bool,
    /// The options and the size of the form at hand.
    options: u128,
    size: u8,
    /// The options that [`Syntax::has`] was asked about, for the [`OperandTextCache`].
    asked_options: AskedOptions,
    written: Written,
    typed: Typed,
}

/// What the operands that were written so far have taken.
#[derive(Clone, Copy, Debug, Default)]
struct Written {
    /// The size in bytes of what follows the form: a literal, or address registers.
    tail: u8,
    has_literal: bool,
    /// The distinct scalar sources, of which only the first two are kept.
    bus: [u16; 2],
    bus_count: u8,
    dual: dual::Halves,
    second_form: Option<u16>,
}

/// What the text of the form at hand has said beyond its fields.
#[derive(Clone, Debug, Default)]
struct Typed {
    /// The bits that the form fixes, which no claim may set.
    fixed: Bits,
    literal: Option<number::Literal>,
    fixup: Option<Fixup>,
    claims: [Option<claims::Claim>; claims::MAX_CLAIMS],
    claim_count: usize,
    addresses: Option<image::GivenAddress>,
    /// The number of address registers, where the bits do not tell it.
    loose_count: u8,
    /// The code of the first half's result, in a dual instruction.
    first_result: u16,
}

impl<Y: Symbols> Syntax<Y> {
    #[inline]
    pub(crate) fn new(target: Target, symbols: Y) -> Self {
        let (engine, written, typed) = (target.engine(), Written::default(), Typed::default());
        Self {
            target,
            engine,
            symbols,
            legacy: false,
            options: 0,
            size: 0,
            asked_options: AskedOptions::default(),
            written,
            typed,
        }
    }

    pub(crate) fn target(&self) -> Target {
        self.target
    }

    /// Parses one instruction, and leaves the cursor at the end of its line or at a comment.
    /// [`Syntax::fixup`] then tells of an operand that is not known yet.
    #[inline]
    pub(crate) fn parse(&mut self, cursor: &mut Cursor<'_>) -> Result<Instruction, Error> {
        let engine = self.engine;
        match engine.parse(Some(context::CODE), cursor, self) {
            Ok(raw) => Ok(self.parsed(raw)),
            Err(error) => Err(engine.error(error, cursor.text())),
        }
    }

    /// The instruction that was just parsed, in its usual form if the text had another spelling.
    #[inline]
    pub(crate) fn parsed(&mut self, raw: Raw) -> Instruction {
        let is_respelled = self.engine.layout(raw.form).is(Layout::PARSE_ONLY);
        if is_respelled
            && !self.has(option::LEGACY)
            && let Ok(usual) = self.decode(&raw.bits.encode(raw.size.into()), &mut Discard)
        {
            return usual;
        }
        Instruction::new(raw, self)
    }

    /// The unresolved operand of the instruction that was parsed last.
    pub(crate) fn fixup(&self) -> Option<Fixup> {
        self.typed.fixup
    }

    /// Decodes the instruction at the start of `bytes`, and prints it to `out` as it goes.
    #[inline]
    pub(crate) fn decode<S: Sink>(
        &mut self,
        bytes: &[u8],
        out: &mut S,
    ) -> Result<Instruction, DecodeError> {
        let engine = self.engine;
        self.typed.loose_count = 0;
        let raw = engine.decode(context::CODE, bytes, self, out).map_err(DecodeError)?;
        Ok(Instruction::new(raw, self))
    }

    pub(crate) fn print<S: Sink>(&mut self, instruction: &Instruction, out: &mut S) {
        let engine = self.engine;
        self.typed.loose_count = instruction.addresses;
        let written = engine.write(instruction.form, &instruction.bits, self, out);
        debug_assert!(written.is_ok(), "an instruction is checked when it is made");
    }

    pub(crate) fn second_form(&self) -> Option<u16> {
        self.written.second_form
    }

    pub(crate) fn addresses(&self) -> u8 {
        self.typed.loose_count
    }

    /// Whether the form at hand has any of `options`.
    #[inline]
    fn has(&self, options: u128) -> bool {
        self.asked_options.add(options);
        self.options & options != 0
    }

    /// Whether the target is of this generation or a later one.
    #[inline]
    fn since(&self, generation: u8) -> bool {
        self.engine.variant.generation >= generation
    }

    #[inline]
    fn evaluate(&mut self, cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<Evaluated> {
        match expression::plain(cursor) {
            Some(value) => Ok(Evaluated::Known(value)),
            None => self.symbols.evaluate(cursor, stop_at_bar),
        }
    }

    fn add_fixup(&mut self, fixup: Fixup) -> Parsed<()> {
        if self.typed.fixup.replace(fixup).is_some() {
            let reason =
                Reason::Plain("an instruction has room for only one value that is not known yet");
            return Err(SyntaxError { span: fixup.span, reason });
        }
        Ok(())
    }

    /// Checks what the operands have said about the modifiers, and adds the bits that follow from it.
    #[inline]
    fn finish_operands(&self, bits: &mut Bits) -> Parsed<()> {
        self.check_claims(bits)?;
        match &self.typed.addresses {
            Some(address) => self.finish_addresses(address, bits),
            None => Ok(()),
        }
    }

    #[inline]
    fn append_literal(&self, bits: &mut Bits) {
        if let Some(literal) = self.typed.literal {
            set_tail(bits, self.size, literal.bits);
        }
    }

    /// Reads an integer from 0 to `max`.
    fn bounded(&mut self, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        Engine::parse_bounded(max, cursor, self)
    }

    /// Reads a name of a table, if one stands here.
    fn name(&mut self, table: u8, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let engine = self.engine;
        engine.parse_name(table, cursor, self)
    }
}

impl<Y: Symbols> Hooks for Syntax<Y> {
    #[inline]
    fn begin_write(&mut self, layout: &'static Layout, pattern: &'static Pattern) {
        (self.options, self.size) = (layout.options, pattern.size);
        if !self.has(option::SECOND_HALF) {
            self.written = Written::default();
        }
    }

    #[inline]
    fn write<S: Sink>(
        &mut self,
        operand: &'static Operand,
        value: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        match operand.kind.shape {
            Shape::Hook(hook::REGISTER) => self.write_register(operand, value, bits, out),
            _ => self.write_other(operand, value, bits, out),
        }
    }

    #[inline]
    fn write_relative<S: Sink>(&mut self, _: &Operand, number: i64, out: &mut S) -> bool {
        self.symbols.write_branch(number as i16, out)
    }

    #[inline]
    fn finish_write<S: Sink>(&mut self, bits: &Bits, size: u8, out: &mut S) -> Checked<u8> {
        if self.has(option::FIRST_HALF) {
            self.write_second_half(bits, out)?;
        }
        self.check_bus()?;
        Ok(size + self.written.tail)
    }

    #[inline]
    fn begin_parse(&mut self, layout: &'static Layout, pattern: &'static Pattern) -> bool {
        (self.options, self.size) = (layout.options, pattern.size);
        let is_second = self.has(option::SECOND_HALF);
        let typed = &mut self.typed;
        typed.fixed = pattern.fixed;
        typed.claim_count = 0;
        typed.addresses = None;
        typed.loose_count = 0;
        // The halves of a dual instruction share their literal.
        if !is_second {
            (typed.literal, typed.fixup) = (None, None);
        }
        self.legacy || !self.has(option::LEGACY)
    }

    #[inline]
    fn parse(&mut self, operand: &'static Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        match operand.kind.shape {
            Shape::Hook(hook::REGISTER) => self.parse_source(operand, cursor),
            _ => self.parse_other(operand, cursor),
        }
    }

    #[inline]
    fn integer(&mut self, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        let start = cursor.position();
        match self.evaluate(cursor, false)? {
            Evaluated::Known(value) => Ok(value),
            Evaluated::Unresolved { .. } => {
                Err(cursor.fault_since(start, Reason::Expected("a constant")))
            }
        }
    }

    #[inline]
    fn number(&mut self, _: &Operand, number: &Number, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        if !number.relative {
            return self.integer(cursor);
        }
        let start = cursor.position();
        match self.evaluate(cursor, false)? {
            Evaluated::Known(value) => Ok(value),
            Evaluated::Unresolved { token } => {
                let span = Span::new(start, cursor.position());
                self.add_fixup(Fixup { token, offset: 0, size: 2, is_16_bit: true, span })?;
                Ok(0)
            }
        }
    }

    #[inline]
    fn ends(&self, cursor: &Cursor<'_>) -> bool {
        self.has(option::FIRST_HALF) && cursor.peek() == b':'
    }

    #[inline]
    fn finish_parse(&mut self, bits: &mut Bits, cursor: &mut Cursor<'_>) -> Parsed<()> {
        self.finish_operands(bits)?;
        if self.has(option::FIRST_HALF) {
            self.parse_second_half(bits, cursor)?;
        }
        self.append_literal(bits);
        Ok(())
    }
}

impl<Y: Symbols> Syntax<Y> {
    fn write_other<S: Sink>(
        &mut self,
        operand: &'static Operand,
        value: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let (kind, Shape::Hook(hook)) = (operand.kind, operand.kind.shape) else { return Ok(()) };
        match hook {
            hook::LITERAL => return self.write_fixed_literal(kind, bits, out),
            hook::ADDRESSES => return self.write_addresses(operand, bits, out),
            hook::UNUSED_SOURCE => return self.write_unused_source(value, out),
            hook::DPP => return self.write_dpp(value, out),
            hook::POLICY => return self.write_policy(kind, value, out),
            hook::COUNTERS => self.write_counters(kind.table, value, out),
            hook::DELAY => self.write_delay(value, out),
            hook::HWREG => self.write_hwreg(kind.table, value, out),
            hook::SENDMSG => self.write_message(value, out),
            hook::SWIZZLE => self.write_swizzle(value, out),
            hook::GPR_IDX => self.write_gpr_idx(kind.table, value, out),
            hook::VERSION => self.write_version(value, out),
            hook::FORMAT => self.write_format(value, out),
            _ => return Err("the operand's hook is not implemented"),
        }
        Ok(())
    }

    fn parse_other(&mut self, operand: &'static Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (kind, Shape::Hook(hook)) = (operand.kind, operand.kind.shape) else { return Ok(0) };
        let symbolic = match hook {
            hook::LITERAL => return self.parse_fixed_literal(kind, cursor),
            hook::ADDRESSES => return self.parse_addresses(operand, cursor),
            hook::DPP => return self.parse_dpp(cursor),
            hook::POLICY => return self.parse_policy(operand, cursor),
            hook::UNUSED_SOURCE => Ok(None),
            hook::COUNTERS => self.parse_counters(kind.table, cursor),
            hook::DELAY => self.parse_delay(cursor),
            hook::HWREG => self.parse_hwreg(kind.table, cursor),
            hook::SENDMSG => self.parse_message(cursor),
            hook::SWIZZLE => self.parse_swizzle(cursor),
            hook::GPR_IDX => self.parse_gpr_idx(kind.table, cursor),
            hook::VERSION => self.parse_version(cursor),
            hook::FORMAT => self.parse_format(cursor),
            _ => Err(cursor.fault(Reason::Plain("the operand's hook is not implemented"))),
        };
        // Each of these may also be given as the number in its field.
        match symbolic? {
            Some(value) => Ok(value),
            None => self.bounded(operand.room, cursor),
        }
    }
}

/// The eight bytes that follow the first `size`.
#[inline]
pub(crate) fn tail(bits: &Bits, size: u8) -> u64 {
    let word = |index: usize| u128::from(bits.words().get(index).copied().unwrap_or_default());
    let first = usize::from(size / 8);
    ((word(first) | word(first + 1) << 64) >> (size % 8 * 8)) as u64
}

/// Adds `value` after the first `size` bytes.
fn set_tail(bits: &mut Bits, size: u8, value: u64) {
    let moved = u128::from(value) << (size % 8 * 8);
    for (word, part) in bits.0.iter_mut().skip((size / 8).into()).zip([moved, moved >> 64]) {
        *word |= part as u64;
    }
}
