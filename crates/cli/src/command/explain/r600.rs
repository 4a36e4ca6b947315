use isaforge_r600::describe_hooked;
use isaforge_r600::types::Isa;

use super::{Reference, bits};

pub(super) const REFERENCE: Reference = Reference {
    isa: "r600",
    names: bits::names::<Isa>,
    entries: |query| bits::entries::<Isa>(query, describe_hooked),
};
