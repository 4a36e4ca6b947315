//! The model as the engine's tables, in memory. `emit` writes the same tables as Rust.
//!
//! The engine reads only static tables, which keeps its instructions `Copy` and free of lifetimes.
//! So these are leaked.

use isaforge_core::bits::Architecture;
use isaforge_core::bits::v1::{self, Details, Extras, NameIndex, Notation};

use super::encodings::Piece;
use super::model::{self, Model};
use super::schema::ByteOrder;
use super::targets::Targets;
use super::tree;

fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn list<T>(items: impl IntoIterator<Item = T>) -> &'static [T] {
    Vec::from_iter(items).leak()
}

fn text(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn texts(all: impl IntoIterator<Item = impl AsRef<str>>) -> &'static [&'static str] {
    list(all.into_iter().map(|each| text(each.as_ref())))
}

fn pieces<'p>(pieces: impl IntoIterator<Item = &'p Piece>) -> &'static [v1::Piece] {
    list(pieces.into_iter().map(|piece| v1::piece(piece.at, piece.width, piece.shift)))
}

pub(super) fn build(targets: &Targets<'_>, model: &Model) -> Architecture {
    let (settings, pools) = (targets.source.settings.value, &model.pools);
    let tree = tree::build(targets, model);
    let kinds: Vec<_> =
        pools.kinds.iter().map(|own| (keep(kind(own)), keep(notation(&own.notation)))).collect();
    let operand = |own: &model::Operand| {
        let (kind, notation) = kinds[own.kind];
        let (all, watched) =
            (pieces(own.owned.iter().chain(&own.watched)), own.watched.len() as u8);
        v1::operand(text(&own.name), text(&own.before), own.role, kind, own.base, watched, all)
            .with_notation(notation)
    };
    let form = |own: &model::Form| {
        v1::form(own.opcode as u16, own.layout as u16, own.code, model.classes_of(own.set))
    };
    let opcode = |own: &model::Opcode| {
        let forms = own.forms.start as u16..own.forms.end as u16;
        v1::opcode(text(&own.name), own.effects as u16, forms).with_summary(text(&own.summary))
    };
    let isa = v1::Isa {
        unit: model.unit(),
        dialect: v1::Dialect {
            comments: texts(&settings.comments),
            optional_commas: settings.optional_commas,
            ignore_case: settings.ignore_case || settings.any_case,
            negation: text(&settings.negation),
        },
        variants: variants(targets, model),
        contexts: texts(targets.source.contexts()),
        encodings: list(model.encodings.iter().map(|own| encoding(model, own))),
        tables: list(
            model.tables.iter().map(|table| list(table.iter().map(|own| entry(model, own)))),
        ),
        operands: list(pools.operands.iter().map(operand)),
        patterns: list(pools.patterns.iter().map(pattern)),
        layouts: list(pools.layouts.iter().map(|own| layout(model, own))),
        forms: list(model.forms.iter().map(form)),
        opcodes: list(model.opcodes.iter().map(opcode)),
        effects: list(pools.effects.iter().map(|own| effects(model, own))),
        suffixes: texts(&pools.suffixes),
        aliases: list(
            model.aliases.iter().map(|own| {
                v1::Alias(text(&own.name), own.opcode as u16, model.classes_of(own.set))
            }),
        ),
        names: NameIndex::new(NameIndex::lay_out(&model.mnemonics()).leak()),
        tree: v1::Tree {
            roots: tree.roots.leak(),
            nodes: list(
                tree.nodes.iter().map(|node| (v1::piece(node.at, node.width, 0), node.first_step)),
            ),
            steps: tree.steps.leak(),
            leaves: tree.leaves.leak(),
        },
    };
    Architecture::new(keep(isa), keep(extras(targets, model)))
}

fn extras(targets: &Targets<'_>, model: &Model) -> Extras {
    let settings = targets.source.settings.value;
    let length = |own: &model::Length| {
        v1::length(
            model.classes_of(own.set),
            own.context as u8,
            &own.mask.words(),
            &own.value.words(),
            own.size,
        )
    };
    let mut extras = Extras::NONE
        .with_lengths(list(model.lengths.iter().map(length)))
        .with_hazards(
            texts(targets.source.tags.items.keys()),
            list(model.hazards.iter().map(|own| hazard(model, own))),
        )
        .with_word_size(model.word_size)
        .with_macros(text(&model.macros));
    if let Some(unnamed) = model.unnamed_forms() {
        extras = extras.with_templates(unnamed.leak());
    }
    if settings.any_case {
        extras = extras.with_any_case();
    }
    if settings.byte_order == ByteOrder::Big {
        extras = extras.with_big_endian();
    }
    extras
}

