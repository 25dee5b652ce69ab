# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""moderngl: instanced, textured quads that a compute shader has placed, with MSAA."""

import sys

import moderngl
import numpy as np
from PIL import Image

SIZE = (160, 120)
COUNT = 32

PLACE = """#version 430
layout(local_size_x = 32) in;
layout(std430) buffer Places { vec4 places[]; };
void main() {
    float i = float(gl_GlobalInvocationID.x);
    places[gl_GlobalInvocationID.x] =
        vec4(vec2(cos(i * 2.4), sin(i * 2.4)) * sqrt(i) * 0.15, i / 40.0, i);
}"""

VERTEX = """#version 330
in vec4 place;
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    float c = cos(place.w), s = sin(place.w);
    gl_Position = vec4(place.xy + mat2(c, s, -s, c) * (uv - 0.5) * 0.4, place.z, 1);
}"""

FRAGMENT = """#version 330
uniform sampler2D pattern;
in vec2 uv;
out vec4 color;
void main() { color = texture(pattern, uv); }"""

context = moderngl.create_context(standalone=True, backend="egl", require=430)
print("RENDERER:", context.info["GL_RENDERER"])

places = context.buffer(reserve=COUNT * 16)
places.bind_to_storage_buffer(0)
context.compute_shader(PLACE).run()
context.memory_barrier()

texels = np.random.default_rng(1).integers(0, 256, (4, 4, 3), np.uint8)
pattern = context.texture((4, 4), 3, texels.tobytes())
pattern.use()

target = context.framebuffer(
    context.renderbuffer(SIZE, samples=4), context.depth_renderbuffer(SIZE, samples=4)
)
target.use()
target.clear(0.1, 0.1, 0.2)
context.enable(moderngl.DEPTH_TEST)

program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
quads = context.vertex_array(program, [(places, "4f/i", "place")])
quads.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=COUNT)

resolved = context.simple_framebuffer(SIZE)
context.copy_framebuffer(resolved, target)
assert context.error == "GL_NO_ERROR"
Image.frombytes("RGB", SIZE, resolved.read()).save(sys.argv[-1])
