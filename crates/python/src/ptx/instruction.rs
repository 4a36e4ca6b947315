//! One PTX instruction, in a module or on its own, and the walk that finds those of a module.

use std::ops::Range;

use isaforge_ptx::{Descriptor, Guarded, Modifier, NamedFields, Statement, StatementKind};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt};
use serde_json::{Value, json};

use super::{Module, Revision};
use crate::catalog::{attribute_name, is_flag};
use crate::convert::{flag_names, no_attribute, record, strings};
use crate::error::{self, Raise, StaleError};

/// Where an instruction stands in a module.
pub(super) struct Place {
    pub(super) module: Py<Module>,
    /// The index of the function's statement, and then that of a statement in each block on the way.
    path: Vec<usize>,
    pub(super) revision: Revision,
    /// Its position in the function's flow.
    pub(super) position: usize,
}

fn moved() -> PyErr {
    StaleError::new_err("an edit has removed or moved the instruction: walk the function again")
}

fn statement_at<'m>(module: &'m Module, path: &[usize]) -> Option<&'m Statement> {
    let (&first, rest) = path.split_first()?;
    rest.iter()
        .try_fold(module.tree.statements.get(first)?, |parent, &index| parent.children().get(index))
}

impl Place {
    /// The index of the statement of its function.
    pub(super) fn function(&self) -> usize {
        self.path[0]
    }

    fn find<'m>(&self, module: &'m Module) -> PyResult<&'m Guarded> {
        let found = statement_at(module, &self.path).and_then(Statement::as_instruction);
        found.filter(|_| module.revision(self.function()) == self.revision).ok_or_else(moved)
    }

    fn find_mut<'m>(&self, module: &'m mut Module) -> PyResult<&'m mut Guarded> {
        self.find(module)?;
        let mut statements = &mut module.tree.statements[..];
        for &index in &self.path {
            statements = match &mut statements[index].kind {
                StatementKind::Function(function) => {
                    function.body.as_deref_mut().unwrap_or_default()
                }
                StatementKind::Block(body) => body,
                StatementKind::Instruction(guarded) => return Ok(guarded),
                _ => break,
            };
        }
        Err(moved())
    }
}

/// An instruction is a handle into a module, or else a value that `parse` or a constructor has made.
enum Home {
    Module(Place),
    Alone(Box<Guarded>),
}

/// One instruction with its guard. Its modifiers and operands are attributes that may be set.
#[pyclass(subclass, module = "isaforge.ptx")]
pub(super) struct Instruction(Home);

impl Instruction {
    pub(super) fn place(&self) -> Option<&Place> {
        match &self.0 {
            Home::Module(place) => Some(place),
            Home::Alone(_) => None,
        }
    }

    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&Guarded) -> T) -> PyResult<T> {
        match &self.0 {
            Home::Module(place) => Ok(work(place.find(&*place.module.try_borrow(py)?)?)),
            Home::Alone(guarded) => Ok(work(guarded)),
        }
    }

    fn store(&mut self, py: Python<'_>, new: Guarded) -> PyResult<()> {
        match &mut self.0 {
            Home::Module(place) => *place.find_mut(&mut *place.module.try_borrow_mut(py)?)? = new,
            Home::Alone(guarded) => **guarded = new,
        }
        Ok(())
    }
}

fn parse_guarded(text: &str) -> PyResult<Guarded> {
    let ended = if text.contains(';') { text.to_owned() } else { format!("{text};") };
    match ended.parse::<Statement>().raise_in(&ended)?.kind {
        StatementKind::Instruction(guarded) => Ok(guarded),
        _ => Err(error::plain("Syntax", "expected an instruction")),
    }
}

/// A field of a form, as Python sees it.
struct Attribute {
    name: &'static str,
    /// The one word of a modifier that is a `bool`.
    flag: Option<&'static str>,
}

impl Attribute {
    fn find(form: &Descriptor, wanted: &str) -> Option<Self> {
        let modifiers = form.modifiers().map(|modifier| Self {
            name: modifier.name,
            flag: modifier.values.first().copied().filter(|_| is_flag(&modifier)),
        });
        let operands = form.operands().map(|operand| Self { name: operand.name, flag: None });
        modifiers.chain(operands).find(|attribute| attribute_name(attribute.name) == wanted)
    }

    fn set(&self, fields: &mut NamedFields, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = if let Some(word) = self.flag {
            value.extract::<bool>()?.then(|| word.to_owned())
        } else if value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>() {
            Some(value.extract::<i128>()?.to_string())
        } else {
            value.extract::<Option<String>>()?
        };
        fields.set(self.name, text.as_deref()).raise_in(text.as_deref().unwrap_or_default())
    }
}

