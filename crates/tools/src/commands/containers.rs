//! Running commands on what a container holds, and `extract`.
//!
//! A command unpacks and works on pieces with all cores. Their messages and results are held, and are
//! passed on in the order of the file. A damaged or refused member does not stop the others.

use std::collections::BTreeSet;

use isaforge_core::{Diagnostic, Location, SourceMap};
use serde_json::{Value, json};

use crate::amdgpu::Amdgpu;
use crate::container::{Container, Content, Opened, Piece};
use crate::kind::Reads;
use crate::names::{NO_SUCH_KERNEL, no_such_kernel};
use crate::ptx::Ptx;
use crate::{
    Collector, Failure, Input, Isa, Job, Kind, Member, MemberKind, Message, Outcome,
    Representation, Source, map_in_order,
};

/// The instruction set that reads members of a kind, and what they are to it.
struct Reader {
    isa: &'static dyn Isa,
    representation: Representation,
}

impl Reader {
    fn of(kind: MemberKind) -> Option<Self> {
        match kind {
            MemberKind::Ptx => Some(Self { isa: &Ptx, representation: Representation::Text }),
            MemberKind::CodeObject => {
                Some(Self { isa: &Amdgpu, representation: Representation::Binary })
            }
            MemberKind::Cubin | MemberKind::Other => None,
        }
    }
}

/// A member that a command is to work on.
struct Task {
    isa: &'static dyn Isa,
    input: Input,
}

/// What came of a [`Task`], held until it is its turn.
struct Finished<R> {
    outcome: Outcome<R>,
    messages: Vec<Message>,
}

