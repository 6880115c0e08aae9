#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  float height = 0.0;
  vec2 source = vec2(0.2, 0.25);
  for (float size = 1.0; size > 0.3 + 0.2 * uv.y; size *= 0.8) {
    float reach = distance(uv, source);
    source = fract(source + vec2(0.47, 0.21));
    if (reach > 0.6) continue;
    height += size * sin(50.0 * reach / size) * (0.6 - reach);
  }
  color = vec4(vec3(0.1, 0.45, 0.6) + height * vec3(0.5, 0.55, 0.45), 1.0);
}
