/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

/*
 * Every way for the GPU to take words from one object to another. Objects are
 * bound again before each use, as GL asks, but never unbound: a driver must see
 * another context's change although Mesa skips a binding that is the same.
 */

#include "sharing.h"

#define WORD_FORMAT GL_RED_INTEGER, GL_UNSIGNED_INT

/* The most that GL lets a driver ask of a uniform block's offset. */
#define BLOCK_SIZE 256

/* Uniforms are shared, so a draw's own values are in an attribute: where it
 * reads, where it writes, and in which row of its source.
 */
static const char vertex_shader[] = GLSL(
   layout(location = 0) in uint attribute_word;
   layout(location = 1) in ivec4 place; layout(location = 0) uniform uint salt;
   layout(binding = 0, std140) uniform block { uvec4 vectors[16]; };
   layout(binding = 0) uniform usampler2D image;
   layout(binding = 1) uniform usamplerBuffer texels; flat out uint word;

   void main() {
      int at = place.x + gl_VertexID;
      vec2 pixel = vec2(place.y + gl_VertexID, place.z) + 0.5;

      word = SOURCE + salt;
      gl_Position = vec4(pixel / 32.0 - 1.0, 0, 1);
   });

/* Big enough for any texture here. The shader above relies on it. */
#define VIEWPORT 64

static const char fragment_shader[] =
   GLSL(flat in uint word; out uint color; void main() { color = word; });

/* A dispatch has no attributes, so its own values are in a uniform block. */
static const char compute_shader[] = GLSL(
   layout(local_size_x = 1) in; layout(location = 0) uniform uint salt;
   layout(binding = 1) uniform place { uvec2 firsts; };
   layout(binding = 0) readonly buffer source { uint from[]; };
   layout(binding = 1) writeonly buffer target { uint to[]; };

   void main() {
      uvec2 at = firsts + gl_WorkGroupID.x;
      to[at.y] = from[at.x] + salt;
   });

void
create_program(struct thread *thread, enum program_kind kind)
{
   static const char *const sources[] = {
      [FROM_ATTRIBUTE] = "#define SOURCE attribute_word\n",
      [FROM_UNIFORM_BLOCK] = "#define SOURCE vectors[at / 4][at % 4]\n",
      [FROM_TEXEL_BUFFER] = "#define SOURCE texelFetch(texels, at).r\n",
      [FROM_TEXTURE] =
         "#define SOURCE texelFetch(image, ivec2(at, place.w), 0).r\n",
   };
   struct program *program = &world.programs[kind];

   glDeleteProgram(program->name);
   program->name =
      kind == BETWEEN_STORAGE
         ? USE_SHADERS(.version = 450, .compute = compute_shader)
         : USE_SHADERS(.version = 450, .common = sources[kind],
                       .vertex = vertex_shader, .fragment = fragment_shader);

   /* Only now: Mesa tells no other context that a uniform has changed. */
   program->salt = below(thread, 256);
   glProgramUniform1ui(program->name, 0, program->salt);
}

void
set_up_context(struct thread *thread)
{
   glCreateFramebuffers(1, &thread->draw_framebuffer);
   glCreateFramebuffers(1, &thread->read_framebuffer);
   glBindFramebuffer(GL_DRAW_FRAMEBUFFER, thread->draw_framebuffer);
   glBindFramebuffer(GL_READ_FRAMEBUFFER, thread->read_framebuffer);
   glViewport(0, 0, VIEWPORT, VIEWPORT);

   glCreateTextures(GL_TEXTURE_BUFFER, 1, &thread->buffer_texture);
   glCreateBuffers(1, &thread->places);
   glNamedBufferData(thread->places, 16, NULL, GL_DYNAMIC_DRAW);
   glBindBufferBase(GL_UNIFORM_BUFFER, 1, thread->places);
}

void
draw_to(const struct thread *thread, const struct object *texture)
{
   glNamedFramebufferTexture(thread->draw_framebuffer, GL_COLOR_ATTACHMENT0,
                             texture->name, 0);
}

static void
read_from(const struct thread *thread, const struct object *texture)
{
   glNamedFramebufferTexture(thread->read_framebuffer, GL_COLOR_ATTACHMENT0,
                             texture->name, 0);
}

/* NULL if it is another thread's for now. */
static const struct program *
use_program(const struct thread *thread, enum program_kind kind)
{
   const struct program *program = &world.programs[kind];

   if (program->user != READ_BY_ALL && program->user != thread->index)
      return NULL;

   glUseProgram(program->name);
   return program;
}

static void
draw(const struct thread *thread, enum program_kind kind, struct span to,
     struct span from)
{
   const GLuint source = from.object->name;
   const GLintptr offset = span_offset(from);
   GLint at = 0;

