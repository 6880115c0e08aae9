#version 450

struct Vertex {
  vec4 place;
  vec4 normal;
};
layout(binding = 0) readonly buffer Mesh { Vertex vertices[]; };
layout(binding = 1) uniform Object { vec4 placement, light; };

layout(location = 0) out vec2 at;
layout(location = 1) out vec3 normal;

void main() {
  Vertex vertex = vertices[gl_VertexIndex];
  gl_Position = vec4(placement.xy + placement.zw * vertex.place.xy, 0.5, 1.0);
  at = vertex.place.zw;
  normal = vertex.normal.xyz;
}
