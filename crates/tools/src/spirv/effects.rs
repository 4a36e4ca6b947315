//! The effects of one SPIR-V instruction that stands alone: it writes its result and reads every
//! other id.

use isaforge_core::{Diagnostic, Location};
use isaforge_spirv::Assembler;
use isaforge_spirv::grammar::{self, Descriptor, InstructionSet};
use isaforge_spirv::types::{Op, OpConstant, OpExtInst, OpSpecConstant, OpSwitch};

use crate::Effects;

/// The assembler reads these only after the type or the import that they refer to.
const NEED_CONTEXT: [u32; 4] =
    [OpConstant::OPCODE, OpSpecConstant::OPCODE, OpSwitch::OPCODE, OpExtInst::OPCODE];

pub(super) fn of(text: &str) -> Result<Effects, Diagnostic> {
    let words = words_outside_strings(text);
    let (result, rest) = match &words[..] {
        [result, "=", rest @ ..] => (Some(*result), rest),
        all => (None, all),
    };
    let descriptor = rest.first().and_then(|name| find(grammar::core(), name));
    let needs_context = descriptor.is_some_and(|found| NEED_CONTEXT.contains(&found.opcode()));
    let one_instruction = || Diagnostic::error(Location::Whole, "expected one instruction");
    if !needs_context {
        let parsed = Assembler::new().parse(text.as_bytes());
        if parsed.map_err(|errors| errors.first().diagnostic().clone())?.instructions().len() != 1 {
            return Err(one_instruction());
        }
    }
    let mut descriptor = descriptor.ok_or_else(one_instruction)?;
    if let (OpExtInst::OPCODE, [_opcode, _type, _set, name, ..]) = (descriptor.opcode(), rest) {
        let mut sets = grammar::extended_sets().iter();
        descriptor = sets.find_map(|set| find(set, name)).unwrap_or(descriptor);
    }
    let reads = rest.iter().copied().filter(|word| word.starts_with('%'));
    Ok(Effects::new(text, reads, result, descriptor.flags()))
}

fn find(set: &InstructionSet, name: &str) -> Option<&'static Descriptor> {
    let mut spellings = super::explain::spellings(set);
    spellings.find(|(spelling, _)| *spelling == name).map(|(_, descriptor)| descriptor)
}

/// The words before any comment, without the quoted strings.
fn words_outside_strings(text: &str) -> Vec<&str> {
    let (mut words, mut start) = (Vec::new(), 0);
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, character) in text.char_indices().chain([(text.len(), ';')]) {
        if std::mem::take(&mut is_escaped) {
            continue;
        }
        match character {
            '\\' => is_escaped = in_string,
            '"' if in_string => (in_string, start) = (false, at + 1),
            '"' | ';' if !in_string => {
                words.extend(text[start..at].split_whitespace());
                if character == ';' {
                    break;
                }
                in_string = true;
            }
            _ => {}
        }
    }
    words
}