#[pymethods]
impl Instruction {
    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Ok(Self(Home::Alone(parse_guarded(text)?.into())))
    }

    /// The constructor of the instruction classes.
    #[staticmethod]
    fn _build(class: &str, values: &Bound<'_, PyDict>) -> PyResult<Self> {
        let form = Descriptor::all().find(|form| form.name() == class);
        let form = form.ok_or_else(|| PyTypeError::new_err(format!("PTX has no form {class}")))?;
        let mut fields = NamedFields::new(form);
        for (name, value) in values {
            let attribute = Attribute::find(form, name.extract()?);
            let unknown = || PyTypeError::new_err(format!("{class} has no field '{name}'"));
            attribute.ok_or_else(unknown)?.set(&mut fields, &value)?;
        }
        Ok(Self(Home::Alone(Guarded::new(None, fields.build().raise()?).into())))
    }

    #[getter]
    fn _class_name(&self, py: Python<'_>) -> PyResult<&'static str> {
        self.with(py, |guarded| guarded.instruction.descriptor().name())
    }

    #[getter]
    fn opcode(&self, py: Python<'_>) -> PyResult<&'static str> {
        self.with(py, |guarded| guarded.instruction.opcode())
    }

    #[getter]
    fn modifiers(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        self.with(py, |guarded| guarded.instruction.modifiers().collect())
    }

    #[getter]
    fn guard(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.with(py, |guarded| guarded.guard.as_ref().map(|guard| guard.to_operand().to_string()))
    }

    #[getter]
    fn position(&self, py: Python<'_>) -> PyResult<Option<usize>> {
        self.with(py, |_| self.place().map(|place| place.position))
    }

    #[getter]
    fn reads(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |guarded| strings(guarded.reads()))
    }

    #[getter]
    fn writes(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |guarded| strings(guarded.writes()))
    }

    #[getter]
    fn flags(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        self.with(py, |guarded| flag_names(guarded.flags()))
    }

    #[getter]
    fn accesses(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let describe = |access: isaforge_ptx::Access<'_>| {
            json!({
                "role": access.role.name(),
                "space": access.space.map(Modifier::as_str),
                "is_generic": access.is_generic,
                "address": access.address.to_operand().to_string(),
                "size": access.size,
            })
        };
        record(
            py,
            &self.with(py, |guarded| {
                guarded.instruction.accesses().map(describe).collect::<Value>()
            })?,
        )
    }

    fn __getattr__(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        self.with(py, |guarded| {
            let attribute = Attribute::find(guarded.instruction.descriptor(), name);
            let attribute = attribute.ok_or_else(|| no_attribute(guarded, name))?;
            let text = NamedFields::of(&guarded.instruction).get(attribute.name);
            if attribute.flag.is_some() {
                text.is_some().into_py_any(py)
            } else {
                text.into_py_any(py)
            }
        })?
    }

    fn __setattr__(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut guarded = self.with(value.py(), Guarded::clone)?;
        if name == "guard" {
            let prefix = value.extract::<Option<&str>>()?.map(|guard| format!("@{guard} "));
            guarded.guard =
                parse_guarded(&format!("{}{}", prefix.unwrap_or_default(), guarded.instruction))?
                    .guard;
        } else {
            let attribute = Attribute::find(guarded.instruction.descriptor(), name);
            let mut fields = NamedFields::of(&guarded.instruction);
            attribute.ok_or_else(|| no_attribute(&guarded, name))?.set(&mut fields, value)?;
            guarded.instruction = fields.build().raise()?;
        }
        self.store(value.py(), guarded)
    }

    fn __eq__(&self, other: PyRef<'_, Self>) -> PyResult<bool> {
        self.with(other.py(), |own| other.with(other.py(), |theirs| own == theirs))?
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, Guarded::to_string)
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let shown = self.with(py, |guarded| {
            format!("<ptx.{} {guarded}>", guarded.instruction.descriptor().name())
        });
        shown.unwrap_or_else(|_| "<ptx.Instruction, stale>".to_owned())
    }
}

/// An iterator over the instructions of some of a module's statements.
#[pyclass(module = "isaforge.ptx")]
pub(super) struct Instructions {
    module: Py<Module>,
    /// The statement to look at next.
    path: Vec<usize>,
    /// Where the top-level statements end.
    end: usize,
    revision: Revision,
    position: usize,
}

impl Instructions {
    pub(super) fn new(module: &Bound<'_, Module>, statements: Range<usize>) -> PyResult<Self> {
        let revision = module.try_borrow()?.revision(statements.start);
        let (module, path) = (module.clone().unbind(), vec![statements.start]);
        Ok(Self { module, path, end: statements.end, revision, position: 0 })
    }

    fn advance(&mut self) {
        if let Some(last) = self.path.last_mut() {
            *last += 1;
        }
    }
}

#[pymethods]
impl Instructions {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Instruction>> {
        let handle = self.module.clone_ref(py);
        let module = handle.try_borrow(py)?;
        let now = module.revision(self.path[0]);
        if now.passes != self.revision.passes || (self.path.len() > 1 && now != self.revision) {
            return Err(StaleError::new_err("the module was edited during the walk"));
        }
        while self.path[0] < self.end {
            let Some(statement) = statement_at(&module, &self.path) else {
                self.path.pop();
                self.advance();
                continue;
            };
            if self.path.len() == 1 {
                (self.revision, self.position) = (module.revision(self.path[0]), 0);
            }
            if matches!(statement.kind, StatementKind::Function(_) | StatementKind::Block(_)) {
                self.path.push(0);
                continue;
            }
            let found = statement.as_instruction().map(|_| Place {
                module: self.module.clone_ref(py),
                path: self.path.clone(),
                revision: self.revision,
                position: self.position,
            });
            self.position += usize::from(statement.has_position());
            self.advance();
            if let Some(place) = found {
                return Ok(Some(Instruction(Home::Module(place))));
            }
        }
        Ok(None)
    }
}
