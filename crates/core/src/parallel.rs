//! Work on every core whose results are used in order.

use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// How many results for each thread may wait for an earlier, slower one. This bounds the memory.
const LOOKAHEAD: usize = 2;

/// Runs `work` on each of `items` on all cores, and gives the results to `consume` on the calling
/// thread in the order of the items. The first error of `consume` ends the run.
pub fn map_in_order<T: Sync, R: Send, E>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(&T, R) -> Result<(), E>,
) -> Result<(), E> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    if threads <= 1 {
        return items.iter().try_for_each(|item| consume(item, work(item)));
    }
    // A thread takes an item and queues the slot for its result in one step, so the slots are in
    // the order of the items, and a full queue holds the threads back.
    let (queue, slots) = mpsc::sync_channel(threads * LOOKAHEAD);
    let remaining = Mutex::new(items.iter());
    let take_item = |queue: &mpsc::SyncSender<mpsc::Receiver<R>>| {
        let mut remaining = remaining.lock().unwrap_or_else(PoisonError::into_inner);
        let (item, (result, slot)) = (remaining.next()?, mpsc::sync_channel(1));
        queue.send(slot).ok().map(|()| (item, result))
    };
    thread::scope(|scope| {
        for queue in std::iter::repeat_n(queue, threads) {
            let (take_item, work) = (&take_item, &work);
            scope.spawn(move || {
                while let Some((item, result)) = take_item(&queue) {
                    // Nobody listens once `consume` has failed.
                    let _ = result.send(work(item));
                }
            });
        }
        for (item, slot) in items.iter().zip(slots) {
            // A slot stays empty only if its thread panicked, which the scope passes on.
            let Ok(result) = slot.recv() else { break };
            consume(item, result)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_an_error_stops_the_run() {
        let items: Vec<u32> = (0..1000).collect();
        let mut seen = Vec::new();
        let consume = |&item: &u32, square| {
            seen.push(square);
            if item == 700 { Err(item) } else { Ok(()) }
        };
        assert_eq!(map_in_order(&items, |item| item * item, consume), Err(700));
        assert!(seen.into_iter().eq((0..=700).map(|item| item * item)));
    }
}
