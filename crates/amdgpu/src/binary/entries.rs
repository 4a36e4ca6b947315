//! What an object says of its code: its kernels' descriptors, the shaders that PAL's metadata names,
//! and its line table.

use object::elf;

use super::descriptor::{self, Descriptor};
use super::lines::LineTable;
use super::object::{CodeObject, STT_AMDGPU_HSA_KERNEL, Spot, Symbol};
use super::{legacy, metadata};
use crate::{Target, WaveSize};

/// The descriptor of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Described<'o> {
    /// The name of the kernel's code.
    pub(crate) name: &'o str,
    pub(crate) spot: Spot,
    pub(crate) descriptor: Descriptor,
}

/// A function whose wave size the object states.
pub(crate) struct Stated {
    pub(crate) name: String,
    pub(crate) target: Target,
}

impl CodeObject<'_> {
    pub(crate) fn descriptors(&self) -> impl Iterator<Item = Described<'_>> {
        self.symbols.iter().filter_map(|symbol| {
            let spot = symbol.spot()?;
            if let Some(header) = self.legacy_header(symbol) {
                let descriptor = legacy::descriptor(self.id, header);
                return Some(Described { name: &symbol.name, spot, descriptor });
            }
            let name = symbol.name.strip_suffix(descriptor::SUFFIX)?;
            let bytes = self.bytes(spot, symbol.size)?.try_into().ok()?;
            let descriptor = Descriptor::new(self.id, bytes);
            (symbol.kind == elf::STT_OBJECT).then_some(Described { name, spot, descriptor })
        })
    }

    /// Its line table, if it has one that can be read.
    pub(crate) fn line_table(&self) -> Option<LineTable> {
        #[cfg(feature = "dwarf")]
        return super::dwarf::read_lines(self);
        #[cfg(not(feature = "dwarf"))]
        None
    }

    /// The header that `symbol` points at, if it is a kernel of code object version 2 or of Mesa.
    pub(crate) fn legacy_header(&self, symbol: &Symbol<'_>) -> Option<&[u8]> {
        if symbol.kind != STT_AMDGPU_HSA_KERNEL {
            return None;
        }
        self.bytes(symbol.spot()?, legacy::HEADER_SIZE)
    }

    /// The target of each kernel, and of each shader whose stage states a wave size.
    pub(crate) fn stated_targets(&self) -> Vec<Stated> {
        let mut stated = Vec::new();
        for Described { name, descriptor, .. } in self.descriptors() {
            stated.push(Stated { name: name.to_owned(), target: descriptor.target() });
        }
        if !self.id.is_hsa() {
            for root in self.metadata() {
                for pipeline in metadata::items(&root["amdpal.pipelines"]) {
                    let stages = pipeline[".hardware_stages"].as_map().into_iter().flatten();
                    stated.extend(stages.filter_map(|(key, stage)| self.shader(key, stage)));
                }
            }
        }
        stated
    }

    fn shader(&self, key: &rmpv::Value, stage: &rmpv::Value) -> Option<Stated> {
        let lanes = stage[".wavefront_size"].as_u64()?;
        let size = if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let name = match stage[".entry_point_symbol"].as_str().or(stage[".entry_point"].as_str()) {
            Some(name) => name.to_owned(),
            // PAL's own name for the code of a stage such as `.ps`.
            None => format!("_amdgpu_{}_main", key.as_str()?.trim_start_matches('.')),
        };
        Some(Stated { name, target: self.target().with_wave_size(size)? })
    }
}
