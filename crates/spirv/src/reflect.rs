//! What a host program needs to know of a module.

use foldhash::HashMap;

use crate::types::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, OpConstant, OpConstantComposite,
    OpDecorate, OpEntryPoint, OpExecutionMode, OpExecutionModeId, OpGroupDecorate, OpName,
    OpSpecConstant, OpSpecConstantComposite, OpUntypedVariableKHR, OpVariable, StorageClass,
};
use crate::{Id, Module};

/// A function that a pipeline or a host can start.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name by which the host asks for it.
    pub name: String,
    /// Its stage.
    pub execution_model: ExecutionModel,
    /// See [`Module::function`].
    pub function: Id,
    /// The global variables that it lists.
    pub interface: Vec<Id>,
    /// Its execution modes, in the module's order.
    pub modes: Vec<ExecutionMode>,
    /// With specialization constants at their defaults. None if it has no size, or a computed one.
    pub workgroup_size: Option<[u32; 3]>,
}

/// A variable that the host binds a resource to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Binding {
    /// Its descriptor set; OpenGL has none.
    pub set: Option<u32>,
    /// Its number within the set.
    pub binding: u32,
    /// The variable.
    pub variable: Id,
    /// The variable's storage class.
    pub storage_class: StorageClass,
    /// The variable's debug name.
    pub name: Option<String>,
}

impl Module {
    /// Every entry point, in the module's order.
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let mut modes = HashMap::<Id, Vec<ExecutionMode>>::default();
        for instruction in self.instructions() {
            let by_literals = instruction.to().map(|op: OpExecutionMode| (op.entry_point, op.mode));
            let by_ids = || instruction.to().map(|op: OpExecutionModeId| (op.entry_point, op.mode));
            if let Some((function, mode)) = by_literals.or_else(by_ids) {
                modes.entry(function).or_default().push(mode);
            }
        }
        // A constant with this decoration overrides every execution mode.
        let overriding = self
            .all::<OpDecorate>()
            .filter(|op| op.decoration == Decoration::BuiltIn(BuiltIn::WorkgroupSize))
            .find_map(|op| self.constituents(op.target));

        let describe = |op: OpEntryPoint| {
            let modes = modes.get(&op.entry_point).cloned().unwrap_or_default();
            let stated = modes.iter().find_map(|mode| match *mode {
                ExecutionMode::LocalSize(x, y, z) => Some(Some([x, y, z])),
                ExecutionMode::LocalSizeId(x, y, z) => Some(self.sizes(&[x, y, z])),
                _ => None,
            });
            let has_workgroups =
                stated.is_some() || op.execution_model == ExecutionModel::GLCompute;
            let workgroup_size = match &overriding {
                Some(ids) if has_workgroups => self.sizes(ids),
                _ => stated.flatten(),
            };
            let OpEntryPoint { name, execution_model, entry_point: function, interface } = op;
            EntryPoint { name, execution_model, function, interface, modes, workgroup_size }
        };
        self.all().map(describe).collect()
    }

    fn constituents(&self, id: Id) -> Option<Vec<Id>> {
        let definition = self.definition(id)?;
        let fixed = definition.to().map(|op: OpConstantComposite| op.constituents);
        fixed.or_else(|| definition.to().map(|op: OpSpecConstantComposite| op.constituents))
    }

    fn sizes(&self, ids: &[Id]) -> Option<[u32; 3]> {
        let size = |&id: &Id| {
            let definition = self.definition(id)?;
            let fixed = definition.to().map(|op: OpConstant| op.value);
            fixed
                .or_else(|| definition.to().map(|op: OpSpecConstant| op.value))?
                .bits()?
                .try_into()
                .ok()
        };
        ids.iter().map(size).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Every variable with a `Binding` decoration, its own or its group's, by set and number.
    pub fn bindings(&self) -> Vec<Binding> {
        let (mut sets, mut numbers) = (HashMap::default(), HashMap::default());
        for op in self.all::<OpDecorate>() {
            match op.decoration {
                Decoration::DescriptorSet(set) => sets.insert(op.target, set),
                Decoration::Binding(number) => numbers.insert(op.target, number),
                _ => None,
            };
        }
        for op in self.all::<OpGroupDecorate>() {
            for values in [&mut sets, &mut numbers] {
                if let Some(&value) = values.get(&op.decoration_group) {
                    values.extend(op.targets.iter().map(|&target| (target, value)));
                }
            }
        }
        let names = self
            .all::<OpName>()
            .filter(|op| numbers.contains_key(&op.target) && !op.name.is_empty());
        let mut names: HashMap<_, _> = names.map(|op| (op.target, op.name)).collect();

        let describe = |(variable, binding)| {
            let definition = self.definition(variable)?;
            let typed = definition.to().map(|op: OpVariable| op.storage_class);
            let storage_class = typed
                .or_else(|| definition.to().map(|op: OpUntypedVariableKHR| op.storage_class))?;
            let (set, name) = (sets.get(&variable).copied(), names.remove(&variable));
            Some(Binding { set, binding, variable, storage_class, name })
        };
        let mut bindings: Vec<_> = numbers.into_iter().filter_map(describe).collect();
        bindings.sort_by_key(|binding| (binding.set, binding.binding, binding.variable));
        bindings
    }
}
