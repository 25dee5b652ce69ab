/*
 * Copyright 2027 The mygpu authors
 * SPDX-License-Identifier: MIT
 */

#pragma once

struct pipe_screen;
struct pipe_screen_config;
struct sw_winsys;

/* Picks the device itself, and presents by copying to the window system. */
struct pipe_screen *
mygpu_screen_create_sw(struct sw_winsys *winsys,
                       const struct pipe_screen_config *config);

struct pipe_screen *
mygpu_screen_create_drm(int fd, const struct pipe_screen_config *config);
