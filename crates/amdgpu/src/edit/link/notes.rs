//! Merges the metadata of the inputs into one note. `ld.lld` keeps one note for each input, but
//! older runtimes read only the first.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;
use rmpv::Value;

use super::inputs::{Input, error};
use super::sections::Sections;
use super::symbols::Symbols;
use crate::binary::{Spot, metadata, note};
use crate::{Error, ErrorKind};

const PRINTF: &str = "amdhsa.printf";

/// What the inputs put into one section of notes.
#[derive(Default)]
struct Collected {
    /// The root of each note of metadata.
    roots: Vec<Value>,
    /// The other notes, each only once: every input may have the same, such as the target's name.
    others: Vec<u8>,
    seen: HashSet<Vec<u8>>,
}

/// Writes each section of notes anew, if several inputs have metadata in it.
pub(super) fn merge(
    inputs: &[Input<'_>],
    sections: &mut Sections<'_>,
    symbols: &Symbols<'_>,
) -> Result<(), Error> {
    if inputs.len() < 2 {
        return Ok(());
    }
    let mut by_section: BTreeMap<usize, Collected> = BTreeMap::new();
    for (input, Input { object, .. }) in inputs.iter().enumerate() {
        for (index, section) in object.sections.iter().enumerate() {
            let Some(start) = sections.place(input, Spot { section: index, offset: 0 }) else {
                continue;
            };
            for found in section.notes() {
                let collected = by_section.entry(start.section).or_default();
                if let Some(mut root) = found.metadata().filter(Value::is_map) {
                    drop_overridden_kernels(&mut root, input, symbols);
                    collected.roots.push(root);
                } else if collected.seen.insert(found.encode()) {
                    collected.others.extend(found.encode());
                }
            }
        }
    }
    for (section, Collected { roots, mut others, .. }) in by_section {
        if roots.len() > 1 {
            let mut root = merge_roots(roots);
            drop_repeated_kernels(&mut root);
            check_formats(&root)?;
            others.extend(note::encode(note::METADATA, &metadata::encode(&root)));
            sections.all[section].data = others.into();
        }
    }
    Ok(())
}

/// A weak kernel, or one in a comdat group, may lose to another input's. The runtime would launch
/// the winner with the wrong arguments if the loser's metadata were kept.
fn drop_overridden_kernels(root: &mut Value, input: usize, symbols: &Symbols<'_>) {
    if let Some(Value::Array(kernels)) = metadata::get_mut(root, metadata::KERNELS) {
        kernels.retain(|kernel| {
            let definer = kernel[".symbol"].as_str().and_then(|name| symbols.definer_of(name));
            definer.is_none_or(|definer| definer == input)
        });
    }
}

/// Joins the lists of kernels and of formats, and sorts the keys as LLVM does.
fn merge_roots(roots: Vec<Value>) -> Value {
    let mut merged: Vec<(Value, Value)> = Vec::new();
    let mut indices: HashMap<Vec<u8>, usize> = HashMap::default();
    let mappings = roots.into_iter().filter_map(|root| Vec::<(Value, Value)>::try_from(root).ok());
    for (key, value) in mappings.flatten() {
        let index = *indices.entry(metadata::encode(&key)).or_insert(merged.len());
        let is_list = matches!(key.as_str(), Some(metadata::KERNELS | PRINTF));
        match (merged.get_mut(index), value) {
            (None, value) => merged.push((key, value)),
            (Some((_, Value::Array(all))), Value::Array(more)) if is_list => all.extend(more),
            // Of any other key, such as the version, the first input's value counts.
            _ => {}
        }
    }
    sort::by(&mut merged, |(left, _), (right, _)| left.as_str().cmp(&right.as_str()));
    Value::Map(merged)
}

/// The runtime finds a kernel by its symbol, so of local kernels with one name the first counts.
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
