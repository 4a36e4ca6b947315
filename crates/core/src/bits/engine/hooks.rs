//! How hand-written code takes part in reading and writing an instruction.

use crate::bits::cursor::{Cursor, Parsed, Reason};
use crate::bits::v1::{Layout, Number, Operand, Pattern};
use crate::bits::{Bits, expression};
use crate::text::Sink;

/// Why bits are no valid operand or instruction, as a sentence.
pub type Checked<T = ()> = Result<T, &'static str>;

/// What an ISA crate or an assembler adds to the tables. The defaults serve a grammar with no hooks.
///
/// Writing both checks and prints. After a text is parsed its bits are written to
/// [`Discard`](crate::text::Discard), so a rule needs stating only once, in `write` or
/// `finish_write`.
pub trait Hooks {
    /// Comes before the operands of each form that is written.
    #[inline]
    fn begin_write(&mut self, _layout: &'static Layout, _pattern: &'static Pattern) {}

    /// Prints an operand of a hook's kind, after its keyword, or says why it is invalid.
    fn write<S: Sink>(&mut self, _: &'static Operand, _value: u64, _: &Bits, _: &mut S) -> Checked {
        Err("the operand's hook is not implemented")
    }

    /// May print the number of a relative operand as a label, and say so.
    #[inline]
    fn write_relative<S: Sink>(&mut self, _: &Operand, _number: i64, _out: &mut S) -> bool {
        false
    }

    /// Checks the instruction as a whole, and gives its size, which is at least the form's `size`.
    #[inline]
    fn finish_write<S: Sink>(&mut self, _bits: &Bits, size: u8, _out: &mut S) -> Checked<u8> {
        Ok(size)
    }

    /// Comes before each form that is tried on a text, and may pass the form over.
    #[inline]
    fn begin_parse(&mut self, _layout: &'static Layout, _pattern: &'static Pattern) -> bool {
        true
    }

    /// Reads an operand of a hook's kind, after its keyword. A modifier with no keyword that does
    /// not stand here fails with a span that starts at the cursor, and leaves the cursor there.
    fn parse(&mut self, _operand: &'static Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        Err(cursor.fault(Reason::Plain("the operand's hook is not implemented")))
    }

    /// Reads an integer that is a part of an operand, such as an item of a list.
    #[inline]
    fn integer(&mut self, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        expression::evaluate(cursor, false)
    }

    /// Reads an operand that is just a number, and may be a label.
    #[inline]
    fn number(&mut self, _: &Operand, _: &Number, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        self.integer(cursor)
    }

    /// Whether something other than the end of the line ends the operands here.
    #[inline]
    fn ends(&self, _cursor: &Cursor<'_>) -> bool {
        false
    }

    /// Comes after the operands and the modifiers are in `bits`, and may add to them.
    #[inline]
    fn finish_parse(&mut self, _bits: &mut Bits, _cursor: &mut Cursor<'_>) -> Parsed<()> {
        Ok(())
    }
}

/// The hooks of a grammar that declares none.
#[derive(Debug)]
pub struct NoHooks;

impl Hooks for NoHooks {}
