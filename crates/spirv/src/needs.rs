//! The capabilities, extensions and version that a module needs, and those that it declares.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::grammar::{EnumerantInfo, Requirements};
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
}

impl Need {
    pub(crate) fn is_trivial(&self) -> bool {
        let needs = self.requirements;
        needs.capabilities.is_empty()
            && needs.version() == Some(Version::new(1, 0))
            && needs.last_version().is_none()
    }

    /// The same for two uses of one row of the tables.
    pub(crate) fn identity(&self) -> usize {
        std::ptr::from_ref(self.requirements).addr()
    }
}

/// Visits the opcode of `instruction`, and each of its named operands.
pub(crate) fn needs_of(instruction: Instruction<'_>, mut visit: impl FnMut(Need)) {
    let opcode = |info: &'static crate::grammar::Descriptor, position| {
        let requirements = info.requirements();
        let demands_version = requirements.capabilities.is_empty();
        Need {
            name: info.name(),
            position,
            requirements,
            demands_capability: true,
            demands_version,
        }
    };
    let Some(info) = instruction.descriptor() else { return };
    visit(opcode(info, 0));
    for operand in instruction.operands() {
        let position = operand.position;
        // The capabilities of a capability are those that it implies.
        let is_capability =
            operand.info.is_some_and(|info| std::ptr::eq(info.kind(), Capability::KIND));
        let named = |info: &'static EnumerantInfo| Need {
            name: info.name(),
            position,
            requirements: info.requirements(),
            demands_capability: !is_capability && !info.is_declarable,
            demands_version: true,
        };
        match operand.value {
            Value::Extended(info) | Value::Embedded(info) => visit(opcode(info, position)),
            Value::Enumerant(info) => visit(named(info)),
            Value::Mask(kind, mask) => kind.bits(mask).flatten().map(named).for_each(&mut visit),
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

    fn add(&mut self, capability: u32) {
        if let (true, Some(info)) =
            (self.capabilities.insert(capability), Capability::KIND.enumerant(capability))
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

    /// What is missing for `need`, as the ends of sentences.
    pub(crate) fn lacks(&self, need: &Need) -> Vec<String> {
        let (needs, version) = (need.requirements, self.version);
        let mut lacks = Vec::new();
        if need.demands_capability
            && needs.capabilities().next().is_some()
            && self.capability_for(needs).is_none()
        {
            lacks.push(format!("needs the capability {}", needs.capabilities.join(" or ")));
        }
        if let Some(last) = needs.last_version().filter(|&last| last < version) {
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

/// What the opcodes and enumerants of a module require: see [`Module::needs`].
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
    /// What the grammar requires for the module's opcodes and enumerants, its declared
    /// capabilities among them. Of several ways to meet a need, it names one that the module
    /// declares, or else the first.
    ///
    /// Needs that only the specification's prose states, such as `Int64` for a type of 64 bits,
    /// are not found.
    pub fn needs(&self) -> Needs {
        let declared = Declared::of(self);
        let (mut version, mut capabilities, mut extensions) =
            (Version::new(1, 0), Vec::new(), BTreeSet::new());
        let mut seen = HashSet::default();
        let mut open = Vec::new();
        for instruction in self.instructions() {
            needs_of(instruction, |need| {
                open.extend((!need.is_trivial() && seen.insert(need.identity())).then_some(need))
            });
        }
        while let Some(need) = open.pop() {
            let needs = need.requirements;
            let capability = declared.capability_for(needs).or(needs.capabilities().next());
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
        capabilities.sort_by_key(Enumerated::value);
        Needs { version, capabilities, extensions: extensions.into_iter().collect() }
    }
}
