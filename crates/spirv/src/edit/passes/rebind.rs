//! Moving resources to other descriptor sets and binding numbers.

use std::fmt;
use std::str::FromStr;

use foldhash::{HashMap, HashSet};
use isaforge_core::Location;
use isaforge_core::text::excerpt;

use super::refuse;
use crate::types::{Decoration, OpDecorate};
use crate::{Binding, Error, ErrorKind, Id, Module};

/// A descriptor set and a binding within it. Its text is `SET:BINDING`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct BindingSlot {
    /// The descriptor set. A variable that has none counts as being in set 0.
    pub set: u32,
    /// The number within the set.
    pub binding: u32,
}

impl BindingSlot {
    /// Creates the slot `set:binding`.
    pub fn new(set: u32, binding: u32) -> Self {
        Self { set, binding }
    }

    fn of(binding: &Binding) -> Self {
        Self::new(binding.set.unwrap_or(0), binding.binding)
    }
}

impl fmt::Display for BindingSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.set, self.binding)
    }
}

impl FromStr for BindingSlot {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = |(set, binding): (&str, &str)| {
            Some(Self::new(set.parse().ok()?, binding.parse().ok()?))
        };
        text.split_once(':').and_then(parse).ok_or_else(|| {
            let message = format!("expected SET:BINDING, such as `0:2`, found `{}`", excerpt(text));
            ErrorKind::Syntax.at(Location::Whole, message)
        })
    }
}

impl Module {
    /// Moves the variables at the first slot of each pair to the second. All move at once, so two
    /// slots can be swapped.
    ///
    /// # Errors
    /// If nothing is bound at a first slot, if one is named twice, if variables of different slots
    /// would end up in one, or if a variable has its set or binding from a decoration group.
    pub fn rebind(&mut self, moves: &[(BindingSlot, BindingSlot)]) -> Result<(), Error> {
        let bindings = self.bindings();
        let taken: HashSet<_> = bindings.iter().map(BindingSlot::of).collect();
        let mut targets = HashMap::default();
        for &(from, to) in moves {
            if !taken.contains(&from) {
                return refuse(format!("the module has no binding {from}"));
            } else if targets.insert(from, to).is_some_and(|other| other != to) {
                return refuse(format!("the binding {from} is moved twice"));
            }
        }
        let mut sources = HashMap::default();
        let mut moved = HashMap::<Id, BindingSlot>::default();
        for binding in &bindings {
            let from = BindingSlot::of(binding);
            let to = targets.get(&from).copied().unwrap_or(from);
            if let Some(other) = sources.insert(to, from).filter(|&other| other != from) {
                return refuse(format!("the bindings {other} and {from} would both be at {to}"));
            }
            moved.extend((to != from).then_some((binding.variable, to)));
        }

        let mut editor = self.editor();
        for instruction in self.globals() {
            let Some(OpDecorate { target, decoration, .. }) = instruction.to() else { continue };
            let changed = match (decoration, moved.get(&target)) {
                (Decoration::DescriptorSet(_), Some(to)) => Decoration::DescriptorSet(to.set),
                (Decoration::Binding(_), Some(to)) => Decoration::Binding(to.binding),
                _ => continue,
            };
            editor.replace(instruction, OpDecorate::new(target, changed));
        }
        for binding in bindings.iter().filter(|binding| binding.set.is_none()) {
            if let Some(to) = moved.get(&binding.variable).filter(|to| to.set != 0) {
                editor.add(OpDecorate::new(binding.variable, Decoration::DescriptorSet(to.set)));
            }
        }
        let edited = editor.apply()?;
        // What a group decorates has not moved, and changing the group would move others too.
        for binding in edited.bindings() {
            if moved.get(&binding.variable).is_some_and(|&to| to != BindingSlot::of(&binding)) {
                return refuse(format!(
                    "{} has its set or binding from a decoration group",
                    binding.variable
                ));
            }
        }
        *self = edited;
        Ok(())
    }
}
