//! The short answers: a module's entry points, and the sets and numbers of its bindings.

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;

use crate::analysis::ConstantValue;
use crate::types::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, OpDecorate, OpEntryPoint, OpExecutionMode,
    OpExecutionModeId, StorageClass,
};
use crate::unparser::Encode;
use crate::{Id, Instruction, Module};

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
    /// Its execution modes, each once, in the module's order.
    pub modes: Vec<ExecutionMode>,
    /// With specialization constants at their defaults. None if it has no size.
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

/// An entry point, with the constants that its workgroup size comes from.
pub(crate) struct SizedEntryPoint {
    pub(crate) entry_point: EntryPoint,
    pub(crate) size_constants: Vec<Id>,
}

/// Whether invocations of `stage` run in workgroups.
fn has_workgroups(stage: &ExecutionModel) -> bool {
    use ExecutionModel::{GLCompute, Kernel, MeshEXT, MeshNV, TaskEXT, TaskNV};
    matches!(stage, GLCompute | Kernel | TaskNV | MeshNV | TaskEXT | MeshEXT)
}

impl Module {
    /// Every entry point, in the module's order. [`Module::reflect`] adds their inputs and outputs.
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        self.sized_entry_points().map(|sized| sized.entry_point).collect()
    }

    pub(crate) fn sized_entry_points(&self) -> impl Iterator<Item = SizedEntryPoint> {
        let modes = self.execution_modes();
        let overriding = self.workgroup_size_constant();
        self.all().map(move |op: OpEntryPoint| {
            let modes = modes.get(&op.entry_point).cloned().unwrap_or_default();
            let (mut workgroup_size, mut size_constants) = (None, Vec::new());
            for mode in modes.iter().rev() {
                match *mode {
                    ExecutionMode::LocalSize(x, y, z) => workgroup_size = Some([x, y, z]),
                    ExecutionMode::LocalSizeId(x, y, z) => size_constants = vec![x, y, z],
                    _ => {}
                }
            }
            let is_sized = workgroup_size.is_some() || !size_constants.is_empty();
            if let Some(constant) =
                overriding.filter(|_| is_sized || has_workgroups(&op.execution_model))
            {
                size_constants = vec![constant];
            }
            if !size_constants.is_empty() {
                workgroup_size = self.workgroup_size(&size_constants);
            }
            let OpEntryPoint { name, execution_model, entry_point: function, interface } = op;
            let entry_point =
                EntryPoint { name, execution_model, function, interface, modes, workgroup_size };
            SizedEntryPoint { entry_point, size_constants }
        })
    }

    /// The modes of each function.
    fn execution_modes(&self) -> HashMap<Id, Vec<ExecutionMode>> {
        let mut modes = HashMap::<Id, Vec<ExecutionMode>>::default();
        let mut seen = HashSet::default();
        for instruction in self.globals() {
            let by_literals = instruction.to().map(|op: OpExecutionMode| (op.entry_point, op.mode));
            let by_ids = || instruction.to().map(|op: OpExecutionModeId| (op.entry_point, op.mode));
            if let Some((function, mode)) = by_literals.or_else(by_ids)
                && seen.insert(instruction.words())
            {
                modes.entry(function).or_default().push(mode);
            }
        }
        modes
    }

    /// The constant that is the built-in `WorkgroupSize`. It overrides every execution mode.
    pub(crate) fn workgroup_size_constant(&self) -> Option<Id> {
        let wanted = Decoration::BuiltIn(BuiltIn::WorkgroupSize).to_words();
        // Few modules have it, and this search costs less than an index of every decoration.
        self.globals()
            .find(|next| next.is::<OpDecorate>() && next.words().get(2..) == Some(&wanted))?;
        let is_constant = |next: &Instruction<'_>| {
            next.result_type().is_some() && next.variable_class().is_none()
        };
        let mut ids = self.globals().filter(is_constant).filter_map(|next| next.result());
        ids.find(|&id| self.built_in(id) == Some(BuiltIn::WorkgroupSize))
    }

    /// The functions of the entry points that run in workgroups.
    pub(crate) fn workgroup_functions(&self) -> HashSet<Id> {
        let entries = self.globals().filter_map(|next| next.to::<OpEntryPoint>());
        entries
            .filter(|entry| has_workgroups(&entry.execution_model))
            .map(|entry| entry.entry_point)
            .collect()
    }

    /// Whether the `WorkgroupSize` built-in `constant` only repeats what the execution modes say, as
    /// it does in most of glslang's output.
    pub(crate) fn repeats_local_size(&self, constant: Id) -> bool {
        let is_fixed = self.constant(constant).is_some_and(|found| found.spec_ids().is_empty());
        let Some([x, y, z]) = self.workgroup_size(&[constant]).filter(|_| is_fixed) else {
            return false;
        };
        let (modes, same) = (self.execution_modes(), ExecutionMode::LocalSize(x, y, z));
        let functions = self.workgroup_functions();
        !functions.is_empty()
            && functions
                .iter()
                .all(|function| modes.get(function).is_some_and(|modes| modes.contains(&same)))
    }

    /// The value of one vector or of three scalars.
    fn workgroup_size(&self, constants: &[Id]) -> Option<[u32; 3]> {
        let values: Vec<_> = constants
            .iter()
            .map(|&id| Some(self.constant(id)?.value().clone()))
            .collect::<Option<_>>()?;
        let sizes = match &values[..] {
            [ConstantValue::Composite(parts)] => &parts[..],
            scalars => scalars,
        };
        let [x, y, z] = sizes else { return None };
        let size = |value: &ConstantValue| value.to_u64()?.try_into().ok();
        Some([size(x)?, size(y)?, size(z)?])
    }

    /// Every variable with a `Binding` decoration, its own or its group's, by set and number.
    /// [`Module::reflect`] adds their descriptor types, counts and members.
    pub fn bindings(&self) -> Vec<Binding> {
        let describe = |instruction: Instruction<'_>| {
            let (storage_class, variable) = (instruction.variable_class()?, instruction.result()?);
            Some(Binding {
                set: self.decoration_number(variable, Decoration::DescriptorSet),
                binding: self.decoration_number(variable, Decoration::Binding)?,
                variable,
                storage_class,
                name: self.name(variable).map(str::to_owned),
            })
        };
        let mut bindings: Vec<_> = self.instructions().filter_map(describe).collect();
        sort::by_key(&mut bindings, |binding| (binding.set, binding.binding, binding.variable));
        bindings
    }
}
