use std::collections::BTreeMap;

use foldhash::HashMap;
use isaforge_core::Location;

use crate::grammar::{self, InstructionSet};
use crate::module::{Import, SET_WORD, opcode_of, register};
use crate::types::{
    Enumerated, Op, OpExtInstImport, OpFunction, OpFunctionEnd, OpGraphARM, OpGraphEndARM, OpLabel,
    OpUntypedVariableKHR, OpVariable, Output, StorageClass,
};
use crate::unparser::Writer;
use crate::{Error, ErrorKind, Header, Id, Instruction, Module, Section, Version};

/// Makes a module from instructions that come in any order of sections.
///
/// It hands out ids, imports extended sets, and adds equal types, constants, capabilities,
/// extensions and strings only once. Structs and arrays are never shared, since decorations tell
/// equal ones apart. Between `OpFunction` and `OpFunctionEnd`, an instruction joins the function
/// unless it belongs to another section.
///
/// ```
/// use isaforge_spirv::{Builder, Version, types::*};
/// let mut builder = Builder::new(Version::new(1, 3));
/// let uint = builder.add(OpTypeInt::new(32, 0));
/// let seven = builder.add(OpConstant::new(uint, 7));
/// builder.add(OpCapability::new(Capability::Shader));
/// assert_eq!(builder.add(OpConstant::new(uint, 7)), seven);
/// let module = builder.finish()?;
/// assert_eq!(module.instruction(0).unwrap().to_string(), "OpCapability Shader");
/// # Ok::<(), isaforge_spirv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Builder {
    header: Header,
    sections: BTreeMap<Section, Vec<u32>>,
    /// Functions without a body, which precede the others.
    prototypes: Vec<u32>,
    open: Option<Open>,
    /// The result of each shared instruction, by its words with no result.
    shared: HashMap<Vec<u32>, Id>,
    imports: Vec<(Id, String)>,
    sets: Vec<&'static InstructionSet>,
    /// The first, which [`Builder::finish`] returns.
    error: Option<Error>,
}

/// The function or graph that is being built.
#[derive(Clone, Copy, Debug)]
struct Open {
    section: Section,
    start: usize,
    has_body: bool,
}

impl Builder {
    /// Starts an empty module.
    pub fn new(version: Version) -> Self {
        Self { header: Header { version, ..Header::default() }, ..Self::default() }
    }

    /// A fresh id, to use before [`Builder::define`] gives it an instruction.
    pub fn fresh_id(&mut self) -> Id {
        let id = self.header.fresh_id();
        self.or_remember(id)
    }

    /// Adds `op` to its section, and returns its result.
    pub fn add<T: Op>(&mut self, op: T) -> T::Output {
        let result = self.encode(&op).and_then(|words| self.place(words, None));
        Output::from_result(self.or_remember(result))
    }

    /// Adds `op` with the result `id`. It is not shared, and so it can have decorations of its own.
    pub fn define<T: Op<Output = Id>>(&mut self, id: Id, op: T) {
        let result = self.encode(&op).and_then(|mut words| {
            let info = grammar::core().instruction(opcode_of(words[0]));
            words[info.map_or(0, |info| usize::from(info.result_word))] = id.0;
            self.place(words, None)
        });
        self.or_remember(result);
    }

    /// The module.
    ///
    /// # Errors
    /// If a function is not ended, or an instruction had no encoding: see [`Module::insert`].
    pub fn finish(mut self) -> Result<Module, Error> {
        let unended =
            || ErrorKind::Syntax.at(Location::Whole, "a function or a graph is not ended");
        if let Some(error) = self.error.or(self.open.map(|_| unended())) {
            return Err(error);
        }
        self.sections.entry(Section::Functions).or_default().splice(..0, self.prototypes);
        let words = self.sections.into_values().flatten().collect();
        let mut module = Module::frame(self.header, words, &|_| Location::Whole)?;
        self.sets.into_iter().for_each(|set| module.register(set));
        Ok(module)
    }

    fn or_remember(&mut self, result: Result<Id, Error>) -> Id {
        result.unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            Id::NONE
        })
    }

    fn encode<T: Op>(&mut self, op: &T) -> Result<Vec<u32>, Error> {
        let mut words = Writer::instruction(op)?;
        if let Some(set) = T::SET {
            register(&mut self.sets, set);
            if words[SET_WORD] == 0 {
                let known =
                    self.imports.iter().find(|(_, name)| set.matches(name)).map(|(id, _)| *id);
                words[SET_WORD] =
                    known.unwrap_or_else(|| self.add(OpExtInstImport::new(set.name()))).0;
            }
        }
        Ok(words)
    }

    /// Appends `words` to the section that they have in a module, or else to where they belong.
    fn place(&mut self, mut words: Vec<u32>, had: Option<Section>) -> Result<Id, Error> {
        let opcode = opcode_of(words[0]);
        let info = grammar::core().instruction(opcode);
        let result = info.and_then(|info| info.result_in(&words));
        let key = info.filter(|info| info.is_shared).map(|info| {
            let mut key = words.clone();
            result.inspect(|_| key[usize::from(info.result_word)] = 0);
            key
        });
        let may_share = had.is_none() && result.unwrap_or(0) == 0;
        if let Some(&id) = key.as_ref().filter(|_| may_share).and_then(|key| self.shared.get(key)) {
            return Ok(id);
        }
        let id = if had.is_some() {
            Id(result.unwrap_or(0))
        } else {
            self.header.assign_result(&mut words)?
        };
        if let Some(key) = key.filter(|_| may_share || had.is_some()) {
            self.shared.entry(key).or_insert(id);
        }
        self.imports.extend(Import::read(&words, 0, &[]).map(|(id, import)| (Id(id), import.name)));

        let is_global = matches!(opcode, OpVariable::OPCODE | OpUntypedVariableKHR::OPCODE)
            && words.get(3) != Some(&StorageClass::Function.value());
        let open = self.open.filter(|_| !is_global).map(|open| open.section);
        let section =
            had.or(info.and_then(|info| info.section())).or(open).unwrap_or(Section::Declarations);
        let target = self.sections.entry(section).or_default();
        let start = target.len();
        target.extend(words);
        match (opcode, &mut self.open) {
            (OpFunction::OPCODE | OpGraphARM::OPCODE, open) => {
                *open = Some(Open { section, start, has_body: false })
            }
            (OpLabel::OPCODE, Some(open)) => open.has_body = true,
            (OpFunctionEnd::OPCODE, Some(open)) if !open.has_body && open.section == section => {
                self.prototypes.extend(target.drain(open.start..));
                self.open = None;
            }
            (OpFunctionEnd::OPCODE | OpGraphEndARM::OPCODE, open) => *open = None,
            _ => {}
        }
        Ok(id)
    }

    fn copy(&mut self, section: Section, instruction: Instruction<'_>) {
        let result = self.place(instruction.words().to_vec(), Some(section));
        self.or_remember(result);
    }
}

/// Goes on from a module: what is added joins its sections, and shares its types and constants.
impl From<&Module> for Builder {
    fn from(module: &Module) -> Self {
        let mut builder =
            Self { header: *module.header(), sets: module.own_sets().to_vec(), ..Self::default() };
        module.placed().for_each(|(section, instruction)| builder.copy(section, instruction));
        builder
    }
}
