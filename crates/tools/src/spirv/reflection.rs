//! The part of `info` that a host program needs: stages, bindings, push constants and structs.

use std::cell::Cell;

use isaforge_core::sort;
use isaforge_spirv::analysis::{
    Literal, Member, PushConstants, Reflection, Resource, SpecializationConstant, Stage,
    StageVariable, StructLayout,
};
use isaforge_spirv::types::ExecutionMode;
use isaforge_spirv::unparser::Encode;
use isaforge_spirv::{Id, Module, grammar};
use serde_json::{Value, json};

use super::info::name_of;

/// The most bytes that the description may take. A module can make it repeat one long name, or one
/// large block, for each of many variables.
const MAX_SIZE: usize = 256 << 20;

/// About what a JSON object of a dozen keys takes in memory.
const OBJECT_SIZE: usize = 1500;

/// The keys of the description with their values. None if it is too large.
pub(super) fn describe(
    module: &Module,
    reflection: &Reflection,
) -> Option<Vec<(&'static str, Value)>> {
    let writer = Writer { module, reflection, size: Cell::new(0) };
    let fields = vec![
        ("entry_points", writer.list(&reflection.stages, Writer::stage)),
        ("bindings", writer.list(&reflection.resources, Writer::resource)),
        ("push_constants", writer.list(&reflection.push_constants, Writer::push_constants)),
        (
            "specialization_constants",
            writer.list(&reflection.specialization_constants, Writer::constant),
        ),
        (
            "structs",
            writer.list(&writer.inner_structs(), |writer, layout| writer.structure(layout)),
        ),
    ];
    (writer.size.get() <= MAX_SIZE).then_some(fields)
}

struct Writer<'a> {
    module: &'a Module,
    reflection: &'a Reflection,
    size: Cell<usize>,
}

impl<'a> Writer<'a> {
    /// Counts `size` more bytes, and tells whether there is room for them.
    fn has_room(&self, size: usize) -> bool {
        self.size.set(self.size.get().saturating_add(size));
        self.size.get() <= MAX_SIZE
    }

    fn list<T>(&self, items: &[T], describe: impl Fn(&Self, &T) -> Value) -> Value {
        items
            .iter()
            .take_while(|_| self.has_room(OBJECT_SIZE))
            .map(|item| describe(self, item))
            .collect()
    }

    fn text(&self, text: Option<&str>) -> Value {
        text.filter(|text| self.has_room(text.len())).into()
    }

    fn type_name(&self, id: Id) -> Value {
        self.text(Some(&self.module.type_name(id)))
    }

    fn stage(&self, stage: &Stage) -> Value {
        let entry = &stage.entry_point;
        let variable = |writer: &Self, id: &Id| json!({ "id": id.0, "name": writer.text(writer.module.name(*id)) });
        let has_parameters = |mode: &&ExecutionMode| mode.to_words().len() > 1;
        let with_parameters: Vec<_> = entry.modes.iter().filter(has_parameters).collect();
        json!({
            "name": entry.name,
            "stage": name_of(&entry.execution_model),
            "workgroup_size": entry.workgroup_size,
            "workgroup_spec_ids": stage.workgroup_spec_ids,
            "modes": Value::from_iter(entry.modes.iter().map(name_of)),
            "mode_parameters": self.list(&with_parameters, |writer, mode| writer.mode(mode)),
            "interface": self.list(&entry.interface, variable),
            "inputs": self.list(&stage.inputs, Self::stage_variable),
            "outputs": self.list(&stage.outputs, Self::stage_variable),
        })
    }

    /// A parameter that is an id shows as its constant's value or its type's name.
    fn mode(&self, mode: &ExecutionMode) -> Value {
        use isaforge_spirv::types::Enumerated;
        let infos =
            ExecutionMode::KIND.enumerant(mode.value()).map_or(&[][..], |info| info.parameters());
        let parameter =
            |(index, &word): (usize, &u32)| match infos.get(index).map(|info| info.kind()) {
                Some(kind) if kind.category() == grammar::Category::Id => {
                    match self.module.constant(Id(word)) {
                        Some(constant) => literal(constant.value().to_literal()),
                        None => self.type_name(Id(word)),
                    }
                }
                Some(kind) if !kind.enumerants().is_empty() => kind.spell(word).into(),
                _ => word.into(),
            };
        let words = mode.to_words();
        self.has_room(words.len() * size_of::<Value>());
        let parameters = Value::from_iter(words[1..].iter().enumerate().map(parameter));
        json!({ "mode": name_of(mode), "parameters": parameters })
    }

