//! The state of one run, and what a machine may do with it.

use std::rc::Rc;
use std::{fmt, io};

use foldhash::HashMap;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::expression;
use isaforge_core::number::parse_digits;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Error, Errors, Location, SourceMap, Span};

use crate::dialect::Dialect;
use crate::error::{ErrorKind, Result, StatementError};
use crate::expression::ExpressionReader;
use crate::lexical;
use crate::limits::{
    MAX_EXPANSION, MAX_FILL, MAX_NESTED_ERRORS, MAX_RECORDS, MAX_RESERVED, SOURCE_BYTES_PER_RECORD,
};
use crate::macros::{Macro, MacroMode};
use crate::section::{Address, Section, leb128, range_of};
use crate::source::{IncludedFile, Origin, Place, Sources, Text};
use crate::symbols::Symbols;
use crate::value::{SymbolId, Term, Value};

/// The size of a LEB128 number whose value comes later, since no size may change afterwards.
pub(crate) const LATE_LEB128_SIZE: usize = 5;

type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

/// One run of the assembler over one text. `K` is the machine's class of error.
///
/// [`Assembly::run`] does all of it. A machine that writes relocations takes the steps itself:
/// [`Assembly::read`], [`Assembly::resolve`] and [`Assembly::finish`]. The other methods are for
/// the machine to call while it reads a statement.
pub struct Assembly<'a, K = ErrorKind> {
    main_text: &'a str,
    pub(crate) dialect: Dialect<'a>,
    pub(crate) loader: Option<Loader<'a>>,
    pub(crate) sources: Sources<'a>,
    pub(crate) included: Vec<IncludedFile>,
    /// The text that the statement at hand is in.
    pub(crate) origin: Origin<'a>,
    pub(crate) symbols: Symbols,
    pub(crate) macros: HashMap<Box<str>, Rc<Macro>>,
    pub(crate) macro_mode: MacroMode,
    sections: Vec<Section>,
    current_section: usize,
    pub(crate) late_data: Vec<LateData>,
    /// The assignments whose value was not known at once, and which may still turn out to fail.
    pub(crate) late_assignments: Vec<(Term, Place)>,
    /// What [`Assembly::operand`] has read of the instruction at hand.
    pub(crate) operands: Vec<Operand>,
    /// How many instructions have been started.
    pub(crate) instruction_count: usize,
    pub(crate) guesses: Guesses,
    pub(crate) is_revisiting: bool,
    pub(crate) preludes: Vec<Origin<'a>>,
    pub(crate) spent: Spent,
    pub(crate) errors: Vec<Error<K>>,
    warnings: Vec<Diagnostic>,
    is_abandoned: bool,
}

/// How much of each limit has been used.
#[derive(Default)]
pub(crate) struct Spent {
    expansion: u64,
    fill: u64,
    /// Whatever is kept until the end has a place, so counting places counts all of that.
    pub(crate) places: usize,
    pub(crate) max_records: usize,
    nested_errors: usize,
}

/// An expression in an instruction, with its range in the instruction's text.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) term: Term,
}

/// The values that a run found in the end for the operands that it did not know at first.
#[derive(Clone, Debug, Default)]
pub struct Guesses(
    /// By the number of the instruction, and the operand's offset in its text.
    pub(crate) HashMap<(usize, usize), Value>,
);

/// Data whose value was not known when room was made for it.
pub(crate) struct LateData {
    pub(crate) address: Address,
    pub(crate) format: DataFormat,
    pub(crate) term: Term,
    pub(crate) place: Place,
}

#[derive(Clone, Copy)]
pub(crate) enum DataFormat {
    Integer { size: u8 },
    Leb128 { is_signed: bool },
}

/// Data that holds an address, which only a linker can fill in. Its bytes are zero.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DataReference {
    /// Where its bytes start.
    pub address: Address,
    /// How many bytes it has.
    pub size: u8,
    /// What belongs there.
    pub value: Value,
    /// The expression in the text.
    pub place: Place,
}

