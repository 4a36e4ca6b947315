//! Calls: what may be called, and whether the arguments and results fit its signature.

use super::operands::{Names, holds};
use crate::analysis::scope::Home;
use crate::form::{DataType, Reading, Trait, TypeClass};
use crate::types::StateSpace;
use crate::{
    Constant, Declaration, Definition, Error, ErrorKind, Function, FunctionKind, Modifier, Name,
    Operand, OperandRef, Signature, StatementKind, Variable,
};

/// How many entries of a table each call through it is compared with. Comparing it with every entry
/// of a long table would take quadratic time.
const COMPARED_CALLEES: usize = 64;

/// What a call passes, and where it takes the results.
#[derive(Default)]
struct Lists<'a> {
    results: &'a [Operand],
    arguments: &'a [Operand],
}

impl<'m> Names<'_, 'm> {
    fn call_error(&self, message: String) -> Error {
        ErrorKind::Call.at(self.span, message)
    }

    /// The device function `name`, or `None` for one that the options take as declared.
    pub(super) fn callee(&self, name: &Name) -> Result<Option<&'m Function>, Error> {
        match self.resolve(name)?.map(|binding| binding.definition) {
            None => Ok(None),
            Some(Definition::Function(function)) if function.kind == FunctionKind::Device => {
                Ok(Some(function))
            }
            Some(Definition::Function(_)) => {
                Err(self.call_error(format!("`{name}` is a kernel, not a `.func`")))
            }
            Some(_) if self.scope.is_register(name) => Err(self.call_error(format!(
                "a call through `{name}` needs a prototype or a table of callees"
            ))),
            Some(_) => Err(self.call_error(format!("`{name}` is no function"))),
        }
    }

    pub(super) fn call(&self, reading: &Reading, operands: &[OperandRef<'_>]) -> Result<(), Error> {
        let mut lists = Lists::default();
        let mut signatures = Vec::new();
        for (expected, &operand) in reading.plan.operands.iter().zip(operands) {
            match operand {
                OperandRef::List(list) if expected.spec.role.writes() => lists.results = list,
                OperandRef::List(list) => lists.arguments = list,
                OperandRef::Value(Operand::Name(name)) if expected.case.has(Trait::Function) => {
                    signatures.extend(self.callee(name)?.map(|callee| (name, &callee.signature)));
                }
                OperandRef::Value(Operand::Name(name)) if expected.case.has(Trait::Prototype) => {
                    signatures = self.prototypes(name)?;
                }
                OperandRef::Value(pointer) => self.pointer(pointer)?,
                OperandRef::Address(_) => {}
            }
        }
        for name in lists.results.iter().chain(lists.arguments).filter_map(Operand::base) {
            self.resolve(name.symbol())?;
        }
        signatures
            .into_iter()
            .try_for_each(|(name, signature)| self.compare(name, signature, &lists))
    }

    fn pointer(&self, pointer: &Operand) -> Result<(), Error> {
        let binding = pointer.base().map(|name| self.resolve(name.symbol())).transpose()?.flatten();
        if let Some(Definition::Variable(declaration, _)) =
            binding.map(|binding| binding.definition)
            && declaration.space == StateSpace::Reg
            && DataType::of(declaration.ty).is_some_and(|ty| ty.is_integral() && ty.bits >= 32)
        {
            return Ok(());
        }
        Err(self
            .call_error(format!("`{pointer}` is no register that can hold a function's address")))
    }

    /// The signatures that the last operand of an indirect call stands for, each with its name.
    fn prototypes<'n>(&self, name: &'n Name) -> Result<Vec<(&'n Name, &'m Signature)>, Error>
    where
        'm: 'n,
    {
        let callees: Vec<&'m Name> = match self.resolve(name)?.map(|binding| binding.definition) {
            Some(Definition::Label(statement)) => match &statement.kind {
                StatementKind::CallPrototype(_, signature) => return Ok(vec![(name, signature)]),
                StatementKind::CallTargets(_, callees) => {
                    callees.iter().take(COMPARED_CALLEES).collect()
                }
                _ => Vec::new(),
            },
            Some(Definition::Variable(_, Variable { initializer: Some(table), .. })) => table
                .elements()
                .iter()
                .take(COMPARED_CALLEES)
                .filter_map(Operand::as_name)
                .collect(),
            None => return Ok(Vec::new()),
            Some(_) => Vec::new(),
        };
        if callees.is_empty() {
            return Err(self.call_error(format!("`{name}` is no prototype or table of callees")));
        }
        let signature_of = |callee: &'m Name| Some((callee, &self.callee(callee).ok()??.signature));
        Ok(callees.into_iter().filter_map(signature_of).collect())
    }

    fn compare(
        &self,
        callee: &Name,
        signature: &Signature,
        lists: &Lists<'_>,
    ) -> Result<(), Error> {
        let (results, parameters) = (signature.outputs().len(), signature.inputs().len());
        let last = signature.inputs().next_back().and_then(|last| last.variables.first());
        let is_variadic = last.is_some_and(|last| last.dimensions.first() == Some(&None));
        let given = lists.arguments.len();
        if given != parameters && !(is_variadic && given + 1 == parameters) {
            let noun = if parameters == 1 { "argument" } else { "arguments" };
            return Err(
                self.call_error(format!("`{callee}` takes {parameters} {noun}, not {given}"))
            );
        }
        if lists.results.len() != results {
            let (noun, given) =
                (if results == 1 { "result" } else { "results" }, lists.results.len());
            return Err(self.call_error(format!("`{callee}` has {results} {noun}, not {given}")));
        }
        let actuals = lists.results.iter().chain(lists.arguments);
        for (formal, actual) in signature.declarations().zip(actuals) {
            let Some(parameter) = formal.variables.first() else { continue };
            if let Some(why) = self.mismatch(formal, parameter, actual) {
                let name = &parameter.name;
                return Err(
                    self.call_error(format!("`{actual}` cannot be `{name}` of `{callee}`: {why}"))
                );
            }
        }
        Ok(())
    }

    fn mismatch(
        &self,
        formal: &Declaration,
        parameter: &Variable,
        actual: &Operand,
    ) -> Option<String> {
        let wanted = DataType::of(formal.ty)?;
        let is_array = !parameter.dimensions.is_empty();
        let name = match actual {
            Operand::Sink => return None,
            Operand::Vector(_) => return Some("a call takes no braces".into()),
            _ => actual.base(),
        };
        let Some(name) = name else {
            let is_float = matches!(actual.constant()?, Constant::Float(_));
            let fits =
                wanted.class == TypeClass::Bits || is_float == (wanted.class == TypeClass::Float);
            return (is_array || !fits).then(|| format!("that is {}", describe(formal, parameter)));
        };
        if name.selector().is_some() {
            return Some("a call takes no selector".into());
        }
        let binding = self.scope.binding(name)?;
        let Definition::Variable(declaration, variable) = binding.definition else {
            return Some("it is no register or `.param` variable".into());
        };
        match declaration.space {
            StateSpace::Param if binding.home != Home::Body => {
                return Some("copy it to a `.param` variable of the caller first".into());
            }
            StateSpace::Param | StateSpace::Reg => {}
            _ => return Some("it is no register or `.param` variable".into()),
        }
        let own = DataType::of(declaration.ty)?;
        let fits = if is_array {
            let is_open = parameter.dimensions[0].is_none();
            !variable.dimensions.is_empty()
                && (is_open || declaration.size_of(variable) == formal.size_of(parameter))
                && declaration.alignment() == formal.alignment()
        } else {
            variable.dimensions.is_empty()
                && (own.bits, declaration.vector) == (wanted.bits, formal.vector)
                && holds(own, wanted)
        };
        if fits {
            return None;
        }
        let (own, wanted) = (describe(declaration, variable), describe(formal, parameter));
        Some(format!("it is {own}, not {wanted}"))
    }
}

/// A variable's type, in the words of a message.
fn describe(declaration: &Declaration, variable: &Variable) -> String {
    if !variable.dimensions.is_empty() {
        let (size, align) = (declaration.size_of(variable), declaration.alignment());
        return format!("an array of {size} bytes aligned to {align}");
    }
    let vector = declaration.vector.map(|vector| format!(".{}", vector.as_str()));
    format!("a `{}.{}`", vector.unwrap_or_default(), declaration.ty.as_str())
}
