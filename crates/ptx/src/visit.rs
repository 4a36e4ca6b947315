//! The visitors [`Visit`] and [`VisitMut`].
//!
//! One macro writes both, so that they cannot drift apart. They reach an instruction's operands
//! through the code that is generated for its form, so a new instruction needs no change here.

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

            /// Is called with every statement, at any depth.
            fn visit_statement(&mut self, statement: &$($mut)? Statement) {
                self.walk_statement(statement);
            }

            /// Is called with each kernel and device function, with or without a body.
            fn visit_function(&mut self, function: &$($mut)? Function) {
                self.walk_function(function);
            }

            /// Is called with each declaration of registers, of variables or of a parameter.
            fn visit_declaration(&mut self, declaration: &$($mut)? Declaration) {
                self.walk_declaration(declaration);
            }

            /// Is called with each variable of a declaration.
            fn visit_variable(&mut self, variable: &$($mut)? Variable) {
                self.walk_variable(variable);
            }

            /// Is called with each instruction, after the name of its guard.
            fn visit_instruction(&mut self, instruction: &$($mut)? Instruction) {
                self.walk_instruction(instruction);
            }

            /// Is called with each memory operand. `role` says what happens to the memory.
            fn visit_address(&mut self, role: Role, address: &$($mut)? Address) {
                let _ = role;
                self.walk_address(address);
            }

            /// Is called with each operand that is no address, with each initializer, and with
            /// the parts of these.
            fn visit_operand(&mut self, role: Role, operand: &$($mut)? Operand) {
                self.walk_operand(role, operand);
            }

            /// Is called with the name of a register, variable, label or function, wherever it is
            /// defined or used.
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
                match operand {
                    Operand::Name(name) => self.visit_name(name),
                    Operand::Vector(elements) => {
                        for element in elements {
                            self.visit_operand(role, element);
                        }
                    }
                    Operand::Expression(expression) => match &$($mut)? **expression {
                        Expression::Unary(_, inner)
                        | Expression::Cast(_, inner)
                        | Expression::Parenthesized(inner)
                        | Expression::Mask(_, inner) => self.visit_operand(role, inner),
                        Expression::Binary(left, _, right) | Expression::Offset(left, right) => {
                            self.visit_operand(role, left);
                            self.visit_operand(role, right);
                        }
                        Expression::Conditional(condition, then, otherwise) => {
                            for part in [condition, then, otherwise] {
                                self.visit_operand(role, part);
                            }
                        }
                        Expression::Element(array, index) => {
                            self.visit_name(array);
                            self.visit_operand(Role::Read, index);
                        }
                        Expression::Generic(name) => self.visit_name(name),
                        // A member of a texture or sampler, and its value, are words of PTX itself.
                        Expression::Member(..) => {}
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
