//! The assembler of whole files, in LLVM's syntax.
//!
//! One pass reads the statements and appends their bytes to sections. No instruction changes its
//! size later, so a label's offset is final at once. What depends on a later symbol waits as a
//! fixup, which `finish` fills in or turns into a relocation.

mod amd;
mod conditions;
mod data;
mod evaluate;
mod finish;
mod lexical;
mod macros;
mod place;
mod sections;
mod statement;
mod symbols;

use std::borrow::Cow;
use std::rc::Rc;
use std::{fmt, io};

use foldhash::HashMap;
use isaforge_core::bits::cursor::Cursor;
use isaforge_core::{Diagnostic, Location, SourceMap};

use crate::object::{Spot, TargetId};
use crate::syntax::Syntax;
use crate::{CodeObject, Error, ErrorKind, Errors, Instruction, Target, WaveSize};
use place::Origin;

/// How deep macros, repetitions and included files may nest.
pub const MAX_NESTING: usize = 300;

/// How many bytes of text all macros, repetitions and included files together may add.
pub const MAX_EXPANSION: u64 = 128 << 20;

/// How many bytes `.fill`, `.zero`, alignment and their like together may add.
pub const MAX_FILL: u64 = 256 << 20;

type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

/// Assembles what clang and `llc` write, and kernels written by hand.
///
/// ```
/// use isaforge_amdgpu::{Assembler, Target};
/// let text = ".rept 2\n s_nop 0\n.endr\nagain: s_branch again";
/// let object = Assembler::new().target(Target::GFX900).parse(text)?;
/// assert_eq!(object.section(".text").unwrap()[8..], [0xff, 0xff, 0x82, 0xbf]);
/// # Ok::<(), isaforge_amdgpu::Errors>(())
/// ```
#[derive(Default)]
pub struct Assembler<'a> {
    target: Option<Target>,
    wave_size: Option<WaveSize>,
    legacy: bool,
    loader: Option<Loader<'a>>,
    /// The name and the text of each file that the last run included.
    included: Vec<(String, Rc<str>)>,
    warnings: Vec<Diagnostic>,
}

impl fmt::Debug for Assembler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembler").field("target", &self.target).finish_non_exhaustive()
    }
}

impl<'a> Assembler<'a> {
    /// An assembler that takes its target from `.amdgcn_target`, and reads no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the processor. An `.amdgcn_target` that names another is an error.
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Sets the wave size. Without it, a text whose kernels all have `.amdhsa_wavefront_size32 0`
    /// is for waves of 64, and any other for the target's own size.
    #[must_use]
    pub fn wave_size(mut self, size: WaveSize) -> Self {
        self.wave_size = Some(size);
        self
    }

    /// Also takes the spellings of 2015 that LLVM has since dropped.
    #[must_use]
    pub fn legacy(mut self, legacy: bool) -> Self {
        self.legacy = legacy;
        self
    }

    /// Lets `.include` and `.incbin` work: `read` gives the bytes of the file that they name.
    #[must_use]
    pub fn files(mut self, read: impl FnMut(&str) -> io::Result<Vec<u8>> + 'a) -> Self {
        self.loader = Some(Box::new(read));
        self
    }

    /// Makes a relocatable object of `text`.
    ///
    /// # Errors
    /// With every line that is wrong.
    pub fn parse(&mut self, text: &str) -> Result<CodeObject<'static>, Errors> {
        let (object, _, outcome) = self.run(text, Product::Object);
        outcome.map(|()| object)
    }

    /// The ELF file of that object.
    ///
    /// # Errors
    /// With every line that is wrong.
    pub fn assemble(&mut self, text: &str) -> Result<Vec<u8>, Errors> {
        self.parse(text).map(|object| object.encode())
    }

    /// The bare bytes of the section `.text`.
    ///
    /// # Errors
    /// With every line that is wrong, or whose bytes only a linker could fill in.
    pub fn assemble_raw(&mut self, text: &str) -> Result<Vec<u8>, Errors> {
        let (mut object, _, outcome) = self.run(text, Product::Code);
        outcome.map(|()| object.sections.swap_remove(0).data.into_owned())
    }

    /// The instructions of `text`, after its macros are expanded, and what is wrong with the rest.
    /// What a linker would fill in is zero.
    pub fn instructions(&mut self, text: &str) -> (Vec<Instruction>, Result<(), Errors>) {
        let (object, traced, outcome) = self.run(text, Product::Instructions);
        let patched = |(spot, parsed): (Spot, Instruction)| {
            let bytes =
                object.bytes(spot, parsed.size() as u64).filter(|it| **it != parsed.encode()[..]);
            bytes.and_then(|it| Instruction::decode(parsed.target(), it).ok()).unwrap_or(parsed)
        };
        (traced.into_iter().map(patched).collect(), outcome)
    }

    /// What the last run took, but not as written.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The texts that the errors and warnings of the last run point into: its own `text`, which is
    /// called `name`, and the files that it included.
    pub fn sources<'s>(&'s self, name: &str, text: &'s str) -> SourceMap<'s> {
        let mut sources = SourceMap::of(name, text);
        self.included.iter().for_each(|(name, text)| _ = sources.add(name, Cow::Borrowed(&**text)));
        sources
    }

    fn run(
        &mut self,
        text: &str,
        product: Product,
    ) -> (CodeObject<'static>, Vec<(Spot, Instruction)>, Result<(), Errors>) {
        (self.included, self.warnings) = (Vec::new(), Vec::new());
        let mut session = Session::new(self, text, product);
        session.read_all();
        let object = session.finish();
        let Session { errors, traced, .. } = session;
        (object, traced, Errors::check_sources(&self.sources("", text), errors))
    }
}

