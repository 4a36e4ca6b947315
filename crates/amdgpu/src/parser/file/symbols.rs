//! What ELF knows of each symbol beyond its value, and the directives that say so.

use isaforge_asm::{Cursor, Directive, Place, SymbolId, Symbols, Term, lexical};
use isaforge_core::bits::cursor::Reason;
use object::elf;

use super::sections::Sections;
use super::statement::{Assembly, Result, defined_twice};
use crate::binary::{Home, SHN_AMDGPU_LDS, STT_AMDGPU_HSA_KERNEL, Spot};

#[derive(Clone, Copy, Default)]
pub(super) struct Attribute {
    pub(super) binding: Option<elf::SymbolBind>,
    pub(super) kind: elf::SymbolType,
    pub(super) visibility: elf::SymbolVisibility,
    /// Whether a directive has named it, so that it may be another object's.
    pub(super) is_declared: bool,
    /// Whether it only stands for the start of the section of its name.
    pub(super) is_section: bool,
    common: Option<Common>,
}

/// A variable for which the linker finds room.
#[derive(Clone, Copy)]
struct Common {
    index: elf::SymbolSection,
    align_log2: u8,
}

pub(super) struct Size {
    pub(super) symbol: SymbolId,
    pub(super) term: Term,
    pub(super) place: Place,
}

#[derive(Default)]
pub(super) struct Attributes {
    /// By the index of the symbol. Later symbols have no attributes.
    all: Vec<Attribute>,
    pub(super) sizes: Vec<Size>,
    /// What `.file` has named.
    pub(super) source_files: Vec<String>,
}

/// Whether the table of symbols leaves `symbol` out unless a relocation needs it.
pub(super) fn is_temporary(symbols: &Symbols, symbol: SymbolId) -> bool {
    let name = symbols.name(symbol);
    name.is_empty() || name.starts_with(".L")
}

impl Attributes {
    pub(super) fn get(&self, symbol: SymbolId) -> Attribute {
        self.all.get(symbol.index()).copied().unwrap_or_default()
    }

    pub(super) fn get_mut(&mut self, symbol: SymbolId) -> &mut Attribute {
        if self.all.len() <= symbol.index() {
            self.all.resize(symbol.index() + 1, Attribute::default());
        }
        &mut self.all[symbol.index()]
    }

    pub(super) fn is_local(&self, symbols: &Symbols, symbol: SymbolId) -> bool {
        let attribute = self.get(symbol);
        match attribute.binding {
            Some(binding) => binding == elf::STB_LOCAL,
            None => symbols.is_defined(symbol) && attribute.common.is_none(),
        }
    }

    /// Where `symbol` is, once the text has ended. A variable that depends on another object's
    /// symbol is nowhere.
    pub(super) fn home(&self, symbols: &Symbols, symbol: SymbolId) -> Home {
        if let Some(Common { index, align_log2 }) = self.get(symbol).common {
            return Home::Common { index, align: 1 << align_log2 };
        }
        let Ok(value) = symbols.value(symbols.term(symbol)) else { return Home::Undefined };
        if let Some(number) = value.number() {
            return Home::Absolute(number as u64);
        }
        match value.plus.and_then(|label| symbols.address(label)) {
            Some(spot) if value.minus.is_none() && value.specifier.is_none() => {
                Home::In(spot.after(value.constant as u64))
            }
            _ => Home::Undefined,
        }
    }

    /// Lets the name of each section stand for its start, unless a symbol has that name.
    pub(super) fn name_sections(&mut self, assembly: &mut Assembly<'_>) {
        for section in 0..assembly.sections().len() {
            if let Some(symbol) = assembly.symbols().find(&assembly.sections()[section].name)
                && assembly.symbols_mut().define_label(symbol, Spot { section, offset: 0 })
            {
                self.get_mut(symbol).is_section = true;
            }
        }
    }

