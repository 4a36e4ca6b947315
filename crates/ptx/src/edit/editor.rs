//! Batched edits of one function, named by the positions of its [`Flow`](crate::Flow).
//!
//! The editor only takes notes, so the flow and its positions stay valid while it is used. `apply`
//! then rebuilds the body in one pass, checks what was inserted, and only then changes the function.

use std::collections::BTreeMap;

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location, Span};

use super::rewrite::FreshNames;
use super::statements::{is_trailing, retain, start_of_preamble};
use crate::analysis::check::check_operands;
use crate::analysis::outline::has_position;
use crate::form::{Effect, Readings};
use crate::types::{Bra, Type};
use crate::{
    Declaration, Error, ErrorKind, Errors, Function, Guard, Guarded, Name, Scope, Statement,
    StatementKind,
};

/// What an [`Editor`] inserts: lines of PTX, a statement, an instruction or the struct of a form, or
/// a `Vec` of statements.
#[derive(Clone, Debug)]
pub struct Code {
    statements: Result<Vec<Statement>, Errors>,
    /// The text that it was read from, for a message to quote.
    text: String,
}

impl From<&str> for Code {
    fn from(text: &str) -> Self {
        Self { statements: crate::parser::parse_statements(text), text: text.to_owned() }
    }
}

impl From<String> for Code {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Vec<Statement>> for Code {
    fn from(statements: Vec<Statement>) -> Self {
        Self { statements: Ok(statements), text: String::new() }
    }
}

impl<T: Into<Statement>> From<T> for Code {
    fn from(statement: T) -> Self {
        vec![statement.into()].into()
    }
}

/// Collects changes to one function, and makes them all at once.
///
/// Code that is inserted at one place stands in the order of the calls. The comments above an
/// instruction and at the end of its line stay with it.
///
/// ```
/// use isaforge_ptx::types::Type;
///
/// let mut module = isaforge_ptx::parse(".version 8.0 .target sm_80 .entry k() { bar.sync 0; ret; }")?;
/// for function in module.functions_mut() {
///     let mut editor = function.editor();
///     let start = editor.fresh_register(Type::U64);
///     editor.at_entry(format!("mov.u64 {start}, %clock64;"));
///     for site in function.flow().sites() {
///         if site.guarded().instruction.opcode() == "bar" {
///             editor.insert_before(site.position(), "membar.cta;");
///         }
///     }
///     editor.apply(function)?;
/// }
/// assert!(module.to_string().contains("%clock64;\n\tmembar.cta;\n\tbar.sync 0;"));
/// # Ok::<(), isaforge_ptx::Errors>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing changes until `apply` is called"]
pub struct Editor {
    function: Name,
    position_count: usize,
    fresh: FreshNames,
    parameters: Vec<(Type, Name)>,
    declarations: Vec<Statement>,
    at_entry: Vec<Statement>,
    before_exits: Vec<Statement>,
    changes: BTreeMap<usize, Change>,
    errors: Vec<Error>,
}

#[derive(Debug, Default)]
struct Change {
    before: Vec<Statement>,
    /// What takes the statement's place, if it does not stay.
    replacement: Option<Vec<Statement>>,
    after: Vec<Statement>,
}

impl Function {
    /// Starts a batch of edits to this function.
    pub fn editor(&self) -> Editor {
        Editor {
            function: self.name.clone(),
            position_count: position_count(self),
            fresh: FreshNames::of(self),
            parameters: Vec::new(),
            declarations: Vec::new(),
            at_entry: Vec::new(),
            before_exits: Vec::new(),
            changes: BTreeMap::new(),
            errors: Vec::new(),
        }
    }
}

fn position_count(function: &Function) -> usize {
    function.walk().filter(|statement| has_position(statement)).count()
}

impl Editor {
    /// Inserts `code` before the instruction at `position`, and after any label that leads to it.
    pub fn insert_before(&mut self, position: usize, code: impl Into<Code>) {
        let statements = self.accept(code.into());
        self.change(position).before.extend(statements);
    }

