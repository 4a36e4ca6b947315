//! Walking a program.

use crate::{Body, Clause, Code, Control, Group, Instruction, Program, Word};

/// Defines a visitor, and in a module the functions that go on to a node's parts.
macro_rules! visitor {
    ($(#[$doc:meta])* $visitor:ident, $(#[$walk_doc:meta])* $walk:ident $(, $mut:tt)?) => {
        $(#[$doc])*
        pub trait $visitor {
            /// Visits each program.
            fn visit_code(&mut self, code: &$($mut)? Code) {
                $walk::code(self, code);
            }

            /// Visits the control-flow instructions, and then the clauses.
            fn visit_program(&mut self, program: &$($mut)? Program) {
                $walk::program(self, program);
            }

            /// Visits the instruction.
            fn visit_control(&mut self, control: &$($mut)? Control) {
                $walk::word(self, &$($mut)? control.word);
            }

            /// Visits each group or fetch.
            fn visit_clause(&mut self, clause: &$($mut)? Clause) {
                $walk::clause(self, clause);
            }

            /// Visits each instruction.
            fn visit_group(&mut self, group: &$($mut)? Group) {
                $walk::group(self, group);
            }

            /// Does nothing.
            fn visit_instruction(&mut self, _instruction: &$($mut)? Instruction) {}
        }

        $(#[$walk_doc])*
        pub mod $walk {
            use super::*;

            /// Visits each program.
            pub fn code(visitor: &mut (impl $visitor + ?Sized), code: &$($mut)? Code) {
                for program in &$($mut)? code.programs {
                    visitor.visit_program(program);
                }
            }

            /// Visits the control-flow instructions, and then the clauses.
            pub fn program(visitor: &mut (impl $visitor + ?Sized), program: &$($mut)? Program) {
                for control in &$($mut)? program.control {
                    visitor.visit_control(control);
                }
                for clause in &$($mut)? program.clauses {
                    visitor.visit_clause(clause);
                }
            }

            /// Visits each group or fetch.
            pub fn clause(visitor: &mut (impl $visitor + ?Sized), clause: &$($mut)? Clause) {
                match &$($mut)? clause.body {
                    Body::Alu(groups) => {
                        for group in groups {
                            visitor.visit_group(group);
                        }
                    }
                    Body::Fetch(words) => {
                        for each in words {
                            word(visitor, each);
                        }
                    }
                }
            }

            /// Visits each instruction.
            pub fn group(visitor: &mut (impl $visitor + ?Sized), group: &$($mut)? Group) {
                for each in &$($mut)? group.words {
                    word(visitor, each);
                }
            }

            /// Visits the word if it is an instruction.
            pub fn word(visitor: &mut (impl $visitor + ?Sized), word: &$($mut)? Word) {
                if let Word::Instruction(instruction) = word {
                    visitor.visit_instruction(instruction);
                }
            }
        }
    };
}

visitor! {
    /// Looks at a program's parts. A method that is replaced goes on to its parts through [`walk`].
    Visit,
    /// What the methods of [`Visit`] do unless they are replaced.
    walk
}

visitor! {
    /// Changes a program's parts. A method that is replaced goes on to its parts through [`walk_mut`].
    VisitMut,
    /// What the methods of [`VisitMut`] do unless they are replaced.
    walk_mut, mut
}
