//! A form as a manual shows it: its syntax, what its operands take, and its bits.

use super::engine::Engine;
use super::tables::{Entry, Piece, Shape};
use super::{FormInfo, OperandInfo};

/// Neighbouring bits of a form that have one use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FieldInfo {
    /// The name of their field; empty for bits that tell the encoding, or that are reserved.
    pub name: &'static str,
    /// The lowest, where bit 0 is the lowest of the instruction's first byte.
    pub low: u32,
    /// How many there are.
    pub width: u32,
    /// If the field lies in several places, which bit of its value the lowest is.
    pub part: Option<u32>,
    /// Their value, if it is the same in every instruction of the form.
    pub fixed: Option<u64>,
}

impl FormInfo {
    /// Its text, with the name of each operand in its place and what is optional in brackets.
    pub fn syntax(self) -> String {
        let opcode = self.engine.form(self.index).0.opcode;
        let mut text = [self.engine.isa.opcodes[usize::from(opcode)].name, self.suffix()].concat();
        for (place, operand) in (0..).zip(self.engine.operands(self.layout())) {
            let kind = operand.kind;
            let value = match kind.shape {
                _ if operand.name.is_empty() => String::new(),
                Shape::Flag => String::new(),
                _ => format!("<{}>", operand.name),
            };
            let is_optional = kind.optional && (place >= self.layout().positional || !kind.always);
            let (open, close) = if is_optional { ("[", "]") } else { ("", "") };
            text.extend([operand.before, open, kind.keyword, &value, close]);
        }
        text
    }

    /// What one of its operands takes, in words. Only the crate of the instruction set knows that
    /// for a kind that is written by hand.
    pub fn describe(self, operand: OperandInfo) -> Option<String> {
        let spell = |entry: &Entry| match entry.count {
            0 => entry.name.to_owned(),
            count => format!("{0}{1} to {0}{2}", entry.name, entry.first, entry.first + count - 1),
        };
        Some(match operand.0.kind.shape {
            Shape::Hook(_) => return None,
            Shape::Flag => "a flag".to_owned(),
            Shape::List { bits, count, .. } => {
                format!("a list of {count}, each 0 to {}", (1_u64 << bits) - 1)
            }
            Shape::Number(number) => {
                let label = if number.relative { "a label, or " } else { "" };
                let range = format!("{label}{} to {}", number.min, number.max);
                if number.scale == 1 { range } else { format!("{range} by {}", number.scale) }
            }
            Shape::Names { numbers } => {
                let names = self.engine.entries(operand.0.kind.table).map(spell);
                let numbers = numbers.then(|| format!("0 to {}", operand.0.room));
                names.chain(numbers).collect::<Vec<_>>().join(", ")
            }
        })
    }

    /// Its bits from the lowest up, but for those that belong to another instruction.
    pub fn fields(self) -> Vec<FieldInfo> {
        let (form, _, pattern) = self.engine.form(self.index);
        let (blank, class) = (Engine::blank(form, pattern), self.engine.class);
        let bit_of = |words: [u64; 3], bit: u32| words[bit as usize / 64] >> (bit % 64) & 1;
        let fields = self.engine.isa.encodings[usize::from(pattern.encoding)].fields;
        let owner = |bit: u32| {
            fields.iter().find_map(|field| {
                let pieces = field.pieces(class);
                let shift = pieces.iter().find_map(|piece| piece.shift_of(bit))?;
                Some((field.name, (pieces.len() > 1).then_some(shift)))
            })
        };
        let mut runs = Vec::<FieldInfo>::new();
        for bit in 0..u32::from(pattern.size) * 8 {
            let fixed = (bit_of(pattern.fixed.0, bit) != 0).then(|| bit_of(blank.0, bit));
            let Some((name, part)) = owner(bit).or(fixed.map(|_| ("", None))) else { continue };
            match runs.last_mut() {
                Some(run)
                    if (run.name, run.low + run.width) == (name, bit)
                        && run.part.map(|first| first + run.width) == part
                        && run.width < u64::BITS =>
                {
                    run.fixed = run.fixed.zip(fixed).map(|(all, next)| all | next << run.width);
                    run.width += 1;
                }
                _ => runs.push(FieldInfo { name, low: bit, width: 1, part, fixed }),
            }
        }
        runs
    }
}

impl Piece {
    /// Which bit of the value a bit of the instruction is, if the piece holds it.
    fn shift_of(self, bit: u32) -> Option<u32> {
        let within = bit.checked_sub(self.word as u32 * 64 + u32::from(self.low))?;
        (within < self.mask.count_ones()).then_some(u32::from(self.shift) + within)
    }
}
