/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

layout(local_size_x = 128) in;

layout(std430, binding = 0) buffer A { float a[]; };
layout(std430, binding = 1) buffer B { float b[]; };
layout(std430, binding = 2) buffer C { float c[]; };
layout(std430, binding = 3) buffer U { uint u[]; };
layout(std430, binding = 4) buffer V { uint v[]; };

uniform float s, t;
uniform uint n, m;

shared float tile[128];
shared uint counts[128];

#define KERNEL(name) void main()
#define BEGIN uint lid = gl_LocalInvocationID.x, group = gl_WorkGroupID.x, i = group * 128u + lid
#define ROLLED
#define AT(x) x