/// What a run made. The sections are incomplete unless `result` is `Ok`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output<K = ErrorKind> {
    /// The first section, and then those that the machine added.
    pub sections: Vec<Section>,
    /// Every error, in the order of the text.
    pub result: std::result::Result<(), Errors<K>>,
    /// The warnings of `.warning`, and those of the machine.
    pub warnings: Vec<Diagnostic>,
    /// The files that were included. To show a message, add these in order to a
    /// [`SourceMap`] of the main text.
    pub included: Vec<IncludedFile>,
    /// Present if an instruction needed another size once its operands were known, which is also
    /// an error in `result`. Another run with these [guesses](Assembly::guesses) starts from the
    /// right sizes. That moves labels, so it may take a few runs, and need not ever settle.
    pub retry: Option<Guesses>,
}

impl<K> fmt::Debug for Assembly<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly").field("dialect", &self.dialect).finish_non_exhaustive()
    }
}

/// Starting and ending a run.
impl<'a, K: Copy + PartialEq + From<ErrorKind>> Assembly<'a, K> {
    /// Prepares a run over `text`, with one empty section called `.text`. It reads no files.
    pub fn new(text: &'a str, dialect: Dialect<'a>) -> Self {
        let mut sources = Sources::default();
        let origin = sources.add(dialect.join_lines(text).into());
        let max_records = MAX_RECORDS + text.len() / SOURCE_BYTES_PER_RECORD;
        let mut assembly = Self {
            main_text: text,
            dialect,
            loader: None,
            sources,
            included: Vec::new(),
            origin,
            symbols: Symbols::new(!dialect.is_relocatable),
            macros: HashMap::default(),
            macro_mode: MacroMode::default(),
            sections: vec![Section::new(".text")],
            current_section: 0,
            late_data: Vec::new(),
            late_assignments: Vec::new(),
            operands: Vec::new(),
            instruction_count: 0,
            guesses: Guesses::default(),
            is_revisiting: false,
            preludes: Vec::new(),
            spent: Spent { max_records, ..Spent::default() },
            errors: Vec::new(),
            warnings: Vec::new(),
            is_abandoned: false,
        };
        // The included files lie after the text, and every offset must fit in a span.
        if text.len() as u64 + 2 * MAX_EXPANSION > Span::MAX_OFFSET as u64 {
            assembly.fail(ErrorKind::Limit.into(), "the text is longer than 3.75 GiB");
        }
        assembly
    }

    /// Lets `.include` and `.incbin` work: `read` returns the bytes of the file that they name.
    #[must_use]
    pub fn files(mut self, read: impl FnMut(&str) -> io::Result<Vec<u8>> + 'a) -> Self {
        self.loader = Some(Box::new(read));
        self
    }

    /// Has `text` read before the main text, as if that started by including it as the file `name`.
    /// This is the way to predefine macros.
    #[must_use]
    pub fn prelude(mut self, name: &str, text: &str) -> Self {
        let origin = self.add_file(name.to_owned(), text.to_owned());
        self.preludes.push(origin);
        self
    }

    /// Takes the [`Output::retry`] of an earlier run over the same text.
    #[must_use]
    pub fn guesses(mut self, guesses: Guesses) -> Self {
        self.guesses = guesses;
        self
    }

