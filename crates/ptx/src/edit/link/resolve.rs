//! Decides which module's definition each public name stands for, and adapts the others to it.

use foldhash::{HashMap, HashSet};

use super::{LinkError, LinkPlace};
use crate::analysis::check::{difference, have_one_type};
use crate::analysis::symbols::{Symbol, Symbols};
use crate::form::DirectiveRow;
use crate::types::StateSpace;
use crate::{Function, FunctionKind, Linkage, Module, Name, Statement, StatementKind};

/// How firmly a module claims a name. The later variants win.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Declared,
    Weak,
    /// Among several, the largest wins.
    Common {
        size: u64,
    },
    Defined,
}

fn claim(symbol: &Symbol<'_>) -> Claim {
    match (symbol.linkage, symbol.variable()) {
        _ if symbol.is_external() => Claim::Declared,
        (Some(Linkage::Weak), _) => Claim::Weak,
        (Some(Linkage::Common), Some((declaration, variable))) => {
            Claim::Common { size: declaration.size_of(variable) }
        }
        _ => Claim::Defined,
    }
}

/// Whether other modules, or the host, know `symbol` by its name.
pub(super) fn is_public(symbol: &Symbol<'_>) -> bool {
    // All arrays of dynamic shared memory start at one address, whatever their names and types.
    let is_dynamic = symbol.variable().is_some_and(|(declaration, variable)| {
        declaration.space == StateSpace::Shared && variable.dimensions.first() == Some(&None)
    });
    let is_kernel = symbol.function().is_some_and(|function| function.kind == FunctionKind::Kernel);
    is_kernel || symbol.linkage.is_some() && !is_dynamic
}

struct Winner {
    module: usize,
    is_defined: bool,
    /// For a function, the forward declaration that agrees with it.
    prototype: Option<Function>,
}

pub(super) struct Resolution {
    winners: HashMap<Name, Winner>,
    /// The public names that the result has declared so far.
    declared: HashSet<Name>,
}

impl Resolution {
    pub(super) fn of(modules: &[Module]) -> Result<Self, LinkError> {
        let tables: Vec<_> = modules.iter().map(Symbols::declared_in).collect();
        let mut best: HashMap<&Name, (usize, &Symbol<'_>)> = HashMap::default();
        for (module, table) in tables.iter().enumerate() {
            for symbol in table.list.iter().filter(|symbol| is_public(symbol)) {
                let &mut (rival_module, rival) =
                    best.entry(symbol.name).or_insert((module, symbol));
                if rival_module == module {
                    continue;
                }
                if let Some(why) = conflict(symbol, rival) {
                    let place = LinkPlace { module, span: symbol.span };
                    let other = LinkPlace { module: rival_module, span: rival.span };
                    return Err(LinkError::between(
                        place,
                        other,
                        format!("`{}` {why}", symbol.name),
                    ));
                }
                if claim(symbol) > claim(rival) {
                    best.insert(symbol.name, (module, symbol));
                }
            }
        }
        let winner = |(module, symbol): (usize, &Symbol<'_>)| Winner {
            module,
            is_defined: !symbol.is_external(),
            prototype: symbol.function().map(|function| prototype(function, symbol.linkage)),
        };
        let winners = best.into_iter().map(|(name, best)| (name.clone(), winner(best))).collect();
        Ok(Self { winners, declared: HashSet::default() })
    }

    pub(super) fn is_public(&self, name: &Name) -> bool {
        self.winners.contains_key(name)
    }

    /// Whether `name` stands for what another module than `module` has.
    pub(super) fn has_lost(&self, module: usize, name: &Name) -> bool {
        self.winners.get(name).is_some_and(|winner| winner.module != module)
    }

    /// Turns a losing declaration or definition into a forward declaration of the winner. It returns
    /// `false` if nothing is left of the statement, because the name is declared already.
    pub(super) fn adapt(&mut self, module: usize, statement: &mut Statement) -> bool {
        match &mut statement.kind {
            StatementKind::Alias(alias, _) => !self.has_lost(module, alias),
            StatementKind::Function(function) => {
                let Some(winner) = self.winners.get(&function.name) else { return true };
                let is_first = self.declared.insert(function.name.clone());
                if winner.module == module {
                    return true;
                }
                if let Some(prototype) = &winner.prototype {
                    function.as_mut().clone_from(prototype);
                }
                is_first
            }
            StatementKind::Declaration(declaration) => {
                let is_extern = declaration.linkage == Some(Linkage::Extern);
                let lost = |name| self.has_lost(module, name);
                if declaration.variables.iter().all(|variable| lost(&variable.name)) && !is_extern {
                    declaration.linkage = Some(Linkage::Extern);
                    for variable in &mut declaration.variables {
                        variable.initializer = None;
                        // The winner of `.common` may be longer.
                        variable.dimensions.iter_mut().take(1).for_each(|length| *length = None);
                    }
                }
                declaration.variables.retain(|variable| {
                    let Some(winner) = self.winners.get(&variable.name) else { return true };
                    let is_first = self.declared.insert(variable.name.clone());
                    is_first || winner.module == module && winner.is_defined
                });
                !declaration.variables.is_empty()
            }
            _ => true,
        }
    }
}

/// Gives each public variable a statement of its own, so that it can win or lose alone.
pub(super) fn split_declarations(module: &mut Module) {
    for mut statement in std::mem::take(&mut module.statements) {
        let StatementKind::Declaration(declaration) = &mut statement.kind else {
            module.statements.push(statement);
            continue;
        };
        if declaration.linkage.is_none() {
            module.statements.push(statement);
            continue;
        }
        for variable in std::mem::take(&mut declaration.variables) {
            let mut single = declaration.clone();
            single.variables.push(variable);
            module
                .statements
                .push(Statement { kind: StatementKind::Declaration(single), span: statement.span });
        }
    }
}

fn conflict(symbol: &Symbol<'_>, rival: &Symbol<'_>) -> Option<String> {
    if claim(symbol) == Claim::Defined && claim(rival) == Claim::Defined {
        return Some("is defined in two modules".into());
    }
    if let (Some(own), Some(other)) = (symbol.function(), rival.function()) {
        if own.kind != other.kind {
            return Some("is a kernel in one module, and a `.func` in another".into());
        }
        let difference = difference(&own.signature, &other.signature)?;
        return Some(format!("has {difference} than in another module"));
    }
    let (Some(own @ (declaration, _)), Some(other @ (twin, _))) =
        (symbol.variable(), rival.variable())
    else {
        return Some("is a function in one module, and a variable in another".into());
    };
    let are_common = [symbol.linkage, rival.linkage] == [Some(Linkage::Common); 2];
    if declaration.space != twin.space {
        return Some("is in another state space than in another module".into());
    }
    let fits = have_one_type(own, other) || are_common && declaration.ty == twin.ty;
    (!fits).then(|| "has another type than in another module".into())
}

/// The declaration of `function`, without the directives that only a definition takes.
fn prototype(function: &Function, linkage: Option<Linkage>) -> Function {
    let mut prototype = Function::new(function.kind, function.name.clone());
    prototype.linkage = linkage;
    prototype.body = None;
    prototype.attributes.clone_from(&function.attributes);
    prototype.signature.clone_from(&function.signature);
    prototype.signature.directives.retain(|directive| {
        DirectiveRow::named(&directive.name)
            .is_some_and(|row| row.only_on == Some(FunctionKind::Device))
    });
    prototype
}
