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
            if let Some(fault) = fault_of_line(line.text) {
                report.error(line.span, fault);
            }
            text += &format!("    {}\n", line.text);
        }
        text += ".endm\n";
    }
    text
}

/// Why `line` cannot stand in a macro. Each fault could move the end of the macro's definition.
fn fault_of_line(line: &str) -> Option<&'static str> {
    const BRACKETS: [&str; 3] = [".macro", ".endm", ".endmacro"];
    let mut words = line.split(|next: char| !next.is_ascii_alphanumeric() && !"_.".contains(next));
    if line.contains(|character: char| character.is_control() && character != '\t') {
        Some("each of `lines` is one line of text")
    } else if line.contains("/*") {
        Some("`lines` cannot hold a `/*` comment")
    } else if words.any(|word| BRACKETS.iter().any(|name| name.eq_ignore_ascii_case(word))) {
        Some("`lines` cannot start or end a macro")
    } else {
        None
    }
}
