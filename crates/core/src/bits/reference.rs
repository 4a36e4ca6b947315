//! A form as a manual shows it: its syntax, what its operands take, and its bits.

use super::v1::{Element, Layout, Operand, Shape};
use super::{FormInfo, OperandInfo, Piece};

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
        let layout = self.layout();
        let mut text = String::new();
        if layout.is(Layout::TEMPLATE) {
            self.describe_elements(layout.details.template, &mut text);
            return text;
        }
        self.describe_elements(&[Element::Mnemonic], &mut text);
        for operand in self.engine.operands(layout).take(layout.positional.into()) {
            describe_operand(operand, operand.kind.optional && !operand.kind.always, &mut text);
        }
        self.describe_elements(&[Element::Modifiers], &mut text);
        text
    }

    fn describe_elements(self, elements: &[Element], text: &mut String) {
        let engine = self.engine;
        for element in elements {
            match *element {
                Element::Text(literal) | Element::Prefix(literal) => text.push_str(literal),
                Element::Mnemonic => {
                    text.extend([engine.opcode(engine.opcode_of(self.index)).name, self.suffix()]);
                }
                Element::Operand { place, .. } => {
                    describe_operand(engine.operand_at(self.layout(), place.into()), false, text);
                }
                Element::Group(inner) => {
                    text.push('[');
                    self.describe_elements(inner, text);
                    text.push(']');
                }
                Element::Modifiers => {
                    for OperandInfo(modifier) in self.modifiers() {
                        describe_operand(modifier, modifier.kind.optional, text);
                    }
                }
            }
        }
    }

    /// What one of its operands takes, in words. Only the crate of the instruction set knows that
    /// for a kind that is written by hand.
    pub fn describe(self, operand: OperandInfo) -> Option<String> {
        let OperandInfo(operand) = operand;
        Some(match operand.kind.shape {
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
            Shape::Float(format) => format!("a floating-point number of {} bits", format.width()),
            Shape::Range => {
                let runs = self.engine.entries(operand.kind.table).filter(|entry| entry.count != 0);
                let runs: Vec<_> = runs.map(|run| run.spell("")).collect();
                format!("{} in a row of {}", operand.notation.registers, runs.join(", "))
            }
            Shape::Names { numbers } => {
                let names = self.engine.entries(operand.kind.table).map(|entry| entry.spell(""));
                let numbers = numbers.then(|| format!("0 to {}", operand.room));
                names.chain(numbers).collect::<Vec<_>>().join(", ")
            }
        })
    }

    /// The tags that it has while its operands are at their defaults.
    fn tag_bits(self) -> u128 {
        self.engine.effects(self.index, self.engine.blank(self.index)).tags()
    }

    /// The names of the grammar's tags that it has, such as the unit that runs it or the counter
    /// that it raises. Some operands may add others.
    pub fn tags(self) -> impl Iterator<Item = &'static str> {
        let (bits, all) = (self.tag_bits(), self.engine.extras.tags.iter().enumerate());
        all.filter(move |(bit, _)| bits >> bit & 1 != 0).map(|(_, name)| *name)
    }

    /// Each hazard in which it can be the first instruction: the summary, and the wait states that
    /// must pass before the second.
    pub fn hazards(self) -> impl Iterator<Item = (&'static str, u32)> {
        let (tags, all) = (self.tag_bits(), self.engine.extras.hazards.iter());
        let own = all.filter(move |hazard| {
            hazard.classes & self.engine.class != 0 && hazard.first.takes(tags)
        });
        own.map(|hazard| (hazard.summary, hazard.wait.into()))
    }

    /// Its bits from the lowest up, but for those that belong to another instruction.
    pub fn fields(self) -> Vec<FieldInfo> {
        let pattern = self.engine.pattern(self.index);
        let (blank, class) = (self.engine.blank(self.index), self.engine.class);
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
            let fixed = pattern.fixed.has(bit).then(|| u64::from(blank.has(bit)));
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

fn describe_operand(operand: &Operand, is_optional: bool, text: &mut String) {
    let has_value = !operand.name.is_empty() && operand.kind.shape != Shape::Flag;
    let value = if has_value { format!("<{}>", operand.name) } else { String::new() };
    let (open, close) = if is_optional { ("[", "]") } else { ("", "") };
    text.extend([operand.before, open, operand.kind.keyword, &value, close]);
}

impl Piece {
    /// Which bit of the value a bit of the instruction is, if the piece holds it.
    fn shift_of(self, bit: u32) -> Option<u32> {
        let within = bit.checked_sub(self.start())?;
        (within < self.width()).then_some(u32::from(self.shift) + within)
    }
}
