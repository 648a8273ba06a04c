#include "collectors/sources/torch/unwind_hook.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <stdexcept>
#include <thread>

namespace stepscope::torch {
namespace {

int g_unwind_count = 0;
void CountUnwind() { ++g_unwind_count; }

TEST(UnwindHook, IsCalledOncePerExceptionAndNotOtherwise) {
  g_unwind_count = 0;
  int call_count = 0;
  auto return_normally = [&] { ++call_count; };
  CallWithUnwindHook(return_normally, CountUnwind);
  EXPECT_EQ(call_count, 1);

  auto exit_thread = [] { pthread_exit(nullptr); };
  std::thread([&] { CallWithUnwindHook(exit_thread, CountUnwind); }).join();
  EXPECT_EQ(g_unwind_count, 0);

  auto throw_error = [] { throw std::runtime_error("out of memory"); };
  EXPECT_THROW(CallWithUnwindHook(throw_error, CountUnwind), std::runtime_error);
  EXPECT_EQ(g_unwind_count, 1);
}

}  // namespace
}  // namespace stepscope::torch
