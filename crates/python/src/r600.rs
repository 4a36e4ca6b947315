//! `isaforge.r600`. Code never changes here, so a `Program` just shares the `Code` that it is in.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use isaforge_r600::parser::Parser;
use isaforge_r600::unparser::Unparser;
use isaforge_r600::{self as r600, Context, Target};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::Value;

use crate::catalog::attribute_name;
use crate::commands::{self, options};
use crate::convert::{self, bytes_of, file_reader, flag_names, no_attribute, record, strings};
use crate::error::{self, Raise};
use crate::flow::Flow;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_class::<Code>()?;
    module.add_class::<Program>()?;
    module.add_class::<Instruction>()
}

/// Reads a listing.
#[pyfunction]
#[pyo3(signature = (text, *, target = None, symbols = None, include = None))]
pub(crate) fn parse(
    py: Python<'_>,
    text: &str,
    target: Option<&str>,
    symbols: Option<HashMap<String, i64>>,
    include: Option<Vec<PathBuf>>,
) -> PyResult<Code> {
    let target: Option<Target> = target.map(convert::target).transpose()?;
    py.detach(|| {
        let mut parser =
            Parser::new().target(target).files(file_reader(include.unwrap_or_default()));
        for (name, value) in symbols.unwrap_or_default() {
            parser = parser.define(&name, value);
        }
        let code = parser.parse(text).raise_with(&parser.sources("<text>", text))?;
        Ok(Code(Arc::new(code)))
    })
}

/// The programs of an object, a listing or bare code.
#[pyclass(frozen, eq, module = "isaforge.r600")]
#[derive(PartialEq)]
pub(crate) struct Code(Arc<r600::Code>);

impl Code {
    pub(crate) fn read(py: Python<'_>, bytes: &[u8], target: Option<&str>) -> PyResult<Self> {
        let target: Option<Target> = target.map(convert::target).transpose()?;
        let decoded = py.detach(|| match target {
            Some(target) if !r600::Code::is_object(bytes) => r600::Code::decode(target, bytes),
            _ => r600::Code::decode_object(target, bytes),
        });
        decoded.map(Arc::new).map(Self).raise()
    }
}

#[pymethods]
impl Code {
    #[staticmethod]
    #[pyo3(signature = (data, *, target = None))]
    fn decode(data: &Bound<'_, PyAny>, target: Option<&str>) -> PyResult<Self> {
        Self::read(data.py(), &bytes_of(data)?, target)
    }

    fn encode(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.encode()).raise()
    }

    #[getter]
    fn target(&self) -> &'static str {
        self.0.target.name()
    }

    fn programs(&self) -> Vec<Program> {
        let Self(code) = self;
        (0..code.programs.len()).map(|index| Program { code: Arc::clone(code), index }).collect()
    }

    fn info(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        commands::info(py, &options(Some("r600"), None), || self.0.to_string().into_bytes())
    }

    #[pyo3(signature = (kernel = None))]
    fn dot(&self, py: Python<'_>, kernel: Option<String>) -> PyResult<String> {
        commands::dot(py, options(Some("r600"), None), kernel, || self.0.to_string().into_bytes())
    }

    fn __str__(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.to_string())
    }

    fn __repr__(&self) -> String {
        format!("<r600.Code for {}, {} programs>", self.target(), self.0.programs.len())
    }
}

/// One kernel or shader.
#[pyclass(frozen, module = "isaforge.r600")]
struct Program {
    code: Arc<r600::Code>,
    index: usize,
}

impl Program {
    fn get(&self) -> &r600::Program {
        &self.code.programs[self.index]
    }
}

#[pymethods]
impl Program {
    #[getter]
    fn name(&self) -> &str {
        &self.get().name
    }

    #[getter]
    fn gpr_count(&self) -> usize {
        self.get().gpr_count()
    }

    fn instructions(&self) -> Vec<Instruction> {
        let place = |placed: r600::Placed<'_>| Instruction {
            inner: *placed,
            offset: Some(placed.offset()),
            slot: placed.slot().map(r600::Slot::letter),
        };
        self.get().instructions().map(place).collect()
    }

    fn flow(&self, py: Python<'_>) -> Flow {
        let flow = py.detach(|| self.get().flow());
        Flow::new(flow.graph(), flow.accesses(), |id| flow.register(id))
    }

    fn steps(&self) -> Vec<String> {
        let unparser = Unparser::new(self.get());
        self.get().flow().steps().iter().map(|&step| unparser.step(step)).collect()
    }

    fn __str__(&self) -> String {
        self.get().to_string()
    }

    fn __repr__(&self) -> String {
        format!("<r600.Program {}>", self.name())
    }
}

/// One instruction. Its operands and modifiers are attributes.
#[pyclass(frozen, subclass, module = "isaforge.r600")]
struct Instruction {
    inner: r600::Instruction,
    #[pyo3(get)]
    offset: Option<usize>,
    #[pyo3(get)]
    slot: Option<char>,
}

impl From<r600::Instruction> for Instruction {
    fn from(inner: r600::Instruction) -> Self {
        Self { inner, offset: None, slot: None }
    }
}

#[pymethods]
impl Instruction {
    #[staticmethod]
    fn parse(target: &str, text: &str) -> PyResult<Self> {
        r600::Instruction::parse(convert::target(target)?, text).map(Self::from).raise_in(text)
    }

    #[staticmethod]
    fn decode(target: &str, context: &str, data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let context = match context {
            "control" => Context::Control,
            "alu" => Context::Alu,
            "fetch" => Context::Fetch,
            _ => return Err(PyValueError::new_err("the context is 'control', 'alu' or 'fetch'")),
        };
        let decoded =
            r600::Instruction::decode(convert::target(target)?, context, &bytes_of(data)?);
        decoded
            .map(Self::from)
            .map_err(|error| error::undecodable(error.kind(), error.message(), 0))
    }

    fn encode(&self) -> Vec<u8> {
        self.inner.encode().to_vec()
    }

    #[getter]
    fn _class_name(&self) -> String {
        format!("{:?}", self.inner.opcode())
    }

    #[getter]
    fn mnemonic(&self) -> &'static str {
        self.inner.descriptor().name()
    }

    #[getter]
    fn reads(&self) -> Vec<String> {
        strings(self.inner.reads())
    }

    #[getter]
    fn writes(&self) -> Vec<String> {
        strings(self.inner.writes())
    }

    #[getter]
    fn flags(&self) -> Vec<&'static str> {
        flag_names(self.inner.flags())
    }

    fn __getattr__(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        let found =
            self.inner.operands().find(|(operand, _)| attribute_name(operand.name()) == name);
        let (_, value) = found.ok_or_else(|| no_attribute(self.inner, name))?;
        // A value is stored as an object whose one key is its variant.
        match serde_json::to_value(value) {
            Ok(Value::Object(variant)) => {
                record(py, variant.values().next().unwrap_or(&Value::Null))
            }
            _ => format!("{value:?}").into_py_any(py),
        }
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.inner == other.inner
    }

    fn __hash__(&self) -> u64 {
        crate::convert::hash_of(self.inner)
    }

    fn __str__(&self) -> String {
        self.inner.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<r600.{} {}>", self._class_name(), self.inner)
    }
}
