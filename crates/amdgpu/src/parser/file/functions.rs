//! What expressions have beyond the GNU assembler's: LLVM's functions, with which a compiler sums up
//! the registers of a kernel's callees, and the specifiers that ask for a relocation.

use std::cell::Cell;
use std::rc::Rc;

use isaforge_asm::{Specifier, Symbols};

use crate::TargetId;
use crate::binary::descriptor::ReservedSgprs;
use crate::binary::relocation;
use crate::tables::{ISA, feature, table};

/// `id` is shared, since `.amdgcn_target` may set it only after the functions are defined.
pub(super) fn define(symbols: &mut Symbols, id: &Rc<Cell<Option<TargetId>>>) {
    // A function that takes any number of arguments is given them two at a time.
    symbols.define_function("max", None, |pair| pair.iter().copied().max());
    symbols.define_function("or", None, |pair| Some(pair[0] | pair[1]));
    symbols.define_function("alignto", Some(2), |pair| align(pair[0], pair[1]));
    symbols.define_function("occupancy", Some(7), occupancy);

    let shared = id.clone();
    symbols.define_function("totalnumvgprs", Some(2), move |arguments| {
        let &[agprs, vgprs] = arguments else { return None };
        // From CDNA 2 on, the accumulation registers follow the others in one file.
        if agprs != 0 && shared.get()?.target.has_feature(feature::CDNA2) {
            return Some(align(vgprs, 4)?.wrapping_add(agprs));
        }
        Some(agprs.max(vgprs))
    });
    let shared = id.clone();
    symbols.define_function("extrasgprs", Some(3), move |arguments| {
        let &[vcc, flat_scratch, xnack] = arguments else { return None };
        let target = shared.get()?.target;
        let reserved = ReservedSgprs {
            vcc: vcc != 0,
            flat_scratch: flat_scratch != 0,
            xnack_mask: xnack != 0,
        };
        Some(reserved.count(target) as i64)
    });

    for entry in ISA.tables[usize::from(table::SPECIFIERS)] {
        let of_number: Option<fn(i64) -> i64> = match entry.value {
            relocation::ABS32_LO => Some(|whole| whole & 0xffff_ffff),
            relocation::ABS32_HI => Some(|whole| (whole as u64 >> 32) as i64),
            _ => None,
        };
        symbols.define_specifier(Specifier { text: entry.name, kind: entry.value, of_number });
    }
}

fn align(value: i64, to: i64) -> Option<i64> {
    Some((value as u64).checked_next_multiple_of(to as u64)? as i64)
}

/// How many waves fit, by the rules of LLVM's `AMDGPUMCExpr`, which numbers gfx8 as 7 and gfx10 as 9.
fn occupancy(arguments: &[i64]) -> Option<i64> {
    let &[most, granule, all_vgprs, generation, mut waves, sgprs, vgprs] = arguments else {
        return None;
    };
    if sgprs != 0 {
        // The most SGPRs for ten waves, for nine, and so on.
        let steps: &[i64] = if generation >= 7 { &[80, 88, 100] } else { &[48, 56, 64, 72, 80] };
        let passed = steps.partition_point(|&step| step < sgprs) as i64;
        waves = waves.min(if generation >= 9 { most } else { 10 - passed });
    }
    if vgprs != 0 {
        waves = waves.min(most);
    }
    if vgprs != 0 && vgprs >= granule {
        waves = waves.min(all_vgprs.checked_div(align(vgprs, granule)?)?.max(1));
    }
    Some(waves)
}
