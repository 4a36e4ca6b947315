//! `isaforge.spirv`.
//!
//! An edit gives a `Module` new words. A handle remembers the words that it was made for, and raises
//! once its module has others.

mod editor;
mod instruction;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use isaforge_spirv::analysis::Literal;
use isaforge_spirv::edit::{BindingSlot, Linker};
use isaforge_spirv::{self as spirv, Assembler, Disassembler, Id};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat};

use self::instruction::{Instruction, Instructions};
use crate::commands::{self, options};
use crate::convert::bytes_of;
use crate::error::{Diagnostic, Raise, StaleError};
use crate::flow::Flow;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_function(wrap_pyfunction!(link, module)?)?;
    module.add_class::<Module>()?;
    module.add_class::<Function>()?;
    module.add_class::<Instruction>()?;
    module.add_class::<editor::Editor>()
}

/// Assembles a text. With `preserve_numeric_ids`, `%7` gets the number 7.
#[pyfunction]
#[pyo3(signature = (text, *, preserve_numeric_ids = false))]
fn parse(py: Python<'_>, text: &str, preserve_numeric_ids: bool) -> PyResult<Module> {
    let assembler = Assembler::new().preserve_numeric_ids(preserve_numeric_ids);
    py.detach(|| assembler.parse(text)).map(Module::from).raise_in(text)
}

/// Returns one module that is made of `modules`. A `library` keeps its exports.
#[pyfunction]
#[pyo3(signature = (modules, *, library = false))]
fn link(py: Python<'_>, modules: Vec<PyRef<'_, Module>>, library: bool) -> PyResult<Module> {
    let words: Vec<&spirv::Module> = modules.iter().map(|module| &*module.words).collect();
    py.detach(|| Linker::new().library(library).link(words)).map(Module::from).raise()
}

fn literal_of(value: &Bound<'_, PyAny>) -> PyResult<Literal> {
    Ok(if value.is_instance_of::<PyBool>() {
        Literal::Bool(value.extract()?)
    } else if value.is_instance_of::<PyFloat>() {
        Literal::Float(value.extract()?)
    } else {
        Literal::Integer(value.extract()?)
    })
}

/// A SPIR-V module. `str()` disassembles it.
#[pyclass(module = "isaforge.spirv")]
pub(crate) struct Module {
    words: Arc<spirv::Module>,
}

impl From<spirv::Module> for Module {
    fn from(module: spirv::Module) -> Self {
        Self { words: Arc::new(module) }
    }
}

/// One state of a module.
struct View {
    module: Py<Module>,
    words: Weak<spirv::Module>,
}

impl View {
    fn of(module: &Bound<'_, Module>) -> PyResult<Self> {
        Ok(Self {
            words: Arc::downgrade(&module.try_borrow()?.words),
            module: module.clone().unbind(),
        })
    }

    fn copy(&self, py: Python<'_>) -> Self {
        Self { module: self.module.clone_ref(py), words: self.words.clone() }
    }

    fn words(&self, py: Python<'_>) -> PyResult<Arc<spirv::Module>> {
        let current = Arc::clone(&self.module.try_borrow(py)?.words);
        if Arc::as_ptr(&current) != self.words.as_ptr() {
            return Err(StaleError::new_err("the module has been edited: walk it again"));
        }
        Ok(current)
    }
}

impl Module {
    pub(crate) fn read(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| spirv::Module::decode(bytes)).map(Self::from).raise()
    }

    /// Runs a pass on a copy, so that the module and its handles stay as they are if it fails.
    fn pass(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut spirv::Module) -> Result<(), spirv::Error> + Send,
    ) -> PyResult<()> {
        let edited = py.detach(|| {
            let mut copy = spirv::Module::clone(&self.words);
            work(&mut copy).map(|()| copy)
        });
        self.words = Arc::new(edited.raise()?);
        Ok(())
    }
}

#[pymethods]
impl Module {
    #[staticmethod]
    fn decode(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::read(data.py(), &bytes_of(data)?)
    }

