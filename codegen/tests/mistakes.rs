//! The message for each kind of mistake in a bits or a text grammar. `SNAPSHOTS=overwrite` blesses
//! them.

use std::fs;
use std::path::Path;

use snapbox::{assert_data_eq, file};

const TEXT_FILES: [&str; 3] = ["isa.toml", "family.toml", "common/all.toml"];

/// For each edit of a clean grammar, the generator's first message.
fn messages(grammar: &str, files: &[&str], edits: &[(&str, &str)]) -> String {
    let grammar = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(grammar);
    isaforge_codegen::generate(&grammar).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("common")).unwrap();
    let message = |&(right, wrong): &(&str, &str)| {
        for name in files {
            let clean = fs::read_to_string(grammar.join(name)).unwrap().replace("\r\n", "\n");
            fs::write(folder.path().join(name), clean.replacen(right, wrong, 1)).unwrap();
        }
        let shown = isaforge_codegen::generate(&folder).expect_err(wrong).to_string();
        shown.split("\n\n").next().unwrap().replace(&*folder.path().to_string_lossy(), "DIR")
            + "\n\n"
    };
    edits.iter().map(message).collect()
}

#[test]
fn mistakes_in_a_bits_grammar() {
    let edits = [
        ("format = 1", "format = 2"),
        ("format = 1", ""),
        ("byte_order", "byte_ordre"),
        ("is = \"load\"", "is = \"laod\""),
        ("alu(mask)", "alu(musk)"),
        ("alu(mask)", "alu(mask, mask)"),
        ("alu(mask)", "alu(mask) saturate"),
        ("\"down\", \"up\"", "\"down\", \"down\""),
        ("\"down\", \"up\"", "\"r{0..1}\""),
        ("[lists]", "[lists]\nregister = []"),
        ("sat = 10", "sat = 9"),
        ("sat = 10", "sat = 16"),
        ("round = \"9:8\"", "round = \"8:9\""),
        ("weight = \"11:0\"", "weight = \"9:1\""),
        ("size = 16", "size = 12"),
        ("[encodings.Long]", "[encodings.Long]\nextends = [\"Long\"]"),
        ("fixed = { \"15\" = 0 }", "fixed = { \"15\" = 2 }"),
        (
            "context = \"filter\"\nsize = 16\nfields = { op = \"15:12\", weight = \"11:0\" }",
            "size = 16\nfields = { op = \"3:0\", weight = \"15:4\" }",
        ),
        ("\"store\", op = 1", "\"store\", op = 0"),
        ("\"store\", op = 1", "\"store\", op = 16"),
        ("\"store\", op = 1", "\"store\""),
        ("\"shuffle\" }", "\"shuffle\", op = 1 }"),
        ("{ first = 3, second", "{ frist = 3, second"),
        ("{weight:signed}", "{wieght:signed}"),
        ("{weight:signed}", "{weight:signed"),
        ("{weight:signed}", "{op:signed}"),
        ("{status}", "{status}, {d:register}"),
        (
            "syntax = \"{status}\" }",
            "syntax = \"{status}\" }, { encoding = \"Short\", op_offset = 12, syntax = \"{s:status}\" }",
        ),
        ("{ encoding = \"Filter\", syntax = \"{weight:signed}\" }", "{ include = \"tap\" }"),
        ("item_bits = 4", "item_bits = 5"),
        ("\"r{0..7}\"", "\"r{7..0}\""),
        ("jz = \"jump_zero\"", "jz = \"jump_zeor\""),
        ("jz = \"jump_zero\"", "jump = \"jump_zero\""),
        ("[\"jump*\"]", "[\"jmp*\"]"),
        ("[\"branch\"]", "[\"brunch\"]"),
        ("tap = { is", "jumpZero = { is"),
        ("tap = { is", "\"t p\" = { is"),
        ("mask = { hex_from = 0 }", "mask = { is = \"mask\" }"),
        ("[lists]", "[macros.twice]\nlines = [\"a\\nb\"]\n[lists]"),
        ("[lists]", "[macros.twice]\nlines = [\"a /* b\"]\n[lists]"),
        ("[lists]", "[macros.twice]\nlines = [\".ENDM\"]\n[lists]"),
    ];
    assert_data_eq!(
        messages("wren/grammar", &["isa.toml"], &edits),
        file!["mistakes/bits.txt"].raw()
    );
}

