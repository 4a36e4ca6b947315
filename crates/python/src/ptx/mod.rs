//! `isaforge.ptx`.
//!
//! A `Module` owns the tree. A `Function` or an `Instruction` is a handle that finds its part of
//! the tree again at each use, and raises if an edit has moved that.

mod editor;
mod function;
mod instruction;

use std::collections::HashMap;

use isaforge_core::SourceMap;
use isaforge_ptx::{self as ptx, FunctionKind, ParseOptions, fatbin};
use isaforge_tools::Options;
use pyo3::prelude::*;

use self::function::Function;
use self::instruction::Instructions;
use crate::commands::{self, options};
use crate::convert::{self, bytes_of};
use crate::error::{self, Diagnostic, Raise};

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_function(wrap_pyfunction!(format, module)?)?;
    module.add_function(wrap_pyfunction!(link, module)?)?;
    module.add_function(wrap_pyfunction!(fat_binary, module)?)?;
    module.add_class::<Module>()?;
    module.add_class::<Function>()?;
    module.add_class::<instruction::Instruction>()?;
    module.add_class::<editor::Editor>()
}

/// Reads a module. With `lenient`, unknown instructions are kept as they are written.
#[pyfunction]
#[pyo3(signature = (text, *, lenient = false))]
fn parse(py: Python<'_>, text: &str, lenient: bool) -> PyResult<Module> {
    Module::read(py, "<text>", text, lenient)
}

/// Returns the text as `isaforge fmt` prints it.
#[pyfunction]
#[pyo3(signature = (text, *, lenient = false))]
fn format(py: Python<'_>, text: &str, lenient: bool) -> PyResult<String> {
    py.detach(|| ParseOptions::default().lenient(lenient).format(text)).raise_in(text)
}

/// Returns one module that is made of copies of `modules`.
#[pyfunction]
fn link(py: Python<'_>, modules: Vec<PyRef<'_, Module>>) -> PyResult<Module> {
    let is_lenient = modules.iter().any(|module| module.is_lenient);
    let trees: Vec<&ptx::Module> = modules.iter().map(|module| &module.tree).collect();
    let linked = py.detach(|| ptx::link(trees.into_iter().cloned()));
    Ok(Module::new(linked.map_err(|error| error::plain("Link", error))?, is_lenient))
}

/// Returns a CUDA fat binary of `modules`, and of `cubins` by their targets.
#[pyfunction]
#[pyo3(signature = (modules, *, cubins = None, compress = false))]
fn fat_binary(
    py: Python<'_>,
    modules: Vec<PyRef<'_, Module>>,
    cubins: Option<std::collections::BTreeMap<String, Bound<'_, PyAny>>>,
    compress: bool,
) -> PyResult<Vec<u8>> {
    let mut builder = fatbin::Builder::new().compress(compress);
    for module in &modules {
        let tree = &module.tree;
        builder = py.detach(|| builder.add_ptx(&tree.to_string())).raise()?;
    }
    for (target, cubin) in cubins.unwrap_or_default() {
        builder = builder.add_cubin(convert::target(&target)?, &bytes_of(&cubin)?).raise()?;
    }
    Ok(builder.finish())
}

/// Which state of a function a handle was made for.
#[derive(Clone, Copy, PartialEq)]
struct Revision {
    /// The number of passes that have run over the whole module.
    passes: u64,
    /// The number of editors that have been applied to the function since the module was read.
    edits: u64,
}

/// A PTX module. `str()` prints it.
#[pyclass(module = "isaforge.ptx")]
pub(crate) struct Module {
    tree: ptx::Module,
    is_lenient: bool,
    passes: u64,
    /// By the index of a function's statement.
    edits: HashMap<usize, u64>,
}

impl Module {
    fn new(tree: ptx::Module, is_lenient: bool) -> Self {
        Self { tree, is_lenient, passes: 0, edits: HashMap::new() }
    }

    pub(crate) fn read(py: Python<'_>, name: &str, text: &str, lenient: bool) -> PyResult<Self> {
        let parsed = py.detach(|| ParseOptions::default().lenient(lenient).parse(text));
        Ok(Self::new(parsed.raise_with(&SourceMap::of(name, text))?, lenient))
    }

    fn revision(&self, function: usize) -> Revision {
        Revision { passes: self.passes, edits: self.edits.get(&function).copied().unwrap_or(0) }
    }

