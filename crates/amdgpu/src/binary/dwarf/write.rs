//! Writes `.debug_line` and `.debug_frame`.
//!
//! An assembled object has no addresses yet, so each table comes with the places in it that need a
//! relocation.

use foldhash::HashMap;
use gimli::write::{
    self, Address, CallFrameInstruction, EndianVec, FileId, FileInfo, LineProgram, LineString,
    RelocateWriter, RelocationTarget,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, Register};

use crate::binary::frames::{Frame, PlacedRule, Rule};
use crate::binary::lines::{LineTable, SourceFile};
use crate::binary::{Spot, relocation};

/// The DWARF number of the program counter, by LLVM's AMDGPUUsage.
const PROGRAM_COUNTER: Register = Register(16);

/// Instructions and stack slots are multiples of this many bytes.
const WORD: u8 = 4;

/// How often one file may be numbered.
const MAX_REPEATS: usize = 64;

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
    let mut program = start_program(table, encoding);
    let ids = add_files(&mut program, table)?;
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

fn line_string(text: &[u8]) -> LineString {
    // DWARF 4 would take an empty name for the end of its list.
    LineString::String(if text.is_empty() { b"." } else { text }.to_vec())
}

fn file_info(file: &SourceFile) -> FileInfo {
    FileInfo {
        md5: file.md5.unwrap_or_default(),
        source: Some(LineString::String(file.text.clone().unwrap_or_default())),
        ..FileInfo::default()
    }
}

fn start_program(table: &LineTable, encoding: Encoding) -> LineProgram {
    let root = &table.files[0];
    // DWARF 4 does not store the first folder, so there no file may be put in it by its name.
    let first_folder = if encoding.version >= 5 {
        line_string(&root.folder)
    } else {
        LineString::String(Vec::new())
    };
    // These are LLVM's parameters for the opcodes that advance both the line and the address.
    let lines = LineEncoding { line_base: -5, line_range: 14, ..LineEncoding::default() };
    let mut program = LineProgram::new(
        encoding,
        lines,
        first_folder,
        None,
        line_string(&root.name),
        Some(file_info(root)),
    );
    program.file_has_md5 = table.files.iter().all(|file| file.md5.is_some());
    program.file_has_source = table.files.iter().any(|file| file.text.is_some());
    program
}

/// Adds the files of `table` so that they keep their numbers, and returns their ids in order.
fn add_files(program: &mut LineProgram, table: &LineTable) -> Result<Vec<FileId>, String> {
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
                program.add_directory(line_string(&folder))
            };
            let id = program.add_file(line_string(&file.name), directory, Some(file_info(file)));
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
    Ok(ids)
}

/// Writes `.debug_frame`.
pub(crate) fn write_frames(frames: &[Frame]) -> Result<Written, String> {
    let mut table = write::FrameTable::default();
    let common = write::CommonInformationEntry::new(encoding(4), WORD, WORD as i8, PROGRAM_COUNTER);
    let common = table.add_cie(common);
    for frame in frames {
        let mut entry = write::FrameDescriptionEntry::new(address(frame.start), frame.size);
        for &PlacedRule { offset, rule } in &frame.rules {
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
