//! The assembler of whole files, code objects and their listings.
#![cfg(feature = "elf")]

use std::io;

use isaforge_amdgpu::{
    Assembler, CodeObject, Disassembler, ErrorKind, MAX_NESTING, Target, WaveSize, assemble_raw,
};
use proptest::prelude::*;

const KERNEL: &str = r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.globl count
.type count,@function
count:
  s_getpc_b64 s[2:3]
  s_add_u32 s2, s2, table@rel32@lo+4
  s_addc_u32 s3, s3, table@rel32@hi+12
.Lagain:
  v_cmp_eq_u32 vcc, v0, v9
  s_cbranch_vccz .Ldone
  s_branch .Lagain
.Ldone:
  s_endpgm
.size count, .-count
.rodata
.p2align 6
.amdhsa_kernel count
  .amdhsa_wavefront_size32 0
  .amdhsa_group_segment_fixed_size 128
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
table: .quad count, 7
.amdgpu_metadata
amdhsa.kernels:
  - .name: "a; b\n" ; a comment
    .symbol: count.kd
    .vgpr_count: 10
    .args: [{ .name: n, .size: 4, .offset: 8, .value_kind: by_value }]
.end_amdgpu_metadata
"#;

fn code(text: &str) -> Vec<u8> {
    assemble_raw(Target::GFX900, text).unwrap()
}

fn errors(text: &str) -> String {
    assemble_raw(Target::GFX900, text).unwrap_err().to_string()
}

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
fn a_listing_names_what_code_points_at() {
    let object = CodeObject::parse(KERNEL).unwrap();
    let mut listing = Vec::new();
    Disassembler::new().offsets(true).write(&object, &mut listing).unwrap();
    snapbox::assert_data_eq!(&*listing, snapbox::file!["files/listing.s"].raw());
    let again = CodeObject::parse(str::from_utf8(&listing).unwrap()).unwrap();
    assert_eq!(again.to_string(), object.to_string());
    for name in [".text", ".rodata", ".note"] {
        assert_eq!(again.section(name), object.section(name));
    }
}

#[test]
fn a_listing_is_the_same_on_every_core() {
    // Enough code for several batches, with rows, branches, gaps and both wave sizes.
    let mut text = format!("{KERNEL}.text\n.wave32\n.file 1 \"a.c\"\n");
    for number in 0..150 {
        let is_statement = number % 3 % 2;
        text += &format!(
            ".p2align 8\n.type f{number},@function\nf{number}:\n.loc 1 {number} 0 is_stmt {is_statement}
            .rept 100\nv_cmp_eq_u32 vcc_lo, {number}, v1\n.endr\ns_cbranch_vccz -2\n.zero 16
            s_mov_b32 s0, table@abs32@lo\n.long 0xffffffff\ns_endpgm\n.size f{number}, .-f{number}\n"
        );
    }
    let object = CodeObject::parse(&text).unwrap();
    for options in [Disassembler::new(), Disassembler::new().offsets(true).live(true)] {
        let [alone, side_by_side] = [false, true].map(|parallel| {
            let mut listing = Vec::new();
            options.parallel(parallel).write(&object, &mut listing).unwrap();
            String::from_utf8(listing).unwrap()
        });
        assert!(alone.lines().count() > 15_000);
        assert!(alone == side_by_side);
    }
}

#[test]
fn text_as_editors_save_it_gives_the_same_object() {
    let clean = CodeObject::parse(KERNEL).unwrap().encode();
    for text in [
        KERNEL.replace('\n', "\r\n"),
        format!("\u{feff}{KERNEL}"),
        KERNEL.replace('\n', " \t\n\n"),
        KERNEL.trim_end().into(),
    ] {
        assert_eq!(CodeObject::parse(&text).unwrap().encode(), clean);
    }
}

#[test]
fn names_that_need_quotes_come_back() {
    for name in ["v0", "vcc", "off", "a b", "1st", "x\\\"\\\\;y", "caf\u{e9}", ".L0"] {
        let text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.globl \"{name}\"\ns_mov_b32 s0, \"{name}\"@abs32@lo\ns_branch 0\n\"{name}\":"
        );
        let object = CodeObject::parse(&text).unwrap();
        assert_eq!(
            CodeObject::parse(&object.to_string()).unwrap().encode(),
            object.encode(),
            "{name}"
        );
    }
}

