//! The registers that have names, taken apart into those of 32 bits.
//!
//! The grammar's tables say by name that `vcc` is `vcc_lo` and `vcc_hi`, or that `src_execz` comes
//! from `exec`. An analysis asks this of nearly every instruction, so the names are resolved to
//! numbers once for each target.

use std::sync::OnceLock;

use isaforge_core::bits::InstructionSet;

use crate::syntax::NAMED;
use crate::tables::table;
use crate::types::Isa;
use crate::{Role, Target, WaveSize};

/// The codes of scalar operands lie below this.
const CODE_COUNT: usize = 256;

/// One register of 32 bits that has a name, or `scc`, as an index into [`SpecialRegisters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Special(u8);

impl Special {
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

/// The special registers of one target.
#[derive(Debug)]
pub(crate) struct SpecialRegisters {
    target: Target,
    names: Vec<&'static str>,
    /// By the code of an operand that is one register wide, and of a wider one.
    narrow: Vec<Vec<Special>>,
    wide: Vec<Vec<Special>>,
    /// What opcodes use with no operand, by the index of their effects.
    implicit: Vec<Vec<(Special, Role)>>,
    /// Each name that a rule of the grammar may add to those.
    ruled: Vec<(&'static str, Vec<Special>)>,
}

impl SpecialRegisters {
    pub(crate) fn of(target: Target) -> &'static Self {
        static BY_VARIANT: [OnceLock<Box<SpecialRegisters>>; 256] =
            [const { OnceLock::new() }; 256];
        BY_VARIANT[usize::from(Isa::variant(target))].get_or_init(|| Box::new(Self::new(target)))
    }

    /// The name of each, by [`Special::index`].
    pub(crate) fn names(&self) -> &[&'static str] {
        &self.names
    }

    pub(crate) fn name(&self, special: Special) -> &'static str {
        self.names[special.index()]
    }

    /// What an operand of `count` registers with this code touches.
    #[inline]
    pub(crate) fn of_operand(&self, code: u64, count: u64) -> &[Special] {
        let by_code = if count == 1 { &self.narrow } else { &self.wide };
        &by_code[code as usize]
    }

    /// What every instruction of a form's opcode uses with no operand.
    #[inline]
    pub(crate) fn of_form(&self, form: u16) -> &[(Special, Role)] {
        let engine = self.target.engine();
        &self.implicit[usize::from(engine.opcode(engine.opcode_of(form)).effects)]
    }

    /// What a name in the implicit effects of a rule touches.
    pub(crate) fn of_rule(&self, name: &str) -> &[Special] {
        let found = self.ruled.iter().find(|(known, _)| *known == name);
        found.map_or(&[], |(_, parts)| parts)
    }

    fn new(target: Target) -> Self {
        let mut all = Self {
            target,
            names: Vec::new(),
            narrow: vec![Vec::new(); CODE_COUNT],
            wide: vec![Vec::new(); CODE_COUNT],
            implicit: Vec::new(),
            ruled: Vec::new(),
        };
        all.add_effects();
        all.add_operands();
        all
    }

    fn add_effects(&mut self) {
        let engine = self.target.engine();
        for effects in engine.isa.effects {
            let mut uses = Vec::new();
            for &(name, role, classes) in effects.implicit {
                if classes & engine.class != 0 {
                    uses.extend(self.add_effect(name).into_iter().map(|part| (part, role)));
                }
            }
            self.implicit.push(uses);
        }
        let rules = engine.isa.layouts.iter().flat_map(|layout| layout.details.rules);
        for &(name, _) in rules.flat_map(|rule| rule.implicit) {
            if self.of_rule(name).is_empty() {
                let parts = self.add_effect(name);
                self.ruled.push((name, parts));
            }
        }
    }

    fn add_operands(&mut self) {
        for (table, sizes) in NAMED {
            for entry in self.target.engine().entries(table) {
                // A later name for the same code is only another spelling.
                if self.target.name_in(table, entry.value) != Some(entry.name) {
                    continue;
                }
                let parts = self.add_operand(table, entry.name, entry.value);
                if sizes.contains(&1) {
                    self.narrow[entry.value as usize].clone_from(&parts);
                }
                if sizes.contains(&2) {
                    self.wide[entry.value as usize] = parts;
                }
            }
        }
    }

    fn add_operand(&mut self, table: u8, name: &'static str, code: u32) -> Vec<Special> {
        match self.target.name_in(table::DERIVED, code) {
            Some(origin) => self.add_effect(origin),
            None if table == table::ANY_SIZE => Vec::new(),
            None if table == table::PAIR => self.add_halves(code, 2),
            None => vec![self.add_name(name)],
        }
    }

    /// In the grammar's effects, a pair is a mask of lanes, of which a wave of 32 uses half.
    fn add_effect(&mut self, name: &'static str) -> Vec<Special> {
        let count = if self.target.wave_size() == WaveSize::Wave32 { 1 } else { 2 };
        match self.target.look_up(table::PAIR, name) {
            Some(code) => self.add_halves(code, count),
            None => vec![self.add_name(name)],
        }
    }

    fn add_halves(&mut self, code: u32, count: u32) -> Vec<Special> {
        let target = self.target;
        let names = (code..code + count).filter_map(|code| target.name_in(table::SINGLE, code));
        names.map(|name| self.add_name(name)).collect()
    }

    fn add_name(&mut self, name: &'static str) -> Special {
        if !self.names.contains(&name) {
            self.names.push(name);
        }
        let index = self.names.iter().position(|&known| known == name);
        Special(index.expect("the name was just added") as u8)
    }
}
