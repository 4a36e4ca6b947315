//! Looking names up: exactly, in a static hash table, and approximately, for suggestions.

/// A static hash table from a name to its index in a list that is kept elsewhere.
///
/// The generator lays the slots out with [`NameIndex::lay_out`], so nothing is built at run time.
#[derive(Clone, Copy, Debug)]
pub struct NameIndex {
    /// An index plus one, or zero for a free slot. The length is a power of two.
    slots: &'static [u16],
}

impl NameIndex {
    /// The most names that one table holds.
    pub const CAPACITY: usize = u16::MAX as usize - 1;

    pub const fn new(slots: &'static [u16]) -> Self {
        Self { slots }
    }

    /// The slots for `names`. At most half are taken, so a search ends quickly.
    ///
    /// # Panics
    /// If there are more than [`NameIndex::CAPACITY`] names.
    pub fn lay_out(names: &[impl AsRef<str>]) -> Vec<u16> {
        assert!(names.len() <= Self::CAPACITY, "too many names for one table");
        let mut slots = vec![0; (names.len() * 2).next_power_of_two()];
        let mask = slots.len() - 1;
        for (name, entry) in names.iter().zip(1..) {
            let mut slot = hash(name.as_ref().as_bytes()) & mask;
            while slots[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            slots[slot] = entry;
        }
        slots
    }

    /// The index of `name`, where `name_at` gives the name at an index.
    #[inline(always)]
    pub fn find<'a>(&self, name: &[u8], name_at: impl Fn(usize) -> &'a str) -> Option<usize> {
        let mask = self.slots.len() - 1;
        let mut slot = hash(name) & mask;
        loop {
            let index = usize::from(self.slots[slot]).checked_sub(1)?;
            if is_same(name_at(index).as_bytes(), name) {
                return Some(index);
            }
            slot = (slot + 1) & mask;
        }
    }
}

/// Compares names of up to 32 bytes by their two ends, which may overlap. `==` would call `memcmp`,
/// and the call takes longer than the comparison.
#[inline(always)]
pub(crate) fn is_same(one: &[u8], other: &[u8]) -> bool {
    fn ends<const N: usize>(name: &[u8]) -> [Option<&[u8; N]>; 2] {
        [name.first_chunk(), name.last_chunk()]
    }
    match one.len() {
        length if length != other.len() => false,
        4..8 => ends::<4>(one) == ends(other),
        8..=16 => ends::<8>(one) == ends(other),
        17..=32 => ends::<16>(one) == ends(other),
        _ => one == other,
    }
}

/// The same on every host, because generated tables depend on it.
#[inline(always)]
fn hash(bytes: &[u8]) -> usize {
    let mix =
        |state: u64, word: u64| (state.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let length = bytes.len() as u64;
    let state = if let Some(last) = bytes.last_chunk() {
        let words = bytes.as_chunks().0.iter().chain([last]);
        words.fold(length, |state, word| mix(state, u64::from_le_bytes(*word)))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        mix(
            length,
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)),
        )
    } else {
        mix(length, bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    };
    (mix(state, 0) >> 40) as usize
}

/// The candidate that is spelled most like `wrong`, if a slip of the hand explains the difference.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    near(wrong, candidates).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// Each candidate that a slip of the hand turns into `wrong`, after the number of slips.
pub fn near<'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> impl Iterator<Item = (usize, &'a str)> {
    let allowed = wrong.len().div_ceil(4).min(4);
    candidates
        .into_iter()
        .filter(move |name| name.len().abs_diff(wrong.len()) <= allowed && *name != wrong)
        .filter_map(move |name| Some((slips(wrong, name, allowed)?, name)))
}

/// The longest stretch in which two names may differ and still count as near. The edit distance
/// takes quadratic time, and mangled C++ names have hundreds of letters.
const MAX_DIFFERING_STRETCH: usize = 48;

/// The edit distance of two names without regard to case, if it is at most `allowed`.
fn slips(wrong: &str, name: &str, allowed: usize) -> Option<usize> {
    let (wrong, name) = differing_parts(wrong.as_bytes(), name.as_bytes());
    if wrong.len().max(name.len()) > MAX_DIFFERING_STRETCH {
        return None;
    }
    // Each letter that only one name has takes a slip. That rules most out, far more cheaply.
    let letters = |part: &[u8]| {
        part.iter().fold(0_u64, |set, byte| set | 1 << (byte.to_ascii_uppercase() % 64))
    };
    let (own, other) = (letters(wrong), letters(name));
    if (own & !other).count_ones().max((other & !own).count_ones()) as usize > allowed {
        return None;
    }
    let folded = |part: &[u8]| String::from_utf8_lossy(part).to_ascii_lowercase();
    Some(strsim::osa_distance(&folded(wrong), &folded(name))).filter(|&slips| slips <= allowed)
}

/// Two names without the start and the end that they share.
fn differing_parts<'a>(mut first: &'a [u8], mut second: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let same = |a: &[u8], b: &[u8]| a == b || a.eq_ignore_ascii_case(b);
    for step in [64, 8, 1] {
        while first.len().min(second.len()) >= step {
            let (first_end, second_end) = (first.len() - step, second.len() - step);
            if same(&first[..step], &second[..step]) {
                (first, second) = (&first[step..], &second[step..]);
            } else if same(&first[first_end..], &second[second_end..]) {
                (first, second) = (&first[..first_end], &second[..second_end]);
            } else {
                break;
            }
        }
    }
    (first, second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_found_and_no_other() {
        let names: Vec<_> = (0..3000).map(|n| format!("{}{n}", "v_".repeat(n % 11))).collect();
        let index = NameIndex::new(NameIndex::lay_out(&names).leak());
        let find = |name: &str| index.find(name.as_bytes(), |at| &names[at]);
        assert!(names.iter().enumerate().all(|(at, name)| find(name) == Some(at)));
        assert_eq!(find("v_"), None);
        assert_eq!(find(""), None);
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("prtm", ["popc", "prmt"]), Some("prmt"));
        assert_eq!(nearest("ADD", ["and", "add"]), Some("add"));
        assert_eq!(nearest("banana", ["popc", "prmt"]), None);
        // As many foreign letters as slips are allowed, and one more.
        assert_eq!(nearest("x_endpgZ", ["s_endpgm"]), Some("s_endpgm"));
        assert_eq!(nearest("x_endpyz", ["s_endpgm"]), None);
    }

    #[test]
    fn long_names_are_compared_only_where_they_differ() {
        let long = "ab".repeat(500_000);
        let [wrong, right] = ["xy", "yx"].map(|middle| format!("{long}{middle}{long}"));
        assert_eq!(nearest(&wrong, [&*right]), Some(&*right));
        assert_eq!(nearest(&format!("x{long}x"), [&*format!("y{long}y")]), None);
    }
}
