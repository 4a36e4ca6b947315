//! Joining modules through their linkage decorations.
//!
//! Every id of every module gets an id in the result. [`symbols`] first gives an import the id of
//! its export, and [`sharing`] gives a type or a constant the id of an equal one before it. Then the
//! instructions that are left are copied to their sections, and [`finish`] repairs what only the
//! whole can tell: the order of declarations, and the interfaces of entry points.

mod finish;
mod sharing;
mod symbols;

use std::collections::BTreeMap;

use foldhash::HashSet;
use isaforge_core::Location;

use super::passes::{cannot_renumber, copy_unless_dead, refuse};
use crate::analysis::needs::{Declared, visit_needs};
use crate::binary::first_word;
use crate::grammar::Group;
use crate::id_map::IdMap;
use crate::types::*;
use crate::{Error, Header, Instruction, Module, Section};

/// Joins modules into one, as `spirv-link` does.
///
/// Each import is replaced by the export of its name, and equal types, constants, strings,
/// capabilities, extensions and extended sets are shared. The result has the highest version among
/// the modules.
///
/// ```
/// use isaforge_spirv::{edit::Linker, parse};
/// let module = |linkage: &str, body: &str| {
///     parse(&format!(
///         r#"OpCapability Kernel OpCapability Linkage OpMemoryModel Logical OpenCL
///            OpDecorate %f LinkageAttributes "f" {linkage}
///            %void = OpTypeVoid %type = OpTypeFunction %void
///            %f = OpFunction %void None %type {body} OpFunctionEnd"#
///     ))
/// };
/// let (user, library) = (module("Import", "")?, module("Export", "%entry = OpLabel OpReturn")?);
/// let linked = Linker::new().link([&user, &library])?;
/// assert_eq!(linked.functions().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Linker {
    is_library: bool,
}

/// One of the modules, and what becomes of its ids.
struct Unit<'m> {
    module: &'m Module,
    /// Its place among the modules, from 1.
    number: usize,
    /// The id in the result of each of its ids, or 0 until that is chosen.
    new_ids: IdMap<u32>,
    /// The ids that another definition stands for. Theirs goes, with its names and decorations.
    is_merged: IdMap<bool>,
}

impl Unit<'_> {
    fn new_id(&mut self, id: Id, header: &mut Header) -> Result<Id, Error> {
        let new_id = self.new_ids.slot(id.0);
        if *new_id == 0 {
            *new_id = header.fresh_id()?.0;
        }
        Ok(Id(*new_id))
    }

    fn merge(&mut self, id: Id, new_id: Id) {
        *self.new_ids.slot(id.0) = new_id.0;
        *self.is_merged.slot(id.0) = true;
    }
}

impl Linker {
    /// Creates a linker whose result is a library only if it has no entry point.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a library, which keeps its exports and may have imports that no module exports.
    #[must_use]
    pub fn library(self, is_library: bool) -> Self {
        Self { is_library }
    }

    /// Joins `modules`. Messages number them from 1.
    ///
    /// # Errors
    /// If an import has no export or another type than its export, if a name is exported twice or is
    /// that of two entry points of one stage, if the memory models differ, or if a module has words
    /// that the grammar cannot explain.
    pub fn link<'m>(&self, modules: impl IntoIterator<Item = &'m Module>) -> Result<Module, Error> {
        let unit = |(module, number): (&'m Module, _)| Unit {
            module,
            number,
            new_ids: module.id_map(),
            is_merged: module.id_map(),
        };
        let mut units: Vec<_> = modules.into_iter().zip(1..).map(unit).collect();
        let Some(version) = units.iter().map(|unit| unit.module.header().version).max() else {
            return refuse("there are no modules to link".to_owned());
        };
        let mut header = Header { version, ..Header::default() };
        let has_entry_points = check_compatible(&units, header)?;
        let is_library = self.is_library || !has_entry_points;

        let resolved = symbols::resolve(&mut units, &mut header, is_library)?;
        sharing::share(&mut units, &mut header)?;
        symbols::check_types(&mut units, &resolved, &mut header)?;

        let mut output = Output {
            header,
            is_library,
            drops_workgroup_sizes: workgroup_sizes_clash(&units)?,
            sections: BTreeMap::new(),
            prototypes: Vec::new(),
            seen: HashSet::default(),
        };
        for unit in &mut units {
            output.copy(unit)?;
        }
        output.sections.entry(Section::Functions).or_default().splice(..0, output.prototypes);
        let words = output.sections.into_values().collect::<Vec<_>>().concat();
        let mut module = Module::frame(output.header, words, &|_| Location::Whole)?;
        units.iter().flat_map(|unit| unit.module.own_sets()).for_each(|set| module.register(set));
        finish::finish(module, is_library)
    }
}

