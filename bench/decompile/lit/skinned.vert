#version 450
// Four bones for each vertex, and a tangent frame.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in vec4 weights;
layout(location = 5) in uvec4 joints;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec4 worldTangent;
layout(location = 3) out vec2 texCoord;
layout(binding = 0) uniform Camera { mat4 viewProjection; };
layout(binding = 1) uniform Skeleton { mat4 bones[64]; };

void main() {
  mat4 skin = bones[joints.x] * weights.x + bones[joints.y] * weights.y + bones[joints.z] * weights.z + bones[joints.w] * weights.w;
  vec4 world = skin * vec4(position, 1.0);
  worldPosition = world.xyz;
  worldNormal = normalize(mat3(skin) * normal);
  worldTangent = vec4(normalize(mat3(skin) * tangent.xyz), tangent.w);
  texCoord = uv;
  gl_Position = viewProjection * world;
}