    /// Inserts `code` after the instruction at `position`. After a branch, it runs only if the branch
    /// is not taken.
    pub fn insert_after(&mut self, position: usize, code: impl Into<Code>) {
        let statements = self.accept(code.into());
        self.change(position).after.extend(statements);
    }

    /// Puts `code` in the place of the instruction at `position`, guard and all.
    pub fn replace(&mut self, position: usize, code: impl Into<Code>) {
        let statements = self.accept(code.into());
        if self.change(position).replacement.replace(statements).is_some() {
            self.fail(format!("position {position} is replaced or removed twice"));
        }
    }

    /// Removes the instruction at `position`. Its comments stay.
    pub fn remove(&mut self, position: usize) {
        self.replace(position, Vec::new());
    }

    /// Inserts `code` where it runs once, before all else, even if the function starts with a loop.
    pub fn at_entry(&mut self, code: impl Into<Code>) {
        let statements = self.accept(code.into());
        self.at_entry.extend(statements);
    }

    /// Inserts a copy of `code` before each `ret`, `exit` and `trap`, and at the end of the body if
    /// control can get there. Before a guarded exit, it runs only if the exit is taken.
    pub fn before_exits(&mut self, code: impl Into<Code>) {
        let statements = self.accept(code.into());
        self.before_exits.extend(statements);
    }

    /// Appends `.param .ty name` to the parameters, and returns the name. The function's other
    /// declarations and its callers are not changed.
    pub fn add_parameter(&mut self, ty: Type, name: Name) -> Name {
        self.parameters.push((ty, name.clone()));
        name
    }

    /// Declares variables at the top of the body.
    pub fn declare(&mut self, declaration: Declaration) {
        self.declarations.push(declaration.into());
    }

    /// Declares a register with a name that the function does not use.
    pub fn fresh_register(&mut self, ty: Type) -> Name {
        self.fresh.register(ty)
    }

    /// A label that the function does not use, for inserted code to place.
    pub fn fresh_label(&mut self) -> Name {
        self.fresh.label()
    }

    /// Makes the changes to `function`, which must be as it was when the editor was made.
    ///
    /// # Errors
    /// With each piece of code that cannot be read, or whose operands do not fit the function's
    /// declarations. A name without a `%` may be one of the module's, so only
    /// [`Module::check`](crate::Module::check) can miss it. After an error the function is unchanged.
    pub fn apply(mut self, function: &mut Function) -> Result<(), Errors> {
        if function.name != self.function || position_count(function) != self.position_count {
            self.fail("the function is not the one that the editor was made for".into());
        }
        let mut edited = function.clone();
        if let Some(body) = &mut edited.body {
            let falls_off_end = !self.before_exits.is_empty() && function.flow().falls_off_end();
            self.edit_body(body, falls_off_end);
        } else if !self.at_entry.is_empty()
            || !self.declarations.is_empty()
            || self.fresh.has_registers()
        {
            self.fail("the function is only declared".into());
        }
        for (ty, name) in std::mem::take(&mut self.parameters) {
            edited.add_parameter(ty, name);
        }
        std::mem::take(&mut self.fresh).declare_in(&mut edited);
        self.check_inserted(&edited);
        Errors::check(self.errors)?;
        *function = edited;
        Ok(())
    }

    fn change(&mut self, position: usize) -> &mut Change {
        if position >= self.position_count {
            self.fail(format!("there is no position {position}"));
        }
        self.changes.entry(position).or_default()
    }

    fn fail(&mut self, why: String) {
        let message = format!("in `{}`: {why}", self.function);
        self.errors.push(ErrorKind::Edit.at(Location::Whole, message));
    }

    /// Reports `error`, which was found in the inserted `text`.
    fn reject(&mut self, error: &Error, text: &str, location: Location) {
        let message = format!(
            "in `{}`, the inserted `{}`: {}",
            self.function,
            excerpt(text),
            error.message()
        );
        let mut diagnostic = Diagnostic::error(location, message);
        diagnostic.help.clone_from(&error.diagnostic().help);
        self.errors.push(error.kind().of(diagnostic));
    }

