//! Summaries for whole families of opcodes.
//!
//! A key of `[summaries]` such as `v_add_<type>` is a mnemonic in which `<type>` stands for any key
//! of `[phrases.type]`. In the sentence, `<type>` stands for that key's phrase. A digit after the
//! name, as in `<type2>`, tells two uses of one list apart.

use std::collections::HashMap;

use super::source::{Source, Word};

/// The summary of each opcode that some pattern matches. The first pattern that matches counts.
pub(super) fn resolve<'a>(source: &Source<'a>) -> HashMap<&'a str, String> {
    let mut sorted: Vec<&str> = source.opcodes.items.keys().copied().collect();
    sorted.sort_unstable();
    let mut summaries = HashMap::new();
    for (&pattern, sentence) in &source.summaries.items {
        for placeholder in pattern.split('<').skip(1) {
            let name = placeholder.split('>').next().unwrap_or_default();
            source.phrases.find(Word { text: list_name(name), span: sentence.span }, source.report);
        }
        let start = pattern.split('<').next().unwrap_or_default();
        let candidates = sorted[sorted.partition_point(|name| *name < start)..].iter();
        let mut is_used = false;
        for &name in candidates.take_while(|name| name.starts_with(start)) {
            if let Some(summary) = fill_in(source, pattern, name, sentence.value) {
                // A phrase may end in a comma that only suits the middle of a sentence.
                summaries.entry(name).or_insert(summary.replace(",.", ".").replace(",,", ","));
                is_used = true;
            }
        }
        if !is_used {
            source.report.error(sentence.span, format!("`{pattern}` matches no opcode"));
        }
    }
    summaries
}

fn list_name(placeholder: &str) -> &str {
    placeholder.trim_end_matches(|last: char| last.is_ascii_digit())
}

/// `sentence` with its placeholders replaced, if `name` matches `pattern`.
fn fill_in(source: &Source<'_>, pattern: &str, name: &str, sentence: &str) -> Option<String> {
    let Some((start, rest)) = pattern.split_once('<') else {
        return (pattern == name).then(|| sentence.to_owned());
    };
    let (placeholder, pattern) = rest.split_once('>')?;
    let name = name.strip_prefix(start)?;
    let phrases = source.phrases.items.get(list_name(placeholder))?;
    phrases.value.iter().find_map(|(key, phrase)| {
        let filled =
            fill_in(source, pattern, name.strip_prefix(key.get_ref().as_str())?, sentence)?;
        Some(filled.replace(&format!("<{placeholder}>"), phrase))
    })
}
