//! Functions: their parameters and directives, and whether the declarations of one name agree.

use foldhash::HashMap;
use isaforge_core::{Diagnostic, Span};

use super::operands::Names;
use super::variables::type_fault;
use crate::form::DirectiveRow;
use crate::generated::tables::MAX_DEVICE_PARAMETER_ALIGN;
use crate::types::StateSpace;
use crate::{
    Argument, Declaration, Definition, Error, ErrorKind, Function, FunctionKind, Linkage, Name,
    Signature, Variable,
};

const NO_RETURN: &str = "noreturn";

/// Checks one function's head by itself.
pub(super) fn signature(function: &Function, span: Span) -> Result<(), Error> {
    match head_fault(function) {
        Some(message) => Err(ErrorKind::Declaration.at(span, message)),
        None => Ok(()),
    }
}

fn head_fault(function: &Function) -> Option<String> {
    let Function { name, signature, .. } = function;
    match function.linkage {
        Some(Linkage::Extern) if function.body.is_some() => {
            return Some(format!("`{name}` is `.extern`, so it cannot have a body"));
        }
        Some(Linkage::Common) => return Some("only a variable can be `.common`".into()),
        _ => {}
    }
    // ptxas lets only the declaration of a `.func` go without its `;`.
    if function.unterminated && function.kind == FunctionKind::Kernel {
        return Some(format!("`{name}` needs a body or a `;`"));
    }
    let results = signature.outputs().len();
    if results > 1 && signature.outputs().any(|result| result.space != StateSpace::Reg) {
        return Some(format!("`{name}` has several results, so they must be in `.reg`"));
    }
    if results > 0 && signature.has_directive(NO_RETURN) {
        return Some(format!("`{name}` has a result, so it cannot be `.noreturn`"));
    }
    let count = signature.declarations().count();
    for (index, declaration) in signature.declarations().enumerate() {
        let may_be_unsized = index >= results && index + 1 == count;
        for variable in &declaration.variables {
            if let Some(why) = parameter_fault(function.kind, declaration, variable, may_be_unsized)
            {
                return Some(format!("the parameter `{}` {why}", variable.name));
            }
        }
        if let Some(message) = type_fault(declaration) {
            return Some(message);
        }
    }
    directives_fault(function)
}

fn parameter_fault(
    kind: FunctionKind,
    declaration: &Declaration,
    variable: &Variable,
    may_be_unsized: bool,
) -> Option<String> {
    let is_kernel = kind == FunctionKind::Kernel;
    let is_unsized = variable.dimensions.first() == Some(&None);
    let why = match declaration.space {
        _ if variable.initializer.is_some() => "cannot have an initializer",
        _ if variable.count.is_some() => "cannot be a range of names",
        StateSpace::Param if declaration.vector.is_some() => {
            "is a vector, which `.param` cannot hold"
        }
        StateSpace::Param if is_kernel && is_unsized => "of a kernel needs a length",
        StateSpace::Param if is_kernel => return None,
        _ if is_kernel => "of a kernel must be in `.param`",
        StateSpace::Reg if !variable.dimensions.is_empty() => {
            "is a register, so it cannot be an array"
        }
        StateSpace::Reg => return None,
        StateSpace::Param if is_unsized && !may_be_unsized => {
            "needs a length, as it is not the last"
        }
        StateSpace::Param if declaration.ty.is_opaque() => "has a type that only a kernel takes",
        StateSpace::Param
            if declaration.pointer.as_ref().is_some_and(|pointer| !pointer.implicit) =>
        {
            "has `.ptr`, which only a kernel takes"
        }
        StateSpace::Param if declaration.align() > Some(MAX_DEVICE_PARAMETER_ALIGN) => {
            return Some(format!("is aligned to more than {MAX_DEVICE_PARAMETER_ALIGN} bytes"));
        }
        StateSpace::Param => return None,
        _ => "must be in `.param` or `.reg`",
    };
    Some(why.into())
}

fn directives_fault(function: &Function) -> Option<String> {
    let signature = &function.signature;
    let mut rows: Vec<&DirectiveRow> = Vec::new();
    for directive in &signature.directives {
        let Some(row) = DirectiveRow::named(&directive.name) else { continue };
        let name = row.name;
        if let Some(kind) = row.only_on.filter(|&kind| kind != function.kind) {
            let kind = if kind == FunctionKind::Kernel { ".entry" } else { ".func" };
            return Some(format!("only `{kind}` takes `.{name}`"));
        }
        if row.only_on == Some(FunctionKind::Kernel) && function.body.is_none() {
            return Some(format!("`.{name}` belongs on the kernel's definition"));
        }
        if row.positive && directive.arguments.contains(&Argument::Integer(0)) {
            return Some(format!("`.{name}` takes numbers above zero"));
        }
        if rows.iter().all(|known| known.name != name) {
            rows.push(row);
        }
    }
    for row in rows {
        if let Some(other) = row.excludes.iter().find(|other| signature.has_directive(other)) {
            return Some(format!("`.{}` does not go with `.{other}`", row.name));
        }
        if let Some(other) = row.needs.iter().find(|other| !signature.has_directive(other)) {
            return Some(format!("`.{}` needs `.{other}`", row.name));
        }
    }
    None
}

/// How two signatures differ, if they do in more than the names of their parameters.
pub(crate) fn difference(one: &Signature, other: &Signature) -> Option<String> {
    if one.outputs().len() != other.outputs().len() {
        return Some("another number of results".into());
    }
    if one.inputs().len() != other.inputs().len() {
        return Some("another number of parameters".into());
    }
    for (own, others) in one.declarations().zip(other.declarations()) {
        let (Some(variable), Some(twin)) = (own.variables.first(), others.variables.first()) else {
            continue;
        };
        let what = if own.space != others.space {
            "state space"
        } else if (own.ty, own.vector, &variable.dimensions)
            != (others.ty, others.vector, &twin.dimensions)
        {
            "type"
        } else if own.alignment() != others.alignment() {
            "alignment"
        } else {
            continue;
        };
        return Some(format!("another {what} for `{}`", variable.name));
    }
    None
}

