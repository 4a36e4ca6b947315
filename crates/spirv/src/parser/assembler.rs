//! Assembles text to words, one instruction at a time.
//!
//! A [`Pass`] runs once over the text, and numbers each id when it first meets its name, as `spirv-as`
//! does. After an error it goes on at the next instruction, so one run finds every error.

use foldhash::{HashMap, HashSet};
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location, Span};

use super::header::Preamble;
use super::ids::{BYTES_PER_ID, Ids};
use super::lexer::{self, Kind, Lexer, Token};
use crate::analysis::check;
use crate::binary::{Import, MAX_WORD_COUNT, first_word, opcode_of, register, word_count_of};
use crate::grammar::{self, Descriptor, InstructionSet};
use crate::id_map::IdMap;
use crate::{Error, ErrorKind, Errors, Header, Module, Section, Version};

/// Assembles the text of `spirv-as`, and lossless listings.
///
/// ```
/// use isaforge_spirv::{Id, Assembler};
/// let module = Assembler::new().preserve_numeric_ids(true).parse("%7 = OpTypeVoid")?;
/// assert!(module.definition(Id(7)).is_some());
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    pub(super) version: Option<Version>,
    pub(super) preserve_numeric_ids: bool,
    pub(super) sets: Vec<&'static InstructionSet>,
}

impl Assembler {
    /// With the defaults of `spirv-as`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the module's version, and refuses opcodes that it lacks. Without one, the version is
    /// that of a leading `; Version:` comment, or else the latest.
    #[must_use]
    pub fn version(mut self, version: impl Into<Option<Version>>) -> Self {
        self.version = version.into();
        self
    }

    /// Gives `%7` the number 7. Other names fill the gaps.
    #[must_use]
    pub fn preserve_numeric_ids(mut self, preserve: bool) -> Self {
        self.preserve_numeric_ids = preserve;
        self
    }

    /// Knows the instructions of an extended set of your own by name.
    #[must_use]
    pub fn with_set(mut self, set: &'static InstructionSet) -> Self {
        register(&mut self.sets, set);
        self
    }

    /// The module that `text` spells. Its strings need not be UTF-8.
    ///
    /// # Errors
    /// With every fault in the text.
    pub fn parse(&self, text: impl AsRef<[u8]>) -> Result<Module, Errors> {
        self.module(text.as_ref(), false).map(|(module, _)| module)
    }

    /// The binary that `text` spells. Unlike a module, it may have any word counts that
    /// `!integer` gives it.
    ///
    /// # Errors
    /// With every fault in the text.
    pub fn assemble(&self, text: impl AsRef<[u8]>) -> Result<Vec<u8>, Errors> {
        let Assembly { header, words, .. } = self.run(text.as_ref(), false)?;
        Ok(header.byte_order.encode(&[&header.to_words(), &words]))
    }

    /// Assembles `text` and runs [`Module::check`], whose errors then point into the text.
    ///
    /// # Errors
    /// With every fault in the text, or else with every fault in its module.
    pub fn check(&self, text: impl AsRef<[u8]>) -> Result<(), Errors> {
        let text = text.as_ref();
        let (module, spans) = self.module(text, true)?;
        locate(text, check::faults(&module, Some(check::Source { text, spans: &spans })))
    }

    pub(super) fn module(
        &self,
        text: &[u8],
        with_spans: bool,
    ) -> Result<(Module, Vec<Span>), Errors> {
        let Assembly { header, words, spans } = self.run(text, with_spans)?;
        let place = |word| spans.get(word).copied().map_or(Location::Whole, Location::Text);
        match Module::frame(header, words, &place) {
            Ok(mut module) => {
                self.sets.iter().for_each(|set| module.register(set));
                Ok((module, spans))
            }
            // Only a second run, which keeps the spans, can say where the words go wrong.
            Err(_) if !with_spans => self.module(text, true),
            Err(error) => locate(text, vec![error]).map(|()| Default::default()),
        }
    }

