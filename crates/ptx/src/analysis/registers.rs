//! The registers of one function, and what an instruction does with them.
//!
//! Registers are numbered as they are first used, so `%r<2000000000>` costs nothing.

use foldhash::HashMap;
use isaforge_core::flow::{Access, RegisterId};

use super::effects::for_each_use;
use super::scope::{Binding, Home};
use crate::form::Reading;
use crate::types::StateSpace;
use crate::{
    CARRY_FLAG, Declaration, Definition, Function, Guarded, Name, OperandRef, Scope, Variable,
};

/// With more results, they count as read after every exit and not by each `ret`, which would take
/// quadratic memory.
const MAX_RESULTS_AT_RET: usize = 64;

/// One register of a [`Flow`](crate::Flow).
#[derive(Clone, Copy, Debug)]
pub struct Register<'f> {
    /// None for the carry flag.
    declared: Option<(&'f Declaration, &'f Variable)>,
    /// Its number within a range.
    index: u64,
    pub(super) is_parameter: bool,
}

impl<'f> Register<'f> {
    /// Its name, such as `%r5`, or [`CARRY_FLAG`].
    pub fn name(&self) -> Name {
        match self.declared {
            None => Name::lexed(CARRY_FLAG),
            Some((_, Variable { name, count: None, .. })) => name.clone(),
            Some((_, range)) => Name::lexed(&format!("{}{}", range.name, self.index)),
        }
    }

    /// The declaration that gives its type. The carry flag has none.
    pub fn declaration(&self) -> Option<&'f Declaration> {
        self.declared.map(|(declaration, _)| declaration)
    }
}

pub(super) struct Registers<'f> {
    /// By their ids.
    pub(super) list: Vec<Register<'f>>,
    /// The function's `.reg` results.
    pub(super) results: Vec<RegisterId>,
    /// The serial number of the function's first definition.
    first_serial: u32,
    /// Where each definition's registers start in `dense`, from that first one on.
    starts: Vec<Option<usize>>,
    dense: Vec<Option<RegisterId>>,
    /// How long `dense` may grow. It follows the size of the function, not that of its ranges.
    dense_limit: usize,
    /// The registers of the ranges that are too long for `dense`, by serial number and index.
    sparse: HashMap<(u32, u64), Option<RegisterId>>,
    carry: Option<RegisterId>,
}

impl<'f> Registers<'f> {
    /// `text_length` is that of the function in bytes, if its tree leaves instructions out.
    pub(super) fn new(function: &Function, first_serial: u32, text_length: usize) -> Self {
        let statement_count = function.body.as_ref().map_or(0, Vec::len);
        Self {
            list: Vec::new(),
            results: Vec::new(),
            first_serial,
            starts: Vec::new(),
            dense: Vec::new(),
            dense_limit: 1024 + (8 * statement_count).max(text_length / 4),
            sparse: HashMap::default(),
            carry: None,
        }
    }

    /// `scope` is that at the start of the function's body.
    pub(super) fn add_results(&mut self, function: &Function, scope: &Scope<'f>) {
        let results = function.signature.outputs().flat_map(|result| &result.variables);
        self.results = results.filter_map(|result| self.named(&result.name, scope)).collect();
    }

    pub(super) fn ret_reads_results(&self) -> bool {
        self.results.len() <= MAX_RESULTS_AT_RET
    }

    /// Calls `visit` with each access of an instruction, in the order of the text.
    #[inline]
    pub(super) fn visit(
        &mut self,
        guarded: &Guarded,
        reading: &Reading,
        operands: &[OperandRef<'_>],
        scope: &Scope<'f>,
        mut visit: impl FnMut(RegisterId, Access),
    ) {
        let write = if guarded.guard.is_some() { Access::PartialWrite } else { Access::Write };
        for_each_name(guarded, reading, operands, |name, access| {
            if let Some(id) = self.named(name, scope) {
                visit(id, if access == Access::Write { write } else { access });
            }
        });
        if reading.reads_carry {
            visit(self.carry(), Access::Read);
        }
        if reading.writes_carry {
            visit(self.carry(), write);
        }
        if reading.returns && self.ret_reads_results() {
            self.results.iter().for_each(|&id| visit(id, Access::Read));
        }
    }

    /// The register that `name` stands for, if it is one of the function's.
    #[inline(never)]
    fn named(&mut self, name: &Name, scope: &Scope<'f>) -> Option<RegisterId> {
        // Few names have a selector, so it is searched for only when the whole name is unknown.
        let binding = scope.binding(name);
        self.bound(binding.or_else(|| name.selector().and_then(|_| scope.binding(name.symbol())))?)
    }

    /// The register of `binding`, if it is one of the function's.
    #[inline(always)]
    pub(super) fn bound(&mut self, binding: Binding<'f>) -> Option<RegisterId> {
        let Binding { definition, home, serial, index } = binding;
        let Definition::Variable(declaration, variable) = definition else { return None };
        if declaration.space != StateSpace::Reg || home == Home::Module {
            return None;
        }
        let own_serial = (serial - self.first_serial) as usize;
        let start = self.starts.get(own_serial).copied().flatten();
        let slot = match start.or_else(|| self.make_room(own_serial, variable)) {
            Some(start) => &mut self.dense[start + index as usize],
            None => self.sparse.entry((serial, index)).or_default(),
        };
        Some(*slot.get_or_insert_with(|| {
            let is_parameter = home == Home::Parameter;
            self.list.push(Register {
                declared: Some((declaration, variable)),
                index,
                is_parameter,
            });
            RegisterId::new(self.list.len() - 1)
        }))
    }

    /// Gives `variable` a part of `dense` and returns its start, unless it is too long a range.
    #[cold]
    fn make_room(&mut self, own_serial: usize, variable: &Variable) -> Option<usize> {
        let (start, count) = (self.dense.len(), variable.count.unwrap_or(1));
        if count > (self.dense_limit - start) as u64 {
            return None;
        }
        self.dense.resize(start + count as usize, None);
        self.starts.resize(self.starts.len().max(own_serial + 1), None);
        self.starts[own_serial] = Some(start);
        Some(start)
    }

    fn carry(&mut self) -> RegisterId {
        *self.carry.get_or_insert_with(|| {
            self.list.push(Register { declared: None, index: 0, is_parameter: false });
            RegisterId::new(self.list.len() - 1)
        })
    }
}

/// Calls `visit` with each name of an instruction, in the order of the text. One that is both read
/// and written comes twice in a row.
#[inline]
pub(super) fn for_each_name<'a>(
    guarded: &'a Guarded,
    reading: &Reading,
    operands: &[OperandRef<'a>],
    mut visit: impl FnMut(&'a Name, Access),
) {
    if let Some(guard) = &guarded.guard {
        visit(&guard.predicate, Access::Read);
    }
    for (expected, &operand) in reading.plan.operands.iter().zip(operands) {
        for_each_use(expected.spec.role, operand, &mut visit);
    }
}
