// The ways in which a kernel becomes loops.

#pragma once

#include "Backends/CPU/Schedules/Tasks.h"

namespace plait::cpu {

class Attention;
class Tiles;

/// For a map, reduce, row, update or scatter: the loops of LoopSchedule.h.
void emitLoopKernel(const KernelContext &context);
/// For a `cpu.matmul` and its epilogue: blocks of register tiles.
void emitMatmulKernel(const KernelContext &context, Tiles &tiles);
void emitAttentionKernel(const KernelContext &context,
                         const Attention &attention, Tiles &tiles);
/// For a kernel that ends in a scan, or in a sort.
void emitScanKernel(const KernelContext &context);
void emitSortKernel(const KernelContext &context);

} // namespace plait::cpu
