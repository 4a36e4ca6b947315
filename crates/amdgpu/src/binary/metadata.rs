//! The metadata of an object, which tells the runtime how to launch each kernel. It is MessagePack
//! in a note.

use rmpv::Value;

use super::note::{self, Note};
use super::object::CodeObject;

/// How deep metadata may nest.
pub(super) const MAX_DEPTH: usize = 64;

pub(crate) const KERNELS: &str = "amdhsa.kernels";

pub(crate) fn decode(mut bytes: &[u8]) -> Option<Value> {
    // The decoder counts two steps for each level.
    rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH).ok()
}

pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("a vector takes every byte");
    bytes
}

/// The items of a list, or none if `value` is something else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn kernels(root: &Value) -> &[Value] {
    items(&root[KERNELS])
}

/// The value of `key`, if `map` is a mapping that has it.
pub(crate) fn get_mut<'v>(map: &'v mut Value, key: &str) -> Option<&'v mut Value> {
    let Value::Map(pairs) = map else { return None };
    let (_, value) = pairs.iter_mut().find(|(name, _)| name.as_str() == Some(key))?;
    Some(value)
}

/// The items of the list at `key`, to change them.
pub(crate) fn items_mut<'v>(map: &'v mut Value, key: &str) -> &'v mut [Value] {
    match get_mut(map, key) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

impl Note<'_> {
    /// Its content, if it is a note of metadata that can be read.
    pub(crate) fn metadata(&self) -> Option<Value> {
        if self.is(note::METADATA) { decode(self.content) } else { None }
    }
}

impl CodeObject<'_> {
    /// The root of each note of metadata. `ld.lld` keeps one from each object that it links.
    pub(crate) fn metadata(&self) -> impl Iterator<Item = Value> {
        self.notes(note::METADATA).filter_map(decode)
    }
}
