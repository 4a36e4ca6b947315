//! The R600 side of the commands.

use std::io::BufWriter;
use std::io::Write as _;
use std::path::Path;

use isaforge_r600::{Code, Errors, Target};

use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::output;
use crate::report::Reporter;

/// The GPU that `--target` names, if it is one of these.
pub(crate) fn target(name: Option<&str>) -> Option<Target> {
    name?.parse().ok()
}

/// Reads an object, or with `raw` and a target, bare code.
fn decode(input: &Input, target: Option<Target>, raw: bool, reporter: &Reporter) -> Outcome<Code> {
    let decoded = match target {
        Some(target) if raw => Code::decode(target, &input.bytes),
        _ => Code::decode_object(target, &input.bytes),
    };
    reporter.accept(input, decoded.map_err(Errors::from))
}

/// Reads an object or a listing.
pub(crate) fn load(input: &Input, target: Option<Target>, reporter: &Reporter) -> Outcome<Code> {
    if Code::is_object(&input.bytes) {
        return decode(input, target, false, reporter);
    }
    reporter.accept(input, Code::parse(target, input.text(reporter)?))
}

pub(crate) fn dis(
    input: &Input,
    target: Option<Target>,
    raw: bool,
    path: &Path,
    reporter: &Reporter,
) -> Outcome {
    let code = decode(input, target, raw, reporter)?;
    output::write(path, |out| {
        let mut out = BufWriter::new(out);
        write!(out, "{code}").and_then(|()| out.flush())
    })
}

pub(crate) fn asm(
    input: &Input,
    target: Option<Target>,
    raw: bool,
    path: Option<&Path>,
    reporter: &Reporter,
) -> Outcome {
    if !raw {
        return Err(Failure::Usage("R600 code is written as bare bytes only: pass --raw".into()));
    }
    let code = reporter.accept(input, Code::parse(target, input.text(reporter)?))?;
    let bytes = reporter.accept(input, code.encode().map_err(Errors::from))?;
    output::write(path.unwrap_or(Path::new("out.bin")), |out| out.write_all(&bytes))
}
