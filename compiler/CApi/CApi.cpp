// Implements plait/compiler.h.

#include "Driver/Client.h"
#include "Driver/Explain.h"
#include "Driver/Pipeline.h"
#include "Driver/Verify/Verifier.h"
#include "plait/compiler.h"

#include <deque>
#include <vector>

using namespace plait;

struct plait_compiler {
  std::shared_ptr<Client> client = std::make_shared<Client>();
};

struct plait_compile_options {
  std::vector<std::pair<std::string, std::string>> settings;
};

struct plait_task {
  /// Owns the task.
  std::shared_ptr<Client> client;
  /// Null if the options are wrong.
  const Task *task = nullptr;
  std::string error = "", options = "";
};

struct plait_compilation {
  plait_compilation(plait_compile_status status, Compilation outcome)
      : status(status), result(std::move(outcome)) {
    for (const Message &message : result.messages)
      list.push_back(&diagnostics.emplace_back(
          plait_diagnostic{message.severity, message.file.c_str(), message.line,
                           message.column, message.text.c_str()}));
  }

  plait_compile_status status;
  Compilation result;
  std::deque<plait_diagnostic> diagnostics;
  std::vector<const plait_diagnostic *> list;
};

struct plait_verifier {
  /// Empty if the options are wrong.
  std::optional<verify::Verifier> verifier;
  std::string optionError;
};

static llvm::Error parse(const plait_compile_options *given,
                         TaskOptions &options) {
  if (given)
    for (const auto &[name, value] : given->settings)
      if (llvm::Error error = options.set(name, value))
        return error;
  return llvm::Error::success();
}

static plait_compile_status convert(Compilation::Status status) {
  switch (status) {
  case Compilation::Status::Ok:
    return PLAIT_COMPILE_OK;
  case Compilation::Status::Refused:
    return PLAIT_COMPILE_REFUSED;
  case Compilation::Status::Bug:
    return PLAIT_COMPILE_BUG;
  }
  llvm_unreachable("unknown status");
}

plait_compiler *plait_compiler_create() { return new plait_compiler; }

void plait_compiler_destroy(plait_compiler *compiler) { delete compiler; }

plait_compile_options *plait_compile_options_create() {
  return new plait_compile_options;
}

void plait_compile_options_destroy(plait_compile_options *options) {
  delete options;
}

void plait_compile_options_set(plait_compile_options *options, const char *name,
                               const char *value) {
  options->settings.emplace_back(llvm::StringRef(name), llvm::StringRef(value));
}

static std::unique_ptr<plait_task>
createTask(plait_compiler *compiler, llvm::StringRef name,
           const plait_compile_options *options) {
  auto handle = std::make_unique<plait_task>(compiler->client);
  TaskOptions parsed;
  llvm::Error error = parse(options, parsed);
  if (name == kPipelineName && parsed.compile.input == Input::TensorRT)
    name = kLayersPipelineName;
  llvm::Expected<const Task &> task =
      error ? std::move(error) : handle->client->getTask(name, parsed);
  if (task)
    handle->task = &*task;
  else
    handle->error = llvm::toString(task.takeError());
  handle->options = toString(parsed.compile);
  return handle;
}

plait_task *plait_task_create(plait_compiler *compiler,
                              const plait_compile_options *options) {
  return createTask(compiler, kPipelineName, options).release();
}

void plait_task_destroy(plait_task *task) { delete task; }

const char *plait_task_error(const plait_task *task) {
  return task->task ? nullptr : task->error.c_str();
}

const char *plait_task_options(const plait_task *task) {
  return task->options.c_str();
}

plait_compilation *plait_task_compile(const plait_task *task,
                                      const void *program, size_t size,
                                      const char *name) {
  plait_program only = {program, size, name, nullptr};
  return plait_task_compile_several(task, &only, 1);
}

plait_compilation *plait_task_compile_several(const plait_task *task,
                                              const plait_program *programs,
                                              size_t count) {
  if (!task->task) {
    Compilation refusal;
    refusal.add({"error", task->error});
    return new plait_compilation(PLAIT_COMPILE_BAD_OPTION, std::move(refusal));
  }
  std::vector<Program> all;
  for (const plait_program &program : llvm::ArrayRef(programs, count)) {
    llvm::StringRef bytes(static_cast<const char *>(program.data),
                          program.size);
    all.push_back({{bytes, program.name}, program.function});
  }
  Compilation result = task->task->run(all);
  plait_compile_status status = convert(result.status);
  return new plait_compilation(status, std::move(result));
}

plait_compilation *plait_compile(plait_compiler *compiler,
                                 const plait_compile_options *options,
                                 const void *program, size_t size,
                                 const char *name) {
  return plait_task_compile(createTask(compiler, kPipelineName, options).get(),
                            program, size, name);
}

plait_compilation *plait_explain(plait_compiler *compiler,
                                 const plait_compile_options *options,
                                 const void *program, size_t size,
                                 const char *name) {
  return plait_task_compile(createTask(compiler, kExplainName, options).get(),
                            program, size, name);
}

void plait_compilation_destroy(plait_compilation *compilation) {
  delete compilation;
}

plait_compile_status
plait_compilation_status(const plait_compilation *compilation) {
  return compilation->status;
}

const char *
plait_compilation_diagnostics(const plait_compilation *compilation) {
  return compilation->result.diagnostics.c_str();
}

const plait_diagnostic *const *
plait_compilation_diagnostic_list(const plait_compilation *compilation,
                                  size_t *count) {
  *count = compilation->list.size();
  return compilation->list.data();
}

const void *plait_compilation_data(const plait_compilation *compilation) {
  const auto &executable = compilation->result.output;
  return executable ? executable->getBufferStart() : nullptr;
}

size_t plait_compilation_size(const plait_compilation *compilation) {
  const auto &executable = compilation->result.output;
  return executable ? executable->getBufferSize() : 0;
}

plait_verifier *plait_verifier_create(const plait_compile_options *options,
                                      const void *program, size_t size,
                                      const char *name) {
  auto *handle = new plait_verifier;
  TaskOptions parsed;
  llvm::StringRef bytes(static_cast<const char *>(program), size);
  if (llvm::Error error = parse(options, parsed))
    handle->optionError = "error: " + llvm::toString(std::move(error)) + "\n";
  else
    handle->verifier.emplace(llvm::MemoryBufferRef(bytes, name),
                             parsed.compile);
  return handle;
}

void plait_verifier_destroy(plait_verifier *verifier) { delete verifier; }

plait_verdict plait_verifier_compare(plait_verifier *verifier,
                                     const DLTensor *arguments, size_t count) {
  return verifier->verifier ? verifier->verifier->compare({arguments, count})
                            : PLAIT_VERDICT_REFUSED;
}

plait_verdict plait_verifier_find_nan(plait_verifier *verifier,
                                      const DLTensor *arguments, size_t count) {
  return verifier->verifier ? verifier->verifier->findNaN({arguments, count})
                            : PLAIT_VERDICT_REFUSED;
}

const char *plait_verifier_shrink(plait_verifier *verifier,
                                  const DLTensor **arguments, size_t *count) {
  const verify::Verifier::Reproducer *reproducer =
      verifier->verifier ? verifier->verifier->shrink() : nullptr;
  if (!reproducer)
    return nullptr;
  *arguments = reproducer->arguments.data();
  *count = reproducer->arguments.size();
  return reproducer->program.c_str();
}

const char *plait_verifier_report(const plait_verifier *verifier) {
  return verifier->verifier ? verifier->verifier->getReport().c_str()
                            : verifier->optionError.c_str();
}
