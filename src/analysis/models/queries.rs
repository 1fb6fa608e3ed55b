//! Device, kernel and occupancy queries.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::trail::{Note, Spot};
use crate::analysis::value::{Int, Key, Library, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Interval, Op, Query, Term};
use crate::facts::{Cause, Reason};
use crate::ir::At;

/// What a query answers.
#[derive(Clone, Copy)]
enum Answer {
    Limit(Query),
    PerAxis(fn(u8) -> Query),
    /// Anything from 1 to a limit.
    UpTo(Query),
    Positive,
    /// A count that is 0 where nothing fits.
    Natural,
}

/// What a kernel's registers and local memory leave of the device's largest group.
const KERNEL_LIMIT: Answer = Answer::UpTo(Query::WorkGroupSize);

/// By a property's name in lower case and without underscores, as every toolkit's spellings then agree.
fn answer(property: &str) -> Option<Answer> {
    let axis = |prefix: &str| {
        property
            .strip_prefix(prefix)
            .and_then(|axis| ["x", "y", "z"].iter().position(|own| *own == axis))
            .map(|axis| axis as u8)
    };
    Some(match property {
        "maxthreadsperblock" | "maxworkgroupsize" => Answer::Limit(Query::WorkGroupSize),
        "maxthreadsdim" | "maxworkitemsizes" => Answer::PerAxis(Query::WorkItemSize),
        "maxgridsize" | "maxndrangesize" => Answer::PerAxis(Query::GroupCount),
        "warpsize" | "maxsubgroupsize" => Answer::Limit(Query::SubGroupSize),
        "sharedmemperblock" | "maxsharedmemoryperblock" | "localmemsize" => Answer::Limit(Query::LocalMemory),
        // A multiprocessor's share is about what one group can opt in to, and guards ask for it in that sense.
        "sharedmemperblockoptin"
        | "maxsharedmemoryperblockoptin"
        | "sharedmempermultiprocessor"
        | "maxsharedmemorypermultiprocessor" => Answer::Limit(Query::LocalMemoryOptIn),
        "workgroupsize" | "preferredworkgroupsizemultiple" | "maxnumsubgroups" => KERNEL_LIMIT,
        "multiprocessorcount" | "maxcomputeunits" | "maxthreadspermultiprocessor" | "maxworkitemspercomputeunit" => {
            Answer::Positive
        }
        _ => Answer::Limit(axis("maxblockdim").map(Query::WorkItemSize).or(axis("maxgriddim").map(Query::GroupCount))?),
    })
}

/// Whether a type is a struct that a runtime fills with a device's properties.
pub fn is_device_description(ty: Ty) -> bool {
    matches!(ty.library_name(), "cudaDeviceProp" | "hipDeviceProp_t" | "CUdevprop")
}

fn normalised(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace('_', "");
    let prefixes = ["cudadevattr", "hipdeviceattribute", "cudeviceattribute", "cufuncattribute"];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
}

impl<'a> Interpreter<'a> {
    fn positive(&mut self, cause: Cause) -> Term {
        self.symbol(Interval::new(1, i32::MAX.into()), Depends::empty(), Cause { reason: Reason::Device, ..cause })
    }

    fn answered(&mut self, answer: Answer, ty: IntType, spot: Option<Spot<'a>>, cause: Cause) -> Value<'a> {
        let trail = spot.and_then(|spot| self.step(spot, Note::Said("asked of the device"), None));
        let term = match answer {
            Answer::Limit(query) => self.terms.device(query),
            Answer::Positive => self.positive(cause),
            Answer::Natural => self.symbol(Interval::new(0, i32::MAX.into()), Depends::empty(), cause),
            Answer::UpTo(query) => {
                let (any, limit) = (self.positive(cause), self.terms.device(query));
                self.terms.binary(Op::Min, any, limit)
            }
            Answer::PerAxis(query) => {
                let axes = [0, 1, 2].map(|axis| Int { term: self.terms.device(query(axis)), ty, trail });
                let elements: Vec<_> = (0..).map(Key::Element).zip(axes.map(Value::Int)).collect();
                return if ty == IntType::U64 {
                    self.extent(Ty::Range(3), axes)
                } else {
                    self.record(Ty::Array(&Ty::Int(IntType::I32), None), &elements, Value::Void)
                };
            }
        };
        Value::Int(Int { term, ty, trail })
    }

    /// A property by one of the names that the toolkits have for it.
    pub(super) fn ask_device(&mut self, property: &str, at: At) -> Option<Value<'a>> {
        let cause = self.cause(Reason::Device, at);
        let tag = match property {
            "sub_group_sizes" => Depends::OFFERED_WIDTHS,
            "double_fp_config" => Depends::FP64_ASPECT,
            "has_fp64" => {
                let term = self.terms.symbol(Interval::BOOLEAN, Depends::FP64_ASPECT);
                return Some(Value::Int(Int { term, ty: IntType::BOOL, trail: None }));
            }
            _ => return Some(self.answered(answer(&normalised(property))?, IntType::U64, Some(self.spot(at)), cause)),
        };
        let list = self.opaque(Ty::Unknown, cause);
        Some(self.realise(Opaque { depends: tag, ..list }))
    }

