//! Work on every core whose results are used in order.

use std::ops::ControlFlow;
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
    // Threads and channels take long to compile, so they see only indexes, and are compiled once.
    let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::default()).collect();
    let result_of = |index: usize| results[index].lock().unwrap_or_else(PoisonError::into_inner);
    let mut outcome = Ok(());
    let produce = |index: usize| {
        let result = work(&items[index]);
        *result_of(index) = Some(result);
    };
    run_in_order(items.len(), threads, &produce, &mut |index| {
        let result = result_of(index).take().expect("an index is passed on when its work is done");
        outcome = consume(&items[index], result);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    outcome
}

/// Runs `work` on each index below `count`, and then `finish` on the calling thread, in order.
fn run_in_order(
    count: usize,
    threads: usize,
    work: &(dyn Fn(usize) + Sync),
    finish: &mut dyn FnMut(usize) -> ControlFlow<()>,
) {
    // A thread takes an index and queues the signal of its end in one step, so the signals are in
    // the order of the indexes, and a full queue holds the threads back.
    let (queue, signals) = mpsc::sync_channel(threads * LOOKAHEAD);
    let remaining = Mutex::new(0..count);
    let take_index = |queue: &mpsc::SyncSender<mpsc::Receiver<()>>| {
        let mut remaining = remaining.lock().unwrap_or_else(PoisonError::into_inner);
        let (index, (done, signal)) = (remaining.next()?, mpsc::sync_channel(1));
        queue.send(signal).ok().map(|()| (index, done))
    };
    thread::scope(|scope| {
        for queue in std::iter::repeat_n(queue, threads) {
            let take_index = &take_index;
            scope.spawn(move || {
                while let Some((index, done)) = take_index(&queue) {
                    work(index);
                    // Nobody listens once `finish` has ended the run.
                    let _ = done.send(());
                }
            });
        }
        for (index, signal) in (0..count).zip(signals) {
            // A signal fails only if its thread panicked, which the scope passes on.
            if signal.recv().is_err() || finish(index).is_break() {
                break;
            }
        }
    });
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
