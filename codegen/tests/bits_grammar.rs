//! The generator on grammars of the kind `bits`.

use std::path::Path;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// `SNAPSHOTS=overwrite` writes the code that `bits_engine.rs` and `bits_syntax.rs` run.
#[test]
fn the_made_up_isas_are_fresh() {
    for name in ["wren", "kestrel"] {
        let output =
            isaforge_codegen::generate(Path::new(TESTS).join(name).join("grammar")).unwrap();
        let folder = Path::new(TESTS).join(name).join("generated");
        if std::env::var_os("SNAPSHOTS").is_some_and(|action| action == "overwrite") {
            output.write(&folder).unwrap();
        }
        assert_eq!(output.stale(&folder).unwrap(), [] as [&Path; 0]);
        assert_eq!(output.warnings().to_string(), "");
    }
}

#[test]
#[cfg(unix)]
fn an_editors_lock_file_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(Path::new(TESTS).join("wren/grammar/isa.toml"), folder.path().join("isa.toml"))
        .unwrap();
    std::os::unix::fs::symlink("user@host.1234", folder.path().join(".#isa.toml")).unwrap();
    isaforge_codegen::generate(&folder).unwrap();
}
