//! The quick way through plain forms must agree with the engine, and take no form that it cannot prove.

use isaforge_asm::program::{assemble, disassemble};
use isaforge_core::bits::Processor;
use isaforge_core::bits::cursor::Cursor;
use isaforge_core::bits::engine::{NoHooks, PlainForms, random};
use isaforge_core::text::Discard;

/// Loads a grammar whose one opcode, `do`, has a form for each syntax. The field `f` tells them apart.
fn grammar(settings: &str, syntaxes: &[&str]) -> Processor {
    let form =
        |(index, syntax)| format!("{{ encoding = 'E', fixed.f = {index}, syntax = '{syntax}' }}");
    let forms = Vec::from_iter(syntaxes.iter().enumerate().map(form)).join(", ");
    let text = format!(
        r#"
        format = 1
        kind = "bits"
        isa = {{ {settings} }}
        targets.t = {{}}
        encodings.E = {{ size = 16, fields = {{ op = "15:10", f = "9:8", x = "7:4", y = "3:0" }} }}
        signatures.s.forms = [{forms}]
        opcodes.do = {{ is = "s", op = 0 }}
        [tables]
        r = {{ sp = 15, "r{{0..15}}" = 0 }}
        f = {{ "f{{0..15}}" = 0 }}
        some = {{ "r{{0..3}}" = 0, a_very_long_name_indeed = 4, eleven_long = 5 }}
        twice = {{ r1 = 7, "r{{0..7}}" = 0 }}
        sigil = {{ "%r{{0..7}}" = 0, "${{8..15}}" = 8 }}
        spaced = {{ a = 0, "a, b" = 1 }}
        [kinds]
        r = {{ table = "r" }}
        f = {{ table = "f" }}
        some = {{ table = "some", numbers = true }}
        twice = {{ table = "twice" }}
        sigil = {{ table = "sigil" }}
        spaced = {{ table = "spaced" }}
        pair = {{ table = "r", count = 2 }}
        u = {{}}
        i = {{ signed = true, hex_from = 4 }}
        scaled = {{ signed = true, scale = 4, bias = 2, min = -10 }}
        wrapping = {{ wraps = true, max = 12 }}
        near = {{ signed = true, scale = 2, relative = true }}
        maybe = {{ optional = true }}
        "#
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("isa.toml"), text).unwrap();
    isaforge_codegen::load(&folder).unwrap().architecture.default_processor()
}

/// The settings, the forms, and whether each of those is plain.
const CASES: &[(&str, &[&str], &[bool])] = &[
    ("", &["{x:r}, {y:i}"], &[true]),
    ("", &["{y:scaled}({x:r})"], &[true]),
    ("", &["[{x:sigil}], #{y:wrapping}"], &[true]),
    ("", &["{x:some}, {y:twice}"], &[true]),
    ("any_case = true", &["{x:r}, {y:near}"], &[true]),
    // An earlier form that starts an operand differently is no rival.
    ("", &["{x:r}, {y:r}", "{x:r}, {y:near}", "{x:r}, {y:f}", "{x:r}"], &[true; 4]),
    ("", &["{x:r}", "{x:r}, [{y:r}]", "{x:r}, ({y:u})"], &[true; 3]),
    // One that might take the line is.
    ("", &["{x:u}", "{x:i}"], &[true, false]),
    ("", &["{x:u}", "({x:u})"], &[true, false]),
    ("", &["{x:some}", "{x:i}", "{x:r}"], &[true, false, false]),
    ("", &["{x:r}, {y:maybe}", "{x:r}, {y:f}"], &[false, false]),
    ("optional_commas = true", &["{x:r}, [{y:r}]", "{x:r} [{y:r}]"], &[true, false]),
    ("comments = ['#']", &["[{x:r}]", "[{x:r}] #{y:u}"], &[true, false]),
    // Nor is a form plain whose own text may be misread.
    ("comments = ['%']", &["{x:sigil}"], &[false]),
    ("", &["{x:spaced}, {y:r}"], &[false]),
    ("", &["{x:r} {y:r}"], &[false]),
    ("", &["{x:pair}"], &[false]),
];

