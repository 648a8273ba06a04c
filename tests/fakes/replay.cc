// replay CAPTURE STEPS: replays the step in the file CAPTURE on the fake GPU STEPS times, and
// annotates it through the C API. If STEPS is 0, it runs until it is terminated.
#include <cuda.h>
#include <stepscope/stepscope.h>

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "tests/fakes/device.h"

namespace {

struct Action {
  std::string command;
  std::vector<uint8_t> record;
  std::string name;
};

// plain_tracer.cc writes the format.
std::vector<Action> ReadCapture(std::istream&& input) {
  std::vector<Action> actions;
  for (Action action; input >> action.command; action = {}) {
    if (std::string hex; action.command == "launch" && input >> hex) {
      for (size_t i = 0; i < hex.size(); i += 2) {
        action.record.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
      }
    }
    std::getline(input, action.name);
    action.name.erase(0, 1);
    actions.push_back(action);
  }
  return actions;
}

}  // namespace

int main(int argc, char** argv) {
  // Never freed, because activity records point to the kernel names until the process exits.
  const auto& actions = *new std::vector(ReadCapture(std::ifstream(argc == 3 ? argv[1] : "")));
  if (actions.empty()) {
    std::cerr << "usage: replay CAPTURE STEPS\n";
    return 2;
  }
  cuInit(0);
  const long step_count = std::stol(argv[2]);
  for (long step = 0; step_count == 0 || step < step_count; ++step) {
    for (const Action& action : actions) {
      if (action.command == "push") stepscope_range_push(action.name.c_str());
      if (action.command == "pop") stepscope_range_pop();
      if (action.command == "launch") {
        fake_launch(action.record.data(), action.record.size(), action.name.c_str());
      }
    }
    stepscope_step_on_stream(nullptr);
    fake_synchronize();
  }
}
