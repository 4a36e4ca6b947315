//! Each file in `cases` with its formatted text or its errors. `SNAPSHOTS=overwrite` blesses them.

use std::path::Path;

use snapbox::{Data, assert_data_eq};

const MODULE: &str = include_str!("cases/module.ptx");

#[test]
fn each_case_has_its_result() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = paths.filter(|path| path.extension().unwrap() == "ptx").collect();
    assert!(!cases.is_empty());
    for path in cases {
        let shown = match isaforge_ptx::check(&std::fs::read_to_string(&path).unwrap(), None) {
            Ok(module) => {
                let again = isaforge_ptx::parse(&module.to_string()).unwrap();
                assert_eq!((&again, again.to_string()), (&module, module.to_string()));
                module.to_string()
            }
            Err(errors) => format!("{errors}\n"),
        };
        assert_data_eq!(shown, Data::read_from(&path.with_extension("out"), None).raw());
    }
}

#[test]
fn text_as_editors_and_nvrtc_give_it_reads_the_same() {
    let clean = isaforge_ptx::parse(MODULE).unwrap().to_string();
    for text in [
        MODULE.replace('\n', "\r\n"),
        format!("\u{feff}{MODULE}"),
        MODULE.replace('\n', " \t\n"),
        format!("{MODULE}\0"),
    ] {
        assert_eq!(isaforge_ptx::parse(&text).unwrap().to_string(), clean);
    }
}

#[test]
fn a_lenient_parse_keeps_what_it_does_not_know() {
    let text = ".version 9.0\n.target sm_90\n\n.entry k()\n{\n\t@p warp.drive.b7 {a, b}, [c];\n\t.engage 9;\n\tret;\n}\n";
    assert_eq!(isaforge_ptx::parse(text).unwrap_err().len(), 2);
    assert_eq!(isaforge_ptx::parse_lenient(text).unwrap().to_string(), text);
    assert_eq!(isaforge_ptx::format(text).unwrap_err().len(), 2);
    assert_eq!(isaforge_ptx::format_lenient(text).unwrap(), text);
}

#[test]
fn formatting_gives_what_parsing_and_printing_do() {
    let parts = [
        ".entry k() { ret; }",
        ".extern .func f();",
        ".global .b32 g;",
        " // beside\n",
        "\n/* above */",
        ".entry bad() { add.s32 a; }",
        "",
    ];
    for first in parts {
        for second in parts {
            for third in parts {
                let text = format!(".version 9.0 .target sm_90 {first}{second}{third}");
                let printed = isaforge_ptx::parse(&text).map(|module| module.to_string());
                assert_eq!(printed.is_err(), text.contains("bad"), "{text}");
                assert_eq!(
                    isaforge_ptx::format(&text).map_err(|errors| errors.to_string()),
                    printed.map_err(|errors| errors.to_string()),
                );
            }
        }
    }
}

#[test]
fn writing_gives_the_whole_text_or_the_writers_error() {
    let body = "ret;".repeat(isaforge_core::text::CHUNK);
    let text = format!(".version 9.0 .target sm_90 .entry k() {{{body}}}");
    let (module, mut written) = (isaforge_ptx::parse(&text).unwrap(), Vec::new());
    module.write(&mut written).unwrap();
    assert!(written == isaforge_ptx::format(&text).unwrap().as_bytes());
    let error = module.write(&mut [0; 16][..]).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn every_prefix_of_a_module_is_read_or_refused() {
    let refused =
        (0..MODULE.len()).filter(|&end| isaforge_ptx::check(&MODULE[..end], None).is_err());
    assert!(refused.count() > MODULE.len() / 2);
}

#[test]
fn input_at_the_limits_fits_a_small_stack() {
    let nested = |blocks: usize, depth: usize| {
        let constant = format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
        format!(
            ".version 9.0 .target sm_90 .entry k() {}bar.sync {constant};{}",
            "{".repeat(1 + blocks),
            "}".repeat(1 + blocks)
        )
    };
    let (blocks, depth) = (isaforge_ptx::MAX_BLOCK_DEPTH, isaforge_ptx::MAX_EXPRESSION_DEPTH);
    let work = move || {
        let module = isaforge_ptx::check(&nested(blocks, depth), None).unwrap();
        let mut copy = module.clone();
        copy.functions_mut().for_each(|function| function.rewrite(|_| {}));
        for function in copy.functions_mut() {
            function.editor().apply(function).unwrap();
        }
        copy.prune().unwrap();
        assert_eq!(
            (copy.warnings().count(), isaforge_ptx::link([copy.clone()]).unwrap()),
            (0, module.clone())
        );
        assert!(isaforge_ptx::parse(&copy.to_string()).unwrap() == module);
        for text in [nested(blocks + 1, 1), nested(1, depth + 1)] {
            assert_eq!(
                isaforge_ptx::parse(&text).unwrap_err().first().kind(),
                isaforge_ptx::ErrorKind::Limit
            );
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn tokens_end_where_ptxas_ends_them() {
    use isaforge_ptx::{Statement, StatementKind, Unparse};
    let tokens = |text: &str| {
        let verbatim = Statement::from(StatementKind::Verbatim(text.into()));
        Vec::from_iter(verbatim.unparse_tokens().into_iter().map(|token| token.text)).join(" ")
    };
    assert_eq!(
        tokens("a.sp::2:4.b L:1 .x::y:z %r.x% 2\x0c.5"),
        "a.sp::2:4.b L : 1 .x::y : z %r.x % 2 .5"
    );
    assert_eq!(
        tokens("1e+5+0x1e+2-1.5E-3 0e-1 a. <<=\u{e9}"),
        "1e+5 + 0x1e + 2 - 1.5E-3 0e-1 a . << = \u{e9}"
    );
    assert_eq!(tokens("a/*;*/\"//\"/b//c"), "a /*;*/ \"//\" / b //c");
    let long = "a.b".repeat(200_000);
    assert!(tokens(&long) == long);
}

#[cfg(feature = "serde")]
#[test]
fn serde_keeps_a_module_and_checks_its_leaves() {
    let module = isaforge_ptx::parse(MODULE).unwrap();
    let json = serde_json::to_string(&module).unwrap();
    let read = |json: &str| serde_json::from_str::<isaforge_ptx::Module>(json);
    assert_eq!(read(&json).unwrap().to_string(), module.to_string());
    assert!(read(&json.replace("\"twice\"", "\"a; b\"")).is_err());
    assert!(read(&json.replace("// trailing", "// a\\nret;")).is_err());
}

/// `fabric.try_atom` has since gained a flag and an operand.
#[cfg(feature = "serde")]
#[test]
fn an_instruction_that_was_stored_before_its_form_grew_still_loads() {
    let stored = r#"{"FabricTryAtom":{"op":"Add","ty":"U32",
        "endpoint":{"Name":"e"},"endpoint_offset":{"Name":"o"},
        "dst":{"base":"d","offset":null,"indexed":false,"unified":false},
        "src":{"base":"s","offset":null,"indexed":false,"unified":false},
        "mbar":{"base":"m","offset":null,"indexed":false,"unified":false}}}"#;
    let instruction: isaforge_ptx::types::Instruction = serde_json::from_str(stored).unwrap();
    instruction.validate().unwrap();
    assert!(instruction.to_string().ends_with(".relaxed.sys.add.u32 [e, o], [d], [s], [m];"));
}
