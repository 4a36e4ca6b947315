//! Statements, and walking through nested lists of them.

use isaforge_core::Span;

use super::{
    Comment, Data, Declaration, Expression, Function, IntermediateSource, Loc, Name, Operand,
    Section, Signature, SourceFile, SourcePosition, Text, UnaryOperator,
};
use crate::Version;
use crate::form::{DirectiveRow, Fields};
use crate::types::Instruction;

/// One item of a module, a function's body, a block or a section.
///
/// Equality ignores the span.
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statement {
    /// What it is.
    pub kind: StatementKind,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) span: Span,
}

impl PartialEq for Statement {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

/// The kinds of [`Statement`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum StatementKind {
    /// An instruction, with its guard.
    Instruction(Guarded),
    /// `name:`
    Label(Name),
    /// `{ ... }`
    Block(Vec<Statement>),
    /// Registers or variables.
    Declaration(Box<Declaration>),
    /// `.entry` or `.func`
    Function(Box<Function>),
    /// A comment. One from inside a statement follows that statement.
    Comment(Comment),
    /// `.version 9.0`
    Version(Version),
    /// `.target sm_90, debug`
    Target(Vec<Name>),
    /// `.address_size 64`
    AddressSize(u32),
    /// `.alias alias, function;`
    Alias(Name, Name),
    /// `.pragma "nounroll";`
    Pragma(Vec<Text>),
    /// `name: .branchtargets a, b;`
    BranchTargets(Name, Vec<BranchTarget>),
    /// `name: .calltargets f, g;`
    CallTargets(Name, Vec<Name>),
    /// `name: .callprototype (...) _ (...);`
    CallPrototype(Name, Box<Signature>),
    /// `.file`
    File(Box<SourceFile>),
    /// `.loc`
    Loc(Loc),
    /// `.loc_intermediate`
    LocIntermediate(SourcePosition),
    /// `.section`
    Section(Section),
    /// `.b8` to `.b64`, in a section.
    Data(Data),
    /// `.nv_intermediate_source_section`
    IntermediateSources(Vec<IntermediateSource>),
    /// Text that prints as it is: what [`parse_lenient`](crate::parse_lenient) does not know, or
    /// an `@@DWARF` line of PTX 1.
    Verbatim(Box<str>),
}

/// An instruction as a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Guarded {
    /// The predicate that decides whether it runs.
    pub guard: Option<Guard>,
    /// The instruction.
    pub instruction: Instruction,
    /// Modifiers that ptxas takes and ignores, such as a second `.sync`. Boxed twice to be thin.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) idle_modifiers: Option<Box<Box<str>>>,
}

impl Guarded {
    /// Creates `instruction` under `guard`, which may be `None`.
    pub fn new(guard: impl Into<Option<Guard>>, instruction: impl Into<Instruction>) -> Self {
        Self { guard: guard.into(), instruction: instruction.into(), idle_modifiers: None }
    }
}

/// `@p` or `@!p`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Guard {
    /// The predicate register.
    pub predicate: Name,
    /// Whether the instruction runs when the predicate is false.
    pub negated: bool,
}

impl Guard {
    /// Creates `@predicate`, under which an instruction runs if the predicate is true.
    pub fn when(predicate: &Name) -> Self {
        Self { predicate: predicate.clone(), negated: false }
    }

    /// Creates `@!predicate`, under which an instruction runs if the predicate is false.
    pub fn unless(predicate: &Name) -> Self {
        Self { predicate: predicate.clone(), negated: true }
    }

    /// `predicate` or `!predicate`, which is true when the instruction runs.
    pub fn to_operand(&self) -> Operand {
        let predicate = Operand::from(&self.predicate);
        if self.negated {
            Expression::Unary(UnaryOperator::Not, predicate).into()
        } else {
            predicate
        }
    }
}

/// An item of `.branchtargets`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BranchTarget {
    /// The label, or the prefix of the labels if there is a `count`.
    pub label: Name,
    /// The `N` of `L<N>`, which stands for `L0` to `L(N-1)`.
    pub count: Option<u64>,
}

