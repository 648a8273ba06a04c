stepscope_add_cuda_program(known_work known_work.cu)
stepscope_add_cuda_program(graph_lifecycle graph_lifecycle.cu)
stepscope_add_cuda_program(example_train ../../examples/train.cu)
stepscope_add_cuda_program(busy_calls busy_calls.cu)
stepscope_add_cuda_program(first_launches first_launches.cu)
stepscope_add_cuda_program(after_graph after_graph.cu)

stepscope_add_injection_library(toggling_tracer)
