// A stream, like a graph, is a list of work. It runs when someone waits for it.

#include "StandIn.h"

#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace plait::stand_in {
namespace {

using Graph = std::vector<Work>;

struct Stream {
  Graph waiting = {};
  std::optional<Graph> recording = std::nullopt;
};

/// The default streams have the handles 0, 1 and 2 on each device.
constexpr intptr_t kFirstHandle = 3;
auto &streams = *new std::map<std::pair<int, intptr_t>, Stream>;
intptr_t nextHandle = kFirstHandle;
thread_local bool isRecording = false;

Stream &find(void *handle) {
  std::pair key(currentDevice(), reinterpret_cast<intptr_t>(handle));
  require(key.second < kFirstHandle || streams.contains(key),
          "the stream is not of this context");
  return streams[key];
}

void finish(Stream &stream) {
  for (const Work &work : std::exchange(stream.waiting, {}))
    work();
}

} // namespace

void enqueue(void *handle, Work work) {
  Stream &stream = find(handle);
  (stream.recording ? *stream.recording : stream.waiting)
      .push_back(std::move(work));
}

void requireNoCapture() {
  require(!isRecording, "this is not permitted while a stream is capturing");
}

void finishAllStreams() {
  requireNoCapture();
  for (auto &[key, stream] : streams)
    finish(stream);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuStreamCreate(intptr_t *handle, unsigned) {
  return answer(
      [&] { streams[{currentDevice(), *handle = nextHandle++}] = {}; });
}

int cuStreamSynchronize(void *handle) {
  return answer([&] {
    require(!find(handle).recording,
            "cannot wait for a stream that is capturing");
    count("waits");
    finish(find(handle));
  });
}

int cuCtxSynchronize() { return answer(finishAllStreams); }

int cuStreamDestroy_v2(void *handle) {
  return answer([&] {
    finish(find(handle));
    streams.erase({currentDevice(), reinterpret_cast<intptr_t>(handle)});
  });
}

int cuStreamBeginCapture_v2(void *handle, int) {
  return answer([&] {
    requireNoCapture();
    require(reinterpret_cast<intptr_t>(handle) >= kFirstHandle,
            "a default stream cannot capture");
    find(handle).recording.emplace();
    isRecording = true;
  });
}

int cuStreamEndCapture(void *handle, Graph **graph) {
  return answer([&] {
    std::optional<Graph> recorded = std::exchange(find(handle).recording, {});
    require(recorded.has_value(), "the stream is not capturing");
    isRecording = false;
    require(!setting("SPOILS_GRAPHS", 0), "the capture was invalidated");
    *graph = new Graph(recorded.value_or(Graph()));
  });
}

int cuGraphInstantiateWithFlags(Graph **executable, const Graph *graph,
                                unsigned long long) {
  return answer([&] { *executable = new Graph(*graph); });
}

int cuGraphLaunch(const Graph *graph, void *stream) {
  return answer([&] {
    for (const Work &work : *graph)
      enqueue(stream, work);
    count("replays");
  });
}

int cuGraphDestroy(const Graph *graph) {
  return answer([&] { delete graph; });
}
int cuGraphExecDestroy(const Graph *graph) { return cuGraphDestroy(graph); }
}
// NOLINTEND(readability-identifier-naming)

} // namespace plait::stand_in
