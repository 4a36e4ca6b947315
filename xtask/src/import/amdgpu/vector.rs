//! The rows of vector ALU instructions.

use std::collections::BTreeMap;

use super::probe::{Probe, Row, none, sized};
use super::seeds::Seed;

/// Options of VOP3 and VOP3P, each with a modifier that only an opcode with the option takes.
const MODIFIERS: [(&str, &str); 15] = [
    ("bitop3", "bitop3:1"),
    ("byte_sel", "byte_sel:1"),
    ("scale_sel", "scale_sel:1"),
    ("index_key2", "index_key:2"),
    ("formats", "matrix_a_fmt:MATRIX_FMT_BF8"),
    ("scales", "matrix_a_scale:MATRIX_SCALE_ROW1"),
    ("reuse", "matrix_a_reuse"),
    ("cbsz", "cbsz:1"),
    ("abid", "abid:1"),
    ("blgp", "blgp:1"),
    ("neg", "neg:[1,0,0]"),
    ("high", "high"),
    ("lane_flags", "fi:1"),
    ("clamp", "clamp"),
    ("omod", "mul:2"),
];

/// Which DPP controls an opcode takes.
struct Dpp {
    exists: bool,
    only_broadcasts: bool,
}

impl Probe<'_> {
    /// The rows of a mnemonic's vector encodings. A short one and its VOP3 twin are one row.
    pub(super) fn vector(&self, seeds: &BTreeMap<&str, Seed>) -> Vec<Row> {
        let short = ["VOP1", "VOP2", "VOPC"]
            .into_iter()
            .find_map(|encoding| Some((encoding, seeds.get(encoding)?)));
        let is_twin = |long: &&Seed| {
            short.is_some_and(|(encoding, short)| {
                long.op == short.op + self.offset_in_vop3(encoding)
            })
        };
        let twin = seeds.get("VOP3").filter(is_twin);
        let mut rows: Vec<_> =
            short.map(|(encoding, seed)| self.short(encoding, seed, twin)).into_iter().collect();
        let by_order = ["VINTRP", "VOP3", "VOP3P", "VOP3PX2", "VOP3PX2_MAI", "VINTERP", "LDSDIR"];
        for (encoding, seed) in
            by_order.into_iter().filter_map(|encoding| Some((encoding, seeds.get(encoding)?)))
        {
            let has_attr = seed.operands.iter().any(|operand| operand.starts_with("attr"));
            rows.push(match encoding {
                "VOP3" if twin.is_some() => continue,
                "VINTRP" | "VOP3" if has_attr => self.interpolation(encoding, seed),
                "VOP3" => {
                    let row = Row::new("vop3", seed, self.arguments(seed, None, true));
                    self.long_options(row, seed).option("suffixed", !seed.suffix.is_empty())
                }
                "VINTERP" => {
                    let half = |at| if self.is_half(seed, None, at, false) { "f16" } else { "f32" };
                    let row = Row::new("vinterp", seed, (0..4).map(|at| half(at).to_owned()));
                    row.option("op_sel", self.op_sel_items(seed).is_some())
                }
                "LDSDIR" => Row::new(if has_attr { "lds_param" } else { "lds_direct" }, seed, []),
                _ => self.packed(encoding, seed),
            });
        }
        rows.extend(self.dual(seeds));
        rows
    }

    /// What VOP3 adds to the opcode numbers of a short encoding.
    fn offset_in_vop3(&self, encoding: &str) -> u64 {
        match encoding {
            "VOP1" if self.since("gfx8") && !self.since("gfx10") => 0x140,
            "VOP1" => 0x180,
            "VOP2" => 0x100,
            _ => 0,
        }
    }

    /// The row of a short encoding, with what its `long` twin adds.
    fn short(&self, encoding: &str, short: &Seed, long: Option<&Seed>) -> Row {
        let constant = short.operands.iter().position(|operand| operand.starts_with("0x"));
        let long = long.map(|long| Seed { suffix: "_e64", ..long.clone() });
        let mut arguments =
            self.arguments(long.as_ref().unwrap_or(short), Some(short), long.is_some());
        if encoding == "VOPC" {
            let result = arguments.len().checked_sub(2).filter(|&results| results > 0);
            arguments.splice(
                ..result.unwrap_or_default(),
                [result.map_or_else(none, |_| "lanes".to_owned())],
            );
        }
        // Some first sources take a constant only in the short encoding.
        let mut short_const = false;
        if let Some(first) = arguments.get_mut(1)
            && let Some(with_constants) = first.strip_suffix(".no_const")
            && self.ask(&short.with_operand(1, "1")).is_some()
        {
            *first = with_constants.to_owned();
            short_const = true;
        }
        let signature = ["vop1", "vop2", "vopc"]
            .into_iter()
            .find(|signature| signature.eq_ignore_ascii_case(encoding));
        let row = Row::new(signature.unwrap_or_default(), short, arguments)
            .option("k_middle", constant == Some(2))
            .option("k_last", constant == Some(3))
            .option("bare", short.suffix.is_empty())
            .option("short_const", short_const)
            .option("no_e64", long.is_none());
        let as_form = |suffix| Seed { suffix, ..short.clone() };
        let sdwa = self.ask(&as_form("_sdwa")).map(|line| line.text.as_str());
        let has_sdwa = self.since("gfx8") && !self.since("gfx11");
        let Dpp { exists: dpp, only_broadcasts } = self.dpp(&as_form("_dpp"));
        let row = row
            .option_if(has_sdwa, "sdwa", || sdwa.is_some())
            .option_if(has_sdwa && encoding == "VOP1", "no_dst_sel", || {
                sdwa.is_some_and(|text| text.contains("src0_sel") && !text.contains("dst_sel"))
            })
            .option_if(self.since("gfx8"), "dpp", || dpp)
            .option_if(dpp, "broadcast_only", || only_broadcasts);
        long.into_iter().fold(row, |row, long| self.long_options(row, &long))
    }

    fn dpp(&self, seed: &Seed) -> Dpp {
        let [any, new, shared] = ["row_shl:1", "row_newbcast:1", "row_share:1"]
            .map(|control| self.with(seed, control).is_some());
        Dpp { exists: any || new || shared, only_broadcasts: !any }
    }

    /// Adds the options of the VOP3 form.
    fn long_options(&self, row: Row, seed: &Seed) -> Row {
        let carries = has_carry_out(seed);
        let sources = row.arguments.len().saturating_sub(1);
        let has_half = (0..seed.operands.len()).any(|at| self.is_half(seed, None, at, false));
        let mut row = self.modifiers(row.option("carry_out", carries), seed);
        // Without true 16-bit instructions, LLVM has no way to say which half is meant.
        let implied = has_half && self.since("gfx12") && !row.options.contains(&("byte_sel", true));
        if has_half
            && !self.since("gfx12")
            && self.since("gfx11")
            && self.op_sel_items(seed).is_none()
        {
            let halves = row
                .arguments
                .iter_mut()
                .zip(&seed.operands)
                .filter(|(_, operand)| operand.ends_with(".l"));
            halves.for_each(|(argument, _)| argument.push_str(".own_half"));
        }
        let items = self.op_sel_items(seed).or(implied.then_some(sources + 1));
        let can_select = self.has_field("VOP3", "op_sel");
        let Dpp { exists: dpp, only_broadcasts } =
            self.dpp(&Seed { suffix: "_e64_dpp", ..seed.clone() });
        let knows_width = row.options.iter().any(|&(name, _)| name == "broadcast_only");
        row.option_if(can_select, "op_sel", || items == Some(sources + 1))
            .option_if(can_select, "op_sel2", || items == Some(2) && sources != 1)
            .option_if(can_select, "op_sel4", || items == Some(4) && sources != 3)
            .option_if(self.since("gfx11"), "dpp_e64", || dpp)
            .option_if(dpp && !knows_width, "broadcast_only", || only_broadcasts)
    }

    /// Adds an option for each of [`MODIFIERS`].
    fn modifiers(&self, row: Row, seed: &Seed) -> Row {
        // A modifier that the seed has could not be given again.
        let bare = Seed { modifiers: String::new(), ..seed.clone() };
        let seed = if self.ask(&bare).is_some() { &bare } else { seed };
        MODIFIERS
            .into_iter()
            .fold(row, |row, (option, modifier)| row.option(option, self.takes(seed, modifier)))
    }

    /// How many items the assembler prints in `op_sel`.
    fn op_sel_items(&self, seed: &Seed) -> Option<usize> {
        let halves = seed
            .operands
            .iter()
            .enumerate()
            .filter_map(|(at, operand)| Some((at, operand.strip_suffix(".l")?)));
        let by_half = halves.map(|(at, register)| {
            self.ask(&seed.with_operand(at, format!("{register}.h"))).map(|line| line.text.as_str())
        });
        let by_list = ["1,0", "0,1", "0,0,1", "0,0,0,1"]
            .map(|list| self.with(seed, &format!("op_sel:[{list}]")));
        let printed: Vec<_> = by_half.chain(by_list).flatten().collect();
        let (_, list) = printed.iter().find_map(|text| text.split_once("op_sel:["))?;
        let (items, _) = list.split_once(']')?;
        Some(items.split(',').count())
    }

    /// Whether an operand is half of a register. Where the target cannot tell, `usual` serves.
    fn is_half(&self, seed: &Seed, short: Option<&Seed>, index: usize, usual: bool) -> bool {
        let is_vgpr = |seed: &&Seed| {
            seed.operands.len() > index
                && seed.operands[index].starts_with('v')
                && seed.size(index) == 1
        };
        match short.filter(is_vgpr).filter(|short| !short.operands[index].starts_with("vcc")) {
            _ if self.since("gfx11") && !self.since("gfx12") => {
                seed.operands[index].ends_with(".l")
            }
            // In the short encodings, the top bit of the number tells the half.
            Some(short) if self.since("gfx12") => {
                let forced = Seed { suffix: "_e32", ..short.clone() };
                self.ask(&forced.with_register(index, 'v', 100)).is_some()
                    && self.ask(&forced.with_register(index, 'v', 200)).is_none()
            }
            _ => self
                .halves
                .get(&seed.name)
                .filter(|halves| halves.len() == seed.operands.len())
                .map_or(usual, |halves| halves[index]),
        }
    }

    /// The kinds of the result and the sources.
    fn arguments(&self, seed: &Seed, short: Option<&Seed>, is_long: bool) -> Vec<String> {
        let carries = has_carry_out(seed);
        let has_result = !(self.named.compare.has(&seed.name) && seed.operands.len() == 2);
        let operands = (0..seed.operands.len())
            .filter(|&at| !(carries && at == 1 || seed.operands[at].starts_with("0x")));
        let kind = |at: usize| {
            if at == 0 && has_result {
                let kind =
                    Some(self.kinds.half_result.of(&seed.name)).filter(|kind| !kind.is_empty());
                let half = self.is_half(seed, short, at, false).then(|| kind.unwrap_or("i16"));
                let file = match seed.operands[0].as_bytes() {
                    [b'a', ..] => ".agpr",
                    [b'v', b'0'..=b'9' | b'[', ..] => "",
                    _ => ".sgpr",
                };
                return sized(half, seed.size(0)) + file;
            }
            let classes = self.classes(seed, at, true, !is_long || self.since("gfx10"));
            if classes == ".sgpr"
                && at >= 3
                && (short.is_some() || carries || self.named.selects_by_lanes.has(&seed.name))
            {
                return "lanes".to_owned();
            }
            self.source(seed, short, at, is_long) + classes
        };
        operands.map(kind).collect()
    }

    /// A source's type, and how it differs from that type in its signs and its half.
    fn source(&self, seed: &Seed, short: Option<&Seed>, index: usize, is_long: bool) -> String {
        let changes = |text: String| {
            // With no long form, only a DPP word can have bits for the signs.
            let dpp = Seed { suffix: "_dpp", modifiers: " row_shl:1".to_owned(), ..seed.clone() };
            let seed = if is_long { seed } else { &dpp };
            let (plain, changed) = (self.ask(seed), self.ask(&seed.with_operand(index, text)));
            changed.is_some_and(|changed| plain.is_some_and(|plain| plain.bits != changed.bits))
        };
        let operand = &seed.operands[index];
        let (neg, abs) = (
            changes(format!("-{operand}")),
            changes(format!("|{operand}|")) || has_carry_out(seed),
        );
        // A source that must be a VGPR takes no constant, so another operand or the name must tell.
        let sibling = || (!is_long).then(|| self.number(seed, 1.min(index))).flatten();
        let found = self.number(seed, index).or_else(sibling);
        let by_name =
            || self.named.half_float_source.has(&seed.name).then_some("f16").filter(|_| neg);
        let size = |text| self.ask(&seed.with_operand(index, text)).map(|line| line.size);
        if size("1").is_some()
            && size("1") == size("0x1234")
            && size("1") > self.ask(seed).map(|line| line.size)
        {
            return "v2f16.signs.no_inline".to_owned();
        }
        let kind = match (found.or_else(by_name), seed.size(index)) {
            (Some("b32") | None, 1) if neg => Some("f32"),
            (Some("b64") | None, 2) if neg => Some("f64"),
            (kind, _) => kind,
        };
        let is_signed = ["f16", "bf16", "f32", "f64"].contains(&kind.unwrap_or_default());
        let signs = match (neg, abs) {
            (true, false) => ".neg",
            (true, true) if !is_signed => ".signs",
            (false, _) if is_signed && is_long => ".plain",
            _ => "",
        };
        let is_narrow = ["f16", "bf16", "i16"].contains(&kind.unwrap_or_default());
        let half = match (self.is_half(seed, short, index, is_narrow), is_narrow) {
            (true, false) => ".half",
            (false, true) if seed.size(index) == 1 => ".whole",
            _ => "",
        };
        sized(kind, seed.size(index)) + signs + half
    }

    fn interpolation(&self, encoding: &str, seed: &Seed) -> Row {
        let source = |at: usize| {
            seed.operands
                .get(at)
                .filter(|operand| operand.starts_with('v'))
                .map_or_else(none, |_| "f32".to_owned())
        };
        if encoding == "VINTRP" {
            return Row::new("vintrp", seed, [source(1)]).option("bare", seed.suffix.is_empty());
        }
        let kind = |at: usize| match source(at) {
            given if given == "f32" => {
                self.source(seed, None, at, true) + self.classes(seed, at, true, false)
            }
            absent => absent,
        };
        self.modifiers(Row::new("interp", seed, [kind(1), kind(3)]), seed)
            .option("op_sel4", self.op_sel_items(seed).is_some())
            .option("suffixed", !seed.suffix.is_empty())
    }

    /// The row of a packed or a matrix instruction.
    fn packed(&self, encoding: &str, seed: &Seed) -> Row {
        let (count, has_result) = (seed.operands.len(), !self.named.no_result.has(&seed.name));
        let is_mfma = self.named.mfma.has(&seed.name) && has_result;
        let kind = |at: usize| {
            let is_accumulator = is_mfma && (at == 0 || at == 3 && seed.size(at) == seed.size(0));
            let is_either = if is_accumulator {
                self.has("cdna2")
            } else {
                is_mfma && self.ask(&seed.with_register(at, 'a', 64)).is_some()
            };
            let own = if at == 0 && has_result {
                sized(None, seed.size(0))
                    + if seed.operands[0].starts_with('a') && !is_either { ".agpr" } else { "" }
            } else {
                self.source(seed, None, at, true)
                    + self.classes(seed, at, true, self.since("gfx10"))
            };
            let is_formatted = self.named.matrix_formats.has(&seed.name) && (1..=2).contains(&at);
            own + if is_either { ".either" } else { "" }
                + if is_formatted { ".formatted" } else { "" }
        };
        let arguments = (!has_result).then(none).into_iter().chain((0..count).map(kind));
        match encoding {
            "VOP3PX2_MAI" => return Row::new("mfma_scaled", seed, arguments),
            "VOP3PX2" => {
                let row = Row::new("wmma_scaled", seed, arguments)
                    .option("scale16", seed.size(count - 1) == 2);
                return row.option("formats", self.named.matrix_formats.has(&seed.name));
            }
            _ if is_mfma => return self.modifiers(Row::new("mfma", seed, arguments), seed),
            _ => {}
        }
        // The seed may have a list that is not the default.
        let seed = &Seed { modifiers: String::new(), ..seed.clone() };
        let sources = count - usize::from(has_result);
        let takes_list = |name: &str| {
            let lists = (0..sources).map(|set| {
                (0..sources).map(|at| if at == set { "1" } else { "0" }).collect::<Vec<_>>()
            });
            lists.filter(|list| self.takes(seed, &format!("{name}:[{}]", list.join(",")))).count()
                > 0
        };
        let zeros = self.takes(seed, &format!("op_sel_hi:[{}]", vec!["0"; sources].join(",")));
        let row = self.modifiers(Row::new("vop3p", seed, arguments), seed);
        let has_wide_key = row.options.contains(&("index_key2", true));
        row.option("op_sel", takes_list("op_sel"))
            .option("op_sel_hi", zeros)
            .option("mix", takes_list("op_sel_hi") && !zeros)
            .option("neg_lo", takes_list("neg_lo"))
            .option("neg_hi", takes_list("neg_hi"))
            .option("index_key", self.takes(seed, "index_key:1") && !has_wide_key)
            .option_if(self.since("gfx11"), "dpp_e64", || {
                self.dpp(&Seed { suffix: "_e64_dpp", ..seed.clone() }).exists
            })
    }

    /// A row for each opcode number that the mnemonic has as a half of a dual instruction.
    fn dual(&self, seeds: &BTreeMap<&str, Seed>) -> Vec<Row> {
        let places = [("VOPD_X", "x"), ("VOPD_Y", "y"), ("VOPD3_X", "x3"), ("VOPD3_Y", "y3")];
        let mut by_op = BTreeMap::<_, &Seed>::new();
        for seed in places.iter().filter_map(|(encoding, _)| seeds.get(encoding)) {
            let known = by_op.entry(seed.op).or_insert(seed);
            *known = if seed.operands.len() > known.operands.len() { seed } else { known };
        }
        let row = |seed: &Seed| {
            let constant = seed.operands.iter().position(|operand| operand.starts_with("0x"));
            let kind = |at: usize| match &seed.operands[at] {
                _ if at == 0 => sized(None, seed.size(0)),
                text if !text.starts_with('v') || text.starts_with("vcc") => "lanes".to_owned(),
                _ => self.kinds.dual_source.of(&seed.name).to_owned(),
            };
            let row = Row::new(
                "dual",
                seed,
                (0..seed.operands.len()).filter(|&at| Some(at) != constant).map(kind),
            )
            .option("k_middle", constant == Some(2))
            .option("k_last", constant == Some(3))
            .option("bitop3", self.named.bitop3.has(&seed.name));
            places.iter().fold(row, |row, (encoding, option)| {
                row.option(option, seeds.get(encoding).is_some_and(|other| other.op == seed.op))
            })
        };
        by_op.into_values().map(row).collect()
    }
}

/// Whether the second operand is a scalar result.
fn has_carry_out(seed: &Seed) -> bool {
    seed.operands.len() >= 4
        && (seed.operands[1].starts_with('s') || seed.operands[1].starts_with("vcc"))
}
