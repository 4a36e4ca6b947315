//! Running one job on many files: on every core, with the output in the order of the files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};
use isaforge_tools::{Collector, Failure, Job, MessageFormat, Outcome, Sink, map_in_order};
use walkdir::WalkDir;

use crate::output;
use crate::report::Reporter;

/// Shorter work shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

/// Runs `work` on each of `paths`, and on the files below a folder that have one of `extensions`.
/// A file that is bad, unknown or unreadable does not stop the others. `work` writes to the stream
/// that it is given in place of standard output.
pub(crate) fn run(
    paths: &[PathBuf],
    extensions: &[&str],
    job: &Job<'_>,
    reporter: &Reporter,
    work: impl Fn(&Job<'_>, &Path, &mut dyn Write) -> Outcome + Sync,
) -> Outcome {
    let mut overall = Ok(());
    let files = find_files(paths, extensions, |failure| overall = Err(reporter.report(failure)));
    if let [only] = &files[..] {
        return output::write(Path::new("-"), |stdout| work(job, only, stdout)).and(overall);
    }

    let count = Some(files.len() as u64);
    let progress = ProgressBar::with_draw_target(count, ProgressDrawTarget::hidden());
    let may_draw = reporter.format != MessageFormat::Json;
    let work_quietly = |file: &PathBuf| {
        let (messages, mut stdout) = (Collector::default(), Vec::new());
        let outcome = work(&job.with_sink(&messages), file, &mut stdout);
        (outcome, messages.take(), stdout)
    };
    map_in_order(&files, work_quietly, |_, (outcome, messages, stdout)| {
        if may_draw && progress.is_hidden() && progress.elapsed() > PATIENCE {
            progress.set_draw_target(ProgressDrawTarget::stderr());
        }
        progress.inc(1);
        progress.suspend(|| {
            reporter.show(&mut messages.into_iter());
            if let Err(failure) = outcome {
                overall = Err(reporter.report(failure));
            }
            output::write(Path::new("-"), |stream| Ok(stream.write_all(&stdout)?))
        })
    })?;
    overall
}

fn find_files(
    paths: &[PathBuf],
    extensions: &[&str],
    mut report: impl FnMut(Failure),
) -> Vec<PathBuf> {
    let is_wanted = |path: &Path| {
        let own = path.extension().unwrap_or_default();
        extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)) && path.is_file()
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut is_empty = true;
        for entry in WalkDir::new(path).sort_by_file_name() {
            match entry {
                Ok(entry) if is_wanted(entry.path()) => files.push(entry.into_path()),
                Ok(_) => continue,
                Err(error) => {
                    let name = error.path().unwrap_or(path).display().to_string();
                    report(Failure::Io(name, error.into()));
                }
            }
            is_empty = false;
        }
        if is_empty {
            let message = match extensions {
                [] => "this instruction set has no extension to search a folder for".to_owned(),
                _ => format!("the folder has no .{} file", extensions.join(" or .")),
            };
            report(Failure::Io(path.display().to_string(), io::Error::other(message)));
        }
    }
    files
}
