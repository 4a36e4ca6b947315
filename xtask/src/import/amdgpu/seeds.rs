//! One valid line for every opcode of a target, which the probes then vary.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use isaforge_codegen::survey::{Frame, Survey};
use isaforge_core::bits::Bits;

use super::hints::Hints;
use super::llvm::{Assembled, Llvm};

/// An instruction's text, taken apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    pub(super) name: String,
    pub(super) suffix: &'static str,
    pub(super) operands: Vec<String>,
    pub(super) modifiers: String,
    pub(super) op: u64,
}

/// The seeds of each mnemonic, by encoding.
pub(super) type Seeds = BTreeMap<String, BTreeMap<&'static str, Seed>>;

/// A VGPR that no result overlaps, as a source.
const VGPR: u64 = 256 + 64;
const SOURCES: [(&str, &[u64]); 3] =
    [("src0", &[VGPR, 0]), ("src1", &[VGPR, 0]), ("src2", &[VGPR, 0])];
const SEGMENT: Fill = &[("saddr", &[KEEP, 0]), ("sve", &[1, 0]), ("glc", &[0, 1]), ("th", &[0, 1])];
/// Among the values to try, the one that the encoding has by default.
const KEEP: u64 = u64::MAX;

/// Values to try in fields, the likeliest first, so that some word of every opcode is valid.
type Fill = &'static [(&'static str, &'static [u64])];

/// An encoding stands before those whose fixed bits are a part of its own.
const ENCODINGS: &[(&str, Fill)] = &[
    ("SOP1", &[("ssrc0", &[0, 129])]),
    ("SOPC", &[]),
    ("SOPP", &[]),
    ("SOPK", &[("sdst", &[0, 124])]),
    ("SOP2", &[]),
    ("SMRD", &[]),
    ("SMEM", &[("imm", &[1, 0])]),
    ("VOP1", &[SOURCES[0]]),
    ("VOPC", &[SOURCES[0]]),
    ("VOP2", &[SOURCES[0]]),
    (
        "VOP3PX2_MAI",
        &[
            ("src0", &[VGPR]),
            ("src1", &[VGPR]),
            ("src2", &[VGPR]),
            ("scale0", &[VGPR]),
            ("scale1", &[VGPR]),
        ],
    ),
    (
        "VOP3PX2",
        &[
            ("src0", &[VGPR]),
            ("src1", &[VGPR]),
            ("src2", &[VGPR]),
            ("scale_op", &[0x35, 0x3a]),
            ("op_sel_hi", &[0, 7]),
        ],
    ),
    ("VOP3P", &[SOURCES[0], SOURCES[1], ("src2", &[VGPR, 0, 256]), ("op_sel_hi", &[0, 3, 7])]),
    ("VOP3", &SOURCES),
    ("VINTRP", &[]),
    ("VINTERP", &[("src0", &[VGPR]), ("src1", &[VGPR]), ("src2", &[VGPR])]),
    ("LDSDIR", &[]),
    ("DS", &[("gds", &[0, 1])]),
    ("MUBUF", &[("lds", &[0, 1]), ("glc", &[0, 1])]),
    ("MTBUF", &[("format", &[1])]),
    ("VBUFFER", &[("th", &[0, 1])]),
    ("FLAT", SEGMENT),
    ("SCRATCH", SEGMENT),
    ("GLOBAL", SEGMENT),
    ("MIMG", &[("dmask", &[1, 3, 15]), ("dim", &[0, 6]), ("unorm", &[0, 1]), ("r128", &[0, 1])]),
    (
        "VIMAGE",
        &[("dmask", &[1, 3, 15]), ("dim", &[0, 1]), ("r128", &[0, 1]), ("vaddr4", &[0, 124])],
    ),
    ("VSAMPLE", &[("dmask", &[1]), ("dim", &[0, 6])]),
    ("EXP", &[]),
];

/// The halves of a dual instruction, and how far apart their results are: the short encoding
/// cannot have two even ones, so those stay in the long one.
const DUALS: [([&str; 2], u64); 2] = [(["VOPD_X", "VOPD_Y"], 4), (["VOPD3_X", "VOPD3_Y"], 8)];
/// The `op` and `src1` to pair each half with: a move, and one with a literal, which only the short
/// encoding has.
const PARTNERS: [(u64, u64); 2] = [(8, 0), (1, 1)];

/// A literal that a 16-bit operand takes too.
const NARROW_LITERAL: u64 = 0x4321;

