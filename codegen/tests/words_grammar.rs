//! The message for each kind of mistake in a words grammar.

use snapbox::{assert_data_eq, file};

const MANIFEST: &str = "format = 1\nkind = \"words\"\n";

fn mistakes(manifest: &str, json: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("isa.toml"), format!("{MANIFEST}{manifest}")).unwrap();
    std::fs::write(folder.path().join("set.json"), json).unwrap();
    let shown = isaforge_codegen::generate(&folder).unwrap_err().to_string();
    shown.replace(&*folder.path().to_string_lossy(), "DIR") + "\n"
}

#[test]
fn mistakes_in_a_set() {
    let json = r#"{"instructions": [
{"opname": "A", "opcode": 1, "operands": [{"kind": "IdRf"}]},
{"opname": "B", "opcode": 1, "aliases": ["A"]},
{"opname": "two words", "opcode": -3, "version": "one"},
{"opname": "C", "opcode": 4, "operands": [{"kind": "IdRef", "quantifier": "?"}, {"kind": "IdResult"}]}
], "operand_kinds": [
{"kind": "Loop", "category": "ValueEnum", "enumerants": [{"enumerant": "X", "value": 0, "parameters": [{"kind": "Loop"}]}]},
{"kind": "Bits", "category": "BitEnum", "enumerants": [{"enumerant": "X", "value": 3, "parameters": [{"kind": "IdRef", "quantifier": "*"}]}]},
{"kind": "LiteralOdd", "category": "Literal"},
{"kind": "Single", "category": "Composite", "bases": ["IdRef"]}
]}"#;
    let manifest = r#"sets = [
{ file = "set.json", import = "A.1", prefix = "B.", flags = { may_lod = [], call = ["D"] } },
{ file = "sett.json", import = "A.1" },
]"#;
    assert_data_eq!(mistakes(manifest, json), file!["words_grammar/set.txt"].raw());
}

#[test]
fn mistakes_in_a_core_and_its_overlay() {
    let json = r#"{"instructions": [
{"opname": "Nop", "opcode": 65536, "capabilities": ["Shadr"]},
{"opname": "OpLate", "opcode": 1, "operands": [{"kind": "Capability"}, {"kind": "IdResult"}]}
], "operand_kinds": [
{"kind": "IdResult", "category": "Id"},
{"kind": "Capability", "category": "ValueEnum", "enumerants": [{"enumerant": "Shader", "value": 1}]}
]}"#;
    let manifest = r#"core = "set.json"
declarable = ["Capability.Kernel"]
sections = { names = ["OpLat", "@Debug"] }
environments = { one = [] }
float-encodings = { Tiny = { exponent = 1, fraction = 2 } }
friendly-names = { "OpLate Shader _ _" = "{2}" }"#;
    assert_data_eq!(mistakes(manifest, json), file!["words_grammar/core.txt"].raw());
}

#[test]
fn mistakes_in_the_files() {
    let listed = r#"sets = [{ file = "set.json", import = "A" }]"#;
    let shown = [
        mistakes("", "{}"),
        mistakes(listed, "{}"),
        mistakes(listed, "{\n\"instructions\": [{\"opcode\": 1}]}"),
    ];
    assert_data_eq!(shown.concat(), file!["words_grammar/files.txt"].raw());
}

#[test]
fn sizes_that_would_not_compile() {
    let ids = |count| vec![r#"{"kind": "IdRef"}"#; count].join(",\n");
    let kind = |name: &str, category: &str, parameters: &str| {
        let enumerant =
            format!(r#"{{"enumerant": "X", "value": 1, "parameters": [{parameters}]}}"#);
        format!(
            "{{\"kind\": \"{name}\", \"category\": \"{category}\",\n\"enumerants\": [{enumerant}]}}"
        )
    };
    let mut kinds = vec![kind("Wide", "BitEnum", &ids(13)), kind("K8", "ValueEnum", "")];
    let nested = |n| kind(&format!("K{n}"), "ValueEnum", &format!(r#"{{"kind": "K{}"}}"#, n + 1));
    kinds.extend((0..8).map(nested));
    kinds.push(kind("Typed", "ValueEnum", r#"{"kind": "IdResultType"}"#));
    let rows = (1..=30_000).map(|n| format!(r#"{{"opname": "I{n}", "opcode": {n}}}"#));
    let json = format!(
        r#"{{"operand_kinds": [{}], "instructions": [{{"opname": "A", "opcode": 0, "operands": [{}]}}, {}]}}"#,
        kinds.join(",\n") + "\n",
        ids(256) + "\n",
        rows.collect::<Vec<_>>().join(",\n")
    );
    let listed = r#"sets = [{ file = "set.json", import = "A" }]"#;
    assert_data_eq!(mistakes(listed, &json), file!["words_grammar/sizes.txt"].raw());
}
