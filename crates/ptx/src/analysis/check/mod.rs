//! Finds the faults that only the whole module shows, as the front end of ptxas does.
//!
//! One walk takes each statement, with the names that it can see, to the file that knows its kind.
//! A statement gets one error at most, because a second is usually an echo of the first. The rules
//! follow ptxas 13.5, and `tests/verdicts.txt` holds its verdict on an example of each.

mod calls;
mod debug;
mod functions;
mod header;
mod memory;
mod operands;
mod sketched;
mod variables;
mod warnings;

use std::mem::take;

use foldhash::HashSet;
use isaforge_core::{Diagnostic, Location, Span};

pub(crate) use self::debug::DEBUG_OPTION;
pub(crate) use self::functions::{difference, have_one_type};
use self::operands::{Externs, Names};
use self::sketched::SketchChecker;
use self::warnings::Linter;
use super::features::{Feature, Features};
use super::outline::{MAX_TABLE_LABELS, label_count};
use crate::form::Readings;
use crate::parser::Purpose;
use crate::parser::sketch::{is_placeholder, span_of_line};
use crate::{
    Availability, BranchTarget, Error, ErrorKind, Errors, Guarded, Module, ParseOptions, Scope,
    Statement, StatementKind, Target, Version,
};

/// Parses `source` and checks the module as [`Module::check`] does, or, given a `target`, as
/// [`Module::check_for`] does.
///
/// # Errors
/// With the faults of both steps: one in the syntax does not hide those in other statements.
pub fn check(source: &str, target: Option<Target>) -> Result<Module, Errors> {
    CheckOptions { target, ..CheckOptions::default() }.check_text(source)
}

/// Choices in how a module is checked.
///
/// ```
/// use isaforge_ptx::CheckOptions;
///
/// let source = ".version 8.0 .target sm_80 .entry k() { call _optix_trace; }";
/// assert!(CheckOptions::default().check_text(source).is_err());
/// assert!(CheckOptions::default().allow_extern("_optix_*").check_text(source).is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    parse: ParseOptions,
    target: Option<Target>,
    externs: Vec<String>,
}

impl CheckOptions {
    /// Sets how [`CheckOptions::check_text`] reads its text.
    #[must_use]
    pub fn parse_options(mut self, options: ParseOptions) -> Self {
        self.parse = options;
        self
    }

    /// Checks for `target` in whichever version has each feature, whatever the module's header says.
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Takes the names that match `pattern` as declared, for those that a runtime resolves. A `*` in
    /// the pattern stands for any text.
    #[must_use]
    pub fn allow_extern(mut self, pattern: impl Into<String>) -> Self {
        self.externs.push(pattern.into());
        self
    }

    /// Checks a module.
    ///
    /// # Errors
    /// With every fault.
    pub fn check(&self, module: &Module) -> Result<(), Errors> {
        Errors::check(Checker::new(module, self).walk(module))
    }

    /// Parses `source`, and checks the module.
    ///
    /// # Errors
    /// With the faults of both steps.
    pub fn check_text(&self, source: &str) -> Result<Module, Errors> {
        self.check_tree(source, false).map(|checked| checked.module)
    }

    /// Checks `source` as [`CheckOptions::check_text`] does, and returns its [`Module::warnings`].
    /// It builds no tree for most instructions, and takes about a third of the time of those two.
    ///
    /// # Errors
    /// As for [`CheckOptions::check_text`].
    pub fn check_and_warn(&self, source: &str) -> Result<Vec<Diagnostic>, Errors> {
        match self.warnings_by_sketches(source) {
            Some(warnings) => Ok(warnings),
            None => self.check_tree(source, true).map(|checked| checked.warnings),
        }
    }

    fn check_tree(&self, source: &str, with_warnings: bool) -> Result<Checked, Errors> {
        let mut read = self.parse.recover(source, Purpose::Tree, &mut |_| ())?;
        let mut checker = Checker::new(&read.module, self);
        checker.linter = with_warnings.then(Linter::default);
        if !read.module.statements.is_empty() {
            // A declaration that was not read would make each use of its names an error.
            let is_news = |error: &Error| !read.lost_names || error.kind() != ErrorKind::Name;
            read.errors.extend(checker.walk(&read.module).into_iter().filter(is_news));
        }
        Errors::check_text(source, read.errors)?;
        let warnings = checker.linter.map(Linter::finish).unwrap_or_default();
        Ok(Checked { module: read.module, warnings })
    }

