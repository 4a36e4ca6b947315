//! SPIR-V against SPIRV-Tools.

#[path = "../../crates/spirv/examples/compute_shader.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod compute_shader;
#[path = "../../crates/spirv/tests/samples/mod.rs"]
#[expect(dead_code, reason = "the crate's own tests use the rest")]
mod samples;
#[path = "../../crates/spirv/examples/strip_and_rebind.rs"]
#[expect(dead_code, unreachable_pub, reason = "it is a program of its own")]
mod strip_and_rebind;

use isaforge_spirv::{Assembler, Disassembler, Module, grammar, parse};
use isaforge_tests::run_tool;

const SHADER: &str = include_str!("../../crates/spirv/tests/fixtures/shader.spvasm");

/// The tool's output, or else its complaint.
fn tool(name: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let done = run_tool(name, &[args, &["-"]].concat(), input);
    if done.status.success() {
        Ok(done.stdout)
    } else {
        Err(String::from_utf8_lossy(&done.stderr).into())
    }
}

fn their_listing(module: &Module, flags: &[&str]) -> Result<String, String> {
    tool("spirv-dis", flags, &module.encode()).map(|text| String::from_utf8(text).unwrap())
}

/// With the generator's word cleared, which is each tool's own.
fn their_binary(text: &str, flags: &[&str]) -> Result<Vec<u8>, String> {
    let mut binary = tool("spirv-as", &[flags, &["-o", "-"]].concat(), text.as_bytes())?;
    binary[8..12].fill(0);
    Ok(binary)
}

/// Samples that meet a fault of SPIRV-Tools 2026.2, by a word of their text.
const KNOWN_FAULTS: [&str; 5] = [
    // spirv-dis reads this float from memory that it has not set.
    "FPMaxErrorDecorationINTEL",
    // spirv-dis has no case for the parameter's kind.
    "InitModeALTERA",
    // spirv-as takes only one name for a required MemoryAccess.
    "OpCooperativeMatrixLoadTensorNV",
    "OpCooperativeMatrixStoreTensorNV",
    // spirv-as takes an encoding only with its own width, which a sample does not know.
    "OpTypeFloat",
];

