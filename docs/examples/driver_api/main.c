/* Plain C with the driver API: main kernel.fatbin */
#include <cuda.h>
#include <cuvarargs/cuvarargs.h>
#include <stdio.h>
#include <string.h>

/* Packed by hand, end to end, the float4 would lie at 40. The kernel reads it at 48. */
struct values {
  unsigned a[4], b[4], c[2];
  float d[4];
  CUdeviceptr e;
};

int main(int argc, char** argv) {
  CUcontext context = NULL;
  CUmodule module = NULL;
  CUfunction function = NULL;
  CUdeviceptr out = 0;
  size_t offset = 0;
  size_t size = 0;
  const struct values sent = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10}, {0.5F, 1, 2, 4}, 0x1000};
  if (argc != 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&function, module, "record") ||
      cuMemAlloc(&out, sizeof sent) || cuFuncGetParamInfo(function, 3, &offset, &size)) {
    return 2;
  }
  printf("the float4: by hand at %zu, in the kernel at %zu\n", offsetof(struct values, d), offset);

  const char* signature = "uint4, uint4, uint2, float4, unsigned char*, unsigned char*";
  const cuvarargs_kernel kernel = {
      .struct_size = sizeof kernel, .function = function, .signature = signature};
  const cuvarargs_config config = {sizeof config, {1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};
  cuvarargs_list* list = NULL;
  cuvarargs_bytes bytes;
  if (cuvarargs_list_create(&list) ||
      cuvarargs_push_format(list, signature, sent.a, sent.b, sent.c, sent.d, (void*)sent.e,
                            (void*)out) ||
      cuvarargs_list_bytes(list, &bytes) || cuvarargs_call(&kernel, &config, bytes) ||
      cuvarargs_synchronize(NULL)) {
    fprintf(stderr, "%s\n", cuvarargs_last_message());
  }
  cuvarargs_list_destroy(list);

  unsigned char arrived[sizeof sent];
  return cuMemcpyDtoH(arrived, out, sizeof sent) || offset != 48 ||
         memcmp(arrived, (const unsigned char*)&sent, sizeof sent) != 0;
}
