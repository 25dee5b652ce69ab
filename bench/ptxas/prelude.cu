/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * GLSL's names in CUDA C, with buffers and uniforms reached and checked as the
 * driver does it.
 */

typedef unsigned uint;

struct __align__(16) range {
   char *address;
   uint size;
};

struct __align__(16) uniforms {
   float s, t;
   uint n, m;
};

template <typename T> struct element {
   range buffer;
   uint offset;

   __device__ bool inside() const
   {
      return buffer.size >= min(offset, 0x7fffffffu) + 4;
   }

   __device__ T *pointer() const
   {
      T *p = (T *)(buffer.address + offset);
      __builtin_assume(__isGlobal(p));
      return p;
   }

   __device__ operator T() const
   {
      return inside() ? *pointer() : T(0);
   }

   __device__ void operator=(T value)
   {
      if (inside())
         *pointer() = value;
   }
};

template <typename T> struct buffer {
   range binding;

   __device__ element<T> operator[](uint index) const
   {
      return {binding, index * 4};
   }
};

__device__ inline uint
atomicAdd(element<uint> e, uint value)
{
   return e.inside() ? atomicAdd(e.pointer(), value) : 0;
}

#define KERNEL(name)                                                           \
   extern "C" __global__ void __launch_bounds__(128)                           \
      name(const uniforms *__restrict__ block, const range *__restrict__ ranges)

#define BEGIN                                                                  \
   const buffer<float> a = {ranges[0]}, b = {ranges[1]}, c = {ranges[2]};       \
   const buffer<uint> u = {ranges[3]}, v = {ranges[4]};                      \
   const float s = block->s, t = block->t;                                     \
   const uint n = block->n, m = block->m;                                      \
   const uint lid = threadIdx.x, group = blockIdx.x, i = group * 128 + lid;    \
   __shared__ float tile[128];                                                 \
   __shared__ uint counts[128]

#define ROLLED              _Pragma("unroll 1")
#define barrier             __syncthreads
#define inversesqrt         rsqrtf
#define exp2                exp2f
#define log2                __log2f
#define sin                 __sinf
#define cos                 __cosf
#define bitCount            __popc
#define findMSB(x)          (31 - __clz(x))
#define bitfieldReverse     __brev
#define floatBitsToUint     __float_as_uint
#define clamp(x, low, high) min(max(x, low), high)
#define AT(x) &x
