//! The state of one run, with its start and its end.
//!
//! What a machine may do with it in between is in the modules below, a job each.

mod budget;
mod errors;
mod late_data;
mod operands;
mod sections;

use std::rc::Rc;
use std::{fmt, io};

use foldhash::HashMap;
use isaforge_core::{Diagnostic, Error, Errors, SourceMap, Span};

use self::budget::Spent;
pub use self::late_data::DataReference;
pub(crate) use self::late_data::{DataFormat, LATE_LEB128_SIZE, LateData};
pub use self::operands::Guesses;
pub(crate) use self::operands::{Operand, OperandId, defined_twice};
use crate::dialect::Dialect;
use crate::error::ErrorKind;
use crate::limits::{MAX_EXPANSION, MAX_RECORDS, SOURCE_BYTES_PER_RECORD};
use crate::macros::{Macro, MacroMode};
use crate::section::Section;
use crate::source::{IncludedFile, Origin, Place, Sources, Text};
use crate::symbols::Symbols;
use crate::value::Term;

/// Returns the bytes of the file that `.include` or `.incbin` names.
pub(crate) type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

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

/// What a run made. The sections are incomplete unless `result` is `Ok`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output<K = ErrorKind> {
    /// The first section, and then those that the machine added.
    pub sections: Vec<Section>,
    /// Every error, in the order of the text.
    pub result: Result<(), Errors<K>>,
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
            spent: Spent::new(max_records),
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
