//! The inputs and outputs of each entry point.

use isaforge_core::sort;

use super::{EntryPoint, Reflector};
use crate::Id;
use crate::analysis::budget::Exhausted;
use crate::types::{BuiltIn, Decoration, StorageClass};

/// An entry point with its inputs and outputs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Stage {
    /// Its name, execution model, modes and workgroup size.
    pub entry_point: EntryPoint,
    /// The specialization constants that decide its workgroup size.
    pub workgroup_spec_ids: Vec<u32>,
    /// Its inputs by location and component, and then its built-in ones.
    pub inputs: Vec<StageVariable>,
    /// Its outputs, in the same order.
    pub outputs: Vec<StageVariable>,
}

/// An input or an output of a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StageVariable {
    /// The variable.
    pub variable: Id,
    /// The variable's debug name, or else its block's.
    pub name: Option<String>,
    /// The type of what it holds.
    pub type_id: Id,
    /// That type without the arrays around it. If it is a block, such as `gl_PerVertex`,
    /// [`Reflection::layout`](super::Reflection::layout) gives its members' locations and built-ins.
    pub element_type: Id,
    /// Its location, or the lowest of its members'. None for a built-in.
    pub location: Option<u32>,
    /// Its first component within that location.
    pub component: Option<u32>,
    /// The input of the blend equation that a fragment output feeds.
    pub index: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<BuiltIn>,
}

impl Reflector<'_> {
    pub(super) fn stages(&mut self) -> Result<Vec<Stage>, Exhausted> {
        let module = self.module;
        let mut stages = Vec::new();
        for sized in module.sized_entry_points() {
            self.budget.spend(sized.entry_point.modes.len())?;
            let mut workgroup_spec_ids = Vec::new();
            for constant in sized.size_constants.iter().filter_map(|&id| module.constant(id)) {
                self.budget.spend(constant.spec_ids().len())?;
                workgroup_spec_ids.extend(constant.spec_ids());
            }
            sort::ascending(&mut workgroup_spec_ids);
            workgroup_spec_ids.dedup();
            let inputs = self.variables(&sized.entry_point, StorageClass::Input)?;
            let outputs = self.variables(&sized.entry_point, StorageClass::Output)?;
            stages.push(Stage {
                entry_point: sized.entry_point,
                workgroup_spec_ids,
                inputs,
                outputs,
            });
        }
        Ok(stages)
    }

    fn variables(
        &mut self,
        entry: &EntryPoint,
        class: StorageClass,
    ) -> Result<Vec<StageVariable>, Exhausted> {
        let module = self.module;
        let mut variables = Vec::new();
        for &variable in &entry.interface {
            if module.definition(variable).and_then(|found| found.variable_class()) != Some(class) {
                continue;
            }
            let type_id = module.variable_type(variable).unwrap_or_default();
            let element_type = self.peel(type_id)?.element;
            let members =
                self.use_struct(element_type)?.into_iter().flat_map(|layout| &layout.members);
            let of_members = members.filter_map(|member| member.location).min();
            variables.push(StageVariable {
                variable,
                name: self.block_name(variable, element_type)?,
                type_id,
                element_type,
                location: module.decoration_number(variable, Decoration::Location).or(of_members),
                component: module.decoration_number(variable, Decoration::Component),
                index: module.decoration_number(variable, Decoration::Index),
                built_in: module.built_in(variable),
            });
        }
        sort::by_key(&mut variables, |next| {
            (next.location.is_none(), next.location, next.component, next.variable)
        });
        // Before SPIR-V 1.4, an interface may list a variable twice.
        variables.dedup_by_key(|next| next.variable);
        Ok(variables)
    }
}
