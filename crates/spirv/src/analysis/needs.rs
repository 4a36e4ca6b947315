//! The capabilities, extensions and version that a module needs, and those that it declares.

use std::collections::BTreeSet;

use foldhash::HashSet;
use isaforge_core::sort;

use super::prose::Prose;
use crate::grammar::{Descriptor, EnumerantInfo, Group, Requirements, fits};
use crate::types::{Capability, Enumerated};
use crate::{Instruction, Module, Section, Value, Version};

/// An instruction or an enumerant in a module, with what it requires.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) name: &'static str,
    /// Its word within the instruction.
    pub(crate) position: usize,
    requirements: &'static Requirements,
    /// Whether one of its capabilities must be declared.
    demands_capability: bool,
    /// An instruction that a capability enables comes with it, in any version.
    demands_version: bool,
    /// Whether `spirv-val` refuses a module that lacks it. It does not look into the operation of
    /// an `OpSpecConstantOp`, nor at the extension of an extended instruction.
    pub(crate) is_enforced: bool,
}

impl Need {
    /// What the specification's prose asks for `name`, which is some use of a whole instruction.
    pub(super) fn of_prose(name: &'static str, requirements: &'static Requirements) -> Self {
        Self {
            name,
            position: 0,
            requirements,
            demands_capability: true,
            demands_version: true,
            is_enforced: true,
        }
    }

    fn of_opcode(info: &'static Descriptor, position: usize) -> Self {
        let requirements = info.requirements();
        let demands_version = requirements.capabilities.is_empty() || info.is_in(Group::Versioned);
        Self { position, demands_version, ..Self::of_prose(info.name(), requirements) }
    }

    /// The last version that has it, if that is earlier than `version`.
    pub(crate) fn dropped_before(&self, version: Version) -> Option<Version> {
        self.requirements.last_version().filter(|&last| last < version)
    }

    fn is_trivial(&self) -> bool {
        let needs = self.requirements;
        needs.capabilities.is_empty()
            && needs.version() == Some(Version::new(1, 0))
            && needs.last_version().is_none()
    }

    /// The same for two uses of one row of the tables.
    fn identity(&self) -> usize {
        std::ptr::from_ref(self.requirements).addr()
    }
}

/// Calls `visit` with each need of each instruction, the first time that it is met.
pub(crate) fn visit_needs<'m>(
    module: &'m Module,
    declared: &Declared,
    mut visit: impl FnMut(Instruction<'m>, Need),
) {
    let prose = Prose::of(module, declared);
    let mut seen = HashSet::default();
    for instruction in module.instructions() {
        let mut visit_new = |need: Need| {
            if !need.is_trivial() && seen.insert((need.identity(), need.is_enforced)) {
                visit(instruction, need);
            }
        };
        grammar_needs(instruction, &mut visit_new);
        prose.visit(instruction, &mut visit_new);
    }
}

/// Visits the opcode of `instruction`, its literals, and each of its named operands.
fn grammar_needs(instruction: Instruction<'_>, visit: &mut impl FnMut(Need)) {
    let Some(info) = instruction.descriptor() else { return };
    visit(Need::of_opcode(info, 0));
    let words = &instruction.words()[1..];
    if let Some(literal) = info.literal_needs.iter().find(|need| fits(need.pattern, words)) {
        visit(Need::of_prose(literal.what, &literal.requirements));
    }
    if words.len() <= info.leading_ids.into() {
        return;
    }
    for operand in crate::Operands::after_leading_ids(instruction, info) {
        let position = operand.position;
        // The capabilities of a capability are those that it implies.
        let is_capability =
            operand.info.is_some_and(|info| std::ptr::eq(info.kind(), Capability::KIND));
        let named = |info: &'static EnumerantInfo| Need {
            position,
            demands_capability: !is_capability && !info.is_declarable,
            ..Need::of_prose(info.name(), info.requirements())
        };
        match operand.value {
            Value::Extended(info) => {
                let is_enforced = !info.requirements().capabilities.is_empty();
                visit(Need { is_enforced, ..Need::of_opcode(info, position) });
            }
            Value::Embedded(info) => {
                visit(Need { is_enforced: false, ..Need::of_opcode(info, position) })
            }
            Value::Enumerant(info) => visit(named(info)),
            Value::Mask(kind, mask) => kind.bits(mask).flatten().map(named).for_each(&mut *visit),
            _ => {}
        }
    }
}

/// What a module declares.
pub(crate) struct Declared {
    version: Version,
    /// With those that they imply.
    capabilities: HashSet<u32>,
    extensions: HashSet<String>,
}

