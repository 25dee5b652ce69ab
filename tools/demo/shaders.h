/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/* The demo's GLSL. Each shader is `common` followed by one or two parts. */

#pragma once

#include "app.h"

static const char common[] = GLSL(
   const float PI = 3.14159265;
   const vec3 SUN = vec3(-0.6509, 0.7010, 0.2914);
   const vec3 SUNLIGHT = vec3(2.6, 2.1, 1.55);
   const vec3 EYE = vec3(0.0, 2.5, 7.6);
   const vec3 FORWARD = vec3(0.0, -0.1961, -0.9806);
   const vec3 UP = vec3(0.0, 0.9806, -0.1961);
   const vec2 FOCAL = vec2(1.575, 2.8);

   vec4 from_eye(vec3 p)
   {
      vec3 v = p - EYE;
      float w = dot(v, FORWARD);
      return vec4(FOCAL * vec2(v.x, dot(v, UP)), w - 1.0, w);
   }

   vec3 from_sun(vec3 p)
   {
      vec3 right = normalize(cross(vec3(0.0, 1.0, 0.0), SUN));
      return vec3(dot(p, right), dot(p, cross(SUN, right)), -dot(p, SUN)) / 4.5;
   }

   vec3 sky(vec3 direction)
   {
      float height = max(direction.y, 0.0);
      float glow = max(dot(direction, SUN), 0.0);
      vec3 color = mix(vec3(0.95, 0.56, 0.36), vec3(0.05, 0.15, 0.45),
                       1.0 - exp(-9.0 * height));
      return color + SUNLIGHT * 0.5 * pow(glow, 6.0);
   }

   vec4 develop(vec3 light, float alpha)
   {
      return vec4(pow(1.0 - exp(-1.3 * light * sqrt(sqrt(light))), vec3(0.4545)),
                  alpha);
   }
);

/* A shape maps the unit square to a surface, for one instance. */
static const char knot_shape[] = GLSL(
   vec3 curve(float t)
   {
      float radius = 0.95 + 0.42 * cos(3.0 * t);
      return vec3(radius * sin(2.0 * t), 1.55 + radius * cos(2.0 * t),
                  0.5 * sin(3.0 * t));
   }

   void shape(vec2 uv, out vec3 p, out vec3 n, out vec4 material)
   {
      float t = 2.0 * PI * uv.x, around = 2.0 * PI * uv.y;
      vec3 along = normalize(curve(t + 0.01) - curve(t - 0.01));
      vec3 side = normalize(cross(along, vec3(0.0, 0.0, 1.0)));
      n = cos(around) * side + sin(around) * cross(along, side);
      p = curve(t) + 0.25 * n;
      material = vec4(1.0, 0.62, 0.18, 0.85);
   }
);

static const char ball_shape[] = GLSL(
   void shape(vec2 uv, out vec3 p, out vec3 n, out vec4 material)
   {
      float place = 2.0 * PI * (float(gl_InstanceID) + 0.5) / 12.0;
      float radius = 0.3 + 0.07 * cos(5.0 * place);
      float a = 2.0 * PI * uv.x, b = PI * uv.y;
      n = vec3(sin(b) * cos(a), cos(b), sin(b) * sin(a));
      p = radius * n + vec3(2.9 * sin(place), radius, 2.2 * cos(place));
      vec3 hue = 0.5 + 0.48 * cos(place + vec3(0.0, 2.1, 4.2));
      material = vec4(0.7 * hue * hue, 0.0);
   }
);

static const char shadow_vertex[] = GLSL(
   in vec2 position;

   void main()
   {
      vec3 p, n;
      vec4 material;
      shape(position, p, n, material);
      gl_Position = vec4(from_sun(p), 1.0);
   }
);

static const char shadow_fragment[] = GLSL(
   void main() {}
);

static const char object_vertex[] = GLSL(
   uniform float mirror;
   in vec2 position;
   out vec3 world, normal;
   flat out vec4 material;

   void main()
   {
      shape(position, world, normal, material);
      gl_Position = from_eye(world * vec3(1.0, mirror, 1.0));
   }
);

static const char sunlight[] = GLSL(
   uniform sampler2DShadow shadow_map;

   vec3 sunlight(vec3 p)
   {
      vec3 at = 0.5 + 0.5 * from_sun(p);
      float lit = 0.0;
      for (int i = 0; i < 4; i++) {
         vec2 offset = (vec2(i & 1, i >> 1) - 0.5) / 700.0;
         lit += texture(shadow_map, vec3(at.xy + offset, min(at.z, 0.999)));
      }
      return SUNLIGHT * lit / 4.0;
   }
);

static const char object_fragment[] = GLSL(
   uniform float mirror;
   in vec3 world, normal;
   flat in vec4 material;
   out vec4 color;

   void main()
   {
      vec3 n = normalize(normal);
      vec3 view = normalize(world - EYE * vec3(1.0, mirror, 1.0));
      vec3 ray = reflect(view, n);
      vec3 sun = sunlight(world + 0.02 * n);
      vec3 seen = sky(ray) * mix(0.12, 1.0, smoothstep(-0.3, 0.02, ray.y)) +
                  sun * 6.0 * pow(max(dot(ray, SUN), 0.0), 90.0);
      vec3 diffuse = material.rgb * (0.4 * sun * max(dot(n, SUN), 0.0) +
                                     vec3(0.16, 0.2, 0.3) * (1.3 + n.y));
      vec3 gloss = mix(vec3(0.05), material.rgb, material.a);
      gloss += (1.0 - gloss) * pow(max(1.0 + dot(view, n), 0.0), 5.0);
      color = develop(mix(diffuse, vec3(0.0), material.a) + gloss * seen, 1.0);
   }
);

static const char floor_vertex[] = GLSL(
   in vec2 position;
   out vec3 world;

   void main()
   {
      world = vec3(400.0 * position.x - 200.0, 0.0, 10.0 - 200.0 * position.y);
      gl_Position = from_eye(world);
   }
);

static const char floor_fragment[] = GLSL(
   uniform sampler2D tiles;
   in vec3 world;
   out vec4 color;

   void main()
   {
      vec3 view = normalize(world - EYE);
      vec3 stone = texture(tiles, 0.35 * (world.xz + world.zx *
                                          vec2(1.0, -1.0))).rgb;
      vec3 light = stone * (0.3 * sunlight(world) + vec3(0.13, 0.17, 0.27));
      float haze = 1.0 - exp(-0.0012 * dot(world, world));
      color = develop(mix(light, sky(view), haze), 0.72);
   }
);

static const char sky_vertex[] = GLSL(
   in vec2 position;
   out vec3 ray;

   void main()
   {
      vec2 p = 2.0 * position - 1.0;
      ray = FORWARD + vec3(p.x / FOCAL.x, 0.0, 0.0) + UP * p.y / FOCAL.y;
      gl_Position = vec4(p, 1.0, 1.0);
   }
);

static const char sky_fragment[] = GLSL(
   in vec3 ray;
   out vec4 color;

   void main()
   {
      vec3 direction = normalize(ray);
      direction.y = abs(direction.y);
      color = develop(sky(direction), 1.0);
   }
);