    fn encode(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.words.encode())
    }

    #[pyo3(signature = (*, raw_id = false, lossless = false, comment = false))]
    fn disassemble(&self, py: Python<'_>, raw_id: bool, lossless: bool, comment: bool) -> String {
        let disassembler = Disassembler::new().raw_id(raw_id).lossless(lossless).comment(comment);
        py.detach(|| disassembler.to_text(&self.words))
    }

    #[getter]
    fn version(&self) -> String {
        self.words.header().version.to_string()
    }

    fn instructions(this: &Bound<'_, Self>) -> PyResult<Instructions> {
        let indexes = this.try_borrow()?.words.instructions().indexes();
        Ok(Instructions { view: View::of(this)?, indexes })
    }

    fn functions(this: &Bound<'_, Self>) -> PyResult<Vec<Function>> {
        let words = Arc::clone(&this.try_borrow()?.words);
        let handle = |function: spirv::Function<'_>| {
            let (id, name) = (function.id(), words.name(function.id()).map(str::to_owned));
            Ok(Function {
                view: View::of(this)?,
                indexes: function.instructions().indexes(),
                id: id.0,
                name,
            })
        };
        words.functions().map(handle).collect()
    }

    fn definition(this: &Bound<'_, Self>, id: u32) -> PyResult<Option<Instruction>> {
        let index = this.try_borrow()?.words.definition(Id(id)).map(|found| found.index());
        index.map(|index| Ok(Instruction { view: View::of(this)?, index })).transpose()
    }

    fn name(&self, id: u32) -> Option<&str> {
        self.words.name(Id(id))
    }

    #[pyo3(signature = (*, target = None))]
    fn check(&self, py: Python<'_>, target: Option<&str>) -> PyResult<Vec<Diagnostic>> {
        commands::check(py, &options(Some("spirv"), target), || self.words.encode())
    }

    fn info(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        commands::info(py, &options(Some("spirv"), None), || self.words.encode())
    }

    fn bindings(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.info(py)?.getattr(py, "bindings")
    }

    fn entry_points(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.info(py)?.getattr(py, "entry_points")
    }

    fn push_constants(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.info(py)?.getattr(py, "push_constants")
    }

    #[pyo3(signature = (kernel = None))]
    fn dot(&self, py: Python<'_>, kernel: Option<String>) -> PyResult<String> {
        commands::dot(py, options(Some("spirv"), None), kernel, || self.words.encode())
    }

    fn editor(this: &Bound<'_, Self>) -> PyResult<editor::Editor> {
        editor::Editor::new(this)
    }

    fn strip(&mut self, py: Python<'_>) -> PyResult<()> {
        self.pass(py, |module| {
            module.strip();
            Ok(())
        })
    }

    fn prune(&mut self, py: Python<'_>) -> PyResult<()> {
        self.pass(py, spirv::Module::prune)
    }

    #[pyo3(signature = (*names))]
    fn keep(&mut self, py: Python<'_>, names: Vec<String>) -> PyResult<()> {
        self.pass(py, |module| module.keep(&names))
    }

    fn compact(&mut self, py: Python<'_>) -> PyResult<()> {
        self.pass(py, spirv::Module::compact)
    }

    fn specialize(&mut self, spec_id: u32, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let literal = literal_of(value)?;
        self.pass(value.py(), |module| module.specialize(spec_id, literal))
    }

    fn freeze(&mut self, py: Python<'_>) -> PyResult<()> {
        self.pass(py, spirv::Module::freeze)
    }

    fn rebind(&mut self, py: Python<'_>, moves: BTreeMap<(u32, u32), (u32, u32)>) -> PyResult<()> {
        let slot = |(set, binding)| BindingSlot::new(set, binding);
        let moves: Vec<_> = moves.into_iter().map(|(from, to)| (slot(from), slot(to))).collect();
        self.pass(py, |module| module.rebind(&moves))
    }

    fn copy(&self) -> Self {
        Self { words: Arc::clone(&self.words) }
    }

    fn __len__(&self) -> usize {
        self.words.instructions().len()
    }

    fn __getitem__(this: &Bound<'_, Self>, index: isize) -> PyResult<Instruction> {
        let count = this.try_borrow()?.__len__();
        let start = if index < 0 { count } else { 0 };
        let index = start.checked_add_signed(index).filter(|&index| index < count);
        let index =
            index.ok_or_else(|| PyIndexError::new_err("the module has no such instruction"))?;
        Ok(Instruction { view: View::of(this)?, index })
    }

    fn __iter__(this: &Bound<'_, Self>) -> PyResult<Instructions> {
        Self::instructions(this)
    }

    fn __bytes__(&self, py: Python<'_>) -> Vec<u8> {
        self.encode(py)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.words == other.words
    }

    fn __str__(&self, py: Python<'_>) -> String {
        self.disassemble(py, false, false, false)
    }

    fn __repr__(&self) -> String {
        format!("<spirv.Module {}, {} instructions>", self.version(), self.__len__())
    }
}

/// A function of a module.
#[pyclass(frozen, module = "isaforge.spirv")]
struct Function {
    view: View,
    indexes: std::ops::Range<usize>,
    #[pyo3(get)]
    id: u32,
    #[pyo3(get)]
    name: Option<String>,
}

#[pymethods]
impl Function {
    fn instructions(&self, py: Python<'_>) -> Instructions {
        Instructions { view: self.view.copy(py), indexes: self.indexes.clone() }
    }

    fn flow(&self, py: Python<'_>) -> PyResult<Flow> {
        let words = self.view.words(py)?;
        let function = words.function(Id(self.id));
        let function = function
            .ok_or_else(|| crate::error::plain("BadId", "the function's id is defined twice"))?;
        Ok(py.detach(|| {
            let flow = function.flow();
            Flow::new(flow.graph(), flow.accesses(), |id| flow.register(id))
        }))
    }

    fn __repr__(&self) -> String {
        format!(
            "<spirv.Function %{} {}>",
            self.id,
            self.name.as_deref().unwrap_or("without a name")
        )
    }
}
