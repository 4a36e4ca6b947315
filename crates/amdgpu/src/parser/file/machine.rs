//! One run of the assembler: which module reads each statement, and the steps after the last.

use isaforge_asm::{Cursor, Directive, IncludedFile, Machine};
use isaforge_core::Diagnostic;

use super::code_map::CodeMap;
use super::frames::{self, Frames};
use super::instructions::Instructions;
use super::kernels::Kernels;
use super::lines::Lines;
use super::references::{Product, References};
use super::sections::Sections;
use super::statement::{Assembly, Result};
use super::symbols::Attributes;
use super::target::{NO_TARGET, TargetState};
use super::{notes, object};
use crate::binary::{Spot, VERSION};
use crate::{CodeObject, ErrorKind, Errors, Instruction, Target, TargetId, WaveSize};

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) id: Option<TargetId>,
    /// The wave size that the caller demands.
    pub(super) wave_size: Option<WaveSize>,
    /// The wave size to take otherwise, if the target has it.
    pub(super) preferred_wave_size: Option<WaveSize>,
    pub(super) legacy: bool,
    pub(super) product: Product,
    pub(super) maps_code: bool,
}

/// What a run made. The object is incomplete unless `result` is `Ok`.
pub(super) struct Assembled {
    pub(super) object: CodeObject<'static>,
    pub(super) traced: Vec<(Spot, Instruction)>,
    pub(super) code_map: CodeMap,
    pub(super) result: std::result::Result<(), Errors>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) included: Vec<IncludedFile>,
    /// What [`Options::preferred_wave_size`] should have been.
    pub(super) preferred_wave_size: Option<WaveSize>,
}

/// The state of each topic.
pub(super) struct Gpu {
    options: Options,
    target: TargetState,
    version: u8,
    instructions: Instructions,
    sections: Sections,
    attributes: Attributes,
    references: References,
    kernels: Kernels,
    lines: Lines,
    frames: Frames,
}

/// The directives of [`Gpu::directive`], to suggest one for a misspelt name.
const DIRECTIVES: &str = ".text .data .rodata .bss .section .pushsection .popsection .previous \
    .ident .globl .global .weak .local .extern .hidden .protected .internal .type .size .comm .lcomm \
    .amdgpu_lds .reloc .file .loc .amdgcn_target .amd_amdgpu_isa .wave32 .wave64 \
    .amdhsa_code_object_version .amdhsa_kernel .end_amdhsa_kernel .amdgpu_metadata \
    .amdgpu_pal_metadata .amd_amdgpu_pal_metadata";

impl Gpu {
    pub(super) fn new(assembly: &mut Assembly<'_>, options: Options) -> Self {
        let traces = options.product == Product::Instructions;
        let mut gpu = Self {
            options,
            target: TargetState::new(assembly, options.wave_size, options.preferred_wave_size),
            version: VERSION,
            instructions: Instructions::new(assembly, options.legacy, traces, options.maps_code),
            sections: Sections::new(assembly),
            attributes: Attributes::default(),
            references: References::default(),
            kernels: Kernels::default(),
            lines: Lines::default(),
            frames: Frames::default(),
        };
        if let Some(Err(message)) = options.id.map(|id| gpu.target.set(assembly, id)) {
            assembly.fail(ErrorKind::WrongTarget, message);
        }
        gpu
    }

    pub(super) fn finish(mut self, mut assembly: Assembly<'_>) -> Assembled {
        let preferred_wave_size = self.preferred_wave_size(&assembly);
        if self.target.id().is_none() && !assembly.has_errors() {
            assembly.fail(ErrorKind::WrongTarget, NO_TARGET);
        }
        let mut relocations = Vec::new();
        if !assembly.is_abandoned() {
            self.lines.write(&mut assembly, &mut self.sections, &mut relocations);
            self.frames.write(&mut assembly, &mut self.sections, &mut relocations);
        }
        self.attributes.name_sections(&mut assembly);
        let data = assembly.resolve();
        let mut symbols = Vec::new();
        if !assembly.is_abandoned() {
            self.kernels.write(&mut assembly, &mut self.references);
            let product = self.options.product;
            self.references.resolve(
                &mut assembly,
                &self.attributes,
                data,
                product,
                &mut relocations,
            );
            let sections = self.sections.all_mut();
            symbols = object::symbol_table(&mut assembly, &self.attributes, sections, relocations);
        }
        let code_map = CodeMap::new(&assembly, &self.instructions.places);
        let output = assembly.finish();
        let id = self.target.id().unwrap_or(Target::GFX900.into());
        let sections = self.sections.finish(output.sections);
        Assembled {
            object: CodeObject::relocatable(id, self.version, sections, symbols),
            traced: self.instructions.traced,
            code_map,
            result: output.result,
            warnings: output.warnings,
            included: output.included,
            preferred_wave_size,
        }
    }

