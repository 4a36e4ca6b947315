//! Finds the faults that only the whole module shows.

use isaforge_core::{Diagnostic, Location, Span};

use super::Scope;
use super::features::{Feature, Features};
use super::operands::Names;
use crate::parse::parse_recovering;
use crate::{
    Availability, BranchTarget, Error, ErrorKind, Errors, Expression, Guarded, Module, Name,
    Operand, Statement, StatementKind, Target, Version,
};

/// What `.target` may say besides the architecture.
const TARGET_OPTIONS: [&str; 4] =
    ["debug", "map_f64_to_f32", "texmode_independent", "texmode_unified"];

/// Parses `source` and checks the module as [`Module::check`] does, or, given a `target`, as
/// [`Module::check_for`] does.
///
/// # Errors
/// With the faults of both steps: one in the syntax does not hide those in other statements.
pub fn check(source: &str, target: Option<Target>) -> Result<Module, Errors> {
    let (module, mut errors, lost_names) = parse_recovering(source)?;
    if !module.statements.is_empty() {
        // A declaration that was not read would make each use of its names an error.
        let is_news = |error: &Error| !lost_names || error.kind() != ErrorKind::Name;
        errors.extend(faults(&module, target).into_iter().filter(is_news));
    }
    Errors::check_text(source, errors)?;
    Ok(module)
}

impl Module {
    /// Checks that every name is declared once, that operands have types that fit, and that the
    /// module's `.version` and `.target` have all that it uses.
    ///
    /// # Errors
    /// With every such fault.
    pub fn check(&self) -> Result<(), Errors> {
        Errors::check(faults(self, None))
    }

    /// Like [`Module::check`], but for `target` in whichever version has each feature.
    ///
    /// # Errors
    /// With every fault, such as each instruction that would not run on `target`.
    pub fn check_for(&self, target: Target) -> Result<(), Errors> {
        Errors::check(faults(self, Some(target)))
    }

    /// What ptxas accepts but is likely a slip: modifiers that have no effect.
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.walk().filter_map(|statement| {
            let idle = statement.as_instruction()?.idle_modifiers.as_ref()?;
            Some(Diagnostic::warning(statement.span, format!("`{idle}` has no effect here")))
        })
    }
}

fn faults(module: &Module, target: Option<Target>) -> Vec<Error> {
    let mut checker = Checker {
        version: module.version(),
        target,
        is_ported: target.is_some(),
        has_target: false,
        features: Features::default(),
        errors: Vec::new(),
    };
    let mut scope = Scope::default();
    scope.walk(&module.statements, |statement, scope| checker.statement(statement, scope));
    let mut errors = checker.errors;
    for (name, later, earlier) in scope.clashes {
        let (first, second) = (earlier.span.min(later.span), earlier.span.max(later.span));
        let twice = Diagnostic::error(second, format!("`{name}` is defined twice"));
        errors.push(ErrorKind::Name.of(twice.with_related(first, "first defined here")));
    }
    if !checker.has_target {
        let is_version = |s: &&Statement| matches!(s.kind, StatementKind::Version(_));
        let place =
            module.statements.iter().find(is_version).map_or(Location::Whole, |s| s.span.into());
        errors
            .push(ErrorKind::Syntax.at(place, "the module has no `.target` after its `.version`"));
    }
    errors
}

struct Checker {
    version: Option<Version>,
    target: Option<Target>,
    /// Whether the caller chose the target, so that the module's own does not count.
    is_ported: bool,
    has_target: bool,
    features: Features,
    errors: Vec<Error>,
}

