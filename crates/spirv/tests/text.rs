//! Listings, assembly and their errors.

use isaforge_spirv::types::{OpDecorate, OpName, OpTypeBool};
use isaforge_spirv::{Assembler, Builder, ByteOrder, Disassembler, Id, Module, Version, parse};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const SHADER: &str = include_str!("fixtures/shader.spvasm");

fn listing(text: &str) -> String {
    Disassembler::new().header(false).indent(false).to_text(&parse(text).unwrap())
}

fn errors(text: &str) -> Vec<String> {
    Assembler::new().check(text).unwrap_err().iter().map(ToString::to_string).collect()
}

#[test]
fn friendly_names_never_meet() {
    let text = r#"OpName %a "x" OpName %b "x_0" OpName %c "x" OpName %d "5" %e = OpLabel
        %t = OpTypeFloat 32 %k = OpConstant %t -1e-5 OpStore %c %d OpStore %e %k"#;
    assert!(listing(text).ends_with("OpStore %x_1 %5\nOpStore %5_0 %float_n9_99999975en06\n"));
}

#[test]
fn many_equal_names_and_nested_types_stay_small() {
    let mut builder = Builder::new(Version::LATEST);
    (1..50_000).for_each(|id| builder.add(OpName::new(Id(id), "a")));
    assert!(builder.finish().unwrap().to_string().ends_with("OpName %a_49997 \"a\"\n"));
    let arrays = (1..200).map(|id| format!("%{} = OpTypeArray %{id} %{id}\n", id + 1));
    assert!(listing(&arrays.collect::<String>()).len() < 1 << 20);
}

#[test]
fn unknown_words_print_as_numbers_and_keep_their_ids() {
    let text =
        "OpName %7 \"seven\"\nOpDecorate %9 !9999 %7\nOpUnknown(9998, 2) %9\n%7 = OpTypeBool";
    let module = Assembler::new().preserve_numeric_ids(true).parse(text).unwrap();
    let printed = module.to_string();
    assert!(
        printed.contains("OpDecorate %9 !9999 7 ") && printed.contains("; keep-ids: %seven=7"),
        "{printed}"
    );
    let again = parse(&printed).unwrap();
    assert_eq!(again.all::<OpTypeBool>().next().unwrap().result, Id(7));
    assert_eq!(again.all::<OpDecorate>().next().unwrap().target, Id(9));
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    for saved in [
        SHADER.replace('\n', "\r\n"),
        format!("\u{feff}{SHADER}"),
        format!("{SHADER}\0"),
        SHADER.replace(" %", "\t%"),
    ] {
        assert_eq!(parse(&saved.replace("\r\r", "\r")).unwrap(), parse(SHADER).unwrap());
    }
}

#[test]
fn every_mistake_gets_one_error() {
    let text = "OpCapability Shadr\n%t = OpTypeInt 32\n%c = OpConstant %t 1\n%u = OpTypeInt 8 0\n\
        %d = OpConstant %u 256\nOpRetrun\nOpReturn 1\nOpName %c \"open";
    let expected = [
        "1:14: unknown Capability `Shadr` (did you mean `Shader`?)",
        "2:6: OpTypeInt lacks its operand Signedness",
        "5:20: `256` does not fit in an unsigned 8-bit integer",
        "6:1: unknown instruction `OpRetrun` (did you mean `OpReturn`?)",
        "7:10: expected the next instruction (`Op...` or `%name = Op...`), found `1`",
        "8:11: the string does not end with a quote",
    ];
    assert_eq!(errors(text), expected);
}

#[test]
fn the_check_points_into_the_text() {
    Assembler::new().check(SHADER).unwrap();
    let text = "; Version: 1.0\n%a = OpLabel\n%a = OpLabel\nOpKill\n%p = OpTypePointer StorageBuffer %gone\nOpCapability !9999";
    let expected = [
        "3:1: `%a` is defined twice",
        "4:1: OpKill needs the capability Shader",
        "5:20: StorageBuffer needs the capability Shader",
        "5:20: StorageBuffer needs SPIR-V 1.3 or the extension SPV_KHR_storage_buffer_storage_class or the extension SPV_KHR_variable_pointers",
        "5:34: `%gone` is never defined",
        "6:14: OpCapability has the unknown Capability 9999",
    ];
    assert_eq!(errors(text), expected);
}

#[test]
fn the_check_points_into_a_binary() {
    let mut module = parse("%a = OpTypeVoid\nOpUnknown(21, 3) %b 32").unwrap();
    module.header_mut().bound = 2;
    let expected = "byte 0x1c: OpTypeInt lacks its operand Signedness\nbyte 0x20: `%2` is not below the header's bound of 2";
    assert_eq!(module.check().unwrap_err().to_string(), expected);
}

