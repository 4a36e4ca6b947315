//! From programs and instructions to text.
//!
//! [`Code`], [`Program`] and [`Instruction`](crate::Instruction) print with `Display`. This module
//! streams a listing, and gives the lines of a part of one.
//!
//! ```
//! use isaforge_r600::{Program, Target, unparser};
//!
//! let program = Program::parse(Target::CAYMAN, "ALU a\nCF_END\na: .alu\nMOV R0.x, (0.25)")?;
//! let names = unparser::Unparser::new(&program);
//! let lines: Vec<String> = program.flow().steps().iter().map(|&step| names.step(step)).collect();
//! assert_eq!(lines, ["ALU alu0", "{ x: MOV R0.x, (0.25).x }", "CF_END"]);
//! # Ok::<(), isaforge_r600::Errors>(())
//! ```

mod listing;

use std::{fmt, io};

pub use listing::Unparser;

use crate::{Code, Program};

/// Writes the listing of `code`, one program at a time. It assembles to the same bytes.
///
/// # Errors
/// If `out` fails.
pub fn write(code: &Code, out: impl io::Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    io::Write::write_fmt(&mut out, format_args!("{code}"))?;
    io::Write::flush(&mut out)
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, ".target {}", self.target)?;
        if self.padding != 0 {
            writeln!(f, ".padding {:#010x}", self.padding)?;
        }
        self.programs.iter().try_for_each(|program| write!(f, "\n{program}"))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Unparser::new(self).listing())
    }
}
