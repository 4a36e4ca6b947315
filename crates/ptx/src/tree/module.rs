//! The root of the tree, and the iterators over what it holds.

use super::statement::{descendants, instructions_mut};
use super::{Function, FunctionKind, Name, Statement, StatementKind};
use crate::types::Instruction;
use crate::{Target, Version};

/// A whole PTX file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Module {
    /// The statements at the top level, `.version` and `.target` among them.
    pub statements: Vec<Statement>,
}

impl Module {
    /// A module with 64-bit addresses and nothing in it.
    pub fn new(version: Version, target: Target) -> Self {
        let header = [
            StatementKind::Version(version),
            StatementKind::Target(vec![Name::lexed(target.name())]),
            StatementKind::AddressSize(64),
        ];
        Self { statements: header.map(Statement::from).into() }
    }

    /// What `.version` says.
    pub fn version(&self) -> Option<Version> {
        self.statements.iter().find_map(|statement| match statement.kind {
            StatementKind::Version(version) => Some(version),
            _ => None,
        })
    }

    /// What `.target` says, if this crate knows that target.
    pub fn target(&self) -> Option<Target> {
        self.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::Target(names) => names.iter().find_map(|name| name.parse().ok()),
            _ => None,
        })
    }

    /// The kernels and device functions, declarations included.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.statements.iter().filter_map(Statement::as_function)
    }

    /// The kernels that the module defines.
    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions()
            .filter(|function| function.kind == FunctionKind::Kernel && function.body.is_some())
    }

    /// Like [`Module::functions`], to edit them.
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.statements.iter_mut().filter_map(|statement| match &mut statement.kind {
            StatementKind::Function(function) => Some(&mut **function),
            _ => None,
        })
    }

    /// Every statement at any depth, in the order of the text.
    pub fn walk(&self) -> impl Iterator<Item = &Statement> {
        descendants(&self.statements)
    }

    /// Every instruction, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.walk().filter_map(Statement::as_instruction).map(|guarded| &guarded.instruction)
    }

    /// Like [`Module::instructions`], to edit them.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        instructions_mut(&mut self.statements).map(|guarded| &mut guarded.instruction)
    }
}

impl Function {
    /// Every statement of the body at any depth, in the order of the text.
    pub fn walk(&self) -> impl Iterator<Item = &Statement> {
        descendants(self.body.as_deref().unwrap_or_default())
    }

    /// Every instruction, in the order of the text.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.walk().filter_map(Statement::as_instruction).map(|guarded| &guarded.instruction)
    }

    /// Like [`Function::instructions`], to edit them.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        let body = self.body.as_deref_mut().unwrap_or_default();
        instructions_mut(body).map(|guarded| &mut guarded.instruction)
    }
}
