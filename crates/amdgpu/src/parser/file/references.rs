//! Bytes that depend on a symbol. Once the text has ended, each gets its value if that is a number
//! or a fixed distance, and otherwise becomes a relocation. The choices are those of `llvm-mc`.

use isaforge_asm::{Cursor, DataReference, Place, SymbolId, Symbols, Term, Value, lexical};
use isaforge_core::Span;
use isaforge_core::bits::cursor::Reason;
use object::elf;

use super::statement::{Assembly, Result, error, read_u32};
use super::symbols::{Attributes, is_temporary};
use crate::binary::{Home, Spot, descriptor, relocation};
use crate::tables::table;
use crate::{ErrorKind, Target};

/// What a run is for, which decides what may be left to a linker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    Object,
    /// The bytes of `.text` alone, which no linker will see.
    BareCode,
    /// The instructions, to be shown with their bytes.
    Instructions,
}

/// What the bytes are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// Words from the end of the instruction, which starts here.
    Branch,
    /// An instruction's literal, in which an address counts from the literal's own.
    Literal {
        size: u8,
        is_16_bit: bool,
    },
    Data {
        size: u8,
    },
    /// The distance from a kernel's descriptor to its code.
    Entry,
    /// The place that `.reloc` names, with its type.
    Explicit {
        kind: u32,
    },
}

struct Reference {
    spot: Spot,
    usage: Usage,
    term: Term,
    place: Place,
}

/// A relocation before the table of symbols is laid out.
pub(super) struct Pending {
    pub(super) spot: Spot,
    pub(super) kind: u32,
    pub(super) anchor: Anchor,
    pub(super) addend: i64,
}

/// What a relocation counts from.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Nothing,
    #[cfg(feature = "dwarf")]
    Section(usize),
    Symbol(SymbolId),
    /// A symbol that no linker replaces, so that its section can stand in for it.
    Local {
        symbol: SymbolId,
        spot: Spot,
    },
}

/// An address as a symbol and a distance from it.
struct Pointee {
    symbol: SymbolId,
    addend: i64,
}

enum Resolution {
    Number(i64),
    Relocation(Pending),
}

#[derive(Default)]
pub(super) struct References {
    all: Vec<Reference>,
}

impl References {
    /// Adds an operand of the instruction that has just been emitted.
    pub(super) fn add(
        &mut self,
        assembly: &mut Assembly<'_>,
        spot: Spot,
        usage: Usage,
        term: Term,
        span: Span,
    ) -> Result {
        // A section of zeros stores no bytes that could be patched.
        assembly.reserve(0, span)?;
        self.all.push(Reference { spot, usage, term, place: assembly.place(span) });
        Ok(())
    }

    /// Adds the field of a descriptor that points at `code`.
    pub(super) fn add_entry(&mut self, spot: Spot, code: Term, place: Place) {
        self.all.push(Reference { spot, usage: Usage::Entry, term: code, place });
    }

    /// `.reloc OFFSET, TYPE[, VALUE]`
    pub(super) fn explicit(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let start = cursor.position();
        let offset = assembly.expression(cursor, false)?;
        let span = cursor.since(start);
        let Some(spot) = spot_in_section(assembly, offset) else {
            let message = "expected a place in this section that is known by now";
            return Err(error(ErrorKind::Symbol, span, message));
        };
        cursor.expect(",")?;
        let kind = if cursor.peek().is_ascii_digit() {
            read_u32(assembly, cursor)?
        } else {
            let unknown = cursor.fault(Reason::Unknown("type of relocation"));
            // Every processor has the same types.
            Target::GFX900.look_up(table::RELOCATIONS, lexical::word(cursor)?).ok_or(unknown)?
        };
        let term = if cursor.eat(b',') { assembly.expression(cursor, false)? } else { 0.into() };
        let place = assembly.place(span);
        self.all.push(Reference { spot, usage: Usage::Explicit { kind }, term, place });
        Ok(())
    }

