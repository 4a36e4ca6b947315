//! The machine that gives each instruction of a program to the engine for bit fields.

use std::{fmt, io};

use isaforge_core::bits::Processor;
use isaforge_core::bits::cursor::{Parsed, Reason};
use isaforge_core::bits::engine::{Engine, Hooks, NoHooks};
use isaforge_core::bits::v1::{Layout, Number, Operand, Pattern};
use isaforge_core::{Error, Errors};

use crate::{Assembly, Cursor, Dialect, ErrorKind, Guesses, Machine, Output, Result, lexical};

/// How often a text is read while its instructions still change their sizes.
const MAX_RUNS: usize = 8;

/// Assembles `text` to the bytes of a program. It reads no files.
///
/// # Errors
/// With every error in the text.
pub fn assemble(
    processor: impl Into<Processor>,
    text: &str,
) -> std::result::Result<Vec<u8>, Errors<ErrorKind>> {
    let Output { result, mut sections, .. } = Assembler::new(processor).run(text);
    result.map(|()| sections.swap_remove(0).bytes)
}

type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

/// [`assemble`] with included files and predefined symbols.
pub struct Assembler<'a> {
    processor: Processor,
    loader: Option<Loader<'a>>,
    symbols: Vec<(String, i64)>,
}

impl fmt::Debug for Assembler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembler").field("processor", &self.processor).finish_non_exhaustive()
    }
}

impl<'a> Assembler<'a> {
    /// Creates an assembler that reads no files and knows no symbols.
    pub fn new(processor: impl Into<Processor>) -> Self {
        Self { processor: processor.into(), loader: None, symbols: Vec::new() }
    }

    /// Lets `.include` and `.incbin` work: `read` returns the bytes of the file that they name.
    #[must_use]
    pub fn files(mut self, read: impl FnMut(&str) -> io::Result<Vec<u8>> + 'a) -> Self {
        self.loader = Some(Box::new(read));
        self
    }

    /// Gives the variable `name` a value before the text is read.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: i64) -> Self {
        self.symbols.push((name.into(), value));
        self
    }

    /// Assembles `text`. The program is the one section of the output.
    pub fn run(&mut self, text: &str) -> Output {
        let mut output = self.run_once(text, Guesses::default());
        for _ in 1..MAX_RUNS {
            let Some(guesses) = output.retry.take() else { break };
            output = self.run_once(text, guesses);
        }
        output
    }

    fn run_once(&mut self, text: &str, guesses: Guesses) -> Output {
        let engine = self.processor.engine();
        let dialect = Dialect::new(engine.isa.dialect.comments)
            .big_endian(engine.extras.big_endian)
            .word_size(engine.extras.word_size);
        let mut assembly = Assembly::new(text, dialect).guesses(guesses);
        if !engine.extras.macros.is_empty() {
            assembly = assembly.prelude("the grammar's macros", engine.extras.macros);
        }
        if let Some(loader) = &mut self.loader {
            assembly = assembly.files(loader);
        }
        for (name, value) in &self.symbols {
            assembly.symbols_mut().set(name, *value);
        }
        assembly.run(&mut BitFields { engine })
    }
}

struct BitFields {
    engine: Engine,
}

impl Machine for BitFields {
    type ErrorKind = ErrorKind;

    fn instruction(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<()> {
        let (engine, start) = (self.engine, *cursor);
        // Without symbols first, so that a register is never taken for an undefined one.
        let parsed = engine.parse(None, cursor, &mut NoHooks).or_else(|plain| {
            *cursor = start;
            let parsed = engine.parse(None, cursor, &mut WithSymbols { engine, assembly, size: 0 });
            // A wrong register that only got a form one word further as a symbol is still that.
            let is_wrong_name = matches!(plain.fault.reason, Reason::NotInTable(_));
            parsed.map_err(|error| {
                let gained_nothing = error.fault.span.start() <= plain.fault.span.end();
                if is_wrong_name && gained_nothing { plain } else { error }
            })
        });
        let raw = parsed.map_err(|error| {
            let error: Error<isaforge_core::bits::ErrorKind> = engine.error(error, cursor.text());
            Error::new(ErrorKind::Instruction, error.diagnostic().clone())
        })?;
        assembly.emit(&raw.bits.encode(raw.size.into()), cursor.since(start.position()))
    }

    fn is_register(&self, name: &str) -> bool {
        starts_instruction(self.engine, name)
    }
}

/// Whether `name = ...` is an instruction, as in eBPF, and no assignment.
pub(super) fn starts_instruction(engine: Engine, name: &str) -> bool {
    !engine.extras.unnamed_forms.is_empty() && is_register(engine, name)
}

fn is_register(engine: Engine, name: &str) -> bool {
    let registers = engine.isa.operands.iter().filter(|operand| operand.notation.registers != 0);
    let mut tried = [false; 256];
    registers.map(|operand| operand.kind.table).any(|table| {
        let mut cursor = Cursor::new(name, 0);
        !std::mem::replace(&mut tried[usize::from(table)], true)
            && matches!(engine.parse_name(table, &mut cursor, &mut NoHooks), Ok(Some(_)))
            && cursor.rest().is_empty()
    })
}

/// Lets the numbers of an instruction be expressions with symbols.
struct WithSymbols<'h, 'a> {
    engine: Engine,
    assembly: &'h mut Assembly<'a>,
    /// That of the form at hand.
    size: usize,
}

impl Hooks for WithSymbols<'_, '_> {
    fn begin_parse(&mut self, _: &'static Layout, pattern: &'static Pattern) -> bool {
        self.assembly.restart_operands();
        self.size = pattern.size.into();
        true
    }

    fn integer(&mut self, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        let start = cursor.position();
        let term = self.assembly.expression(cursor, false)?;
        let unknown =
            |_| cursor.fault_since(start, Reason::Expected("a value that is known by now"));
        self.assembly.symbols().number(term).map_err(unknown)
    }

    fn number(
        &mut self,
        operand: &Operand,
        number: &Number,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<i64> {
        let (start, name) = (cursor.position(), lexical::peek_name(cursor));
        if !name.is_empty() && is_register(self.engine, name) {
            return Err(cursor.fault(Reason::Expected("a number")));
        }
        let Some(value) = self.assembly.operand(cursor)? else { return Ok(placeholder(number)) };
        if !number.relative || !value.is_address() {
            return Ok(value.constant);
        }
        let address = self.assembly.here().offset;
        distance(operand, value.constant as u64, address, self.size)
            .ok_or_else(|| cursor.fault_since(start, Reason::MultipleOf(operand.notation.unit)))
    }
}

/// What stands for a number until its value is known: the one nearest to zero that fits.
pub(super) fn placeholder(number: &Number) -> i64 {
    let scale = i64::from(number.scale);
    let near = 0.max(number.min).min(number.max);
    let below = near.saturating_sub(near.wrapping_sub(number.bias.into()).rem_euclid(scale));
    if below >= number.min { below } else { below.saturating_add(scale) }
}

/// The relative number that leads to `target` from an instruction of `size` bytes at `address`.
pub(super) fn distance(operand: &Operand, target: u64, address: u64, size: usize) -> Option<i64> {
    let bytes = target.wrapping_sub(operand.notation.base(address, size)) as i64;
    let unit = i64::from(operand.notation.unit);
    (bytes % unit == 0).then_some(bytes / unit)
}
