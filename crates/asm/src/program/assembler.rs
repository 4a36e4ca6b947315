//! The machine that gives each instruction of a program to the engine for bit fields.

use std::{fmt, io};

use isaforge_core::bits::Processor;
use isaforge_core::bits::cursor::{Parsed, Reason};
use isaforge_core::bits::engine::{Engine, Hooks, NoHooks, PlainForms, Raw};
use isaforge_core::bits::v1::{Layout, Number, Operand, Pattern};
use isaforge_core::{Error, Errors, Span, sort};

use crate::assembly::Loader;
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
        let mut machine = BitFields::new(self.processor.engine());
        let mut output = self.run_once(&mut machine, text, Guesses::default());
        for _ in 1..MAX_RUNS {
            let Some(guesses) = output.retry.take() else { break };
            output = self.run_once(&mut machine, text, guesses);
        }
        output
    }

    fn run_once(&mut self, machine: &mut BitFields, text: &str, guesses: Guesses) -> Output {
        let engine = machine.engine;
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
        assembly.run(machine)
    }
}

struct BitFields {
    engine: Engine,
    plain: PlainForms,
    registers: Registers,
    /// Whether a macro has the name of a mnemonic.
    has_hidden_mnemonic: bool,
}

impl BitFields {
    fn new(engine: Engine) -> Self {
        Self {
            engine,
            plain: PlainForms::new(engine),
            registers: Registers::new(engine),
            has_hidden_mnemonic: false,
        }
    }

    /// Has the engine's parser read a line that is not plain, or that is wrong.
    #[inline(never)]
    fn parse(&self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<Raw> {
        let (engine, start) = (self.engine, *cursor);
        assembly.restart_operands();
        // Without symbols first, so that a register is never taken for an undefined one.
        let first_error = match engine.parse(None, cursor, &mut NoHooks) {
            Ok(raw) => return Ok(raw),
            Err(error) => error,
        };
        *cursor = start;
        let mut hooks = WithSymbols { registers: &self.registers, assembly, size: 0 };
        let second_error = match engine.parse(None, cursor, &mut hooks) {
            Ok(raw) => return Ok(raw),
            Err(error) => error,
        };
        // A wrong register that only got a form one word further as a symbol is still that.
        let is_wrong_name = matches!(first_error.fault.reason, Reason::NotInTable(_))
            && second_error.fault.span.start() <= first_error.fault.span.end();
        let error = if is_wrong_name { first_error } else { second_error };
        let error: Error<isaforge_core::bits::ErrorKind> = engine.error(error, cursor.text());
        Err(Error::new(ErrorKind::Instruction, error.diagnostic().clone()).into())
    }
}

impl Machine for BitFields {
    type ErrorKind = ErrorKind;

    /// A plain line with no symbol needs nothing else of the assembler.
    #[inline(always)]
    fn line(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<bool> {
        if self.has_hidden_mnemonic {
            return Ok(false);
        }
        let start = cursor.position();
        let Some(raw) = self.plain.parse(cursor, None::<&mut NoHooks>) else { return Ok(false) };
        // Guesses go by this count, which must not depend on the way that a line takes.
        assembly.instruction_count += 1;
        assembly.emit_encoded(raw.bits, raw.size, Span::new(start, cursor.position()))?;
        Ok(true)
    }

    fn note_macro(&mut self, name: &str) {
        self.has_hidden_mnemonic |= self.engine.find_mnemonic(name.as_bytes()).is_some();
    }

    fn instruction(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<()> {
        let start = cursor.position();
        let mut hooks = WithSymbols { registers: &self.registers, assembly, size: 0 };
        let raw = match self.plain.parse(cursor, Some(&mut hooks)) {
            Some(raw) => raw,
            None => self.parse(assembly, cursor)?,
        };
        assembly.emit_encoded(raw.bits, raw.size, Span::new(start, cursor.position()))
    }

    fn is_register(&self, name: &str) -> bool {
        self.registers.starts_instruction(name)
    }
}

/// Tells the names of registers from those of symbols.
pub(super) struct Registers {
    engine: Engine,
    /// The tables that hold registers.
    tables: Vec<u8>,
}

impl Registers {
    pub(super) fn new(engine: Engine) -> Self {
        let operands = engine.isa.operands.iter().filter(|operand| operand.notation.registers != 0);
        let mut tables: Vec<_> = operands.map(|operand| operand.kind.table).collect();
        sort::ascending(&mut tables);
        tables.dedup();
        Self { engine, tables }
    }

    /// Whether `name = ...` is an instruction, as in eBPF, and no assignment.
    pub(super) fn starts_instruction(&self, name: &str) -> bool {
        !self.engine.extras.unnamed_forms.is_empty() && self.has(name)
    }

    fn has(&self, name: &str) -> bool {
        self.tables.iter().any(|&table| {
            let mut cursor = Cursor::new(name, 0);
            matches!(self.engine.parse_name(table, &mut cursor, &mut NoHooks), Ok(Some(_)))
                && cursor.rest().is_empty()
        })
    }
}

/// Lets the numbers of an instruction be expressions with symbols.
struct WithSymbols<'h, 'a> {
    registers: &'h Registers,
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
        if !name.is_empty() && self.registers.has(name) {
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
