//! The language outside instructions, on a machine that has one.

use std::io;

use isaforge_asm::{
    Assembly, Cursor, Dialect, ErrorKind, MAX_NESTING, Machine, Output, Result, StatementError,
};
use isaforge_core::SourceMap;

/// `load VALUE` takes two bytes if the value fits in one, and otherwise three.
struct Loader;

impl Machine for Loader {
    type ErrorKind = ErrorKind;

    fn instruction(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<()> {
        let start = cursor.position();
        cursor.expect("load")?;
        let value = assembly.operand(cursor)?.map_or(0, |value| value.constant);
        let span = cursor.since(start);
        match value {
            0..=0xff => assembly.emit(&[0xa0, value as u8], span),
            0x100..=0xffff => assembly.emit(&[0xa1, value as u8, (value >> 8) as u8], span),
            _ => Err(StatementError::new(ErrorKind::Instruction, span, "too large")),
        }
    }
}

fn run_in(dialect: Dialect<'_>, text: &str) -> Output {
    let read = |name: &str| match name {
        "loads.inc" => Ok(b"; caf\xe9\n.macro twice v\n  load \\v\n  load \\v\n.endm".to_vec()),
        "latin.inc" => Ok(b".ascii \"caf\xe9\"".to_vec()),
        "self.inc" => Ok(b".include \"self.inc\"".to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    Assembly::new(text, dialect).files(read).run(&mut Loader)
}

fn run(text: &str) -> Output {
    run_in(Dialect::new(&[";"]), text)
}

#[track_caller]
fn assert_bytes(cases: &[(&str, &[u8])]) {
    for (text, bytes) in cases {
        for text in [text.to_string(), format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))] {
            let output = run(&text);
            assert_eq!(output.result, Ok(()), "{text}");
            assert_eq!(output.sections[0].bytes, *bytes, "{text}");
        }
    }
}

#[test]
fn macros_take_their_arguments_as_in_llvm() {
    assert_bytes(&[
        (
            ".macro m a, b=5\n.byte \\a, \\b\n.endm\nm 1 2\nm 1 + 2\nm b=7, a=(1 )\nm 4,",
            &[1, 2, 3, 5, 1, 7, 4, 5],
        ),
        (".macro m a:vararg\n.byte \\a\n.exitm\n.byte 9\n.endm\nm 1, 2 ; three", &[1, 2]),
        (".macro outer n\n.macro inner\\n\n.byte \\n\\()0\n.endm\n.endm\nouter 2\ninner2", &[20]),
        (".macro load n\n.byte \\@\n.endm\nload 0\nload 0\n.purgem load\nload 1", &[0, 1, 0xa0, 1]),
        (".macro m c\n.byte \\c\n.endm\nm ','", b","),
        (".include \"loads.inc\"\ntwice 3", &[0xa0, 3, 0xa0, 3]),
    ]);
}

#[test]
fn altmacro_evaluates_arguments_and_needs_no_backslash() {
    assert_bytes(&[
        (".macro m a\n.ascii \"\\a\"\n.endm\nx = 6\n.altmacro\nm %x*4\n.noaltmacro\nm %x", b"24%x"),
        (".altmacro\n.macro m a, b\n.ascii \"a b& a&x &a ab\"\n.endm\nm 4, 6", b"4 6 4x &4 ab"),
        (".altmacro\n.macro m s\n.ascii \"s\"\n.endm\nm <a!>b, c>", b"a>b, c"),
        (".altmacro\n.irp r, %1+2, 5\n.byte r\n.endr", &[3, 5]),
    ]);
}

#[test]
fn repetitions_and_conditions_nest() {
    assert_bytes(&[
        (".rept 2\n.irp x, 5, 6\n.byte \\x\n.endr\n.endr", &[5, 6, 5, 6]),
        (".rept 2\n.byte \\+\n.endr\n.irpc c, \"78\"\n.byte \\c\n.endr", &[0, 1, 7, 8]),
        (
            ".if 0\n.if 1\n.byte 1\n.else\n.byte 2\n.endif\n.elseif 1\n.byte 3\n.else\n.byte 4\n.endif",
            &[3],
        ),
        (".ifdef x\n.err\n.endif\nx = 1\n.ifndef x\n.err\n.else\n.byte x\n.endif", &[1]),
        (".set alias, later\n.ifdef alias\n.err\n.endif\nlater: .byte 1", &[1]),
        (".ifge 0\n.byte 1\n.endif\n.ifgt 0\n.err\n.endif\n.ifnc a, b\n.byte 2\n.endif", &[1, 2]),
        (".if 0\n/*\n.endif\n*/\n# it's\n.endif\n.byte 1", &[1]),
    ]);
}

#[test]
fn a_block_comment_is_a_blank_even_over_several_lines() {
    assert_bytes(&[
        (
            "load /* a\nb */ 7\n.byte 1, /*\n*/ 2 /*\n*/ /*\n*/ , 3 /*\n*/\n/*\n*/ .byte 4",
            &[0xa0, 7, 1, 2, 3, 4],
        ),
        (".ascii \"/*\"\n.byte 1 ; /*\n# /*\n.byte 2 /* */", b"/*\x01\x02"),
    ]);
}

#[test]
fn a_symbol_means_what_it_meant_where_it_was_read() {
    assert_bytes(&[
        (".byte x\nx = 1\nx = x + 1\n.byte x", &[1, 2]),
        ("x = 1\nload x + end\nx = 9\nend:", &[0xa0, 3]),
        ("1: .byte 1f-1b\n1: .byte 1f-1b, .-1b\n1:", &[1, 2, 1]),
        (".rept 2\nload 1f * 2\n1:\n.endr", &[0xa0, 4, 0xa0, 8]),
        (".uleb128 x\n.set x, 300\n.end\nnonsense", &[0xac, 0x82, 0x80, 0x80, 0]),
    ]);
}

#[test]
fn runs_with_guesses_settle_the_sizes() {
    // The first instruction grows, which moves `near` so far that the second must grow too.
    let text = "load far\nload near\n.zero 251\nnear: .zero 50\nfar: stop";
    let assembly =
        || Assembly::new(text, Dialect::new(&[])).prelude("stop", ".macro stop\n.byte 9\n.endm");
    let second = assembly().guesses(assembly().run(&mut Loader).retry.unwrap()).run(&mut Loader);
    let third = assembly().guesses(second.retry.unwrap()).run(&mut Loader);
    assert_eq!(third.result, Ok(()));
    assert_eq!(third.sections[0].bytes[..6], [0xa1, 0x33, 1, 0xa1, 1, 1]);
    assert_eq!(third.sections[0].bytes[0x133..], [9]);
}

#[test]
fn data_follows_the_dialect() {
    let text =
        ".word end # two bytes\n.float 1.0\n.balignw 8, 0x102\n.octa 0x30000000000000004\nend:";
    let output = run_in(Dialect::new(&["#"]).big_endian(true).word_size(2), text);
    let wide = 0x3_0000_0000_0000_0004_u128.to_be_bytes();
    assert_eq!(output.sections[0].bytes, [&[0, 24, 0x3f, 0x80, 0, 0, 1, 2][..], &wide].concat());
    assert_bytes(&[
        (".ascii \"a\" \"b\", \"c\"\n.asciz \"\\x64\"", b"abcd\0"),
        (
            ".byte 1\n.org 3, 7\n.fill 1, 2, 5\n.sleb128 -2\n.p2align 3",
            &[1, 7, 7, 5, 0, 0x7e, 0, 0],
        ),
    ]);
}

#[test]
fn each_error_is_told_at_its_line() {
    let cases = [
        ("load 1\nload nowhere", "2:6: `nowhere` is not defined"),
        ("load x\nx = 1 << 20", "1:1: too large"),
        (
            "load x\nx = 256",
            "1:1: the instruction took 2 bytes before its operands were known, but needs 3: \
             define them earlier",
        ),
        (".byte x\nx = 256", "1:7: the value, 256, is out of range: -128 to 255 fit"),
        (".p2alig 4", "1:1: unknown directive `.p2alig` (did you mean `.p2align`?)"),
        ("a:\na:", "2:1: `a` is already defined"),
        (".equiv a, 1\n.set a, 2", "2:6: `a` is already defined"),
        ("a = 1\n.equiv a, 2", "2:8: `a` is already defined"),
        ("a = b\nb = a", "1:1: the value depends on itself\n2:1: the value depends on itself"),
        (
            ".rept n + 1\n.endr\nn = 1",
            "1:7: `n` is not defined before this line, which needs its value",
        ),
        (".byte 256", "1:7: `256` is out of range: -128 to 255 fit"),
        (".if 1\n", "1:1: the condition has no `.endif`"),
        ("\n.macro m\n", "2:1: `.macro` has no `.endm`"),
        ("/* \n", "1:1: the comment is never closed"),
        (".rept 1000\n.err\n.endr", "2:1: .err"),
        (
            ".include \"latin.inc\"",
            "1:8: the string has a byte that is not UTF-8: write it as an escape, like `\\xe9`",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(run(text).result.unwrap_err().to_string(), expected);
    }
}

#[test]
fn an_error_in_an_included_macro_shows_its_line_and_the_call() {
    let text = ".include \"loads.inc\"\ntwice 1\ntwice late\nlate = -1";
    let output = run(text);
    let mut sources = SourceMap::of("main.s", text);
    sources.add(&*output.included[0].name, &*output.included[0].text);
    let place = |span| sources.locate(span).map(|(name, at)| format!("{name}:{at}")).unwrap();
    let errors = output.result.unwrap_err();
    let second = errors[1].diagnostic();
    assert_eq!(place(errors[1].span().unwrap()), "loads.inc:4:3");
    assert_eq!(place(second.related[0].0), "main.s:3:1");
    assert_eq!(second.help.as_deref(), Some("the line expands to `load late`"));
}

#[test]
fn a_chain_of_symbols_resolves_in_any_order() {
    let count = 30_000;
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let chain = each(|at| format!("t{} = t{at} + u{at}\n", at + 1));
    let definitions = each(|at| format!("u{at} = 1\n.ifdef t30000\n.short t30000\n.endif\n"));
    assert_bytes(&[(&format!("t0 = 0\n{chain}{definitions}"), &30_000_u16.to_le_bytes())]);
}

#[test]
fn text_past_a_limit_is_refused() {
    let nested = |depth: usize| {
        format!(".macro m n\n.if \\n\nm \\n-1\n.else\n.byte 1\n.endif\n.endm\nm {}", depth - 1)
    };
    assert_bytes(&[(&nested(MAX_NESTING), &[1])]);
    for text in [
        &nested(MAX_NESTING + 1),
        ".include \"self.inc\"",
        ".fill 1 << 40",
        ".rept 1 << 40\n.endr",
        &format!(".macro m a\n.ifb\n.endif\nm <{}>\n.endm\n.altmacro\nm x", "\\a".repeat(5000)),
        &format!(".rept 10000\n.long {}.\n.endr", ".,".repeat(600)),
    ] {
        assert_eq!(run(text).result.unwrap_err().first().kind(), ErrorKind::Limit, "{text:.40}");
    }
}
