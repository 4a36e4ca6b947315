//! A code object and its functions, which are views into its bytes.

use std::collections::HashMap;
use std::sync::Arc;

use isaforge_amdgpu::{self as amdgpu, Disassembler, Kernel};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use super::editor::Editor;
use super::instruction::Instructions;
use crate::commands::{self, options};
use crate::convert::{self, bytes_of};
use crate::error::{Diagnostic, Raise};
use crate::flow::Flow;

type Decoded<'a> = amdgpu::CodeObject<'a>;

self_cell::self_cell! {
    pub(super) struct Object {
        owner: Vec<u8>,
        #[covariant]
        dependent: Decoded,
    }
}

pub(super) struct Functions<'a> {
    pub(super) all: Vec<amdgpu::Function<'a>>,
    kernels: HashMap<&'a str, Kernel<'a>>,
}

self_cell::self_cell! {
    /// The bytes, the object that borrows from them, and the functions that borrow from that.
    pub(super) struct Loaded {
        owner: Object,
        #[covariant]
        dependent: Functions,
    }
}

/// An ELF object or a loadable code object. `str()` disassembles it.
#[pyclass(frozen, module = "isaforge.amdgpu")]
pub(crate) struct CodeObject(Arc<Loaded>);

impl CodeObject {
    pub(crate) fn read(py: Python<'_>, bytes: Vec<u8>) -> PyResult<Self> {
        py.detach(|| {
            let object = Object::try_new(bytes, |bytes| Decoded::decode(bytes)).raise()?;
            Ok(Self(Arc::new(Loaded::new(object, |object| {
                let object = object.borrow_dependent();
                let kernels = object.kernels().map(|kernel| (kernel.name(), kernel)).collect();
                Functions { all: object.functions().collect(), kernels }
            }))))
        })
    }

    pub(super) fn decoded(&self) -> &Decoded<'_> {
        self.0.borrow_owner().borrow_dependent()
    }
}

#[pymethods]
impl CodeObject {
    #[staticmethod]
    fn decode(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::read(data.py(), bytes_of(data)?.to_vec())
    }

    fn encode(&self) -> &[u8] {
        self.0.borrow_owner().borrow_owner()
    }

    #[getter]
    fn target(&self) -> &'static str {
        self.decoded().target().name()
    }

    #[getter]
    fn target_id(&self) -> String {
        self.decoded().target_id()
    }

    #[getter]
    fn is_linked(&self) -> bool {
        self.decoded().is_linked()
    }

    fn section(&self, name: &str) -> Option<&[u8]> {
        self.decoded().section(name)
    }

    fn functions(&self) -> Vec<Function> {
        let Self(loaded) = self;
        let indexes = 0..loaded.borrow_dependent().all.len();
        indexes.map(|index| Function { loaded: Arc::clone(loaded), index }).collect()
    }

    fn kernels(&self) -> Vec<Function> {
        self.functions().into_iter().filter(Function::is_kernel).collect()
    }

    #[pyo3(signature = (*, offsets = false, live = false))]
    fn disassemble(&self, py: Python<'_>, offsets: bool, live: bool) -> PyResult<String> {
        let mut listing = Vec::new();
        py.detach(|| {
            Disassembler::new().offsets(offsets).live(live).write(self.decoded(), &mut listing)
        })?;
        Ok(String::from_utf8_lossy(&listing).into_owned())
    }

    fn check(&self, py: Python<'_>) -> PyResult<Vec<Diagnostic>> {
        commands::check(py, &options(Some("amdgpu"), None), || self.encode().to_vec())
    }

    fn info(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        commands::info(py, &options(Some("amdgpu"), None), || self.encode().to_vec())
    }

    #[pyo3(signature = (kernel = None))]
    fn dot(&self, py: Python<'_>, kernel: Option<String>) -> PyResult<String> {
        commands::dot(py, options(Some("amdgpu"), None), kernel, || self.encode().to_vec())
    }

    fn editor(&self) -> Editor {
        Editor::new(Arc::clone(&self.0))
    }

    fn __getitem__(&self, name: &str) -> PyResult<Function> {
        let found = self.functions().into_iter().find(|function| function.name() == name);
        found.ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __iter__(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        convert::iterate(py, self.functions())
    }

    fn __bytes__(&self) -> &[u8] {
        self.encode()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.encode() == other.encode()
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.disassemble(py, false, false)
    }

    fn __repr__(&self) -> String {
        format!("<amdgpu.CodeObject for {}, {} kernels>", self.target(), self.kernels().len())
    }
}

/// A kernel or another function. What only a kernel has is `None` for the others.
#[pyclass(frozen, module = "isaforge.amdgpu")]
pub(super) struct Function {
    pub(super) loaded: Arc<Loaded>,
    pub(super) index: usize,
}

impl Function {
    fn get(&self) -> &amdgpu::Function<'_> {
        &self.loaded.borrow_dependent().all[self.index]
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        self.loaded.borrow_dependent().kernels.get(self.name())
    }
}

#[pymethods]
impl Function {
    #[getter]
    fn name(&self) -> &str {
        self.get().name()
    }

    #[getter]
    fn demangled_name(&self) -> String {
        isaforge_tools::demangle(self.name()).unwrap_or_else(|| self.name().to_owned())
    }

    #[getter]
    fn address(&self) -> u64 {
        self.get().address()
    }

    #[getter]
    fn code(&self) -> &[u8] {
        self.get().code()
    }

    #[getter]
    fn is_kernel(&self) -> bool {
        self.kernel().is_some()
    }

    #[getter]
    fn vgpr_count(&self) -> Option<u64> {
        self.kernel()?.vgpr_count()
    }

    #[getter]
    fn agpr_count(&self) -> Option<u64> {
        self.kernel()?.agpr_count()
    }

    #[getter]
    fn sgpr_count(&self) -> Option<u64> {
        self.kernel()?.sgpr_count()
    }

    #[getter]
    fn lds_size(&self) -> Option<u64> {
        self.kernel().map(Kernel::lds_size)
    }

    #[getter]
    fn scratch_size(&self) -> Option<u64> {
        self.kernel().map(Kernel::scratch_size)
    }

    #[pyo3(signature = (*, skip_data = false))]
    fn instructions(&self, skip_data: bool) -> Instructions {
        let (target, code) = (self.get().target(), self.code().to_vec());
        Instructions { target, code, offset: 0, skips_data: skip_data }
    }

    fn flow(&self, py: Python<'_>) -> Flow {
        py.detach(|| {
            let flow = self.get().flow();
            Flow::new(flow.graph(), flow.accesses(), |id| flow.register(id))
        })
    }

    fn __eq__(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.loaded, &other.loaded) && self.index == other.index
    }

    fn __hash__(&self) -> usize {
        self.index
    }

    fn __repr__(&self) -> String {
        format!("<amdgpu.Function {}>", self.name())
    }
}