    fn run(&self, text: &[u8], with_spans: bool) -> Result<Assembly, Errors> {
        if u32::try_from(text.len()).is_err() {
            return Err(ErrorKind::TooLarge
                .at(Location::Whole, "a text holds less than 4 GiB")
                .into());
        }
        let mut errors = Vec::new();
        if text.is_empty() {
            errors.push(
                ErrorKind::Syntax
                    .at(Location::Whole, "the input is empty: expected SPIR-V assembly text"),
            );
        } else if Module::is_binary(text) {
            errors.push(
                ErrorKind::Syntax.at(Location::Whole, "this is a SPIR-V binary, not assembly text"),
            );
        }
        let Preamble { mut header, is_lossless, is_bound_exact } =
            Preamble::read(text, &mut errors);
        locate(text, errors)?;

        let preserves_numbers = self.preserve_numeric_ids || is_lossless;
        let run_with = |mut ids: Ids| {
            // A bound near the limit would leave no room for new names.
            if is_lossless && header.bound < 1 << 30 {
                ids.start_after(header.bound.saturating_sub(1));
            }
            let mut pass = Pass::new(self, text.len(), ids).with_text(self, text);
            (pass.is_lossless, pass.has_crlf) = (is_lossless, lexer::has_crlf(text));
            pass.spans = with_spans.then(Vec::new);
            pass.run();
            pass
        };
        // Few texts have a comment that keeps ids, so it is cheaper to start again than to search.
        let fresh_pass = (!preserves_numbers).then(|| run_with(Ids::new(text.len())));
        let pass = match fresh_pass {
            Some(pass) if !pass.lexer.has_met_kept_ids => pass,
            _ => run_with(Ids::with_reserved(text, preserves_numbers)),
        };
        locate(text, pass.errors)?;
        header.version = self.version.unwrap_or(header.version);
        if !is_bound_exact {
            header.bound = header.bound.max(pass.ids.bound());
        }
        Ok(Assembly { header, words: pass.words, spans: pass.spans.unwrap_or_default() })
    }
}

/// About the fewest bytes of text that a listing has for each word.
const BYTES_PER_WORD: usize = 8;

/// What a text spells.
struct Assembly {
    header: Header,
    words: Vec<u32>,
    /// Where each word came from, if that was asked for.
    spans: Vec<Span>,
}

/// Fails with `errors`, if there are any, at their lines and columns.
fn locate(text: &[u8], errors: Vec<Error>) -> Result<(), Errors> {
    if errors.is_empty() {
        Ok(())
    } else {
        Errors::check_text(&String::from_utf8_lossy(text), errors)
    }
}

/// Says that the instruction is given up. Its error has been reported, or follows from another.
pub(super) struct Skip;

/// After this many errors, the rest come without the search for a similar name.
const MAX_SUGGESTIONS: usize = 100;

/// One run over a text.
pub(super) struct Pass<'a> {
    pub(super) options: &'a Assembler,
    pub(super) lexer: Lexer<'a>,
    pub(super) ids: Ids,
    pub(super) words: Vec<u32>,
    /// Where each word came from.
    spans: Option<Vec<Span>>,
    /// One more than the start, in `words`, of the first instruction that defines each id.
    pub(super) definitions: IdMap<u32>,
    pub(super) imports: HashMap<u32, Import>,
    /// The results of instructions that had errors.
    pub(super) failed: HashSet<u32>,
    pub(super) errors: Vec<Error>,
    is_lossless: bool,
    /// Whether lines end in CRLF, so that those within strings do too.
    pub(super) has_crlf: bool,
}

impl<'a> Pass<'a> {
    /// Makes room for a text of `length` bytes, which [`Pass::with_text`] then gives.
    pub(super) fn new(options: &'a Assembler, length: usize, ids: Ids) -> Self {
        Self {
            options,
            lexer: Lexer::new(b""),
            ids,
            words: Vec::with_capacity(length / BYTES_PER_WORD),
            spans: None,
            definitions: IdMap::new(length / BYTES_PER_ID),
            imports: HashMap::default(),
            failed: HashSet::default(),
            errors: Vec::new(),
            is_lossless: false,
            has_crlf: false,
        }
    }

    /// The same pass, going on with another text.
    pub(super) fn with_text<'b>(self, options: &'b Assembler, text: &'b [u8]) -> Pass<'b> {
        // `..self` cannot change the lifetime.
        Pass {
            options,
            lexer: Lexer::new(text),
            ids: self.ids,
            words: self.words,
            spans: self.spans,
            definitions: self.definitions,
            imports: self.imports,
            failed: self.failed,
            errors: self.errors,
            is_lossless: self.is_lossless,
            has_crlf: self.has_crlf,
        }
    }