    fn read_name(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result<SymbolId> {
        let symbol = assembly.symbols_mut().intern(&lexical::name(cursor)?);
        self.get_mut(symbol).is_declared = true;
        Ok(symbol)
    }

    /// `.globl`, `.hidden` and the like, with a list of names.
    pub(super) fn declare(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        assembly.list(cursor, |assembly, cursor| {
            let symbol = self.read_name(assembly, cursor)?;
            let attribute = self.get_mut(symbol);
            match directive.name {
                ".globl" | ".global" => attribute.binding = Some(elf::STB_GLOBAL),
                ".weak" => attribute.binding = Some(elf::STB_WEAK),
                ".local" => attribute.binding = Some(elf::STB_LOCAL),
                ".hidden" => attribute.visibility = elf::STV_HIDDEN,
                ".protected" => attribute.visibility = elf::STV_PROTECTED,
                ".internal" => attribute.visibility = elf::STV_INTERNAL,
                _ => {}
            }
            Ok(())
        })
    }

    pub(super) fn set_type(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let symbol = self.read_name(assembly, cursor)?;
        cursor.eat(b',');
        if !cursor.eat(b'@') {
            cursor.eat(b'%');
        }
        let unknown = cursor.fault(Reason::Expected("`@function`, `@object` or `@notype`"));
        self.get_mut(symbol).kind = match &*lexical::name(cursor)? {
            "function" | "STT_FUNC" => elf::STT_FUNC,
            "object" | "STT_OBJECT" => elf::STT_OBJECT,
            "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
            _ => return Err(unknown.into()),
        };
        Ok(())
    }

    /// `.amdgpu_hsa_kernel NAME`: the symbol points at the header of code object version 2.
    pub(super) fn legacy_kernel(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let symbol = self.read_name(assembly, cursor)?;
        self.get_mut(symbol).kind = STT_AMDGPU_HSA_KERNEL;
        Ok(())
    }

    pub(super) fn set_size(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let symbol = assembly.symbols_mut().intern(&lexical::name(cursor)?);
        cursor.expect(",")?;
        let start = cursor.position();
        let term = assembly.expression(cursor, false)?;
        self.sizes.push(Size { symbol, term, place: assembly.place(cursor.since(start)) });
        Ok(())
    }

    /// `.comm`, `.lcomm` and `.amdgpu_lds`: a variable that has only a size and an alignment.
    pub(super) fn common(
        &mut self,
        assembly: &mut Assembly<'_>,
        sections: &mut Sections,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let is_lds = directive.name == ".amdgpu_lds";
        let symbol = self.read_name(assembly, cursor)?;
        cursor.expect(",")?;
        let size = assembly.bounded(cursor, 0, i64::MAX)?;
        // `.amdgpu_lds` gives its alignment in bytes, and the others as a power of two.
        let align = match (cursor.eat(b','), is_lds) {
            (true, true) => assembly.alignment(cursor)?,
            (true, false) => 1 << assembly.bounded(cursor, 0, 31)?,
            (false, true) => 4,
            (false, false) => 1,
        };
        if assembly.symbols().is_defined(symbol) {
            return Err(defined_twice(assembly.symbols().name(symbol), directive.span));
        }
        let attribute = self.get_mut(symbol);
        attribute.kind = elf::STT_OBJECT;
        let is_local = directive.name == ".lcomm" || attribute.binding == Some(elf::STB_LOCAL);
        if is_local && !is_lds {
            let spot = sections.reserve(assembly, size as u64, align, directive.span)?;
            assembly.symbols_mut().define_label(symbol, spot);
        } else {
            let index = if is_lds { SHN_AMDGPU_LDS } else { elf::SHN_COMMON };
            attribute.common = Some(Common { index, align_log2: align.ilog2() as u8 });
            assembly.symbols_mut().define_external(symbol);
        }
        self.sizes.push(Size { symbol, term: size.into(), place: assembly.place(directive.span) });
        Ok(())
    }

    /// `.file "NAME"`
    pub(super) fn source_file(&mut self, cursor: &mut Cursor<'_>) -> Result {
        self.source_files.push(lexical::name(cursor)?.into_owned());
        Ok(())
    }
}
