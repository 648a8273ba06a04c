// write_ipc_samples DIRECTORY: writes one file of each IPC format with the product's writers, with
// a distinct value in each field. test_proto_schemas.py decodes them.
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include "common/ipc/control_file.h"
#include "common/ipc/segment_file.h"
#include "common/ipc/trace_file.h"

namespace stepscope {
namespace {

void WriteSamples(const std::filesystem::path& directory) {
  const Series histogram{Metric::kPhaseDuration, {"data"}, 1.5, 2, {{-3, 7}}, {{0.875, 4}}};
  if (const auto error =
          ipc::SegmentWriter(directory).Publish({"job", "11", 3, 1000, 2000, {histogram}, "run"})) {
    throw std::system_error(error, "cannot write the segment");
  }

  const CollectorConfig config{
      0.5,   Collection::kHost,    Detail::kKernel,        7,       false, true, false,
      "job", {"a", "b", "c", "d"}, OpEvents::kSynchronous, {5, 2.5}};
  if (const auto error = ipc::WriteControlFile(directory, config)) {
    throw std::system_error(error, "cannot write the control file");
  }

  const ipc::TraceRequest request{1, "job", 1000, 2000, 5, 100'000};
  const UniqueFd fd = ipc::CreateSharedFile(ipc::GetTraceRequestPath(directory));
  if (!ipc::WriteFrame(fd.get(), 0, 0, ipc::EncodeTraceRequest(request))) {
    throw std::system_error(errno, std::generic_category(), "cannot write the trace request");
  }

  const TraceSlice slice{TraceSlice::Kind::kKernel,  "gemm", 1000, 20, 7, 2, 900, "mm", 64,
                         {1, 2, 3, 4, 5, 6, 7, 8, 9}};
  ipc::SpoolWriter spool(directory, request);
  spool.Append({"11", {slice}, 5, true, TraceEnd::kTimedOut});
  // The writer deletes its file on destruction, so this keeps a copy.
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() == ".spool")
      std::filesystem::copy_file(entry, directory / "spool");
  }
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: write_ipc_samples DIRECTORY");
  stepscope::WriteSamples(argv[1]);
} catch (const std::exception& error) {
  std::cerr << "write_ipc_samples: " << error.what() << "\n";
  return 1;
}
