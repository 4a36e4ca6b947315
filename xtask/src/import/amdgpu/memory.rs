//! The rows of vector memory instructions.

use super::probe::{Probe, Row, none};
use super::seeds::Seed;

impl Probe<'_> {
    pub(super) fn memory(&self, encoding: &str, seed: &Seed) -> Row {
        let row = match encoding {
            "DS" => return self.data_share(seed),
            "EXP" => return Row { op: None, ..Row::new("export", seed, []) },
            "MUBUF" | "MTBUF" | "VBUFFER" => self.buffer(encoding, seed),
            "FLAT" | "GLOBAL" | "SCRATCH" => self.segment(encoding, seed),
            _ if self.named.tensor.has(&seed.name) => Row::new("tensor", seed, []),
            _ => self.image(encoding, seed),
        };
        let is_store = self.named.store.has(&seed.name)
            || self.with(seed, "th:TH_STORE_NT").is_some_and(|text| text.contains("TH_STORE"));
        row.option("store", is_store).option("atomic", self.named.atomic.has(&seed.name))
    }

    fn data_share(&self, seed: &Seed) -> Row {
        let operands = self.by_field(seed, "DS", ["vdst", "addr", "data0", "data1"]);
        let is_swizzle = self.with(seed, "offset:1").is_some_and(|text| text.contains("swizzle("));
        let is_gds_only = seed.modifiers.contains("gds");
        Row::new("ds", seed, operands.map(|index| self.tuple(seed, index)))
            .option("offset", self.takes(seed, "offset:1") && !is_swizzle)
            .option("offsets", self.takes(seed, "offset0:1"))
            .option("swizzle", is_swizzle)
            .option_if(self.has_field("DS", "gds") && !self.has("cdna2"), "gds", || {
                self.takes(seed, "gds") && !is_gds_only
            })
            .option("gds_only", is_gds_only)
    }

    /// Whether there is a form with `lds` and without the first operand.
    fn loads_to_lds(&self, seed: &Seed) -> bool {
        let operands = seed.operands.iter().skip(1).cloned().collect();
        self.named.load.has(&seed.name)
            && self.with(&Seed { operands, ..seed.clone() }, "lds").is_some()
    }

    fn buffer(&self, encoding: &str, seed: &Seed) -> Row {
        match seed.operands.len() {
            0 | 1 => {
                let seed = &Seed { operands: Vec::new(), ..seed.clone() };
                Row::new("buffer_cache", seed, [])
                    .option_if(self.has("cdna3"), "cached", || self.takes(seed, "sc1"))
            }
            2 => Row::new("buffer_from_lds", seed, []),
            count => {
                let signature =
                    if self.named.typed_buffer.has(&seed.name) { "mtbuf" } else { "mubuf" };
                let data = (count == 4).then_some(0);
                let larger = seed.with_operand(0, format!("v[0:{}]", seed.size(0)));
                let only_lds = seed.modifiers.contains("lds");
                Row::new(signature, seed, [self.tuple(seed, data)])
                    .option_if(self.has_field(encoding, "tfe"), "tfe", || {
                        self.with(&larger, "tfe").is_some()
                    })
                    .option_if(self.has_field(encoding, "lds"), "lds", || {
                        only_lds || self.loads_to_lds(seed)
                    })
                    .option("lds_only", only_lds)
            }
        }
    }

    fn segment(&self, encoding: &'_ str, seed: &Seed) -> Row {
        if self.named.tensor.has(&seed.name) {
            return Row::new("tensor_state", seed, seed.operands.first().map(|_| "x2".to_owned()));
        }
        if seed.operands.is_empty() {
            return Row::new("global_cache", seed, []);
        }
        let operands = self.by_field(seed, encoding, ["vdst", "addr", "data"]);
        let mut arguments = operands.map(|index| self.tuple(seed, index));
        let has_base = seed.operands.last().is_some_and(|last| last.starts_with('s'));
        if encoding != "SCRATCH" && operands[1].is_some() {
            arguments[1] = "x2".to_owned();
        }
        let signature = ["flat", "global", "scratch"]
            .into_iter()
            .find(|segment| segment.eq_ignore_ascii_case(encoding));
        // An offset is scaled only when it is added to a scalar base.
        let mut based = seed.clone();
        if let (Some(address), false, false) = (operands[1], has_base, encoding == "SCRATCH") {
            based.operands[address] = "v0".to_owned();
            based.operands.retain(|operand| operand != "off");
            based.operands.push("s[0:1]".to_owned());
        }
        Row::new(signature.unwrap_or_default(), seed, arguments)
            .option_if(self.has_field(encoding, "lds"), "lds", || self.loads_to_lds(seed))
            .option_if(self.has_field(encoding, "scale_offset"), "scaled", || {
                self.takes(&based, "scale_offset")
            })
    }

    /// What an address holds is spelled out in the mnemonic.
    fn image(&self, encoding: &str, seed: &Seed) -> Row {
        let (Self { named, kinds, .. }, name) = (self, &seed.name);
        if named.ray.has(name) {
            let arguments = [format!("x{}", seed.size(0)), kinds.ray.of(name).to_owned()];
            return Row::new("ray", seed, arguments).option("d16", seed.size(0) == 4);
        }
        let extras = [&named.offset, &named.bias, &named.depth_compare];
        let extra = extras.iter().filter(|extra| extra.has(name)).count();
        let (gradients, lod) = (kinds.gradients.of(name), kinds.level.of(name));
        let is_gather = self.named.gather.has(&seed.name)
            || (self.named.gather_since_gfx11.has(&seed.name) && self.since("gfx11"));
        let has_sampler = seed.operands.len() == 4;
        let arguments = [
            (if is_gather { "gathered" } else { "texel" }).to_owned(),
            if self.since("gfx10") { format!("extra{extra}{gradients}{lod}") } else { none() },
            if self.since("gfx10") { none() } else { format!("x{}", seed.size(1)) },
            if has_sampler { "x4".to_owned() } else { none() },
        ];
        let halved = seed.with_operand(0, "v[0:1]");
        Row::new("image", seed, arguments)
            .option_if(self.has_field(encoding, "d16"), "d16", || {
                self.with(seed, "d16").or(self.with(&halved, "d16")).is_some()
            })
            .option_if(self.since("gfx12"), "sampled", || encoding == "VSAMPLE" && !has_sampler)
    }
}