#[test]
#[ignore = "needs SPIRV-Tools"]
fn every_sample_prints_and_assembles_alike() {
    let mut differences = Vec::new();
    for sample in samples::all() {
        let text = sample.module.to_string();
        let prints_alike = their_listing(&sample.module, &[]).as_ref() == Ok(&text);
        let assembles_alike =
            their_binary(&text, &[]).ok() == Assembler::new().assemble(&text).ok();
        if !(prints_alike && assembles_alike || KNOWN_FAULTS.iter().any(|word| text.contains(word)))
        {
            differences
                .push(format!("{prints_alike} {assembles_alike} {}", text.lines().last().unwrap()));
        }
    }
    assert_eq!(differences, [] as [String; 0]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn every_combination_of_flags_prints_alike() {
    type Option = fn(Disassembler) -> Disassembler;
    let flags: [(&str, Option); 8] = [
        ("--raw-id", |options| options.raw_id(true)),
        ("--no-header", |options| options.header(false)),
        ("--no-indent", |options| options.indent(false)),
        ("--offsets", |options| options.offsets(true)),
        ("--comment", |options| options.comment(true)),
        ("--nested-indent", |options| options.nested_indent(true)),
        ("--reorder-blocks", |options| options.reorder_blocks(true)),
        ("--color", |options| options.color(true)),
    ];
    let module = parse(SHADER).unwrap();
    for choice in 0..1 << flags.len() {
        let chosen = flags
            .iter()
            .enumerate()
            .filter(|(bit, _)| choice >> bit & 1 == 1)
            .map(|(_, flag)| flag);
        let names: Vec<_> = chosen.clone().map(|(name, _)| *name).collect();
        let options = chosen.fold(Disassembler::new(), |options, (_, apply)| apply(options));
        assert_eq!(Ok(options.to_text(&module)), their_listing(&module, &names), "{names:?}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn every_generator_has_the_same_name() {
    let mut module = Module::default();
    for tool in 0..60 {
        module.header_mut().generator = tool << 16 | 7;
        assert_eq!(Ok(module.to_string()), their_listing(&module, &[]));
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn every_environment_assembles_alike() {
    for &(name, version) in grammar::environments() {
        for text in ["; Version: 1.2\nOpNop", SHADER] {
            let ours = Assembler::new().version(version).assemble(text);
            assert_eq!(ours.ok(), their_binary(text, &["--target-env", name]).ok(), "{name}");
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn the_corners_of_the_syntax_assemble_alike() {
    let accepted = [
        SHADER,
        "\n",
        "%a = OpTypeVoid %1 = OpTypeBool %0x3 = OpLabel %010 = OpLabel %b = OpLabel %08 = OpLabel",
        "!0x00040018 %a %b 3 !0x00030005 %a \"ab\" OpNop !7 -1 1.5",
        "%r = OpLoad !5 %p 2 4 OpDecorate %r !11 %x \"s\" !3 OpCapability !1",
        "OpUnknown(21, 4) %t 32 !0 OpUnknown ( 0x9999 , 1 ) OpUnknown(5, 3) %t \"long name\"",
        "OpName %a \"a\\\\b\\\"c\\n;(d),\n\"; comment\n%b\n=\nOpLabel",
        "%s = OpExtInstImport \"NonSemantic.Shader.DebugInfo.102\" %a = OpExtInst %t %s DebugSource %f %g %h %b = OpExtInst %t %s 999 %a",
        "%a = OpSDotKHR %t %x %y OpStore %a %b None|Volatile|Volatile %p = OpPhi %t %a",
    ];
    let refused = [
        "",
        "OpLabel",
        "%a = OpNop",
        "OpName %a b",
        "OpName %a-b \"\"",
        "OpUnknown(1, 2)",
        "%a = OpTypeVoid %a = OpTypeBool",
        "OpLine %a -1 0",
        "OpNop ,",
    ];
    for text in accepted.iter().chain(&refused) {
        for flags in [&[][..], &["--preserve-numeric-ids"]] {
            let ours = Assembler::new().preserve_numeric_ids(!flags.is_empty()).assemble(text).ok();
            assert_eq!(ours.is_some(), accepted.contains(text), "{text}");
            assert_eq!(ours, their_binary(text, flags).ok(), "{flags:?} {text}");
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn literals_read_and_print_alike() {
    let floats = ["16", "32", "64", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8E5M2EXT"]
        .map(|format| format!("Float {format}"));
    let integers =
        ["Int 8 0", "Int 8 1", "Int 32 1", "Int 48 1", "Int 64 0", "Int 64 1"].map(String::from);
    let literals = "0 -0 +1 -1 017 0x80 0xFFFFFFFF 127 128 -128 -129 448 449 65520 1e5 1e39 1e-40 1e-320 .3 5. 1.e1 1e \
        -9223372036854775808 18446744073709551615 0x1p-24 0x1.fffp-8 0x.08p+3 -0x1.8p+16 0x1p+128 0x1p-149 0x10.1p0 inf nan";
    let mut differences = Vec::new();
    for declaration in floats.iter().chain(&integers) {
        // spirv-as makes other numbers of these in 8 bits, such as 2^-5 of 1e-40.
        let is_misread = |literal| {
            declaration.contains("Float8") && ["1e-40", "-0x1.8p+16", "0x1p+128"].contains(&literal)
        };
        for literal in literals.split_whitespace().filter(|&literal| !is_misread(literal)) {
            let text = format!("%t = OpType{declaration} %c = OpConstant %t {literal}");
            // We take a few texts that spirv-as refuses, but never the other way around.
            let Ok(theirs) = their_binary(&text, &[]) else { continue };
            let module = parse(&text).ok().filter(|module| module.encode() == theirs);
            if module.is_none_or(|module| Ok(module.to_string()) != their_listing(&module, &[])) {
                differences.push(text);
            }
        }
    }
    assert_eq!(differences, [] as [String; 0]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn spirv_val_accepts_what_the_examples_make() {
    let validate = |module: &Module| {
        tool("spirv-val", &["--target-env", "vulkan1.1"], &module.encode()).unwrap()
    };
    validate(&compute_shader::build().unwrap());
    let mut module = parse(SHADER).unwrap();
    validate(&module);
    strip_and_rebind::strip(&mut module);
    strip_and_rebind::rebind(&mut module, 3).unwrap();
    validate(&module);
}