    /// Fills in these references and `data`, or adds their relocations.
    pub(super) fn resolve(
        &mut self,
        assembly: &mut Assembly<'_>,
        attributes: &Attributes,
        data: Vec<DataReference>,
        product: Product,
        relocations: &mut Vec<Pending>,
    ) {
        let mut settle = |assembly: &mut Assembly<'_>, spot, usage, value, place| {
            let resolver = Resolver { assembly, attributes, product, spot, usage };
            let outcome = match resolver.resolve(value) {
                Ok(Resolution::Number(number)) => write_number(assembly, spot, usage, number),
                Ok(Resolution::Relocation(pending)) => {
                    relocations.push(pending);
                    if usage == Usage::Branch && product == Product::Object {
                        assembly.patch(spot, &relocation::BLANK_BRANCH);
                    }
                    Ok(())
                }
                Err(message) => Err(message),
            };
            if let Err(message) = outcome {
                assembly.report(place, ErrorKind::Symbol, message);
            }
        };
        for Reference { spot, usage, term, place } in std::mem::take(&mut self.all) {
            match assembly.symbols().value(term) {
                _ if assembly.is_abandoned() => return,
                Ok(value) => settle(assembly, spot, usage, value, place),
                Err(cause) => {
                    assembly.report(place, ErrorKind::Symbol, assembly.symbols().explain(cause));
                }
            }
        }
        for DataReference { address, size, value, place, .. } in data {
            if !assembly.is_abandoned() {
                settle(assembly, address, Usage::Data { size }, value, place);
            }
        }
    }
}

/// The place that `offset` names in the section at hand: a label, or a number of bytes.
fn spot_in_section(assembly: &Assembly<'_>, offset: Term) -> Option<Spot> {
    let section = assembly.here().section;
    let value = assembly.symbols().value(offset).ok()?;
    let base = match value.plus {
        Some(label) => assembly.symbols().address(label)?,
        None => Spot { section, offset: 0 },
    };
    (value.minus.is_none() && base.section == section).then(|| base.after(value.constant as u64))
}

fn write_number(
    assembly: &mut Assembly<'_>,
    spot: Spot,
    usage: Usage,
    number: i64,
) -> std::result::Result<(), String> {
    match usage {
        Usage::Branch => {
            let Ok(words) = i16::try_from(number) else {
                return Err(format!(
                    "the branch's distance in words, {number}, is out of range: -32768 to 32767 fit"
                ));
            };
            assembly.patch(spot, &words.to_le_bytes());
            Ok(())
        }
        // The hardware reads only the lower half of such a literal.
        Usage::Literal { is_16_bit: true, .. } => assembly.patch_integer(spot, 2, number),
        Usage::Literal { size, .. } | Usage::Data { size } => {
            assembly.patch_integer(spot, size, number)
        }
        Usage::Entry | Usage::Explicit { .. } => assembly.patch_integer(spot, 8, number),
    }
}

/// Decides what becomes of one reference.
struct Resolver<'r, 'a> {
    assembly: &'r Assembly<'a>,
    attributes: &'r Attributes,
    product: Product,
    spot: Spot,
    usage: Usage,
}

impl Resolver<'_, '_> {
    fn symbols(&self) -> &Symbols {
        self.assembly.symbols()
    }

    fn is_operand(&self) -> bool {
        matches!(self.usage, Usage::Branch | Usage::Literal { .. })
    }

    /// Whether the bytes go into bare code, which is the first section alone.
    fn is_bare(&self) -> bool {
        self.product == Product::BareCode && self.spot.section == 0
    }

    fn resolve(&self, mut value: Value) -> std::result::Result<Resolution, String> {
        if let Usage::Explicit { .. } = self.usage
            && self.spot.offset > self.assembly.sections()[self.spot.section].bytes.len() as u64
        {
            return Err("the place lies outside the section".into());
        }
        if self.usage == Usage::Entry {
            // The distance counts from the descriptor's start, and not from this field.
            value.constant = value.constant.wrapping_add(descriptor::ENTRY as i64);
            value.specifier = Some(relocation::REL64);
        }
        // As in `llvm-mc`, an address in an instruction counts from its own place.
        let is_relative = self.is_operand() || value.minus.is_some();
        self.subtract_label(&mut value)?;
        let Some(label) = value.plus else {
            return match self.usage {
                Usage::Entry => Err("the kernel's name stands for a number, not for code".into()),
                Usage::Explicit { kind } => {
                    Ok(self.relocation(kind, Anchor::Nothing, value.constant))
                }
                _ => Ok(Resolution::Number(value.constant)),
            };
        };
        let Pointee { symbol, addend } = self.through_alias(label, value);
        let home = self.attributes.home(self.symbols(), symbol);
        if home == Home::Undefined && !self.may_be_imported(symbol, value) {
            return Err(self.symbols().undefined_message(symbol));
        }
        let kind = self.relocation_kind(value.specifier, is_relative)?;
        let is_local = self.attributes.is_local(self.symbols(), symbol);
        let Home::In(target) = home else { return self.import(kind, symbol, addend) };

        // A linker may replace a symbol that is not local, so even a branch to one is left to it.
        let is_fixed = is_local && value.specifier.is_none()
            || self.is_bare()
            || self.product == Product::Instructions && self.usage == Usage::Branch;
        let is_explicit = matches!(self.usage, Usage::Explicit { .. });
        if is_fixed && target.section == self.spot.section && !is_explicit {
            let distance =
                (target.offset.wrapping_sub(self.spot.offset) as i64).wrapping_add(addend);
            if kind == relocation::REL16 && distance % 4 != 0 {
                return Err("the target of the branch is not aligned to 4 bytes".into());
            }
            if let Some(number) = relocation::of_distance(kind, distance) {
                return Ok(Resolution::Number(number));
            }
        }
        if self.is_bare() || !is_local || relocation::is_indirect(kind) {
            return self.import(kind, symbol, addend);
        }
        Ok(self.relocation(kind, Anchor::Local { symbol, spot: target }, addend))
    }

