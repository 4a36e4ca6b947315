//! What instructions read, write and do, against the table in `effects.txt`.

use isaforge_ptx::{Access, Descriptor, Flags, Modifier, Statement, sample};

fn describe(access: Access<'_>) -> String {
    let space = access.space.map_or("generic", Modifier::as_str);
    let size = access.size.map_or("?".to_owned(), |size| size.to_string());
    format!("{} {space} {size}", access.role.name())
}

#[test]
fn each_instruction_of_the_table_has_its_effects() {
    let rows =
        Vec::from_iter(include_str!("effects.txt").lines().filter(|row| !row.starts_with('#')));
    assert!(rows.len() > 20);
    for row in rows {
        let (text, expected) = row.split_once(" | ").unwrap();
        let statement: Statement = text.parse().unwrap();
        let guarded = statement.as_instruction().unwrap();
        let found = [
            Vec::from_iter(guarded.reads()).join(" "),
            Vec::from_iter(guarded.writes()).join(" "),
            Vec::from_iter(guarded.flags().names()).join(" "),
            Vec::from_iter(guarded.instruction.accesses().map(describe)).join(", "),
        ];
        assert_eq!(Vec::from_iter(expected.split('|').map(str::trim)), found, "{text}");
    }
}

/// A pass may delete an instruction that has no flag and whose results are dead.
#[test]
fn what_writes_nothing_or_waits_for_its_warp_has_a_flag() {
    for text in Descriptor::all().flat_map(sample::covering) {
        let statement: Statement = text.parse().unwrap();
        let instruction = &statement.as_instruction().unwrap().instruction;
        let spelling = text.split([' ', ';']).next().unwrap();
        let has_word = |wanted: &[&str]| spelling.split('.').any(|word| wanted.contains(&word));
        let flags = instruction.flags();
        if instruction.writes().next().is_none() || has_word(&["sync", "acquire", "volatile"]) {
            assert_ne!(flags | Flags::MAY_LOAD, Flags::MAY_LOAD, "{text}");
        }
    }
}
