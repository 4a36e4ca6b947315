//! Reads `.debug_line`.
//!
//! A table that is damaged, or that a listing could not give back, is no error. It is not read, and
//! the listing shows it as data or leaves it out.

use std::borrow::Cow;

use gimli::{EndianSlice, LittleEndian};

use crate::CodeObject;
use crate::binary::lines::{LineTable, Row, SourceFile};
use crate::binary::{MemoryMap, Section, Spot};

/// A section of a relocatable object is given the address of its index plus one, shifted by this.
const SECTION_SHIFT: u32 = 40;

/// Names may share their bytes, but together they may be only this many times the object's size.
const NAME_SHARING: usize = 16;

/// The bytes of `section`, with its relocations applied. Code is at the address that
/// [`SECTION_SHIFT`] gives it, and any other section at 0.
fn relocated<'s>(object: &CodeObject<'_>, section: &'s Section<'_>) -> Option<Cow<'s, [u8]>> {
    let mut bytes = Cow::Borrowed(&*section.data);
    for relocation in &section.relocations {
        let spot = object.symbols[relocation.symbol?].spot()?;
        let is_code = !object.sections[spot.section].is_debug();
        let base = if is_code { (spot.section as u64 + 1) << SECTION_SHIFT } else { 0 };
        let value = base.wrapping_add(spot.offset).wrapping_add_signed(relocation.addend);
        let field = relocation.field(bytes.to_mut())?;
        field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
    }
    Some(bytes)
}

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Reads the line tables of `object` as one, if it has any and all are sound.
///
/// A linked object has a table from each of its parts, whose files get new numbers here. In a
/// relocatable one, other sections name those numbers, so only a single table is read.
pub(crate) fn read_lines(object: &CodeObject<'_>) -> Option<LineTable> {
    let section = object.sections.iter().find(|section| section.name == ".debug_line")?;
    let bytes = relocated(object, section)?;
    let strings = |name| Bytes::new(object.section(name).unwrap_or_default(), LittleEndian);
    let dwarf = gimli::Dwarf {
        debug_line: Bytes::new(&bytes, LittleEndian).into(),
        debug_line_str: strings(".debug_line_str").into(),
        debug_str: strings(".debug_str").into(),
        ..gimli::Dwarf::default()
    };
    let size: usize = object.sections.iter().map(|section| section.data.len()).sum();
    let mut name_room = size.saturating_mul(NAME_SHARING);
    let code = CodeFinder { object, map: object.memory_map() };
    let mut table = LineTable::default();
    let mut offset = 0;
    while offset < bytes.len() {
        if offset != 0 && !object.is_linked {
            return None;
        }
        let program =
            dwarf.debug_line.program(gimli::DebugLineOffset(offset), 8, None, None).ok()?;
        let header = program.header();
        if offset == 0 {
            table.first_number = first_file_number(header);
        }
        offset += usize::from(header.format().initial_length_size()) + header.unit_length();
        let new_first_number =
            table.first_number.checked_add(table.files.len().try_into().ok()?)?;
        for entry in header.file_names() {
            let file = read_file(&dwarf, header, entry)?;
            let text_size = file.text.as_ref().map_or(0, Vec::len);
            name_room = name_room.checked_sub(file.folder.len() + file.name.len() + text_size)?;
            table.files.push(file);
        }
        table.rows.extend(read_rows(program, new_first_number, &code)?);
    }
    let LineTable { first_number, files, rows } = table;
    (!files.is_empty()).then(|| LineTable::new(first_number, files, rows))
}

/// Files count from 0 in DWARF 5, and from 1 before.
fn first_file_number(header: &gimli::LineProgramHeader<Bytes<'_>>) -> u32 {
    u32::from(header.version() < 5)
}

/// Finds the code at the addresses of a table.
struct CodeFinder<'o> {
    object: &'o CodeObject<'o>,
    map: MemoryMap,
}

impl CodeFinder<'_> {
    fn find(&self, address: u64) -> Option<Spot> {
        let spot = if self.object.is_linked {
            self.map.find(address)?
        } else {
            let section = (address >> SECTION_SHIFT).checked_sub(1)? as usize;
            Spot { section, offset: address & ((1 << SECTION_SHIFT) - 1) }
        };
        let section = self.object.sections.get(spot.section)?;
        (section.is_code() && spot.offset <= section.size()).then_some(spot)
    }
}

/// The rows of one table, whose first file gets the number `new_first_number`.
fn read_rows(
    program: gimli::IncompleteLineProgram<Bytes<'_>>,
    new_first_number: u32,
    code: &CodeFinder<'_>,
) -> Option<Vec<Row>> {
    let first_number = u64::from(first_file_number(program.header()));
    let file_count = program.header().file_names().len() as u64;
    let (mut rows, mut program) = (Vec::new(), program.rows());
    let (mut starts_sequence, mut is_dropped) = (true, false);
    while let Some((_, row)) = program.next_row().ok()? {
        let spot = code.find(row.address());
        if starts_sequence {
            // A linker points the sequence of a function that it has dropped at no code.
            is_dropped = spot.is_none() && code.object.is_linked;
        }
        starts_sequence = row.end_sequence();
        if row.end_sequence() || is_dropped {
            continue;
        }
        let index =
            row.file_index().checked_sub(first_number).filter(|&index| index < file_count)?;
        let file = new_first_number.checked_add(index.try_into().ok()?)?;
        rows.push(read_row(row, spot?, file)?);
    }
    Some(rows)
}

fn read_file<'a>(
    dwarf: &gimli::Dwarf<Bytes<'a>>,
    header: &gimli::LineProgramHeader<Bytes<'a>>,
    entry: &gimli::FileEntry<Bytes<'a>>,
) -> Option<SourceFile> {
    let text = |value| dwarf.attr_line_string(value).ok().map(|bytes| bytes.to_vec());
    Some(SourceFile {
        folder: entry.directory(header).map_or(Some(Vec::new()), text)?,
        name: text(entry.path_name())?,
        md5: header.file_has_md5().then(|| *entry.md5()),
        text: entry.source().and_then(text).filter(|source| !source.is_empty()),
    })
}

fn read_row(row: &gimli::LineRow, spot: Spot, file: u32) -> Option<Row> {
    let column = match row.column() {
        gimli::ColumnType::LeftEdge => 0,
        gimli::ColumnType::Column(column) => column.get(),
    };
    Some(Row {
        spot,
        file,
        line: row.line().map_or(0, u64::from).try_into().ok()?,
        column: column.try_into().ok()?,
        discriminator: row.discriminator().try_into().ok()?,
        isa: row.isa().try_into().ok()?,
        is_statement: row.is_stmt(),
        starts_block: row.basic_block(),
        ends_prologue: row.prologue_end(),
        starts_epilogue: row.epilogue_begin(),
    })
}
