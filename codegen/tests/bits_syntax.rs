//! Syntax beyond a mnemonic and a list, and whole programs, on made-up instruction sets.

/// A GPU with 128-bit instructions.
pub mod kestrel {
    include!("kestrel/generated/mod.rs");
}

use isaforge_asm::program::{assemble, disassemble};
use isaforge_core::bits::engine::random;
use isaforge_core::bits::{AnyInstruction, Flow, Processor};
use kestrel::instructions::{FfmaConstant, Predicate, Register, Typed};
use kestrel::types::{Instruction, Opcode, Target};

const FFMA: &str = "@!P0 FFMA.FTZ R1, -R2, c[0x0][0x160], R3 ;";

fn siskin() -> Processor {
    let loaded =
        isaforge_codegen::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/siskin")).unwrap();
    assert_eq!(loaded.warnings.to_string(), "");
    loaded.architecture.default_processor()
}

fn listing(processor: impl Into<Processor>, code: &[u8]) -> String {
    let mut text = Vec::new();
    disassemble(processor, code, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn names(registers: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(registers.map(|register| register.to_string())).join(" ")
}

#[test]
fn a_line_has_guards_dotted_modifiers_and_a_closing_mark() {
    let ffma = Instruction::parse(Target::KESTREL, FFMA).unwrap();
    let word =
        0x23 | 5 << 9 | 1 << 15 | 1 << 16 | 2 << 24 | 0x58 << 40 | 3 << 64 | 1 << 72 | 1_u128 << 80;
    assert_eq!(ffma.encode()[..], word.to_le_bytes());
    assert_eq!(ffma.to_string(), FFMA);
    assert_eq!((names(ffma.reads()), names(ffma.writes())), ("P0 R2 R3".into(), "R1".into()));
    assert!(ffma.flags().conditional());
    // One form for each shape of the second source, whatever the modifiers.
    assert_eq!(Opcode::Ffma.descriptor().forms(Target::KESTREL).count(), 3);
    let cases = [
        ("ffma.rm r1,|r2|.reuse,-1.5,rz;", "FFMA.RM R1, |R2|.reuse, -1.5, RZ ;"),
        ("@PT FFMA.RN R1, R2, -|c[1][8]|, R3 ;", "FFMA R1, R2, -|c[0x1][0x8]|, R3 ;"),
        ("LDG R0, [R[2:3] + 16];", "LDG R0, [R[2:3]+0x10] ;"),
        ("LDG R0, [R[2:3]];", "LDG R0, [R[2:3]] ;"),
        ("@P1 EXIT;", "@P1 EXIT ;"),
    ];
    for (typed, printed) in cases {
        assert_eq!(Instruction::parse(Target::KESTREL, typed).unwrap().to_string(), printed);
    }
    let refusals = [
        ("FFMA R1, |R2, R3, R4 ;", "expected `|`, found `,`"),
        ("FFMA R1, R2, R3, R4", "expected `;`"),
        ("FFMA R300, R2, R3, R4 ;", "`FFMA` takes `RZ` or `R0` to `R254`, found `R300`"),
        ("LDG R0, [R[2:4]] ;", "expected 2 registers, found `R[2:4`"),
        ("@P0 FMMA R1 ;", "unknown instruction `FMMA` (did you mean `FFMA`?)"),
    ];
    for (text, message) in refusals {
        assert_eq!(Instruction::parse(Target::KESTREL, text).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_struct_has_the_values_that_the_text_shows() {
    let mut ffma =
        FfmaConstant::new(Predicate::P0, Register::R1, Register::R2, 0, 0x160, Register::R3)
            .unwrap();
    (ffma.not, ffma.ftz, ffma.a_neg) = (true, true, true);
    let instruction = ffma.instruction(Target::KESTREL).unwrap();
    assert_eq!(instruction.to_string(), FFMA);
    assert_eq!(Typed::from(instruction), Typed::FfmaConstant(ffma));
    ffma.b_address = 2;
    let message = "`FFMA` takes 0 to 65532 by 4 as `b_address`, found 2";
    assert_eq!(ffma.instruction(Target::KESTREL).unwrap_err().message(), message);
}

#[test]
fn operands_append_words_and_an_alias_prints() {
    let cases: [(_, &[u8], _, _); 4] = [
        ("mov #-2, 6(r5)", &[0x75, 0x40, 0xfe, 0xff, 6, 0], "r5", ""),
        ("add @r4+, sp", &[0x21, 0x54], "r4 sp", "r4 sp"),
        ("xor r4, r5", &[0x05, 0x64], "r4 r5", "r5"),
        ("clr r4", &[0x04, 0x64], "", "r4"),
    ];
    for (text, bytes, reads, writes) in cases {
        let parsed = AnyInstruction::parse(siskin(), text).unwrap();
        assert_eq!(parsed.encode()[..], *bytes, "{text}");
        assert_eq!(AnyInstruction::decode(siskin(), bytes).unwrap().to_string(), text);
        assert_eq!((names(parsed.reads()), names(parsed.writes())), (reads.into(), writes.into()));
    }
}

#[test]
fn a_program_has_labels_macros_and_data() {
    let source = "top: swap r2, r3\n jmp near\nnear: jmp far\n .word far - near\n .zero 300\nfar: mov #top + 1, r2\n jmp far\n";
    let code = assemble(siskin(), source).unwrap();
    assert_eq!(code[6..14], [0, 0x10, 0, 0x20, 0x3a, 1, 0x32, 1]);
    let text = listing(siskin(), &code);
    assert!(
        text.starts_with(
            "\txor r2, r3\n\txor r3, r2\n\txor r2, r3\n\tjmp .L8\n.L8:\n\tjmp.far .L13a\n"
        ),
        "{text}"
    );
    assert!(text.ends_with(".L13a:\n\tmov #1, r2\n\tjmp .L13a\n"), "{text}");
    assert_eq!(assemble(siskin(), &text).unwrap(), code);
    let errors = assemble(siskin(), "jmp gone\nmov r2, r16").unwrap_err().to_string();
    assert_eq!(
        errors,
        "1:5: `gone` is not defined\n2:9: `mov` takes `sp` or `r0` to `r15`, found `r16`"
    );
}

#[test]
fn an_unknown_instruction_is_skipped_whole() {
    let text = listing(siskin(), &[0, 0xf0, 0x05, 0x64, 0x05, 0x64, 0x04, 0x64]);
    assert_eq!(text, "\t.byte 0x00, 0xf0, 0x05, 0x64, 0x05, 0x64 ; unknown opcode\n\tclr r4\n");
}

#[test]
fn any_bytes_survive_a_listing() {
    let mut random = random(1);
    let noise: Vec<u8> = (0..20_001).map(|_| random() as u8).collect();
    assert_eq!(assemble(siskin(), &listing(siskin(), &noise)).unwrap(), noise);
    let samples = (0..50).flat_map(|seed| Instruction::samples(Target::KESTREL, seed));
    let code: Vec<u8> = samples.flat_map(|sample| sample.encode().to_vec()).collect();
    let text = listing(Target::KESTREL, &code);
    assert!(!text.contains(".byte"), "{text}");
    assert_eq!(assemble(Target::KESTREL, &text).unwrap(), code);
}

#[test]
fn a_guarded_write_leaves_the_old_value_live() {
    let text = "top: @P0 FFMA R1, R2, 1.0, R2 ;\n FFMA R4, R1, R1, R1 ;\n @P1 BRA top ;\n EXIT ;";
    let flow = Flow::new(Target::KESTREL, &assemble(Target::KESTREL, text).unwrap());
    let entry = flow.graph().entry().unwrap();
    assert_eq!(flow.graph().successors(entry).len(), 2);
    let mut live =
        Vec::from_iter(flow.liveness().live_in(entry).iter().map(|id| flow.register(id)));
    live.sort();
    assert_eq!(names(live.into_iter()), "P0 P1 PT R1 R2");
}

/// Loads a grammar with one opcode that has these forms, and gives its warnings.
fn one_opcode(forms: &[&str]) -> (Processor, String) {
    let forms =
        Vec::from_iter(forms.iter().map(|form| format!("{{ encoding = 'E', {form} }}"))).join(", ");
    let grammar = format!(
        "format = 1\nkind = 'bits'\ntargets.t = {{}}\ntables.r = {{ 'r{{0..15}}' = 0 }}\n\
         encodings.E = {{ size = 16, fields = {{ op = '15:12', x = '11:8', y = '7:4', f = 3, z = '2:0' }} }}\n\
         signatures.s.forms = [{forms}]\nopcodes.do = {{ is = 's', op = 1 }}\n\
         [kinds]\nr = {{ table = 'r' }}\nu = {{}}\nsigned = {{ signed = true }}\nmaybe = {{ optional = true }}\n\
         minus = {{ flag = '-', optional = true }}\nempty = {{ min = 5, max = 2 }}"
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("isa.toml"), grammar).unwrap();
    let loaded = isaforge_codegen::load(&folder).unwrap();
    (loaded.architecture.default_processor(), loaded.warnings.to_string())
}

#[test]
fn a_syntax_with_one_meaning_round_trips() {
    let cases = [
        ("{x:r}, {f:minus}{y:r}", [0x20, 0x11], "do r1, r2"),
        ("{x:r}, {f:minus}{y:r}", [0x28, 0x11], "do r1, -r2"),
        ("[{x:u}+{y:r}]", [0x20, 0x11], "do [1+r2]"),
        ("{x:u}|{y:u}", [0x20, 0x11], "do 1|2"),
        ("v{x:u}, {y:u}h", [0x20, 0x11], "do v1, 2h"),
        ("{x:u} {y:signed}", [0xf0, 0x11], "do 1 -1"),
        ("{x:maybe}, {y:r}", [0x20, 0x10], "do r2"),
        ("{x:r}, {z:maybe}({y:r})", [0x20, 0x11], "do r1, (r2)"),
    ];
    for (syntax, bytes, text) in cases {
        let (processor, warnings) = one_opcode(&[&format!("syntax = '{syntax}'")]);
        assert_eq!(warnings, "");
        assert_eq!(AnyInstruction::decode(processor, &bytes).unwrap().to_string(), text);
        assert_eq!(assemble(processor, text).unwrap(), bytes);
    }
}

#[test]
fn a_doubtful_grammar_gets_a_warning_and_loses_no_byte() {
    let cases: [(&[&str], _); 4] = [
        (&["syntax = '{x:r}, {y:maybe}, {z:maybe}'"], "which assembles to"),
        (
            &["fixed.f = 0, syntax = '{x:u}'", "fixed.f = 1, syntax = '{x:signed}'"],
            "which assembles to",
        ),
        (&["syntax = '{z:r}'"], "the table of `r` has the value 15, but `z` holds at most 7"),
        (&["syntax = '{x:empty}'"], "its `min`, 5, is above its `max`, 2"),
    ];
    let every_word: Vec<u8> = (0x1000..0x2000_u16).flat_map(u16::to_le_bytes).collect();
    for (forms, warning) in cases {
        let (processor, warnings) = one_opcode(forms);
        assert!(warnings.contains(warning), "{warnings}");
        assert_eq!(assemble(processor, &listing(processor, &every_word)).unwrap(), every_word);
    }
}