    fn accept(&mut self, code: Code) -> Vec<Statement> {
        let mut statements = code.statements.unwrap_or_else(|errors| {
            for error in &errors {
                let line = error.position().and_then(|at| code.text.lines().nth(at.line - 1));
                self.reject(error, line.unwrap_or(&code.text).trim(), Location::Whole);
            }
            Vec::new()
        });
        // Their spans would point into another text than the function's.
        retain(&mut statements, &mut |statement| {
            statement.span = Span::default();
            true
        });
        statements
    }

    fn edit_body(&mut self, body: &mut Vec<Statement>, falls_off_end: bool) {
        let starts_code = |statement: &Statement| {
            has_position(statement) || matches!(statement.kind, StatementKind::Block(_))
        };
        let entry = body.iter().position(starts_code).unwrap_or(body.len());
        let mut code = body.split_off(start_of_preamble(&body[..entry]));
        self.edit_block(&mut code, &mut 0);
        body.append(&mut self.declarations);
        body.append(&mut self.at_entry);
        body.append(&mut code);
        if falls_off_end {
            body.extend(self.exit_code(None));
        }
    }

    fn edit_block(&mut self, block: &mut Vec<Statement>, position: &mut usize) {
        let mut rest = std::mem::take(block).into_iter().peekable();
        while let Some(mut statement) = rest.next() {
            if let StatementKind::Block(inner) = &mut statement.kind {
                self.edit_block(inner, position);
            }
            if !has_position(&statement) {
                block.push(statement);
                continue;
            }
            let mut change = self.changes.remove(position).unwrap_or_default();
            *position += 1;
            let is_wanted = !self.before_exits.is_empty() && change.replacement.is_none();
            if let Some(exit) =
                statement.as_instruction().filter(|guarded| is_wanted && is_exit(guarded))
            {
                change.before.extend(self.exit_code(exit.guard.as_ref()));
            }
            if !change.before.is_empty() {
                let at = start_of_preamble(block);
                block.splice(at..at, change.before);
            }
            match change.replacement {
                Some(replacement) => block.extend(replacement),
                None => block.push(statement),
            }
            block.extend(std::iter::from_fn(|| rest.next_if(is_trailing)).chain(change.after));
        }
    }

    /// One copy of the code that goes before the exits.
    fn exit_code(&mut self, guard: Option<&Guard>) -> Vec<Statement> {
        let mut code = self.before_exits.clone();
        // In braces, each copy has labels and registers of its own.
        if code
            .iter()
            .any(|statement| statement.as_instruction().is_none() && !statement.is_comment())
        {
            code = vec![StatementKind::Block(code).into()];
        }
        if let Some(guard) = guard {
            let skip = self.fresh.label();
            let unless = Guard { negated: !guard.negated, ..guard.clone() };
            code.insert(0, Guarded::new(unless, Bra::new(&skip)).into());
            code.push(Statement::label(skip));
        }
        code
    }

    /// Checks the instructions that were not read from the function's text. An error points at the
    /// last statement before it that was.
    fn check_inserted(&mut self, function: &Function) {
        let mut readings = Readings::default();
        let mut location = Location::Whole;
        Scope::walk_function(function, |statement, scope| {
            if statement.span != Span::default() {
                location = statement.span.into();
            } else if let Some(guarded) = statement.as_instruction() {
                let outcome = guarded.instruction.validate();
                if let Err(error) =
                    outcome.and_then(|()| check_operands(guarded, scope, &mut readings))
                {
                    self.reject(&error, &guarded.to_string(), location);
                }
            }
        });
    }
}

fn is_exit(guarded: &Guarded) -> bool {
    let choice = guarded.instruction.parts().choice;
    choice.has_effect(Effect::Returns) || choice.has_effect(Effect::EndsProgram)
}