#[test]
fn macros_and_conditions_expand_as_in_the_gnu_assembler() {
    let cases: [(&str, &[u8]); 11] = [
        (
            ".macro m a, b=5\n.byte \\a, \\b\n.endm\nm 1 2\nm 1 + 2\nm b=7, a=(1 )\nm 4,",
            &[1, 2, 3, 5, 1, 7, 4, 5],
        ),
        (".macro m a:vararg\n.byte \\a\n.exitm\n.byte 9\n.endm\nm 1, 2 ; three", &[1, 2]),
        (".macro outer n\n.macro inner\\n\n.byte \\n\\()0\n.endm\n.endm\nouter 2\ninner2", &[20]),
        (
            ".macro s_nop n\n.byte \\@\n.endm\ns_nop 0\ns_nop 0\n.purgem s_nop\ns_nop 1",
            &[0, 1, 1, 0, 0x80, 0xbf],
        ),
        (
            ".rept 2\n.irp x, 5, 6\n.byte \\x\n.endr\n.endr\n.rept 2\n.byte \\+\n.endr",
            &[5, 6, 5, 6, 0, 1],
        ),
        (
            ".if 0\n.if 1\n.byte 1\n.else\n.byte 2\n.endif\n.elseif 1\n.byte 3\n.else\n.byte 4\n.endif",
            &[3],
        ),
        (
            ".ifdef x\n.err\n.endif\nx = 1\n.ifndef x\n.err\n.else\n.byte x\n.endif\n.ifb\n.byte 2\n.endif",
            &[1, 2],
        ),
        (".if 0\n/*\n.endif\n*/\n# it's\n.endif\n.byte 1 /* a\nb */ , 2", &[1, 2]),
        (".byte x\nx = 1\nx = x + 1\n.byte x", &[1, 2]),
        ("1: .byte 1f-1b\n1: .byte 1f-1b, .-1b\n1:", &[1, 2, 1]),
        (".uleb128 x\n.set x, 300\n.end\nnonsense", &[0xac, 0x82, 0x80, 0x80, 0]),
    ];
    for (text, bytes) in cases {
        assert_eq!(code(text), bytes, "{text}");
    }
}

#[test]
fn a_repeated_line_follows_its_symbols_macros_and_wave_size() {
    assert_eq!(code("n = 1\ns_nop n\nn = 2\ns_nop n\n"), code("s_nop 1\ns_nop 2"));
    assert_eq!(code("s_endpgm\n.macro s_endpgm\n.byte 1\n.endm\ns_endpgm\n")[4..], [1]);
    assert_eq!(
        code(
            "v_mov_b32 v7, 0\n.set .amdgcn.next_free_vgpr, 0\nv_mov_b32 v7, 0\n.byte .amdgcn.next_free_vgpr"
        )[8],
        8
    );
    let compare = "v_cmp_eq_u32 vcc_lo, 0, v0\n";
    assert!(assemble_raw(Target::GFX1100, &format!("{compare}.wave64\n{compare}")).is_err());
}

/// `line` with its VGPRs moved, each by the next of `steps`. A tuple keeps its length.
fn renumbered(line: &str, steps: &mut impl Iterator<Item = u32>) -> String {
    let moved = |word: &str, step: u32| {
        let pieces = word.split_inclusive(|character: char| !character.is_ascii_digit());
        let moved = pieces.map(|piece| {
            let (digits, rest) =
                piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
            digits.parse().map_or(piece.into(), |number: u32| format!("{}{rest}", number + step))
        });
        moved.collect::<String>()
    };
    let is_vgpr = |word: &str| {
        let rest = word.trim_start_matches(['-', '|', '[']).strip_prefix('v');
        rest.is_some_and(|rest| rest.starts_with(|next: char| next == '[' || next.is_ascii_digit()))
    };
    let words = line
        .split(' ')
        .map(|word| if is_vgpr(word) { moved(word, steps.next().unwrap()) } else { word.into() });
    Vec::from_iter(words).join(" ")
}

#[test]
fn lines_that_differ_only_in_their_vgprs_assemble_as_each_does_alone() {
    for target in [Target::GFX90A, Target::GFX1030, Target::GFX1100, Target::GFX1250] {
        let mut steps = [0, 1, 2, 0, 64, 3, 0, 2, 128, 0, 4, 0, 1].into_iter().cycle();
        let mut lines = Vec::new();
        for sample in isaforge_amdgpu::Instruction::samples(target, 1).step_by(3) {
            // Without its suffix, a line leaves the choice of its encoding to the assembler.
            let line = sample.to_string().replace("_e32", "").replace("_e64 ", " ");
            let variants = [(); 3].map(|()| renumbered(&line, &mut steps));
            lines.extend(variants.into_iter().chain([line]));
        }
        let alone: Vec<_> = lines
            .iter()
            .filter_map(|line| isaforge_amdgpu::Instruction::parse(target, line).ok())
            .collect();
        let (together, _) =
            Assembler::new().target(target).instructions(&(lines.join("\n") + "\n"));
        assert!(alone.len() > lines.len() / 2);
        assert_eq!(together.iter().zip(&alone).find(|(left, right)| left != right), None);
        assert_eq!(together.len(), alone.len());
    }
}