    /// A member of the structs that CUDA and HIP fill in.
    pub fn device_property(&mut self, owner: &'a Opaque<'a>, key: Key) -> Option<Value<'a>> {
        let is_width_list = owner.depends.contains(Depends::OFFERED_WIDTHS) && owner.cause.reason == Reason::Device;
        if is_width_list && matches!(key, Key::Element(_) | Key::Index(_)) {
            return Some(self.offered_width(key, owner.cause));
        }
        let Key::Field(name) = key else { return None };
        let answer = match owner.ty.library_name() {
            _ if is_device_description(owner.ty) => answer(&normalised(&name))?,
            "cudaFuncAttributes" | "hipFuncAttributes" if name == "maxThreadsPerBlock" => KERNEL_LIMIT,
            _ => return None,
        };
        let is_bytes = matches!(answer, Answer::Limit(Query::LocalMemory | Query::LocalMemoryOptIn));
        let ty = if is_bytes && owner.ty.library_name() != "CUdevprop" { IntType::U64 } else { IntType::I32 };
        Some(self.answered(answer, ty, None, owner.cause))
    }

    /// One of the sub-group sizes that the device offers. Runtimes list them from the least.
    fn offered_width(&mut self, key: Key, cause: Cause) -> Value<'a> {
        let term = if key == Key::Element(0) {
            let narrowest = self.terms.device(Query::NarrowestSubGroup);
            self.terms.tagged(Depends::OFFERED_WIDTHS, narrowest)
        } else {
            let any = self.symbol(Interval::new(1, i32::MAX.into()), Depends::OFFERED_WIDTHS, cause);
            let widest = self.terms.device(Query::SubGroupSize);
            self.terms.binary(Op::Min, any, widest)
        };
        Value::Int(Int { term, ty: IntType::U64, trail: None })
    }

    fn answer_through(&mut self, pointer: Value<'a>, answer: Answer, at: At) {
        if let Value::Int(int) =
            self.answered(answer, IntType::I32, Some(self.spot(at)), self.cause(Reason::Device, at))
        {
            self.store_through(pointer, int.term, int.trail);
        }
    }

    pub fn query_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let (spot, cause) = (Some(self.spot(call.at)), self.cause(Reason::Device, call.at));
        let lists_widths = |operand: Option<&Operand<'a>>| {
            operand.is_some_and(|operand| self.depends(operand.value).contains(Depends::OFFERED_WIDTHS))
        };
        if lists_widths(call.object.as_ref().or(call.arguments.first())) {
            let width = match call.name {
                "back" | "max_element" => Some(Answer::Limit(Query::SubGroupSize)),
                "front" | "min_element" => Some(Answer::Limit(Query::NarrowestSubGroup)),
                _ => None,
            };
            if let Some(width) = width.map(|width| self.answered(width, IntType::U64, spot, cause)) {
                let is_iterator = call.object.is_none();
                return Some(if is_iterator {
                    Value::Pointer(self.state.allocate(width, Lifetime::Lasting))
                } else {
                    width
                });
            }
        }
        if call.object.is_some() {
            let (property, ty) = match call.name {
                "get_info" | "get_work_group_info" => {
                    (self.undefined_name(*call.templates.first()?)?.as_str(), IntType::U64)
                }
                // dpct keeps SYCL's order of axes, also where it gives an array.
                "get_max_work_item_sizes" => ("max_work_item_sizes", IntType::U64),
                getter => (getter.strip_prefix("get_").filter(|_| call.arguments.is_empty())?, IntType::I32),
            };
            if matches!(property, "sub_group_sizes" | "double_fp_config") {
                return self.ask_device(property, call.at);
            }
            let answer = answer(&normalised(property))
                .filter(|answer| ty == IntType::U64 || !matches!(answer, Answer::UpTo(_)))?;
            let value = self.answered(answer, ty, spot, cause);
            return Some(match (value, call.templates.first()) {
                (
                    Value::Record(sizes),
                    Some(Value::Type(Ty::Library(Library { arguments: [Value::Int(rank)], .. }))),
                ) => self.record(Ty::Range(self.terms.value(rank.term)?.clamp(1, 3) as u8), sizes.fields, sizes.rest),
                _ => value,
            });
        }
        match (call.name, call.arguments) {
            ("get_kernel_info", _) => {
                let property = self.undefined_name(*call.templates.get(1)?)?;
                return self.ask_device(&property, call.at);
            }
            (
                "cudaDeviceGetAttribute" | "hipDeviceGetAttribute" | "cuDeviceGetAttribute" | "cuFuncGetAttribute",
                [result, attribute, _],
            ) => {
                let answer = answer(&normalised(&self.undefined_name(attribute.value)?))?;
                self.answer_through(
                    result.value,
                    if call.name == "cuFuncGetAttribute" { KERNEL_LIMIT } else { answer },
                    call.at,
                );
            }
            (name, [groups, size, rest @ ..])
                if name.contains("OccupancyMaxPotentialBlockSize") || name == "calculate_max_potential_wg" =>
            {
                self.answer_through(groups.value, Answer::Positive, call.at);
                self.answer_through(size.value, KERNEL_LIMIT, call.at);
                let limit = rest
                    .get(if name.starts_with("cuOccupancy") { 3 } else { 2 })
                    .filter(|_| name.ends_with("BlockSize"))
                    .map(|limit| self.int(limit.value, limit.at).term);
                if let (Some(limit), Some(place)) =
                    (limit.filter(|&limit| self.terms.range(limit).low > 0), self.target_of(size.value))
                    && let Value::Int(int) = self.load(place)
                {
                    let term = self.terms.binary(Op::Min, int.term, limit);
                    self.store_through(size.value, term, int.trail);
                }
            }
            (name, [groups, ..]) if name.contains("OccupancyMaxActiveBlocks") => {
                self.answer_through(groups.value, Answer::Natural, call.at)
            }
            _ => return None,
        }
        Some(self.status(call))
    }
}
