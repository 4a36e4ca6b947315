//! From the values of operands to bits, with no text between. The rules are those of the parser.

use super::Engine;
use super::parse::Progress;
use crate::Span;
use crate::bits::Bits;
use crate::bits::cursor::Reason;
use crate::bits::v1::Layout;

/// The bits of one form, while its operands are put in.
pub struct FormBuilder {
    engine: Engine,
    layout: &'static Layout,
    progress: Progress,
}

impl FormBuilder {
    /// Starts with every operand at its default.
    pub fn new(engine: Engine, form: u16) -> Self {
        Self { engine, layout: engine.layout(form), progress: Progress::new(engine.blank(form)) }
    }

    /// Gives the operand or the modifier at `place` in the layout its value.
    pub fn set(&mut self, place: usize, value: u64) -> Result<(), Reason> {
        if self.progress.has(place) {
            return Err(Reason::Plain("the modifier is given twice"));
        }
        let operand = self.engine.operand_at(self.layout, place);
        let stored = self.progress.store(self.layout, place, operand, value, Span::default());
        stored.map_err(|error| error.reason)
    }

    /// The bits, unless a required modifier is missing. [`Engine::write`] has yet to check them.
    pub fn finish(self) -> Result<Bits, Reason> {
        match self.engine.missing_modifier(self.layout, &self.progress) {
            Some(name) => Err(Reason::Missing(name)),
            None => Ok(self.progress.bits),
        }
    }
}
