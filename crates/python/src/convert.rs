//! Conversions between Python's values and Rust's, which the modules of all ISAs share.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use isaforge_core::Flags;
use isaforge_tools::{Collector, Input, Job, Options};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyList, PyMemoryView, PyString};
use serde_json::Value;

/// The bytes of any buffer. Those of a `bytes` are borrowed, and any others copied, so that nobody
/// changes them while the GIL is released.
pub(crate) fn bytes_of(buffer: &Bound<'_, PyAny>) -> PyResult<PyBackedBytes> {
    match buffer.cast::<PyBytes>() {
        Ok(bytes) => Ok(bytes.clone().into()),
        Err(_) => {
            Ok(PyMemoryView::from(buffer)?.call_method0("tobytes")?.cast_into::<PyBytes>()?.into())
        }
    }
}

/// A JSON value, with a `types.SimpleNamespace` for each object.
pub(crate) fn record(py: Python<'_>, value: &Value) -> PyResult<Py<PyAny>> {
    record_with(&py.import("types")?.getattr("SimpleNamespace")?, value)
}

fn record_with(namespace: &Bound<'_, PyAny>, value: &Value) -> PyResult<Py<PyAny>> {
    let py = namespace.py();
    match value {
        Value::Null => Ok(py.None()),
        Value::Bool(truth) => truth.into_py_any(py),
        Value::String(text) => text.into_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => integer.into_py_any(py),
            None => number.as_f64().into_py_any(py),
        },
        Value::Array(items) => {
            let items = items.iter().map(|item| record_with(namespace, item));
            PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_py_any(py)
        }
        Value::Object(fields) => {
            let keywords = PyDict::new(py);
            for (name, field) in fields {
                keywords.set_item(name, record_with(namespace, field)?)?;
            }
            Ok(namespace.call((), Some(&keywords))?.unbind())
        }
    }
}

pub(crate) fn strings(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

pub(crate) fn flag_names(flags: Flags) -> Vec<&'static str> {
    flags.names().collect()
}

/// Reads the name of a target.
pub(crate) fn target<T: FromStr<Err: Display>>(name: &str) -> PyResult<T> {
    name.parse().map_err(|error| crate::error::plain("WrongTarget", error))
}

pub(crate) fn no_attribute(instruction: impl Display, name: &str) -> PyErr {
    PyAttributeError::new_err(format!("`{instruction}` has no attribute '{name}'"))
}

/// Reads the files of `.include` from the current folder and from `folders`, as the command does.
pub(crate) fn file_reader(folders: Vec<PathBuf>) -> impl FnMut(&str) -> std::io::Result<Vec<u8>> {
    let mut options = Options::default();
    options.include = folders;
    move |name| {
        // A job borrows its options and its sink, so it cannot be kept between calls.
        let messages = Collector::default();
        let job = Job::new(&options, &messages).map_err(std::io::Error::other)?;
        job.read_included(&Input::new("", []), name, isaforge_asm::MAX_EXPANSION)
    }
}

pub(crate) fn hash_of(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The error for an editor that is used after `apply`.
pub(crate) fn spent_editor() -> PyErr {
    crate::error::StaleError::new_err("the editor has been applied")
}

/// A Python iterator over `items`.
pub(crate) fn iterate<'py>(
    py: Python<'py>,
    items: Vec<impl IntoPyObject<'py>>,
) -> PyResult<Py<PyAny>> {
    PyList::new(py, items)?.try_iter()?.into_py_any(py)
}

/// The text of what an editor is given: a string, an `Instruction`, or several of those.
pub(crate) fn code_text<Instruction: pyo3::PyTypeInfo>(
    code: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let is_one = |item: &Bound<'_, PyAny>| {
        item.is_instance_of::<PyString>() || item.is_instance_of::<Instruction>()
    };
    let text = |item: &Bound<'_, PyAny>| {
        if !is_one(item) {
            return Err(PyTypeError::new_err("code is text or instructions"));
        }
        item.str()?.extract::<String>()
    };
    if is_one(code) {
        return text(code);
    }
    Ok(code.try_iter()?.map(|item| text(&item?)).collect::<PyResult<Vec<_>>>()?.join("\n"))
}
