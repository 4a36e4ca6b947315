//! The ELF objects that LLVM writes.
//!
//! Each function symbol starts a program, which reaches to the next one or to the end of its section.

use std::collections::{BTreeMap, HashMap};

use isaforge_core::Location;
use object::elf::{EM_AMDGPU, FileHeader32};
use object::read::elf::{ElfFile32, ElfSection32, ElfSymbol32, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind, SymbolKind,
};

use super::decode;
use crate::code::ALIGNMENT;
use crate::{Code, Error, ErrorKind, Program, Target};

/// Where the header has `e_machine` and `e_flags`, for errors to point at.
const MACHINE_OFFSET: usize = 18;
const FLAGS_OFFSET: usize = 36;

/// Many symbols may share one string, so without a limit a listing could be far larger than its file.
const LONGEST_NAME: usize = 4096;

fn damaged(cause: impl std::fmt::Display) -> Error {
    ErrorKind::BadObject.at(Location::Whole, format!("the ELF object is damaged: {cause}"))
}

pub(crate) fn header(bytes: &[u8]) -> Result<&FileHeader32<LittleEndian>, Error> {
    let header = FileHeader32::<LittleEndian>::parse(bytes).map_err(|cause| {
        ErrorKind::BadObject.at(Location::Offset(0), format!("not a 32-bit ELF object: {cause}"))
    })?;
    if header.e_machine(LittleEndian) != EM_AMDGPU {
        let message = "the ELF object is not for an AMD GPU";
        return Err(ErrorKind::BadObject.at(Location::Offset(MACHINE_OFFSET), message));
    }
    Ok(header)
}

pub(crate) fn read(target: Option<Target>, bytes: &[u8]) -> Result<Code, Error> {
    let machine = header(bytes)?.e_flags(LittleEndian).0 & 0xff;
    let named = Target::all().find(|target| target.value("elf_machine") == Some(machine.into()));
    let target = target.or(named).ok_or_else(|| {
        let message = format!("the object is for the unknown GPU {machine:#x}");
        ErrorKind::WrongTarget.at(Location::Offset(FLAGS_OFFSET), message)
    })?;
    let file = ElfFile32::<LittleEndian>::parse(bytes).map_err(damaged)?;
    let mut functions = functions_by_section(&file)?;
    let is_code = |section: &ElfSection32<'_, '_, LittleEndian>| {
        section.kind() == SectionKind::Text && section.size() != 0
    };
    let sections = Vec::from_iter(file.sections().filter(is_code));
    let (mut code, mut total) = (Code::new(target), 0);
    for section in &sections {
        let text = section.data().map_err(damaged)?;
        let base = section.file_range().map_or(0, |(offset, _)| offset as usize);
        total += text.len();
        if total > bytes.len() {
            return Err(damaged("its sections overlap"));
        }
        match functions.remove(&section.index()) {
            Some(functions) => add_functions(&mut code, &functions, text, base)?,
            None => code.add_unnamed(text, base)?,
        }
    }
    // A program that ends its section has no padding after it.
    if sections.len() == 1 {
        code.drop_padding();
    }
    Ok(code)
}

/// The functions of one section, by their offsets. Of two at one offset, the first counts.
type Functions<'d, 'f> = BTreeMap<usize, ElfSymbol32<'d, 'f, LittleEndian>>;

fn functions_by_section<'d, 'f>(
    file: &'f ElfFile32<'d, LittleEndian>,
) -> Result<HashMap<SectionIndex, Functions<'d, 'f>>, Error> {
    let mut sections = HashMap::<_, Functions>::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        if let Some(section) = symbol.section_index() {
            let start = symbol.address().try_into().map_err(damaged)?;
            sections.entry(section).or_default().entry(start).or_insert(symbol);
        }
    }
    Ok(sections)
}

/// Adds a program for each function of a section, whose bytes `text` stand at `base` in the file.
fn add_functions(
    code: &mut Code,
    functions: &Functions<'_, '_>,
    text: &[u8],
    base: usize,
) -> Result<(), Error> {
    let mut bounds = functions.keys().map(|&start| start.min(text.len())).chain([text.len()]);
    // Bytes before the first function are kept as a program of data alone.
    if let Some(first @ 1..) = bounds.next() {
        code.programs.push(Program { tail: text[..first].to_vec(), ..Program::new(code.target) });
    }
    for ((&start, symbol), next) in functions.iter().zip(bounds) {
        let name = symbol.name_bytes().map_err(damaged)?;
        if name.len() > LONGEST_NAME {
            let message = format!("a function's name has more than {LONGEST_NAME} bytes");
            return Err(ErrorKind::TooLarge.at(Location::Whole, message));
        }
        let name = String::from_utf8_lossy(name).into_owned();
        let shown = name.escape_debug();
        let outside = || damaged(format!("`{shown}` lies outside its section"));
        let room = text.get(start..next).ok_or_else(outside)?;
        if !start.is_multiple_of(ALIGNMENT) {
            let message = format!("`{shown}` is not at a multiple of {ALIGNMENT} bytes");
            return Err(ErrorKind::Misaligned.at(Location::Offset(base + start), message));
        }
        // A symbol with no size, or with a wrong one, has all the room up to the next.
        let sized = room.get(..symbol.size() as usize).filter(|sized| !sized.is_empty());
        let (program, end) = decode::program(code.target, sized.unwrap_or(room), base + start)?;
        code.programs.push(Program { name, tail: room[end..].to_vec(), ..program });
    }
    Ok(())
}
