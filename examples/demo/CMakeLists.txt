stepscope_add_cuda_program(demo_train train.cu)
