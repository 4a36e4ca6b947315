//! Visitors. They reach an instruction's operands through the code that is generated for its form.

use crate::types::Instruction;
use crate::{
    Address, Declaration, Expression, Function, Guarded, Module, Name, Operand, OperandMut,
    OperandRef, Role, Signature, Statement, StatementKind, Variable,
};

macro_rules! visitor {
    ($(#[$doc:meta])* $trait:ident, $operands:ident, $any:ident $(, $mut:tt)?) => {
        $(#[$doc])*
        ///
        /// Each `visit_` method calls the `walk_` method of the same name, which visits what lies
        /// within. Override the first, and call the second to go on below.
        pub trait $trait {
            /// Visits every statement of a module.
            fn visit_module(&mut self, module: &$($mut)? Module) {
                for statement in &$($mut)? module.statements {
                    self.visit_statement(statement);
                }
            }

            /// Any statement.
            fn visit_statement(&mut self, statement: &$($mut)? Statement) {
                self.walk_statement(statement);
            }

            /// A kernel or a device function.
            fn visit_function(&mut self, function: &$($mut)? Function) {
                self.walk_function(function);
            }

            /// A declaration of registers, variables or a parameter.
            fn visit_declaration(&mut self, declaration: &$($mut)? Declaration) {
                self.walk_declaration(declaration);
            }

            /// One variable of a declaration.
            fn visit_variable(&mut self, variable: &$($mut)? Variable) {
                self.walk_variable(variable);
            }

            /// An instruction, after its guard.
            fn visit_instruction(&mut self, instruction: &$($mut)? Instruction) {
                self.walk_instruction(instruction);
            }

            /// A memory operand, with what happens to the memory.
            fn visit_address(&mut self, role: Role, address: &$($mut)? Address) {
                let _ = role;
                self.walk_address(address);
            }

            /// An operand that is no address, an initializer, or a part of either.
            fn visit_operand(&mut self, role: Role, operand: &$($mut)? Operand) {
                self.walk_operand(role, operand);
            }

            /// A register, variable, label or function, where it is defined or used.
            fn visit_name(&mut self, name: &$($mut)? Name) {
                let _ = name;
            }

            /// Visits what a statement holds.
            fn walk_statement(&mut self, statement: &$($mut)? Statement) {
                match &$($mut)? statement.kind {
                    StatementKind::Instruction(Guarded { guard, instruction, .. }) => {
                        if let Some(guard) = guard {
                            self.visit_name(&$($mut)? guard.predicate);
                        }
                        self.visit_instruction(instruction);
                    }
                    StatementKind::Label(name) => self.visit_name(name),
                    StatementKind::Block(body) | StatementKind::Section(crate::Section { body, .. }) => {
                        for statement in body {
                            self.visit_statement(statement);
                        }
                    }
                    StatementKind::Declaration(declaration) => self.visit_declaration(declaration),
                    StatementKind::Function(function) => self.visit_function(function),
                    StatementKind::Alias(alias, function) => {
                        self.visit_name(alias);
                        self.visit_name(function);
                    }
                    StatementKind::BranchTargets(name, targets) => {
                        self.visit_name(name);
                        for target in targets {
                            self.visit_name(&$($mut)? target.label);
                        }
                    }
                    StatementKind::CallTargets(name, functions) => {
                        self.visit_name(name);
                        for function in functions {
                            self.visit_name(function);
                        }
                    }
                    StatementKind::CallPrototype(name, signature) => {
                        self.visit_name(name);
                        self.walk_signature(signature);
                    }
                    StatementKind::Loc(crate::Loc { inlined: Some(inlined), .. }) => {
                        self.visit_operand(Role::Named, &$($mut)? inlined.function_name);
                    }
                    StatementKind::Data(data) => {
                        for value in &$($mut)? data.values {
                            self.visit_operand(Role::Named, value);
                        }
                    }
                    _ => {}
                }
            }

            /// Visits a function's name, parameters and body.
            fn walk_function(&mut self, function: &$($mut)? Function) {
                self.visit_name(&$($mut)? function.name);
                self.walk_signature(&$($mut)? function.signature);
                for statement in (&$($mut)? function.body).into_iter().flatten() {
                    self.visit_statement(statement);
                }
            }

            /// Visits the results and the parameters.
            fn walk_signature(&mut self, signature: &$($mut)? Signature) {
                let Signature { returns, parameters, .. } = signature;
                for list in [returns, parameters].into_iter().flatten() {
                    for item in &$($mut)? list.items {
                        self.visit_declaration(&$($mut)? item.declaration);
                    }
                }
            }

            /// Visits a declaration's variables.
            fn walk_declaration(&mut self, declaration: &$($mut)? Declaration) {
                for variable in &$($mut)? declaration.variables {
                    self.visit_variable(variable);
                }
            }

            /// Visits a variable's name and initializer.
            fn walk_variable(&mut self, variable: &$($mut)? Variable) {
                self.visit_name(&$($mut)? variable.name);
                if let Some(initializer) = &$($mut)? variable.initializer {
                    self.visit_operand(Role::Named, initializer);
                }
            }

            /// Visits an instruction's operands.
            fn walk_instruction(&mut self, instruction: &$($mut)? Instruction) {
                for (role, operand) in instruction.$operands() {
                    match operand {
                        $any::Value(value) => self.visit_operand(role, value),
                        $any::Address(address) => self.visit_address(role, address),
                        $any::List(list) => {
                            for item in list {
                                self.visit_operand(role, item);
                            }
                        }
                    }
                }
            }

            /// Visits an address's base and offset.
            fn walk_address(&mut self, address: &$($mut)? Address) {
                if let Some(base) = &$($mut)? address.base {
                    self.visit_name(base);
                }
                if let Some(offset) = &$($mut)? address.offset {
                    self.visit_operand(Role::Read, offset);
                }
            }

            /// Visits an operand's name, elements or parts.
            fn walk_operand(&mut self, role: Role, operand: &$($mut)? Operand) {
                use Expression as E;
                match operand {
                    Operand::Name(name) => self.visit_name(name),
                    Operand::Vector(elements) => {
                        for element in elements {
                            self.visit_operand(role, element);
                        }
                    }
                    Operand::Expression(expression) => match &$($mut)? **expression {
                        E::Unary(_, a) | E::Cast(_, a) | E::Parenthesized(a) | E::Mask(_, a) => {
                            self.visit_operand(role, a);
                        }
                        E::Binary(a, _, b) | E::Offset(a, b) => {
                            [a, b].into_iter().for_each(|part| self.visit_operand(role, part));
                        }
                        E::Conditional(a, b, c) => {
                            [a, b, c].into_iter().for_each(|part| self.visit_operand(role, part));
                        }
                        E::Element(array, index) => {
                            self.visit_name(array);
                            self.visit_operand(Role::Read, index);
                        }
                        E::Generic(name) => self.visit_name(name),
                        E::Member(..) => {}
                    },
                    Operand::Integer(_) | Operand::Float(_) | Operand::Sink => {}
                }
            }
        }
    };
}

visitor! {
    /// Reads a tree from top to bottom.
    Visit, operands, OperandRef
}

visitor! {
    /// Edits a tree from top to bottom.
    VisitMut, operands_mut, OperandMut, mut
}
