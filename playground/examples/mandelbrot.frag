#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec2 c = uv * 2.8 - vec2(2.1, 1.4);
  vec2 z = c;
  float turns = 0.0;
  while (dot(z, z) < 64.0) {
    if (turns >= 48.0) {
      color = vec4(0.05, 0.05, 0.12, 1.0);
      return;
    }
    z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    turns += 1.0;
  }
  float shade = turns - log2(log2(dot(z, z)));
  color = vec4(0.5 + 0.5 * cos(0.25 * shade + vec3(3.4, 3.9, 4.5)), 1.0);
}
