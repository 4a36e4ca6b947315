//! `check` against the verdicts of ptxas that `verdicts.txt` records.

#[path = "common/verdicts.rs"]
#[allow(dead_code, reason = "ptxas's own verdict is for the test that runs it")]
mod verdicts;

#[test]
fn check_gives_each_recorded_verdict() {
    let mut wrong = Vec::new();
    for verdict in verdicts::all() {
        let result = isaforge_ptx::check(&verdict.module, None);
        if result.is_ok() != verdict.check_accepts {
            wrong.push(format!("{}\n    {:?}", verdict.line, result.map(drop)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_check_without_trees_gives_the_same_verdicts() {
    let options = isaforge_ptx::CheckOptions::default();
    for verdict in verdicts::all() {
        // The lines near the end of a text always get trees.
        let padded = format!("{}{:300}", verdict.module, "");
        assert_eq!(
            options.check_and_warn(&padded).is_ok(),
            verdict.check_accepts,
            "{}",
            verdict.line
        );
    }
}
