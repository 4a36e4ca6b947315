//! What each kernel reaches: its callees, the module's variables, and the memory that these take.

use isaforge_core::sort;

use super::symbols::{Symbol, SymbolId, Symbols};
use crate::types::StateSpace;
use crate::{Declaration, Function, FunctionKind, Linkage, Module, Name, Statement, Variable};

/// What one kernel uses, by itself and through the functions that it may call.
///
/// The sizes are those of the declarations, with their padding. ptxas may need less where it removes
/// a variable, and more where it spills registers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources<'m> {
    /// The kernel.
    pub kernel: &'m Function,
    /// The bytes of static `.shared` memory. An `.extern` array, which a launch sizes, adds none.
    pub shared_bytes: u64,
    /// The bytes of `.local` memory of the kernel and of each callee, counted once each.
    pub local_bytes: u64,
    /// The bytes of `.const` memory.
    pub constant_bytes: u64,
    /// The functions that it calls or takes the address of, directly or not, in the module's order.
    pub callees: Vec<&'m Name>,
    /// The module's variables that it or a callee names, in the module's order.
    pub variables: Vec<&'m Name>,
}

impl Module {
    /// The resources of each kernel that the module defines.
    pub fn resources(&self) -> Vec<Resources<'_>> {
        let symbols = Symbols::of(self);
        let own: Vec<_> = symbols.list.iter().map(variables_of).collect();
        let resources =
            |kernel| Some(of_kernel(kernel, symbols.find(&kernel.name)?, &symbols, &own));
        self.kernels().filter_map(resources).collect()
    }

    /// The names that the module declares and does not define, in the order of the text.
    pub fn externs(&self) -> Vec<&Name> {
        let symbols = Symbols::declared_in(self);
        symbols
            .list
            .iter()
            .filter(|symbol| symbol.is_external())
            .map(|symbol| symbol.name)
            .collect()
    }
}

/// The variables in memory that `symbol` is, or that its body declares.
fn variables_of<'m>(symbol: &Symbol<'m>) -> Vec<(&'m Declaration, &'m Variable)> {
    let mut variables = Vec::from_iter(symbol.variable());
    let body = symbol.function().into_iter().flat_map(Function::walk);
    for declaration in body.filter_map(Statement::as_declaration) {
        if !matches!(declaration.space, StateSpace::Reg | StateSpace::Param) {
            variables.extend(declaration.variables.iter().map(|variable| (declaration, variable)));
        }
    }
    variables
}

fn of_kernel<'m>(
    kernel: &'m Function,
    id: SymbolId,
    symbols: &Symbols<'m>,
    variables: &[Vec<(&'m Declaration, &'m Variable)>],
) -> Resources<'m> {
    // A kernel that this one launches has memory of its own.
    let is_no_kernel = |symbol: &Symbol<'_>| {
        symbol.function().is_none_or(|function| function.kind != FunctionKind::Kernel)
    };
    let mut reached = Vec::from_iter(symbols.reached([id], is_no_kernel));
    sort::ascending(&mut reached);
    let mut resources = Resources {
        kernel,
        shared_bytes: 0,
        local_bytes: 0,
        constant_bytes: 0,
        callees: Vec::new(),
        variables: Vec::new(),
    };
    for other in reached {
        let symbol = &symbols.list[other];
        if symbol.variable().is_some() {
            resources.variables.push(symbol.name);
        } else if other != id {
            resources.callees.push(symbol.name);
        }
        if other != id && !is_no_kernel(symbol) {
            continue;
        }
        for &(declaration, variable) in &variables[other] {
            let total = match declaration.space {
                _ if declaration.linkage == Some(Linkage::Extern) => continue,
                StateSpace::Shared => &mut resources.shared_bytes,
                StateSpace::Local => &mut resources.local_bytes,
                StateSpace::Const => &mut resources.constant_bytes,
                _ => continue,
            };
            *total = placed_after(*total, declaration, variable);
        }
    }
    resources
}

/// Where `variable` ends if it is aligned and placed after `end`.
pub(super) fn placed_after(end: u64, declaration: &Declaration, variable: &Variable) -> u64 {
    let align = declaration.alignment();
    end.div_ceil(align).saturating_mul(align).saturating_add(declaration.size_of(variable))
}