impl Seed {
    /// Takes a printed line apart. A word is an operand if a comma leads to it or brackets are open.
    fn parse(text: &str, op: u64) -> Self {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let suffix =
            ["_e32", "_e64"].into_iter().find(|suffix| mnemonic.ends_with(suffix)).unwrap_or("");
        let (mut operands, mut modifiers, mut depth) = (Vec::new(), String::new(), 0);
        let mut is_operand = true;
        for word in rest.split_whitespace() {
            let name = word.split(['[', '(']).next().unwrap_or_default();
            match operands.last_mut() {
                Some(last) if depth > 0 => *last = format!("{last} {word}"),
                _ if is_operand && !name.contains(':') && word != "gds" => {
                    operands.push(word.to_owned())
                }
                _ => modifiers = format!("{modifiers} {word}"),
            }
            depth +=
                word.matches(['[', '(']).count() as i32 - word.matches([']', ')']).count() as i32;
            is_operand = word.ends_with(',');
        }
        operands
            .iter_mut()
            .for_each(|operand| operand.truncate(operand.trim_end_matches(',').len()));
        Self {
            name: mnemonic[..mnemonic.len() - suffix.len()].to_owned(),
            suffix,
            operands,
            modifiers,
            op,
        }
    }

    /// All that follows the name.
    fn shape(&self) -> String {
        format!("{} {}{}", self.suffix, self.operands.join(", "), self.modifiers)
    }

    pub(super) fn line(&self) -> String {
        self.name.clone() + &self.shape()
    }

    pub(super) fn with_operand(&self, index: usize, text: impl Into<String>) -> Self {
        let mut seed = self.clone();
        seed.operands[index] = text.into();
        seed
    }

    /// How many registers an operand has; 1 for anything that is no tuple.
    pub(super) fn size(&self, index: usize) -> usize {
        let text = self.operands[index].as_str();
        if let Some((first, last)) =
            text.split(['[', ']']).nth(1).and_then(|range| range.split_once(':'))
            && let (Ok(first), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>())
        {
            return last - first + 1;
        }
        if matches!(text, "vcc" | "exec") { 2 } else { 1 }
    }

    /// The seed with an operand moved to other registers.
    pub(super) fn with_register(&self, index: usize, file: char, first: usize) -> Self {
        let half = if file == 'v' && self.operands[index].ends_with(".l") { ".l" } else { "" };
        self.with_operand(
            index,
            match self.size(index) {
                1 => format!("{file}{first}{half}"),
                size => format!("{file}[{first}:{}]", first + size - 1),
            },
        )
    }
}

/// A word for each opcode number, with each combination of the values to try.
fn fill(frame: &Frame, blank: Bits, fill: Fill) -> Vec<Bits> {
    let mut words =
        Vec::from_iter((0..1 << frame.width("op")).map(|op| frame.set(blank, "op", op)));
    for &(field, values) in fill.iter().filter(|(field, _)| frame.width(field) > 0) {
        let set = |bits, value| if value == KEEP { bits } else { frame.set(bits, field, value) };
        let varied =
            words.iter().flat_map(|&bits| values.iter().map(move |&value| set(bits, value)));
        words = varied.collect();
    }
    words
}

/// Sweeps every opcode of every encoding through the disassembler.
pub(super) fn sweep(
    survey: &Survey,
    hints: &Hints,
    target: usize,
    llvm: &mut Llvm<'_>,
) -> Result<Seeds> {
    let mut words = Vec::new();
    for &(encoding, values) in ENCODINGS {
        if let Some(frame) = survey.frame(encoding, target) {
            words.extend(
                fill(frame, frame.blank, values).into_iter().map(|bits| (bits, frame.size)),
            );
        }
    }
    for (halves, distance) in DUALS {
        let [Some(x), Some(y)] = halves.map(|half| survey.frame(half, target)) else { continue };
        let both = y.set(x.set(y.set(x.blank, "vdst", distance), "src0", VGPR), "src0", VGPR + 2);
        let fills: Fill = &[("src1", &[66, 0]), ("src2", &[66, 0])];
        for (swept, other) in [(x, y), (y, x)] {
            for (op, src1) in PARTNERS {
                let partner = other.set(other.set(both, "op", op), "src1", src1);
                let filled = fill(swept, partner, fills);
                words.extend(filled.into_iter().map(|bits| (bits, x.size)));
            }
        }
    }
    if let Some(frame) = survey.frame("VOP2", target) {
        let blank = frame.blank | Bits([NARROW_LITERAL << 32, 0, 0]);
        let filled = fill(frame, blank, &[("src0", &[VGPR])]);
        words.extend(filled.into_iter().map(|bits| (bits, 2 * frame.size)));
    }
    let mut texts = llvm.disassemble(&words)?;
    // Some opcodes print with no suffix in both their encodings.
    let bare = texts
        .iter()
        .map(|text| Seed::parse(text, 0))
        .filter(|seed| hints.mnemonics.vector.has(&seed.name) && seed.suffix.is_empty());
    let suffixed: Vec<_> = bare.map(|seed| Seed { suffix: "_e64", ..seed }.line()).collect();
    texts.extend(suffixed);
    llvm.settle(|llvm| collect(survey, target, texts.iter().filter_map(|text| llvm.ask(text))))
}

