//! Removes what a module does not need: instructions, then declarations, then whole symbols.
//!
//! Dead instructions are found in one backward analysis, in which an instruction's reads count only
//! if the instruction is itself needed. So a counter that feeds nothing but itself goes too.

use foldhash::{HashMap, HashSet};
use isaforge_core::flow::{Access, Analysis, BitSet, BlockId, Direction, RegisterId, solve};

use super::select::{reached_names, retain_symbols};
use super::statements::{is_old_dwarf, named_by_sections, refuse_unknown, retain};
use crate::analysis::outline::has_position;
use crate::analysis::symbols::{EachName, Symbol, Symbols};
use crate::{
    Definition, Error, Flags, Flow, Function, FunctionKind, Linkage, Module, Name, Scope,
    Statement, StatementKind, Visit,
};

impl Module {
    /// Removes dead code:
    ///
    /// - the instructions that no path reaches, and those that only compute or load a value that
    ///   nothing needs;
    /// - the registers and variables that their function no longer names;
    /// - the functions and variables that nothing reaches from a kernel or from a `.visible`, `.weak`
    ///   or `.common` definition. A variable that only the host names must be `.visible` to stay.
    ///
    /// What a debug section describes is kept.
    ///
    /// # Errors
    /// If the module has an unknown instruction or directive, which may need anything. The module is
    /// then unchanged.
    pub fn prune(&mut self) -> Result<(), Error> {
        refuse_unknown(self, "prune")?;
        let described = named_by_sections(self);
        let has_old_dwarf = self.walk().any(is_old_dwarf);
        for function in self.functions_mut() {
            remove_dead_instructions(function);
            // DWARF spells a register's name in bytes, where no search for names finds it.
            if described.is_empty() && !has_old_dwarf {
                remove_unused_variables(function);
            }
        }
        if !has_old_dwarf {
            self.remove_unreached_symbols(&described);
        }
        Ok(())
    }

    fn remove_unreached_symbols(&mut self, described: &HashSet<Name>) {
        let symbols = Symbols::of(self);
        let is_root = |symbol: &Symbol<'_>| {
            let function = symbol.function();
            let has_described_label = || {
                let mut body = function.into_iter().flat_map(Function::walk);
                body.any(|each| matches!(&each.kind, StatementKind::Label(name) if described.contains(name)))
            };
            let is_exported = symbol.linkage.is_some_and(|linkage| linkage != Linkage::Extern)
                || function.is_some_and(|function| function.kind == FunctionKind::Kernel);
            is_exported && !symbol.is_external()
                || described.contains(symbol.name)
                || has_described_label()
        };
        let roots = (0..symbols.list.len()).filter(|&id| is_root(&symbols.list[id])).collect();
        let kept = reached_names(&symbols, roots);
        retain_symbols(self, &kept);
    }
}

/// The registers whose values a needed instruction may still read.
struct Needed<'a, 'f> {
    flow: &'a Flow<'f>,
    /// For each position, whether its instruction does nothing but write registers of the flow.
    is_removable: Vec<bool>,
}

impl Needed<'_, '_> {
    /// Moves `needed` back over `position`, and tells whether its instruction is needed.
    fn step(&self, position: usize, needed: &mut BitSet<RegisterId>) -> bool {
        let accesses = || self.flow.accesses().at(position);
        let is_needed = !self.is_removable[position]
            || accesses()
                .any(|(register, access)| access != Access::Read && needed.contains(register));
        if is_needed {
            for (register, _) in accesses().filter(|&(_, access)| access == Access::Write) {
                needed.remove(register);
            }
            let reads = accesses().filter(|&(_, access)| access == Access::Read);
            needed.extend(reads.map(|(register, _)| register));
        }
        is_needed
    }
}

impl Analysis for Needed<'_, '_> {
    type Fact = BitSet<RegisterId>;
    const DIRECTION: Direction = Direction::Backward;

    fn bottom(&self) -> Self::Fact {
        BitSet::new()
    }

    fn boundary(&self) -> Self::Fact {
        self.flow.results().iter().copied().collect()
    }

    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) {
        fact.union_with(other);
    }

    fn transfer(&self, block: BlockId, fact: &mut Self::Fact) {
        for position in self.flow.graph().range(block).rev() {
            self.step(position, fact);
        }
    }
}

fn only_writes_registers(flow: &Flow<'_>, position: usize) -> bool {
    let Some(guarded) = flow.statements()[position].as_instruction() else { return false };
    let only_loads = guarded.flags() | Flags::MAY_LOAD == Flags::MAY_LOAD;
    // A write that the flow does not know is to a register of the module, which others may read.
    let known_writes = flow.accesses().at(position).filter(|&(_, access)| access != Access::Read);
    let writes = guarded.writes().count();
    only_loads && writes > 0 && known_writes.count() == writes
}

fn remove_dead_instructions(function: &mut Function) {
    let flow = function.flow();
    let mut is_removable = Vec::new();
    // A pragma would pass to the next instruction if the one that it describes were gone.
    let mut is_described = false;
    for statement in function.walk() {
        is_described |= statement.describes_next();
        if has_position(statement) {
            let is_pure = only_writes_registers(&flow, is_removable.len());
            is_removable.push(!std::mem::take(&mut is_described) && is_pure);
        }
    }
    let analysis = Needed { flow: &flow, is_removable };
    let solution = solve(flow.graph(), &analysis);
    let is_reachable = flow.reachable_blocks();
    let mut is_kept = vec![false; flow.statements().len()];
    for block in flow.graph().blocks() {
        if is_reachable[block.index()] || !flow.graph().is_exact() {
            let mut needed = solution.at_end(block).clone();
            for position in flow.graph().range(block).rev() {
                is_kept[position] = analysis.step(position, &mut needed);
            }
        }
    }
    let mut is_kept = is_kept.into_iter();
    let mut keep = |statement: &mut Statement| {
        !has_position(statement)
            || is_kept.next() == Some(true)
            || statement.as_instruction().is_none()
    };
    function.body.iter_mut().for_each(|body| retain(body, &mut keep));
}

fn remove_unused_variables(function: &mut Function) {
    // One more than the highest number that is used of each variable, by the variable's address.
    let mut used: HashMap<usize, u64> = HashMap::default();
    Scope::walk_function(function, |statement, scope| {
        let mut note = EachName(|name: &Name| {
            if let Some(binding) = scope.binding(name.symbol())
                && let Definition::Variable(_, variable) = binding.definition
                && !std::ptr::eq(name, &variable.name)
            {
                let count = used.entry(std::ptr::from_ref(variable).addr()).or_default();
                *count = (*count).max(binding.index + 1);
            }
        });
        if statement.children().is_empty() {
            note.visit_statement(statement);
        }
    });
    let variables =
        function.walk().filter_map(Statement::as_declaration).flat_map(|each| &each.variables);
    let counts: Vec<_> =
        variables.map(|variable| used.get(&std::ptr::from_ref(variable).addr()).copied()).collect();
    let mut counts = counts.into_iter();
    let mut keep = |statement: &mut Statement| {
        let StatementKind::Declaration(declaration) = &mut statement.kind else { return true };
        declaration.variables.retain_mut(|variable| {
            let count = counts.next().flatten();
            variable.count = variable.count.and(count);
            count.is_some()
        });
        !declaration.variables.is_empty()
    };
    function.body.iter_mut().for_each(|body| retain(body, &mut keep));
}