impl Declared {
    pub(crate) fn of(module: &Module) -> Self {
        let mut declared = Self {
            version: module.header().version,
            capabilities: HashSet::default(),
            extensions: HashSet::default(),
        };
        for instruction in module.instructions() {
            let section = instruction.descriptor().and_then(|info| info.section());
            if let Some(Section::Capabilities | Section::Extensions) = section {
                for operand in instruction.operands() {
                    match operand.value {
                        Value::Enumerant(capability) => declared.add(capability.value()),
                        _ => declared.extensions.extend(operand.string()),
                    }
                }
            }
        }
        declared
    }

    /// Adds `capability`, and those that it implies.
    fn add(&mut self, capability: u32) {
        if self.capabilities.insert(capability)
            && let Some(info) = Capability::KIND.enumerant(capability)
        {
            info.requirements().capabilities().for_each(|implied| self.add(implied.value()));
        }
    }

    fn capability_for(&self, needs: &Requirements) -> Option<Capability> {
        needs.capabilities().find(|capability| self.capabilities.contains(&capability.value()))
    }

    fn extension_for(&self, needs: &Requirements) -> Option<&'static str> {
        needs.extensions().iter().copied().find(|extension| self.extensions.contains(*extension))
    }

    fn waiver_for(&self, needs: &Requirements) -> Option<&'static str> {
        needs.waivers.iter().copied().find(|extension| self.extensions.contains(*extension))
    }

    pub(super) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability.value())
    }

    /// What is missing for `need`, as the ends of sentences.
    pub(crate) fn lacks(&self, need: &Need) -> Vec<String> {
        let (needs, version) = (need.requirements, self.version);
        let mut lacks = Vec::new();
        if need.demands_capability
            && needs.capabilities().next().is_some()
            && self.capability_for(needs).is_none()
            && self.waiver_for(needs).is_none()
        {
            lacks.push(format!("needs the capability {}", needs.capabilities.join(" or ")));
        }
        if let Some(last) = need.dropped_before(version) {
            lacks.push(format!("is missing after SPIR-V {last}, and the module has {version}"));
        }
        if need.demands_version
            && needs.version().is_none_or(|first| first > version)
            && self.extension_for(needs).is_none()
        {
            let first = needs.version().map(|first| format!("SPIR-V {first}"));
            let ways: Vec<_> = first
                .into_iter()
                .chain(needs.extensions().iter().map(|name| format!("the extension {name}")))
                .collect();
            if !ways.is_empty() {
                lacks.push(format!("needs {}", ways.join(" or ")));
            }
        }
        lacks
    }
}

/// What a module requires: see [`Module::needs`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Needs {
    /// The lowest version that serves, together with `extensions`.
    pub version: Version,
    /// In the order of their numbers.
    pub capabilities: Vec<Capability>,
    /// In alphabetical order.
    pub extensions: Vec<&'static str>,
}

impl Module {
    /// The lowest version, and the capabilities and extensions, that the module needs. Its declared
    /// capabilities and extensions count as uses. Of several ways to meet a need, it names one that
    /// the module declares, or else the first.
    ///
    /// Besides opcodes and enumerants it follows the widths of types, and the rules by which a later
    /// version allows more, such as SPIR-V 1.4's interfaces.
    pub fn needs(&self) -> Needs {
        let declared = Declared::of(self);
        let (mut version, mut capabilities, mut extensions) =
            (Version::new(1, 0), Vec::new(), BTreeSet::new());
        let mut open = Vec::new();
        visit_needs(self, &declared, |_, need| open.push(need));
        while let Some(need) = open.pop() {
            let needs = need.requirements;
            let mut capability = declared.capability_for(needs);
            match declared.waiver_for(needs) {
                Some(extension) if capability.is_none() => _ = extensions.insert(extension),
                _ => capability = capability.or(needs.capabilities().next()),
            }
            if let Some(capability) =
                capability.filter(|found| need.demands_capability && !capabilities.contains(found))
            {
                capabilities.push(capability);
                // One that is not declared yet brings its own needs.
                let info = Capability::KIND
                    .enumerant(capability.value())
                    .filter(|info| !declared.capabilities.contains(&info.value()));
                open.extend(info.map(|info| Need {
                    requirements: info.requirements(),
                    demands_capability: false,
                    demands_version: true,
                    ..need
                }));
            }
            match (declared.extension_for(needs), needs.version()) {
                _ if !need.demands_version => {}
                (Some(extension), _) => _ = extensions.insert(extension),
                (None, Some(first)) => version = version.max(first),
                (None, None) => extensions.extend(needs.extensions().first()),
            }
        }
        sort::by_key(&mut capabilities, Enumerated::value);
        Needs { version, capabilities, extensions: extensions.into_iter().collect() }
    }
}
