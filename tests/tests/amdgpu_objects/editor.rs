//! The editor on compiler output.

use isaforge_amdgpu::{AddressSpace, CodeObject, Editor, RegisterFile};

use super::addresses::{INSERTED, destinations};
use super::{assemble, link, listing, sources};

#[path = "../../../crates/amdgpu/examples/count_loads.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod count_loads;

/// The same object without the hints that an edit removes, so that instructions keep their numbers.
fn without_hints(text: &str) -> Vec<u8> {
    let kept =
        text.lines().filter(|line| !line.contains("s_clause") && !line.contains("s_delay_alu"));
    link(&assemble(&kept.flat_map(|line| [line, "\n"]).collect::<String>()))
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_address_survives_edits_around_every_instruction() {
    for text in sources() {
        let file = without_hints(&text);
        let object = CodeObject::decode(&file).unwrap();
        let mut editor = Editor::new(&object);
        for function in object.functions() {
            editor.at_entry(&function, INSERTED);
            editor.before_exits(&function, INSERTED);
            for site in editor.sites(&function) {
                editor.insert_before(&site, INSERTED);
                editor.insert_after(&site, INSERTED);
            }
        }
        let edited = editor.apply().unwrap();
        let size = |file: &[u8]| {
            CodeObject::decode(file)
                .unwrap()
                .functions()
                .map(|function| function.code().len())
                .sum::<usize>()
        };
        assert!(size(&edited) > size(&file) * 3 / 2);
        assert_eq!(destinations(&edited), destinations(&file));
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_example_counts_each_global_load() {
    for text in sources() {
        let file = link(&assemble(&text));
        let object = CodeObject::decode(&file).unwrap();
        let edited = link(&assemble(&listing(&count_loads::instrument(&object).unwrap())));
        let edited = CodeObject::decode(&edited).unwrap();
        assert_eq!(edited.kernels().count(), object.kernels().count());
        for (before, after) in object.kernels().zip(edited.kernels()) {
            let code = before.instructions().flatten().map(|(_, instruction)| instruction);
            let loads = code.filter(|load| {
                load.address_space() == Some(AddressSpace::Global) && !load.flags().may_store()
            });
            let counters = after
                .instructions()
                .flatten()
                .filter(|(_, added)| added.descriptor().name() == "v_sad_u32");
            assert_eq!(counters.count(), loads.count());
            let used = after.flow().used(RegisterFile::Vector) as u64;
            assert!(
                used <= after.allocation().vgprs
                    && after.vgpr_count().is_none_or(|count| used <= count)
            );
        }
    }
}
