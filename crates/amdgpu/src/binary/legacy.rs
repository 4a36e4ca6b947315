//! Code object version 2, whose kernel header Mesa's objects still have.
//!
//! A kernel's symbol points at `amd_kernel_code_t`, a header of 256 bytes that the code follows.
//! This module turns that header and the YAML metadata of the time into today's, so that nothing
//! else needs to know of them. The layouts are those of LLVM's `AMDKernelCodeT.h` and AMDGPUUsage.

use rmpv::Value;

use super::descriptor::{self, Descriptor};
use super::object::CodeObject;
use super::target_id::TargetId;
use super::{metadata, note, yaml};
use crate::Target;

pub(crate) const HEADER_SIZE: u64 = 256;

/// Some bytes that the header and a descriptor both have.
struct Shared {
    in_header: usize,
    in_descriptor: usize,
    size: usize,
}

const SHARED: [Shared; 5] = [
    // The sizes of the local data share, the scratch memory and the arguments.
    Shared { in_header: 64, in_descriptor: 0, size: 4 },
    Shared { in_header: 60, in_descriptor: 4, size: 4 },
    Shared { in_header: 72, in_descriptor: 8, size: 4 },
    // The distance to the code.
    Shared { in_header: 16, in_descriptor: 16, size: 8 },
    // COMPUTE_PGM_RSRC1 and RSRC2, and the user SGPRs and the wave size that are enabled.
    Shared { in_header: 48, in_descriptor: 48, size: 10 },
];

const SGPR_COUNT: usize = 84;
const VGPR_COUNT: usize = 86;

/// The descriptor that says what `header` does.
pub(super) fn descriptor(id: TargetId, header: &[u8]) -> Descriptor {
    let mut bytes = [0; descriptor::SIZE];
    for Shared { in_header, in_descriptor, size } in SHARED {
        bytes[in_descriptor..][..size].copy_from_slice(&header[in_header..][..size]);
    }
    Descriptor::new(id, bytes)
}

/// The processor that the note with its major and minor version and its stepping names.
pub(super) fn processor(object: &CodeObject<'_>) -> Option<Target> {
    // The sizes of two names come first.
    let (words, _) = object.notes(note::ISA_VERSION).next()?.get(4..16)?.as_chunks::<4>();
    let [major, minor, stepping] = [0, 1, 2].map(|index| u32::from_le_bytes(words[index]));
    // An odd stepping of gfx90x then meant the even one with XNACK.
    let named = |stepping: u32| format!("gfx{major}{minor:x}{stepping:x}").parse().ok();
    named(stepping).or_else(|| named(stepping & !1))
}

/// The kernels of the YAML metadata.
pub(crate) fn described_kernels(object: &CodeObject<'_>) -> Vec<Value> {
    let mut kernels = Vec::new();
    for content in object.notes(note::YAML_METADATA) {
        if let Ok(root) = yaml::parse(String::from_utf8_lossy(content).trim_end_matches('\0')) {
            kernels.extend_from_slice(metadata::items(&root["Kernels"]));
        }
    }
    kernels
}

/// Today's metadata of the kernel with this `header`, which the YAML may have `described`.
pub(crate) fn metadata(header: &[u8], described: &Value) -> Value {
    let count = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]).into();
    let mut arguments = Vec::new();
    let mut end: u64 = 0;
    for argument in metadata::items(&described["Args"]) {
        let size = argument["Size"].as_u64().unwrap_or_default();
        let align = argument["Align"].as_u64().unwrap_or_default();
        let offset = end.checked_next_multiple_of(align).unwrap_or(end);
        end = offset.saturating_add(size);
        arguments.push(Value::Map(vec![
            (".name".into(), argument["Name"].clone()),
            (".type_name".into(), argument["TypeName"].clone()),
            (".value_kind".into(), snake_case(&argument["ValueKind"])),
            (".address_space".into(), snake_case(&argument["AddrSpaceQual"])),
            (".offset".into(), offset.into()),
            (".size".into(), size.into()),
        ]));
    }
    Value::Map(vec![
        (".args".into(), arguments.into()),
        (".sgpr_count".into(), count(SGPR_COUNT)),
        (".vgpr_count".into(), count(VGPR_COUNT)),
        (".max_flat_workgroup_size".into(), described["CodeProps"]["MaxFlatWorkGroupSize"].clone()),
    ])
}

/// Turns `GlobalBuffer` into `global_buffer`.
fn snake_case(word: &Value) -> Value {
    let Some(word) = word.as_str() else { return Value::Nil };
    let mut text = String::new();
    for character in word.chars() {
        if character.is_ascii_uppercase() && !text.is_empty() {
            text.push('_');
        }
        text.push(character.to_ascii_lowercase());
    }
    text.into()
}
