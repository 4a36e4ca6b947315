//! Finding the types and constants that are equal.
//!
//! A declaration's *key* is its words with the result's ids, and then its decorations. Operands are
//! declared first, so they have their ids by then. The exception is a forward pointer, whose key
//! spells out all the types that it reaches.

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;

use super::{Unit, is_shareable};
use crate::literal::push_string;
use crate::types::{Decoration, OpTypeForwardPointer};
use crate::unparser::Encode;
use crate::{Error, Header, Id, Instruction, Module};

/// The most words of a forward pointer's key. A pointer that reaches more is not shared.
const MAX_RECURSIVE_KEY: usize = 1 << 14;

pub(super) fn share(units: &mut [Unit<'_>], header: &mut Header) -> Result<(), Error> {
    let mut known = HashMap::<Vec<u32>, Id>::default();
    let mut known_recursive = HashMap::<Vec<u32>, Id>::default();
    for unit in units {
        let module = unit.module;
        let mut forward = HashSet::default();
        for instruction in module.globals() {
            let (id, key, known) =
                match (instruction.to::<OpTypeForwardPointer>(), instruction.result()) {
                    (Some(op), _) if forward.insert(op.pointer_type) => (
                        op.pointer_type,
                        recursive_key(module, op.pointer_type),
                        &mut known_recursive,
                    ),
                    (_, Some(id)) if is_shareable(instruction) => {
                        (id, key(unit, instruction, header)?, &mut known)
                    }
                    _ => continue,
                };
            let Some(key) = key else { continue };
            // A forward pointer keeps the id that it got, since earlier types hold that.
            let has_id = unit.new_ids.get(id.0) != 0;
            match known.get(&key) {
                Some(&equal) if !has_id => unit.merge(id, equal),
                Some(_) => {}
                None => _ = known.insert(key, unit.new_id(id, header)?),
            }
        }
    }
    Ok(())
}

fn key(
    unit: &mut Unit<'_>,
    instruction: Instruction<'_>,
    header: &mut Header,
) -> Result<Option<Vec<u32>>, Error> {
    let mut key = instruction.words().to_vec();
    let mut ids = Vec::new();
    instruction.visit_ids(|position, id| ids.push((position, id)));
    for (position, id) in ids {
        let is_result = instruction.result() == Some(id);
        key[position] = if is_result { 0 } else { unit.new_id(id, header)?.0 };
    }
    Ok(push_annotations(instruction, &mut key).then_some(key))
}

/// Appends what else tells `declaration` from an equal one. False if it is never to be shared.
fn push_annotations(declaration: Instruction<'_>, key: &mut Vec<u32>) -> bool {
    let (module, id) = (declaration.module(), declaration.result().unwrap_or_default());
    let members = 0..module.struct_members(id).map_or(0, <[u32]>::len) as u32;
    let of_members = members.clone().flat_map(|member| {
        module.member_decorations(id, member).map(move |decoration| (member + 1, decoration))
    });
    let mut decorations = Vec::new();
    for (owner, decoration) in
        module.decorations(id).map(|decoration| (0, decoration)).chain(of_members)
    {
        // The ids among its parameters are not those of the result.
        if matches!(decoration, Decoration::ArrayStrideIdEXT(_) | Decoration::OffsetIdEXT(_)) {
            return false;
        }
        let words = decoration.to_words();
        decorations.push([&[owner, words.len() as u32], &words[..]].concat());
    }
    sort::ascending(&mut decorations);
    key.push(decorations.len() as u32);
    key.extend(decorations.into_iter().flatten());

    // A host finds the members of a block by their names, so those must survive.
    if [Decoration::Block, Decoration::BufferBlock]
        .into_iter()
        .any(|block| module.decoration(id, block).is_some())
    {
        for name in members.map(|member| module.member_name(id, member)).chain([module.name(id)]) {
            push_string(key, name.unwrap_or_default().as_bytes());
        }
    }
    true
}

/// The declarations that `pointer` reaches, with their ids numbered in the order in which they are met.
fn recursive_key(module: &Module, pointer: Id) -> Option<Vec<u32>> {
    let (mut order, mut numbers) = (vec![pointer], HashMap::from_iter([(pointer, 0)]));
    let (mut key, mut next) = (Vec::new(), 0);
    while let Some(&id) = order.get(next) {
        let declaration = module.definition(id).filter(|&found| is_shareable(found))?;
        let start = key.len();
        key.extend_from_slice(
            declaration.words().get(..MAX_RECURSIVE_KEY).unwrap_or(declaration.words()),
        );
        if key.len() >= MAX_RECURSIVE_KEY {
            return None;
        }
        declaration.visit_ids(|position, id| {
            key[start + position] = *numbers.entry(id).or_insert_with(|| {
                order.push(id);
                order.len() as u32 - 1
            });
        });
        if !push_annotations(declaration, &mut key) {
            return None;
        }
        next += 1;
    }
    Some(key)
}
