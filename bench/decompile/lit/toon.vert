#version 450
// Two bones of three rows each, as console games keep them, and leaves that sway.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 paint;
layout(location = 3) in vec2 weights;
layout(location = 4) in ivec2 joints;
layout(location = 0) out vec3 viewNormal;
layout(location = 1) out vec3 viewPosition;
layout(location = 2) out vec4 tint;
layout(binding = 0) uniform Camera { mat3x4 view; mat4 projection; vec3 wind; float time; };
layout(binding = 1) uniform Skeleton { mat3x4 bones[100]; };

void main() {
  vec4 local = vec4(position + wind * (sin(time + position.y * 2.0) * paint.a), 1.0);
  vec3 world = local * bones[joints.x] * weights.x + local * bones[joints.y] * weights.y;
  vec3 turned = vec4(normal, 0.0) * bones[joints.x];
  viewPosition = vec4(world, 1.0) * view;
  viewNormal = normalize(vec4(turned, 0.0) * view);
  tint = paint;
  gl_Position = vec4(viewPosition, 1.0) * projection;
}