    pub(crate) fn add_file(&mut self, name: String, text: String) -> Origin<'a> {
        self.spent.max_records += text.len() / SOURCE_BYTES_PER_RECORD;
        let joined = self.dialect.join_lines(&text).into_owned();
        self.included.push(IncludedFile { name, text });
        self.sources.add(Text::Shared(joined.into()))
    }

    /// Ends the definitions, fills in the data that depended on later symbols, and returns the data
    /// that needs a relocation. After this, an undefined symbol counts as another object's.
    pub fn resolve(&mut self) -> Vec<DataReference> {
        self.symbols.close();
        let mut references = Vec::new();
        if self.is_abandoned {
            return references;
        }
        for (term, place) in std::mem::take(&mut self.late_assignments) {
            if let Err(error) = self.symbols.value(term) {
                self.report(place, ErrorKind::Symbol.into(), self.symbols.explain(error));
            }
        }
        for data in std::mem::take(&mut self.late_data) {
            match self.fill_in(&data) {
                Ok(reference) => references.extend(reference),
                Err(message) => self.report(data.place, ErrorKind::Symbol.into(), message),
            }
        }
        references
    }

    fn fill_in(&mut self, data: &LateData) -> std::result::Result<Option<DataReference>, String> {
        let &LateData { address, format, term, place } = data;
        if let (DataFormat::Integer { size }, Ok(value)) = (format, self.symbols.value(term))
            && value.number().is_none()
            && self.dialect.is_relocatable
        {
            return Ok(Some(DataReference { address, size, value, place }));
        }
        let number = self.symbols.number(term).map_err(|error| self.symbols.explain(error))?;
        match format {
            DataFormat::Integer { size } => self.patch_integer(address, size, number)?,
            DataFormat::Leb128 { is_signed } => {
                let bytes = leb128(number, is_signed, LATE_LEB128_SIZE);
                if bytes.len() > LATE_LEB128_SIZE {
                    return Err("a value that comes later must fit in 35 bits".into());
                }
                self.patch(address, &bytes);
            }
        }
        Ok(None)
    }

    /// Ends the run, and returns what it made.
    pub fn finish(self) -> Output<K> {
        let mut texts = SourceMap::of("", self.main_text);
        for file in &self.included {
            texts.add(&*file.name, &*file.text);
        }
        let result = Errors::check_sources(&texts, self.errors);
        let Self { sections, warnings, included, .. } = self;
        Output { sections, result, warnings, included, retry: None }
    }
}

