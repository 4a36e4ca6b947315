//! The rows of scalar instructions.

use super::probe::{Probe, Row, none, sized};
use super::seeds::Seed;

/// How the assembler starts to print each kind of symbolic immediate.
const SYMBOLS: [(&str, &str); 7] = [
    ("hwreg(", "hwreg"),
    ("sendmsg(", "sendmsg"),
    ("gpr_idx(", "gpr_idx"),
    ("lgkmcnt(", "waitcnt"),
    ("depctr_", "depctr"),
    ("instid0(", "delay"),
    ("UC_VERSION", "version"),
];

impl Probe<'_> {
    pub(super) fn scalar(&self, encoding: &str, seed: &Seed) -> Row {
        let count = seed.operands.len();
        let register =
            |index: Option<usize>| index.map_or_else(none, |index| sized(None, seed.size(index)));
        let source = |index: usize| {
            sized(self.number(seed, index), seed.size(index))
                + self.classes(seed, index, false, true)
        };
        let last = count.checked_sub(1);
        let symbol = last.and_then(|last| self.symbol(seed, last));
        match encoding {
            "SOP1" | "SOP2" => {
                let [result] = self.by_field(seed, encoding, ["sdst"]);
                let constant = seed.operands.iter().position(|operand| operand.starts_with("0x"));
                if let Some(symbol) = symbol {
                    return Row::new("sop1_immediate", seed, [register(result), symbol.to_owned()]);
                }
                let sources =
                    (0..count).filter(|&index| Some(index) != result && Some(index) != constant);
                let arguments = [register(result)].into_iter().chain(sources.map(source));
                Row::new(if encoding == "SOP1" { "sop1" } else { "sop2" }, seed, arguments)
                    .option("k_middle", constant.is_some() && constant != last)
                    .option("k_last", constant.is_some() && constant == last)
            }
            "SOPC" => match symbol {
                Some(symbol) => Row::new("sopc_immediate", seed, [source(0), symbol.to_owned()]),
                None => Row::new("sopc", seed, (0..count).map(source)),
            },
            "SOPK" => self.with_immediate(seed),
            "SOPP" => {
                let plain = Seed {
                    operands: vec!["1".to_owned()],
                    modifiers: String::new(),
                    ..seed.clone()
                };
                match (last, self.ask(&plain)) {
                    (Some(_), _) => Row::new("sopp", seed, [self.immediate(&plain, 0)]),
                    (None, Some(_)) => Row::new("sopp", seed, ["optional".to_owned()]),
                    (None, None) => Row::new("sopp", seed, []),
                }
            }
            _ => self.scalar_memory(encoding, seed),
        }
    }

    /// The row of a SOPK instruction: an immediate, and perhaps a register before or after it.
    fn with_immediate(&self, seed: &Seed) -> Row {
        let count = seed.operands.len();
        let is_first = count == 2 && self.symbol(seed, 0).is_some();
        let immediate = if is_first { 0 } else { count - 1 };
        let other = (0..count)
            .find(|&index| index != immediate && seed.operands[index].starts_with(['s', 'n']));
        // Only the name tells whether the register is written.
        let is_read = is_first || self.named.reads_sopk_register.has(&seed.name);
        let register = other.map_or_else(none, |index| sized(None, seed.size(index)));
        let (result, source) = if is_read { (none(), register) } else { (register, none()) };
        Row::new("sopk", seed, [result, source, self.immediate(seed, immediate)])
            .option("immediate_first", is_first)
            .option(
                "null_register",
                other.is_some_and(|index| {
                    self.ask(&seed.with_operand(index, "s0")).is_none()
                        && seed.operands[index] == "null"
                }),
            )
    }

    /// The kind of an operand that has a notation of its own, if it has one.
    fn symbol(&self, seed: &Seed, index: usize) -> Option<&'static str> {
        let one = self.ask(&seed.with_operand(index, "1")).map_or("", |line| &line.text);
        let others = |text: &str| {
            (0..seed.operands.len())
                .any(|other| other != index && seed.operands[other].contains(text))
        };
        let found = SYMBOLS.iter().find(|(text, _)| {
            !others(text) && (one.contains(text) || seed.operands[index].contains(text))
        });
        found.map(|(_, kind)| *kind).or(self.named.version.has(&seed.name).then_some("version"))
    }

    /// The kind of an immediate, told by how the assembler prints numbers and whether it takes a label.
    fn immediate(&self, seed: &Seed, index: usize) -> String {
        let is_hex = |typed: &str| {
            self.ask(&seed.with_operand(index, typed)).is_some_and(|line| line.text.contains("0x"))
        };
        let takes_label = self
            .ask(&seed.with_operand(index, "label"))
            .is_some_and(|line| line.text.contains("label"));
        let plain = match (is_hex("1"), is_hex("100")) {
            (true, _) => "hex",
            (false, true) => "imm",
            (false, false) if takes_label => "branch",
            (false, false) => "decimal",
        };
        self.symbol(seed, index).unwrap_or(plain).to_owned()
    }

    fn scalar_memory(&self, encoding: &str, seed: &Seed) -> Row {
        let registers = |index: Option<usize>| {
            index.map_or_else(none, |index| format!("x{}", seed.size(index)))
        };
        let [data] = self.by_field(seed, encoding, ["sdata"]);
        // The base is the one tuple besides the data.
        let base =
            (0..seed.operands.len()).find(|&index| Some(index) != data && seed.size(index) > 1);
        if encoding == "SMRD" {
            return Row::new("smrd", seed, [registers(data), registers(base)]);
        }
        let row = if self.named.prefetch.has(&seed.name) {
            Row::new("prefetch", seed, [registers(base)])
        } else {
            let constant =
                if data.is_none() && base == Some(1) { "imm".to_owned() } else { none() };
            Row::new("smem", seed, [registers(data), registers(base), constant])
        };
        row.option("buffer", base.is_some_and(|base| seed.size(base) == 4))
            .option("store", self.named.store.has(&seed.name))
            .option("cached", self.takes(seed, "glc") | self.takes(seed, "scope:SCOPE_SE"))
            .option_if(self.has_field(encoding, "scale_offset"), "scaled", || {
                self.takes(seed, "scale_offset")
            })
    }
}
