//! Diagrams of encodings, with a box for each field.

/// How many bits a line of a diagram shows.
const ROW: u32 = 32;

/// A range of bits with one meaning.
pub(crate) struct Field {
    content: Content,
    low: u32,
    width: u32,
}

enum Content {
    Name(String),
    Bits(u128),
}

impl Field {
    pub(crate) fn named(name: impl Into<String>, low: u32, width: u32) -> Self {
        Self { content: Content::Name(name.into()), low, width }
    }

    /// Bits that have no name and always hold `value`.
    pub(crate) fn fixed(value: u128, low: u32, width: u32) -> Self {
        Self { content: Content::Bits(value), low, width }
    }

    /// The label of a box with some of its `bits`. A field that crosses the end of a line has two
    /// boxes, and each shows only its own fixed bits.
    fn label(&self, bits: &[u32]) -> String {
        match &self.content {
            Content::Name(name) => name.clone(),
            Content::Bits(value) => bits
                .iter()
                .map(|bit| if value >> (bit - self.low) & 1 == 0 { '0' } else { '1' })
                .collect(),
        }
    }
}

/// A diagram of an encoding of `size` bits, from the highest bit of each line down. The bits of no
/// field stay blank.
pub(crate) fn bit_diagram(size: u32, fields: &[Field]) -> String {
    let field_at =
        |bit| fields.iter().position(|field| (field.low..field.low + field.width).contains(&bit));
    let mut diagram = String::new();
    for first in (0..size).step_by(ROW as usize) {
        let bits: Vec<u32> = (first..size.min(first + ROW)).rev().collect();
        let (mut numbers, mut rule, mut labels) = (String::new(), "+".to_owned(), "|".to_owned());
        for run in bits.chunk_by(|&upper, &lower| field_at(upper) == field_at(lower)) {
            let (high, low) = (run[0], run[run.len() - 1]);
            let label = field_at(high).map(|field| fields[field].label(run)).unwrap_or_default();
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
