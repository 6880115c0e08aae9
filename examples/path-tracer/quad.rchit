#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "shade.glsl"

// Every quad is the square from -1 to 1 in the plane y = 0.
void main() {
  shade(vec3(0, 1, 0));
}