impl BranchTarget {
    /// The labels that it stands for.
    pub(crate) fn labels(&self) -> impl Iterator<Item = String> {
        (0..self.count.unwrap_or(1)).map(|index| match self.count {
            Some(_) => format!("{}{index}", self.label),
            None => self.label.to_string(),
        })
    }
}

impl From<StatementKind> for Statement {
    fn from(kind: StatementKind) -> Self {
        Self { kind, span: Span::default() }
    }
}

impl From<Guarded> for Statement {
    fn from(guarded: Guarded) -> Self {
        StatementKind::Instruction(guarded).into()
    }
}

impl From<Instruction> for Statement {
    fn from(instruction: Instruction) -> Self {
        Guarded::new(None, instruction).into()
    }
}

impl<Form: Fields + Into<Instruction>> From<Form> for Statement {
    fn from(form: Form) -> Self {
        Guarded::new(None, form).into()
    }
}

impl From<Declaration> for Statement {
    fn from(declaration: Declaration) -> Self {
        StatementKind::Declaration(Box::new(declaration)).into()
    }
}

impl From<Function> for Statement {
    fn from(function: Function) -> Self {
        StatementKind::Function(Box::new(function)).into()
    }
}

impl From<Comment> for Statement {
    fn from(comment: Comment) -> Self {
        StatementKind::Comment(comment).into()
    }
}

impl Statement {
    /// Creates the label `name:`.
    pub fn label(name: Name) -> Self {
        StatementKind::Label(name).into()
    }

    /// Where it was read; empty if it was built.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The instruction with its guard, if the statement is one.
    pub fn as_instruction(&self) -> Option<&Guarded> {
        match &self.kind {
            StatementKind::Instruction(guarded) => Some(guarded),
            _ => None,
        }
    }

    /// The function, if the statement defines or declares one.
    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            StatementKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The declaration, if the statement is one of registers or variables.
    pub fn as_declaration(&self) -> Option<&Declaration> {
        match &self.kind {
            StatementKind::Declaration(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// Like [`Statement::span`], but without a function's body, which a message should not quote.
    #[inline]
    pub(crate) fn head_span(&self) -> Span {
        match &self.kind {
            StatementKind::Function(function) => function.head.span_or(self.span),
            _ => self.span,
        }
    }

    pub(crate) fn is_comment(&self) -> bool {
        matches!(self.kind, StatementKind::Comment(_))
    }

    /// Whether it is a pragma about the instruction after it.
    pub(crate) fn describes_next(&self) -> bool {
        let StatementKind::Pragma(texts) = &self.kind else { return false };
        texts.iter().filter_map(|text| DirectiveRow::of_pragma(text)).any(|row| row.describes_next)
    }

    /// Whether it is one of the directives that open a module.
    pub(crate) fn is_header(&self) -> bool {
        use StatementKind::{AddressSize, Target, Version};
        matches!(self.kind, Version(_) | Target(_) | AddressSize(_))
    }

    /// The statements inside a function, a block or a section.
    pub fn children(&self) -> &[Self] {
        match &self.kind {
            StatementKind::Block(body) | StatementKind::Section(Section { body, .. }) => body,
            StatementKind::Function(function) => function.body.as_deref().unwrap_or_default(),
            _ => &[],
        }
    }
}

/// `statements` and all within them, in the order of the text.
pub(crate) fn descendants(statements: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut open = vec![statements.iter()];
    std::iter::from_fn(move || {
        loop {
            let Some(statement) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            if let children @ [_, ..] = statement.children() {
                open.push(children.iter());
            }
            return Some(statement);
        }
    })
}

/// The instructions among `statements` and within them, in the order of the text.
pub(crate) fn instructions_mut(statements: &mut [Statement]) -> impl Iterator<Item = &mut Guarded> {
    let mut open = vec![statements.iter_mut()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next().map(|statement| &mut statement.kind) {
                Some(StatementKind::Instruction(guarded)) => return Some(guarded),
                Some(StatementKind::Block(body)) => open.push(body.iter_mut()),
                Some(StatementKind::Function(function)) => {
                    open.extend(function.body.as_mut().map(|body| body.iter_mut()));
                }
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
    })
}
