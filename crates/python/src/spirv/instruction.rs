//! A handle to one SPIR-V instruction, whose operands are attributes.

use std::ops::Range;

use isaforge_spirv::analysis::Literal;
use isaforge_spirv::grammar::{Category, Quantifier};
use isaforge_spirv::{self as spirv, NumberType, Operand, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::View;
use crate::catalog::spirv_attributes;
use crate::convert::{flag_names, no_attribute};

/// One instruction of a module. An id is an `int`.
#[pyclass(frozen, subclass, module = "isaforge.spirv")]
pub(super) struct Instruction {
    pub(super) view: View,
    #[pyo3(get)]
    pub(super) index: usize,
}

impl Instruction {
    fn with<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(spirv::Instruction<'_>) -> T,
    ) -> PyResult<T> {
        let words = self.view.words(py)?;
        Ok(work(
            words.instruction(self.index).expect("the words are those that the index came from"),
        ))
    }
}

/// An enumerant or a mask is its name, and any other operand its number or its string.
fn value_of(
    owner: spirv::Instruction<'_>,
    operand: &Operand<'_>,
    py: Python<'_>,
) -> PyResult<Py<PyAny>> {
    let bits =
        operand.words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    match operand.value {
        Value::String => operand.string().into_py_any(py),
        Value::Enumerant(enumerant) => enumerant.name().into_py_any(py),
        Value::Mask(kind, mask) => kind.spell(mask).into_py_any(py),
        Value::Extended(descriptor) | Value::Embedded(descriptor) => {
            descriptor.name().into_py_any(py)
        }
        Value::Number(NumberType::Signed(width @ 1..=64)) => {
            ((bits << (64 - width)).cast_signed() >> (64 - width)).into_py_any(py)
        }
        Value::Number(NumberType::Float(_)) => {
            let constant = owner.result().and_then(|id| owner.module().constant(id));
            match constant.and_then(|constant| constant.value().to_literal()) {
                Some(Literal::Float(value)) => value.into_py_any(py),
                // A float that is no constant's value is a parameter of a decoration, of 32 bits.
                _ => f32::from_bits(bits as u32).into_py_any(py),
            }
        }
        _ => bits.into_py_any(py),
    }
}

fn attribute(
    instruction: spirv::Instruction<'_>,
    name: &str,
    py: Python<'_>,
) -> PyResult<Py<PyAny>> {
    let infos = instruction.descriptor().map_or(&[][..], |descriptor| descriptor.operands());
    let place = spirv_attributes(infos).iter().position(|own| own == name);
    let place = place.ok_or_else(|| no_attribute(instruction, name))?;
    let info = &infos[place];
    // The parts of a pair, and the operands of an extended instruction, have descriptions of their own.
    let takes_the_rest = info.quantifier() == Quantifier::Repeated
        && (info.kind().category() == Category::Composite || instruction.extended().is_some());
    let is_own = |(index, operand): &(usize, Operand<'_>)| {
        if takes_the_rest {
            *index >= place
        } else {
            operand.info.is_some_and(|own| std::ptr::eq(own, info))
        }
    };
    let own = instruction.operands().enumerate().filter(is_own);
    let mut values = own.map(|(_, operand)| value_of(instruction, &operand, py));
    match info.quantifier() {
        Quantifier::Repeated => values.collect::<PyResult<Vec<_>>>()?.into_py_any(py),
        _ => values.next().unwrap_or_else(|| Ok(py.None())),
    }
}

#[pymethods]
impl Instruction {
    #[getter]
    fn _class_name(&self, py: Python<'_>) -> PyResult<Option<&'static str>> {
        self.mnemonic(py)
    }

    #[getter]
    fn mnemonic(&self, py: Python<'_>) -> PyResult<Option<&'static str>> {
        self.with(py, |instruction| instruction.descriptor().map(|descriptor| descriptor.name()))
    }

    #[getter]
    fn opcode(&self, py: Python<'_>) -> PyResult<u32> {
        self.with(py, |instruction| instruction.opcode())
    }

    #[getter]
    fn words(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        self.with(py, |instruction| instruction.words().to_vec())
    }

    #[getter]
    fn operands(&self, py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
        self.with(py, |instruction| {
            instruction.operands().map(|operand| value_of(instruction, &operand, py)).collect()
        })?
    }

    #[getter]
    fn reads(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        self.with(py, |instruction| instruction.reads().map(|id| id.0).collect())
    }

    #[getter]
    fn writes(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        self.with(py, |instruction| instruction.writes().map(|id| id.0).collect())
    }

    #[getter]
    fn flags(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        self.with(py, |instruction| flag_names(instruction.flags()))
    }

    fn __getattr__(&self, py: Python<'_>, name: &str) -> PyResult<Py<PyAny>> {
        self.with(py, |instruction| attribute(instruction, name, py))?
    }

    fn __eq__(&self, other: PyRef<'_, Self>) -> PyResult<bool> {
        Ok(self.words(other.py())? == other.words(other.py())?)
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |instruction| instruction.to_string())
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!(
            "<spirv.Instruction {}>",
            self.__str__(py).unwrap_or_else(|_| "that is stale".to_owned())
        )
    }
}

/// An iterator over a range of a module's instructions.
#[pyclass(module = "isaforge.spirv")]
pub(super) struct Instructions {
    pub(super) view: View,
    pub(super) indexes: Range<usize>,
}

#[pymethods]
impl Instructions {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Instruction>> {
        self.view.words(py)?;
        Ok(self.indexes.next().map(|index| Instruction { view: self.view.copy(py), index }))
    }
}
