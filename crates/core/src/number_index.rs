//! Looking sparse numbers up in a static hash table.

/// Like [`NameIndex`](crate::names::NameIndex), from a number to its index in a list.
#[derive(Clone, Copy, Debug)]
pub struct NumberIndex {
    /// An index plus one, or zero for a free slot. The length is a power of two.
    slots: &'static [u16],
}

impl NumberIndex {
    pub const fn new(slots: &'static [u16]) -> Self {
        Self { slots }
    }

    /// The slots for `numbers`, of which there are fewer than `u16::MAX`.
    pub fn lay_out(numbers: &[u32]) -> Vec<u16> {
        let mut slots = vec![0; (numbers.len() * 2).next_power_of_two()];
        for (&number, entry) in numbers.iter().zip(1..) {
            let free = probes(number, slots.len()).find(|&slot| slots[slot] == 0);
            slots[free.expect("half of the slots stay free")] = entry;
        }
        slots
    }

    /// The item of `items` whose number, as `number_of` gives it, is `number`.
    #[inline]
    pub fn find<'a, T>(
        &self,
        number: u32,
        items: &'a [T],
        number_of: impl Fn(&T) -> u32,
    ) -> Option<&'a T> {
        for slot in probes(number, self.slots.len()) {
            let item = items.get(usize::from(self.slots[slot]).wrapping_sub(1))?;
            if number_of(item) == number {
                return Some(item);
            }
        }
        None
    }
}

/// Fibonacci hashing spreads runs of numbers evenly.
#[inline]
fn probes(number: u32, length: usize) -> impl Iterator<Item = usize> {
    let first = (u64::from(number.wrapping_mul(0x9e37_79b9)) * length as u64) >> 32;
    (first as usize..).map(move |slot| slot & (length - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_is_found_and_no_other() {
        let numbers: Vec<u32> = (0..400).chain(4096..4500).chain([u32::MAX]).collect();
        let index = NumberIndex::new(NumberIndex::lay_out(&numbers).leak());
        let find = |number| index.find(number, &numbers, |&item| item);
        assert!(numbers.iter().all(|number| find(*number) == Some(number)));
        assert_eq!(find(400), None);
    }
}