    /// The wave size that the descriptors ask for, or the guess if they cannot change anything.
    fn preferred_wave_size(&self, assembly: &Assembly<'_>) -> Option<WaveSize> {
        // Errors may have ended the run before its first descriptor.
        let is_unknown = assembly.is_abandoned() && self.kernels.is_empty();
        if is_unknown || !self.target.follows_descriptors() {
            return self.options.preferred_wave_size;
        }
        self.kernels.are_all_wave64(assembly).then_some(WaveSize::Wave64)
    }

    /// The directives that need the target.
    fn amd_directive(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let id = self.target.require(assembly, directive.span)?;
        let sections = &mut self.sections;
        match directive.name {
            ".wave32" => self.target.set_wave_size(id, WaveSize::Wave32, directive),
            ".wave64" => self.target.set_wave_size(id, WaveSize::Wave64, directive),
            ".amdhsa_kernel" => self.kernels.open(assembly, id, directive, cursor),
            ".end_amdhsa_kernel" => self.kernels.close(assembly, &mut self.attributes, directive),
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" => {
                notes::metadata(assembly, sections, id, directive, cursor)
            }
            ".amd_amdgpu_pal_metadata" => {
                notes::pal_registers(assembly, sections, id, directive, cursor)
            }
            _ => self.kernels.setting(assembly, id.target, directive, cursor),
        }
    }
}

impl Machine for Gpu {
    type ErrorKind = ErrorKind;

    /// A line that is like an earlier instruction is no label and no directive.
    #[inline(always)]
    fn line(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<bool> {
        let (start, Some(id)) = (cursor.position(), self.target.id()) else { return Ok(false) };
        if assembly.is_macro(cursor) {
            return Ok(false);
        }
        let Some(parsed) = self.instructions.recall(id.target, cursor) else { return Ok(false) };
        self.lines.start_row(assembly);
        self.instructions.emit(assembly, parsed, start, cursor)?;
        Ok(true)
    }

    fn instruction(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result {
        let Some(id) = self.target.id() else {
            let (start, name) = (cursor.position(), isaforge_asm::lexical::peek_name(cursor));
            return self.target.require(assembly, (start..start + name.len()).into()).map(drop);
        };
        self.lines.start_row(assembly);
        self.instructions.read(assembly, id.target, &mut self.references, cursor)
    }

    fn directive(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<bool> {
        let (sections, attributes) = (&mut self.sections, &mut self.attributes);
        match directive.name {
            // Data takes the row of a `.loc`, as an instruction does. The assembler then writes it.
            ".long" | ".byte" | ".short" | ".quad" | ".zero" | ".fill" => {
                self.lines.start_row(assembly);
                return Ok(false);
            }
            ".text" | ".data" | ".rodata" | ".bss" => sections.named(assembly, directive)?,
            ".section" | ".pushsection" => sections.described(assembly, directive, cursor)?,
            ".popsection" | ".previous" => sections.go_back(assembly, directive)?,
            ".ident" => sections.ident(assembly, directive, cursor)?,
            ".globl" | ".global" | ".weak" | ".local" | ".extern" | ".hidden" | ".protected"
            | ".internal" => attributes.declare(assembly, directive, cursor)?,
            ".type" => attributes.set_type(assembly, cursor)?,
            ".amdgpu_hsa_kernel" => attributes.legacy_kernel(assembly, cursor)?,
            ".size" => attributes.set_size(assembly, cursor)?,
            ".comm" | ".lcomm" | ".amdgpu_lds" => {
                attributes.common(assembly, sections, directive, cursor)?;
            }
            ".reloc" => self.references.explicit(assembly, cursor)?,
            ".file" if cursor.peek() == b'"' => attributes.source_file(cursor)?,
            ".file" => self.lines.file(assembly, directive, cursor)?,
            ".loc" => self.lines.location(assembly, cursor)?,
            ".loc_label" => self.lines.label(assembly, directive, cursor),
            // These only let a linker fold more, so an object without them is as good.
            ".addrsig" | ".addrsig_sym" => _ = assembly.dialect().rest_of_statement(cursor),
            ".amdgcn_target" => _ = self.target.directive(assembly, cursor)?,
            ".amd_amdgpu_isa" => {
                let text = self.target.directive(assembly, cursor)?;
                let id = self.target.require(assembly, directive.span)?;
                notes::isa_name(assembly, sections, id, &text, directive.span)?;
            }
            ".amdhsa_code_object_version" => self.version = assembly.bounded(cursor, 4, 6)? as u8,
            ".end_amdgpu_metadata" | ".end_amdgpu_pal_metadata" => {
                return Err(directive.error(format!("`{}` closes nothing", directive.name)));
            }
            ".wave32"
            | ".wave64"
            | ".end_amdhsa_kernel"
            | ".amdgpu_metadata"
            | ".amdgpu_pal_metadata"
            | ".amd_amdgpu_pal_metadata" => self.amd_directive(assembly, directive, cursor)?,
            name if name.starts_with(".amdhsa_") => {
                self.amd_directive(assembly, directive, cursor)?;
            }
            name if name.starts_with(frames::PREFIX) => {
                self.frames.directive(assembly, directive, cursor)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn directive_names(&self) -> Vec<&'static str> {
        DIRECTIVES.split_whitespace().collect()
    }
}
