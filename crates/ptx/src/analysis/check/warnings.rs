//! What ptxas accepts in silence, though it is likely a slip.

use isaforge_core::Diagnostic;
use isaforge_core::flow::{Access, Analysis, BitSet, BlockId, Direction, RegisterId, solve};

use crate::form::Readings;
use crate::{Flow, Function, Module, Statement};

impl Module {
    /// What ptxas accepts but is likely a slip, in the order of the text. Each has one of these codes:
    ///
    /// | code | found |
    /// |---|---|
    /// | `idle-modifier` | a modifier that has no effect |
    /// | `uninitialized` | the first read of a register that no path has written |
    /// | `unreachable` | the first of a run of instructions that no path reaches |
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let mut warnings = Vec::new();
        let mut readings = Readings::default();
        for function in self.functions().filter(|function| function.body.is_some()) {
            let flow = Flow::new(function, &mut readings);
            warnings
                .extend(flow.statements().iter().filter_map(|statement| idle_modifier(statement)));
            if flow.graph().is_exact() {
                let is_reachable = flow.reachable_blocks();
                unreachable(&flow, &is_reachable, &mut warnings);
                uninitialized(function, &flow, &is_reachable, &mut warnings);
            }
        }
        warnings.sort_by_key(|warning| warning.location);
        warnings.into_iter()
    }
}

fn idle_modifier(statement: &Statement) -> Option<Diagnostic> {
    let idle = statement.as_instruction()?.idle_modifiers.as_ref()?;
    let warning = Diagnostic::warning(statement.span, format!("`{idle}` has no effect here"));
    Some(warning.with_code("idle-modifier"))
}

fn unreachable(flow: &Flow<'_>, is_reachable: &[bool], warnings: &mut Vec<Diagnostic>) {
    let mut is_reported = false;
    for block in flow.graph().blocks() {
        is_reported &= !is_reachable[block.index()];
        if is_reported || is_reachable[block.index()] {
            continue;
        }
        // Compilers leave a `ret` or a `bra` after a `trap`, and that hides no work.
        let does_work = |statement: &&&Statement| {
            let flags = statement.as_instruction().map(|guarded| guarded.instruction.flags());
            flags.is_some_and(|flags| !flags.branch() && !flags.ends_program())
        };
        if let Some(first) = flow.statements()[flow.graph().range(block)].iter().find(does_work) {
            let warning = Diagnostic::warning(first.span, "no path reaches this instruction");
            warnings.push(warning.with_code("unreachable"));
            is_reported = true;
        }
    }
}

/// The registers that some path from the entry has written.
struct Written<'a, 'f> {
    flow: &'a Flow<'f>,
    /// Only these are followed, which keeps the sets small.
    suspects: &'a BitSet<RegisterId>,
}

impl Written<'_, '_> {
    fn step(&self, position: usize, written: &mut BitSet<RegisterId>) {
        for (register, access) in self.flow.accesses().at(position) {
            if access != Access::Read && self.suspects.contains(register) {
                written.insert(register);
            }
        }
    }
}

impl Analysis for Written<'_, '_> {
    type Fact = BitSet<RegisterId>;
    const DIRECTION: Direction = Direction::Forward;

    fn bottom(&self) -> Self::Fact {
        BitSet::new()
    }

    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) {
        fact.union_with(other);
    }

    fn transfer(&self, block: BlockId, fact: &mut Self::Fact) {
        self.flow.graph().range(block).for_each(|position| self.step(position, fact));
    }
}

fn uninitialized(
    function: &Function,
    flow: &Flow<'_>,
    is_reachable: &[bool],
    warnings: &mut Vec<Diagnostic>,
) {
    let Some(entry) = flow.graph().entry().filter(|_| flow.accesses().unknown().is_empty()) else {
        return;
    };
    let parameters: foldhash::HashSet<_> =
        function.signature.inputs().map(std::ptr::from_ref).collect();
    let is_parameter = |id: &RegisterId| {
        flow.register(*id)
            .declaration()
            .is_some_and(|own| parameters.contains(&std::ptr::from_ref(own)))
    };
    let suspects: BitSet<_> =
        flow.liveness().live_in(entry).iter().filter(|id| !is_parameter(id)).collect();
    if suspects.is_empty() {
        return;
    }
    let analysis = Written { flow, suspects: &suspects };
    let solution = solve(flow.graph(), &analysis);
    let mut reported = BitSet::new();
    for block in flow.graph().blocks().filter(|block| is_reachable[block.index()]) {
        let mut written = solution.at_start(block).clone();
        for position in flow.graph().range(block) {
            for (register, access) in flow.accesses().at(position) {
                let is_unset = suspects.contains(register) && !written.contains(register);
                if access == Access::Read && is_unset && reported.insert(register) {
                    let name = flow.register(register).name();
                    let message = format!("`{name}` is read before anything writes it");
                    let warning = Diagnostic::warning(flow.statements()[position].span, message);
                    warnings.push(warning.with_code("uninitialized"));
                }
            }
            analysis.step(position, &mut written);
        }
    }
}
