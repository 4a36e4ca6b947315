//! Line tables and call frames as DWARF, which `gimli` reads and writes.

use std::borrow::Cow;

use foldhash::HashMap;
use gimli::write::{
    self, Address, CallFrameInstruction, EndianVec, FileId, FileInfo, LineProgram, LineString,
    RelocateWriter, RelocationTarget,
};
use gimli::{Encoding, EndianSlice, Format, LineEncoding, LittleEndian, Register};

use super::frames::{Frame, Rule};
use super::lines::{LineTable, Row, SourceFile};
use super::object::{CodeObject, Section, Spot};
use super::relocation;

/// The DWARF number of the program counter, by LLVM's AMDGPUUsage.
const PROGRAM_COUNTER: Register = Register(16);

/// Instructions and stack slots are multiples of this many bytes.
const WORD: u8 = 4;

/// How often one file may be numbered.
const MAX_REPEATS: usize = 64;

/// A section of a relocatable object is given the address of its index plus one, shifted by this.
const SECTION_SHIFT: u32 = 40;

/// The bytes of a debug section.
pub(crate) struct Written {
    pub(crate) bytes: Vec<u8>,
    pub(crate) align: u64,
    pub(crate) pointers: Vec<Pointer>,
}

/// Bytes that need a relocation.
pub(crate) struct Pointer {
    pub(crate) offset: u64,
    pub(crate) kind: u32,
    /// The start of the section of code that it points into, unless it points into these bytes.
    pub(crate) code: Option<Spot>,
    pub(crate) addend: i64,
}

/// Keeps the relocations that `gimli` asks for. Its symbols are our sections.
struct Writer {
    bytes: EndianVec<LittleEndian>,
    pointers: Vec<Pointer>,
}

impl Writer {
    fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), pointers: Vec::new() }
    }

    fn finish(self, align: u64) -> Written {
        Written { bytes: self.bytes.into_vec(), align, pointers: self.pointers }
    }
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, wanted: write::Relocation) {
        self.pointers.push(Pointer {
            offset: wanted.offset as u64,
            kind: if wanted.size == 8 { relocation::ABS64 } else { relocation::ABS32 },
            code: match wanted.target {
                RelocationTarget::Symbol(section) => Some(Spot { section, offset: 0 }),
                RelocationTarget::Section(_) => None,
            },
            addend: wanted.addend,
        });
    }
}

fn encoding(version: u16) -> Encoding {
    Encoding { format: Format::Dwarf32, version, address_size: 8 }
}

fn address(spot: Spot) -> Address {
    Address::Symbol { symbol: spot.section, addend: spot.offset as i64 }
}

/// Writes `.debug_line`. Each section's rows are one sequence, which ends with the section.
pub(crate) fn write_lines(
    table: &LineTable,
    size_of: impl Fn(usize) -> u64,
) -> Result<Written, String> {
    let encoding = encoding(if table.first_number == 0 { 5 } else { 4 });
    let (mut program, ids) = start_program(table, encoding)?;
    for rows in table.rows.chunk_by(|left, right| left.spot.section == right.spot.section) {
        let start = rows[0].spot;
        program.begin_sequence(Some(address(start)));
        for row in rows {
            let next = program.row();
            next.address_offset = row.spot.offset - start.offset;
            next.file = ids[(row.file - table.first_number) as usize];
            next.line = row.line.into();
            next.column = row.column.into();
            next.discriminator = row.discriminator.into();
            next.isa = row.isa.into();
            next.is_statement = row.is_statement;
            next.basic_block = row.starts_block;
            next.prologue_end = row.ends_prologue;
            next.epilogue_begin = row.starts_epilogue;
            program.generate_row();
        }
        program.end_sequence(size_of(start.section) - start.offset);
    }
    let mut section = write::DebugLine(Writer::new());
    let written =
        program.write(&mut section, encoding, &mut Default::default(), &mut Default::default());
    written.map_err(|error| error.to_string())?;
    Ok(section.0.finish(1))
}