    /// The warnings of a module that its sketches show to be right. None leaves it to the tree.
    fn warnings_by_sketches(&self, source: &str) -> Option<Vec<Diagnostic>> {
        let read = self.parse.recover(source, Purpose::Check, &mut |_| ()).ok()?;
        if !read.errors.is_empty() {
            return None;
        }
        let mut sketched = SketchChecker::new(&read.sketches);
        let mut checker = Checker::new(&read.module, self);
        checker.linter = Some(Linter::default());
        let (mut scope, mut is_in_doubt) = (Scope::default(), false);
        scope.walk_module(&read.module, |statement, scope| {
            if !is_in_doubt {
                is_in_doubt = checker.statement(statement, scope).is_err()
                    || is_placeholder(statement)
                        && sketched.run(statement, &mut checker, scope).is_err();
            }
        });
        if is_in_doubt || !checker.finish(&read.module, scope).is_empty() {
            return None;
        }
        let mut warnings = checker.linter?.finish();
        for warning in &mut warnings {
            if let Location::Text(span) = &mut warning.location
                && span.range().is_empty()
            {
                *span = span_of_line(source, span.start());
            }
        }
        Some(warnings)
    }
}

struct Checked {
    module: Module,
    warnings: Vec<Diagnostic>,
}

impl Module {
    /// Checks the module as the front end of ptxas does: its names and types, its declarations and
    /// calls, its directives and debug information, the limits on its memory, and that its
    /// `.version` and `.target` have all that it uses.
    ///
    /// # Errors
    /// With every such fault.
    pub fn check(&self) -> Result<(), Errors> {
        CheckOptions::default().check(self)
    }

    /// Like [`Module::check`], but for `target` in whichever version has each feature.
    ///
    /// # Errors
    /// With every fault, such as each instruction that would not run on `target`.
    pub fn check_for(&self, target: Target) -> Result<(), Errors> {
        CheckOptions::default().target(target).check(self)
    }
}

struct Checker<'m> {
    version: Option<Version>,
    target: Option<Target>,
    /// Whether the caller chose the target, so that the module's own does not count.
    is_ported: bool,
    externs: Externs<'m>,
    features: Features,
    readings: Readings<'m>,
    declared: functions::Declared<'m>,
    debug: debug::DebugInformation<'m>,
    memory: memory::Totals,
    /// How many labels the `.branchtargets` of the function at hand have named.
    table_labels: u64,
    errors: Vec<Error>,
    /// Finds the warnings in the same walk, if they are wanted.
    linter: Option<Linter<'m>>,
}

impl<'m> Checker<'m> {
    fn new(module: &Module, options: &'m CheckOptions) -> Self {
        Self {
            version: module.version(),
            target: options.target,
            is_ported: options.target.is_some(),
            externs: Externs::Matching(&options.externs),
            features: Features::default(),
            readings: Readings::default(),
            declared: functions::Declared::default(),
            debug: debug::DebugInformation::default(),
            memory: memory::Totals::default(),
            table_labels: 0,
            errors: header::faults(module),
            linter: None,
        }
    }

    /// Returns every fault of `module`.
    fn walk(&mut self, module: &'m Module) -> Vec<Error> {
        let mut scope = Scope::default();
        scope.walk_module(module, |statement, scope| {
            let outcome = self.statement(statement, scope);
            self.errors.extend(outcome.err());
        });
        self.finish(module, scope)
    }

    /// Returns the faults so far, and those that show only once `scope` has walked all of `module`.
    fn finish(&mut self, module: &Module, scope: Scope<'_>) -> Vec<Error> {
        let mut errors = take(&mut self.errors);
        let faulty: HashSet<_> = errors.iter().filter_map(Error::span).collect();
        for clash in scope.clashes {
            let (first, second) = (clash.earlier.min(clash.later), clash.earlier.max(clash.later));
            if !faulty.contains(&second) || second == Span::default() {
                let twice = Diagnostic::error(second, format!("`{}` is defined twice", clash.name));
                errors.push(ErrorKind::Name.of(twice.with_related(first, "first defined here")));
            }
        }
        take(&mut self.declared).finish(&mut errors);
        take(&mut self.debug).finish(&mut errors);
        take(&mut self.memory).finish(module, self.target, &mut errors);
        errors
    }

