//! Merges the metadata of the inputs into one note. `ld.lld` keeps one note for each input, but
//! older runtimes read only the first.

use foldhash::{HashMap, HashSet};
use rmpv::Value;

use super::inputs::error;
use crate::binary::{Section, metadata, note};
use crate::{Error, ErrorKind};

const PRINTF: &str = "amdhsa.printf";

pub(super) fn merge_metadata(section: &mut Section<'_>) -> Result<(), Error> {
    let (mut roots, mut bytes, mut others) = (Vec::new(), Vec::new(), HashSet::default());
    for found in section.notes() {
        match metadata::decode(found.content).filter(|_| found.is(note::METADATA)) {
            Some(Value::Map(pairs)) => roots.push(pairs),
            // Each input may have the same note, such as the name of the target.
            _ if others.insert(found.encode()) => bytes.extend(found.encode()),
            _ => {}
        }
    }
    if roots.len() < 2 {
        return Ok(());
    }
    let mut merged: Vec<(Value, Value)> = Vec::new();
    let mut indices: HashMap<Vec<u8>, usize> = HashMap::default();
    for (key, value) in roots.into_iter().flatten() {
        let index = *indices.entry(metadata::encode(&key)).or_insert(merged.len());
        let is_list = matches!(key.as_str(), Some(metadata::KERNELS | PRINTF));
        match (merged.get_mut(index), value) {
            (None, value) => merged.push((key, value)),
            (Some((_, Value::Array(all))), Value::Array(more)) if is_list => all.extend(more),
            // Of any other key, such as the version, the first input's value counts.
            _ => {}
        }
    }
    merged.sort_by(|(left, _), (right, _)| left.as_str().cmp(&right.as_str()));
    let mut root = Value::Map(merged);
    drop_repeated_kernels(&mut root);
    check_formats(&root)?;
    bytes.extend(note::encode(note::METADATA, &metadata::encode(&root)));
    section.data = bytes.into();
    Ok(())
}

/// A kernel in a comdat group is described by every input that has the group.
fn drop_repeated_kernels(root: &mut Value) {
    if let Some(Value::Array(kernels)) = metadata::get_mut(root, metadata::KERNELS) {
        let mut seen = HashSet::default();
        kernels.retain(|kernel| {
            kernel[".symbol"].as_str().is_none_or(|symbol| seen.insert(symbol.to_owned()))
        });
    }
}

/// A format of `printf` starts with the number by which code names it, which no linker can change.
fn check_formats(root: &Value) -> Result<(), Error> {
    let mut formats = HashMap::default();
    for entry in metadata::items(&root[PRINTF]) {
        let Some((number, format)) = entry.as_str().and_then(|text| text.split_once(':')) else {
            continue;
        };
        // HIP numbers every format 0, and finds it by a hash.
        if number != "0" && *formats.entry(number).or_insert(format) != format {
            let message = format!(
                "two inputs have different formats of `printf` with the number {}",
                number.escape_debug()
            );
            return Err(error(ErrorKind::Symbol, message));
        }
    }
    Ok(())
}
