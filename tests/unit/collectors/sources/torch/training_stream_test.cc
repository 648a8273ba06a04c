#include "collectors/sources/torch/training_stream.h"

#include <gtest/gtest.h>

namespace stepscope::torch {
namespace {

using enum recording::LoopEvent::Type;

constexpr TorchStream kComputeStream{1, 0, 3};
constexpr TorchStream kSideStream{1, 0, 35};

TEST(TrainingStream, IsSelectedOnlyForFetchesOnItsDevice) {
  TrainingStream stream;
  EXPECT_FALSE(stream.SelectStream(kFetchBegin, 0));
  stream.ObserveEvent(kBackwardBegin, kComputeStream, false);
  stream.ObserveEvent(kUpdateEnd, kSideStream, false);
  EXPECT_EQ(stream.SelectStream(kFetchBegin, 0).value_or(kSideStream).id, kComputeStream.id);
  EXPECT_EQ(stream.SelectStream(kFetchEnd, 0).value_or(kSideStream).id, kComputeStream.id);
  EXPECT_FALSE(stream.SelectStream(kFetchBegin, 1));
  EXPECT_FALSE(stream.SelectStream(kBackwardBegin, 0));
}

TEST(TrainingStream, IsNeverCapturingOrExternalStream) {
  TrainingStream stream;
  stream.ObserveEvent(kBackwardBegin, kComputeStream, false);
  stream.ObserveEvent(kBackwardBegin, kSideStream, true);
  EXPECT_FALSE(stream.SelectStream(kFetchBegin, 0));
  stream.ObserveEvent(kBackwardBegin, {1, 0, 0x7f00'0000'1000}, false);
  EXPECT_FALSE(stream.SelectStream(kFetchBegin, 0));
}

}  // namespace
}  // namespace stepscope::torch
