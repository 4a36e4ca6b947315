//! The directives that write notes: the metadata, PAL's registers, and the name of the target.

use std::collections::BTreeMap;

use isaforge_asm::{Cursor, Directive};
use isaforge_core::Span;
use isaforge_core::bits::cursor::Reason;
use object::elf;

use super::sections::{Sections, customary};
use super::statement::{Assembly, Result, error, read_u32};
use crate::binary::note::{self, NoteKind};
use crate::binary::{metadata, yaml};
use crate::{ErrorKind, TargetId};

/// What the runtime needs to know of each kernel.
const REQUIRED_KEYS: [&str; 10] = [
    ".name",
    ".symbol",
    ".kernarg_segment_size",
    ".kernarg_segment_align",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".wavefront_size",
    ".sgpr_count",
    ".vgpr_count",
    ".max_flat_workgroup_size",
];

fn add_note(
    assembly: &mut Assembly<'_>,
    sections: &mut Sections,
    id: TargetId,
    kind: NoteKind,
    content: &[u8],
    span: Span,
) -> Result {
    let mut section = customary(".note");
    if id.is_hsa() {
        section.flags = elf::SHF_ALLOC;
    }
    sections.within(assembly, section, span, |assembly| {
        assembly.align(4, span)?;
        assembly.emit(&note::encode(kind, content), span)
    })
}

pub(super) fn isa_name(
    assembly: &mut Assembly<'_>,
    sections: &mut Sections,
    id: TargetId,
    name: &str,
    span: Span,
) -> Result {
    add_note(assembly, sections, id, note::ISA_NAME, name.as_bytes(), span)
}

/// PAL's older metadata: a list of registers and their values.
pub(super) fn pal_registers(
    assembly: &mut Assembly<'_>,
    sections: &mut Sections,
    id: TargetId,
    directive: Directive<'_>,
    cursor: &mut Cursor<'_>,
) -> Result {
    let mut registers: BTreeMap<u32, u32> = BTreeMap::new();
    assembly.list(cursor, |assembly, cursor| {
        let register = read_u32(assembly, cursor)?;
        cursor.expect(",")?;
        let value = read_u32(assembly, cursor)?;
        *registers.entry(register).or_default() |= value;
        Ok(())
    })?;
    let words = registers.into_iter().flat_map(<[u32; 2]>::from);
    let content: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    add_note(assembly, sections, id, note::PAL_REGISTERS, &content, directive.span)
}

/// A block of YAML, up to the directive that ends it.
pub(super) fn metadata(
    assembly: &mut Assembly<'_>,
    sections: &mut Sections,
    id: TargetId,
    directive: Directive<'_>,
    cursor: &mut Cursor<'_>,
) -> Result {
    if !assembly.dialect().at_end(cursor) {
        return Err(cursor.fault(Reason::Expected("the end of the line")).into());
    }
    let closer = format!(".end_{}", &directive.name[1..]);
    let text = cursor.text();
    let span_of = |line: &str| {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        Span::new(start, start + line.len())
    };
    let (mut spans, mut source) = (Vec::new(), yaml::Source::default());
    let mut end = None;
    for line in text[cursor.position()..].lines() {
        let content = source.without_comments(line);
        if content.trim() == closer {
            end = Some(span_of(line));
            break;
        }
        spans.push(span_of(line));
        source.push_line(&content);
    }
    let Some(end) = end else {
        assembly.abandon();
        return Err(directive.error(format!("`{}` has no `{closer}`", directive.name)));
    };
    *cursor = Cursor::new(text, end.end());
    let root = yaml::parse(source.text()).map_err(|cause| {
        let span = spans.get(cause.line.saturating_sub(1)).copied().unwrap_or(end);
        error(ErrorKind::Directive, span, cause.message)
    })?;
    for kernel in metadata::kernels(&root) {
        if let Some(key) = REQUIRED_KEYS.into_iter().find(|&key| kernel[key].is_nil()) {
            let name = kernel[".name"].as_str().unwrap_or_default().escape_debug();
            let message = format!("the kernel `{name}` has no `{key}`, which the runtime needs");
            assembly.warn(directive.span, message);
        }
    }
    add_note(assembly, sections, id, note::METADATA, &metadata::encode(&root), directive.span)
}
