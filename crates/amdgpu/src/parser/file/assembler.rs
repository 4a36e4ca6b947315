//! The options of the assembler, and the entry points that run it.

use std::{fmt, io};

use isaforge_asm::{Dialect, IncludedFile};
use isaforge_core::{Diagnostic, SourceMap};

use super::code_map::CodeMap;
use super::machine::{Assembled, Gpu, Options};
use super::references::Product;
use super::statement::Assembly;
use super::target::guess_wave_size;
use crate::{CodeObject, Errors, Instruction, Target, TargetId, WaveSize};

type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

/// Assembles what clang and `llc` write, and kernels written by hand.
///
/// ```
/// use isaforge_amdgpu::{Assembler, Target};
/// let text = ".rept COUNT\n s_nop 0\n.endr\nagain: s_branch again";
/// let object = Assembler::new().target(Target::GFX900).define("COUNT", 2).parse(text)?;
/// assert_eq!(object.section(".text").unwrap()[8..], [0xff, 0xff, 0x82, 0xbf]);
/// # Ok::<(), isaforge_amdgpu::Errors>(())
/// ```
#[derive(Default)]
pub struct Assembler<'a> {
    id: Option<TargetId>,
    wave_size: Option<WaveSize>,
    legacy: bool,
    definitions: Vec<(String, i64)>,
    loader: Option<Loader<'a>>,
    included: Vec<IncludedFile>,
    warnings: Vec<Diagnostic>,
}

impl fmt::Debug for Assembler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembler").field("target", &self.id).finish_non_exhaustive()
    }
}

impl<'a> Assembler<'a> {
    /// Creates an assembler that takes its target from `.amdgcn_target`, and reads no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the processor. An `.amdgcn_target` that names another is an error.
    #[must_use]
    pub fn target(self, target: Target) -> Self {
        self.target_id(target.into())
    }

    /// Sets the processor with its settings, such as `gfx906:xnack-`. An `.amdgcn_target` that
    /// contradicts one of them is an error.
    #[must_use]
    pub fn target_id(mut self, id: TargetId) -> Self {
        self.id = Some(id);
        self
    }

    /// Sets the wave size. Without it, a text whose kernels all have `.amdhsa_wavefront_size32 0`
    /// is for waves of 64, and any other for the target's own size.
    #[must_use]
    pub fn wave_size(mut self, size: WaveSize) -> Self {
        self.wave_size = Some(size);
        self
    }

    /// Also takes the spellings of DS instructions that LLVM had in 2015, and has since dropped.
    #[must_use]
    pub fn legacy(mut self, legacy: bool) -> Self {
        self.legacy = legacy;
        self
    }

