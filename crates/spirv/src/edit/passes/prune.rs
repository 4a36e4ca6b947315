//! Removing what nothing uses, by marking from the roots and sweeping the rest.
//!
//! The roots are the entry points, the exports, and every global instruction that has no result.
//! An id makes live its definition, and what is *attached* to it: its names and decorations, and the
//! instructions that continue it. A function makes live all its instructions but the pure ones.
//!
//! Global non-semantic instructions only *observe* the module, so they keep no function alive. They
//! are handled after the marking: debug information says `DebugInfoNone` in place of what is gone,
//! and an instruction of another set goes with what it spoke of.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;

use foldhash::HashSet;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location};

use crate::binary::SET_WORD;
use crate::grammar::{self, Group};
use crate::id_map::IdMap;
use crate::types::*;
use crate::{Error, ErrorKind, Header, Instruction, Module, Section};

impl Module {
    /// Removes the functions, variables, constants, types and imports that no entry point or export
    /// uses, and the computations whose results nothing uses, with their names and decorations.
    ///
    /// A variable that an entry point lists stays, and so do loads, calls and unreachable blocks. An
    /// instruction that the grammar does not know stays, with every id that it may use.
    ///
    /// # Errors
    /// If the debug information needs a new id, and the bound is at its limit.
    pub fn prune(&mut self) -> Result<(), Error> {
        self.prune_to(|_| true)
    }

    /// Keeps only the entry points and exports with these names, and what they use.
    ///
    /// # Errors
    /// If the module has no entry point or export of one of the names.
    pub fn keep(&mut self, names: &[impl AsRef<str>]) -> Result<(), Error> {
        let exports = self
            .all::<OpDecorate>()
            .filter_map(|op| exported_name(&op.decoration).map(str::to_owned));
        let known: Vec<_> =
            self.all::<OpEntryPoint>().map(|entry| entry.name).chain(exports).collect();
        let known_set: HashSet<&str> = known.iter().map(String::as_str).collect();
        if let Some(name) = names.iter().map(AsRef::as_ref).find(|name| !known_set.contains(name)) {
            let message = format!("the module has no entry point or export `{}`", excerpt(name));
            let diagnostic = Diagnostic::error(Location::Whole, message);
            return Err(Error::new(
                ErrorKind::Refused,
                diagnostic.with_nearest(name, known.iter().map(String::as_str)),
            ));
        }
        let names: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
        self.prune_to(|name| names.contains(name))
    }

    fn prune_to(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<(), Error> {
        let mut marker = Marker {
            module: self,
            is_live: self.id_map(),
            is_kept: vec![false; self.instructions().len()],
            open: Vec::new(),
            last_attached: self.id_map(),
            attached: Vec::new(),
            functions: Vec::new(),
        };
        let observers = marker.find_roots(is_wanted);
        marker.run();
        marker.observe(&observers);
        let mut header = self.header;
        let Patches { nones, changed } = marker.patch_debug_info(&observers, &mut header)?;
        let Marker { is_kept, is_live, .. } = marker;
        self.header = header;
        changed.into_iter().for_each(|(index, words)| self.overwrite(index, &words));
        self.sweep(is_kept, |id| !is_live.get(id.0));
        for mut none in nones.into_values() {
            let is_of_set = |next: &Instruction<'_>| {
                next.is_debug_info() && next.id_at(SET_WORD) == Some(none.set)
            };
            if let Some(first) = self.instructions().find(is_of_set) {
                none.result_type = first.result_type().unwrap_or_default();
                self.insert(first.index(), none)?;
            }
        }
        Ok(())
    }
}

/// How debug information changes so that it names nothing that is gone.
#[derive(Default)]
struct Patches {
    /// A new `DebugInfoNone` for each import that needs one. It has no type yet.
    nones: BTreeMap<Id, OpExtInst>,
    /// The new words of each instruction, by its index.
    changed: Vec<(usize, Vec<u32>)>,
}

fn exported_name(decoration: &Decoration) -> Option<&str> {
    match decoration {
        Decoration::LinkageAttributes(name, linkage) if *linkage != LinkageType::Import => {
            Some(name)
        }
        _ => None,
    }
}

