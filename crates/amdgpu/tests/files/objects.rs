//! Reading code objects and bundles, old and damaged ones too.

use isaforge_amdgpu::{CodeObject, Target, WaveSize};
use proptest::prelude::*;

use super::{KERNEL, code};

#[test]
fn a_kernel_tells_its_resources_and_blocks() {
    let file = CodeObject::parse(KERNEL).unwrap().encode();
    let object = CodeObject::decode(&file).unwrap();
    let kernel = object.kernels().next().unwrap();
    assert_eq!((kernel.name(), kernel.target().wave_size()), ("count", WaveSize::Wave64));
    assert_eq!(
        (kernel.vgpr_count(), kernel.descriptor_field("next_free_vgpr")),
        (Some(10), Some(12))
    );
    let argument = kernel.arguments().next().unwrap();
    assert_eq!((kernel.lds_size(), argument.name, argument.offset), (128, Some("n"), 8));
    let blocks: Vec<_> = kernel
        .blocks()
        .iter()
        .map(|block| (block.range(), Vec::from_iter(block.successors())))
        .collect();
    assert_eq!(
        blocks,
        [(0..20, vec![1]), (20..28, vec![2, 3]), (28..32, vec![1]), (32..36, vec![])]
    );
}

#[test]
fn each_shader_stage_has_its_own_wave_size() {
    let text = r#".amdgcn_target "amdgcn-amd-amdpal--gfx1100"
        .type pixel,@function
        .type _amdgpu_gs_main,@function
        _amdgpu_gs_main: v_cmp_eq_u32 vcc_lo, v0, v1
        .wave64
        pixel: v_cmp_eq_u32 vcc, v0, v1
        .amdgpu_pal_metadata
        amdpal.pipelines:
          - .hardware_stages:
              .gs: { .wavefront_size: 32 }
              .ps: { .wavefront_size: 64, .entry_point_symbol: pixel }
        .end_amdgpu_pal_metadata"#;
    let file = CodeObject::parse(text).unwrap().encode();
    let object = CodeObject::decode(&file).unwrap();
    let sizes = Vec::from_iter(object.functions().map(|function| function.target().wave_size()));
    assert_eq!(sizes, [WaveSize::Wave32, WaveSize::Wave64]);
    assert!(object.to_string().contains("\tv_cmp_eq_u32_e32 vcc, v0, v1\n"));
}

#[test]
fn a_kernel_of_code_object_version_2_is_read() {
    let text = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx803"
        .amdgpu_hsa_kernel old
        old: .org old + 16
             .quad 256
             .org old + 64
             .long 512
             .org old + 84
             .short 10, 3
             .org old + 256
             s_endpgm
        .section .note,"a",@note
        .long 4, 16, 3
        .ascii "AMD\0"
        .short 0, 0
        .long 8, 0, 3
        .long 4, 2f - 1f, 10
        .ascii "AMD\0"
        1: .ascii "Kernels: [{ Name: old, Args: [{ Size: 4, Align: 4, ValueKind: ByValue },"
           .ascii " { Name: out, Size: 8, Align: 8, ValueKind: GlobalBuffer }] }]"
        2: .p2align 2"#;
    let mut file = CodeObject::parse(text).unwrap().encode();
    // The version, and the processor in the flags, which objects of that time left out.
    (file[8], file[0x30]) = (0, 0);
    let object = CodeObject::decode(&file).unwrap();
    assert_eq!((object.version(), object.target()), (Some(2), Target::GFX803));
    assert!(
        object.to_string().contains("_version 4 ; the object has 2, which cannot be written\n")
    );
    let kernel = object.kernels().next().unwrap();
    assert_eq!(
        (kernel.sgpr_count(), kernel.vgpr_count(), kernel.lds_size()),
        (Some(10), Some(3), 512)
    );
    assert_eq!(kernel.code(), code("s_endpgm"));
    let last = kernel.arguments().last().unwrap();
    assert_eq!((last.name, last.kind, last.offset), (Some("out"), "global_buffer", 8));
}

#[test]
fn compressed_bundles_of_version_1_follow_each_other() {
    let object = CodeObject::parse(KERNEL).unwrap().encode();
    let mut plain = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    plain.extend([1, 60, object.len() as u64, 4].into_iter().flat_map(u64::to_le_bytes));
    plain.extend([&b"name"[..], &object].concat());
    let size = plain.len() as u32;
    let zlib = miniz_oxide::deflate::compress_to_vec_zlib(&plain, 6);
    let zstd =
        ruzstd::encoding::compress_to_vec(&*plain, ruzstd::encoding::CompressionLevel::Fastest);
    let packed = |method: u8, stream: &[u8]| {
        [&b"CCOB"[..], &[1, 0, method, 0], &size.to_le_bytes(), &[0; 8], stream].concat()
    };
    let file = [packed(0, &zlib), packed(1, &zstd), vec![0; 9], packed(1, &zstd), packed(0, &zlib)]
        .concat();
    let bundle = isaforge_amdgpu::Bundle::decode(&file).unwrap();
    assert_eq!(Vec::from_iter(bundle.entries()), [("name", &*object); 4]);
    assert!(isaforge_amdgpu::Bundle::decode(&file[..file.len() - 6]).is_err());
}

/// Whether `file` differs from `original` only in the bytes of its sections.
fn has_same_structure(file: &[u8], original: &[u8]) -> bool {
    let object = CodeObject::decode(original).unwrap();
    let offsets = |name| {
        let bytes = object.section(name).unwrap();
        let start = bytes.as_ptr().addr() - original.as_ptr().addr();
        start..start + bytes.len()
    };
    let contents = [".text", ".rodata", ".note"].map(offsets);
    let mut changed = (0..file.len()).filter(|&at| file[at] != original[at]);
    changed.all(|at| contents.iter().any(|range| range.contains(&at)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_object_is_refused_or_keeps_its_code(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let original = CodeObject::parse(KERNEL).unwrap().encode();
        let mut file = original.clone();
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut file) = byte);
        let is_sound = has_same_structure(&file, &original);
        let decoded = CodeObject::decode(&file);
        prop_assert!(decoded.is_ok() || !is_sound);
        if let Ok(object) = decoded {
            object.kernels().for_each(|kernel| drop((kernel.flow().liveness(), kernel.occupancy())));
            drop(object.link());
            // Damaged tables may describe what no text can, such as a `.text` that holds data.
            let again = CodeObject::parse(&object.to_string());
            prop_assert!(again.is_ok() || !is_sound, "{again:?}");
            if let (Some(code), Ok(again)) = (object.section(".text"), again) {
                prop_assert_eq!(again.section(".text"), Some(code));
            }
        }
    }

    #[test]
    fn any_bytes_in_the_sections_are_listed_and_come_back(edits in prop::collection::vec((0..3_usize, any::<prop::sample::Index>(), any::<u8>()), 1..6)) {
        let mut file = CodeObject::parse(KERNEL).unwrap().encode();
        let names = [".text", ".rodata", ".note"];
        for (section, at, byte) in edits {
            let object = CodeObject::decode(&file).unwrap();
            let bytes = object.section(names[section]).unwrap();
            let offset = bytes.as_ptr().addr() - file.as_ptr().addr() + at.index(bytes.len());
            file[offset] = byte;
        }
        let object = CodeObject::decode(&file).unwrap();
        let again = CodeObject::parse(&object.to_string()).unwrap();
        prop_assert_eq!(names.map(|name| again.section(name)), names.map(|name| object.section(name)));
    }
}