/// Reading the parts of a statement.
impl<'a, K: Copy + PartialEq + From<ErrorKind>> Assembly<'a, K> {
    /// Returns the dialect, which tells where a statement ends.
    #[inline]
    pub fn dialect(&self) -> Dialect<'a> {
        self.dialect
    }

    /// Returns the symbols.
    #[inline]
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// Returns the symbols, to define some.
    #[inline]
    pub fn symbols_mut(&mut self) -> &mut Symbols {
        &mut self.symbols
    }

    /// Returns whether the name of a macro comes next.
    #[inline]
    pub fn is_macro(&self, cursor: &Cursor<'_>) -> bool {
        !self.macros.is_empty() && self.macros.contains_key(lexical::peek_name(cursor))
    }

    /// Reads an expression, whose value may come later. With `stop_at_bar`, a `|` outside
    /// parentheses ends it, for operands such as `|x|`.
    ///
    /// # Errors
    /// If no expression comes next.
    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<Term> {
        let here = self.here();
        let max_records = self.spent.max_records;
        let mut reader = ExpressionReader { symbols: &mut self.symbols, here, max_records };
        expression::read(&mut reader, cursor, stop_at_bar, 0)
    }

    /// Reads an expression in an instruction, and returns its value if that is known or
    /// [guessed](Assembly::guesses). The value is a plain number, in [`Value::constant`].
    ///
    /// If it is not, emit the instruction with any value that fits. [`Assembly::run`] has the
    /// machine read the instruction again at the end. This method then returns the value, and
    /// [`Assembly::emit`] replaces the earlier bytes, which must be as many.
    ///
    /// # Errors
    /// If no expression comes next.
    pub fn operand(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Value>> {
        let start = cursor.position();
        // A variable may have been assigned again since, so a second reading takes the first's term.
        let earlier = self.operands.iter().find(|operand| operand.start == start);
        let term = match earlier.filter(|_| self.is_revisiting) {
            Some(operand) => {
                cursor.advance(operand.end - start);
                operand.term
            }
            None => {
                let term = self.expression(cursor, false)?;
                self.operands.push(Operand { start, end: cursor.position(), term });
                term
            }
        };
        let known = self.symbols.value(term).ok().filter(|value| value.number().is_some());
        Ok(known.or_else(|| self.guesses.0.get(&(self.instruction_count, start)).copied()))
    }

    /// Forgets the [operands](Assembly::operand) of the instruction so far. A machine that tries one
    /// form after another calls this before each, since what a refused form took for a symbol may
    /// be a register.
    #[inline]
    pub fn restart_operands(&mut self) {
        if !self.is_revisiting {
            self.operands.clear();
        }
    }

    /// Reads an expression whose value must be known by now.
    ///
    /// # Errors
    /// If no expression comes next, or it is no plain number yet.
    pub fn constant(&mut self, cursor: &mut Cursor<'_>) -> Result<i64, K> {
        let start = cursor.position();
        let term = self.expression(cursor, false)?;
        self.symbols.number(term).map_err(|error| {
            StatementError::new(ErrorKind::Symbol, cursor.since(start), self.symbols.explain(error))
        })
    }

    /// Reads a [constant](Assembly::constant) from `min` to `max`.
    ///
    /// # Errors
    /// If there is no constant, or it is out of that range.
    pub fn bounded(&mut self, cursor: &mut Cursor<'_>, min: i64, max: i64) -> Result<i64, K> {
        let start = cursor.position();
        let value = self.constant(cursor)?;
        if !(min..=max).contains(&value) {
            return Err(cursor.fault_since(start, Reason::Range(min, max)).into());
        }
        Ok(value)
    }

    /// Reads an alignment in bytes. Zero means 1.
    ///
    /// # Errors
    /// Unless it is a power of two up to 2³¹.
    pub fn alignment(&mut self, cursor: &mut Cursor<'_>) -> Result<u64, K> {
        let start = cursor.position();
        let align = self.bounded(cursor, 0, 1 << 31)?.max(1) as u64;
        if !align.is_power_of_two() {
            let reason = Reason::Plain("an alignment is a power of two");
            return Err(cursor.fault_since(start, reason).into());
        }
        Ok(align)
    }

    /// Has `item` read each item of a list with commas, which may be empty.
    ///
    /// # Errors
    /// With the first error of `item`.
    pub fn list<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'t>) -> Result<(), K>,
    ) -> Result<(), K> {
        let mut has_more = !self.dialect.at_end(cursor);
        while has_more {
            let start = cursor.position();
            item(self, cursor)?;
            self.check_records(start)?;
            has_more = cursor.eat(b',');
        }
        Ok(())
    }

    /// Defines the label `name` here. A name of digits is a numbered label, which may come again.
    ///
    /// # Errors
    /// If the name is already defined.
    pub fn define_label(&mut self, name: &str, span: Span) -> Result<SymbolId, K> {
        let symbol = match parse_digits(name.as_bytes(), 10) {
            Ok(number) => self.symbols.pass_numbered(number),
            Err(_) => self.symbols.intern(name),
        };
        if !self.symbols.define_label(symbol, self.here()) {
            return Err(defined_twice(name, span));
        }
        Ok(symbol)
    }
}

