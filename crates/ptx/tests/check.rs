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
