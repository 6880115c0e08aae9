import { generationOf } from "../../../src/guests/amd/generation.js";
import type { Job } from "../../../src/jobs/job.js";
import { ATTRIBUTE_BYTES, type Scene, targetImage } from "../scenes/scene.js";
import {
  addressWords,
  bufferDescriptor,
  DRIVER_WORDS,
  GuestMemory,
  placeDescriptorSets,
  stateWithUserData,
} from "./bind.js";
import { type AcoOptions, type AcoStage, acoGraphics } from "./compile.js";

export function acoDrawJob(scene: Scene, options: AcoOptions = {}): Job {
  const { topology = "triangles", firstVertex = 0, firstInstance = 0 } = scene.draw;
  const primitive = topology === "points" ? topology : topology.startsWith("line") ? "lines" : "triangles";
  const { vertex, fragment } = acoGraphics(scene.program.vertex, scene.program.fragment, { ...options, primitive });
  const memory = new GuestMemory(generationOf(vertex.state));

  const sets = placeDescriptorSets(memory, vertex.layout, (resource, element) => {
    if (!resource.kind.endsWith("buffer")) return memory.placeTexture(resource, scene.texture(resource, element));
    const bytes = scene.buffer(resource, element);
    return bufferDescriptor(memory.place(bytes), bytes.length, memory.generation);
  });
  const slots = {
    vertexBuffers: [memory.placeTable(vertexBufferTable(scene, vertex, memory))],
    baseVertexStartInstance: [firstVertex, firstInstance],
  };
  return {
    shaders: [vertex, fragment].map((shader) => ({
      code: shader.code,
      state: stateWithUserData(shader, memory, { sets, slots }),
    })),
    memory: memory.regions,
    images: memory.images,
    // The hardware counts vertices and instances from 0, and the code adds the bases.
    draw: { ...scene.draw, firstVertex: 0, firstInstance: 0, targets: [targetImage(scene.target)] },
  };
}

function vertexBufferTable(scene: Scene, vertex: AcoStage, memory: GuestMemory): number[] {
  return [...scene.attributes]
    .filter(([location]) => (vertex.vertexBufferMask >>> location) & 1)
    .sort(([a], [b]) => a - b)
    .flatMap(([, bytes]) => {
      const [low, high] = addressWords(memory.place(bytes));
      return [
        low,
        high | (ATTRIBUTE_BYTES << 16),
        bytes.length / ATTRIBUTE_BYTES,
        DRIVER_WORDS[memory.generation.name].vertexBuffer,
      ];
    });
}