impl Job<'_> {
    /// Lists the PTX modules, cubins and AMD code objects of a container as a JSON object. If some
    /// are damaged, the others are listed and [`Job::finish`] fails.
    pub fn contents(&self, source: Source<'_>) -> Outcome<Value> {
        let mut rows = Vec::new();
        let outcome = self.for_each_member(source, true, |member| {
            let Member { name, kind, target, size, .. } = member;
            rows.push(
                json!({ "name": name, "kind": kind.extension(), "target": target, "bytes": size }),
            );
            Ok(())
        });
        self.accept_partial(outcome, !rows.is_empty())?;
        Ok(json!({ "entries": rows }))
    }

    /// Gives each member of a container to `consume`, in order. `--target` and `--isa` pick among
    /// them. If some are damaged, it fails after the others have had their turn.
    pub fn extract(&self, source: Source<'_>, consume: impl FnMut(&Member) -> Outcome) -> Outcome {
        self.for_each_member(source, false, consume)
    }

    fn for_each_member(
        &self,
        source: Source<'_>,
        only_list: bool,
        mut consume: impl FnMut(&Member) -> Outcome,
    ) -> Outcome {
        let container = match source.open()? {
            Opened::Container(container) => container,
            Opened::Plain(input) => {
                Container::of_bundle(input).map_err(|input| self.refuse_plain(&input))?
            }
        };
        let wanted = |kind, target: &str| {
            let is_chosen =
                |name: &str| Reader::of(kind).is_some_and(|reader| reader.isa.name() == name);
            self.options.isa.as_deref().is_none_or(is_chosen) && self.is_picked(target)
        };
        let (mut overall, mut is_empty) = (self.report_damage(&container, &container.damage), true);
        // Unpacking is faster than writing the result, so threads would only add fresh memory and
        // waiting, which cost more than the work.
        let mut spare = Vec::new();
        for piece in &container.pieces {
            for member in container.members(piece, &wanted, only_list, &mut spare) {
                is_empty = false;
                match member {
                    Ok(member) => {
                        consume(&member)?;
                        spare = std::cmp::max_by_key(spare, member.bytes, Vec::capacity);
                    }
                    Err(damage) => overall = self.report_damage(&container, &[damage]),
                }
            }
        }
        if is_empty && overall.is_ok() {
            return Err(self.refuse_empty(&container, "code"));
        }
        overall
    }

    /// Runs `work` on a plain file, or on each member of a container that the command reads, and
    /// gives the results to `consume` in order. With `--kernel`, members that lack it are skipped.
    pub(super) fn for_each_input<R: Send>(
        &self,
        opened: Opened,
        reads: Reads,
        work: impl Fn(&Job<'_>, &dyn Isa, Input) -> Outcome<R> + Sync,
        mut consume: impl FnMut(R) -> Outcome,
    ) -> Outcome {
        let container = match opened {
            Opened::Plain(input) => {
                return consume(work(self, self.detect(&input, reads, None)?, input)?);
            }
            Opened::Container(container) => container,
        };
        let work_on_piece = |piece: &Piece| {
            let run = |Task { isa, input }| {
                let messages = Collector::default();
                let outcome = work(&self.with_sink(&messages), self.employ(isa), input);
                Finished { outcome, messages: messages.take() }
            };
            let tasks = self.tasks(&container, piece, reads);
            tasks.map(|tasks| tasks.into_iter().map(run).collect::<Vec<_>>())
        };
        let mut overall = self.report_damage(&container, &container.damage);
        let (mut has_inputs, mut has_results) = (false, false);
        map_in_order(&container.pieces, work_on_piece, |_, done| {
            let done = done.unwrap_or_else(|damage| {
                overall = self.report_damage(&container, &[damage]);
                Vec::new()
            });
            for Finished { outcome, messages } in done {
                has_inputs = true;
                if messages.iter().any(|message| message.diagnostic.code == Some(NO_SUCH_KERNEL)) {
                    continue;
                }
                has_results = true;
                self.sink.show(&mut messages.into_iter());
                match outcome {
                    Err(Failure::Reported) => overall = Err(Failure::Reported),
                    other => consume(other?)?,
                }
            }
            Outcome::Ok(())
        })?;
        if !has_inputs && overall.is_ok() {
            return Err(
                self.refuse_empty(&container, &format!("code that `{}` reads", reads.command))
            );
        }
        if has_inputs && !has_results {
            let wanted = self.options.kernel.as_deref().unwrap_or_default();
            return self.report_damage(&container, &[no_such_kernel(wanted, &[])]);
        }
        overall
    }

    /// Lets a command go on with some good results, and leaves its failure to [`Job::finish`].
    pub(super) fn accept_partial(&self, outcome: Outcome, has_results: bool) -> Outcome {
        match outcome {
            Err(Failure::Reported) if has_results => {
                self.fail_at_finish();
                Ok(())
            }
            other => other,
        }
    }

    /// The members of a piece that a command reads, each with its instruction set.
    fn tasks(
        &self,
        container: &Container,
        piece: &Piece,
        reads: Reads,
    ) -> Result<Vec<Task>, Diagnostic> {
        let reader = |kind| {
            let Reader { isa, representation } = Reader::of(kind)?;
            let is_chosen = self.chosen.is_none_or(|chosen| chosen.name() == isa.name());
            (is_chosen && (reads.accepts)(isa, representation)).then_some(isa)
        };
        let mut tasks = Vec::new();
        if let Content::Bundles(ranges) = &piece.content {
            if let Some(isa) = reader(MemberKind::CodeObject) {
                tasks.push(Task { isa, input: container.joined_bundles(ranges)? });
            }
            return Ok(tasks);
        }
        let wanted = |kind, target: &str| reader(kind).is_some() && self.is_picked(target);
        for member in container.members(piece, &wanted, false, &mut Vec::new()) {
            let member = member?;
            tasks.extend(
                reader(member.kind).map(|isa| Task { isa, input: container.input(member) }),
            );
        }
        Ok(tasks)
    }

    /// Whether `--target` names the processor of `target` and none but its settings.
    fn is_picked(&self, target: &str) -> bool {
        let has = |part| target.split(':').any(|own| own == part);
        self.target().is_none_or(|wanted| wanted.split(':').all(has))
    }

    fn report_damage(&self, container: &Container, damage: &[Diagnostic]) -> Outcome {
        self.show(&SourceMap::of(&container.name, ""), damage);
        if damage.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }

    /// Says that nothing in a container is wanted, and what it has instead.
    fn refuse_empty(&self, container: &Container, what: &str) -> Failure {
        let mut present = BTreeSet::new();
        for piece in &container.pieces {
            let members = container.members(piece, &|_, _| true, true, &mut Vec::new());
            let members = members.into_iter().flatten();
            present.extend(members.map(|member| (member.kind.extension(), member.target)));
        }
        let present = Vec::from_iter(present);
        let kinds = present.chunk_by(|(kind, _), (next_kind, _)| kind == next_kind).map(|run| {
            let (kinds, targets): (Vec<&str>, Vec<String>) = run.iter().cloned().unzip();
            format!("{} for {}", kinds[0], targets.join(", "))
        });
        let target = self.target().map(|name| format!(" for {name}")).unwrap_or_default();
        let mut diagnostic =
            Diagnostic::error(Location::Whole, format!("the file has no {what}{target}"));
        if !present.is_empty() {
            diagnostic =
                diagnostic.with_help(format!("it has {}", Vec::from_iter(kinds).join("; ")));
        }
        self.show(&SourceMap::of(&container.name, ""), [&diagnostic]);
        Failure::Reported
    }

    fn refuse_plain(&self, input: &Input) -> Failure {
        let what = Kind::of(&input.bytes).map_or("of no known kind", Kind::describe);
        let message = format!("the file is {what}, and holds no fat binary or offload bundle");
        self.fail(input, [&Diagnostic::error(Location::Whole, message)])
    }
}