    pub(super) fn run(&mut self) {
        while !self.lexer.is_at_end() {
            if self.spans.is_none() {
                self.plain_lines();
            }
            self.instruction();
        }
    }

    #[cold]
    pub(super) fn fail(&mut self, kind: ErrorKind, span: Span, message: String) -> Skip {
        self.errors.push(kind.at(span, message));
        Skip
    }

    #[cold]
    pub(super) fn unexpected(&mut self, kind: ErrorKind, token: Token<'_>, expected: &str) -> Skip {
        let found = match token.text {
            [] => "the end of the text".to_owned(),
            text => format!("`{}`", excerpt(text)),
        };
        self.fail(kind, token.span(), format!("expected {expected}, found {found}"))
    }

    /// Reports that `name`, within `token`, is no `what`, and offers the nearest of `names`.
    #[cold]
    pub(super) fn unknown<'n>(
        &mut self,
        kind: ErrorKind,
        (token, name): (Token<'_>, &[u8]),
        what: &str,
        names: impl Iterator<Item = &'n str>,
    ) -> Skip {
        let name = excerpt(name);
        let diagnostic = Diagnostic::error(token.span(), format!("unknown {what} `{name}`"));
        let names = names.take_while(|_| self.errors.len() < MAX_SUGGESTIONS);
        let error = Error::new(kind, diagnostic.with_nearest(&name, names));
        self.errors.push(error);
        Skip
    }

    /// Notes that the words since the last call come from `token`.
    #[inline]
    pub(super) fn mark(&mut self, token: Token<'_>) {
        if let Some(spans) = &mut self.spans {
            spans.resize(self.words.len(), token.span());
        }
    }

    pub(super) fn definition(&self, id: u32) -> Option<&[u32]> {
        let words = &self.words[self.definitions.get(id).checked_sub(1)? as usize..];
        words.get(..word_count_of(words[0]))
    }

    #[inline]
    fn instruction(&mut self) {
        let start = self.words.len();
        let (result, name) = self.lexer.start_instruction();
        if self.encode(result, name).is_err() {
            self.words.truncate(start);
            self.failed.extend(result.and_then(|result| self.ids.get(result)));
            while self.lexer.operand().is_some() {}
        }
    }

    #[inline]
    fn encode(&mut self, result: Option<Token<'a>>, name: Token<'a>) -> Result<(), Skip> {
        let start = self.words.len();
        let Some(info) = grammar::core().named(name.text) else {
            return self.encode_raw(result, name);
        };
        match (result, info.result_word) {
            (None, 1..) => {
                return Err(self.fail(
                    ErrorKind::Syntax,
                    name.span(),
                    format!("{0} has a result: write `%name = {0}`", info.name()),
                ));
            }
            (Some(result), 0) => {
                return Err(self.fail(
                    ErrorKind::Syntax,
                    result.span(),
                    format!("{} has no result", info.name()),
                ));
            }
            _ => {}
        }
        if let Some(target) = self.options.version
            && let Some(first) = later_version(info, target)
        {
            let message =
                format!("{} needs SPIR-V {first}, and the target has {target}", info.name());
            return Err(self.fail(ErrorKind::Undeclared, name.span(), message));
        }
        self.words.push(info.opcode());
        self.mark(name);
        self.operands(info, start, name, result.unwrap_or_default())?;
        let count = self.words.len() - start;
        if count > MAX_WORD_COUNT {
            let message =
                format!("{} has {count} words, and the limit is {MAX_WORD_COUNT}", info.name());
            return Err(self.fail(ErrorKind::TooLarge, name.span(), message));
        }
        self.words[start] = first_word(info.opcode(), count);
        match (self.define(info, start), result) {
            (Some(first), Some(result)) if !self.is_lossless && clash(first, info) => Err(self
                .fail(
                    ErrorKind::BadId,
                    result.span(),
                    format!("`{}` is defined twice", excerpt(result.text)),
                )),
            _ => Ok(()),
        }
    }

