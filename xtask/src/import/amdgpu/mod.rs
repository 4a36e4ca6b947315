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
        let folder = grammars.join("amdgpu");
        let hints = Hints::read(&grammars.join("amdgpu-import.toml"))?;
        let (survey, version) = (Survey::read(&folder)?, llvm::version(&self.llvm_mc)?);
        let swept = self.sweep(&survey, &hints)?;
        let seeds_of = |name: &str| {
            let mut targets = survey.targets.iter();
            let index = targets.position(|(target, mode)| target == name && mode == "wave64");
            index.map(|index| &swept[index]).with_context(|| format!("the grammar lacks {name}"))
        };
        let names = swept.iter().flat_map(Seeds::keys).chain(&survey.mnemonics).chain(&self.names);
        let mut import = Import {
            llvm_mc: &self.llvm_mc,
            survey: &survey,
            hints: &hints,
            swept: &swept,
            donors: hints.donors.iter().map(|donor| seeds_of(donor)).collect::<Result<_>>()?,
            halves: halves(seeds_of(&hints.true16)?),
            names: names.map(String::as_str).collect(),
            rows: BTreeMap::new(),
            aliases: BTreeMap::new(),
        };
        for set in alike(&survey, &swept) {
            import.add_targets(set)?;
        }

        let writer = Writer::new(&survey, &version);
        let mut files = writer.opcodes(&import.rows, &hints.files)?;
        files.insert("aliases", writer.aliases(&import.aliases));
        std::fs::create_dir_all(folder.join("opcodes"))?;
        for (file, text) in files {
            std::fs::write(folder.join(format!("opcodes/{file}.toml")), text)?;
        }
        Ok(())
    }

    /// The seeds of each target; none where LLVM has no disassembler.
    fn sweep(&self, survey: &Survey, hints: &Hints) -> Result<Vec<Seeds>> {
        let mut swept = Vec::new();
        for (target, (name, mode)) in survey.targets.iter().enumerate() {
            // LLVM disassembles nothing for the generations that have SMRD.
            swept.push(if survey.frame("SMRD", target).is_some() {
                Seeds::new()
            } else {
                let mut llvm = Llvm::new(&self.llvm_mc, hints.processor(name), mode);
                seeds::sweep(survey, hints, target, &mut llvm)?
            });
        }
        Ok(swept)
    }
}

/// What the questions about every target start from, and the answers so far.
struct Import<'i> {
    llvm_mc: &'i Path,
    survey: &'i Survey,
    hints: &'i Hints,
    swept: &'i [Seeds],
    /// The seeds that lend their operands to a target that has none of its own.
    donors: Vec<&'i Seeds>,
    halves: BTreeMap<String, Vec<bool>>,
    /// Every mnemonic that is worth trying.
    names: BTreeSet<&'i str>,
    rows: BTreeMap<String, Vec<(Set, Row)>>,
    aliases: BTreeMap<String, Vec<(Set, String)>>,
}

impl Import<'_> {
    /// Asks about the first target of `set`, and takes the answers for all of it.
    fn add_targets(&mut self, set: Set) -> Result<()> {
        let (target, survey, hints) = (set.trailing_zeros() as usize, self.survey, self.hints);
        let ((name, mode), own) = (&survey.targets[target], &self.swept[target]);
        let mut llvm = Llvm::new(self.llvm_mc, hints.processor(name), mode);
        let others =
            Vec::from_iter(self.names.iter().copied().filter(|name| !own.contains_key(*name)));
        let lenders = if own.is_empty() { self.donors.as_slice() } else { &[own] };
        let borrowed = seeds::borrow(&mut llvm, hints, &others, lenders, self.swept)?;

        let (mut seeds, mut meanings) = (own.clone(), BTreeMap::new());
        for (name, found) in seeds::from_borrowed(survey, target, &borrowed) {
            // A name that only the assembler knows may still have the bits of another.
            match name_with_same_bits(own, &found) {
                Some(meant) => _ = meanings.insert(name, meant.to_owned()),
                None => _ = seeds.insert(name, found),
            }
        }
        for (alias, line) in borrowed.iter().filter(|(alias, _)| !seeds.contains_key(alias)) {
            let cases = self.aliases.entry(alias.clone()).or_default();
            if cases.iter().all(|(taken, _)| taken & set == 0) {
                let printed = seeds::printed_name(line);
                write::add(cases, set, meanings.get(&printed).cloned().unwrap_or(printed));
            }
        }

        let found = llvm.settle(|llvm| {
            let (named, kinds) = (&hints.mnemonics, &hints.kinds);
            let probe = Probe { llvm, survey, target, halves: &self.halves, named, kinds };
            Vec::from_iter(seeds.iter().map(|(name, seeds)| (name, probe.rows(seeds))))
        })?;
        eprintln!("{name} ({mode}): {} mnemonics", found.len());
        for (name, rows) in found {
            let known = self.rows.entry(name.clone()).or_default();
            known.extend(rows.into_iter().map(|row| (set, row)));
        }
        Ok(())
    }
}

/// The mnemonic among `known` that has the opcode number of one of `seeds`, in the same encoding.
fn name_with_same_bits<'k>(known: &'k Seeds, seeds: &BTreeMap<&str, Seed>) -> Option<&'k str> {
    seeds.iter().find_map(|(encoding, seed)| {
        let is_same = |other: &Seed| other.op == seed.op;
        let (name, _) =
            known.iter().find(|(_, others)| others.get(encoding).is_some_and(is_same))?;
        Some(name.as_str())
    })
}

/// Which operands of each vector mnemonic are halves of registers, on a target that prints them so.
fn halves(true16: &Seeds) -> BTreeMap<String, Vec<bool>> {
    let mut halves = BTreeMap::new();
    for (name, seeds) in true16 {
        let mut encodings = ["VOP3", "VINTERP", "VOP1", "VOP2"].into_iter();
        if let Some(seed) = encodings.find_map(|encoding| seeds.get(encoding)) {
            let are_halves = seed.operands.iter().map(|operand| operand.ends_with(".l"));
            halves.insert(name.clone(), are_halves.collect());
        }
    }
    halves
}

/// Groups the targets that have the same seeds and features, so that each group is asked about once.
fn alike(survey: &Survey, swept: &[Seeds]) -> Vec<Set> {
    let is_target = |name: &String| survey.targets.iter().any(|(target, _)| target == name);
    let tags = survey.generations.iter().chain(&survey.tags).filter(|(name, _)| !is_target(name));
    let mut groups = Vec::new();
    for (target, seeds) in swept.iter().enumerate() {
        let has_tags = Vec::from_iter(tags.clone().map(|(_, set)| set >> target & 1));
        write::add(&mut groups, 1 << target, (has_tags, seeds));
    }
    groups.into_iter().map(|(set, _)| set).collect()
}

impl Probe<'_> {
    /// The rows of one mnemonic, from its seed in each encoding.
    fn rows(&self, seeds: &BTreeMap<&str, Seed>) -> Vec<Row> {
        let is_alu = |encoding: &str| {
            encoding.starts_with("VOP") || encoding.starts_with("VINT") || encoding == "LDSDIR"
        };
        let others =
            seeds.iter().filter(|(encoding, _)| !is_alu(encoding)).map(|(encoding, seed)| {
                if self.named.scalar.has(&seed.name) {
                    self.scalar(encoding, seed)
                } else {
                    self.memory(encoding, seed)
                }
            });
        others.chain(self.vector(seeds)).collect()
    }
}
