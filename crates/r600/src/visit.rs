//! Walking a program.

use crate::{Body, Clause, Code, Control, Group, Instruction, Program, Word};

macro_rules! visitor {
    ($(#[$doc:meta])* $trait:ident $(, $mut:tt)?) => {
        $(#[$doc])*
        ///
        /// Each `visit_` method calls the `walk_` method of the same name, which visits what lies
        /// within. Override the first, and call the second to go on below.
        pub trait $trait {
            /// Visits every program.
            fn visit_code(&mut self, code: &$($mut)? Code) {
                for program in &$($mut)? code.programs {
                    self.visit_program(program);
                }
            }

            /// A program.
            fn visit_program(&mut self, program: &$($mut)? Program) {
                self.walk_program(program);
            }

            /// A control-flow instruction with its link.
            fn visit_control(&mut self, control: &$($mut)? Control) {
                self.walk_control(control);
            }

            /// A clause.
            fn visit_clause(&mut self, clause: &$($mut)? Clause) {
                self.walk_clause(clause);
            }

            /// An ALU group.
            fn visit_group(&mut self, group: &$($mut)? Group) {
                self.walk_group(group);
            }

            /// An instruction of any context. A word that is none is passed over.
            fn visit_instruction(&mut self, _instruction: &$($mut)? Instruction) {}

            /// Visits a program's control-flow instructions, and then its clauses.
            fn walk_program(&mut self, program: &$($mut)? Program) {
                for control in &$($mut)? program.control {
                    self.visit_control(control);
                }
                for clause in &$($mut)? program.clauses {
                    self.visit_clause(clause);
                }
            }

            /// Visits the instruction.
            fn walk_control(&mut self, control: &$($mut)? Control) {
                if let Word::Instruction(instruction) = &$($mut)? control.word {
                    self.visit_instruction(instruction);
                }
            }

            /// Visits a clause's groups or fetches.
            fn walk_clause(&mut self, clause: &$($mut)? Clause) {
                match &$($mut)? clause.body {
                    Body::Alu(groups) => {
                        for group in groups {
                            self.visit_group(group);
                        }
                    }
                    Body::Fetch(words) => {
                        for word in words {
                            if let Word::Instruction(instruction) = word {
                                self.visit_instruction(instruction);
                            }
                        }
                    }
                }
            }

            /// Visits a group's instructions.
            fn walk_group(&mut self, group: &$($mut)? Group) {
                for word in &$($mut)? group.words {
                    if let Word::Instruction(instruction) = word {
                        self.visit_instruction(instruction);
                    }
                }
            }
        }
    };
}

visitor! {
    /// Reads a program from top to bottom.
    Visit
}

visitor! {
    /// Edits a program from top to bottom.
    VisitMut, mut
}
