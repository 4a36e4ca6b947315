//! What works on a file of any kind: `open`, `explain` and containers.
//!
//! These run the commands of `isaforge-tools`, so Python gets the same answers as the command line.
//! The `check`, `info` and `dot` of every ISA's classes come here too, with their text or bytes.

use std::path::{Path, PathBuf};

use isaforge_amdgpu::Bundle;
use isaforge_tools::{
    Collector, Failure, Input, Job, Member as RawMember, Options, Outcome, Source,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::convert::{bytes_of, record};
use crate::error::{self, Diagnostic};
use crate::{amdgpu, ptx, r600, spirv};

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(open, module)?)?;
    module.add_function(wrap_pyfunction!(explain, module)?)?;
    module.add_class::<Container>()?;
    module.add_class::<Member>()
}

pub(crate) fn options(isa: Option<&str>, target: Option<&str>) -> Options {
    let mut options = Options::default();
    options.isa = isa.map(str::to_owned);
    options.target = target.map(str::to_owned);
    options
}

/// What a command has made, and the warnings that it gave.
struct Finished<T> {
    result: T,
    warnings: Vec<Diagnostic>,
}

/// Runs `work` without the GIL, and drops its warnings.
fn run<T: Send>(
    py: Python<'_>,
    options: &Options,
    work: impl FnOnce(&Job<'_>) -> Outcome<T> + Send,
) -> PyResult<T> {
    Ok(run_with_warnings(py, options, work)?.result)
}

fn run_with_warnings<T: Send>(
    py: Python<'_>,
    options: &Options,
    work: impl FnOnce(&Job<'_>) -> Outcome<T> + Send,
) -> PyResult<Finished<T>> {
    let messages = Collector::default();
    let outcome = py.detach(|| {
        let job = Job::new(options, &messages)?;
        work(&job).and_then(|result| job.finish().map(|()| result))
    });
    let diagnostics = messages.take().into_iter().map(Diagnostic::from).collect();
    match outcome {
        Ok(result) => Ok(Finished { result, warnings: diagnostics }),
        Err(Failure::Reported) => Err(error::exception("Invalid", diagnostics)),
        Err(Failure::Io(name, error)) => Err(match error.raw_os_error() {
            Some(number) => PyOSError::new_err((number, error.to_string(), name)),
            None => PyOSError::new_err(format!("{name}: {error}")),
        }),
        Err(other) => Err(error::plain("Usage", other)),
    }
}

/// The text or the bytes of an object, made when a command needs them.
pub(crate) trait Content: FnOnce() -> Vec<u8> + Send {}

impl<F: FnOnce() -> Vec<u8> + Send> Content for F {}

fn in_memory(content: impl Content) -> Source<'static> {
    Source::Memory(Input::new("<module>", content()))
}

/// Returns the warnings of `isaforge check`, or raises its errors.
pub(crate) fn check(
    py: Python<'_>,
    options: &Options,
    content: impl Content,
) -> PyResult<Vec<Diagnostic>> {
    Ok(run_with_warnings(py, options, |job| job.check(in_memory(content)))?.warnings)
}

/// Returns what `isaforge info --json` prints, with attributes for its keys.
pub(crate) fn info(
    py: Python<'_>,
    options: &Options,
    content: impl Content,
) -> PyResult<Py<PyAny>> {
    let sheet = run(py, options, |job| job.info(in_memory(content)))?;
    record(py, &sheet)
}

/// Returns what `isaforge graph` prints.
pub(crate) fn dot(
    py: Python<'_>,
    mut options: Options,
    kernel: Option<String>,
    content: impl Content,
) -> PyResult<String> {
    options.kernel = kernel;
    run(py, &options, |job| Ok(job.graph(in_memory(content))?.to_string()))
}

/// Opens a file of any kind, by its path or as a buffer.
#[pyfunction]
#[pyo3(signature = (source, *, isa = None, target = None))]
fn open(source: &Bound<'_, PyAny>, isa: Option<&str>, target: Option<&str>) -> PyResult<Py<PyAny>> {
    let (py, options) = (source.py(), options(isa, target));
    let origin = match bytes_of(source) {
        Ok(bytes) => Origin::Memory(Input::new("<bytes>", &*bytes)),
        Err(_) => Origin::File(source.extract()?),
    };
    // A container in a file is read piece by piece, and only when it is used.
    let read_unless_container = |_: &Job<'_>| {
        if origin.source().is_container() { Ok(None) } else { origin.source().read().map(Some) }
    };
    match run(py, &options, read_unless_container)? {
        Some(input) if !Bundle::is_bundle(&input.bytes) => open_plain(py, &input, &options),
        _ => Container { origin, options }.into_py_any(py),
    }
}