/// Sorts lines by mnemonic and encoding. The first with the most operands is kept.
fn collect<'a>(
    survey: &Survey,
    target: usize,
    lines: impl Iterator<Item = &'a Assembled>,
) -> Seeds {
    let mut seeds = Seeds::new();
    for line in lines {
        let frame = |&name: &&'static str| {
            let frame = survey.frame(name, target)?;
            (frame.holds(line.bits) && frame.size <= line.size).then_some((name, frame))
        };
        let frames: Vec<_> = if line.text.contains(" :: ") {
            DUALS.iter().flat_map(|(halves, _)| halves).filter_map(frame).collect()
        } else {
            ENCODINGS.iter().find_map(|(encoding, _)| frame(encoding)).into_iter().collect()
        };
        for (text, (encoding, frame)) in line.text.split(" :: ").zip(frames) {
            let seed = Seed::parse(text, frame.get(line.bits, "op"));
            let known =
                seeds.entry(seed.name.clone()).or_default().entry(encoding).or_insert(seed.clone());
            if seed.operands.len() > known.operands.len() {
                *known = seed;
            }
        }
    }
    seeds
}

/// For each of the sorted `names` that the target takes, the lines that it takes with that name.
///
/// Operands are borrowed from `donors`: from the seeds of the same name, or else from all that
/// start alike; `namesakes` lend only to the same name. This finds aliases, and
/// the opcodes of targets that LLVM cannot disassemble.
pub(super) fn borrow(
    llvm: &mut Llvm<'_>,
    hints: &Hints,
    names: &[&str],
    donors: &[&Seeds],
    namesakes: &[Seeds],
) -> Result<Vec<(String, Assembled)>> {
    let family = |name: &str| {
        let prefix = name.split('_').next().unwrap_or_default();
        (prefix.to_owned(), hints.mnemonics.compare.has(name))
    };
    let mut shapes = BTreeMap::<_, BTreeSet<_>>::new();
    for seed in donors.iter().flat_map(|seeds| seeds.values()).flat_map(BTreeMap::values) {
        // Fuller shapes come first, and among them those with VGPRs.
        let rank = std::cmp::Reverse((seed.operands.len(), seed.shape().matches('v').count()));
        shapes.entry(family(&seed.name)).or_default().insert((rank, seed.shape()));
        shapes.entry((seed.name.clone(), false)).or_default().insert((rank, seed.shape()));
    }
    for (name, seeds) in
        namesakes.iter().flatten().filter(|(name, _)| names.binary_search(&name.as_str()).is_ok())
    {
        let own = shapes.entry((name.clone(), false)).or_default();
        for (&encoding, seed) in seeds {
            // Some opcodes print with no suffix in both their encodings.
            let suffix = if encoding == "VOP3" { "_e64" } else { seed.suffix };
            // The target may have renamed the modifiers with the mnemonic.
            let bare = Seed { modifiers: String::new(), ..seed.clone() };
            let shapes = [seed.shape(), Seed { suffix, ..seed.clone() }.shape(), bare.shape()];
            own.extend(shapes.map(|shape| (std::cmp::Reverse((0, 0)), shape)));
        }
    }
    let is_known = |llvm: &Llvm<'_>, name: &str| {
        // A mnemonic alone is refused either for its operands, or as an unknown instruction.
        let message = llvm.answer(name).err().unwrap_or_default();
        !message.contains("instruction") || message.contains("operand")
    };
    let known: Vec<_> =
        llvm.settle(|llvm| names.iter().filter(|name| is_known(llvm, name)).collect::<Vec<_>>())?;
    let mut attempt = |keys: &[(&str, (String, bool))]| {
        llvm.settle(|llvm| {
            let lines = keys.iter().flat_map(|(name, key)| {
                shapes
                    .get(key)
                    .into_iter()
                    .flatten()
                    .map(move |(_, shape)| (name, format!("{name}{shape}")))
            });
            lines
                .filter_map(|(name, line)| Some((name.to_string(), llvm.ask(&line)?.clone())))
                .collect::<Vec<_>>()
        })
    };
    let own: Vec<_> = known.iter().map(|&&name| (name, (name.to_owned(), false))).collect();
    let mut found = attempt(&own)?;
    // A vector opcode may have an encoding here that it has on no donor.
    let done: BTreeSet<_> = found
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| !hints.mnemonics.vector.has(name))
        .collect();
    let rest: Vec<_> = known
        .iter()
        .filter(|name| !done.contains(**name))
        .map(|&&name| (name, family(name)))
        .collect();
    found.extend(attempt(&rest)?);
    Ok(found)
}

/// The seeds among borrowed lines: those that print under the name that they were given.
pub(super) fn from_borrowed(
    survey: &Survey,
    target: usize,
    lines: &[(String, Assembled)],
) -> Seeds {
    collect(
        survey,
        target,
        lines.iter().filter(|(name, line)| printed_name(line) == *name).map(|(_, line)| line),
    )
}

pub(super) fn printed_name(line: &Assembled) -> String {
    Seed::parse(&line.text, 0).name
}
