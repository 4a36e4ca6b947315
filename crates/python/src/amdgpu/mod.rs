//! `isaforge.amdgpu`. A code object never changes: an editor or the linker returns a new one.

mod editor;
mod instruction;
mod object;

use std::collections::HashMap;
use std::path::PathBuf;

use isaforge_amdgpu::{Assembler, Disassembler, Errors, Linker};
use pyo3::prelude::*;

use self::instruction::{Instruction, Instructions, target_of};
pub(crate) use self::object::CodeObject;
use crate::convert::{bytes_of, file_reader};
use crate::error::Raise;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(parse, module)?)?;
    module.add_function(wrap_pyfunction!(assemble, module)?)?;
    module.add_function(wrap_pyfunction!(disassemble, module)?)?;
    module.add_function(wrap_pyfunction!(decode, module)?)?;
    module.add_function(wrap_pyfunction!(link, module)?)?;
    module.add_class::<Instruction>()?;
    module.add_class::<CodeObject>()?;
    module.add_class::<object::Function>()?;
    module.add_class::<editor::Editor>()?;
    module.add_class::<editor::Site>()
}

/// The keywords that both assemblers take.
struct Settings<'a> {
    target: Option<&'a str>,
    wave_size: Option<u32>,
    symbols: Option<HashMap<String, i64>>,
    include: Option<Vec<PathBuf>>,
}

impl Settings<'_> {
    fn assemble(
        self,
        text: &str,
        work: impl FnOnce(&mut Assembler<'_>) -> Result<Vec<u8>, Errors>,
    ) -> PyResult<Vec<u8>> {
        let mut assembler = Assembler::new().files(file_reader(self.include.unwrap_or_default()));
        if let Some(name) = self.target {
            assembler = assembler.target(target_of(name, self.wave_size)?);
        }
        if let Some(lanes) = self.wave_size {
            assembler = assembler.wave_size(instruction::wave_size_of(lanes)?);
        }
        for (name, value) in self.symbols.unwrap_or_default() {
            assembler = assembler.define(name, value);
        }
        work(&mut assembler).raise_with(&assembler.sources("<text>", text))
    }
}

/// Assembles a text to an object.
#[pyfunction]
#[pyo3(signature = (text, *, target = None, wave_size = None, symbols = None, include = None))]
fn parse(
    py: Python<'_>,
    text: &str,
    target: Option<&str>,
    wave_size: Option<u32>,
    symbols: Option<HashMap<String, i64>>,
    include: Option<Vec<PathBuf>>,
) -> PyResult<CodeObject> {
    let settings = Settings { target, wave_size, symbols, include };
    CodeObject::read(
        py,
        py.detach(|| settings.assemble(text, |assembler| assembler.assemble(text)))?,
    )
}

/// Assembles a text to bare code.
#[pyfunction]
#[pyo3(signature = (target, text, *, wave_size = None, symbols = None, include = None))]
fn assemble(
    py: Python<'_>,
    target: &str,
    text: &str,
    wave_size: Option<u32>,
    symbols: Option<HashMap<String, i64>>,
    include: Option<Vec<PathBuf>>,
) -> PyResult<Vec<u8>> {
    let settings = Settings { target: Some(target), wave_size, symbols, include };
    py.detach(|| settings.assemble(text, |assembler| assembler.assemble_raw(text)))
}

/// Returns a listing of bare code, which assembles to the same bytes.
#[pyfunction]
#[pyo3(signature = (target, code, *, wave_size = None))]
fn disassemble(target: &str, code: &Bound<'_, PyAny>, wave_size: Option<u32>) -> PyResult<String> {
    let (target, bytes, mut listing) = (target_of(target, wave_size)?, bytes_of(code)?, Vec::new());
    code.py().detach(|| Disassembler::new().write_raw(target, &bytes, &mut listing))?;
    Ok(String::from_utf8_lossy(&listing).into_owned())
}

/// Iterates over the instructions of bare code. With `skip_data`, what is none is passed over.
#[pyfunction]
#[pyo3(signature = (target, code, *, wave_size = None, skip_data = false))]
fn decode(
    target: &str,
    code: &Bound<'_, PyAny>,
    wave_size: Option<u32>,
    skip_data: bool,
) -> PyResult<Instructions> {
    let (target, code) = (target_of(target, wave_size)?, bytes_of(code)?.to_vec());
    Ok(Instructions { target, code, offset: 0, skips_data: skip_data })
}

/// Returns the loadable code object that is made of `objects`.
#[pyfunction]
fn link(py: Python<'_>, objects: Vec<PyRef<'_, CodeObject>>) -> PyResult<CodeObject> {
    let names: Vec<String> = (0..objects.len()).map(|index| format!("objects[{index}]")).collect();
    let mut linker = Linker::new();
    for (name, object) in names.iter().zip(&objects) {
        linker = linker.input(name, object.decoded());
    }
    CodeObject::read(py, py.detach(|| linker.link()).raise()?)
}
