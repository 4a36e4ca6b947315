//! What the addresses in a linked object point at, which no edit may change.

use std::collections::BTreeMap;

use isaforge_amdgpu::{CodeObject, Instruction, Value};
use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::{Elf, assemble, is_instruction, link, listing, sources};

/// The section and the offset of `address`. Linkers order `.bss` as they like, so a place there is
/// named by its variable.
pub(super) fn place(elf: &Elf<'_>, address: u64) -> Option<String> {
    let holds = |start: u64, size: u64| start != 0 && (start..start + size).contains(&address);
    let section = elf.sections().find(|section| holds(section.address(), section.size()))?;
    let variable = elf.symbols().find(|symbol| holds(symbol.address(), symbol.size()));
    Some(match variable.filter(|_| section.name() == Ok(".bss")) {
        Some(variable) => format!("{}+{}", variable.name().unwrap(), address - variable.address()),
        None => format!("{}+{}", section.name().unwrap(), address - section.address()),
    })
}

/// The instruction that the tests insert, which no compiler writes.
pub(super) const INSERTED: &str = "s_nop 13";

/// What each branch, each address built in code and each kernel descriptor of a linked object
/// points at. A place in code is its function and the number of the instruction there, not counting
/// the inserted ones and padding.
pub(super) fn destinations(file: &[u8]) -> Vec<String> {
    let (elf, object) = (Elf::parse(file).unwrap(), CodeObject::decode(file).unwrap());
    let mut places: BTreeMap<u64, String> = BTreeMap::new();
    let mut code: Vec<(u64, Instruction)> = Vec::new();
    for function in object.functions() {
        let mut count = 0;
        for (offset, instruction) in function.instructions().map(Result::unwrap) {
            places.insert(
                function.address() + offset as u64,
                format!("{} #{count}", function.name()),
            );
            if ![INSERTED, "s_nop 0"].contains(&&*instruction.to_string()) {
                code.push((function.address() + offset as u64, instruction));
                count += 1;
            }
        }
    }
    for (slot, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        if let RelocationTarget::Symbol(index) = relocation.target() {
            let symbol = elf.dynamic_symbol_table().unwrap().symbol_by_index(index).unwrap();
            places.insert(slot, format!("slot of {}", symbol.name().unwrap()));
        }
    }
    let name =
        |address: u64| places.get(&address).cloned().or_else(|| place(&elf, address)).unwrap();
    let literal = |instruction: &Instruction| {
        instruction.operands().find_map(|operand| {
            if let Value::Literal(bits) = operand.value { Some(bits) } else { None }
        })
    };
    let mut found = Vec::new();
    for (index, (address, instruction)) in code.iter().enumerate() {
        let mnemonic = instruction.descriptor().name().replace('_', "");
        let end = address + instruction.size() as u64;
        let mut literals = code[index..].iter().filter_map(|(_, next)| literal(next));
        if mnemonic.starts_with("sgetpc") || mnemonic.starts_with("saddpc") {
            found.push(name(end.wrapping_add_signed((literals.next().unwrap() as i32).into())));
        }
        found.extend(instruction.branch_target(*address).map(name));
    }
    for symbol in elf.symbols().filter(|symbol| symbol.name().unwrap().ends_with(".kd")) {
        let section = elf.section_by_index(symbol.section_index().unwrap()).unwrap();
        let field = section.data_range(symbol.address() + 16, 8).unwrap().unwrap();
        let entry = symbol.address().wrapping_add(u64::from_le_bytes(field.try_into().unwrap()));
        assert_eq!(entry % 256, 0);
        found.push(name(entry));
    }
    found.sort();
    found
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_address_survives_an_instruction_inserted_before_each() {
    for text in sources() {
        let first = link(&assemble(&text));
        let edit = |line: &str| {
            if is_instruction(line) {
                format!("\t{INSERTED}\n{line}\n")
            } else {
                format!("{line}\n")
            }
        };
        let edited: String = listing(&first).lines().map(edit).collect();
        let (second, before) = (link(&assemble(&edited)), destinations(&first));
        assert!(before.len() >= 5 && second.len() > first.len());
        assert_eq!(before, destinations(&second), "{edited}");
    }
}
