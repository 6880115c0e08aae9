#version 450
// Makes the triangles of a rippled sheet of 8 by 8 cells.
layout(local_size_x = 64) in;

struct Vertex {
  vec4 place;
  vec4 normal;
};
layout(binding = 0) writeonly buffer Mesh { Vertex vertices[]; };

void main() {
  uint index = gl_GlobalInvocationID.x, cell = index / 6u, corner = (0x312210u >> 4u * (index % 6u)) & 3u;
  vec2 at = vec2(cell % 8u + (corner & 1u), cell / 8u + (corner >> 1)) / 8.0;
  vec2 across = 2.0 * at - 1.0;
  float ripple = across.x * (across.x * across.x - 0.75), slope = 3.0 * across.x * across.x - 0.75;
  vertices[index] = Vertex(vec4(across.x, across.y + 0.5 * ripple, at), vec4(-slope, 0.5 * across.y, 1.0, 0.0));
}