#[test]
fn only_a_descriptor_that_is_assembled_sets_the_wave_size() {
    let block = ".rodata\n.amdhsa_kernel k\n.amdhsa_wavefront_size32 SIZE\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n";
    let wave64 = block.replace("SIZE", "0");
    let takes = |mask: &str, rest: &str| {
        let text = format!("k: v_cmp_eq_u32 {mask}, v0, v1\n{rest}");
        Assembler::new().target(Target::GFX1100).define("SIZE", 0).parse(&text).is_ok()
    };
    for rest in [format!(".if 0\n{wave64}.endif"), format!("/*\n{wave64}*/")] {
        assert!(takes("vcc_lo", &rest) && !takes("vcc", &rest), "{rest}");
    }
    for rest in [&wave64, block] {
        assert!(takes("vcc", rest) && !takes("vcc_lo", rest), "{rest}");
    }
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

#[test]
fn each_fault_is_told_at_its_line() {
    let cases = [
        (
            "s_branch far\n.zero 200000\nfar:",
            "1:10: the branch's distance in words, 50000, is out of range: -32768 to 32767 fit",
        ),
        ("s_nop 0\ns_branch nowhere", "2:10: `nowhere` is not defined"),
        ("v_mov_b32 v0, vv1", "1:15: `vv1` is not defined"),
        (
            ".globl x\ns_mov_b32 s0, x@rel32@lo",
            "2:15: only a linker can fill in the address of `x`, and bare code has none",
        ),
        (".p2alig 4", "1:1: unknown directive `.p2alig` (did you mean `.p2align`?)"),
        ("a:\na:", "2:1: `a` is already defined"),
        (
            ".set a, b\n.set b, a",
            "1:6: the value depends on itself\n2:6: the value depends on itself",
        ),
        (
            ".rept n\n.endr\nn = 1",
            "1:7: `n` is not defined before this line, which needs its value",
        ),
        (
            "v_add_u16 v2, step, v3\nstep = 0x23456",
            "1:15: the value, 144470, is out of range: -32768 to 65535 fit",
        ),
        (".equiv lanes, 64\n.set lanes, 32", "2:6: `lanes` is already defined"),
        (".loc 1 2 3", "1:6: no `.file` has this number"),
        (".file 2 \"b.c\"", "1:1: no `.file` has the lower number 1"),
        (".cfi_startproc", "1:1: the frame has no `.cfi_endproc`"),
        (".byte 256", "1:7: `256` is out of range: -128 to 255 fit"),
        (".if 1\n", "1:1: the condition has no `.endif`"),
        ("\n.macro m\n", "2:1: `.macro` has no `.endm`"),
        ("/* \n", "1:1: the comment is never closed"),
        (".bss\n.byte 1", "2:7: `.bss` can hold only zeros"),
        (
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"",
            "1:16: the target is already amdgcn-amd-amdhsa--gfx900",
        ),
        (
            ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.end_amdhsa_kernel\nk:",
            "1:1: the kernel needs `.amdhsa_next_free_sgpr`",
        ),
        (
            ".amdgpu_metadata\na: 1\nb: [\n.end_amdgpu_metadata",
            "4:1: while parsing a node, did not find expected node content",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(errors(text), expected);
    }
}

#[test]
fn a_fault_in_an_included_macro_shows_its_line_and_the_call() {
    let read = |name: &str| match name {
        "moves.inc" => Ok(b"; moves\n.macro move to\n  v_mov_b32 \\to, 0\n.endm".to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let (text, mut assembler) = (
        ".include \"moves.inc\"\nmove v1\nmove s1",
        Assembler::new().target(Target::GFX900).files(read),
    );
    let errors = assembler.assemble(text).unwrap_err();
    let (sources, diagnostic) = (assembler.sources("main.s", text), errors.first().diagnostic());
    let place = |span| sources.locate(span).map(|(name, at)| format!("{name}:{at}")).unwrap();
    assert_eq!(
        (place(errors.first().span().unwrap()), place(diagnostic.related[0].0)),
        ("moves.inc:3:3".into(), "main.s:3:1".into())
    );
    assert_eq!(diagnostic.help.as_deref(), Some("the line expands to `v_mov_b32 s1, 0`"));
}

#[test]
fn input_past_a_limit_is_refused_and_input_at_it_fits_a_small_stack() {
    let nested = |depth: usize| {
        format!(
            ".macro m n\n.if \\n\nm \\n-1\n.else\n.byte {}1{}\n.endif\n.endm\nm {}",
            "(".repeat(200),
            ")".repeat(200),
            depth - 1
        )
    };
    let chain: String = (0..50_000).map(|at| format!(".set x{at}, x{}+1\n", at + 1)).collect();
    let work = move || {
        assert_eq!(code(&nested(MAX_NESTING)), [1]);
        assert_eq!(code(&format!(".short x0\n{chain}x50000 = 0")), 50_000_u16.to_le_bytes());
        for text in [
            &nested(MAX_NESTING + 1),
            ".fill 1 << 40",
            ".rept 1 << 40\n.endr",
            ".macro m a\nm \\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\n.endm\nm x",
        ] {
            assert_eq!(
                assemble_raw(Target::GFX900, text).unwrap_err().first().kind(),
                ErrorKind::Limit
            );
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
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
