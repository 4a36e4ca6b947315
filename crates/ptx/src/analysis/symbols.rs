//! The functions and variables of a module, and which of them names which.
//!
//! Both the passes that drop what a kernel does not reach and the sums of a kernel's memory are
//! searches of this graph. Names are resolved through the scope, so a register that is spelled like a
//! kernel is no use of it.

use foldhash::HashMap;
use isaforge_core::Span;

use super::effects::scalars;
use super::scope::Home;
use crate::form::Readings;
use crate::parser::lexer::Lexer;
use crate::{
    Declaration, Definition, Function, Linkage, Module, Name, Operand, OperandRef, Role, Scope,
    Statement, StatementKind, Variable, Visit,
};

/// An index into [`Symbols::list`].
pub(crate) type SymbolId = usize;

/// One name of the module, however often it is declared.
pub(crate) struct Symbol<'m> {
    pub(crate) name: &'m Name,
    /// Its definition, or else its first declaration.
    pub(crate) definition: Definition<'m>,
    /// The statement of `definition`.
    pub(crate) span: Span,
    /// That of its definition, or else of a declaration.
    pub(crate) linkage: Option<Linkage>,
    /// The symbols that its body, its initializer or its `.alias` names, each once.
    pub(crate) uses: Vec<SymbolId>,
    /// Whether `.alias` makes it another name of a function.
    pub(crate) is_alias: bool,
}

impl<'m> Symbol<'m> {
    pub(crate) fn function(&self) -> Option<&'m Function> {
        match self.definition {
            Definition::Function(function) => Some(function),
            _ => None,
        }
    }

    pub(crate) fn variable(&self) -> Option<(&'m Declaration, &'m Variable)> {
        match self.definition {
            Definition::Variable(declaration, variable) => Some((declaration, variable)),
            _ => None,
        }
    }

    /// Whether the module only declares it.
    pub(crate) fn is_external(&self) -> bool {
        !self.is_alias && !super::scope::is_definition(self.definition)
    }
}

#[derive(Default)]
pub(crate) struct Symbols<'m> {
    pub(crate) list: Vec<Symbol<'m>>,
    ids: HashMap<&'m str, SymbolId>,
}

impl<'m> Symbols<'m> {
    /// The symbols without their uses.
    pub(crate) fn declared_in(module: &'m Module) -> Self {
        let mut symbols = Self::default();
        for statement in &module.statements {
            symbols.declare(statement);
        }
        symbols
    }

    pub(crate) fn of(module: &'m Module) -> Self {
        let mut symbols = Self::declared_in(module);
        let mut readings = Readings::default();
        module
            .walk_with_scope(|statement, scope| symbols.add_uses(statement, scope, &mut readings));
        for symbol in &mut symbols.list {
            symbol.uses.sort_unstable();
            symbol.uses.dedup();
        }
        symbols
    }

    pub(crate) fn find(&self, name: &str) -> Option<SymbolId> {
        self.ids.get(name).copied()
    }

    fn declare(&mut self, statement: &'m Statement) {
        if let Some(function) = statement.as_function() {
            self.define(
                &function.name,
                Definition::Function(function),
                function.linkage,
                statement.head_span(),
            );
        } else if let Some(declaration) = statement.as_declaration() {
            for variable in &declaration.variables {
                let definition = Definition::Variable(declaration, variable);
                self.define(&variable.name, definition, declaration.linkage, statement.span);
            }
        } else if let StatementKind::Alias(alias, _) = &statement.kind
            && let Some(alias) = self.find(alias)
        {
            self.list[alias].is_alias = true;
        }
    }

    fn define(
        &mut self,
        name: &'m Name,
        definition: Definition<'m>,
        linkage: Option<Linkage>,
        span: Span,
    ) {
        let id = *self.ids.entry(name).or_insert(self.list.len());
        if id == self.list.len() {
            self.list.push(Symbol {
                name,
                definition,
                span,
                linkage,
                uses: Vec::new(),
                is_alias: false,
            });
        } else if super::scope::is_definition(definition) {
            let symbol = &mut self.list[id];
            (symbol.definition, symbol.span) = (definition, span);
            symbol.linkage = linkage.or(symbol.linkage);
        }
    }

    fn add_uses(
        &mut self,
        statement: &'m Statement,
        scope: &Scope<'m>,
        readings: &mut Readings<'m>,
    ) {
        let function = scope.function().and_then(|function| self.find(&function.name));
        match &statement.kind {
            StatementKind::Instruction(guarded) => {
                let (_, operands) = readings.read(&guarded.instruction);
                for &operand in operands {
                    let base = match operand {
                        OperandRef::Address(address) => address.base.as_ref(),
                        _ => None,
                    };
                    for name in scalars(operand).filter_map(Operand::base).chain(base) {
                        self.add_use(function, name.symbol(), scope);
                    }
                }
            }
            StatementKind::Declaration(declaration) => {
                for variable in &declaration.variables {
                    let user = function.or_else(|| self.find(&variable.name));
                    if let Some(initializer) = &variable.initializer {
                        let mut names = EachName(|name: &Name| self.add_use(user, name, scope));
                        names.visit_operand(Role::Named, initializer);
                    }
                }
            }
            StatementKind::CallTargets(_, callees) => {
                callees.iter().for_each(|callee| self.add_use(function, callee, scope));
            }
            StatementKind::Function(declared) if function.is_some() => {
                self.declare(statement);
                self.add_use(function, &declared.name, scope);
            }
            StatementKind::Alias(alias, aliased) => self.add_use(self.find(alias), aliased, scope),
            StatementKind::Verbatim(text) => {
                let mut lexer = Lexer::new(text);
                while let Some(lexeme) = Some(lexer.next()).filter(|next| next.kind.is_some()) {
                    self.add_use(function, &text[lexeme.span.range()], scope);
                }
            }
            _ => {}
        }
    }

    fn add_use(&mut self, user: Option<SymbolId>, name: &str, scope: &Scope<'m>) {
        let Some(binding) = scope.binding(name).filter(|binding| binding.home == Home::Module)
        else {
            return;
        };
        // A member of a range is known by the range's prefix.
        let name = match binding.definition {
            Definition::Variable(_, variable) => variable.name.as_str(),
            _ => name,
        };
        if let (Some(user), Some(used)) = (user, self.find(name)) {
            self.list[user].uses.push(used);
        }
    }

    /// `roots` and all that they name, directly or not. The search goes on only from the symbols for
    /// which `follows` holds, and from the roots.
    pub(crate) fn reached(
        &self,
        roots: impl IntoIterator<Item = SymbolId>,
        follows: impl Fn(&Symbol<'m>) -> bool,
    ) -> foldhash::HashSet<SymbolId> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut reached: foldhash::HashSet<_> = pending.iter().copied().collect();
        while let Some(user) = pending.pop() {
            for &used in &self.list[user].uses {
                if reached.insert(used) && follows(&self.list[used]) {
                    pending.push(used);
                }
            }
        }
        reached
    }
}

/// A visitor that calls a function with each name.
pub(crate) struct EachName<F>(pub(crate) F);

impl<F: FnMut(&Name)> Visit for EachName<F> {
    fn visit_name(&mut self, name: &Name) {
        let Self(visit) = self;
        visit(name);
    }
}
