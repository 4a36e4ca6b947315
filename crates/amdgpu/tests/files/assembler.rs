//! What the assembler makes of a text, and which errors it finds.

use std::io;

use isaforge_amdgpu::{Assembler, CodeObject, ErrorKind, MAX_NESTING, Target, assemble_raw};

use super::{KERNEL, code};

fn errors(text: &str) -> String {
    assemble_raw(Target::GFX900, text).unwrap_err().to_string()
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
