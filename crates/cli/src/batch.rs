//! Running one job on many files: on every core, with the output in the order of the files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};
use walkdir::WalkDir;

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::report::Reporter;

/// Shorter work shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

/// `paths`, with each folder replaced by the files below it that have one of `extensions`.
pub(crate) fn files(paths: &[PathBuf], extensions: &[&str]) -> Outcome<Vec<PathBuf>> {
    let is_wanted = |path: &Path| {
        path.extension().is_some_and(|own| extensions.iter().any(|e| own.eq_ignore_ascii_case(e)))
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let (name, before) = (path.display().to_string(), files.len());
        for entry in WalkDir::new(path).sort_by_file_name() {
            let found = entry.map_err(|error| Failure::Io(name.clone(), error.into()))?.into_path();
            files.extend((is_wanted(&found) && found.is_file()).then_some(found));
        }
        if files.len() == before {
            let message = format!("the folder has no .{} file", extensions.join(" or ."));
            return Err(Failure::Io(name, io::Error::other(message)));
        }
    }
    Ok(files)
}

/// What a job left to show.
struct Done {
    outcome: Outcome,
    stdout: Vec<u8>,
    reporter: Reporter,
}

/// Runs `job` on every file, also after one of them turns out bad or unreadable. The job writes
/// to the stream that it is given in place of standard output.
pub(crate) fn run(
    files: &[PathBuf],
    reporter: &Reporter,
    job: impl Fn(&Path, &mut dyn Write, &Reporter) -> Outcome + Sync,
) -> Outcome {
    let run_one = |file: &Path, stdout: &mut dyn Write, reporter: &Reporter| {
        job(file, stdout, reporter).map_err(|failure| reporter.show_io_failure(failure))
    };
    if let [only] = files {
        return run_one(only, &mut io::stdout().lock(), reporter);
    }
    let workers = thread::available_parallelism().map_or(1, usize::from).min(files.len());
    let (sender, receiver) = mpsc::sync_channel(workers);
    let next = AtomicUsize::new(0);
    let work = |sender: mpsc::SyncSender<(usize, Done)>| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(file) = files.get(index) else { break };
            let (mut stdout, reporter) = (Vec::new(), reporter.holding());
            let outcome = run_one(file, &mut stdout, &reporter);
            if sender.send((index, Done { outcome, stdout, reporter })).is_err() {
                break;
            }
        }
    };
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers) {
            scope.spawn(move || work(sender));
        }
        show_in_order(receiver, files.len())
    })
}

fn show_in_order(results: mpsc::Receiver<(usize, Done)>, count: usize) -> Outcome {
    let progress = ProgressBar::with_draw_target(Some(count as u64), ProgressDrawTarget::hidden());
    let (mut early, mut shown, mut overall) = (BTreeMap::new(), 0, Ok(()));
    for (index, done) in results {
        if progress.is_hidden() && progress.elapsed() > PATIENCE {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        progress.inc(1);
        early.insert(index, done);
        while let Some(Done { outcome, stdout, reporter }) = early.remove(&shown) {
            shown += 1;
            progress.suspend(|| {
                reporter.release();
                output::write(Path::new("-"), |stream| stream.write_all(&stdout))
            })?;
            match outcome {
                Ok(()) => {}
                Err(Failure::Reported) => overall = Err(Failure::Reported),
                Err(fatal) => return Err(fatal),
            }
        }
    }
    overall
}
