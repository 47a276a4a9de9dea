// What the simulated driver's handles point to. One lock guards it all.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "simulated/device.hpp"

struct CUfunc_st : simulated::kernel_code {};
struct CUuserObject_st {
  std::shared_ptr<void> reference;
};

struct CUgraphNode_st {
  std::size_t index;
  std::function<void()> run;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct CUstream_st {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  std::deque<std::function<bool()>> queued;  // each gives false while it is held up
  std::size_t done = 0;
  CUgraph capture = nullptr;
  bool destroyed = false;
  bool green = false;

  std::size_t end() const { return done + queued.size(); }
  template <typename Work>
  void enqueue(Work work) {
    queued.emplace_back([work = std::move(work)] { return work(), true; });
  }
  // False if a stall holds it up.
  bool run_until(std::size_t position) {
    for (; done < position; ++done) {
      if (!queued.front()()) return false;
      queued.pop_front();
    }
    return true;
  }
};

// It outlives a reset, and so does its memory.
struct CUmemPoolHandle_st {
  CUcontext context;
  std::size_t bytes = 0;
};

struct CUevent_st {
  CUcontext context;
  CUstream stream = nullptr;
  std::size_t position = 0;
};

// Its address survives a reset, as a real one's does.
struct CUctx_st {
  unsigned long long id = 0;  // 0 until it is started
  bool trapped = false;
  std::deque<CUstream_st> streams;
  std::map<std::thread::id, CUstream> default_streams;  // the legacy one under no thread's ID
  std::map<CUevent, std::unique_ptr<CUevent_st>> events;
  std::map<unsigned char*, std::vector<unsigned char>> memory[2];  // device, pinned
  std::map<const void*, void*> symbols;
};

namespace simulated {

struct machine {
  std::recursive_mutex mutex;
  CUctx_st devices[2];
  unsigned long long last_context_id = 0;
  std::map<const void*, CUfunc_st> kernels;
  settings configured;
  statistics seen;
  unsigned queries = 0;
  int captures = 0;
  unsigned long long last_stream_id = 0;
  std::map<CUdeviceptr, std::pair<CUmemoryPool, std::vector<unsigned char>>> pooled;
  std::set<CUstream> stalled;
  unsigned queries_since_launch = 0;
};

inline machine& the_machine = *new machine;
inline thread_local CUcontext current = nullptr;

CUstream resolve(CUstream stream);
// As the host would. A stall that is in the way times out.
void wait_for(CUstream stream, std::size_t position);

}  // namespace simulated