/// Writing bytes.
impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Returns the address of the next byte, which `.` stands for.
    #[inline]
    pub fn here(&self) -> Address {
        let section = self.current_section;
        Address { section, offset: self.sections[section].size() }
    }

    /// Returns the sections so far.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Returns the section that is being written to.
    #[inline]
    pub fn section_mut(&mut self) -> &mut Section {
        &mut self.sections[self.current_section]
    }

    /// Adds a section, and returns its index.
    pub fn add_section(&mut self, section: Section) -> usize {
        self.sections.push(section);
        self.sections.len() - 1
    }

    /// Writes to the section with this index from now on, and returns that of the one before.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn switch_to(&mut self, section: usize) -> usize {
        assert!(section < self.sections.len(), "there is no section {section}");
        std::mem::replace(&mut self.current_section, section)
    }

    /// Appends `bytes`, which the text at `span` stands for.
    ///
    /// # Errors
    /// If the section holds only zeros, and these are not.
    #[inline]
    pub fn emit(&mut self, bytes: &[u8], span: Span) -> Result<(), K> {
        let section = self.section_mut();
        if !section.only_zeros {
            section.bytes.extend_from_slice(bytes);
            return Ok(());
        }
        self.fill(bytes, 1, span)
    }

    /// Appends `size` zeros that will be [patched](Assembly::patch), and returns their address.
    ///
    /// # Errors
    /// If the section holds only zeros.
    pub fn reserve(&mut self, size: usize, span: Span) -> Result<Address, K> {
        self.require_bytes(span)?;
        let address = self.here();
        let bytes = &mut self.section_mut().bytes;
        bytes.resize(bytes.len() + size, 0);
        Ok(address)
    }

    /// Appends `pattern` `count` times.
    ///
    /// # Errors
    /// Past [`MAX_FILL`], or if the section holds only zeros and the pattern has others.
    pub fn fill(&mut self, pattern: &[u8], count: u64, span: Span) -> Result<(), K> {
        let size = count.saturating_mul(pattern.len() as u64);
        let section = self.section_mut();
        if section.only_zeros && pattern.iter().all(|&byte| byte == 0) {
            if size > MAX_RESERVED - section.unstored {
                let message = "the section is larger than any memory";
                return Err(StatementError::new(ErrorKind::Limit, span, message));
            }
            section.unstored += size;
            return Ok(());
        }
        self.require_bytes(span)?;
        self.spend_fill(size, span)?;
        let bytes = &mut self.section_mut().bytes;
        bytes.reserve(size as usize);
        bytes.extend(pattern.iter().cycle().take(size as usize));
        Ok(())
    }

    /// Pads the section to a multiple of `align`, with its own [padding](Section::padding).
    ///
    /// # Errors
    /// Past [`MAX_FILL`].
    pub fn align(&mut self, align: u64, span: Span) -> Result<(), K> {
        let section = self.section_mut();
        section.align = section.align.max(align);
        let gap = section.size().wrapping_neg() % align.max(1);
        let padding = section.padding.clone();
        // Zeros come first, so that the instructions that follow them are aligned.
        let whole = gap.checked_div(padding.len() as u64).unwrap_or(0);
        self.fill(&[0], gap - whole * padding.len() as u64, span)?;
        self.fill(&padding, whole, span)
    }

    /// Overwrites bytes that were emitted earlier.
    ///
    /// # Panics
    /// If the section does not store those bytes.
    pub fn patch(&mut self, address: Address, bytes: &[u8]) {
        let stored = &mut self.sections[address.section].bytes;
        stored[address.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Overwrites `size` bytes, from 1 to 8, with `number` in the dialect's byte order.
    ///
    /// # Errors
    /// With a message, if the number fits neither as a signed nor as an unsigned one.
    ///
    /// # Panics
    /// If the section does not store those bytes.
    pub fn patch_integer(
        &mut self,
        address: Address,
        size: u8,
        number: i64,
    ) -> std::result::Result<(), String> {
        let (min, max) = range_of(size);
        if !(min..=max).contains(&number) {
            return Err(format!("the value, {number}, is out of range: {min} to {max} fit"));
        }
        self.patch(address, &self.dialect.encode(number as u128, size)[..size.into()]);
        Ok(())
    }

    fn require_bytes(&self, span: Span) -> Result<(), K> {
        let section = &self.sections[self.current_section];
        if !section.only_zeros {
            return Ok(());
        }
        let message = format!("`{}` can hold only zeros", section.name.escape_debug());
        Err(StatementError::new(ErrorKind::Directive, span, message))
    }
}

/// Errors, warnings and limits.
impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Returns the place of `span`, a part of the statement at hand, to report an error there later.
    /// Each place counts towards [`MAX_RECORDS`], so take one for whatever you keep until the end.
    #[inline]
    pub fn place(&mut self, span: Span) -> Place {
        self.spent.places += 1;
        self.origin.place(span)
    }

    /// Returns the range of `place` among all the files. In a macro, that is its whole line.
    pub fn span(&self, place: Place) -> Span {
        self.sources.span_of(place)
    }

    /// Returns the outermost statement that expanded or included `place`, if one did.
    pub fn outermost_call(&self, place: Place) -> Option<Span> {
        self.sources.outermost_call(place).map(|call| self.span(call))
    }

    /// Records an error at `place`.
    pub fn report(&mut self, place: Place, kind: K, message: impl Into<String>) {
        self.report_error(place, Error::new(kind, Diagnostic::error(Location::Whole, message)));
    }

    /// Records `error`, with its help, as if it had been found at `place`.
    pub fn report_error(&mut self, place: Place, error: Error<K>) {
        if place.is_nested() {
            self.spent.nested_errors += 1;
            self.is_abandoned |= self.spent.nested_errors >= MAX_NESTED_ERRORS;
            if self.spent.nested_errors > MAX_NESTED_ERRORS {
                return;
            }
        }
        self.is_abandoned |= error.kind() == ErrorKind::Limit.into();
        let diagnostic = self.sources.locate(place, error.diagnostic().clone());
        self.errors.push(Error::new(error.kind(), diagnostic));
    }

    /// Records an error in the statement at hand, so that the reading can go on.
    #[cold]
    pub(crate) fn report_here(&mut self, error: StatementError<K>) {
        let error = error.describe(&self.origin.text);
        let span = error.span().unwrap_or_default();
        let mut diagnostic = error.diagnostic().clone();
        if self.origin.is_expansion()
            && let Some((before, after)) = self.origin.text.split_at_checked(span.start())
        {
            let before = before.rsplit('\n').next().unwrap_or_default();
            let line = [before, after.lines().next().unwrap_or_default()].concat();
            let shown = excerpt(line.trim().replace('\t', " "));
            diagnostic.help.get_or_insert(format!("the line expands to `{shown}`"));
        }
        let place = self.origin.place(span);
        self.report_error(place, Error::new(error.kind(), diagnostic));
    }

    /// Records an error of the text as a whole, and [abandons](Assembly::abandon) the run.
    pub fn fail(&mut self, kind: K, message: impl Into<String>) {
        self.errors.push(Error::new(kind, Diagnostic::error(Location::Whole, message)));
        self.abandon();
    }

    /// Records a warning at `span`, a part of the statement at hand.
    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        let place = self.origin.place(span);
        if !place.is_nested() || self.warnings.len() < MAX_NESTED_ERRORS {
            self.warnings.push(self.sources.locate(place, Diagnostic::warning(span, message)));
        }
    }

    /// Stops the reading after the statement at hand. Call it with an error that would cause many
    /// more, and return or report that error.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    /// Returns whether an error stopped the reading early, so that undefined symbols are no news.
    #[inline]
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }

    /// Returns whether any error has been recorded.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Counts `size` more bytes of text against the limit on expansions.
    pub(crate) fn spend_expansion(&mut self, size: u64, span: Span) -> Result<(), K> {
        self.spent.expansion = self.spent.expansion.saturating_add(size);
        if self.spent.expansion <= MAX_EXPANSION {
            return Ok(());
        }
        let message = format!(
            "macros, repetitions and included files make more than {} MiB of text",
            MAX_EXPANSION >> 20
        );
        Err(StatementError::new(ErrorKind::Limit, span, message))
    }

    /// Counts `size` more bytes against the limit on fills.
    pub(crate) fn spend_fill(&mut self, size: u64, span: Span) -> Result<(), K> {
        self.spent.fill = self.spent.fill.saturating_add(size);
        if self.spent.fill <= MAX_FILL {
            return Ok(());
        }
        let message =
            format!("fills, alignments and repeated data make more than {} MiB", MAX_FILL >> 20);
        Err(StatementError::new(ErrorKind::Limit, span, message))
    }

    /// Fails at the offset `at` if the run keeps too much until its end.
    #[inline]
    pub(crate) fn check_records(&self, at: usize) -> Result<(), K> {
        let records = self.symbols.record_count() + self.spent.places + self.sources.calls.len();
        if records <= self.spent.max_records {
            return Ok(());
        }
        let message =
            format!("the text makes more than {MAX_RECORDS} symbols and references to symbols");
        Err(StatementError::new(ErrorKind::Limit, Span::new(at, at + 1), message))
    }
}

pub(crate) fn defined_twice<K: From<ErrorKind>>(name: &str, span: Span) -> StatementError<K> {
    let message = format!("`{}` is already defined", name.escape_debug());
    StatementError::new(ErrorKind::Symbol, span, message)
}
