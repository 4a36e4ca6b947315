//! The committed code must be what the grammars give, or the other tests would test old facts.

use std::process::Command;

#[test]
fn the_generated_code_is_up_to_date() {
    let done =
        Command::new(env!("CARGO_BIN_EXE_xtask")).args(["regenerate", "--check"]).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
}
