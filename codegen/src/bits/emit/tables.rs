//! `tables.rs`: the tables that both directions read, and the constants that hooks use.

use isaforge_core::bits::tables::{Number, Shape};
use isaforge_core::bits::{Bits, Role};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Emitter, constant, hex, signed};
use crate::bits::encodings::Piece;
use crate::bits::model;
use crate::emit::{doc, ident, number, prose};

impl Emitter<'_, '_> {
    pub(super) fn tables(&self) -> TokenStream {
        let (model, settings) = (self.model, self.targets.source.settings.value);
        let unit = number(model.pools.patterns.iter().map(|it| it.size).min().unwrap_or(1));
        let (comments, negation) = (&settings.comments, &settings.negation);
        let (optional_commas, ignore_case) = (settings.optional_commas, settings.ignore_case);
        let contexts = self.contexts();
        let constants = (!self.stands_alone()).then(|| self.constants());
        let (variants, encodings) = (self.variants(), self.encodings());
        let (names, effects, forms) = (self.name_tables(), self.effects(), self.forms());
        let kinds = model.pools.kinds.iter().map(kind);
        let kind_count = number(model.pools.kinds.len());
        let operands = model.pools.operands.iter().map(operand);
        let kinds = (!model.pools.kinds.is_empty())
            .then(|| quote!(static KINDS: [Kind; #kind_count] = [#(#kinds),*];));
        quote! {
            use isaforge_core::bits::{self, tables::*};

            use super::{parser, unparser};

            #constants

            pub static ISA: Isa = Isa {
                unit: #unit,
                dialect: Dialect {
                    comments: &[#(#comments),*],
                    optional_commas: #optional_commas,
                    ignore_case: #ignore_case,
                    negation: #negation,
                },
                variants: VARIANTS,
                contexts: &[#(#contexts),*],
                encodings: ENCODINGS,
                tables: TABLES,
                operands: OPERANDS,
                patterns: PATTERNS,
                layouts: LAYOUTS,
                forms: FORMS,
                opcodes: unparser::OPCODES,
                effects: EFFECTS,
                suffixes: unparser::SUFFIXES,
                aliases: parser::ALIASES,
                names: parser::NAMES,
                tree: parser::TREE,
            };

            #variants
            #encodings
            #names
            #effects
            #kinds

            /// Name, text before, role, kind, constant bits, pieces only watched, pieces.
            static OPERANDS: &[Operand] = &[#(#operands),*];

            #forms
        }
    }

    /// A module of constants for each sort of name that hand-written code may ask about.
    fn constants(&self) -> TokenStream {
        let source = self.targets.source;
        let module = |name: &str, integer: &str, items: Vec<(&str, &str, u128)>| {
            let (name, integer) = (ident(name), ident(integer));
            let items = items.into_iter().map(|(name, summary, value)| {
                let (about, name, value) = (doc(&prose(summary)), constant(name), hex(value));
                quote!(#about pub const #name: #integer = #value;)
            });
            quote!(pub mod #name { #(#items)* })
        };
        let bits = [
            ("feature", &source.features),
            ("option", &source.options),
            ("traits", &source.traits),
        ];
        let bits = bits.map(|(name, section)| {
            let items = section
                .items
                .iter()
                .zip(0..)
                .map(|((name, it), at)| (*name, it.value.as_str(), 1 << at));
            module(name, if name == "option" { "u128" } else { "u64" }, items.collect())
        });
        let hooks = source
            .hooks
            .items
            .iter()
            .zip(0..)
            .map(|((name, it), at)| (*name, it.value.as_str(), at));
        let parts = source
            .parts
            .items
            .iter()
            .map(|(name, it)| (*name, it.value.summary.as_str(), it.value.at.into()));
        let tables = source.tables.items.keys().zip(0..).map(|(name, at)| (*name, "", at));
        let generations =
            self.targets.generations.iter().zip(0..).map(|(name, at)| (*name, "", at));
        let indices = [
            module("hook", "u8", hooks.collect()),
            module("part", "u32", parts.collect()),
            module("table", "u8", tables.collect()),
            module("generation", "u8", generations.collect()),
        ];
        quote!(#(#bits)* #(#indices)*)
    }

    fn variants(&self) -> TokenStream {
        let variants = self.targets.variants.iter().enumerate().map(|(index, variant)| {
            let (name, aliases, mode) = (&variant.name, &variant.aliases, &variant.mode);
            let class = number(self.model.classes_of(1 << index).trailing_zeros());
            let (generation, features) = (number(variant.generation), hex(variant.features));
            let (keys, values) =
                (variant.values.keys(), variant.values.values().copied().map(signed));
            quote! {
                Variant {
                    name: #name,
                    aliases: &[#(#aliases),*],
                    mode: #mode,
                    generation: #generation,
                    class: #class,
                    features: #features,
                    values: &[#((#keys, #values)),*],
                }
            }
        });
        quote!(const VARIANTS: &[Variant] = &[#(#variants),*];)
    }

    fn encodings(&self) -> TokenStream {
        let encodings = self.model.encodings.iter().map(|encoding| {
            let fields = encoding.fields.iter().map(|model::Field { name, places, .. }| {
                let classes = places.iter().map(|place| self.classes(place.0));
                let places = places.iter().map(|place| pieces(&place.1));
                quote!(Field { name: #name, places: &[#((#classes, #places)),*] })
            });
            let frames = encoding.frames.iter().map(|&(set, (size, bits))| {
                let (classes, size, words) = (self.classes(set), number(size), bits.0.map(hex));
                quote!((#classes, #size, bits::Bits([#(#words),*])))
            });
            let (name, context) = (&encoding.name, number(encoding.context));
            quote! {
                Encoding { name: #name, context: #context, fields: &[#(#fields),*], frames: &[#(#frames),*] }
            }
        });
        quote!(const ENCODINGS: &[Encoding] = &[#(#encodings),*];)
    }

    fn name_tables(&self) -> TokenStream {
        let tables = self.model.tables.iter().map(|table| {
            let entries = table.iter().map(|entry| {
                let (name, value, classes) =
                    (&entry.name, number(entry.value), self.classes(entry.set));
                match entry.numbers.map(|(first, last)| (number(first), number(last))) {
                    Some((first, last)) => quote!(run(#name, #first, #last, #value, #classes)),
                    None => quote!(entry(#name, #value, #classes)),
                }
            });
            quote!(&[#(#entries),*])
        });
        quote!(const TABLES: &[&[Entry]] = &[#(#tables),*];)
    }

    fn effects(&self) -> TokenStream {
        let effects = self.model.pools.effects.iter().map(|effects| {
            let implicit = effects.implicit.iter().map(|(name, used, set)| {
                let (role, classes) = (role(*used), self.classes(*set));
                quote!((#name, #role, #classes))
            });
            let (summary, flags) = (&effects.summary, hex(effects.flags));
            quote! {
                Effects { summary: #summary, flags: bits::Flags::from_bits(#flags), implicit: &[#(#implicit),*] }
            }
        });
        quote!(const EFFECTS: &[Effects] = &[#(#effects),*];)
    }

    fn forms(&self) -> TokenStream {
        let patterns = self.model.pools.patterns.iter().map(|it| {
            let [encoding, size, word] = [it.encoding, it.size.into(), it.code_word].map(number);
            let words = [it.key, it.fixed, it.modifiers, it.value].map(words);
            quote!(pattern(#encoding, #size, #word, [#(&[#(#words),*]),*]))
        });
        let layouts = self.model.pools.layouts.iter().map(|it| {
            let [pattern, suffix, marks, positional] =
                [it.pattern, it.suffix, it.marks.into(), it.positional].map(number);
            let (options, operands) = (hex(it.options), it.operands.iter().copied().map(number));
            quote!(layout(#pattern, #suffix, #marks, #options, #positional, &[#(#operands),*]))
        });
        let forms = self.model.forms.iter().map(|form| {
            let (opcode, layout) = (number(form.opcode), number(form.layout));
            let (code, classes) = (hex(form.code), self.classes(form.set));
            quote!(form(#opcode, #layout, #code, #classes))
        });
        quote! {
            /// Encoding, size, the word with the opcode number; key, fixed and modifier bits, value.
            const PATTERNS: &[Pattern] = &[#(#patterns),*];

            /// Pattern, suffix, marks, options, how many operands stand in order, operands.
            const LAYOUTS: &[Layout] = &[#(#layouts),*];

            /// Opcode, layout, the opcode number in its place, classes of targets.
            const FORMS: &[Form] = &[#(#forms),*];
        }
    }
}

fn words(bits: Bits) -> Vec<Literal> {
    let used = bits.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
    bits.0[..used].iter().copied().map(hex).collect()
}

fn pieces(pieces: &[Piece]) -> TokenStream {
    let pieces = pieces.iter().map(|&(at, width, shift)| {
        let [at, width, shift] = [at, width, shift].map(number);
        quote!(piece(#at, #width, #shift))
    });
    quote!(&[#(#pieces),*])
}

fn role(role: Role) -> TokenStream {
    let name = ident(&format!("{role:?}"));
    quote!(bits::Role::#name)
}

fn operand(operand: &model::Operand) -> TokenStream {
    let model::Operand { name, before, owned, watched, .. } = operand;
    let (role, kind, base) = (role(operand.role), number(operand.kind), hex(operand.base));
    let (count, pieces) = (number(watched.len()), pieces(&[owned.as_slice(), watched].concat()));
    quote!(operand(#name, #before, #role, &KINDS[#kind], #base, #count, #pieces))
}

fn kind(kind: &model::Kind) -> TokenStream {
    let model::Kind { name, keyword, .. } = kind;
    let shape = match kind.shape {
        Shape::Flag => quote!(Flag),
        Shape::Names { numbers } => quote!(Names { numbers: #numbers }),
        Shape::Hook(hook) => {
            let hook = number(hook);
            quote!(Hook(#hook))
        }
        Shape::List { bits, count, partial } => {
            let (bits, count) = (number(bits), number(count));
            quote!(List { bits: #bits, count: #count, partial: #partial })
        }
        Shape::Number(Number {
            width,
            signed: is_signed,
            wraps,
            relative,
            scale,
            bias,
            min,
            max,
            hex_from,
        }) => {
            let (width, scale, hex_from) = (number(width), number(scale), hex(hex_from));
            let [bias, min, max] = [bias.into(), min, max].map(signed);
            quote! {
                Number(Number {
                    width: #width, signed: #is_signed, wraps: #wraps, relative: #relative, scale: #scale,
                    bias: #bias, min: #min, max: #max, hex_from: #hex_from,
                })
            }
        }
    };
    let numbers = [
        ("default", kind.default),
        ("size", kind.size.into()),
        ("table", kind.table.into()),
        ("traits", kind.traits),
    ];
    let numbers = numbers.into_iter().filter(|it| it.1 != 0).map(|(key, value)| {
        let (key, value) = (ident(key), hex(value));
        quote!(#key: #value)
    });
    let switches = [("optional", kind.optional), ("always", kind.always)];
    let switches = switches.into_iter().filter(|it| it.1).map(|(key, _)| ident(key));
    let keyword = (!keyword.is_empty()).then(|| quote!(keyword: #keyword));
    let fields: Vec<_> =
        keyword.into_iter().chain(numbers).chain(switches.map(|it| quote!(#it: true))).collect();
    let rest = (fields.len() < 7).then(|| quote!(..Kind::PLAIN));
    quote!(Kind { name: #name, shape: Shape::#shape, #(#fields,)* #rest })
}
