//! The module `isaforge._native`. Each module of the package takes its names from a part of it.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::{amdgpu, catalog, commands, error, flow, grammar, ptx, r600, spirv};

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(classes, module)?)?;
    module.add_function(wrap_pyfunction!(part, module)?)?;
    module.add_function(wrap_pyfunction!(run_command_line, module)?)
}

/// The public names of the module `name` of the package, in a module of their own.
#[pyfunction]
fn part<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyModule>> {
    let module = PyModule::new(py, name)?;
    match name {
        "isaforge.ptx" => ptx::register(&module)?,
        "isaforge.spirv" => spirv::register(&module)?,
        "isaforge.amdgpu" => amdgpu::register(&module)?,
        "isaforge.r600" => r600::register(&module)?,
        _ => {
            error::register(&module)?;
            commands::register(&module)?;
            module.add_class::<flow::Flow>()?;
            module.add_class::<flow::Block>()?;
            module.add_class::<grammar::Grammar>()?;
            module.add_class::<grammar::Instruction>()?;
        }
    }
    Ok(module)
}

/// The name, the docstring and the operands of each instruction class of an ISA.
#[pyfunction]
fn classes(isa: &str) -> Vec<(String, String, Vec<String>)> {
    let describe = |class: catalog::Class| {
        let operands = class.fields.into_iter().filter(|field| field.is_operand);
        (class.name, class.doc, operands.map(|field| field.name).collect())
    };
    catalog::classes(isa).into_iter().map(describe).collect()
}

/// Runs the `isaforge` command, and returns its exit code.
#[pyfunction]
fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| isaforge::run(arguments))
}
