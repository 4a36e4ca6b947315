//! The generator on grammars of the kind `bits`: its output, and its messages.

use std::path::Path;

const WREN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/wren");

/// `SNAPSHOTS=overwrite` writes the code that `bits_engine.rs` runs.
#[test]
fn the_made_up_isa_is_fresh() {
    let output = isaforge_codegen::generate(Path::new(WREN).join("grammar")).unwrap();
    let folder = Path::new(WREN).join("generated");
    if std::env::var_os("SNAPSHOTS").is_some_and(|action| action == "overwrite") {
        output.write(&folder).unwrap();
    }
    assert_eq!(output.stale(&folder).unwrap(), [] as [&Path; 0]);
}

#[test]
fn each_mistake_is_reported_at_its_line() {
    let clean = std::fs::read_to_string(Path::new(WREN).join("grammar/isa.toml")).unwrap();
    let clean = clean.replace("\r\n", "\n");
    let cases = [
        ("is = \"load\"", "is = \"laod\"", "unknown signature `laod`"),
        ("alu(mask)", "alu(musk)", "unknown kind `musk`"),
        ("alu(mask)", "alu(mask, mask)", "`alu` takes 1 arguments"),
        ("alu(mask)", "alu(mask) saturate", "unknown option `saturate`"),
        ("sat = 10", "sat = 9", "the fields `sat` and `round` overlap"),
        ("sat = 10", "sat = 16", "`16` is outside the 16 bits"),
        ("\"store\", op = 1", "\"store\", op = 0", "`store` has the bits of `load` on wren1"),
        ("\"store\", op = 1", "\"store\", op = 16", "16 does not fit in the field `op`"),
        ("\"store\", op = 1", "\"store\"", "the row needs an `op`"),
        ("{ first = 3, second", "{ frist = 3, second", "feature, mode or option `frist`"),
        ("{weight:signed}", "{wieght:signed}", "unknown field `wieght`"),
        ("{weight:signed}", "{weight:signed", "a `}` is missing"),
        ("{weight:signed}", "{op:signed}", "`op` has bits that the form fixes"),
        ("{status}", "{status}, {d:register}", "`d` has bits of another operand"),
        ("jz = \"jump_zero\"", "jz = \"jump_zeor\"", "unknown opcode `jump_zeor`"),
        ("[\"jump*\"]", "[\"jmp*\"]", "unknown opcode `jmp*`"),
        ("[\"branch\"]", "[\"brunch\"]", "unknown flag `brunch`"),
        ("tap = { is", "jumpZero = { is", "`jumpZero` and `jump_zero` have one name in Rust"),
        ("mask = { hex_from = 0 }", "mask = { is = \"mask\" }", "the kind is defined by itself"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (right, wrong, message) in cases {
        let line = clean[..clean.find(right).unwrap()].matches('\n').count() + 1;
        std::fs::write(folder.path().join("isa.toml"), clean.replace(right, wrong)).unwrap();
        let shown = isaforge_codegen::generate(folder.path()).unwrap_err().to_string();
        assert!(shown.contains(message), "{wrong}: {shown}");
        assert!(shown.contains(&format!("{line} |")), "{wrong} is on line {line}: {shown}");
    }
}
