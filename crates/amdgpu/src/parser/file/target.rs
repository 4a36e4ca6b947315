//! The target of a run, which the caller or `.amdgcn_target` sets, and its wave size.

use std::cell::Cell;
use std::rc::Rc;

use isaforge_asm::{Cursor, Directive, lexical};
use isaforge_core::Span;

use super::functions;
use super::statement::{Assembly, Result, error};
use crate::{ErrorKind, TargetId, WaveSize};

pub(super) const NO_TARGET: &str =
    "the target is not known: start with `.amdgcn_target`, or name one";

/// Guesses by a plain search whether every kernel of `text` asks for waves of 64.
pub(super) fn guess_wave_size(text: &str) -> Option<WaveSize> {
    const NAME: &str = ".amdhsa_wavefront_size32";
    let mut values = memchr::memmem::find_iter(text.as_bytes(), NAME)
        .map(|at| Cursor::new(text, at + NAME.len()).peek_word())
        .peekable();
    (values.peek().is_some() && values.all(|value| value == b"0")).then_some(WaveSize::Wave64)
}

pub(super) struct TargetState {
    /// The functions of expressions share it, since some of them depend on the processor.
    id: Rc<Cell<Option<TargetId>>>,
    has_directive: bool,
    /// What the caller has asked for.
    wave_size: Option<WaveSize>,
    /// What the kernels' descriptors are thought to ask for.
    preferred_wave_size: Option<WaveSize>,
    follows_descriptors: bool,
}

impl TargetState {
    pub(super) fn new(
        assembly: &mut Assembly<'_>,
        wave_size: Option<WaveSize>,
        preferred_wave_size: Option<WaveSize>,
    ) -> Self {
        let id = Rc::default();
        functions::define(assembly.symbols_mut(), &id);
        Self {
            id,
            has_directive: false,
            wave_size,
            preferred_wave_size,
            follows_descriptors: false,
        }
    }

    #[inline]
    pub(super) fn id(&self) -> Option<TargetId> {
        self.id.get()
    }

    /// Whether the kernels' descriptors decide the wave size, since nothing else has.
    pub(super) fn follows_descriptors(&self) -> bool {
        self.follows_descriptors
    }

    /// Returns the target. If there is none, every later line would fail too, so the run ends.
    pub(super) fn require(&self, assembly: &mut Assembly<'_>, span: Span) -> Result<TargetId> {
        self.id().ok_or_else(|| {
            assembly.abandon();
            error(ErrorKind::WrongTarget, span, NO_TARGET)
        })
    }

    /// Starts to read code for `id`.
    pub(super) fn set(
        &mut self,
        assembly: &mut Assembly<'_>,
        mut id: TargetId,
    ) -> std::result::Result<(), String> {
        let target = id.target;
        if let Some(earlier) = self.id() {
            id.target = earlier.target;
        } else if let Some(size) = self.wave_size {
            let sized = target.with_wave_size(size);
            id.target = sized.ok_or_else(|| format!("{target} lacks this wave size"))?;
        } else if target.wave_size() == WaveSize::Wave32 {
            self.follows_descriptors = true;
            let preferred = self.preferred_wave_size.and_then(|size| target.with_wave_size(size));
            id.target = preferred.unwrap_or(target);
        }
        let (generation, symbols) = (id.generation(), assembly.symbols_mut());
        symbols.predefine(".amdgcn.gfx_generation_number", generation.major);
        symbols.predefine(".amdgcn.gfx_generation_minor", generation.minor);
        symbols.predefine(".amdgcn.gfx_generation_stepping", generation.stepping);
        self.id.set(Some(id));
        Ok(())
    }

    /// Reads the name of a target, and returns it as it was written.
    pub(super) fn directive(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<String> {
        let start = cursor.position();
        let text = lexical::name(cursor)?.into_owned();
        let outcome = self.agreed(&text).and_then(|id| self.set(assembly, id));
        if let Err(message) = outcome {
            assembly.abandon();
            return Err(error(ErrorKind::WrongTarget, cursor.since(start), message));
        }
        self.has_directive = true;
        Ok(text)
    }

    /// The target that `text` names, with the settings that only the caller has given.
    fn agreed(&self, text: &str) -> std::result::Result<TargetId, String> {
        let id = TargetId::parse_in_full(text)?;
        let Some(earlier) = self.id() else { return Ok(id) };
        match id.merge(earlier) {
            // A second directive may only repeat the first. Its text leaves the wave size out.
            Some(merged) if !self.has_directive || merged.to_string() == earlier.to_string() => {
                Ok(merged)
            }
            _ => Err(format!("the target is already {earlier}")),
        }
    }

    /// `.wave32` and `.wave64`.
    pub(super) fn set_wave_size(
        &mut self,
        mut id: TargetId,
        size: WaveSize,
        directive: Directive<'_>,
    ) -> Result {
        let Some(target) = id.target.with_wave_size(size) else {
            return Err(directive.error(format!("{} lacks this wave size", id.target)));
        };
        id.target = target;
        self.id.set(Some(id));
        Ok(())
    }
}