    /// Gives the variable `name` a value before the text is read, as `--defsym` does.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: i64) -> Self {
        self.definitions.push((name.into(), value));
        self
    }

    /// Lets `.include` and `.incbin` work: `read` returns the bytes of the file that they name.
    #[must_use]
    pub fn files(mut self, read: impl FnMut(&str) -> io::Result<Vec<u8>> + 'a) -> Self {
        self.loader = Some(Box::new(read));
        self
    }

    /// Makes a relocatable object of `text`.
    ///
    /// # Errors
    /// If any line is wrong. There is an error for each such line.
    pub fn parse(&mut self, text: &str) -> Result<CodeObject<'static>, Errors> {
        let assembled = self.run(text, Product::Object, false);
        assembled.result.map(|()| assembled.object)
    }

    /// Makes a relocatable object of `text`, and tells which line each instruction came from.
    ///
    /// # Errors
    /// If any line is wrong. There is an error for each such line.
    pub fn parse_with_map(&mut self, text: &str) -> Result<(CodeObject<'static>, CodeMap), Errors> {
        let assembled = self.run(text, Product::Object, true);
        assembled.result.map(|()| (assembled.object, assembled.code_map))
    }

    /// Makes a relocatable object of `text`, and returns its ELF file.
    ///
    /// # Errors
    /// If any line is wrong. There is an error for each such line.
    pub fn assemble(&mut self, text: &str) -> Result<Vec<u8>, Errors> {
        self.parse(text).map(|object| object.encode())
    }

    /// Returns the bare bytes of the section `.text`.
    ///
    /// # Errors
    /// If any line is wrong, or has bytes that only a linker could fill in.
    pub fn assemble_raw(&mut self, text: &str) -> Result<Vec<u8>, Errors> {
        let Assembled { mut object, result, .. } = self.run(text, Product::BareCode, false);
        result.map(|()| object.sections.swap_remove(0).data.into_owned())
    }

    /// Returns the instructions of `text` with its macros expanded, and the errors of the lines
    /// that gave none. Bytes that a linker would fill in are zero.
    pub fn instructions(&mut self, text: &str) -> (Vec<Instruction>, Result<(), Errors>) {
        let Assembled { object, traced, result, .. } = self.run(text, Product::Instructions, false);
        let mut instructions = Vec::with_capacity(traced.len());
        for (spot, parsed) in traced {
            // The parsed one keeps its spelling, so it is decoded again only if it was patched.
            let patched = object.bytes(spot, parsed.size() as u64);
            let patched = patched.filter(|bytes| **bytes != parsed.encode()[..]);
            let decoded =
                patched.and_then(|bytes| Instruction::decode(parsed.target(), bytes).ok());
            instructions.push(decoded.unwrap_or(parsed));
        }
        (instructions, result)
    }

    /// Returns the warnings of the last run, such as for a directive that was ignored.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Returns the texts that the errors and warnings of the last run point into: its own `text`,
    /// which is called `name`, and the files that it included.
    pub fn sources<'s>(&'s self, name: &str, text: &'s str) -> SourceMap<'s> {
        let mut sources = SourceMap::of(name, text);
        for file in &self.included {
            sources.add(&*file.name, &*file.text);
        }
        sources
    }

    fn run(&mut self, text: &str, product: Product, maps_code: bool) -> Assembled {
        let mut options = Options {
            id: self.id,
            wave_size: self.wave_size,
            preferred_wave_size: guess_wave_size(text),
            legacy: self.legacy,
            product,
            maps_code,
        };
        // Descriptors follow their code, and only a run tells which of them count: one may stand in
        // a comment, a macro or an included file. If the guess was wrong, the text is read again.
        let mut assembled = self.run_once(text, options);
        if assembled.preferred_wave_size != options.preferred_wave_size {
            options.preferred_wave_size = assembled.preferred_wave_size;
            assembled = self.run_once(text, options);
        }
        self.included = std::mem::take(&mut assembled.included);
        self.warnings = std::mem::take(&mut assembled.warnings);
        assembled
    }

    fn run_once(&mut self, text: &str, options: Options) -> Assembled {
        let mut assembly = Assembly::new(text, Dialect::new(&[";", "//"]).relocatable(true));
        if let Some(loader) = &mut self.loader {
            assembly = assembly.files(loader);
        }
        for (name, value) in &self.definitions {
            assembly.symbols_mut().set(name, *value);
        }
        let mut gpu = Gpu::new(&mut assembly, options);
        assembly.read(&mut gpu);
        gpu.finish(assembly)
    }
}

impl CodeObject<'static> {
    /// Assembles a text that has an `.amdgcn_target`. [`Assembler`] has the options.
    ///
    /// # Errors
    /// If any line is wrong. There is an error for each such line.
    pub fn parse(text: &str) -> Result<Self, Errors> {
        parse_object(text)
    }
}

/// Assembles a text that has an `.amdgcn_target`. [`Assembler`] has the options.
///
/// # Errors
/// With every line that is wrong.
pub fn parse_object(text: &str) -> Result<CodeObject<'static>, Errors> {
    Assembler::new().parse(text)
}

/// Assembles bare code, such as [`disassemble_raw`](crate::disassemble_raw) writes.
///
/// # Errors
/// With every line that is wrong, or whose bytes only a linker could fill in.
pub fn assemble_raw(target: Target, text: &str) -> Result<Vec<u8>, Errors> {
    Assembler::new().target(target).assemble_raw(text)
}
