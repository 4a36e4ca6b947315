//! The CPU time and the peak memory of a process, with the processes that it starts.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    pub(crate) megabytes: f64,
}

/// A command from a line of words.
pub(crate) fn command(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

pub(crate) fn once(command: &mut Command) -> Result<Cost> {
    // Warnings about an input would bury the tables.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let done = child.wait4()?;
    ensure!(done.status.success(), "{command:?} failed; run it alone to see why");
    let usage = done.rusage;
    Ok(Cost {
        seconds: (usage.utime + usage.stime).as_secs_f64(),
        megabytes: usage.maxrss as f64 / 1e6,
    })
}

/// The best of six runs of each command, taken in turn in pairs.
///
/// A virtual machine hands idle memory back to its host, and the next process pays to get it again.
/// The second run of a pair can reuse the memory of the first.
pub(crate) fn best(lines: [&str; 2]) -> Result<[Cost; 2]> {
    let mut best = [Cost { seconds: f64::MAX, megabytes: 0.0 }; 2];
    for _ in 0..3 {
        for (line, best) in lines.iter().zip(&mut best) {
            for _ in 0..2 {
                let cost = once(&mut command(line))?;
                *best = if cost.seconds < best.seconds { cost } else { *best };
            }
        }
    }
    Ok(best)
}
