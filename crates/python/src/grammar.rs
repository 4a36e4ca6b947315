//! A user's instruction set, from a grammar that is read at run time.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use isaforge_asm::program;
use isaforge_core::SourceMap;
use isaforge_core::bits::{self, AnyInstruction, Processor};
use pyo3::prelude::*;

use crate::convert::{bytes_of, file_reader, flag_names, strings};
use crate::error::{self, Raise};
use crate::flow::Flow;

/// An assembler and a disassembler for the bits grammar in a folder.
#[pyclass(frozen, module = "isaforge")]
pub(crate) struct Grammar {
    processor: Processor,
}

#[pymethods]
impl Grammar {
    #[new]
    #[pyo3(signature = (path, *, target = None))]
    fn new(py: Python<'_>, path: PathBuf, target: Option<&str>) -> PyResult<Self> {
        let loaded = py.detach(|| isaforge_codegen::load(&path)).map_err(|error| {
            match error.messages() {
                Some(messages) => {
                    error::located("Grammar", messages.sources(), messages.diagnostics())
                }
                None => pyo3::exceptions::PyOSError::new_err(
                    error.to_string().replacen("error: ", "", 1),
                ),
            }
        })?;
        let architecture = loaded.architecture;
        let processor = target
            .map_or(Ok(architecture.default_processor()), |name| architecture.processor(name));
        Ok(Self { processor: processor.map_err(|error| error::plain("WrongTarget", error))? })
    }

    #[getter]
    fn target(&self) -> &'static str {
        self.processor.name()
    }

    #[getter]
    fn mnemonics(&self) -> Vec<&'static str> {
        let opcodes = self.processor.architecture().opcodes();
        let own = opcodes.filter(|opcode| opcode.forms(self.processor).next().is_some());
        own.map(|opcode| opcode.name()).collect()
    }

    #[pyo3(signature = (text, *, symbols = None, include = None))]
    fn assemble(
        &self,
        py: Python<'_>,
        text: &str,
        symbols: Option<HashMap<String, i64>>,
        include: Option<Vec<PathBuf>>,
    ) -> PyResult<Vec<u8>> {
        py.detach(|| {
            let mut assembler = program::Assembler::new(self.processor)
                .files(file_reader(include.unwrap_or_default()));
            for (name, value) in symbols.unwrap_or_default() {
                assembler = assembler.define(name, value);
            }
            let mut output = assembler.run(text);
            let mut sources = SourceMap::of("<text>", text);
            for file in &output.included {
                sources.add(&file.name, &*file.text);
            }
            output.result.raise_with(&sources)?;
            Ok(output.sections.swap_remove(0).bytes)
        })
    }

    fn disassemble(&self, code: &Bound<'_, PyAny>) -> PyResult<String> {
        let (bytes, mut listing) = (bytes_of(code)?, Vec::new());
        code.py().detach(|| program::disassemble(self.processor, &bytes, &mut listing))?;
        Ok(String::from_utf8_lossy(&listing).into_owned())
    }

    fn parse(&self, text: &str) -> PyResult<Instruction> {
        AnyInstruction::parse(self.processor, text).map(Instruction).raise_in(text)
    }

    fn decode(&self, code: &Bound<'_, PyAny>) -> PyResult<Instruction> {
        let decoded = AnyInstruction::decode(self.processor, &bytes_of(code)?);
        decoded
            .map(Instruction)
            .map_err(|error| error::undecodable(error.kind(), error.message(), 0))
    }

    fn flow(&self, code: &Bound<'_, PyAny>) -> PyResult<Flow> {
        let bytes = bytes_of(code)?;
        Ok(code.py().detach(|| {
            let flow = bits::Flow::new(self.processor, &bytes);
            Flow::new(flow.graph(), flow.accesses(), |id| flow.register(id))
        }))
    }

    fn __repr__(&self) -> String {
        format!("<Grammar for {}>", self.processor.name())
    }
}

/// One instruction of a `Grammar`.
#[pyclass(frozen, eq, name = "GrammarInstruction", module = "isaforge")]
#[derive(PartialEq)]
pub(crate) struct Instruction(AnyInstruction);

#[pymethods]
impl Instruction {
    #[getter]
    fn mnemonic(&self) -> &'static str {
        self.0.opcode().name()
    }

    #[getter]
    fn operands(&self) -> BTreeMap<&'static str, i64> {
        self.0.operands().map(|(operand, value)| (operand.name(), value)).collect()
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    #[getter]
    fn reads(&self) -> Vec<String> {
        strings(self.0.reads())
    }

    #[getter]
    fn writes(&self) -> Vec<String> {
        strings(self.0.writes())
    }

    #[getter]
    fn flags(&self) -> Vec<&'static str> {
        flag_names(self.0.flags())
    }

    fn encode(&self) -> Vec<u8> {
        self.0.encode().to_vec()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<GrammarInstruction {}>", self.0)
    }
}