struct Marker<'m> {
    module: &'m Module,
    is_live: IdMap<bool>,
    /// By the index of each instruction.
    is_kept: Vec<bool>,
    /// The live ids whose definitions and attachments are still to be kept.
    open: Vec<Id>,
    /// One more than the index in `attached` of each id's last attachment.
    last_attached: IdMap<u32>,
    attached: Vec<Attachment<'m>>,
    /// In order.
    functions: Vec<Extent>,
}

/// A function, and the indexes of its instructions.
#[derive(Clone)]
struct Extent {
    function: Id,
    indexes: Range<usize>,
}

/// A link of the list of instructions that live if an id does.
struct Attachment<'m> {
    instruction: Instruction<'m>,
    previous: u32,
}

impl<'m> Marker<'m> {
    #[inline]
    fn mark(&mut self, id: Id) {
        if !std::mem::replace(self.is_live.slot(id.0), true) {
            self.open.push(id);
        }
    }

    fn keep(&mut self, instruction: Instruction<'_>) {
        if std::mem::replace(&mut self.is_kept[instruction.index()], true) {
            return;
        }
        if instruction.group_targets().is_some() {
            // One live target does not keep the others.
            return self.mark(Id(instruction.words()[1]));
        }
        let unknown = instruction.visit_ids(|_, id| self.mark(id));
        unknown.iter().for_each(|&word| self.mark(Id(word)));
    }

    fn attach(&mut self, id: Id, instruction: Instruction<'m>) {
        let previous =
            std::mem::replace(self.last_attached.slot(id.0), self.attached.len() as u32 + 1);
        self.attached.push(Attachment { instruction, previous });
    }

    /// Keeps the roots, attaches what describes an id to it, and returns the observers.
    fn find_roots(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<Instruction<'m>> {
        let mut observers = Vec::new();
        let mut entry_functions = HashSet::default();
        let (mut last_result, mut is_in_function) = (None, false);
        for instruction in self.module.instructions() {
            if is_in_function && !instruction.is::<OpFunction>() {
                is_in_function = !instruction.is::<OpFunctionEnd>();
                if let Some(last) = self.functions.last_mut() {
                    last.indexes.end += 1;
                }
                continue;
            }
            is_in_function = instruction.is::<OpFunction>();
            if is_in_function {
                let index = instruction.index();
                let function = instruction.result().unwrap_or_default();
                self.functions.push(Extent { function, indexes: index..index + 1 });
            }
            let section = instruction.descriptor().and_then(|info| info.section());
            if let Some(entry) = instruction.to::<OpEntryPoint>() {
                if is_wanted(&entry.name) {
                    entry_functions.insert(entry.entry_point);
                    self.keep(instruction);
                }
            } else if section == Some(Section::EntryPoints) {
                entry_functions.extend(instruction.reads());
                self.keep(instruction);
            } else if section == Some(Section::ExecutionModes) {
                if instruction.id_at(1).is_none_or(|function| entry_functions.contains(&function)) {
                    self.keep(instruction);
                }
            } else if let Some(target) = instruction.described() {
                self.attach(target, instruction);
                if is_root_decoration(instruction, &is_wanted) {
                    self.mark(target);
                }
            } else if let Some(targets) = instruction.group_targets() {
                let group = Id(instruction.words()[1]);
                let linkage = Decoration::LinkageAttributes(String::new(), LinkageType::Export);
                let is_root = self.module.decoration(group, linkage).is_some();
                for target in targets {
                    self.attach(Id(target[0]), instruction);
                    if is_root {
                        self.mark(Id(target[0]));
                    }
                }
            } else if let Some(owner) =
                last_result.filter(|_| instruction.is_in(Group::Continuation))
            {
                self.attach(owner, instruction);
                continue;
            } else if instruction.is_non_semantic() {
                observers.push(instruction);
            } else if instruction.result().is_none()
                || instruction.import().is_some()
                || section == Some(Section::Graphs)
            {
                self.keep(instruction);
            }
            last_result = instruction.result();
        }
        // It overrides the execution modes, whether or not an instruction uses it.
        if let Some(constant) = self.module.workgroup_size_constant()
            && !self.module.repeats_local_size(constant)
        {
            self.mark(constant);
        }
        observers
    }