#[test]
fn mistakes_in_a_text_grammar() {
    let edits = [
        ("effects =", "efects ="),
        ("[a]{, count}", "[a]{, count"),
        ("\"$integer\"", "\"$integre\""),
        ("\"$integer\"", "\"b32|u64\""),
        ("\"$integer\"", "\"b32|f32\""),
        ("const 1..=4", "konst 1..=4"),
        ("const 1..=4", "const 4..=1"),
        ("count => mode=far", "count => mode=fra"),
        ("count => mode=far", "cuont => mode=far"),
        ("count => mode=far", "count and mode=far"),
        ("\"count => mode=far\"", "\"count => !count\", \"!count => count\""),
        ("side_effects", "side_efects"),
        ("ptx = \"2.0\", targets", "ptx = \"3.0\", targets"),
        ("sm_20+", "sm_30+"),
        ("\"FetchFloat\"", "\"Fetch\""),
        ("\"FetchFloat\"", "\"fetch float\""),
        ("[\"near\", \"far\"]", "[]"),
        ("[\"near\", \"far\"]", "[\"far\", \"a_b\", \"a::b\"]"),
        ("fetch.f32 d, [a]", "fetch.f32 d, d"),
    ];
    assert_data_eq!(messages("tiny_text", &TEXT_FILES, &edits), file!["mistakes/text.txt"].raw());
}

#[test]
fn json_means_the_same_as_toml_and_its_mistakes_have_their_place() {
    let toml = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wren/grammar");
    let value: serde_json::Value =
        toml::from_str(&fs::read_to_string(toml.join("isa.toml")).unwrap()).unwrap();
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("grammar");
    fs::create_dir(&folder).unwrap();
    let generate = |json: &str| {
        fs::write(folder.join("isa.json"), json).unwrap();
        isaforge_codegen::generate(&folder)
            .map_err(|error| error.to_string().replace(&*folder.to_string_lossy(), "DIR"))
    };
    let json = format!("{value:#}");
    let (of_json, of_toml) = (generate(&json).unwrap(), isaforge_codegen::generate(toml).unwrap());
    let renamed =
        |(path, text): (&str, &str)| (path.to_owned(), text.replace("isa.json", "isa.toml"));
    assert!(of_json.files().map(renamed).eq(of_toml.files().map(renamed)));
    let warning = of_json.warnings().to_string();
    assert!(warning.contains("only the order of the keys says that `sp` prints"), "{warning}");
    assert_eq!(of_toml.warnings().to_string(), "");
    let settled = json.replacen('{', r#"{"prints": {"register": ["sp"]},"#, 1);
    assert_eq!(generate(&settled).unwrap().warnings().to_string(), "");
    let edits = [
        ("\"alu(mask)\"", "\"alu(musk)\""),
        ("\"big\"", "null"),
        ("\"big\",", "\"big\""),
        ("\"wren2\"", "\"wren1\""),
    ];
    let shown =
        edits.map(|(right, wrong)| generate(&json.replacen(right, wrong, 1)).unwrap_err() + "\n\n");
    assert_data_eq!(shown.concat(), file!["mistakes/json.txt"].raw());
}

#[test]
fn a_text_grammar_that_is_not_ptx_is_told_what_it_can_be() {
    let shown = messages("tiny_text", &TEXT_FILES, &[("no edit", "but `bra.toml` is left out")]);
    assert!(shown.contains("either all of PTX or an extension of it"), "{shown}");
    assert!(shown.contains("extends = \"ptx\""), "{shown}");
}