/// Makes a program with the files of `table`, which keep their numbers.
fn start_program(
    table: &LineTable,
    encoding: Encoding,
) -> Result<(LineProgram, Vec<FileId>), String> {
    // DWARF 4 would take an empty name for the end of its list.
    let string =
        |text: &[u8]| LineString::String(if text.is_empty() { b"." } else { text }.to_vec());
    let info = |file: &SourceFile| FileInfo {
        md5: file.md5.unwrap_or_default(),
        source: Some(LineString::String(file.text.clone().unwrap_or_default())),
        ..FileInfo::default()
    };
    let root = &table.files[0];
    // DWARF 4 does not store the first folder, so there no file may be put in it by its name.
    let first_folder =
        if encoding.version >= 5 { string(&root.folder) } else { LineString::String(Vec::new()) };
    let lines = LineEncoding { line_base: -5, line_range: 14, ..LineEncoding::default() };
    let mut program =
        LineProgram::new(encoding, lines, first_folder, None, string(&root.name), Some(info(root)));
    program.file_has_md5 = table.files.iter().all(|file| file.md5.is_some());
    program.file_has_source = table.files.iter().any(|file| file.text.is_some());

    let mut ids = Vec::new();
    let mut known: HashMap<FileId, usize> = HashMap::default();
    for file in &table.files {
        let mut folder = file.folder.clone();
        // `gimli` would give a file that is numbered twice one number, and shift the later ones,
        // which other sections name. So each repeat spells its folder in another way.
        loop {
            let directory = if folder.is_empty() {
                program.default_directory()
            } else {
                program.add_directory(string(&folder))
            };
            let id = program.add_file(string(&file.name), directory, Some(info(file)));
            let count = known.entry(id).or_default();
            *count += 1;
            if *count > MAX_REPEATS {
                return Err(format!("one file has more than {MAX_REPEATS} numbers"));
            }
            if *count == 1 {
                ids.push(id);
                break;
            }
            folder.extend_from_slice(if folder.is_empty() { b"." } else { b"/." });
        }
    }
    Ok((program, ids))
}

/// Writes `.debug_frame`.
pub(crate) fn write_frames(frames: &[Frame]) -> Result<Written, String> {
    let mut table = write::FrameTable::default();
    let common = write::CommonInformationEntry::new(encoding(4), WORD, WORD as i8, PROGRAM_COUNTER);
    let common = table.add_cie(common);
    for frame in frames {
        let mut entry = write::FrameDescriptionEntry::new(address(frame.start), frame.size);
        for &(offset, rule) in &frame.rules {
            entry.add_instruction(offset, frame_instruction(rule));
        }
        table.add_fde(common, entry);
    }
    let mut section = write::DebugFrame(Writer::new());
    table.write_debug_frame(&mut section).map_err(|error| error.to_string())?;
    Ok(section.0.finish(8))
}

fn frame_instruction(rule: Rule) -> CallFrameInstruction {
    match rule {
        Rule::Frame { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
        Rule::FrameRegister(register) => CallFrameInstruction::CfaRegister(Register(register)),
        Rule::FrameOffset(offset) => CallFrameInstruction::CfaOffset(offset),
        Rule::SavedAt { register, offset } => {
            CallFrameInstruction::Offset(Register(register), offset)
        }
        Rule::SavedIn { register, other } => {
            CallFrameInstruction::Register(Register(register), Register(other))
        }
        Rule::Restore(register) => CallFrameInstruction::Restore(Register(register)),
        Rule::Undefined(register) => CallFrameInstruction::Undefined(Register(register)),
        Rule::SameValue(register) => CallFrameInstruction::SameValue(Register(register)),
        Rule::RememberState => CallFrameInstruction::RememberState,
        Rule::RestoreState => CallFrameInstruction::RestoreState,
    }
}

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
    let map = object.memory_map();
    let spot_of = |address: u64| {
        if object.is_linked {
            return map.find(address);
        }
        let section = (address >> SECTION_SHIFT).checked_sub(1)? as usize;
        let offset = address & ((1 << SECTION_SHIFT) - 1);
        (offset <= object.sections.get(section)?.size()).then_some(Spot { section, offset })
    };
    // Names may share their bytes, so their total is bounded by the size of the file.
    let mut room = object.sections.iter().map(|section| section.data.len()).sum::<usize>() * 16;
    let (mut files, mut rows, mut first_number) = (Vec::new(), Vec::new(), None);
    let mut offset = 0;
    while offset < bytes.len() {
        let program =
            dwarf.debug_line.program(gimli::DebugLineOffset(offset), 8, None, None).ok()?;
        let header = program.header();
        if offset != 0 && !object.is_linked {
            return None;
        }
        offset += usize::from(header.format().initial_length_size()) + header.unit_length();
        let own_first = u64::from(header.version() < 5);
        let shift = *first_number.get_or_insert(own_first) + files.len() as u64;
        let count = header.file_names().len() as u64;
        for entry in header.file_names() {
            let file = read_file(&dwarf, header, entry)?;
            room = room.checked_sub(
                file.folder.len() + file.name.len() + file.text.as_ref().map_or(0, Vec::len),
            )?;
            files.push(file);
        }
        let mut program = program.rows();
        // A linker points the sequence of a function that it has dropped at no code.
        let (mut is_first, mut is_dropped) = (true, false);
        while let Some((_, row)) = program.next_row().ok()? {
            let spot =
                spot_of(row.address()).filter(|spot| object.sections[spot.section].is_code());
            if std::mem::replace(&mut is_first, row.end_sequence()) {
                is_dropped = spot.is_none();
            }
            if row.end_sequence() || is_dropped && object.is_linked {
                continue;
            }
            let index = row.file_index().checked_sub(own_first).filter(|&index| index < count)?;
            rows.push(read_row(row, spot?, u32::try_from(index + shift).ok()?)?);
        }
    }
    (!files.is_empty()).then(|| LineTable::new(first_number.unwrap_or(0) as u32, files, rows))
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