fn every_word() -> impl Iterator<Item = [u8; 2]> {
    (0..0x400_u16).map(u16::to_le_bytes)
}

#[test]
fn a_form_is_plain_only_if_no_line_of_it_can_be_misread() {
    for &(settings, syntaxes, expected) in CASES {
        let engine = grammar(settings, syntaxes).engine();
        let plain = PlainForms::new(engine);
        let found = Vec::from_iter(engine.all_forms().map(|form| plain.contains(form)));
        assert_eq!(found, expected, "{syntaxes:?}");
    }
}

#[test]
fn a_plain_instruction_prints_as_in_the_engine_and_parses_back() {
    for &(settings, syntaxes, expected) in CASES {
        let engine = grammar(settings, syntaxes).engine();
        let (plain, mut count) = (PlainForms::new(engine), 0);
        for bytes in every_word() {
            let decoded = engine.decode(0, &bytes, &mut NoHooks, &mut Discard).ok();
            assert!(plain.identify(0, &bytes).is_none_or(|raw| decoded == Some(raw)));
            let (Some(decoded), mut text) = (decoded, String::new()) else { continue };
            let Some(raw) = plain.write(decoded.form, &bytes, &mut NoHooks, &mut text) else {
                assert_eq!(text, "");
                continue;
            };
            assert_eq!(raw, decoded);
            assert_eq!(engine.text(&raw, &mut NoHooks), text);
            let parsed = engine.parse(None, &mut Cursor::new(&text, 0), &mut NoHooks);
            assert_eq!(parsed.ok(), Some(raw), "{text}");
            count += 1;
        }
        assert_eq!(count > 0, expected.contains(&true), "{syntaxes:?}");
    }
}

#[test]
fn a_line_that_is_read_quickly_means_the_same_to_the_parser() {
    const TYPED: &[u8] = b" \t\r,()[]#$%-+0179xrfRs/*;";
    let (mut random, mut count) = (random(7), 0);
    for &(settings, syntaxes, _) in CASES {
        let engine = grammar(settings, syntaxes).engine();
        let plain = PlainForms::new(engine);
        for bytes in every_word().flat_map(|bytes| [bytes; 8]) {
            let mut line = String::new();
            if engine.decode(0, &bytes, &mut NoHooks, &mut line).is_err() {
                continue;
            }
            for _ in 0..random() % 3 {
                let at = random() as usize % (line.len() + 1);
                let end = (at + random() as usize % 2).min(line.len());
                let typed = &TYPED[random() as usize % TYPED.len()..][..random() as usize % 2];
                line.replace_range(at..end, str::from_utf8(typed).unwrap());
            }
            // The end of a text is read in another way than its middle.
            line += ["", "\nthe next line"][random() as usize % 2];
            let (mut quick, mut general) = (Cursor::new(&line, 0), Cursor::new(&line, 0));
            if let Some(raw) = plain.parse(&mut quick, None::<&mut NoHooks>) {
                assert_eq!(
                    engine.parse(None, &mut general, &mut NoHooks).ok(),
                    Some(raw),
                    "{line}"
                );
                count += 1;
            }
            assert_eq!(quick.position(), general.position(), "{line}");
        }
    }
    assert!(count > 5000, "{count}");
}

#[test]
fn every_word_survives_a_listing() {
    let code = Vec::from_iter(every_word().flatten());
    for &(settings, syntaxes, _) in CASES {
        let (processor, mut text) = (grammar(settings, syntaxes), Vec::new());
        disassemble(processor, &code, &mut text).unwrap();
        let assembled = assemble(processor, str::from_utf8(&text).unwrap());
        assert!(assembled.is_ok_and(|assembled| assembled == code), "{syntaxes:?}");
    }
}

#[test]
fn a_macro_hides_a_plain_instruction() {
    let text = "do r1\n.macro do x\n.byte 9\n.endm\ndo r1\n.purgem do\ndo r2\n";
    assert_eq!(assemble(grammar("", &["{x:r}"]), text).unwrap(), [0x10, 0, 9, 0x20, 0]);
}
