// Each row is scanned from one end to the other by one lane of one thread.

#include "Backends/CPU/Schedules/Schedules.h"

#include "Kernels/Emit/Scan.h"
#include "Kernels/Rows.h"
#include "Kernels/Work.h"

using namespace mlir;
using namespace plait::kernels;

namespace plait::cpu {

/// In simple operations: what it costs to gather and scatter one element.
constexpr int64_t kScatteredAccess = 8;

void emitScanKernel(const KernelContext &context) {
  auto op = cast<stablehlo::ScanOp>(rootOf(context.kernel));
  Rows rows(op);
  Size count = product(rows.others) * rows.length;
  if (count == 0)
    return;
  int64_t cost = 0;
  for (Operation &member : op.getBody().front().without_terminator())
    cost += costOf(&member);

  // Lanes run along the later dimensions, where rows lie side by side. Without
  // any, a dear body still repays gathering from rows that lie apart.
  ArrayRef<Size> others = rows.others;
  bool areApart = product(others.drop_front(rows.dimension)) == 1;
  size_t cut = areApart && cost > kScatteredAccess ? 0 : rows.dimension;
  ArrayRef<Size> outer = others.take_front(cut), inner = others.drop_front(cut);
  Size across = product(inner);
  int64_t width =
      across == 1 ? 1
                  : context.options.widthFor(rangesOf(op).typicalOf(across), 1);

  Shape taskShape(outer);
  taskShape.push_back(ceilDiv(across, width));
  auto emitTask = [&](Elements &elements, const Size &task) {
    LoopNest &nest = elements.nest();
    Index coordinates = nest.split(task, taskShape);
    Size vector = coordinates.pop_back_val();
    auto scan = [&](const Size &position) {
      Index row = coordinates;
      row.append(delinearize(position, inner, nest.ranges()));
      scanRow(elements, op, row);
    };
    nest.forEachVector(across, width, scan, Span{vector, vector + 1});
  };
  emitTasks(context, product(taskShape), count * (cost + kScatteredAccess),
            emitTask);
}

} // namespace plait::cpu