/// Makes the object of the class that stands for what `input` is.
fn open_plain(py: Python<'_>, input: &Input, options: &Options) -> PyResult<Py<PyAny>> {
    let detect = |job: &Job<'_>| {
        job.isa_of(input).map(|isa| (isa.name().to_owned(), isa.is_binary(&input.bytes)))
    };
    let (isa, is_binary) = run(py, options, detect)?;
    let assembled = || {
        let mut bytes = Vec::new();
        run(py, options, |job| job.assemble(Source::Memory(input.clone()), &mut bytes))
            .map(|()| bytes)
    };
    let text = || run(py, options, |job| job.text(input));
    let (target, folder) = (options.target.as_deref(), Path::new(&input.name).parent());
    match (&*isa, is_binary) {
        ("ptx", _) => ptx::Module::read(py, &input.name, text()?, false)?.into_py_any(py),
        ("spirv", true) => spirv::Module::read(py, &input.bytes)?.into_py_any(py),
        ("spirv", false) => spirv::Module::read(py, &assembled()?)?.into_py_any(py),
        ("amdgpu", true) => amdgpu::CodeObject::read(py, input.bytes.clone())?.into_py_any(py),
        ("amdgpu", false) => amdgpu::CodeObject::read(py, assembled()?)?.into_py_any(py),
        (_, true) => r600::Code::read(py, &input.bytes, target)?.into_py_any(py),
        (_, false) => {
            let include = folder.map(|folder| vec![folder.to_owned()]);
            r600::parse(py, text()?, target, None, include)?.into_py_any(py)
        }
    }
}

/// Returns what `isaforge explain --json` prints, with attributes for its keys.
#[pyfunction]
#[pyo3(signature = (text, *, isa = None, target = None))]
fn explain(
    py: Python<'_>,
    text: &str,
    isa: Option<&str>,
    target: Option<&str>,
) -> PyResult<Py<PyAny>> {
    let sheet = run(py, &options(isa, target), |job| job.explain(text))?;
    record(py, &sheet)
}

/// Where a container's bytes are. Unlike a `Source`, it owns its path.
enum Origin {
    File(PathBuf),
    Memory(Input),
}

impl Origin {
    fn source(&self) -> Source<'_> {
        match self {
            Self::File(path) => Source::File(path),
            Self::Memory(input) => Source::Memory(input.clone()),
        }
    }
}

/// A library, an archive, a fat binary or a bundle. It is read anew by each method.
#[pyclass(frozen, module = "isaforge")]
struct Container {
    origin: Origin,
    options: Options,
}

#[pymethods]
impl Container {
    /// Unpacks the members, or those of one ISA or target.
    #[pyo3(signature = (*, isa = None, target = None))]
    fn members(
        &self,
        py: Python<'_>,
        isa: Option<&str>,
        target: Option<&str>,
    ) -> PyResult<Vec<Member>> {
        let own = &self.options;
        let options = options(isa.or(own.isa.as_deref()), target.or(own.target.as_deref()));
        let mut members = Vec::new();
        run(py, &options, |job| {
            job.extract(self.origin.source(), |member| {
                members.push(Member(member.clone()));
                Ok(())
            })
        })?;
        Ok(members)
    }

    /// Returns the warnings of all members, or raises their errors.
    fn check(&self, py: Python<'_>) -> PyResult<Vec<Diagnostic>> {
        Ok(run_with_warnings(py, &self.options, |job| job.check(self.origin.source()))?.warnings)
    }

    /// Returns what `isaforge info --json` prints.
    fn info(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let sheet = run(py, &self.options, |job| job.info(self.origin.source()))?;
        record(py, &sheet)
    }

    fn __iter__(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        crate::convert::iterate(py, self.members(py, None, None)?)
    }

    fn __repr__(&self) -> String {
        match &self.origin {
            Origin::File(path) => format!("<Container {}>", path.display()),
            Origin::Memory(input) => format!("<Container of {} bytes>", input.bytes.len()),
        }
    }
}

/// A PTX module, a cubin or a code object out of a container.
#[pyclass(frozen, module = "isaforge")]
struct Member(RawMember);

#[pymethods]
impl Member {
    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn kind(&self) -> &str {
        self.0.kind.extension()
    }

    #[getter]
    fn target(&self) -> &str {
        &self.0.target
    }

    /// Parses or decodes it.
    fn open(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let Self(member) = self;
        open_plain(py, &Input::new(&member.name, &*member.bytes), &Options::default())
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.bytes)
    }

    fn __repr__(&self) -> String {
        format!("<Member {}>", self.0.name)
    }
}
