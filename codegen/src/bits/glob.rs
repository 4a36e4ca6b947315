//! Patterns of names, in which `*` stands for any text.

use super::schema::Text;

/// Whether some pattern matches `name`, and none that starts with `!`.
pub(super) fn selects(patterns: &[Text], name: &str) -> bool {
    let patterns = patterns.iter().map(|pattern| pattern.get_ref().as_str());
    let mut excluded = patterns.clone().filter_map(|pattern| pattern.strip_prefix('!'));
    patterns.clone().any(|pattern| matches(pattern, name))
        && !excluded.any(|pattern| matches(pattern, name))
}

/// Whether `name` is `pattern`, with any text in the place of each `*`.
pub fn matches(pattern: &str, name: &str) -> bool {
    // Every effect is tried on every opcode, and the first byte rules most of them out.
    let first = pattern.bytes().next();
    if first != Some(b'*') && first != name.bytes().next() {
        return false;
    }
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let Some(mut rest) = name.strip_prefix(head).and_then(|name| name.strip_suffix(end)) else {
        return false;
    };
    // The earliest place of each part leaves the most room for the later ones.
    for part in middle.split('*') {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    true
}
