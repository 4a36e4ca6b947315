use isaforge_amdgpu::describe_hooked;
use isaforge_amdgpu::types::Isa;

use super::{Reference, bits};

pub(super) const REFERENCE: Reference = Reference {
    isa: "amdgpu",
    names: bits::names::<Isa>,
    entries: |query| bits::entries::<Isa>(query, describe_hooked),
};
