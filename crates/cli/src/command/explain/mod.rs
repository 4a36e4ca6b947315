//! `explain`: each instruction set has a module here that is its [`Reference`].

mod amdgpu;
mod bits;
mod ptx;
mod r600;
mod spirv;

use clap::builder::PossibleValuesParser;
use isaforge_core::{Diagnostic, Location, SourceMap, names};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::report::Reporter;
use crate::sheet::Format;

/// A name that several instruction sets have means that of the first.
const REFERENCES: &[Reference] =
    &[ptx::REFERENCE, spirv::REFERENCE, amdgpu::REFERENCE, r600::REFERENCE];

/// How many names a wrong one is answered with.
const SUGGESTIONS: usize = 8;

/// What `explain` asks of an instruction set.
struct Reference {
    /// Its name for `--isa`.
    isa: &'static str,
    /// Every name that `entries` knows.
    names: fn() -> Vec<&'static str>,
    /// A [`crate::sheet`] for each thing that has the name; none if the name is unknown.
    entries: fn(&Explain) -> Outcome<Vec<Value>>,
}

/// Shows an instruction's forms, operands, encoding and availability
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge explain OpDecorate\n  isaforge explain fma --isa spirv\n  isaforge explain ds_add_u32 --target gfx900"
)]
pub(crate) struct Explain {
    name: String,
    /// The instruction set, where the name does not tell it
    #[arg(long, value_parser = PossibleValuesParser::new(REFERENCES.iter().map(|r| r.isa)))]
    isa: Option<String>,
    /// The processor whose encodings to show [default: the newest that has the instruction]
    #[arg(long)]
    target: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Explain {
    pub(crate) fn run(self) -> Outcome {
        for reference in self.references() {
            let entries = (reference.entries)(&self)?;
            if !entries.is_empty() {
                let others = self.references().filter(|other| {
                    other.isa != reference.isa
                        && (other.entries)(&self).is_ok_and(|entries| !entries.is_empty())
                });
                let others = Value::from_iter(others.map(|other| other.isa));
                let sheet = json!({ "isa": reference.isa, "also_in": others, "entries": entries });
                return self.format.print(&sheet);
            }
        }
        Reporter::default().show(&SourceMap::default(), [&self.unknown()]);
        Err(Failure::Reported)
    }

    fn references(&self) -> impl Iterator<Item = &'static Reference> {
        REFERENCES.iter().filter(|known| self.isa.as_ref().is_none_or(|isa| isa == known.isa))
    }

    /// Offers the names that are spelled most like it, then the shortest that contain it.
    fn unknown(&self) -> Diagnostic {
        let all: Vec<_> = self.references().flat_map(|reference| (reference.names)()).collect();
        let part = self.name.to_ascii_lowercase();
        let longer = all.iter().filter(|name| name.to_ascii_lowercase().contains(&part));
        let mut near: Vec<_> = names::near(&self.name, all.iter().copied()).collect();
        near.extend(longer.map(|&name| (name.len(), name)));
        near.sort_unstable();
        let mut offers = Vec::new();
        for offer in near.iter().map(|(_, name)| format!("`{name}`")) {
            if offers.len() < SUGGESTIONS && !offers.contains(&offer) {
                offers.push(offer);
            }
        }
        let message = format!("no instruction is named `{}`", self.name.escape_debug());
        let diagnostic = Diagnostic::error(Location::Whole, message);
        match offers.as_slice() {
            [] => diagnostic,
            _ => diagnostic.with_help(format!("the nearest names are {}", offers.join(", "))),
        }
    }
}

/// A diagram of an encoding, from the highest bit down, `row` bits to a line. A field is its label,
/// its lowest bit and its width; the bits of no field stay blank.
fn bit_diagram(size: u32, row: u32, fields: &[(&str, u32, u32)]) -> String {
    let field_at =
        |bit| fields.iter().position(|&(_, low, width)| (low..low + width).contains(&bit));
    let mut diagram = String::new();
    for first in (0..size).step_by(row as usize) {
        let bits: Vec<u32> = (first..size.min(first + row)).rev().collect();
        let (mut numbers, mut rule, mut labels) = (String::new(), "+".to_owned(), "|".to_owned());
        for run in bits.chunk_by(|&a, &b| field_at(a) == field_at(b)) {
            let (high, low) = (run[0], run[run.len() - 1]);
            let label = field_at(high).map_or("", |field| fields[field].0);
            let high = if high == low { String::new() } else { format!("{high} ") };
            let width = (run.len() * 2 - 1).max(label.len()).max(format!("{high}{low}").len());
            numbers += &format!(" {high}{low:>rest$}", rest = width - high.len());
            rule += &format!("{:-<width$}+", "");
            labels += &format!("{label:^width$}|");
        }
        diagram += &format!("{numbers}\n{rule}\n{labels}\n{rule}\n");
    }
    diagram
}
