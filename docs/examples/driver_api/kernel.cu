// Writes out the bytes of each parameter but the last, end to end.
extern "C" __global__ void record(uint4 a, uint4 b, uint2 c, float4 d, unsigned char* e,
                                  unsigned char* out) {
  memcpy(out, &a, 16);
  memcpy(out + 16, &b, 16);
  memcpy(out + 32, &c, 8);
  memcpy(out + 40, &d, 16);
  memcpy(out + 56, static_cast<void*>(&e), 8);
}
