#pragma once

#include "Driver/Diagnostics.h"
#include "Driver/Options.h"
#include "Driver/Units.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plait {

class CrashGuard;

struct Program {
  llvm::MemoryBufferRef bytes;
  /// What the file calls its function, unless that keeps its own name.
  llvm::StringRef function = {};
};

/// The outcome of running a task on some programs.
struct Compilation {
  enum class Status { Ok, Refused, Bug };

  void add(Message message) {
    diagnostics += message.str();
    messages.push_back(std::move(message));
  }

  Status status = Status::Refused;
  std::vector<Message> messages;
  /// The same as text.
  std::string diagnostics;
  /// Null unless the status is Ok.
  std::unique_ptr<llvm::WritableMemoryBuffer> output;
};

/// A kind of task: the passes for some options, and how their result is saved.
struct TaskDefinition {
  std::function<void(mlir::OpPassManager &, const CompileOptions &)>
      buildPipeline;
  /// Returns null after emitting an error.
  std::function<std::unique_ptr<llvm::WritableMemoryBuffer>(
      llvm::ArrayRef<executor::Unit>)>
      write;
  /// Whether that is a .plait file, to which engines can be added.
  bool isExecutable = false;
};

/// A pipeline with its options fixed. It is immutable: each run has pass
/// managers and a context of its own. So threads can share a task, no
/// instrumentation piles up, and a program's weights go with its run.
class Task {
public:
  static llvm::Expected<std::unique_ptr<Task>>
  create(const TaskDefinition &definition, const TaskOptions &options);

  Compilation run(llvm::ArrayRef<Program> programs) const;
  Compilation run(llvm::MemoryBufferRef program) const {
    return run(llvm::ArrayRef<Program>(Program{program}));
  }

private:
  /// What is being compiled, in case it crashes.
  struct Work {
    llvm::MemoryBufferRef program;
    CompileOptions options;
  };

  Task(const TaskDefinition &definition, const TaskOptions &given);

  void compile(llvm::ArrayRef<Program> programs, CrashGuard &guard, Work &work,
               Compilation &result) const;
  /// Null after an error.
  std::unique_ptr<llvm::WritableMemoryBuffer>
  build(llvm::ArrayRef<Program> programs, mlir::MLIRContext &context,
        Work &work, mlir::TimingScope &timing,
        Units::Compile runPipeline) const;
  bool printsIR() const;
  void enableIRPrinting(mlir::PassManager &passes) const;
  /// Returns a note that tells the user of the outcome.
  std::string writeReproducer(const Work &work) const;

  TaskDefinition definition;
  CompileOptions options;
  DebugOptions debug;
};

} // namespace plait
