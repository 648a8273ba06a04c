// A training loop in C that marks its steps, phases and ranges. It needs no GPU.
#include <stdio.h>
#include <stepscope/stepscope.h>

enum { kStepCount = 100, kBatchSize = 32 };

int main(void) {
  stepscope_start();
  stepscope_gauge* loss_gauge = NULL;
  stepscope_gauge_register("loss", &loss_gauge);

  double weight = 0;
  for (int step = 0; step < kStepCount; ++step) {
    stepscope_range_push_role(NULL, STEPSCOPE_ROLE_FORWARD, NULL);
    const double error = weight - 3;
    stepscope_range_pop();

    stepscope_range_push_role(NULL, STEPSCOPE_ROLE_OPTIMIZER, NULL);
    stepscope_range_push("sgd");
    weight -= 0.1 * error;
    stepscope_range_pop();
    stepscope_range_pop();

    stepscope_gauge_set(loss_gauge, error * error);
    stepscope_add_samples(kBatchSize);
    stepscope_step();
  }
  printf("weight %.2f\n", weight);
  return 0;
}
