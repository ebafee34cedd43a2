#include "Commands.h"
#include "Failure.h"
#include "Files.h"
#include "Invent.h"
#include "Runner.h"
#include "Terminal.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace plait::tool {
namespace {

struct Launch {
  size_t kernel;
  int64_t startNs;
  int64_t endNs;
};

struct Total {
  void operator+=(const Total &other) {
    time += other.time;
    launches += other.launches;
  }

  Seconds time = {};
  size_t launches = 0;
};

struct Profile {
  /// Bounds the memory that a long loop of small kernels takes.
  static constexpr size_t kMaxLaunches = 1'000'000;

  void record(const Launch &launch) {
    totals[launch.kernel] +=
        {std::chrono::nanoseconds(launch.endNs - launch.startNs), 1};
    if (lastCall.size() < kMaxLaunches)
      lastCall.push_back(launch);
  }

  ArrayRef<const plait_kernel_info *> kernels;
  std::vector<Total> totals;
  std::vector<Launch> lastCall;
  size_t calls = 0;
  Seconds time = {};
};

} // namespace

/// The time of each call, in rising order.
static std::vector<Seconds> timeCalls(const Job &job, function_ref<void()> call,
                                      Seconds budget, size_t minCalls) {
  constexpr size_t kMaxCalls = 1'000'000;
  std::vector<Seconds> times;
  Seconds spent = {};
  while (job.follow(times.size() < minCalls ||
                    (spent < budget && times.size() < kMaxCalls))) {
    Clock::time_point start = Clock::now();
    call();
    spent += times.emplace_back(Clock::now() - start);
  }
  sort(times);
  return times;
}

static Profile profileCalls(const Runner &runner, Seconds budget) {
  const plait_executable_info &info = describe(runner.executable);
  plait_session *session = runner.session.get();
  Profile profile;
  profile.kernels = {info.kernels, info.kernel_count};
  profile.totals.resize(info.kernel_count);
  auto record = [](void *self, size_t kernel, int64_t start, int64_t end) {
    static_cast<Profile *>(self)->record({kernel, start, end});
  };
  check(plait_session_set_profiler(session, record, &profile));
  auto recordedCall = [&] {
    profile.lastCall.clear();
    runner.call();
  };
  for (Seconds time : timeCalls(runner.job, recordedCall, budget, 1)) {
    ++profile.calls;
    profile.time += time;
  }
  check(plait_session_set_profiler(session, nullptr, nullptr));
  return profile;
}

/// What was called, and how.
static void printHeading(const Runner &runner) {
  const plait_function_info &function = runner.function;
  plait_session *session = runner.session.get();
  auto types = map_range(runner.arguments, [](const Array &argument) {
    return formatType(argument.dtype(), argument.shape());
  });
  outs() << formatv("{0}({1}) on {2}\n", function.name, types,
                    counted(plait_session_threads(session), "thread"));
  if (plait_traffic traffic = plait_session_traffic(session);
      function.mesh && function.mesh->needs_mpi)
    outs() << formatv(
        "rank 0 of {0} sends {1} with {2} in each call\n", function.mesh->ranks,
        counted(traffic.messages, "message"), counted(traffic.bytes, "byte"));
}

static void printTimes(ArrayRef<Seconds> times) {
  auto percentile = [&](size_t number) {
    return formatTime(times[((times.size() - 1) * number + 50) / 100]);
  };
  outs() << formatv("median {0}, middle half {1} to {2}, fastest {3}, 99th "
                    "percentile {4}, slowest {5}, over {6} calls\n",
                    percentile(50), percentile(25), percentile(75),
                    percentile(0), percentile(99), percentile(100),
                    times.size());
}

/// Kernels with one label share a row.
static void
printShares(const Profile &profile, StringRef noun, size_t limit,
            function_ref<std::string(const plait_kernel_info &)> labelOf) {
  StringMap<Total> byLabel;
  for (auto [kernel, total] : zip(profile.kernels, profile.totals))
    if (total.launches != 0)
      byLabel[labelOf(*kernel)] += total;
  auto rows = to_vector(make_pointer_range(byLabel));
  std::ranges::sort(rows, std::greater(),
                    [](auto *row) { return row->second.time; });

  constexpr const char *kRow = "{0,6}  {1,8}  {2,8}  {3}\n";
  Seconds between = profile.time;
  auto printRow = [&](Total total, StringRef label) {
    outs() << formatv(kRow, formatv("{0:p1}", total.time / profile.time),
                      formatTime(total.time / profile.calls),
                      total.launches / profile.calls, label);
    between -= total.time;
  };
  outs() << "\n" << formatv(kRow, "share", "per call", "launches", noun);
  Total others;
  for (auto [rank, row] : enumerate(rows)) {
    if (rank < limit)
      printRow(row->second, row->first());
    else
      others += row->second;
  }
  if (rows.size() > limit)
    printRow(others, counted(rows.size() - limit, ("other " + noun).str()));
  printRow({between}, "between launches: copies, inlined kernels and timing");
}

/// In the Trace Event Format, which counts microseconds.
static void writeTrace(const std::string &path, const Profile &profile) {
  json::Array events;
  for (const Launch &launch : profile.lastCall) {
    const plait_kernel_info &kernel = *profile.kernels[launch.kernel];
    events.push_back(json::Object{
        {"name", kernel.name},
        {"ph", "X"},
        {"pid", 1},
        {"tid", 1},
        {"ts", (launch.startNs - profile.lastCall.front().startNs) / 1e3},
        {"dur", (launch.endNs - launch.startNs) / 1e3},
        {"args", json::Object{{"summary", kernel.summary},
                              {"location", kernel.location}}}});
  }
  writeFile(path, [&](raw_ostream &os) {
    os << json::Object{{"traceEvents", std::move(events)}} << "\n";
  });
}

void benchCommand(const Invocation &invocation, const BenchOptions &options) {
  constexpr size_t kMinCalls = 5;
  // After so many calls the runtime has code compiled for their sizes.
  constexpr size_t kCallsUntilHot = 16;
  Runner runner(invocation);
  bool invents = false;
  runner.prepare([&](Inputs inputs) {
    invents = any_of(inputs, std::logical_not());
    return inventMissing(std::move(inputs), options.sizes, Integers::Ones,
                         runner.session.get(), runner.function);
  });

  std::vector<Seconds> times;
  Profile profile;
  try {
    Progress progress("timing " + invocation.source.path);
    Seconds budget(options.seconds);
    auto call = [&] { runner.call(); };
    // The first calls touch fresh pages and start the workers.
    timeCalls(runner.job, call, budget / 10,
              describe(runner.executable).specializes ? kCallsUntilHot : 1);
    plait_executable_await_specializations(runner.executable.get());
    times = timeCalls(runner.job, call, budget, kMinCalls);
    // Reading the clock around each kernel slows a call, so it comes apart.
    profile = profileCalls(runner, budget / 2);
  } catch (Failure &failure) {
    if (invents && failure.status == Refused)
      failure.report += "note: the missing inputs were invented; give real "
                        "ones after the file\n";
    throw;
  }

  if (!runner.job.leads())
    return;
  printHeading(runner);
  printTimes(times);
  printShares(profile, "kernel", options.kernelsShown,
              [](const plait_kernel_info &kernel) {
                return join_items("  ", kernel.name, kernel.summary,
                                  kernel.location);
              });
  printShares(profile, "source line", options.kernelsShown,
              [](const plait_kernel_info &kernel) {
                return *kernel.location ? kernel.location : "unknown";
              });
  if (!options.tracePath.empty())
    writeTrace(options.tracePath, profile);
}

} // namespace plait::tool
