//! Writes the grammar as static tables, by calls to the constructors in `generated_v1::tables`. The
//! hash tables that find a row by number or by name are laid out here, so none is built at run time.

use isaforge_core::names::NameIndex;
use isaforge_core::number_index::NumberIndex;
use proc_macro2::TokenStream;
use quote::quote;

use super::{Unit, hex};
use crate::emit::{doc, ident, number, prose};
use crate::words::manifest::{FloatEncoding, LiteralNeed};
use crate::words::model::{
    Category, Core, Extended, FriendlyName, Kind, KindHead, Pattern, Quantifier, Row, Version,
};

pub(super) fn set(unit: Unit<'_>) -> TokenStream {
    let Unit { set, extended, root, .. } = unit;
    let instructions = set.instructions.iter().map(|row| instruction(unit, row));
    let index = index(&set.instructions);
    let kind_names = set.kinds.iter().map(|kind| ident(&kind.head.table_name));
    let kinds = set.kinds.iter().map(|source| kind(unit, source));
    let (name, revision) = (extended.map_or("SPIR-V", |set| &set.import), number(set.revision));
    let prefix =
        extended.and_then(|set| set.prefix.as_ref()).map(|prefix| quote!(.with_prefix(#prefix)));
    let numbered = extended.filter(|set| set.numbered).map(|_| quote!(.numbered()));
    let debug = extended.filter(|set| set.debug).map(|_| quote!(.for_debugging()));
    let summary = doc(&format!("The tables of {}.", prose(name)));
    let count = number(set.instructions.len());
    quote! {
        use #root::generated_v1::tables::*;

        #summary
        pub static SET: InstructionSet =
            InstructionSet::new(#name, #revision, &INSTRUCTIONS, &[#(&#kind_names),*], #index) #prefix #numbered #debug;

        static INSTRUCTIONS: [Descriptor; #count] = [#(#instructions),*];

        #(#kinds)*
    }
}

/// What belongs to no set.
pub(super) fn facts(core: &Core, sets: &[Extended]) -> TokenStream {
    let modules = sets.iter().map(|set| ident(&set.module));
    let latest = version(core.version);
    let upstream = &core.upstream;
    let release = &upstream.release;
    let source = doc(&prose(&format!(
        "The release of {} ({}) that the tables come from.",
        upstream.source, upstream.licence
    )));
    let generators = upstream.generators.iter().map(|(id, name)| {
        let id = number(*id);
        quote!((#id, #name))
    });
    let environments = core.environments.iter().map(|(name, implied)| {
        let implied = version(*implied);
        quote!((#name, #implied))
    });
    let extensions = core.extension_versions.iter().map(|(name, first)| {
        let since = since(*first);
        quote!((#name, #since))
    });
    let encodings = core.float_encodings.iter().map(|&(value, FloatEncoding { exponent, fraction, finite })| {
        let (value, exponent, fraction) = (number(value), number(exponent), number(fraction));
        quote!((#value, FloatFormat { exponent: #exponent, fraction: #fraction, finite: #finite }))
    });
    quote! {
        use crate::generated_v1::tables::*;

        #source
        pub const RELEASE: &str = #release;
        pub(crate) const LATEST: Version = #latest;
        pub(crate) static SETS: &[&InstructionSet] = &[#(&#modules::SET),*];
        pub(crate) static GENERATORS: &[(u16, &str)] = &[#(#generators),*];
        pub(crate) static ENVIRONMENTS: &[(&str, Version)] = &[#(#environments),*];
        pub(crate) static EXTENSION_NEEDS: &[(&str, Requirements)] = &[#(#extensions),*];
        pub(crate) static FLOAT_ENCODINGS: &[(u32, FloatFormat)] = &[#(#encodings),*];
    }
}

/// The requirements of what the core has from a version on.
fn since(Version { major, minor }: Version) -> TokenStream {
    let (major, minor) = (number(major), number(minor));
    quote!(since(#major, #minor))
}

fn version(Version { major, minor }: Version) -> TokenStream {
    let (major, minor) = (number(major), number(minor));
    quote!(Version::new(#major, #minor))
}

/// Finds `rows` by number, and by name or alias.
fn index(rows: &[Row]) -> TokenStream {
    let aliases = rows
        .iter()
        .enumerate()
        .flat_map(|(at, row)| row.aliases.iter().map(move |alias| (&alias.name, at)));
    let names: Vec<_> =
        rows.iter().map(|row| &row.name).chain(aliases.clone().map(|(alias, _)| alias)).collect();
    let values: Vec<_> = rows.iter().map(|row| row.value).collect();
    let by_name = NameIndex::lay_out(&names).into_iter().map(number);
    let by_number = NumberIndex::lay_out(&values).into_iter().map(number);
    let aliases = aliases.map(|(alias, at)| {
        let at = number(at);
        quote!((#alias, #at))
    });
    quote!(Index::new(&[#(#by_number),*], &[#(#by_name),*], &[#(#aliases),*]))
}

fn reference(unit: Unit<'_>, kind: &KindHead) -> TokenStream {
    let name = ident(&kind.table_name);
    if kind.in_core && unit.extended.is_some() { quote!(&kinds::#name) } else { quote!(&#name) }
}

fn kind(unit: Unit<'_>, kind: &Kind) -> TokenStream {
    let KindHead { name, table_name, category, bases, .. } = &*kind.head;
    let (table, category_name) = (ident(table_name), ident(&format!("{category:?}")));
    let details = match category {
        Category::Value | Category::Mask => {
            let enumerants = kind.enumerants.iter().map(|row| {
                let value =
                    if *category == Category::Mask { hex(row.value) } else { number(row.value) };
                let (name, parameters, needs) = (&row.name, operands(unit, row), requirements(row));
                let declarable = row.declarable.then(|| quote!(.declarable()));
                quote!(enumerant(#name, #value, #parameters, #needs) #declarable)
            });
            let index = index(&kind.enumerants);
            quote!(.with_enumerants(&[#(#enumerants),*], #index))
        }
        Category::Composite => {
            let bases = bases.iter().map(|base| reference(unit, base));
            quote!(.with_bases(&[#(one("", #bases)),*]))
        }
        _ => quote!(),
    };
    let visibility =
        if unit.extended.is_some() { quote!(pub(crate)) } else { quote!(#[doc(hidden)] pub) };
    quote!(#visibility static #table: KindInfo = KindInfo::new(#name, Category::#category_name) #details;)
}

fn operands(unit: Unit<'_>, row: &Row) -> TokenStream {
    let operands = row.operands.iter().map(|operand| {
        let (name, kind) = (&operand.name, reference(unit, &operand.kind));
        match (operand.kind.category, operand.quantifier) {
            (Category::ResultType, _) => quote!(RESULT_TYPE),
            (Category::Result, _) => quote!(RESULT),
            (_, Quantifier::One) if operand.kind.name == "IdRef" && operand.kind.in_core => {
                quote!(id(#name))
            }
            (_, Quantifier::One) => quote!(one(#name, #kind)),
            (_, Quantifier::Optional) => quote!(optional(#name, #kind)),
            (_, Quantifier::Repeated) => quote!(repeated(#name, #kind)),
        }
    });
    quote!(&[#(#operands),*])
}

fn requirements(row: &Row) -> TokenStream {
    let Row { capabilities, extensions, .. } = row;
    let start = match row.version {
        Some(Version::FIRST) => quote!(ALWAYS),
        Some(first) => since(first),
        None => quote!(RESERVED),
    };
    let last = row.last_version.map(version).map(|last| quote!(.until(#last)));
    let capabilities =
        (!capabilities.is_empty()).then(|| quote!(.with_capabilities(&[#(#capabilities),*])));
    let extensions =
        (!extensions.is_empty()).then(|| quote!(.with_extensions(&[#(#extensions),*])));
    let waivers = waivers(&row.waivers);
    quote!(#start #last #capabilities #extensions #waivers)
}

fn waivers(extensions: &[String]) -> Option<TokenStream> {
    (!extensions.is_empty()).then(|| quote!(.with_waivers(&[#(#extensions),*])))
}

fn pattern(pattern: &Pattern) -> TokenStream {
    let words = pattern.iter().map(|word| match word.map(number) {
        Some(word) => quote!(Some(#word)),
        None => quote!(None),
    });
    quote!(&[#(#words),*])
}

fn literal_need((words, need): &(Pattern, LiteralNeed)) -> TokenStream {
    let (words, what, waivers) = (pattern(words), &need.what, waivers(&need.waivers));
    let capabilities = need.capabilities.iter().map(|name| name.get_ref());
    quote!(literal_need(#words, #what, ALWAYS.with_capabilities(&[#(#capabilities),*]) #waivers))
}

fn instruction(unit: Unit<'_>, row: &Row) -> TokenStream {
    let Row { name, class, .. } = row;
    let (opcode, operands, needs) = (number(row.value), operands(unit, row), requirements(row));
    let section = row.section.map(|section| ident(&format!("{section:?}"))).into_iter();
    let groups = row.groups.iter().map(|group| ident(&format!("{group:?}")));
    let literal_needs = row.literal_needs.iter().map(literal_need);
    let literal_needs = (!row.literal_needs.is_empty())
        .then(|| quote!(.with_literal_needs(&[#(#literal_needs),*])));
    let flags = (row.flags != 0).then(|| hex(row.flags.into())).into_iter();
    let heading = row.heading.iter();
    let rules = row.friendly_names.iter().map(|rule| {
        let (pattern, template) = (pattern(&rule.pattern), &rule.template);
        quote!((#pattern, #template))
    });
    let shared = number(shared_pattern(&row.friendly_names));
    let rules = (!row.friendly_names.is_empty())
        .then(|| quote!(.with_friendly_names(#shared, &[#(#rules),*])));
    quote! {
        instruction(#name, #opcode, #class, #operands, #needs)
            #(.in_section(Section::#section))* #(.with_flags(#flags))* #(.in_group(Group::#groups))* #(.under_heading(#heading))* #rules #literal_needs
    }
}

/// How many words all of `rules` start with.
fn shared_pattern(rules: &[FriendlyName]) -> usize {
    let shared = |rule: &FriendlyName| {
        rule.pattern.iter().zip(&rules[0].pattern).take_while(|(own, first)| own == first).count()
    };
    rules.iter().map(shared).min().unwrap_or(0).min(u8::MAX.into())
}