/// Whether two declarations of one variable have one type. An array's first length may be left out.
pub(crate) fn have_one_type(
    (one, variable): (&Declaration, &Variable),
    (other, twin): (&Declaration, &Variable),
) -> bool {
    let is_open = |length: &Option<u64>| matches!(length, None | Some(0));
    let mut lengths = variable.dimensions.iter().zip(&twin.dimensions);
    (one.ty, one.vector, variable.dimensions.len())
        == (other.ty, other.vector, twin.dimensions.len())
        && lengths.all(|(own, others)| own == others || is_open(own) || is_open(others))
}

struct Seen<'m> {
    definition: Definition<'m>,
    span: Span,
    /// Whether it has a body or an `.alias`.
    is_defined: bool,
}

/// The functions and variables of the module that were met so far.
#[derive(Default)]
pub(super) struct Declared<'m> {
    seen: HashMap<&'m str, Seen<'m>>,
}

impl<'m> Declared<'m> {
    pub(super) fn function(
        &mut self,
        function: &'m Function,
        names: &Names<'_, 'm>,
    ) -> Result<(), Error> {
        let (definition, is_defined) = (Definition::Function(function), function.body.is_some());
        let latest = Seen { definition, span: names.span, is_defined };
        let Some(seen) = self.seen.insert(&function.name, latest) else { return Ok(()) };
        self.seen.entry(&function.name).and_modify(|latest| latest.is_defined |= seen.is_defined);
        let Definition::Function(earlier) = seen.definition else { return Ok(()) };
        // A definition may leave out the linkage that its declaration gave.
        let keeps_linkage = earlier.linkage == function.linkage
            || function.linkage.is_none() && earlier.linkage != Some(Linkage::Extern);
        let returns = |function: &Function| !function.signature.has_directive(NO_RETURN);
        let why = if seen.is_defined && is_defined {
            // The scope reports a second body.
            return Ok(());
        } else if seen.is_defined && names.scope.function().is_none() {
            "after its definition".to_owned()
        } else if earlier.kind != function.kind {
            "as another kind of function".to_owned()
        } else if let Some(difference) = difference(&function.signature, &earlier.signature) {
            format!("with {difference}")
        } else if !keeps_linkage {
            "with another linkage".to_owned()
        } else if returns(function) != returns(earlier) {
            "with and without `.noreturn`".to_owned()
        } else {
            return Ok(());
        };
        Err(again(&function.name, &why, names.span, seen.span))
    }

    pub(super) fn variables(
        &mut self,
        declaration: &'m Declaration,
        names: &Names<'_, 'm>,
    ) -> Result<(), Error> {
        if names.scope.function().is_some() {
            return Ok(());
        }
        for variable in declaration.variables.iter().filter(|variable| variable.count.is_none()) {
            let definition = Definition::Variable(declaration, variable);
            let latest = Seen { definition, span: names.span, is_defined: true };
            let Some(seen) = self.seen.insert(&variable.name, latest) else { continue };
            let Definition::Variable(earlier, twin) = seen.definition else { continue };
            let linkages = [earlier.linkage, declaration.linkage];
            let why = if !linkages.contains(&Some(Linkage::Extern)) {
                continue;
            } else if !have_one_type((declaration, variable), (earlier, twin)) {
                "with another type"
            } else if linkages == [Some(Linkage::Extern), None] {
                "as private, after it was `.extern`"
            } else {
                continue;
            };
            return Err(again(&variable.name, why, names.span, seen.span));
        }
        Ok(())
    }

    pub(super) fn alias(
        &mut self,
        alias: &Name,
        aliased: &Name,
        names: &Names<'_, 'm>,
    ) -> Result<(), Error> {
        let had_body = self
            .seen
            .get_mut(alias.as_str())
            .map(|seen| std::mem::replace(&mut seen.is_defined, true));
        let (Some(own), Some(other)) = (names.callee(alias)?, names.callee(aliased)?) else {
            return Ok(());
        };
        let message = if had_body == Some(true) {
            format!("`{alias}` is defined already, so it cannot be an alias")
        } else if let Some(linkage @ (Linkage::Extern | Linkage::Weak)) = other.linkage {
            format!("`{aliased}` is `{}`, so it cannot have an alias", linkage.directive())
        } else if let Some(difference) = difference(&own.signature, &other.signature) {
            format!("`{alias}` cannot be an alias of `{aliased}`: it has {difference}")
        } else {
            return Ok(());
        };
        Err(ErrorKind::Declaration.at(names.span, message))
    }

    /// Reports the private functions that never got a body, which no other module can give them.
    pub(super) fn finish(self, errors: &mut Vec<Error>) {
        for (name, seen) in self.seen {
            if let Definition::Function(Function { linkage: None, .. }) = seen.definition
                && !seen.is_defined
            {
                let missing = Diagnostic::error(seen.span, format!("`{name}` is never defined"));
                let help = "write `.extern` if another module defines it";
                errors.push(ErrorKind::Name.of(missing.with_help(help)));
            }
        }
    }
}

fn again(name: &Name, why: &str, span: Span, earlier: Span) -> Error {
    let diagnostic = Diagnostic::error(span, format!("`{name}` is declared again {why}"));
    ErrorKind::Declaration.of(diagnostic.with_related(earlier, "declared here before"))
}
