//! The batch editor of a code object.
//!
//! Rust's editor borrows its object, which a Python object cannot do. So a `Session` owns the object
//! together with the editor and its sites.

use std::sync::Arc;

use isaforge_amdgpu::{RegisterFile, edit};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::instruction::Instruction;
use super::object::{CodeObject, Function, Loaded};
use crate::convert::{code_text, spent_editor, strings};
use crate::error::Raise;

struct Batch<'a> {
    editor: Option<edit::Editor<'a>>,
    /// Every site that has been handed out. A Python `Site` is an index into this.
    sites: Vec<edit::Site<'a>>,
}

self_cell::self_cell! {
    struct Session {
        owner: Arc<Loaded>,
        #[not_covariant]
        dependent: Batch,
    }
}

/// Collects changes to a code object. `apply` returns a new one, which is loadable.
#[pyclass(module = "isaforge.amdgpu")]
pub(super) struct Editor {
    session: Session,
}

impl Editor {
    pub(super) fn new(loaded: Arc<Loaded>) -> Self {
        let session = Session::new(loaded, |loaded| Batch {
            editor: Some(edit::Editor::new(loaded.borrow_owner().borrow_dependent())),
            sites: Vec::new(),
        });
        Self { session }
    }

    fn at_function<T>(
        &mut self,
        function: &Function,
        work: impl for<'a> FnOnce(
            &mut edit::Editor<'a>,
            &isaforge_amdgpu::Function<'a>,
            &mut Vec<edit::Site<'a>>,
        ) -> T,
    ) -> PyResult<T> {
        if !Arc::ptr_eq(&function.loaded, self.session.borrow_owner()) {
            return Err(PyValueError::new_err("the function is not in the editor's code object"));
        }
        self.session.with_dependent_mut(|loaded, batch| {
            let editor = batch.editor.as_mut().ok_or_else(spent_editor)?;
            Ok(work(editor, &loaded.borrow_dependent().all[function.index], &mut batch.sites))
        })
    }

    fn at_site<T>(
        this: &Bound<'_, Self>,
        site: &Site,
        work: impl for<'a> FnOnce(&mut edit::Editor<'a>, &edit::Site<'a>) -> T,
    ) -> PyResult<T> {
        if !site.editor.is(this) {
            return Err(PyValueError::new_err("the site is another editor's"));
        }
        this.try_borrow_mut()?.session.with_dependent_mut(|_, batch| {
            Ok(work(batch.editor.as_mut().ok_or_else(spent_editor)?, &batch.sites[site.index]))
        })
    }
}

fn file_named(letter: &str) -> PyResult<RegisterFile> {
    match letter {
        "s" => Ok(RegisterFile::Scalar),
        "v" => Ok(RegisterFile::Vector),
        "a" => Ok(RegisterFile::Accumulation),
        _ => Err(PyValueError::new_err("a register file is 's', 'v' or 'a'")),
    }
}

#[pymethods]
impl Editor {
    fn sites(this: &Bound<'_, Self>, function: &Function) -> PyResult<Vec<Site>> {
        let indexes = this.try_borrow_mut()?.at_function(function, |editor, function, sites| {
            let first = sites.len();
            sites.extend(editor.sites(function));
            first..sites.len()
        })?;
        Ok(indexes.map(|index| Site { editor: this.clone().unbind(), index }).collect())
    }

    fn insert_before(this: &Bound<'_, Self>, site: &Site, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        Self::at_site(this, site, |editor, site| editor.insert_before(site, text))
    }

    fn insert_after(this: &Bound<'_, Self>, site: &Site, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        Self::at_site(this, site, |editor, site| editor.insert_after(site, text))
    }

    fn replace(this: &Bound<'_, Self>, site: &Site, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        Self::at_site(this, site, |editor, site| editor.replace(site, text))
    }

    fn remove(this: &Bound<'_, Self>, site: &Site) -> PyResult<()> {
        Self::at_site(this, site, |editor, site| editor.remove(site))
    }

    fn at_entry(&mut self, function: &Function, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        self.at_function(function, |editor, function, _| editor.at_entry(function, text))
    }

    fn before_exits(&mut self, function: &Function, code: &Bound<'_, PyAny>) -> PyResult<()> {
        let text = code_text::<Instruction>(code)?;
        self.at_function(function, |editor, function, _| editor.before_exits(function, text))
    }

    fn append(&mut self, text: String) -> PyResult<()> {
        self.session.with_dependent_mut(|_, batch| {
            batch.editor.as_mut().map(|editor| editor.append(text)).ok_or_else(spent_editor)
        })
    }

    #[pyo3(signature = (function, file, count = 1))]
    fn reserve(&mut self, function: &Function, file: &str, count: u16) -> PyResult<String> {
        let file = file_named(file)?;
        let registers = self
            .at_function(function, |editor, function, _| editor.reserve(function, file, count))?;
        Ok(registers.raise()?.to_string())
    }

    #[pyo3(signature = (site, file, count = 1))]
    fn free(this: &Bound<'_, Self>, site: &Site, file: &str, count: u16) -> PyResult<String> {
        let file = file_named(file)?;
        Ok(Self::at_site(this, site, |editor, site| editor.free(site, file, count))?
            .raise()?
            .to_string())
    }

    #[pyo3(signature = (*, waits = false))]
    fn apply(&mut self, py: Python<'_>, waits: bool) -> PyResult<CodeObject> {
        let session = &mut self.session;
        let apply = |batch: &mut Batch<'_>| -> PyResult<Vec<u8>> {
            let editor = batch.editor.take().ok_or_else(spent_editor)?;
            if waits { editor.apply_with_waits() } else { editor.apply() }.raise()
        };
        CodeObject::read(py, py.detach(|| session.with_dependent_mut(|_, batch| apply(batch)))?)
    }
}

/// An instruction that an editor can change the code around.
#[pyclass(frozen, module = "isaforge.amdgpu")]
pub(super) struct Site {
    editor: Py<Editor>,
    index: usize,
}

impl Site {
    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&edit::Site<'_>) -> T) -> PyResult<T> {
        Ok(self
            .editor
            .try_borrow(py)?
            .session
            .with_dependent(|_, batch| work(&batch.sites[self.index])))
    }
}

#[pymethods]
impl Site {
    #[getter]
    fn instruction(&self, py: Python<'_>) -> PyResult<Instruction> {
        self.with(py, |site| Instruction { inner: site.instruction(), offset: Some(site.offset()) })
    }

    #[getter]
    fn position(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, |site| site.position())
    }

    #[getter]
    fn live_before(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |site| strings(site.live_before()))
    }

    #[getter]
    fn live_after(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |site| strings(site.live_after()))
    }

    #[getter]
    fn source_line(&self, py: Python<'_>) -> PyResult<Option<(String, u32)>> {
        self.with(py, |site| site.source_position().map(|source| (source.path, source.line)))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |site| format!("<amdgpu.Site {:#x}: {}>", site.offset(), site.instruction()))
    }
}