fn variants(targets: &Targets<'_>, model: &Model) -> &'static [v1::Variant] {
    list(targets.variants.iter().enumerate().map(|(index, own)| v1::Variant {
        name: text(&own.name),
        aliases: texts(&own.aliases),
        mode: text(&own.mode),
        generation: own.generation as u8,
        class: model.class_of(index),
        features: own.features,
        values: list(own.values.iter().map(|(name, value)| (text(name), *value))),
    }))
}

fn encoding(model: &Model, own: &model::Encoding) -> v1::Encoding {
    let field = |field: &model::Field| v1::Field {
        name: text(&field.name),
        places: list(
            field.places.iter().map(|(set, place)| (model.classes_of(*set), pieces(place))),
        ),
    };
    v1::Encoding {
        name: text(&own.name),
        context: own.context as u8,
        fields: list(own.fields.iter().map(field)),
        frames: list(
            own.frames.iter().map(|(set, frame)| (model.classes_of(*set), frame.size, frame.bits)),
        ),
    }
}

fn entry(model: &Model, own: &model::Entry) -> v1::Entry {
    let (name, classes) = (text(&own.name), model.classes_of(own.set));
    match own.numbers {
        Some((first, last)) => v1::run(name, first, last, own.value, classes),
        None => v1::entry(name, own.value, classes),
    }
}

fn kind(own: &model::Kind) -> v1::Kind {
    let &model::Kind { shape, default, optional, always, size, table, traits, .. } = own;
    v1::Kind {
        name: text(&own.name),
        keyword: text(&own.keyword),
        shape,
        default,
        optional,
        always,
        size,
        table,
        traits,
    }
}

fn notation(own: &model::Notation) -> Notation {
    let part = |part: &model::RangePart| match part {
        model::RangePart::Text(literal) => v1::RangePart::Text(text(literal)),
        model::RangePart::First => v1::RangePart::First,
        model::RangePart::Last => v1::RangePart::Last,
    };
    let notation = Notation::PLAIN
        .with_sign(text(&own.sign))
        .with_distance(own.anchor, own.unit)
        .with_registers(own.registers)
        .with_range(list(own.range.iter().map(part)))
        .with_names(own.names)
        .with_synonym(text(&own.synonym));
    if own.is_ignored { notation.with_ignored() } else { notation }
}

fn pattern(own: &model::Pattern) -> v1::Pattern {
    let words = [own.key, own.fixed, own.modifiers, own.value].map(|bits| bits.words());
    v1::pattern(
        own.encoding as u8,
        own.size,
        own.code_word as u8,
        words.each_ref().map(|words| &words[..]),
    )
    .with_op(pieces(&own.op))
}

fn layout(model: &Model, own: &model::Layout) -> v1::Layout {
    let twin = |twin: &model::Twin| v1::Twin {
        copy: pieces(&twin.copy),
        original: pieces(&twin.original),
    };
    let details = Details::NONE
        .with_rules(list(own.rules.iter().map(|&index| rule(&model.pools.rules[index]))))
        .with_template(elements(&own.template))
        .with_twins(list(own.twins.iter().map(twin)));
    let operands = list(own.operands.iter().map(|&index| index as u16));
    v1::layout(
        own.pattern as u16,
        own.suffix as u8,
        own.marks,
        own.options,
        own.positional as u8,
        operands,
    )
    .with_details(keep(details))
}

fn elements(own: &[model::Element]) -> &'static [v1::Element] {
    list(own.iter().map(|element| match element {
        model::Element::Text(literal) => v1::Element::Text(text(literal)),
        model::Element::Prefix(literal) => v1::Element::Prefix(text(literal)),
        model::Element::Mnemonic => v1::Element::Mnemonic,
        model::Element::Modifiers => v1::Element::Modifiers,
        model::Element::Group(inner) => v1::Element::Group(elements(inner)),
        model::Element::Operand { place, until } => {
            v1::Element::Operand { place: *place as u8, until: text(until) }
        }
    }))
}

fn rule(own: &model::Rule) -> v1::Rule {
    let test = |test: &model::Test| {
        if test.is_equal {
            v1::Test::Equal(pieces(&test.pieces), test.value)
        } else {
            v1::Test::NotEqual(pieces(&test.pieces), test.value)
        }
    };
    v1::rule(list(own.tests.iter().map(test)))
        .with_flags(own.flags)
        .with_options(own.options)
        .with_tags(own.tags)
        .with_implicit(list(own.implicit.iter().map(|(name, role)| (text(name), *role))))
        .with_roles(list(own.roles.iter().map(|&(place, role)| (place as u8, role))))
}

fn effects(model: &Model, own: &model::Effects) -> v1::Effects {
    let implicit = |register: &model::Implicit| {
        (text(&register.name), register.role, model.classes_of(register.set))
    };
    v1::Effects { summary: "", flags: own.flags, implicit: list(own.implicit.iter().map(implicit)) }
}

fn hazard(model: &Model, own: &model::Hazard) -> v1::Hazard {
    let mut hazard = v1::hazard(text(&own.summary), model.classes_of(own.set))
        .with_first(party(&own.first))
        .with_second(party(&own.second))
        .with_through(texts(&own.through))
        .with_counted(own.counted)
        .with_wait(own.wait);
    hazard.same_opcode = own.same_opcode;
    hazard.same_registers = own.same_registers;
    hazard
}

fn party(own: &model::Party) -> v1::Party {
    let mut party =
        v1::party(own.tags).lacking(own.lacks).by(texts(&own.operands)).not_by(texts(&own.others));
    party.reads = own.reads;
    party.writes = own.writes;
    party
}