impl Checker {
    fn statement(&mut self, statement: &Statement, scope: &Scope<'_>) {
        let names = Names { scope, span: statement.span };
        let declared = |name: &Name| names.resolve(name).map(drop);
        let outcome = match &statement.kind {
            StatementKind::Instruction(guarded) => self.instruction(guarded, &names),
            StatementKind::Version(version) => self.check_version(*version, statement.span),
            StatementKind::Target(words) => self.set_target(words, statement.span),
            StatementKind::Alias(alias, function) => {
                [alias, function].into_iter().try_for_each(declared)
            }
            StatementKind::CallTargets(_, functions) => functions.iter().try_for_each(declared),
            StatementKind::BranchTargets(_, targets) => {
                targets.iter().flat_map(BranchTarget::labels).try_for_each(|l| names.label(&l))
            }
            StatementKind::Declaration(declaration) => (declaration.variables.iter())
                .filter_map(|variable| variable.initializer.as_ref())
                .try_for_each(|value| initializer(value, &names)),
            _ => Ok(()),
        };
        self.errors.extend(outcome.err());
        for feature in self.features.directives(&statement.kind) {
            let outcome = self.require(&feature, statement.span);
            self.errors.extend(outcome.err());
        }
    }

    /// Reports one fault of the instruction at most.
    fn instruction(&mut self, guarded: &Guarded, names: &Names<'_, '_>) -> Result<(), Error> {
        let parts = guarded.instruction.parts();
        let known = self.features.instruction(parts.choice);
        let (feature, plan) = &*known;
        self.require(feature, names.span)?;
        guarded.guard.iter().try_for_each(|guard| names.guard(&guard.predicate))?;
        let mut operands = plan.operands.iter().zip(&parts.operands);
        operands.try_for_each(|(expected, &operand)| names.operand(expected, operand))?;
        let registers = self.features.special_registers(&parts.operands);
        registers.iter().try_for_each(|register| self.require(register, names.span))
    }

    fn check_version(&self, version: Version, span: Span) -> Result<(), Error> {
        if Some(version) != self.version {
            return Err(ErrorKind::Syntax.at(span, "the module has another `.version`"));
        }
        // A version newer than the grammar's has at least all that the grammar has.
        if Version::all().any(|known| known == version)
            || Version::all().all(|known| known < version)
        {
            return Ok(());
        }
        Err(ErrorKind::Unavailable.at(span, format!("there is no PTX {version}")))
    }

    fn set_target(&mut self, words: &[Name], span: Span) -> Result<(), Error> {
        self.has_target = true;
        let architectures = words.iter().filter(|word| !TARGET_OPTIONS.contains(&word.as_str()));
        for word in architectures.filter(|_| !self.is_ported) {
            let target: Target = word.parse().map_err(|error| crate::error::moved(&error, span))?;
            if let Some(version) = self.version.filter(|&version| version < target.since()) {
                let message =
                    format!("{target} needs PTX {}, but the module is {version}", target.since());
                return Err(ErrorKind::Unavailable.at(span, message));
            }
            self.target = Some(target);
        }
        Ok(())
    }

    fn require(&self, feature: &Feature, span: Span) -> Result<(), Error> {
        let (Some(version), Some(target)) = (self.version, self.target) else { return Ok(()) };
        let Feature { name, availability, .. } = feature;
        let removed =
            availability.removed(target).filter(|&gone| gone <= version.max(target.since()));
        let diagnostic = match (availability.since(target), removed) {
            (_, Some(gone)) => {
                Diagnostic::error(span, format!("PTX {gone} removed `{name}` from {target}"))
            }
            (None, _) => {
                let others = Availability::describe(|other| availability.since(other).is_some());
                Diagnostic::error(span, format!("{target} lacks `{name}`"))
                    .with_help(format!("the targets that have it: {others}"))
            }
            (Some(since), _) if since > version && !self.is_ported => Diagnostic::error(
                span,
                format!("`{name}` needs PTX {since}, but the module is {version}"),
            ),
            _ => return Ok(()),
        };
        Err(ErrorKind::Unavailable.of(diagnostic))
    }
}

fn initializer(value: &Operand, names: &Names<'_, '_>) -> Result<(), Error> {
    match (value, value.as_expression()) {
        (Operand::Vector(items), _) => items.iter().try_for_each(|item| initializer(item, names)),
        (_, Some(Expression::Offset(inner, _) | Expression::Mask(_, inner))) => {
            initializer(inner, names)
        }
        (_, Some(Expression::Generic(name))) => names.resolve(name).map(drop),
        _ => value.base().map_or(Ok(()), |name| names.resolve(name).map(drop)),
    }
}
