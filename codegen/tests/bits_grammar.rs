//! The generator on grammars of the kind `bits`.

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
