// Answers the step detector's OpQuery from the next few ops of one thread. Its callback is
// thread-local and removes itself, so it costs other threads and the rest of the step nothing.
#pragma once

#include "collectors/core/recording/loop_event.h"
#include "collectors/sources/torch/torch_abi.h"
#include "common/base/mutex.h"

namespace stepscope::torch {

// Thread-safe: each thread has its own query. There is one instance, which is never destroyed.
class OpProbe {
 public:
  // `callback_mutex` is held while a callback is added or removed. See TorchHooks::mutex().
  OpProbe(const TorchAbi& abi, Mutex& callback_mutex)
      : abi_(abi), callback_mutex_(callback_mutex) {}

  // Replaces the calling thread's query. It ends when the thread builds an autograd node, or after
  // a fixed number of ops. The caller must hold no lock.
  void SetQuery(recording::OpQuery query);

  // Returns whether the calling thread's last query saw a compiled region, and resets that flag.
  static bool TakeCompiledCall();

 private:
  static RecordFunctionCallback::Context OnOpStart(const RecordFunction& op);
  static void OnOpEnd(const RecordFunction&, void*);

  void InspectOp(const RecordFunction& op) const;
  void RemoveCallback() const;

  const TorchAbi& abi_;
  Mutex& callback_mutex_;
};

}  // namespace stepscope::torch