/// Listings of this format are stored, so this one must always assemble to these bytes.
#[test]
fn a_lossless_listing_of_format_1() {
    let text = "; SPIR-V\n; Lossless: 1\n; Byte order: big\n; Version: 0x01010307\n\
        ; Generator: 0xffff0002 (Unknown(65535); 2)\n; Bound: 3 (exact)\n; Schema: 9\n%5 = OpString !255\n";
    let words = [0x0723_0203, 0x0101_0307, 0xffff_0002, 3, 9, 0x3_0007, 5, 255_u32];
    let module = parse(text).unwrap();
    assert_eq!(module.encode(), words.map(u32::to_be_bytes).concat());
    assert_eq!(Disassembler::new().lossless(true).indent(false).to_text(&module), text);
    let newer = errors(&text.replace("Lossless: 1", "Lossless: 2"));
    assert_eq!(newer, ["2:1: this isaforge reads lossless listings of format 1, not 2"]);
}

/// The shader with some words changed, and some instructions cut short or made longer.
fn damaged_modules() -> impl Strategy<Value = Module> {
    let word = prop_oneof![0..70_u32, any::<u32>()];
    let edits = prop::collection::vec(
        (any::<prop::sample::Index>(), any::<prop::sample::Index>(), word, 0..4),
        1..12,
    );
    let original = parse(SHADER).unwrap();
    (edits, any::<[u32; 4]>(), any::<bool>()).prop_map(move |(edits, header, is_big)| {
        let mut instructions: Vec<_> =
            original.instructions().map(|next| next.words().to_vec()).collect();
        for (instruction, position, word, how) in edits {
            let words = instruction.get_mut(&mut instructions);
            match how {
                0 => words.push(word),
                1 => words.truncate(position.index(words.len()) + 1),
                _ => *position.get_mut(words) = word,
            }
            words[0] = (words.len() as u32) << 16 | words[0] & 0xffff;
        }
        let mut module =
            Module::from_words(&[&[0x0723_0203], &header[..], &instructions.concat()].concat())
                .unwrap();
        module.header_mut().byte_order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
        module
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_module_survives_bytes_and_lossless_text(module in damaged_modules()) {
        prop_assert_eq!(&Module::decode(&module.encode()).unwrap(), &module);
        for full in [false, true] {
            let options = Disassembler::new().comment(full).offsets(full).nested_indent(full);
            prop_assert_eq!(&parse(&options.lossless(true).to_text(&module)).unwrap(), &module);
            prop_assert!(options.reorder_blocks(full).to_text(&module).lines().count() >= module.instructions().len());
        }
        let size = module.encode().len();
        prop_assert!(module.check().err().iter().flatten().all(|error| error.offset().unwrap() < size));
    }

    #[test]
    fn damaged_text_gets_a_module_or_a_place(at in 0..SHADER.len(), cut in 0..9_usize, put in "[ -~\n\0]{0,3}") {
        let text = [&SHADER[..at], &put, &SHADER[(at + cut).min(SHADER.len())..]].concat();
        let errors = Assembler::new().check(&text).err();
        prop_assert!(errors.iter().flatten().all(|error| error.position().is_some() || error.message().contains("version")));
    }
}

#[test]
fn long_lines_and_long_runs_of_escapes_survive() {
    let ids = " %a".repeat(30_000);
    let text = format!(
        "OpName %a \"{}\"\n%t = OpTypeStruct{ids}{}",
        "\\\"".repeat(100_000),
        "\n ".repeat(100_000)
    );
    let module = parse(&text).unwrap();
    let printed = Disassembler::new().raw_id(true).to_text(&module);
    assert_eq!(parse(&printed).unwrap(), module);
}

#[test]
fn reading_in_pieces_gives_the_same_module_or_none() {
    let read = |text: &str| Assembler::new().try_read(text.as_bytes(), text.len() as u64);
    let lines =
        String::from_iter((0..9_000).map(|n| format!("%c{n} = OpConstant %float\n{n}\n OpNop\n")));
    let long = format!("{SHADER}{lines}");
    for text in [
        &long,
        &format!("\u{feff}{}", long.replace('\n', "\r\n")),
        &long.replace("\n OpNop\n", " "),
    ] {
        assert_eq!(read(text), parse(text).ok());
    }
    let cut_in_a_string = format!("OpName %a \"{}\"", &lines[..100_000]);
    assert!(parse(&cut_in_a_string).is_ok() && read(&cut_in_a_string).is_none());
    for refused in ["", "OpNope", &format!("{long}; keep-ids: %main=77")] {
        assert_eq!(read(refused), None);
    }
}
