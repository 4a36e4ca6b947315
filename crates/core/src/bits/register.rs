//! The registers that a grammar's tables and effects name.

use std::fmt;

/// A register of an instruction set that has no hooks. It displays as its name.
///
/// Two registers are the same if they print the same, whichever table their names come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    stem: &'static str,
    number: Option<u64>,
}

impl Register {
    /// The register that prints as `name`.
    pub fn named(name: &'static str) -> Self {
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = &name[stem.len()..];
        match digits.parse() {
            Ok(number) if digits == "0" || !digits.starts_with('0') => Self::numbered(stem, number),
            _ => Self { stem: name, number: None },
        }
    }

    pub(super) fn numbered(stem: &'static str, number: u64) -> Self {
        Self { stem, number: Some(number) }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stem)?;
        self.number.map_or(Ok(()), |number| write!(f, "{number}"))
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
