#include "collectors/core/types/kernel_names.h"

#include <gtest/gtest.h>

namespace stepscope {
namespace {

TEST(DescribeKernel, ReturnsShortNameAndCategory) {
  const auto describe_kernel = [](const char* symbol) {
    const KernelDescription kernel = DescribeKernel(symbol);
    return kernel.short_name + " " + std::string(kCategoryLabels[ToIndex(kernel.category)]);
  };
  EXPECT_EQ(describe_kernel("_ZN2at6native13reduce_kernelILi512ELi1EfEEvT1_"),
            "reduce_kernel reduction");
  EXPECT_EQ(
      describe_kernel("void cutlass::Kernel2<cutlass_80_gemm_tn>(cutlass_80_gemm_tn::Params)"),
      "cutlass_80_gemm_tn matmul");
  EXPECT_EQ(describe_kernel("sm90_xmma_fprop_implicit_gemm"),
            "sm90_xmma_fprop_implicit_gemm convolution");
  EXPECT_EQ(describe_kernel("void (anonymous namespace)::flash_fwd<8>(int*)"),
            "flash_fwd attention");
  EXPECT_EQ(describe_kernel("_Zbroken"), "_Zbroken other");
  EXPECT_EQ(describe_kernel(""), "unnamed other");
  EXPECT_EQ(DescribeKernel("ncclDevKernel_ReduceScatter_Sum").collective,
            Collective::kReduceScatter);
}

TEST(DescribeKernel, MatchesWholeTokens) {
  using enum Category;
  const std::pair<const char*, Category> cases[] = {
      {"fast_hadamard_transform_kernel", kOther},
      {"fp8_wgrad_gemm_kernel", kMatmul},
      {"multimem_all_reduce_kernel", kCollective},
      {"void flashinfer::sampling::TopKSamplingFromProbKernel<1024>(float*)", kOther},
      {"convert_fp8_kernel", kOther},
      {"ampere_sgemm_128x64_nn", kMatmul},
      {"void cublasLt::splitKreduce_kernel<32, 16, int>(float*)", kMatmul},
      {"nvjet_sm90_tst_128x128_64x6_2x4_h_bz_NTT", kMatmul},
      {"fused_all_gather_matmul_kernel", kMatmul},
      {"sm80_xmma_wgrad_implicit_gemm_indexed_f16f16_f16f32_f32", kConvolution},
      {"void cudnn::cnn::wgrad2d_grouped_direct_kernel<float>(float*)", kConvolution},
      {"implicit_convolve_sgemm", kConvolution},
      {"cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16", kAttention},
      {"void cutlass::device_kernel<flash::FlashAttnFwdSm90<int>>(int)", kAttention},
      {"fmha_cutlassF_f16_aligned_64x64_rf_sm80", kAttention},
      {"GammaBetaBackwardCUDAKernelTemplate", kNormalization},
      {"cuApplyRMSNorm", kNormalization},
      {"cunn_SoftMaxForwardReg", kReduction},
      {"void cub::DeviceReduceKernel<int>(int*)", kReduction},
      {"void multi_tensor_apply_kernel<FusedAdamMathFunctor<float>>(int)", kOptimizer},
      {"void elementwise_kernel<Gelu(int)::{lambda()#2}>(int)", kElementwise},
      {"triton_poi_fused_convolution_relu_0", kElementwise},
      {"triton_poi_fused_all_reduce_add_1", kElementwise},
      {"triton_per_fused_native_layer_norm_2", kNormalization},
      {"triton_tem_fused_addmm_3", kMatmul},
      {"loop_convert_fusion", kElementwise},
  };
  for (const auto& [symbol, category] : cases) {
    EXPECT_EQ(DescribeKernel(symbol).category, category) << symbol;
  }
  EXPECT_EQ(DescribeKernel("multimem_all_reduce_kernel").collective, Collective::kAllReduce);
}

TEST(CategorizeOp, MatchesWholeTokens) {
  EXPECT_EQ(CategorizeOp("aten::conv2d"), Category::kConvolution);
  EXPECT_EQ(CategorizeOp("aten::_fused_adamw_"), Category::kOptimizer);
  EXPECT_EQ(CategorizeOp("aten::_convert_weight_to_int4pack"), Category::kOther);
}

}  // namespace
}  // namespace stepscope
