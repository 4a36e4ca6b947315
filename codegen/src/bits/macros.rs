//! Pseudo-instructions, which become macros that the assembler reads before a program.

use super::source::Source;

/// The definitions of all the grammar's macros, as assembly text.
pub(super) fn definitions(source: &Source<'_>) -> String {
    let (report, mut text) = (source.report, String::new());
    let is_word = |name: &str, more: &[u8]| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || more.contains(&byte))
    };
    for (&name, declared) in &source.macros.items {
        if !is_word(name, b"_.") {
            report.error(
                declared.span,
                "a macro's name is a letter and then letters, digits, `_` or `.`",
            );
        }
        if source.opcodes.items.contains_key(name) || source.aliases.items.contains_key(name) {
            report.error(
                declared.span,
                format!("`{name}` is a mnemonic too, which the macro would hide"),
            );
        }
        let mut params = Vec::new();
        for param in declared.value.params.iter().map(|param| declared.word(param)) {
            if !is_word(param.text, b"_") {
                report.error(param.span, "a parameter is a letter and then letters, digits or `_`");
            }
            params.push(format!("{}:req", param.text));
        }
        text += &format!(".macro {name} {}\n", params.join(", "));
        for line in declared.value.lines.iter().map(|line| declared.word(line)) {
            if line.text.contains(|character: char| character.is_control() && character != '\t') {
                report.error(line.span, "each of `lines` is one line of text");
            }
            text += &format!("    {}\n", line.text);
        }
        text += ".endm\n";
    }
    text
}
