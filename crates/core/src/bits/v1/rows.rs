//! Tables as people can review them, and their flat form for the engine.
//!
//! The engine finds things by index, which is compact and fast. Written out, though, one new row
//! would move every later index. So generated code gives names to its rows and lists each opcode's
//! forms under the opcode, and the compiler works out the indices.

use super::forms::{Form, Layout, Opcode, Pattern, form, opcode};
use super::isa::Classes;

/// Declares a static slice of rows, and a constant with the index of each.
#[doc(hidden)]
#[macro_export]
macro_rules! __bits_v1_table {
    ($table:ident: [$row:ty] by $index:ty; $($name:ident = $value:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, clippy::enum_variant_names)]
        enum Position { $($name,)* }
        $(pub const $name: $index = Position::$name as $index;)*
        pub static $table: &[$row] = &[$($value,)*];
    };
}

/// An opcode with its forms.
#[derive(Debug)]
pub struct Row {
    name: &'static str,
    summary: &'static str,
    effects: u16,
    forms: &'static [Way],
}

pub const fn row(
    name: &'static str,
    summary: &'static str,
    effects: u16,
    forms: &'static [Way],
) -> Row {
    Row { name, summary, effects, forms }
}

/// One form of a [`Row`]: its layout, its opcode number and its targets.
#[derive(Debug)]
pub struct Way(pub u16, pub u64, pub Classes);

/// The rows of each file of a grammar.
pub type Files<'a> = &'a [&'a [Row]];

pub const fn count_opcodes(mut files: Files<'_>) -> usize {
    let mut count = 0;
    while let [rows, later @ ..] = files {
        count += rows.len();
        files = later;
    }
    count
}

pub const fn count_forms(mut files: Files<'_>) -> usize {
    let mut count = 0;
    while let [rows, later_files @ ..] = files {
        let mut rows = *rows;
        while let [row, later @ ..] = rows {
            count += row.forms.len();
            rows = later;
        }
        files = later_files;
    }
    count
}

/// The table of opcodes, where `N` is [`count_opcodes`].
pub const fn flat_opcodes<const N: usize>(mut files: Files<'_>) -> [Opcode; N] {
    let mut flat = [const { opcode("", 0, 0..0) }; N];
    let (mut index, mut first_form) = (0, 0);
    while let [rows, later_files @ ..] = files {
        let mut rows = *rows;
        while let [row, later @ ..] = rows {
            let end = first_form + row.forms.len() as u16;
            flat[index] = opcode(row.name, row.effects, first_form..end).with_summary(row.summary);
            (index, first_form, rows) = (index + 1, end, later);
        }
        files = later_files;
    }
    flat
}

/// The table of forms, where `N` is [`count_forms`].
pub const fn flat_forms<const N: usize>(
    mut files: Files<'_>,
    layouts: &[Layout],
    patterns: &[Pattern],
) -> [Form; N] {
    let mut flat = [const { form(0, 0, 0, 0) }; N];
    let (mut index, mut opcode) = (0, 0);
    while let [rows, later_files @ ..] = files {
        let mut rows = *rows;
        while let [row, later_rows @ ..] = rows {
            let mut ways = row.forms;
            while let [Way(layout, op, classes), later @ ..] = ways {
                let pattern = &patterns[layouts[*layout as usize].pattern as usize];
                flat[index] = form(opcode, *layout, place_op(pattern, *op), *classes);
                (index, ways) = (index + 1, later);
            }
            (opcode, rows) = (opcode + 1, later_rows);
        }
        files = later_files;
    }
    flat
}

/// The word of an instruction that holds `op`, with nothing else in it.
pub const fn place_op(pattern: &Pattern, op: u64) -> u64 {
    let (mut code, mut pieces) = (0, pattern.op);
    while let [piece, later @ ..] = pieces {
        code |= (op >> piece.shift & piece.mask as u64) << piece.low;
        pieces = later;
    }
    code
}
