//! The ELF objects that LLVM writes.

use std::collections::BTreeMap;

use isaforge_core::Location;
use object::elf::{EM_AMDGPU, FileHeader32};
use object::read::elf::{ElfFile32, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::decode;
use crate::code::ALIGNMENT;
use crate::{Code, Error, ErrorKind, Program, Target};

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
    let mut functions = BTreeMap::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        if let Some(section) = symbol.section_index() {
            functions
                .entry((section.0, symbol.address().try_into().map_err(damaged)?))
                .or_insert(symbol);
        }
    }
    let (mut code, mut total) = (Code::new(target), 0);
    let sections = file
        .sections()
        .filter(|section| section.kind() == SectionKind::Text && section.size() != 0);
    let sections: Vec<_> = sections.collect();
    for section in &sections {
        let (text, index) = (section.data().map_err(damaged)?, section.index().0);
        let base = section.file_range().map_or(0, |(offset, _)| offset as usize);
        total += text.len();
        if total > bytes.len() {
            return Err(damaged("its sections overlap"));
        }
        let mut own = functions.range((index, 0)..=(index, usize::MAX)).peekable();
        match own.peek().map(|&(&(_, start), _)| start.min(text.len())) {
            None => code.add_unnamed(text, base)?,
            Some(0) => {}
            Some(first) => {
                code.programs
                    .push(Program { tail: text[..first].to_vec(), ..Program::new(target) });
            }
        }
        while let Some((&(_, start), symbol)) = own.next() {
            let name = symbol.name_bytes().map_err(damaged)?;
            if name.len() > LONGEST_NAME {
                let message = format!("a function's name has more than {LONGEST_NAME} bytes");
                return Err(ErrorKind::TooLarge.at(Location::Whole, message));
            }
            let name = String::from_utf8_lossy(name).into_owned();
            let shown = name.escape_debug();
            let next = own.peek().map_or(text.len(), |&(&(_, next), _)| next.min(text.len()));
            let outside = || damaged(format!("`{shown}` lies outside its section"));
            let room = text.get(start..next).ok_or_else(outside)?;
            if !start.is_multiple_of(ALIGNMENT) {
                let message = format!("`{shown}` is not at a multiple of {ALIGNMENT} bytes");
                return Err(ErrorKind::Misaligned.at(Location::Offset(base + start), message));
            }
            let sized = room.get(..symbol.size() as usize).filter(|sized| !sized.is_empty());
            let (program, end) = decode::program(target, sized.unwrap_or(room), base + start)?;
            code.programs.push(Program { name, tail: room[end..].to_vec(), ..program });
        }
    }
    // A program that ends its section has no padding after it.
    if sections.len() == 1 {
        code.drop_padding();
    }
    Ok(code)
}
