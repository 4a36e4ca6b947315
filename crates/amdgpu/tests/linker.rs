//! The linker's choices among definitions. `tests/tests/amdgpu_objects` compares it with `ld.lld`.
#![cfg(feature = "elf")]

use isaforge_amdgpu::{Assembler, CodeObject, Linker, Target};

fn assemble(text: &str) -> CodeObject<'static> {
    Assembler::new().target(Target::GFX900).parse(text).unwrap()
}

/// An object with the kernel `k`, whose descriptor and metadata both ask for `vgprs`.
fn kernel(binding: &str, vgprs: u64) -> CodeObject<'static> {
    assemble(&format!(
        "{binding} k\n.type k,@function\nk: s_endpgm\n.rodata\n.amdhsa_kernel k
         .amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel
         .amdgpu_metadata\namdhsa.kernels: [{{ .symbol: k.kd, .vgpr_count: {vgprs} }}]
         .end_amdgpu_metadata"
    ))
}

#[test]
fn a_kernel_keeps_the_metadata_of_the_definition_that_wins() {
    let (weak, other_weak, strong) =
        (kernel(".weak", 8), kernel(".weak", 12), kernel(".globl", 40));
    for (first, second, vgprs) in
        [(&weak, &strong, 40), (&strong, &weak, 40), (&weak, &other_weak, 8)]
    {
        let file = Linker::new().input("first", first).input("second", second).link().unwrap();
        let object = CodeObject::decode(&file).unwrap();
        let kernel = object.kernels().next().unwrap();
        assert_eq!((kernel.allocation().vgprs, kernel.vgpr_count()), (vgprs, Some(vgprs)));
    }
}

#[test]
fn a_weak_symbol_that_is_not_defined_is_zero_plus_its_addend() {
    let file = assemble(".weak absent\n.hidden absent\n.data\n.quad absent + 8").link().unwrap();
    let object = CodeObject::decode(&file).unwrap();
    assert_eq!(object.section(".data").unwrap(), 8_u64.to_le_bytes());
}