    fn stage_variable(&self, variable: &StageVariable) -> Value {
        json!({
            "location": variable.location,
            "component": variable.component,
            "index": variable.index,
            "name": variable.name,
            "type": self.type_name(variable.type_id),
            "built_in": variable.built_in.as_ref().map(name_of),
            "members": self.members(variable.element_type),
        })
    }

    fn resource(&self, resource: &Resource) -> Value {
        let access = match (resource.access.may_read, resource.access.may_write) {
            (true, true) => "read_write",
            (true, false) => "read_only",
            (false, true) => "write_only",
            (false, false) => "none",
        };
        json!({
            "set": resource.binding.set,
            "binding": resource.binding.binding,
            "storage_class": name_of(&resource.binding.storage_class),
            "id": resource.binding.variable.0,
            "name": resource.name,
            "descriptor_type": resource.descriptor_type.map(|found| found.name()),
            "count": resource.count.value,
            "count_spec_ids": resource.count.spec_ids,
            "type": self.type_name(resource.element_type),
            "image_format": resource.image_format.as_ref().map(name_of),
            "input_attachment_index": resource.input_attachment_index,
            "access": access,
            "size": self.reflection.layout(resource.element_type).and_then(|layout| layout.size),
            "used_by": self.users(&resource.used_by),
            "members": self.members(resource.element_type),
        })
    }

    fn push_constants(&self, block: &PushConstants) -> Value {
        json!({
            "id": block.variable.0,
            "name": block.name,
            "offset": block.offset,
            "size": block.size,
            "used_by": self.users(&block.used_by),
            "members": self.members(block.type_id),
        })
    }

    fn constant(&self, constant: &SpecializationConstant) -> Value {
        json!({
            "spec_id": constant.spec_id,
            "id": constant.constant.0,
            "name": constant.name,
            "type": self.type_name(constant.type_id),
            "default": literal(constant.default),
        })
    }

    fn users(&self, stages: &[usize]) -> Value {
        let name =
            |&index: &usize| self.text(Some(&self.reflection.stages[index].entry_point.name));
        stages.iter().map(name).collect()
    }

    /// The structs that a member holds or points to. A variable's own block is listed with it.
    fn inner_structs(&self) -> Vec<&'a StructLayout> {
        let members = self.reflection.structs.iter().flat_map(|layout| &layout.members);
        let mut inner: Vec<_> = members.filter_map(|member| self.struct_of(member)).collect();
        sort::by_key(&mut inner, |layout| layout.type_id);
        inner.dedup_by_key(|layout| layout.type_id);
        inner
    }

    fn struct_of(&self, member: &Member) -> Option<&'a StructLayout> {
        self.reflection.layout(member.pointee.unwrap_or(member.element_type))
    }

    fn structure(&self, layout: &StructLayout) -> Value {
        let members = self.members(layout.type_id);
        json!({ "id": layout.type_id.0, "name": layout.name, "size": layout.size, "members": members })
    }

    fn members(&self, type_id: Id) -> Value {
        self.list(
            self.reflection.layout(type_id).map_or(&[], |layout| &layout.members),
            Self::member,
        )
    }

    fn member(&self, member: &Member) -> Value {
        let spec_ids: Vec<_> = member.lengths.iter().flat_map(|length| &length.spec_ids).collect();
        self.has_room(spec_ids.len() * size_of::<Value>());
        json!({
            "name": self.text(member.name.as_deref()),
            "type": self.type_name(member.type_id),
            "offset": member.offset,
            "size": member.size,
            "array_stride": member.array_stride,
            "length_spec_ids": spec_ids,
            "matrix_stride": member.matrix_stride,
            "row_major": member.matrix_stride.map(|_| member.is_row_major),
            "location": member.location,
            "component": member.component,
            "built_in": member.built_in.as_ref().map(name_of),
            "struct": self.struct_of(member).map(|layout| layout.type_id.0),
        })
    }
}

/// JSON has no infinity and no NaN, so those are strings.
fn literal(value: Option<Literal>) -> Value {
    match value {
        None => Value::Null,
        Some(Literal::Bool(value)) => value.into(),
        Some(Literal::Integer(value)) if value < 0 => (value as i64).into(),
        Some(Literal::Integer(value)) => (value as u64).into(),
        Some(Literal::Float(value)) if value.is_finite() => value.into(),
        Some(other) => other.to_string().into(),
    }
}
