//! Making a module from instructions that come in any order of sections.

use isaforge_core::Location;

use super::draft::{Draft, Stored};
use super::outline::{Rank, fixed_section, is_local_variable};
use super::{Insertable, Position};
use crate::analysis::Literal;
use crate::binary::opcode_of;
use crate::types::{Op, OpFunction, OpFunctionEnd, OpGraphARM, OpGraphEndARM, OpLabel, Output};
use crate::{Error, ErrorKind, Id, Module, Section, Version};

/// Makes a module from instructions that come in any order of sections.
///
/// It hands out ids, imports extended sets with the extension that they need, and adds equal types,
/// constants, capabilities, extensions and strings only once. Structs and arrays are never shared,
/// since decorations tell equal ones apart. Between `OpFunction` and `OpFunctionEnd`, an instruction
/// joins the function unless it belongs to another section, and a local variable moves to the start
/// of the first block.
///
/// ```
/// use isaforge_spirv::{Builder, Version, types::*};
/// let mut builder = Builder::new(Version::new(1, 3));
/// let float = builder.add(OpTypeFloat::new(32));
/// let two = builder.constant(float, 2);
/// builder.add(OpCapability::new(Capability::Shader));
/// assert_eq!(builder.add(OpConstant::new(float, 2.0_f32)), two);
/// let module = builder.finish()?;
/// assert_eq!(module.instruction(0).unwrap().to_string(), "OpCapability Shader");
/// # Ok::<(), isaforge_spirv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Builder {
    /// The module that it goes on from, which is empty for a new one.
    base: Module,
    draft: Draft,
    open: Option<Open>,
    /// The instruction of `base` before which the code of functions goes.
    cursor: Option<Position>,
}

/// The function or graph that is being built. It is placed when it ends, since only then is it known
/// whether it has a body.
#[derive(Clone, Debug)]
struct Open {
    section: Section,
    /// Through the first label.
    head: Vec<Stored>,
    has_label: bool,
    variables: Vec<Stored>,
    body: Vec<Stored>,
}

impl Builder {
    /// Starts an empty module.
    pub fn new(version: Version) -> Self {
        let mut builder = Self::default();
        builder.draft.header.version = version;
        builder
    }

    /// A fresh id, to use before [`Builder::define`] gives it an instruction.
    pub fn fresh_id(&mut self) -> Id {
        self.draft.fresh_id()
    }

    /// Adds `op` to its section, and returns its result.
    pub fn add<T: Insertable>(&mut self, op: T) -> T::Output {
        let result = self.draft.encode(op, Id::NONE).and_then(|words| self.place(words));
        Output::from_result(self.draft.or_remember(result))
    }

    /// Adds `op` with the result `id`. It is not shared, and so it can have decorations of its own.
    pub fn define<T: Insertable<Output = Id>>(&mut self, id: Id, op: T) {
        let result = self.draft.encode(op, id).and_then(|mut words| {
            if let Some(result) = super::in_place::result_mut(&mut words) {
                *result = id.0;
            }
            self.place(words)
        });
        self.draft.or_remember(result);
    }

    /// Finds or adds the constant `value` of a Boolean, integer or float type.
    ///
    /// The value is converted to the type, so 2 as a float is 2.0, where `OpConstant::new` would take
    /// it as bits. A float is rounded to the nearest. [`Builder::finish`] fails if the value is out
    /// of range, or has a fraction that an integer type would lose.
    pub fn constant(&mut self, type_id: Id, value: impl Into<Literal>) -> Id {
        self.draft.constant(type_id, value.into())
    }

    /// Makes code go before an instruction of the module that this builder was made from, in the
    /// way of [`Editor::insert_before`](super::Editor::insert_before). A new function that is begun
    /// meanwhile still goes to the end.
    pub fn move_before(&mut self, position: impl Into<Position>) {
        self.cursor = Some(position.into());
    }

    /// Leaves the place that [`Builder::move_before`] chose.
    pub fn move_to_end(&mut self) {
        self.cursor = None;
    }

    /// The module.
    ///
    /// # Errors
    /// If a function is not ended or is nested in another, if code stands outside a function or a
    /// block, if a literal is not as wide as its type, or if an instruction had no encoding: see
    /// [`Module::insert`].
    pub fn finish(mut self) -> Result<Module, Error> {
        if self.open.is_some() {
            self.draft
                .fail(ErrorKind::Syntax.at(Location::Whole, "a function or a graph is not ended"));
        }
        self.draft.merge(&self.base, |old, words| {
            words.extend(old.words());
            Ok(())
        })
    }

    fn place(&mut self, words: Vec<u32>) -> Result<Id, Error> {
        let (opcode, section) = (opcode_of(words[0]), fixed_section(&words));
        if let (OpFunction::OPCODE | OpGraphARM::OPCODE, Some(section)) = (opcode, section) {
            if self.open.is_some() {
                let message =
                    "a function or a graph cannot be nested in another: end that one first";
                return Err(ErrorKind::Structure.at(Location::Whole, message));
            }
            let (head, variables, body) = Default::default();
            self.open = Some(Open { section, head, has_label: false, variables, body });
        }
        let belongs_to = |own: Section| section.is_none_or(|section| section == own);
        match (&mut self.open, self.cursor) {
            (Some(open), _) if belongs_to(open.section) => {
                let is_variable = is_local_variable(&words);
                let (stored, result) = self.draft.store(words)?;
                match (is_variable, open.has_label) {
                    (true, _) => open.variables.push(stored),
                    (false, false) => open.head.push(stored),
                    (false, true) => open.body.push(stored),
                }
                open.has_label |= opcode == OpLabel::OPCODE;
                if matches!(opcode, OpFunctionEnd::OPCODE | OpGraphEndARM::OPCODE) {
                    self.close();
                }
                Ok(result)
            }
            (None, Some(Position(index))) if belongs_to(Section::Functions) => {
                super::editor::insert(&mut self.draft, &self.base, words, index, Rank::BeforeNext)
            }
            _ => self.draft.add_words(words),
        }
    }

    fn close(&mut self) {
        let Some(open) = self.open.take() else { return };
        let slot = match open.section {
            Section::Functions if !open.has_label => self.draft.outline.prototypes(),
            section => self.draft.outline.end_of(section),
        };
        for stored in [open.head, open.variables, open.body].into_iter().flatten() {
            self.draft.place(stored, slot);
        }
    }
}

/// Goes on from a module: what is added joins its sections, and shares its types and constants.
impl From<&Module> for Builder {
    fn from(module: &Module) -> Self {
        Self { base: module.clone(), draft: Draft::of(module), open: None, cursor: None }
    }
}