impl CodeObject<'static> {
    /// Assembles a text that has an `.amdgcn_target`. [`Assembler`] has the options.
    ///
    /// # Errors
    /// With every line that is wrong.
    pub fn parse(text: &str) -> Result<Self, Errors> {
        Assembler::new().parse(text)
    }
}

/// Assembles bare code, such as [`disassemble_raw`](crate::disassemble_raw) writes.
///
/// # Errors
/// With every line that is wrong, or whose bytes only a linker could fill in.
pub fn assemble_raw(target: Target, text: &str) -> Result<Vec<u8>, Errors> {
    Assembler::new().target(target).assemble_raw(text)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Product {
    Object,
    Code,
    Instructions,
}

/// One run of the assembler. Each module adds the directives of its topic.
struct Session<'s, 'a> {
    options: &'s mut Assembler<'a>,
    text: &'s str,
    product: Product,
    /// Reads instructions, and owns the symbols. Its target means nothing until there is an `id`.
    syntax: Syntax<symbols::Symbols>,
    id: Option<TargetId>,
    /// What the text that is being read came from, and its line there.
    origin: Origin,
    line: u32,
    files: place::Files,
    /// The lines of `text` that were an instruction with no symbol. In compiled code, most lines
    /// repeat an earlier one.
    known_lines: HashMap<&'s [u8], Instruction>,
    macros: HashMap<Box<str>, Rc<macros::Macro>>,
    expansion: macros::Expansion,
    conditions: Vec<conditions::Condition>,
    sections: sections::Sections,
    fixups: Vec<finish::Fixup>,
    amd: amd::State,
    traced: Vec<(Spot, Instruction)>,
    errors: Vec<Error>,
    /// Whether a fault ended the reading, so that undefined symbols are no news.
    gave_up: bool,
}

impl<'s, 'a> Session<'s, 'a> {
    fn new(options: &'s mut Assembler<'a>, text: &'s str, product: Product) -> Self {
        let mut syntax = Syntax::new(Target::GFX900, symbols::Symbols::default());
        syntax.legacy = options.legacy;
        Self {
            options,
            text,
            product,
            syntax,
            id: None,
            origin: Origin::MAIN,
            line: 0,
            files: place::Files::new(text),
            known_lines: HashMap::default(),
            macros: HashMap::default(),
            expansion: macros::Expansion::default(),
            conditions: Vec::new(),
            sections: sections::Sections::new(),
            fixups: Vec::new(),
            amd: amd::State::default(),
            traced: Vec::new(),
            errors: Vec::new(),
            gave_up: false,
        }
    }

    fn read_all(&mut self) {
        let whole =
            |kind, message: String| Error::new(kind, Diagnostic::error(Location::Whole, message));
        if self.text.len() as u64 + 2 * MAX_EXPANSION > isaforge_core::Span::MAX_OFFSET as u64 {
            return self
                .errors
                .push(whole(ErrorKind::Limit, "the text is longer than 3.75 GiB".into()));
        }
        if let Some(Err(message)) = self.options.target.map(|target| self.set_id(target.into())) {
            return self.errors.push(whole(ErrorKind::WrongTarget, message));
        }
        let _ = self.read(start_of(self.text));
        if self.id.is_none() && self.errors.is_empty() {
            self.errors.push(whole(ErrorKind::WrongTarget, amd::NO_TARGET.into()));
        }
    }
}

/// At the first statement of a file.
fn start_of(text: &str) -> Cursor<'_> {
    Cursor::new(text, isaforge_core::text::start(text))
}
