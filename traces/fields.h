#pragma once

#include <concepts>
#include <tuple>

#include "traces/records.h"

// The stored fields of each type, in their stored order. One list serves reading and writing.
namespace mlasim::trace {

template <typename T, typename Type>
concept Is = std::same_as<std::remove_const_t<T>, Type>;

// clang-format off
auto fields(Is<Tiling> auto& v) { return std::tie(v.tile[0], v.tile[1], v.tile[2], v.align_c16, v.cblock); }
auto fields(Is<TensorDesc> auto& v) { return std::tie(v.name, v.dtype, v.shape, v.pixels, v.tiling); }
auto fields(Is<Operand> auto& v) { return std::tie(v.place, v.input, v.offset, v.desc); }
auto fields(Is<NetworkParams> auto& v) { return std::tie(v.executable, v.cycles, v.source, v.resident_bytes); }
auto fields(Is<TiledDemand> auto& v) { return std::tie(v.exposed_bytes, v.hidden_bytes, v.busy, v.alone); }
auto fields(Is<JobProgram> auto& v) { return std::tie(v.name, v.unit, v.inputs, v.ops, v.output_bytes, v.scratch_bytes, v.results, v.measured); }
auto fields(Is<QueueSpec> auto& v) { return std::tie(v.capacity, v.overflow, v.per_stream); }
auto fields(Is<RunSettings> auto& v) { return std::tie(v.preset, v.queue_depth, v.overflow, v.output, v.cpu_visible); }
auto fields(Is<OutputChoice> auto& v) { return std::tie(v.max_buffers, v.drop); }
auto fields(Is<JobSettings> auto& v) { return std::tie(v.async, v.pool_buffers, v.defer_invalidate, v.priority); }
auto fields(Is<InputSpec> auto& v) { return std::tie(v.queue, v.run); }
auto fields(Is<JobSpec> auto& v) { return std::tie(v.program, v.settings); }
auto fields(Is<RelaySpec> auto& /*empty*/) { return std::tie(); }
auto fields(Is<CombineSpec> auto& v) { return std::tie(v.key); }
auto fields(Is<OutputSpec> auto& v) { return std::tie(v.queue, v.owned, v.own_when_full, v.cpu_visible, v.loan_limit, v.run, v.choice); }
auto fields(Is<NodeSpec> auto& v) { return std::tie(v.name, v.role); }
auto fields(Is<LinkSpec> auto& v) { return std::tie(v.from, v.to, v.queue, v.stream); }
auto fields(Is<PipelineSpec> auto& v) { return std::tie(v.name, v.nodes, v.links); }
auto fields(Is<MeasuredStep> auto& v) { return std::tie(v.before, v.time_scale, v.after); }
auto fields(Is<CpuWork> auto& v) { return std::tie(v.calls, v.handoffs, v.tensors, v.copy_bytes, v.flush_bytes, v.invalidate_bytes, v.fixed); }
auto fields(Is<Finding::Note> auto& v) { return std::tie(v.text, v.site); }
auto fields(Is<Finding> auto& v) { return std::tie(v.kind, v.severity, v.message, v.notes, v.advice); }

auto fields(Is<Header> auto& v) { return std::tie(v.origin, v.subject, v.platform, v.seed, v.faults, v.notes); }
auto fields(Is<NameDefined> auto& v) { return std::tie(v.id, v.text); }
auto fields(Is<LayoutDefined> auto& v) { return std::tie(v.id, v.tensors); }
auto fields(Is<SpecDefined> auto& v) { return std::tie(v.id, v.spec); }
auto fields(Is<StackLine> auto& v) { return std::tie(v.function, v.file, v.line); }
auto fields(Is<StackDefined> auto& v) { return std::tie(v.site, v.lines); }
auto fields(Is<Step> auto& v) { return std::tie(v.thread, v.gap, v.action); }
auto fields(Is<FindingMade> auto& v) { return std::tie(v.time, v.finding); }
auto fields(Is<MemoryObserved> auto& v) { return std::tie(v.time, v.event); }
auto fields(Is<End> auto& v) { return std::tie(v.time, v.crashed); }

auto fields(Is<BufferRef> auto& v) { return std::tie(v.loan, v.index); }
auto fields(Is<Wait> auto& /*empty*/) { return std::tie(); }
auto fields(Is<Wake> auto& v) { return std::tie(v.thread); }
auto fields(Is<Join> auto& v) { return std::tie(v.thread); }
auto fields(Is<SleepUntil> auto& v) { return std::tie(v.span); }
auto fields(Is<Build> auto& v) { return std::tie(v.pipeline, v.spec, v.site); }
auto fields(Is<Push> auto& v) { return std::tie(v.pipeline, v.input, v.wait, v.timeout, v.site, v.layout, v.buffers, v.stream, v.number, v.pts_ns, v.trial, v.failed, v.measured); }
auto fields(Is<Pull> auto& v) { return std::tie(v.pipeline, v.output, v.timeout, v.site); }
auto fields(Is<Pulled> auto& v) { return std::tie(v.outcome, v.loan); }
auto fields(Is<Read> auto& v) { return std::tie(v.buffer); }
auto fields(Is<Release> auto& v) { return std::tie(v.loan, v.hold); }
auto fields(Is<Work> auto& v) { return std::tie(v.work); }
auto fields(Is<Submit> auto& v) { return std::tie(v.program, v.inputs, v.output, v.before, v.after); }
auto fields(Is<Allocate> auto& v) { return std::tie(v.buffer, v.size, v.heap); }
auto fields(Is<Free> auto& v) { return std::tie(v.buffer); }
auto fields(Is<Maintain> auto& v) { return std::tie(v.action, v.buffer, v.size); }
auto fields(Is<Close> auto& v) { return std::tie(v.pipeline, v.how, v.input); }
auto fields(Is<Exit> auto& v) { return std::tie(v.process); }

// The greatest value that a stored enumeration may have.
constexpr auto greatest(DType /*tag*/) { return DType::Float64; }
constexpr auto greatest(PixelFormat /*tag*/) { return PixelFormat::I420; }
constexpr auto greatest(Operand::Place /*tag*/) { return Operand::Place::Scratch; }
constexpr auto greatest(OpKind /*tag*/) { return OpKind::Tiled; }
constexpr auto greatest(CycleSource /*tag*/) { return CycleSource::Estimate; }
constexpr auto greatest(Unit /*tag*/) { return Unit::Dma; }
constexpr auto greatest(Overflow /*tag*/) { return Overflow::DropIncoming; }
constexpr auto greatest(Preset /*tag*/) { return Preset::Reliable; }
constexpr auto greatest(OutputMode /*tag*/) { return OutputMode::Owned; }
constexpr auto greatest(CombineSpec::Key /*tag*/) { return CombineSpec::Key::Pts; }
constexpr auto greatest(Severity /*tag*/) { return Severity::Error; }
constexpr auto greatest(Heap /*tag*/) { return Heap::Mla; }
constexpr auto greatest(CacheMaintained::Action /*tag*/) { return CacheMaintained::Action::Invalidate; }
constexpr auto greatest(MappingEnded::Cause /*tag*/) { return MappingEnded::Cause::Freed; }
constexpr auto greatest(Origin /*tag*/) { return Origin::Capture; }
constexpr auto greatest(PullOutcome /*tag*/) { return PullOutcome::End; }
constexpr auto greatest(Closing /*tag*/) { return Closing::Destroy; }
// clang-format on

} // namespace mlasim::trace
