//! The batch editor of one PTX function.

use isaforge_ptx::types::Type;
use isaforge_ptx::{self as ptx, Modifier, StatementKind};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::instruction::Instruction;
use super::{Module, Revision};
use crate::convert::{code_text, spent_editor};
use crate::error::{Raise, StaleError};

/// Collects changes to one function. Nothing moves until `apply`, or the end of a `with` block.
#[pyclass(module = "isaforge.ptx")]
pub(super) struct Editor {
    module: Py<Module>,
    /// The index of the function's statement.
    function: usize,
    revision: Revision,
    batch: Option<ptx::Editor>,
}

impl Editor {
    pub(super) fn new(
        module: Py<Module>,
        function: usize,
        revision: Revision,
        batch: ptx::Editor,
    ) -> Self {
        Self { module, function, revision, batch: Some(batch) }
    }

    fn batch(&mut self) -> PyResult<&mut ptx::Editor> {
        self.batch.as_mut().ok_or_else(spent_editor)
    }

    /// The position of an instruction of this function, or a position as it is.
    fn position(&self, site: &Bound<'_, PyAny>) -> PyResult<usize> {
        let Ok(instruction) = site.cast::<Instruction>() else { return site.extract() };
        match instruction.try_borrow()?.place() {
            Some(place) if place.module.is(&self.module) && place.function() == self.function => {
                if place.revision != self.revision {
                    return Err(StaleError::new_err(
                        "the instruction and the editor are of different edits",
                    ));
                }
                Ok(place.position)
            }
            _ => Err(PyValueError::new_err("the instruction is not in the editor's function")),
        }
    }
}

fn type_named(name: &str) -> PyResult<Type> {
    let unknown = || PyValueError::new_err(format!("PTX has no type `{name}`"));
    Type::from_word(name.trim_start_matches('.')).ok_or_else(unknown)
}

#[pymethods]
impl Editor {
    fn insert_before(&mut self, site: &Bound<'_, PyAny>, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let (position, text) = (self.position(site)?, code_text::<Instruction>(code)?);
        self.batch().map(|batch| batch.insert_before(position, text))
    }

    fn insert_after(&mut self, site: &Bound<'_, PyAny>, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let (position, text) = (self.position(site)?, code_text::<Instruction>(code)?);
        self.batch().map(|batch| batch.insert_after(position, text))
    }

    fn replace(&mut self, site: &Bound<'_, PyAny>, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let (position, text) = (self.position(site)?, code_text::<Instruction>(code)?);
        self.batch().map(|batch| batch.replace(position, text))
    }

    fn remove(&mut self, site: &Bound<'_, PyAny>) -> PyResult<()> {
        let position = self.position(site)?;
        self.batch().map(|batch| batch.remove(position))
    }

    fn at_entry(&mut self, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        self.batch().map(|batch| batch.at_entry(text))
    }

    fn before_exits(&mut self, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        self.batch().map(|batch| batch.before_exits(text))
    }

    fn add_parameter(&mut self, r#type: &str, name: &str) -> PyResult<String> {
        let (ty, name) = (type_named(r#type)?, name.parse::<ptx::Name>().raise_in(name)?);
        Ok(self.batch()?.add_parameter(ty, name).to_string())
    }

    fn fresh_register(&mut self, r#type: &str) -> PyResult<String> {
        Ok(self.batch()?.fresh_register(type_named(r#type)?).to_string())
    }

    fn fresh_label(&mut self) -> PyResult<String> {
        Ok(self.batch()?.fresh_label().to_string())
    }

    fn apply(&mut self, py: Python<'_>) -> PyResult<()> {
        let mut module = self.module.try_borrow_mut(py)?;
        let batch = self.batch.take().ok_or_else(spent_editor)?;
        let is_current = module.revision(self.function) == self.revision;
        let statement = module.tree.statements.get_mut(self.function).filter(|_| is_current);
        let Some(StatementKind::Function(function)) =
            statement.map(|statement| &mut statement.kind)
        else {
            return Err(StaleError::new_err("the function was edited after this editor was made"));
        };
        py.detach(|| batch.apply(function)).raise()?;
        *module.edits.entry(self.function).or_default() += 1;
        Ok(())
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __exit__(
        &mut self,
        kind: &Bound<'_, PyAny>,
        _value: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        // The block may have called `apply` itself.
        if kind.is_none() && self.batch.is_some() { self.apply(kind.py()) } else { Ok(()) }
    }
}
