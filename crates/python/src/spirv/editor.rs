//! The batch editor of a SPIR-V module. It takes each instruction as text with numbers for its ids.

use std::fmt::Write as _;
use std::sync::Arc;

use isaforge_spirv::edit::{self, OwnedInstruction};
use isaforge_spirv::types::OpExtInstImport;
use isaforge_spirv::{self as spirv, Assembler, Id, Section, grammar};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::instruction::Instruction;
use super::{Module, View, literal_of};
use crate::convert::spent_editor;
use crate::error::{self, Raise};

type Batch<'m> = Option<edit::Editor<'m>>;

self_cell::self_cell! {
    struct Session {
        owner: Arc<spirv::Module>,
        #[not_covariant]
        dependent: Batch,
    }
}

/// Collects changes to a module. Nothing moves until `apply`, or the end of a `with` block.
#[pyclass(module = "isaforge.spirv")]
pub(super) struct Editor {
    view: View,
    session: Session,
}

impl Editor {
    pub(super) fn new(module: &Bound<'_, Module>) -> PyResult<Self> {
        let view = View::of(module)?;
        let session = Session::new(view.words(module.py())?, |words| Some(words.editor()));
        Ok(Self { view, session })
    }

    fn with<T>(&mut self, work: impl for<'m> FnOnce(&mut edit::Editor<'m>) -> T) -> PyResult<T> {
        self.session
            .with_dependent_mut(|_, batch| batch.as_mut().map(work).ok_or_else(spent_editor))
    }

    /// Adds the instruction of `text` with `work`, and returns its fresh result if it has one.
    fn add_with(
        &mut self,
        text: &str,
        work: impl for<'m> FnOnce(&mut edit::Editor<'m>, OwnedInstruction) -> Id,
    ) -> PyResult<Option<u32>> {
        let instruction = self.assemble(text)?;
        let id = self.with(|batch| work(batch, instruction))?;
        Ok((id != Id::NONE).then_some(id.0))
    }

    fn index(&self, site: &Instruction) -> PyResult<usize> {
        if !site.view.words.ptr_eq(&self.view.words) {
            return Err(PyValueError::new_err(
                "the instruction is not in the module as the editor has it",
            ));
        }
        Ok(site.index)
    }

    /// Another module may have a function with the same id, which must not be taken for this one.
    fn function_id(&self, function: &super::Function) -> PyResult<Id> {
        if !function.view.words.ptr_eq(&self.view.words) {
            return Err(PyValueError::new_err(
                "the function is not in the module as the editor has it",
            ));
        }
        Ok(Id(function.id))
    }

    /// Assembles one instruction after the module's imports, which an `OpExtInst` needs.
    fn assemble(&self, text: &str) -> PyResult<OwnedInstruction> {
        let module = self.session.borrow_owner();
        let words: Vec<&str> = text.split_whitespace().collect();
        let is_named_id =
            |word: &&&str| word.strip_prefix('%').is_some_and(|id| id.parse::<u32>().is_err());
        if let Some(name) = words.iter().take_while(|word| !word.starts_with('"')).find(is_named_id)
        {
            return Err(error::plain(
                "BadId",
                format!("`{name}` is no number: write an id as `%7`"),
            ));
        }
        let descriptor = words.first().and_then(|name| grammar::core().named(name));
        let Some(descriptor) = descriptor else {
            return Err(error::plain(
                "UnknownOpcode",
                "expected an opcode first; the editor picks the result",
            ));
        };
        let mut whole = String::new();
        let imports = module.section(Section::Imports);
        for import in imports.filter(|import| import.is::<OpExtInstImport>()) {
            let _ = writeln!(whole, "{import}");
        }
        let before = whole.lines().count();
        let is_result =
            |operand: &grammar::OperandInfo| operand.kind().category() == grammar::Category::Result;
        whole += if descriptor.operands().iter().any(is_result) { "%result = " } else { "" };
        whole += text;
        let parsed = Assembler::new().preserve_numeric_ids(true).parse(&whole).raise_in(&whole)?;
        match parsed.instruction(before) {
            Some(only) if parsed.instructions().len() == before + 1 => Ok(only.copy()),
            _ => Err(error::plain("Syntax", "expected one instruction")),
        }
    }
}

#[pymethods]
impl Editor {
    fn add(&mut self, text: &str) -> PyResult<Option<u32>> {
        self.add_with(text, |batch, instruction| batch.add(instruction))
    }

    fn constant(&mut self, type_id: u32, value: &Bound<'_, PyAny>) -> PyResult<u32> {
        let literal = literal_of(value)?;
        self.with(|batch| batch.constant(Id(type_id), literal).0)
    }

    fn insert_before(&mut self, site: &Instruction, text: &str) -> PyResult<Option<u32>> {
        let index = self.index(site)?;
        self.add_with(text, |batch, instruction| batch.insert_before(index, instruction))
    }

    fn insert_after(&mut self, site: &Instruction, text: &str) -> PyResult<Option<u32>> {
        let index = self.index(site)?;
        self.add_with(text, |batch, instruction| batch.insert_after(index, instruction))
    }

    fn replace(&mut self, site: &Instruction, text: &str) -> PyResult<Option<u32>> {
        let index = self.index(site)?;
        self.add_with(text, |batch, instruction| batch.replace(index, instruction))
    }

    fn remove(&mut self, site: &Instruction) -> PyResult<()> {
        let index = self.index(site)?;
        self.with(|batch| batch.remove(index))
    }

    fn at_entry(&mut self, function: &super::Function, text: &str) -> PyResult<Option<u32>> {
        let id = self.function_id(function)?;
        self.add_with(text, |batch, instruction| batch.at_entry(id, instruction))
    }

    fn before_exits(&mut self, function: &super::Function, text: &str) -> PyResult<()> {
        let (id, instruction) = (self.function_id(function)?, self.assemble(text)?);
        self.with(|batch| batch.before_exits(id, instruction))
    }

    fn replace_uses(&mut self, old: u32, new: u32) -> PyResult<()> {
        self.with(|batch| batch.replace_uses(Id(old), Id(new)))
    }

    fn apply(&mut self, py: Python<'_>) -> PyResult<()> {
        self.view.words(py)?;
        let mut module = self.view.module.try_borrow_mut(py)?;
        let session = &mut self.session;
        let edited = py.detach(|| {
            session.with_dependent_mut(|_, batch| batch.take().map(edit::Editor::apply))
        });
        module.words = Arc::new(edited.ok_or_else(spent_editor)?.raise()?);
        Ok(())
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __exit__(
        &mut self,
        kind: &Bound<'_, PyAny>,
        _value: Py<PyAny>,
        _traceback: Py<PyAny>,
    ) -> PyResult<()> {
        // The block may have called `apply` itself.
        let is_open = self.session.with_dependent(|_, batch| batch.is_some());
        if kind.is_none() && is_open { self.apply(kind.py()) } else { Ok(()) }
    }
}
