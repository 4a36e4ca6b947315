//! The way back from an assembled instruction to its text.

use isaforge_asm::Place;
use isaforge_core::{Span, sort};

use super::statement::Assembly;
use crate::Function;
use crate::binary::Spot;

/// Tells which text each instruction of an object was assembled from.
///
/// ```
/// use isaforge_amdgpu::{Assembler, Target};
/// let text = ".type f,@function\nf: s_nop 0\n   s_endpgm";
/// let (object, map) = Assembler::new().target(Target::GFX900).parse_with_map(text)?;
/// let function = object.functions().next().unwrap();
/// assert_eq!(&text[map.find(&function, 4).unwrap().span.range()], "s_endpgm");
/// # Ok::<(), isaforge_amdgpu::Errors>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CodeMap {
    /// In the order of the instructions' places.
    lines: Vec<(Spot, SourceLine)>,
}

/// The text of one instruction. Spans count within [`Assembler::sources`](crate::Assembler::sources).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The instruction, or its whole line if it stands in a macro.
    pub span: Span,
    /// The statement of the main text that expanded or included it, if there is one.
    pub call: Option<Span>,
}

impl CodeMap {
    pub(super) fn new(assembly: &Assembly<'_>, places: &[(Spot, Place)]) -> Self {
        let locate = |&(spot, place): &(Spot, Place)| {
            (spot, SourceLine { span: assembly.span(place), call: assembly.outermost_call(place) })
        };
        let mut lines: Vec<_> = places.iter().map(locate).collect();
        sort::by_key(&mut lines, |&(spot, _)| spot);
        Self { lines }
    }

    /// Returns the text of the instruction at `offset` in `function`, which must belong to the
    /// object that came with this map. Code that a data directive wrote has none.
    pub fn find(&self, function: &Function<'_>, offset: usize) -> Option<SourceLine> {
        let wanted = function.spot().after(offset as u64);
        let index = self.lines.binary_search_by_key(&wanted, |&(spot, _)| spot).ok()?;
        let (_, line) = self.lines[index];
        Some(line)
    }
}