    fn statement(&mut self, statement: &'m Statement, scope: &Scope<'m>) -> Result<(), Error> {
        if let Some(linter) = &mut self.linter {
            let read =
                statement.as_instruction().map(|guarded| self.readings.read(&guarded.instruction));
            linter.add(statement, read, scope);
        }
        let span = statement.head_span();
        let names = Names { scope, span, externs: self.externs };
        match &statement.kind {
            StatementKind::Instruction(guarded) => return self.instruction(guarded, &names),
            StatementKind::Label(_) | StatementKind::Comment(_) | StatementKind::Verbatim(_) => {
                return Ok(());
            }
            StatementKind::Loc(loc) => self.debug.loc(loc, span)?,
            StatementKind::Target(words) => self.set_target(words, span)?,
            StatementKind::File(file) => self.debug.file(file, span)?,
            StatementKind::Section(section) => self.debug.section(section, &mut self.errors),
            StatementKind::Alias(alias, function) => {
                self.declared.alias(alias, function, &names)?
            }
            StatementKind::CallTargets(_, callees) => {
                callees.iter().try_for_each(|callee| names.callee(callee).map(drop))?;
            }
            StatementKind::BranchTargets(_, targets) => {
                self.table_labels = self.table_labels.saturating_add(label_count(targets));
                if self.table_labels > MAX_TABLE_LABELS {
                    let message =
                        format!("the function's tables name more than {MAX_TABLE_LABELS} labels");
                    return Err(ErrorKind::Limit.at(span, message));
                }
                targets
                    .iter()
                    .flat_map(BranchTarget::labels)
                    .try_for_each(|label| names.label(&label))?;
            }
            StatementKind::Declaration(declaration) => {
                self.memory.add(declaration, scope.function(), span)?;
                variables::declaration(declaration, &names)?;
                self.declared.variables(declaration, &names)?;
            }
            StatementKind::Function(function) => {
                if function.body.is_some() {
                    self.memory.start_function();
                    self.table_labels = 0;
                }
                self.declared.function(function, &names)?;
                functions::signature(function, span)?;
                memory::parameters(function, self.target, span)?;
            }
            _ => {}
        }
        self.features.directive(statement, scope);
        self.require_latest(span)
    }

    fn instruction(&mut self, guarded: &'m Guarded, names: &Names<'_, 'm>) -> Result<(), Error> {
        let (reading, operands) = self.readings.read(&guarded.instruction);
        self.features.instruction(names.span, reading, operands, names.scope);
        let outcome = names.instruction(guarded, reading, operands);
        self.require_latest(names.span).and(outcome)
    }

    fn set_target(&mut self, words: &[crate::Name], span: Span) -> Result<(), Error> {
        self.debug.target(words, span);
        if !self.is_ported {
            self.target = header::target(words, self.version, span)?.or(self.target);
        }
        Ok(())
    }

    /// Whether the version and the target have the features of the latest statement.
    #[inline]
    fn require_latest(&self, span: Span) -> Result<(), Error> {
        let (Some(version), Some(target)) = (self.version, self.target) else { return Ok(()) };
        for feature in self.features.latest() {
            if !feature.availability.contains(version, target) {
                self.require(feature, version, target, span)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn require(
        &self,
        feature: &Feature,
        version: Version,
        target: Target,
        span: Span,
    ) -> Result<(), Error> {
        let Feature { name, availability, .. } = feature;
        let name = if name.contains(' ') { name.clone() } else { format!("`{name}`") };
        let removed =
            availability.removed(target).filter(|&gone| gone <= version.max(target.since()));
        let diagnostic = match (availability.since(target), removed) {
            (_, Some(gone)) => {
                Diagnostic::error(span, format!("PTX {gone} removed {name} from {target}"))
            }
            (None, _) => {
                let others = Availability::describe(|other| availability.since(other).is_some());
                Diagnostic::error(span, format!("{target} lacks {name}"))
                    .with_help(format!("the targets that have it: {others}"))
            }
            (Some(since), _) if since > version && !self.is_ported => {
                let message = format!("{name} needs PTX {since}, but the module is {version}");
                Diagnostic::error(span, message)
            }
            _ => return Ok(()),
        };
        Err(ErrorKind::Unavailable.of(diagnostic))
    }
}

/// Checks the operands of one instruction against `scope`, and nothing that needs its module.
pub(crate) fn check_operands<'m>(
    guarded: &'m Guarded,
    scope: &Scope<'m>,
    readings: &mut Readings<'m>,
) -> Result<(), Error> {
    // Any name that is not spelled like a register may be one of the module's.
    let externs = Externs::AllButRegisters;
    let (reading, operands) = readings.read(&guarded.instruction);
    Names { scope, span: Span::default(), externs }.instruction(guarded, reading, operands)
}
