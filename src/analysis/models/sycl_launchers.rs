//! The SYCL launches that no `parallel_for` of an `nd_range` makes: dpct's, syclcompat's and the hierarchical ones.

use super::Call;
use super::cuda::Request;
use crate::analysis::Interpreter;
use crate::analysis::summary::Marker;
use crate::analysis::value::{Handle, Key, Operand, Ty, Value};
use crate::facts::Reason;
use crate::report::Api;
use crate::syntax::EntryPoint;

/// A queue and a size of local memory may stand before a kernel's own arguments.
fn own_arguments<'a, 'b>(kernel: Value<'a>, given: &'b [Operand<'a>]) -> &'b [Operand<'a>] {
    let Value::Function(function) = kernel else { return given };
    let count = function.overloads.iter().map(|decl| decl.declared().signature.parameters.len()).max();
    let queue = given.iter().take(2).position(|argument| argument.value.ty().library_name() == "queue");
    &given[queue.map_or(0, |queue| queue + 1).max(given.len().saturating_sub(count.unwrap_or(given.len())))..]
}

impl<'a> Interpreter<'a> {
    pub(super) fn sycl_launcher(&mut self, entry: EntryPoint, call: &Call<'a, '_>) -> Option<()> {
        let (at, named) = (call.at, call.templates.first().map(|kernel| kernel.at(call.at)));
        let request = |kernel, grid, block| Request {
            kernel,
            grid,
            block,
            shared_bytes: None,
            arguments: None,
            api: Api::Sycl,
            is_module_launch: false,
            marker: Marker::EndOf(at),
            at,
        };
        let group;
        let request = match (entry, call.arguments) {
            (EntryPoint::DpctModule, &[kernel, _, grid, block, ref rest @ ..]) => {
                Request { shared_bytes: rest.first().copied(), ..request(kernel, grid, block) }
            }
            (EntryPoint::DpctLauncher, &[kernel, grid, block, ref rest @ ..]) => Request {
                shared_bytes: rest.first().copied(),
                arguments: rest.get(2..),
                ..request(kernel, grid, block)
            },
            (EntryPoint::Policy, _) if !self.is_site(at) => return None,
            (EntryPoint::SyclCompat | EntryPoint::Policy, [range, rest @ ..])
                if matches!(range.value.ty(), Ty::NdRange(_)) =>
            {
                self.approach_launch(Marker::EndOf(at), at);
                self.submit(*range, named?, &Call { arguments: own_arguments(named?.value, rest), ..*call });
                self.share_with_kernel(rest, at);
                return Some(());
            }
            (EntryPoint::SyclCompat, &[grid, block, ref rest @ ..]) => {
                Request { arguments: Some(own_arguments(named?.value, rest)), ..request(named?, grid, block) }
            }
            (EntryPoint::Policy, &[policy, ref rest @ ..]) => {
                let arguments = Some(own_arguments(named?.value, rest));
                self.configured(policy, Request { arguments, ..request(named?, policy, policy) })
            }
            (EntryPoint::Grouped, &[_, global, local, .., kernel]) => {
                let range = self.construct_nd_range(0, [global, local], at);
                self.submit(range.at(local.at), kernel, call);
                self.share_with_kernel(&[kernel], at);
                return Some(());
            }
            (EntryPoint::Hierarchical, &[grid, ref local @ .., kernel]) => {
                let block =
                    local.first().copied().unwrap_or_else(|| self.unknown(Ty::Dim3, Reason::Runtime, at).at(at));
                self.share_with_kernel(&[kernel], at);
                group = [self.unknown(Ty::Handle(Handle::Group), Reason::Runtime, at).at(at)];
                Request { arguments: Some(&group), ..request(kernel, grid, block) }
            }
            _ => return None,
        };
        self.launch(&request);
        Some(())
    }

    /// syclcompat's `launch_policy`: an `nd_range`, two ranges, or a grid and a block, and then properties.
    pub(super) fn launch_policy(&mut self, arguments: &[Operand<'a>]) -> Option<Value<'a>> {
        let bytes = arguments.iter().find_map(|argument| self.scratch_bytes(argument.value));
        match *arguments {
            [range, ..] if matches!(range.value.ty(), Ty::NdRange(_)) => Some(self.with_scratch(range.value, bytes)),
            [global, local, ..] if matches!(global.value.ty(), Ty::Range(_)) => {
                let range = self.nd_range_of_list([global, local]);
                Some(self.with_scratch(range, bytes))
            }
            [grid, block, ..] => {
                let sizes = [("gridDim", grid.value), ("blockDim", block.value)];
                let named = sizes.into_iter().chain(bytes.map(|bytes| ("dynamicSmemBytes", bytes)));
                let fields = Vec::from_iter(named.map(|(name, value)| (Key::Field(name.into()), value)));
                Some(self.record(self.library("launch_policy".into(), &[]), &fields, Value::Unset(Ty::Unknown)))
            }
            _ => None,
        }
    }
}