    fn relocation(&self, kind: u32, anchor: Anchor, addend: i64) -> Resolution {
        Resolution::Relocation(Pending { spot: self.spot, kind, anchor, addend })
    }

    /// A relocation that names `symbol` itself.
    fn import(
        &self,
        kind: u32,
        symbol: SymbolId,
        addend: i64,
    ) -> std::result::Result<Resolution, String> {
        if self.is_bare() {
            let name = self.symbols().name(symbol).escape_debug();
            return Err(format!(
                "only a linker can fill in the address of `{name}`, and bare code has none"
            ));
        }
        Ok(self.relocation(kind, Anchor::Symbol(symbol), addend))
    }

    /// Makes a value that subtracts a label of this section count from the reference's own place.
    fn subtract_label(&self, value: &mut Value) -> std::result::Result<(), String> {
        let Some(label) = value.minus.take() else { return Ok(()) };
        match self.symbols().address(label) {
            Some(from) if from.section == self.spot.section && value.plus.is_some() => {
                let distance = self.spot.offset.wrapping_sub(from.offset);
                value.constant = value.constant.wrapping_add_unsigned(distance);
                Ok(())
            }
            _ if !self.symbols().is_defined(label) => Err(self.symbols().undefined_message(label)),
            _ => Err("only a label of this section can be subtracted here".into()),
        }
    }

    /// The symbol that the text named, and the distance from it. An alias has a binding of its own,
    /// so a weak one may be replaced while the label that it stands for stays.
    fn through_alias(&self, label: SymbolId, value: Value) -> Pointee {
        if let Some(alias) = value.alias
            && let Home::In(of_alias) = self.attributes.home(self.symbols(), alias)
            && let Some(of_label) = self.symbols().address(label)
            && of_alias.section == of_label.section
        {
            let distance = of_label.offset.wrapping_sub(of_alias.offset);
            let addend = value.constant.wrapping_add_unsigned(distance);
            return Pointee { symbol: alias, addend };
        }
        Pointee { symbol: label, addend: value.constant }
    }

    /// Whether a symbol that is not defined may be another object's. A misspelt register or label
    /// in an instruction must not become one.
    fn may_be_imported(&self, symbol: SymbolId, value: Value) -> bool {
        let attribute = self.attributes.get(symbol);
        if is_temporary(self.symbols(), symbol) || attribute.binding == Some(elf::STB_LOCAL) {
            return false;
        }
        attribute.is_declared || value.specifier.is_some() || !self.is_operand()
    }

    fn relocation_kind(
        &self,
        specifier: Option<u32>,
        is_relative: bool,
    ) -> std::result::Result<u32, &'static str> {
        let size = match self.usage {
            Usage::Explicit { kind } => return Ok(kind),
            Usage::Entry => return Ok(relocation::REL64),
            Usage::Branch if specifier.is_none() => return Ok(relocation::REL16),
            Usage::Branch | Usage::Literal { is_16_bit: true, .. } => 2,
            Usage::Literal { size, .. } | Usage::Data { size } => size,
        };
        match (specifier, size, is_relative) {
            (Some(kind), ..) if relocation::size(kind) <= size => Ok(kind),
            (Some(_), ..) => Err("the relocation does not fit here"),
            (None, 8, true) => Ok(relocation::REL64),
            (None, 8, false) => Ok(relocation::ABS64),
            (None, 4, true) => Ok(relocation::REL32),
            (None, 4, false) => Ok(relocation::ABS32),
            _ => Err("expected a constant, not an address"),
        }
    }
}
