//! Every instruction and enumerant of the grammar, through its type, its words and its text.

mod samples;

use std::collections::HashMap;

use isaforge_spirv::grammar::{self, KindInfo};
use isaforge_spirv::types::{self, Enumerated, Op};
use isaforge_spirv::{Disassembler, Module, Value, every_type};

/// Reads the last instruction as a `T`, and writes it back over another instruction.
fn rewrite<T: Op>(module: &Module) -> Module {
    let last = module.instructions().next_back().unwrap();
    let typed: T = last.to().unwrap_or_else(|| panic!("{last} does not read as its struct"));
    let mut again = module.clone();
    again.replace(last.index(), types::OpNop::new()).unwrap();
    again.replace(last.index(), typed).unwrap();
    again
}

fn check_kind<T: Enumerated + std::fmt::Display + std::fmt::Debug>() -> &'static KindInfo {
    for enumerant in T::KIND.enumerants() {
        let words = samples::Operands::of_enumerant(enumerant, T::KIND);
        let typed = T::from_words(&words).unwrap();
        assert_eq!((typed.value(), typed.to_words()), (enumerant.value(), words));
        assert!(!format!("{typed:?}").starts_with("Unlisted"), "{typed:?}");
        if enumerant.value().count_ones() < 2 || T::KIND.category() == grammar::Category::Value {
            assert_eq!(typed.to_string(), enumerant.name());
        }
        assert!(std::ptr::eq(T::KIND.named(enumerant.name()).unwrap(), enumerant));
    }
    let unlisted = T::from_words(&[1 << 31]).unwrap();
    assert_eq!(unlisted.to_words(), [1 << 31]);
    T::KIND
}

/// A set's name and an opcode.
type Key = (&'static str, u32);
type Rewrite = fn(&Module) -> Module;

macro_rules! rewriters {
    ([$($($op:ident)::+),*], $kinds:tt) => {
        [$(key_and_rewrite::<types::$($op)::+> as fn() -> (Key, Rewrite)),*]
    };
}

macro_rules! checked_kinds {
    ($ops:tt, [$($($kind:ident)::+),*]) => {
        [$(check_kind::<types::$($kind)::+>()),*]
    };
}

fn key_and_rewrite<T: Op>() -> (Key, Rewrite) {
    ((T::SET.unwrap_or(grammar::core()).name(), T::OPCODE), rewrite::<T>)
}

#[test]
fn every_sample_round_trips_through_its_struct() {
    let rewriters: HashMap<_, _> = every_type!(rewriters).iter().map(|entry| entry()).collect();
    assert_eq!(rewriters.len(), samples::sets().map(|set| set.instructions().len()).sum::<usize>());
    for sample in samples::all() {
        let again = rewriters[&(sample.set.name(), sample.info.opcode())](&sample.module);
        assert_eq!(again.encode(), sample.module.encode(), "{}", sample.module);
    }
}

#[test]
fn every_enumerant_round_trips_through_its_type() {
    let checked = every_type!(checked_kinds);
    let kinds = samples::sets().flat_map(|set| set.kinds());
    assert_eq!(checked.len(), kinds.filter(|kind| !kind.enumerants().is_empty()).count());
}

#[test]
fn every_sample_round_trips_through_text_by_name() {
    for sample in samples::all() {
        let last = sample.module.instructions().next_back().unwrap();
        assert!(last.operands().all(|operand| !matches!(operand.value, Value::Unknown)), "{last}");
        let line = last.to_string();
        let shows = |name| line.split([' ', '|']).any(|word| word == name);
        assert!(shows(sample.info.name()) || sample.set.instructions().len() == 1, "{line}");
        if let Some((_, enumerant)) =
            sample.enumerant.filter(|(_, row)| row.name() != "FlagIsPublic")
        {
            assert!(shows(enumerant.name()), "{line}");
        }
        let text = Disassembler::new().lossless(true).to_text(&sample.module);
        assert_eq!(isaforge_spirv::parse(&text).unwrap(), sample.module, "{text}");
    }
}

#[test]
fn every_alias_names_its_row() {
    for set in samples::sets() {
        assert!(set.aliases().all(|(alias, info)| std::ptr::eq(set.named(alias).unwrap(), info)));
        for kind in set.kinds() {
            assert!(
                kind.aliases().all(|(alias, info)| std::ptr::eq(kind.named(alias).unwrap(), info))
            );
        }
    }
    assert_eq!(grammar::core().named("OpSDotKHR").unwrap().name(), "OpSDot");
    assert_eq!(types::BuiltIn::SubgroupEqMaskKHR, types::BuiltIn::SubgroupEqMask);
}

/// Plain lines have a faster printer of their own, which an option such as `offsets` turns off.
#[test]
fn every_sample_prints_the_same_with_and_without_options() {
    for sample in samples::all() {
        let with_offsets = Disassembler::new().header(false).offsets(true).to_text(&sample.module);
        let plain = Disassembler::new().header(false).to_text(&sample.module);
        let without_comment = |line| str::split(line, " ; ").next().unwrap().trim_end();
        assert!(
            plain.lines().map(without_comment).eq(with_offsets.lines().map(without_comment)),
            "{plain}"
        );
    }
}
