//! One AMDGPU instruction, which is a value, and the iterator that decodes them one by one.

use isaforge_amdgpu::{self as amdgpu, Target, WaveSize};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::catalog::attribute_name;
use crate::convert::{self, bytes_of, flag_names, no_attribute, strings};
use crate::error::{self, Raise};

pub(super) fn wave_size_of(lanes: u32) -> PyResult<WaveSize> {
    match lanes {
        32 => Ok(WaveSize::Wave32),
        64 => Ok(WaveSize::Wave64),
        _ => Err(error::plain("WrongTarget", "a wavefront has 32 or 64 lanes")),
    }
}

/// The processor of this name, with wavefronts of `lanes` lanes if that is given.
pub(super) fn target_of(name: &str, lanes: Option<u32>) -> PyResult<Target> {
    let target: Target = convert::target(name)?;
    let Some(lanes) = lanes else { return Ok(target) };
    target.with_wave_size(wave_size_of(lanes)?).ok_or_else(|| {
        error::plain("WrongTarget", format!("{target} has no wavefronts of {lanes} lanes"))
    })
}

/// One instruction. Its operands are attributes as text, and its modifiers as numbers.
#[pyclass(frozen, subclass, module = "isaforge.amdgpu")]
pub(super) struct Instruction {
    pub(super) inner: amdgpu::Instruction,
    #[pyo3(get)]
    pub(super) offset: Option<usize>,
}

impl From<amdgpu::Instruction> for Instruction {
    fn from(inner: amdgpu::Instruction) -> Self {
        Self { inner, offset: None }
    }
}

#[pymethods]
impl Instruction {
    #[staticmethod]
    #[pyo3(signature = (target, text, *, wave_size = None))]
    fn parse(target: &str, text: &str, wave_size: Option<u32>) -> PyResult<Self> {
        amdgpu::Instruction::parse(target_of(target, wave_size)?, text)
            .map(Self::from)
            .raise_in(text)
    }

    #[staticmethod]
    #[pyo3(signature = (target, data, *, wave_size = None))]
    fn decode(target: &str, data: &Bound<'_, PyAny>, wave_size: Option<u32>) -> PyResult<Self> {
        let decoded = amdgpu::Instruction::decode(target_of(target, wave_size)?, &bytes_of(data)?);
        decoded
            .map(Self::from)
            .map_err(|error| error::undecodable(error.kind(), error.message(), 0))
    }

    fn encode(&self) -> Vec<u8> {
        self.inner.encode().to_vec()
    }

    #[pyo3(signature = (**modifiers))]
    fn with_modifiers(&self, modifiers: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let mut changed = self.inner;
        for (name, value) in modifiers.into_iter().flatten() {
            changed = changed.with_modifier(name.extract()?, value.extract()?).raise()?;
        }
        Ok(changed.into())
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
    fn target(&self) -> &'static str {
        self.inner.target().name()
    }

    #[getter]
    fn size(&self) -> usize {
        self.inner.size()
    }

    #[getter]
    fn operands(&self) -> Vec<String> {
        strings(self.inner.operands())
    }

    #[getter]
    fn modifiers(&self) -> std::collections::BTreeMap<&'static str, i64> {
        self.inner.modifiers().map(|modifier| (modifier.name, modifier.value)).collect()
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

    #[getter]
    fn address_space(&self) -> Option<String> {
        self.inner.address_space().map(|space| format!("{space:?}").to_lowercase())
    }

    fn __getattr__(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        if let Some(operand) =
            self.inner.operands().find(|operand| attribute_name(operand.name) == name)
        {
            return operand.to_string().into_py_any(py);
        }
        let modifier =
            self.inner.modifiers().find(|modifier| attribute_name(modifier.name) == name);
        modifier.ok_or_else(|| no_attribute(self.inner, name))?.value.into_py_any(py)
    }

    fn __bytes__(&self) -> Vec<u8> {
        self.encode()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.inner == other.inner
    }

    fn __hash__(&self) -> u64 {
        convert::hash_of(self.inner)
    }

    fn __str__(&self) -> String {
        self.inner.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<amdgpu.{} {}>", self._class_name(), self.inner)
    }
}

/// An iterator over code. It raises at bytes that are no instruction, and can then go on after them.
#[pyclass(module = "isaforge.amdgpu")]
pub(super) struct Instructions {
    pub(super) target: Target,
    pub(super) code: Vec<u8>,
    pub(super) offset: usize,
    pub(super) skips_data: bool,
}

#[pymethods]
impl Instructions {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self) -> PyResult<Option<Instruction>> {
        while self.offset < self.code.len() {
            let offset = self.offset;
            match amdgpu::Instruction::decode(self.target, &self.code[offset..]) {
                Ok(inner) => {
                    self.offset += inner.size();
                    return Ok(Some(Instruction { inner, offset: Some(offset) }));
                }
                Err(error) => {
                    self.offset += error.size().max(1);
                    if !self.skips_data {
                        return Err(error::undecodable(error.kind(), error.message(), offset));
                    }
                }
            }
        }
        Ok(None)
    }
}