    /// Records the result of the last instruction. Returns what defined it before, if anything did.
    #[inline]
    fn define(&mut self, info: &Descriptor, start: usize) -> Option<&'static Descriptor> {
        let words = &self.words[start..];
        if let Some((id, import)) = Import::read(words, start, &self.options.sets) {
            self.imports.entry(id).or_insert(import);
        }
        match self.definitions.slot(info.result_in(words)?) {
            slot @ 0 => *slot = start as u32 + 1,
            &mut first => {
                return grammar::core_instruction(opcode_of(self.words[first as usize - 1]));
            }
        }
        None
    }

    /// An instruction that starts with `!integer` or `OpUnknown`.
    fn encode_raw(&mut self, result: Option<Token<'a>>, name: Token<'a>) -> Result<(), Skip> {
        let start = self.words.len();
        let is_unknown = name.text == b"OpUnknown";
        if !is_unknown && name.kind == Kind::Opcode {
            let names = grammar::core().instructions().iter().map(Descriptor::name);
            return Err(self.unknown(
                ErrorKind::UnknownOpcode,
                (name, name.text),
                "instruction",
                names,
            ));
        } else if !is_unknown && name.after(b'!').is_none() {
            let expected = if result.is_some() {
                "an opcode"
            } else {
                "the next instruction (`Op...` or `%name = Op...`)"
            };
            return Err(self.unexpected(ErrorKind::Syntax, name, expected));
        } else if let Some(result) = result {
            let message = "raw words take their result as an operand, not before a `=`".to_owned();
            return Err(self.fail(ErrorKind::Syntax, result.span(), message));
        } else if is_unknown {
            self.unknown_opcode(name)?;
        } else {
            self.raw_word(name)?;
            self.raw_words()?;
        }
        let is_framed = word_count_of(self.words[start]) == self.words.len() - start;
        if let Some(info) =
            grammar::core_instruction(opcode_of(self.words[start])).filter(|_| is_framed)
        {
            self.define(info, start);
        }
        Ok(())
    }

    /// `OpUnknown(opcode, word count)` and its operands.
    fn unknown_opcode(&mut self, name: Token<'a>) -> Result<(), Skip> {
        let mut numbers = Vec::new();
        for expected in ["(", "an opcode", ",", "a word count", ")"] {
            let token = self.lexer.next();
            let is_found = match expected.as_bytes() {
                [mark] => token.text == [*mark],
                _ => crate::NumberType::Unsigned(16).parse(token.text, &mut numbers).is_ok(),
            };
            if !is_found {
                return Err(self.unexpected(
                    ErrorKind::Syntax,
                    token,
                    &format!("{expected} as in `OpUnknown(17, 2)`"),
                ));
            }
        }
        let (opcode, count) = (numbers[0], numbers[1] as usize);
        let start = self.words.len();
        self.words.push(first_word(opcode, count));
        self.mark(name);
        // `spirv-as` counts operands, though a string has many words.
        for _ in 1..count {
            let Some(token) = self.lexer.operand() else { break };
            self.raw_word(token)?;
        }
        match self.words.len() - start {
            found if found < count || count == 0 => {
                let message =
                    format!("OpUnknown states {count} words, and has {found} with its opcode");
                Err(self.fail(ErrorKind::BadOperand, name.span(), message))
            }
            _ => Ok(()),
        }
    }
}

/// The version that an instruction needs, if that is later than `target`. An extension may bring an
/// opcode to any version, so only the core's own count.
#[inline]
pub(super) fn later_version(info: &Descriptor, target: Version) -> Option<Version> {
    let needs = info.requirements();
    let is_core = needs.extensions().is_empty() && needs.capabilities.is_empty();
    needs.version().filter(|&first| is_core && first > target)
}

/// Whether one id for both would leave the meaning of later literals or sets in doubt. Those
/// are what `spirv-as` refuses; [`Module::check`] finds the rest.
fn clash(first: &Descriptor, second: &Descriptor) -> bool {
    let is_type =
        |info: &Descriptor| info.section() == Some(Section::Declarations) && info.heading.is_some();
    let is_import = |info: &Descriptor| info.section() == Some(Section::Imports);
    [Descriptor::has_result_type, is_type, is_import].iter().any(|test| test(first) && test(second))
}