   if (kind == FROM_ATTRIBUTE) {
      glBindBuffer(GL_ARRAY_BUFFER, source);
      glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 0, (void *)offset);
      glEnableVertexAttribArray(0);
   } else if (kind == FROM_UNIFORM_BLOCK) {
      at = (GLint)(offset % BLOCK_SIZE / 4);
      glBindBufferRange(GL_UNIFORM_BUFFER, 0, source,
                        offset - offset % BLOCK_SIZE, BLOCK_SIZE);
   } else if (kind == FROM_TEXEL_BUFFER) {
      at = (GLint)(offset / 4);
      glTextureBuffer(thread->buffer_texture, GL_R32UI, source);
      glBindTextureUnit(1, thread->buffer_texture);
   } else {
      at = (GLint)from.first;
      glBindTextureUnit(0, source);
   }

   /* Its last buffer may be mapped by now. */
   if (kind != FROM_ATTRIBUTE)
      glDisableVertexAttribArray(0);

   draw_to(thread, to.object);
   glVertexAttribI4i(1, at, (GLint)to.first, (GLint)to.row, (GLint)from.row);
   glDrawArrays(GL_POINTS, 0, (GLsizei)to.count);
}

static void
dispatch(const struct thread *thread, struct span to, struct span from)
{
   const GLuint firsts[] = {span_offset(from) / 4, span_offset(to) / 4};

   glNamedBufferSubData(thread->places, 0, sizeof(firsts), firsts);
   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, from.object->name);
   glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, to.object->name);
   glDispatchCompute(to.count, 1, 1);
   glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

static const char *
copy(struct thread *thread, struct span to, struct span from)
{
   const GLuint source = from.object->name, target = to.object->name;
   const GLint x = (GLint)from.first, y = (GLint)from.row;
   const GLint to_x = (GLint)to.first, to_y = (GLint)to.row;
   const GLsizei width = (GLsizei)to.count;
   const bool as_framebuffer = from.object->is_texture && below(thread, 2);

   if (as_framebuffer)
      read_from(thread, from.object);

   if (!from.object->is_texture && !to.object->is_texture) {
      glCopyNamedBufferSubData(source, target, span_offset(from),
                               span_offset(to), span_size(to));
      return "copy";
   }

   if (!from.object->is_texture) {
      glBindBuffer(GL_PIXEL_UNPACK_BUFFER, source);
      glTextureSubImage2D(target, 0, to_x, to_y, width, 1, WORD_FORMAT,
                          (void *)span_offset(from));
      glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
      return "unpack";
   }

   if (!to.object->is_texture) {
      glBindBuffer(GL_PIXEL_PACK_BUFFER, target);
      if (as_framebuffer) {
         glReadPixels(x, y, width, 1, WORD_FORMAT, (void *)span_offset(to));
      } else {
         glGetTextureSubImage(source, 0, x, y, 0, width, 1, 1, WORD_FORMAT,
                              ROW_SIZE, (void *)span_offset(to));
      }
      glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
      return as_framebuffer ? "pack pixels" : "pack texels";
   }

   if (!as_framebuffer) {
      glCopyImageSubData(source, GL_TEXTURE_2D, 0, x, y, 0, target,
                         GL_TEXTURE_2D, 0, to_x, to_y, 0, width, 1, 1);
      return "copy texels";
   }

   draw_to(thread, to.object);
   glBlitFramebuffer(x, y, x + width, y + 1, to_x, to_y, to_x + width, to_y + 1,
                     GL_COLOR_BUFFER_BIT, GL_NEAREST);
   return "blit";
}

/* PROGRAMS if none can do it. */
static enum program_kind
choose_program(struct thread *thread, struct span to, struct span from)
{
   if (!to.object->is_texture)
      return from.object->is_texture ? PROGRAMS : BETWEEN_STORAGE;
   return from.object->is_texture ? FROM_TEXTURE : below(thread, FROM_TEXTURE);
}

void
transfer(struct thread *thread, struct span to, struct span from)
{
   static const char *const names[PROGRAMS] = {
      "draw attributes", "draw uniforms", "draw buffer texels", "draw texels",
      "dispatch"};
   const enum program_kind kind = choose_program(thread, to, from);
   const struct program *program =
      kind != PROGRAMS && below(thread, 4) ? use_program(thread, kind) : NULL;

   trace(thread, "from", from);
   if (program && kind == BETWEEN_STORAGE)
      dispatch(thread, to, from);
   else if (program)
      draw(thread, kind, to, from);
   trace(thread, program ? names[kind] : copy(thread, to, from), to);

   for (unsigned i = 0; i < to.count; i++)
      span_model(to)[i] = span_model(from)[i] + (program ? program->salt : 0);
}
