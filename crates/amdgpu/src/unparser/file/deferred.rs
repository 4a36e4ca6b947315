//! Listing a large object on every core.
//!
//! One thread walks the object and writes all but the instructions. It sets each run of code aside,
//! with its marks and with the little state that its text depends on. The runs are then listed side
//! by side, and their texts go out in order, so the listing is the same as without threads.

use std::io;
use std::sync::{Mutex, PoisonError};

use isaforge_core::parallel::map_in_order;

use super::listing::{Caches, Listing};
use super::walk::{MarkKind, Walk};
use crate::Target;

/// How many bytes of code a thread takes at once. Their text still fits the processor's caches.
const BATCH_SIZE: u64 = 1 << 16;

/// Code whose instructions are yet to be listed.
pub(super) struct DeferredRun<'l> {
    /// The text between the run before and this one.
    heading: Vec<u8>,
    walk: Walk<'l>,
    end: u64,
    target: Target,
    is_statement: bool,
}

impl<'l> Listing<'l> {
    /// Writes the instructions from here up to `end`, now or later.
    pub(super) fn code_or_defer(&mut self, walk: &mut Walk<'l>, end: u64) -> io::Result<()> {
        let has_code = walk.at < end && end <= walk.section.data.len() as u64;
        let Some(runs) = self.deferred.as_mut().filter(|_| has_code) else {
            return self.code(walk, end);
        };
        let own = walk.split_to(end);
        let (target, is_statement) = (self.target, self.is_statement);
        let last_row = own.marks.iter().find_map(|mark| match mark.kind {
            MarkKind::Row(row) => Some(row),
            _ => None,
        });
        self.is_statement = last_row.map_or(is_statement, |row| row.is_statement);
        let heading = self.text.drain(..).collect();
        runs.push(DeferredRun { heading, walk: own, end, target, is_statement });
        Ok(())
    }

    /// Lists the runs that were set aside. They all come before what `self.text` holds.
    pub(super) fn write_deferred(&mut self) -> io::Result<()> {
        let Some(runs) = self.deferred.as_mut().map(std::mem::take) else { return Ok(()) };
        let (object, names, lines) = (self.object, self.names, self.lines);
        let shows_offsets = self.shows_offsets;
        // A batch takes over the caches of an earlier one, so each thread fills only one set.
        let idle_caches: Mutex<Vec<Caches>> = Mutex::default();
        let lock = || idle_caches.lock().unwrap_or_else(PoisonError::into_inner);
        let list = |batch: &&[DeferredRun<'_>]| {
            let mut text = Vec::new();
            let mut listing = Listing::new(object, names, lines, &mut text);
            listing.shows_offsets = shows_offsets;
            listing.caches = lock().pop().unwrap_or_default();
            for run in *batch {
                (listing.target, listing.is_statement) = (run.target, run.is_statement);
                listing.text.extend_from_slice(&run.heading);
                listing.code(&mut run.walk.clone(), run.end)?;
            }
            lock().push(std::mem::take(&mut listing.caches));
            listing.finish().map(|()| text)
        };
        map_in_order(&batches(&runs), list, |_, text| self.out.write_all(&text?))
    }
}

fn batches<'r, 'l>(runs: &'r [DeferredRun<'l>]) -> Vec<&'r [DeferredRun<'l>]> {
    let mut size = 0;
    let ends_batch = |run: &DeferredRun<'_>| {
        size += run.end - run.walk.at;
        let is_full = size >= BATCH_SIZE;
        if is_full {
            size = 0;
        }
        is_full
    };
    runs.split_inclusive(ends_batch).collect()
}
