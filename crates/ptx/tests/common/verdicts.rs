//! Reads `verdicts.txt`, for the test of `check` and for the test that asks ptxas.

const HEADER: &str = ".version 8.7 .target sm_90 .address_size 64";
const KERNEL: &str = ".entry k() { .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>; \
                      .reg .b64 %rd<4>; .reg .f32 %f<4>;";

pub(crate) struct Verdict {
    pub(crate) line: &'static str,
    pub(crate) module: String,
    pub(crate) ptxas_accepts: bool,
    pub(crate) check_accepts: bool,
}

pub(crate) fn all() -> Vec<Verdict> {
    let lines = include_str!("../verdicts.txt").lines();
    let verdicts: Vec<_> =
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(read).collect();
    assert!(verdicts.len() > 200);
    verdicts
}

fn read(line: &'static str) -> Verdict {
    let (verdict, text) = line.split_once(' ').unwrap();
    let header = if text.starts_with(".version") { "" } else { HEADER };
    let ptxas_accepts = verdict.starts_with("accept");
    Verdict {
        line,
        module: format!("{header} {}\n", text.replace("K {", KERNEL)),
        ptxas_accepts,
        check_accepts: ptxas_accepts != verdict.ends_with('!'),
    }
}
