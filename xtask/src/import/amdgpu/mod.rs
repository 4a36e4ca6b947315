//! `cargo xtask import amdgpu`: writes grammars/amdgpu/opcodes by asking `llvm-mc`.
//!
//! The targets, the encodings and the signatures are written by hand. For each target, `seeds`
//! finds one valid line for every opcode. The probes vary that line to learn which signature it
//! has, with which operand kinds and options, and `write` merges what the targets share. What only
//! a mnemonic tells comes from `hints`.

mod hints;
mod llvm;
mod memory;
mod probe;
mod scalar;
mod seeds;
mod vector;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use isaforge_codegen::survey::Survey;

use hints::Hints;
use llvm::Llvm;
use probe::{Probe, Row};
use seeds::{Seed, Seeds};
use write::{Set, Writer};

#[derive(clap::Args)]
pub(crate) struct Amdgpu {
    /// The assembler to ask
    #[arg(long, default_value = "llvm-mc-22", value_name = "PROGRAM")]
    llvm_mc: PathBuf,
    /// More mnemonics to try. An alias that no target prints is found only if it is named here or
    /// in the grammar
    #[arg(value_name = "MNEMONIC")]
    names: Vec<String>,
}

impl Amdgpu {
    pub(crate) fn run(self, grammars: &Path) -> Result<()> {
        let (folder, hints) =
            (&grammars.join("amdgpu"), &Hints::read(&grammars.join("amdgpu-import.toml"))?);
        let (survey, version) = (Survey::read(folder)?, llvm::version(&self.llvm_mc)?);
        let swept = self.sweep(&survey, hints)?;
        let seeds_of = |name: &str| {
            let index =
                survey.targets.iter().position(|(target, mode)| target == name && mode == "wave64");
            index.map(|index| &swept[index]).with_context(|| format!("the grammar lacks {name}"))
        };
        let donors =
            hints.donors.iter().map(|donor| seeds_of(donor)).collect::<Result<Vec<_>>>()?;
        let halves = seeds_of(&hints.true16)?.iter().filter_map(|(name, seeds)| {
            let seed = ["VOP3", "VINTERP", "VOP1", "VOP2"]
                .iter()
                .find_map(|encoding| seeds.get(encoding))?;
            Some((
                name.clone(),
                seed.operands.iter().map(|operand| operand.ends_with(".l")).collect(),
            ))
        });
        let halves = halves.collect();
        let names = swept.iter().flat_map(Seeds::keys).chain(&survey.mnemonics).chain(&self.names);
        let names: BTreeSet<_> = names.map(String::as_str).collect();

        let (mut rows, mut aliases) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (target, set) in alike(&survey, &swept) {
            let (name, mode) = &survey.targets[target];
            let (mut llvm, own) =
                (Llvm::new(&self.llvm_mc, hints.processor(name), mode), &swept[target]);
            let others: Vec<_> =
                names.iter().copied().filter(|name| !own.contains_key(*name)).collect();
            let lenders = if own.is_empty() { donors.as_slice() } else { &[own] };
            let borrowed = seeds::borrow(&mut llvm, hints, &others, lenders, &swept)?;
            let mut seeds = seeds::from_borrowed(&survey, target, &borrowed);
            // A name that only the assembler knows may still have the bits of another.
            let mut meanings = BTreeMap::new();
            seeds.retain(|name, found| {
                let same = |(encoding, seed): (_, &Seed)| {
                    own.iter().find(|(_, seeds)| {
                        seeds.get(encoding).is_some_and(|other| other.op == seed.op)
                    })
                };
                let meant = found.iter().find_map(same).map(|(meant, _)| meant.clone());
                meanings.extend(meant.clone().map(|meant| (name.clone(), meant)));
                meant.is_none()
            });
            seeds.extend(own.clone());
            for (alias, line) in borrowed.iter().filter(|(alias, _)| !seeds.contains_key(alias)) {
                let cases: &mut Vec<(Set, String)> = aliases.entry(alias.clone()).or_default();
                if cases.iter().all(|case| case.0 & set == 0) {
                    let printed = seeds::printed_name(line);
                    write::add(cases, set, meanings.get(&printed).cloned().unwrap_or(printed));
                }
            }
            let found = llvm.settle(|llvm| {
                let probe = Probe {
                    llvm,
                    survey: &survey,
                    target,
                    halves: &halves,
                    named: &hints.mnemonics,
                    kinds: &hints.kinds,
                };
                seeds.iter().map(|(name, seeds)| (name, probe.rows(seeds))).collect::<Vec<_>>()
            })?;
            eprintln!("{name} ({mode}): {} mnemonics", found.len());
            for (name, found) in found {
                rows.entry(name.clone())
                    .or_default()
                    .extend(found.into_iter().map(|row| (set, row)));
            }
        }

        let writer = Writer::new(&survey, &version);
        std::fs::create_dir_all(folder.join("opcodes"))?;
        for (file, text) in writer
            .opcodes(&rows, &hints.files)?
            .into_iter()
            .chain([("aliases", writer.aliases(&aliases))])
        {
            std::fs::write(folder.join(format!("opcodes/{file}.toml")), text)?;
        }
        Ok(())
    }

    /// The seeds of each target; none where LLVM has no disassembler.
    fn sweep(&self, survey: &Survey, hints: &Hints) -> Result<Vec<Seeds>> {
        let sweep = |(target, (name, mode)): (usize, &(String, String))| match survey
            .frame("SMRD", target)
        {
            Some(_) => Ok(Seeds::new()),
            None => seeds::sweep(
                survey,
                hints,
                target,
                &mut Llvm::new(&self.llvm_mc, hints.processor(name), mode),
            ),
        };
        survey.targets.iter().enumerate().map(sweep).collect()
    }
}

/// Groups targets that have the same seeds and features: the first of each group, and the group.
fn alike(survey: &Survey, swept: &[Seeds]) -> Vec<(usize, Set)> {
    let shared = survey.generations.iter().chain(&survey.tags);
    let shared: Vec<_> =
        shared.filter(|(tag, _)| survey.targets.iter().all(|(target, _)| target != tag)).collect();
    let mut groups = Vec::new();
    for (target, seeds) in swept.iter().enumerate() {
        let tags: Vec<_> = shared.iter().map(|tag| tag.1 >> target & 1).collect();
        write::add(&mut groups, 1 << target, (tags, seeds));
    }
    groups.into_iter().map(|(set, _)| (set.trailing_zeros() as usize, set)).collect()
}

impl Probe<'_> {
    fn rows(&self, seeds: &BTreeMap<&str, Seed>) -> Vec<Row> {
        let is_alu = |encoding: &str| {
            encoding.starts_with("VOP") || encoding.starts_with("VINT") || encoding == "LDSDIR"
        };
        let others = seeds.iter().filter(|(encoding, _)| !is_alu(encoding)).map(
            |(encoding, seed)| match self.named.scalar.has(&seed.name) {
                true => self.scalar(encoding, seed),
                false => self.memory(encoding, seed),
            },
        );
        others.chain(self.vector(seeds)).collect()
    }
}
