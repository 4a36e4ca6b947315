//! The tests of `.if` and its kin, and the state of the conditions that are open.

use isaforge_core::bits::cursor::Cursor;

use crate::assembly::Assembly;
use crate::error::{ErrorKind, Result};
use crate::lexical;
use crate::source::Place;

#[derive(Clone, Copy)]
pub(crate) enum Test {
    NonZero,
    Positive,
    Negative,
    Defined,
    Blank,
    SameText,
}

/// An `.if` whose `.endif` is yet to come.
pub(crate) struct Condition {
    pub(crate) place: Place,
    /// Whether one of its branches has been chosen, so that the others are skipped.
    pub(crate) is_decided: bool,
    pub(crate) has_else: bool,
}

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Reads the arguments of a test up to the end of the statement, and returns its outcome.
    pub(crate) fn test(&mut self, test: Test, cursor: &mut Cursor<'_>) -> Result<bool, K> {
        let outcome = match test {
            Test::NonZero => self.constant(cursor)? != 0,
            Test::Positive => self.constant(cursor)? > 0,
            Test::Negative => self.constant(cursor)? < 0,
            // As in llvm-mc, an alias of a symbol that is not defined yet is not defined either.
            Test::Defined => self
                .symbols
                .find(&lexical::name(cursor)?)
                .is_some_and(|symbol| self.symbols.value(self.symbols.term(symbol)).is_ok()),
            Test::Blank => self.dialect.rest_of_statement(cursor).is_empty(),
            Test::SameText => {
                let first = self.dialect.text_to_comma(cursor);
                cursor.expect(",")?;
                first == self.dialect.rest_of_statement(cursor)
            }
        };
        self.dialect.expect_end(cursor)?;
        Ok(outcome)
    }
}