/// Refuses modules that cannot be one. Returns whether any has an entry point.
fn check_compatible(units: &[Unit<'_>], header: Header) -> Result<bool, Error> {
    let mut first_model = None;
    let mut entry_points = HashSet::default();
    for Unit { module, number, .. } in units {
        if let Some(model) = module.globals().find(Instruction::is::<OpMemoryModel>) {
            let first = *first_model.get_or_insert(model);
            if model.words() != first.words() {
                return refuse(format!(
                    "module {number} has `{model}`, and an earlier one has `{first}`"
                ));
            }
        }
        for entry in module.globals().filter_map(|next| next.to::<OpEntryPoint>()) {
            let (stage, name) = (entry.execution_model, isaforge_core::text::excerpt(&entry.name));
            if !entry_points.insert((stage, entry.name)) {
                return refuse(format!(
                    "module {number} has a second {stage} entry point `{name}`"
                ));
            }
        }
        let mut dropped = None;
        if module.header().version < header.version {
            visit_needs(module, &Declared::of(module), |_, need| {
                dropped = dropped.or(need.dropped_before(header.version).map(|_| need.name));
            });
        }
        if let Some(name) = dropped {
            let version = header.version;
            return refuse(format!(
                "module {number} uses {name}, which another module's SPIR-V {version} lacks"
            ));
        }
    }
    Ok(!entry_points.is_empty())
}

/// Whether the `WorkgroupSize` constants must lose their decorations. One of them would override the
/// sizes of every module's entry points, so it can only stay if no other module has workgroups.
fn workgroup_sizes_clash(units: &[Unit<'_>]) -> Result<bool, Error> {
    let has_say = |unit: &&Unit<'_>| {
        !unit.module.workgroup_functions().is_empty()
            || unit.module.workgroup_size_constant().is_some()
    };
    if units.iter().filter(has_say).count() < 2 {
        return Ok(false);
    }
    for Unit { module, number, .. } in units {
        if module
            .workgroup_size_constant()
            .is_some_and(|constant| !module.repeats_local_size(constant))
        {
            return refuse(format!(
                "module {number} has a WorkgroupSize constant, which would also size the other modules' entry points"
            ));
        }
    }
    Ok(true)
}

/// The sections of the result.
struct Output {
    header: Header,
    is_library: bool,
    drops_workgroup_sizes: bool,
    sections: BTreeMap<Section, Vec<u32>>,
    /// The functions with no body, which precede the others.
    prototypes: Vec<u32>,
    /// The instructions without a result that the module needs only once.
    seen: HashSet<Vec<u32>>,
}

impl Output {
    fn copy(&mut self, unit: &mut Unit<'_>) -> Result<(), Error> {
        let module = unit.module;
        let mut words = Vec::new();
        let (mut is_skipping, mut has_body) = (false, false);
        for (section, instruction) in module.placed() {
            let is_merged = instruction.result().is_some_and(|id| unit.is_merged.get(id.0));
            if instruction.is::<OpFunction>() {
                is_skipping = is_merged;
                has_body = module
                    .function(instruction.result().unwrap_or_default())
                    .is_some_and(|function| function.blocks().next().is_some());
            }
            words.clear();
            let is_kept = !is_skipping
                && !is_merged
                && !self.is_dropped_decoration(instruction)
                && copy_unless_dead(instruction, |id| unit.is_merged.get(id.0), &mut words);
            let is_in_prototype = section == Section::Functions && !has_body;
            if instruction.is::<OpFunctionEnd>() {
                (is_skipping, has_body) = (false, true);
            }
            if !is_kept {
                continue;
            }
            self.renumber(unit, instruction, &mut words)?;
            let is_single =
                section <= Section::AddressingMode || instruction.is::<OpSourceExtension>();
            if is_single && !self.seen.insert(words.clone()) {
                continue;
            }
            let target = if is_in_prototype {
                &mut self.prototypes
            } else {
                self.sections.entry(section).or_default()
            };
            target.extend_from_slice(&words);
        }
        Ok(())
    }

    fn is_dropped_decoration(&self, instruction: Instruction<'_>) -> bool {
        match instruction.to::<OpDecorate>().map(|op| op.decoration) {
            Some(Decoration::LinkageAttributes(_, linkage)) => {
                !self.is_library && linkage != LinkageType::Import
            }
            Some(Decoration::BuiltIn(BuiltIn::WorkgroupSize)) if self.drops_workgroup_sizes => {
                let target =
                    instruction.id_at(1).and_then(|id| instruction.module().definition(id));
                target.is_some_and(|target| target.variable_class().is_none())
            }
            _ => false,
        }
    }

    /// Gives `words`, which are a copy of `instruction`, the ids of the result.
    fn renumber(
        &mut self,
        unit: &mut Unit<'_>,
        instruction: Instruction<'_>,
        words: &mut [u32],
    ) -> Result<(), Error> {
        let mut outcome = Ok(());
        let mut renumber = |word: &mut u32| match unit.new_id(Id(*word), &mut self.header) {
            Ok(id) => *word = id.0,
            Err(error) => outcome = Err(error),
        };
        if instruction.group_targets().is_some() {
            // The copy may have fewer targets than the instruction.
            let step = if instruction.is::<OpGroupMemberDecorate>() { 2 } else { 1 };
            renumber(&mut words[1]);
            words[2..].iter_mut().step_by(step).for_each(renumber);
        } else if !instruction.visit_ids(|position, _| renumber(&mut words[position])).is_empty() {
            let error = cannot_renumber(words, Location::Whole);
            return refuse(format!(
                "in module {} at byte {:#x}, {}",
                unit.number,
                instruction.offset(),
                error.message()
            ));
        }
        // It takes two different types, and sharing may have made them one.
        if let Some(copy) = instruction.to::<OpCopyLogical>() {
            let source_type =
                unit.module.definition(copy.operand).and_then(|found| found.result_type());
            if source_type.is_some_and(|source_type| unit.new_ids.get(source_type.0) == words[1]) {
                words[0] = first_word(OpCopyObject::OPCODE, words.len());
            }
        }
        outcome
    }
}

/// Whether equal instructions of this kind can be one, given equal decorations.
fn is_shareable(instruction: Instruction<'_>) -> bool {
    let next = instruction.module().instruction(instruction.index() + 1);
    let is_continued = next.is_some_and(|next| next.is_in(Group::Continuation));
    (instruction.is_in(Group::Shared) || instruction.is_in(Group::Type)) && !is_continued
}