    /// Runs a pass that may move statements, without the GIL.
    fn pass<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut ptx::Module) -> T + Send,
    ) -> T {
        self.passes += 1;
        py.detach(|| work(&mut self.tree))
    }

    fn options(&self, target: Option<&str>) -> Options {
        let mut options = options(Some("ptx"), target);
        options.lenient = self.is_lenient;
        options
    }

    fn select(
        this: &Bound<'_, Self>,
        is_wanted: impl Fn(&ptx::Function) -> bool,
    ) -> PyResult<Vec<Function>> {
        let module = this.try_borrow()?;
        let statements = module.tree.statements.iter().enumerate();
        let functions =
            statements.filter_map(|(index, statement)| Some((index, statement.as_function()?)));
        let wanted =
            functions.filter(|(_, function)| function.body.is_some() && is_wanted(function));
        Ok(wanted.map(|(index, function)| Function::new(this, index, function)).collect())
    }
}

#[pymethods]
impl Module {
    #[getter]
    fn version(&self) -> Option<String> {
        self.tree.version().map(|version| version.to_string())
    }

    #[getter]
    fn target(&self) -> Option<&'static str> {
        self.tree.target().map(ptx::Target::name)
    }

    fn functions(this: &Bound<'_, Self>) -> PyResult<Vec<Function>> {
        Self::select(this, |_| true)
    }

    fn kernels(this: &Bound<'_, Self>) -> PyResult<Vec<Function>> {
        Self::select(this, |function| function.kind == FunctionKind::Kernel)
    }

    fn instructions(this: &Bound<'_, Self>) -> PyResult<Instructions> {
        let count = this.try_borrow()?.tree.statements.len();
        Instructions::new(this, 0..count)
    }

    #[pyo3(signature = (*, target = None, externs = None))]
    fn check(
        &self,
        py: Python<'_>,
        target: Option<&str>,
        externs: Option<Vec<String>>,
    ) -> PyResult<Vec<Diagnostic>> {
        let mut options = self.options(target);
        options.externs = externs.unwrap_or_default();
        commands::check(py, &options, || self.tree.to_string().into_bytes())
    }

    fn info(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        commands::info(py, &self.options(None), || self.tree.to_string().into_bytes())
    }

    #[pyo3(signature = (kernel = None))]
    fn dot(&self, py: Python<'_>, kernel: Option<String>) -> PyResult<String> {
        commands::dot(py, self.options(None), kernel, || self.tree.to_string().into_bytes())
    }

    fn strip(&mut self, py: Python<'_>) {
        self.pass(py, ptx::Module::strip);
    }

    fn prune(&mut self, py: Python<'_>) -> PyResult<()> {
        self.pass(py, ptx::Module::prune).raise()
    }

    #[pyo3(signature = (*names))]
    fn keep(&mut self, py: Python<'_>, names: Vec<String>) -> PyResult<()> {
        self.pass(py, |tree| tree.keep(names.iter().map(String::as_str))).raise()
    }

    fn retarget(&mut self, py: Python<'_>, target: &str) -> PyResult<()> {
        let target = convert::target(target)?;
        self.pass(py, |tree| tree.retarget(target)).raise()
    }

    fn lower_version(&mut self, py: Python<'_>) -> PyResult<String> {
        Ok(self.pass(py, ptx::Module::lower_version).raise()?.to_string())
    }

    fn copy(&self, py: Python<'_>) -> Self {
        py.detach(|| Self::new(self.tree.clone(), self.is_lenient))
    }

    fn __getitem__(this: &Bound<'_, Self>, name: &str) -> PyResult<Function> {
        let found = Self::select(this, |function| function.name.as_str() == name)?.pop();
        found.ok_or_else(|| pyo3::exceptions::PyKeyError::new_err(name.to_owned()))
    }

    fn __iter__(this: &Bound<'_, Self>) -> PyResult<Py<PyAny>> {
        convert::iterate(this.py(), Self::functions(this)?)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.tree == other.tree
    }

    fn __str__(&self, py: Python<'_>) -> String {
        py.detach(|| ptx::Unparse::unparse(&self.tree))
    }

    fn __repr__(&self) -> String {
        let (target, count) = (self.target().unwrap_or("no target"), self.tree.kernels().count());
        format!("<ptx.Module for {target}, {count} kernels>")
    }
}
