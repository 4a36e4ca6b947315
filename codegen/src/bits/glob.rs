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
    if pattern
        .bytes()
        .next()
        .is_some_and(|first| first != b'*' && name.bytes().next() != Some(first))
    {
        return false;
    }
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = name.strip_prefix(head).and_then(|name| name.strip_suffix(end));
    let step = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
    inner.and_then(|inner| middle.split('*').try_fold(inner, step)).is_some()
}
