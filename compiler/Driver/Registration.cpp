#include "Driver/Registration.h"

#include "Backends/Host/Host.h"
#include "Driver/Pipeline.h"
#include "Executor/Transforms/Passes.h"
#include "Kernels/Transforms/Passes.h"
#include "Plan/Transforms/Passes.h"
#include "Sizes/SizesDialect.h"
#include "StableHLO/CHLO/Chlo.h"
#include "StableHLO/Distribute/Passes.h"
#include "StableHLO/Expand/Passes.h"
#include "StableHLO/IR/Attributes.h"
#include "StableHLO/Legalize/Passes.h"
#include "StableHLO/Shapes/Passes.h"
#include "StableHLO/Shapes/ValueRanges.h"
#include "StableHLO/Simplify/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shape/IR/Shape.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

#include <mutex>

namespace plait {

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::func::FuncDialect, SizesDialect>();
  registry.insert<mlir::arith::ArithDialect, mlir::quant::QuantDialect,
                  mlir::shape::ShapeDialect>();
  registry.insert<mlir::math::MathDialect, mlir::scf::SCFDialect,
                  mlir::tensor::TensorDialect, mlir::vector::VectorDialect>();
  registry.insert<stablehlo::StablehloDialect, chlo::ChloDialect,
                  plan::PlanDialect, executor::ExecutorDialect>();
  registry.insert<host::HostDialect>();
  for (const plan::BackendEntry &target : allTargets())
    target.addDialect(registry);
  stablehlo::registerRangeModels(registry);
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

std::unique_ptr<mlir::MLIRContext> createContext() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<mlir::MLIRContext>(
      registry, mlir::MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  return context;
}

static void registerPipeline(llvm::StringRef name, llvm::StringRef summary,
                             decltype(&buildPipeline) build) {
  mlir::registerPassPipeline(
      name, summary,
      [build](mlir::OpPassManager &passes, llvm::StringRef text, auto report) {
        auto options = CompileOptions::createFromString(text);
        if (!options)
          return mlir::failure();
        if (llvm::Error error = checkValues(*options))
          return report(llvm::toString(std::move(error)));
        build(passes, *options);
        return mlir::success();
      },
      [](auto describe) { describe(CompileOptions()); });
}

void registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerPipeline(kPipelineName,
                     "The whole way from StableHLO to an executable",
                     buildPipeline);
    registerPipeline(kLayersPipelineName, "The same from TensorRT's layers",
                     buildLayersPipeline);
    mlir::registerCanonicalizerPass();
    mlir::registerCSEPass();
    stablehlo::registerLegalizePasses();
    stablehlo::registerShapesPasses();
    stablehlo::registerSimplifyPasses();
    stablehlo::registerExpandPasses();
    stablehlo::registerDistributePasses();
    plan::registerPlanPasses();
    kernels::registerKernelPasses();
    executor::registerExecutorPasses();
    host::registerHostPasses();
    for (const plan::BackendEntry &target : allTargets())
      target.registerPasses();
  });
}

} // namespace plait
