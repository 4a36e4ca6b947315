//! A handle to a function of a PTX module. It stays good through edits until the function is gone.

use isaforge_ptx::{self as ptx, FunctionKind, Statement};
use pyo3::prelude::*;

use super::Module;
use super::editor::Editor;
use super::instruction::Instructions;
use crate::error::StaleError;
use crate::flow::Flow;

/// A kernel or a device function that has a body.
#[pyclass(frozen, module = "isaforge.ptx")]
pub(super) struct Function {
    module: Py<Module>,
    /// The index that its statement had, which is the first place to look.
    index: usize,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    is_kernel: bool,
}

impl Function {
    pub(super) fn new(module: &Bound<'_, Module>, index: usize, function: &ptx::Function) -> Self {
        let (name, is_kernel) = (function.name.to_string(), function.kind == FunctionKind::Kernel);
        Self { module: module.clone().unbind(), index, name, is_kernel }
    }

    /// The index of its statement now, and the function.
    fn find<'m>(&self, module: &'m Module) -> PyResult<(usize, &'m ptx::Function)> {
        let statements = &module.tree.statements;
        let own = |index: usize| {
            let function = statements.get(index).and_then(Statement::as_function)?;
            (function.name.as_str() == self.name && function.body.is_some())
                .then_some((index, function))
        };
        let found = own(self.index).or_else(|| (0..statements.len()).find_map(own));
        found.ok_or_else(|| StaleError::new_err(format!("an edit has removed `{}`", self.name)))
    }
}

#[pymethods]
impl Function {
    fn instructions(&self, py: Python<'_>) -> PyResult<Instructions> {
        let (index, _) = self.find(&*self.module.try_borrow(py)?)?;
        Instructions::new(self.module.bind(py), index..index + 1)
    }

    fn flow(&self, py: Python<'_>) -> PyResult<Flow> {
        let module = self.module.try_borrow(py)?;
        let (_, function) = self.find(&module)?;
        Ok(py.detach(|| {
            let flow = function.flow();
            Flow::new(flow.graph(), flow.accesses(), |id| flow.register(id).name())
        }))
    }

    fn editor(&self, py: Python<'_>) -> PyResult<Editor> {
        let module = self.module.try_borrow(py)?;
        let (index, function) = self.find(&module)?;
        Ok(Editor::new(self.module.clone_ref(py), index, module.revision(index), function.editor()))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.module.is(&other.module) && self.name == other.name
    }

    fn __hash__(&self) -> u64 {
        crate::convert::hash_of(&self.name)
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        let module = self.module.try_borrow(py)?;
        let (index, _) = self.find(&module)?;
        Ok(module.tree.statements[index].to_string())
    }

    fn __repr__(&self) -> String {
        format!("<ptx.Function {}>", self.name)
    }
}
