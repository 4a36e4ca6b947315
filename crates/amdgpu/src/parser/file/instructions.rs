//! Instructions, with the symbols in their operands.

use isaforge_asm::{Cursor, Place, SymbolId, Term};
use isaforge_core::Span;
use isaforge_core::bits::cursor;

use super::patterns::{Line, Parsed, Patterns};
use super::references::{References, Usage};
use super::statement::{Assembly, Result};
use crate::binary::Spot;
use crate::syntax::{Evaluated, Fixup, Symbols, Syntax};
use crate::{Instruction, Target};

/// The symbols that count the scalar and the vector registers which the text has named so far.
const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_sgpr", ".amdgcn.next_free_vgpr"];

pub(super) struct Instructions {
    legacy: bool,
    next_free: [SymbolId; 2],
    /// The operands of the instruction at hand whose value comes later.
    unresolved: Vec<Term>,
    patterns: Option<Patterns>,
    /// The line at hand.
    line: Line,
    /// Whether that line may have a pattern.
    is_plain: bool,
    traces: bool,
    pub(super) traced: Vec<(Spot, Instruction)>,
    keeps_places: bool,
    pub(super) places: Vec<(Spot, Place)>,
}

impl Instructions {
    pub(super) fn new(
        assembly: &mut Assembly<'_>,
        legacy: bool,
        traces: bool,
        keeps_places: bool,
    ) -> Self {
        Self {
            legacy,
            next_free: NEXT_FREE.map(|name| assembly.symbols_mut().predefine(name, 0)),
            unresolved: Vec::new(),
            patterns: None,
            line: Line::new(),
            is_plain: false,
            traces,
            traced: Vec::new(),
            keeps_places,
            places: Vec::new(),
        }
    }

    /// The instruction at the cursor, if an earlier line was the same but for its VGPRs.
    #[inline(always)]
    pub(super) fn recall(&mut self, target: Target, cursor: &mut Cursor<'_>) -> Option<Parsed> {
        // Another wave size changes what a line means.
        let patterns = match &mut self.patterns {
            Some(patterns) if patterns.target() == target => patterns,
            stale => stale.insert(Patterns::new(target)),
        };
        self.is_plain = self.line.scan(cursor.rest());
        if !self.is_plain {
            return None;
        }
        let parsed = patterns.find(&self.line)?;
        cursor.advance(self.line.length);
        Some(parsed)
    }

    /// Appends an instruction whose text runs from `start` to the cursor, and returns its place in the section.
    #[inline(always)]
    pub(super) fn emit(
        &mut self,
        assembly: &mut Assembly<'_>,
        Parsed { instruction, next_free }: Parsed,
        start: usize,
        cursor: &Cursor<'_>,
    ) -> Result<Spot> {
        for (symbol, count) in self.next_free.into_iter().zip(next_free) {
            if let Some(kept) = assembly.symbols_mut().predefined_mut(symbol) {
                *kept = count.max(*kept);
            }
        }
        let (spot, span) = (assembly.here(), Span::new(start, cursor.position()));
        assembly.emit_encoded(instruction.bits, instruction.size() as u8, span)?;
        if self.traces {
            self.traced.push((spot, instruction));
        }
        if self.keeps_places {
            self.places.push((spot, assembly.place(cursor.since(start))));
        }
        Ok(spot)
    }

    pub(super) fn read(
        &mut self,
        assembly: &mut Assembly<'_>,
        target: Target,
        references: &mut References,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let start = cursor.position();
        let (parsed, fixup) = match self.recall(target, cursor) {
            Some(parsed) => (parsed, None),
            None => self.parse(assembly, target, cursor)?,
        };
        let spot = self.emit(assembly, parsed, start, cursor)?;
        if let Some(fixup) = fixup {
            let usage = match fixup.size {
                2 => Usage::Branch,
                size => Usage::Literal { size, is_16_bit: fixup.is_16_bit },
            };
            let span = Cursor::new(cursor.text(), fixup.span.end()).since(fixup.span.start());
            let term = self.unresolved[fixup.token as usize];
            references.add(assembly, spot.after(fixup.offset.into()), usage, term, span)?;
        }
        Ok(())
    }

    /// Has the parser read the instruction, and returns it with its operand whose value comes later.
    /// If the line is plain, its pattern is kept.
    #[inline(never)]
    fn parse(
        &mut self,
        assembly: &mut Assembly<'_>,
        target: Target,
        cursor: &mut Cursor<'_>,
    ) -> Result<(Parsed, Option<Fixup>)> {
        let end = cursor.position() + self.line.length;
        self.unresolved.clear();
        let operands = Operands {
            assembly,
            unresolved: &mut self.unresolved,
            next_free: [0; 2],
            has_expression: false,
        };
        let mut syntax = Syntax::new(target, operands);
        syntax.legacy = self.legacy;
        let parsed =
            Parsed { instruction: syntax.parse(cursor)?, next_free: syntax.symbols.next_free };
        if self.is_plain
            && cursor.position() == end
            && !syntax.symbols.has_expression
            && let Some(patterns) = &mut self.patterns
        {
            patterns.learn(&self.line, &parsed);
        }
        Ok((parsed, syntax.fixup()))
    }
}

/// Brings the symbols of the run to the operands of one instruction.
struct Operands<'r, 'a> {
    assembly: &'r mut Assembly<'a>,
    unresolved: &'r mut Vec<Term>,
    /// One more than the highest scalar and the highest vector register that it names.
    next_free: [i64; 2],
    /// Whether it has more than plain numbers, so that its text may mean something else elsewhere.
    has_expression: bool,
}

impl Symbols for Operands<'_, '_> {
    fn evaluate(
        &mut self,
        cursor: &mut Cursor<'_>,
        stop_at_bar: bool,
    ) -> cursor::Parsed<Evaluated> {
        let term = self.assembly.expression(cursor, stop_at_bar)?;
        self.has_expression = true;
        // A distance between labels is never an inline constant, so an edit cannot change the size.
        if let Ok(value) = self.assembly.symbols().value(term)
            && let Some(number) = value.number()
            && !value.depends_on_layout
        {
            return Ok(Evaluated::Known(number));
        }
        self.unresolved.push(term);
        Ok(Evaluated::Unresolved { token: self.unresolved.len() as u32 - 1 })
    }

    #[inline]
    fn note_registers(&mut self, is_vector: bool, end: u64) {
        let count = &mut self.next_free[usize::from(is_vector)];
        *count = (end as i64).max(*count);
    }
}
