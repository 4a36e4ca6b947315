//! Merges modules into one.
//!
//! The public names are resolved first (`resolve`), then the private ones that clash get new names
//! (`rename`), and the debug information is numbered again and joined (`debug`). The statements keep
//! their order. Where a module names something that a later one defines, its `.extern` declaration
//! becomes one that ptxas takes as a forward declaration.

mod debug;
mod rename;
mod resolve;

use std::fmt;

use isaforge_core::Span;

use super::header::unavailable;
use super::statements::{refuse_unknown, retain_top_level};
use crate::{Error, Module, Name, Statement, StatementKind, Target, Version};

/// A statement of one of the modules that are linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkPlace {
    /// The module's index among the inputs.
    pub module: usize,
    /// The statement's place in that module's text.
    pub span: Span,
}

/// Why modules cannot be linked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkError {
    /// What is wrong, as one line.
    pub message: String,
    /// The statement at fault, unless the fault is of the result as a whole.
    pub place: Option<LinkPlace>,
    /// The statement that it conflicts with, if there is one.
    pub other: Option<LinkPlace>,
}

impl LinkError {
    fn at(place: LinkPlace, message: String) -> Self {
        Self { message, place: Some(place), other: None }
    }

    fn of_result(message: String) -> Self {
        Self { message, place: None, other: None }
    }

    fn between(place: LinkPlace, other: LinkPlace, message: String) -> Self {
        Self { message, place: Some(place), other: Some(other) }
    }

    fn of(module: usize, error: &Error) -> Self {
        Self::at(
            LinkPlace { module, span: error.span().unwrap_or_default() },
            error.message().into(),
        )
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.place, self.other) {
            (Some(place), Some(other)) => {
                write!(f, "modules {} and {}: ", other.module, place.module)?
            }
            (Some(place), None) => write!(f, "module {}: ", place.module)?,
            _ => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for LinkError {}

/// Merges `modules` into one, which has the highest of their versions and targets.
///
/// A `.visible` definition wins over a `.common` one, and that over a `.weak` one. An `.extern` name
/// that no module defines stays `.extern`. A private name that clashes gets a suffix such as `$1`; a
/// kernel is never renamed.
///
/// ```
/// let user = ".version 7.0 .target sm_80 .extern .func f(); .entry k() { call f; }".parse()?;
/// let library = ".version 8.0 .target sm_80 .visible .func f() { ret; }".parse()?;
/// let linked = isaforge_ptx::link([user, library])?;
/// linked.check()?;
/// assert!(linked.externs().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If two modules define one name or declare it differently, if their headers cannot agree, or if
/// their debug information cannot be joined.
pub fn link(modules: impl IntoIterator<Item = Module>) -> Result<Module, LinkError> {
    let mut modules: Vec<Module> = modules.into_iter().collect();
    for (index, module) in modules.iter().enumerate() {
        refuse_unknown(module, "link").map_err(|error| LinkError::of(index, &error))?;
    }
    let mut linked = Module { statements: header(&modules)? };
    modules.iter_mut().for_each(resolve::split_declarations);
    let mut resolution = resolve::Resolution::of(&modules)?;
    let primary = debug::module_with_dwarf(&modules, &resolution)?;
    rename::private_names(&mut modules, &resolution, primary)?;
    let debug_information = debug::extract(&mut modules, primary);
    for (index, mut module) in modules.into_iter().enumerate() {
        module.statements.retain(|statement| !statement.is_header());
        retain_top_level(&mut module, |statement| resolution.adapt(index, statement));
        linked.statements.append(&mut module.statements);
    }
    linked.statements.extend(debug_information);
    // Each module may keep to a limit, such as that on constants, which their sum exceeds.
    match unavailable(&linked).first() {
        Some(error) => Err(LinkError::of_result(error.message().into())),
        None => Ok(linked),
    }
}

/// What some module's header says, and where.
#[derive(Clone, Copy)]
struct Stated<T> {
    value: T,
    place: LinkPlace,
}

/// The header of the result, after checking that each module can have it.
fn header(modules: &[Module]) -> Result<Vec<Statement>, LinkError> {
    let mut target: Option<Stated<Target>> = None;
    let mut address_size: Option<Stated<u32>> = None;
    let mut options: Vec<Name> = Vec::new();
    for (module, statements) in modules.iter().map(|module| &module.statements).enumerate() {
        for statement in statements {
            let place = LinkPlace { module, span: statement.span };
            match &statement.kind {
                StatementKind::Target(words) => {
                    for word in words {
                        match word.parse() {
                            Ok(value) => {
                                target = Some(higher_target(target, Stated { value, place })?)
                            }
                            Err(_) if options.contains(word) => {}
                            Err(_) => options.push(word.clone()),
                        }
                    }
                }
                &StatementKind::AddressSize(own) => {
                    let Stated { value: first, place: other } =
                        *address_size.get_or_insert(Stated { value: own, place });
                    if first != own {
                        let message = format!(
                            "addresses have {own} bits here, and {first} in another module"
                        );
                        return Err(LinkError::between(place, other, message));
                    }
                }
                _ => {}
            }
        }
    }
    let Some(Stated { value: target, .. }) = target else {
        return Err(LinkError::of_result("no module has a known `.target`".into()));
    };
    let version = modules.iter().filter_map(Module::version).fold(target.since(), Version::max);
    for (index, module) in modules.iter().enumerate() {
        fits_header(index, module, version, target, &options)?;
    }
    options.insert(0, Name::lexed(target.name()));
    let mut header = vec![StatementKind::Version(version), StatementKind::Target(options)];
    header.extend(address_size.map(|bits| StatementKind::AddressSize(bits.value)));
    Ok(header.into_iter().map(Statement::from).collect())
}

fn higher_target(
    so_far: Option<Stated<Target>>,
    own: Stated<Target>,
) -> Result<Stated<Target>, LinkError> {
    match so_far {
        Some(other) if other.value.includes(own.value) => Ok(other),
        Some(other) if !own.value.includes(other.value) => {
            let message = format!(
                "neither {} nor {} has all the features of the other",
                own.value, other.value
            );
            Err(LinkError::between(own.place, other.place, message))
        }
        _ => Ok(own),
    }
}

fn fits_header(
    index: usize,
    module: &Module,
    version: Version,
    target: Target,
    options: &[Name],
) -> Result<(), LinkError> {
    const INDEPENDENT: &str = "texmode_independent";
    let needs = module.needs();
    let features = needs.features();
    if let Some(lost) =
        features.iter().find(|feature| !feature.availability.contains(version, target))
    {
        let message =
            format!("the result is PTX {version} for {target}, which lacks `{}`", lost.name);
        return Err(LinkError::at(LinkPlace { module: index, span: lost.span }, message));
    }
    // The mode decides whether a texture has a sampler of its own.
    let changes_mode = options.iter().any(|option| option == INDEPENDENT)
        && features.iter().all(|feature| feature.name != INDEPENDENT);
    let names_texture = |statement: &&Statement| {
        let form = statement.as_instruction().map(|guarded| guarded.instruction.parts().choice);
        form.is_some_and(|choice| {
            choice.operands().any(|spec| choice.type_word(choice.case(spec)) == Some("texref"))
        })
    };
    match module.walk().filter(|_| changes_mode).find(names_texture) {
        Some(statement) => {
            let message =
                format!("this texture has its own sampler, but another module is `{INDEPENDENT}`");
            Err(LinkError::at(LinkPlace { module: index, span: statement.span }, message))
        }
        None => Ok(()),
    }
}