    fn run(&mut self) {
        // The function that was last looked up. Ids come in runs of one function.
        let mut current = 0..0;
        while let Some(id) = self.open.pop() {
            let mut link = self.last_attached.get(id.0);
            while let Some(index) = link.checked_sub(1) {
                let Attachment { instruction, previous } = self.attached[index as usize];
                self.keep(instruction);
                link = previous;
            }
            let Some(definition) = self.module.definition(id) else { continue };
            self.keep(definition);
            if current.contains(&definition.index()) && !definition.is::<OpFunction>() {
                continue;
            }
            let Some(Extent { function, indexes }) = self.function_at(definition.index()) else {
                continue;
            };
            if definition.is::<OpFunction>() {
                let body = self.module.slice(indexes.clone());
                body.filter(|next| !is_pure(*next)).for_each(|next| self.keep(next));
            } else {
                // An unknown instruction may name an id within a function that nothing calls.
                self.mark(function);
            }
            current = indexes;
        }
    }

    fn function_at(&self, index: usize) -> Option<Extent> {
        let first = self.functions.partition_point(|extent| extent.indexes.end <= index);
        self.functions.get(first).filter(|extent| extent.indexes.contains(&index)).cloned()
    }

    /// Whether `id` is a function or a global variable that is going away.
    fn is_gone(&self, id: Id) -> bool {
        let is_object =
            |found: Instruction<'_>| found.is::<OpFunction>() || found.variable_class().is_some();
        !self.is_live.get(id.0) && self.module.definition(id).is_some_and(is_object)
    }

    /// Keeps the observers. Nothing is marked through a function or a variable that is gone.
    fn observe(&mut self, observers: &[Instruction<'m>]) {
        let mut dropped = HashSet::default();
        for &observer in observers {
            let mut reads = Vec::new();
            observer.visit_possible_reads(|id| reads.push(id));
            let result = observer.result().unwrap_or_default();
            let is_lost = |id: &Id| self.is_gone(*id) || dropped.contains(id);
            if !observer.is_debug_info() && !self.is_live.get(result.0) && reads.iter().any(is_lost)
            {
                dropped.insert(result);
                continue;
            }
            reads.retain(|id| !is_lost(id));
            self.is_kept[observer.index()] = true;
            reads.into_iter().chain([result]).for_each(|id| self.mark(id));
        }
        self.run();
    }

    fn patch_debug_info(
        &self,
        observers: &[Instruction<'_>],
        header: &mut Header,
    ) -> Result<Patches, Error> {
        let mut patches = Patches::default();
        for observer in observers.iter().filter(|observer| observer.is_debug_info()) {
            let mut gone = Vec::new();
            observer.visit_ids(|position, id| gone.extend(self.is_gone(id).then_some(position)));
            if gone.is_empty() {
                continue;
            }
            let mut words = observer.words().to_vec();
            let none = match patches.nones.entry(Id(words[SET_WORD])) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    // Its number is the same in every debug set.
                    let mut none =
                        OpExtInst::new(Id::NONE, *entry.key(), debug_info::DebugInfoNone::OPCODE);
                    none.result = header.fresh_id()?;
                    entry.insert(none)
                }
            };
            gone.into_iter().for_each(|position| words[position] = none.result.0);
            patches.changed.push((observer.index(), words));
        }
        Ok(patches)
    }
}

/// Whether the target of a decoration matters though no instruction uses it.
fn is_root_decoration(instruction: Instruction<'_>, is_wanted: impl Fn(&str) -> bool) -> bool {
    let Some(op) = instruction.to::<OpDecorate>() else { return false };
    // An unknown decoration may mean anything.
    matches!(op.decoration, Decoration::Unlisted(_))
        || exported_name(&op.decoration).is_some_and(is_wanted)
}

/// Whether an instruction within a function can go if nothing uses its result.
fn is_pure(instruction: Instruction<'_>) -> bool {
    let may_be_pure = match instruction.extended() {
        // A user's own set need not state its effects.
        Some((set, _)) => grammar::is_published(set) && !instruction.is_non_semantic(),
        None => instruction.is_in(Group::Pure) && instruction.result().is_some(),
    };
    may_be_pure && instruction.flags() == crate::Flags::default()
}
