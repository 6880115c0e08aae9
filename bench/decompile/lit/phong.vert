#version 450
// A rigid model, with its place in a shadow map.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec2 texCoord;
layout(location = 3) out vec4 shadowCoord;
layout(binding = 0) uniform Transforms { mat4 model; mat4 viewProjection; mat4 lightSpace; vec2 uvScale; vec2 uvOffset; };

void main() {
  vec4 world = model * vec4(position, 1.0);
  worldPosition = world.xyz;
  worldNormal = normalize(mat3(model) * normal);
  texCoord = uv * uvScale + uvOffset;
  shadowCoord = lightSpace * world;
  gl_Position = viewProjection * world;
}
