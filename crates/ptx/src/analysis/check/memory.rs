//! The limits on a kernel's parameters and shared memory, and on a module's constants.

use isaforge_core::Span;

use crate::analysis::layout::end_of;
use crate::analysis::resources::placed_after;
use crate::generated::tables::{MAX_CONSTANT_BYTES, MAX_PARAMETER_BYTES};
use crate::types::StateSpace;
use crate::{Declaration, Error, ErrorKind, Function, FunctionKind, Linkage, Module, Target};

pub(super) fn parameters(
    function: &Function,
    target: Option<Target>,
    span: Span,
) -> Result<(), Error> {
    let size = target.map_or(0, |target| end_of(function.parameters_on(target)));
    if function.kind != FunctionKind::Kernel || size <= MAX_PARAMETER_BYTES {
        return Ok(());
    }
    let name = &function.name;
    let message =
        format!("`{name}` has {size} bytes of parameters, but {MAX_PARAMETER_BYTES} is the most");
    Err(ErrorKind::Unavailable.at(span, message))
}

/// Sums that bound what any kernel needs, so that most modules need no search of their calls.
#[derive(Default)]
pub(super) struct Totals {
    constant: u64,
    /// The shared memory outside the kernels, which any of them may reach.
    common_shared: u64,
    latest_kernel_shared: u64,
    largest_kernel_shared: u64,
}

impl Totals {
    pub(super) fn start_function(&mut self) {
        self.latest_kernel_shared = 0;
    }

    pub(super) fn add(
        &mut self,
        declaration: &Declaration,
        function: Option<&Function>,
        span: Span,
    ) -> Result<(), Error> {
        if declaration.linkage == Some(Linkage::Extern) {
            return Ok(());
        }
        let was_within_limit = self.constant <= MAX_CONSTANT_BYTES;
        let is_in_kernel = function.is_some_and(|function| function.kind == FunctionKind::Kernel);
        for variable in &declaration.variables {
            let padded = declaration.size_of(variable).saturating_add(declaration.alignment());
            let total = match declaration.space {
                StateSpace::Shared if is_in_kernel => &mut self.latest_kernel_shared,
                StateSpace::Shared => &mut self.common_shared,
                StateSpace::Const => {
                    self.constant = placed_after(self.constant, declaration, variable);
                    continue;
                }
                _ => break,
            };
            *total = total.saturating_add(padded);
        }
        self.largest_kernel_shared = self.largest_kernel_shared.max(self.latest_kernel_shared);
        if was_within_limit && self.constant > MAX_CONSTANT_BYTES {
            let message = format!(
                "the constants reach {} bytes here, but {MAX_CONSTANT_BYTES} is the most",
                self.constant
            );
            return Err(ErrorKind::Unavailable.at(span, message));
        }
        Ok(())
    }

    pub(super) fn finish(self, module: &Module, target: Option<Target>, errors: &mut Vec<Error>) {
        let Some(target) = target else { return };
        let limit = target.row().shared_bytes;
        if self.common_shared.saturating_add(self.largest_kernel_shared) <= limit {
            return;
        }
        let is_kernel =
            |function: &Function| function.kind == FunctionKind::Kernel && function.body.is_some();
        let kernels =
            module.statements.iter().filter(|each| each.as_function().is_some_and(is_kernel));
        for (resources, statement) in module.resources().into_iter().zip(kernels) {
            let (name, bytes) = (&resources.kernel.name, resources.shared_bytes);
            if bytes > limit {
                let message = format!(
                    "`{name}` has {bytes} bytes of static shared memory, but {target} allows {limit}"
                );
                errors.push(ErrorKind::Unavailable.at(statement.head_span(), message));
            }
        }
    }
}
