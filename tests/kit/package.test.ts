/** The CMake package, as a project in C and one in C++ take it. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { attempt, execute } from "../../tools/corpus/programs.js";
import { WARNINGS } from "../../tools/kit/driver.js";
import { buildCommand, writeTree } from "../support/command.js";
import { codeOf } from "../support/kit.js";
import { scratchFolder } from "../support/scratch.js";

const server = [process.execPath, buildCommand(), "serve", "--jobs", "1"];
const CODE = codeOf("buffer_store_dword v0, v0, s[0:3], 0 offen");

function build(source, folder, ...settings) {
  execute("cmake", ["-S", source, "-B", folder, `-DCMAKE_CXX_FLAGS=${WARNINGS.join(" ")}`, ...settings]);
  execute("cmake", ["--build", folder]);
}

function project(cwd, language, lines, files = {}) {
  const text = [
    "cmake_minimum_required(VERSION 3.19)",
    `project(host ${language})`,
    ...lines,
    "target_link_libraries(host wavelift::wavelift)",
  ];
  return writeTree(join(cwd, "project"), { "CMakeLists.txt": text.join("\n"), ...files });
}

/** The rest of the C interface. It prints nothing unless a call gives what it should not. */
const CLIENT_IN_C = `
  #include <stdio.h>
  #include <string.h>
  #include <wavelift.h>
  #define CHECK(holds) if (!(holds)) return printf("%s: %s", #holds, wavelift_error())
  int main(int count, char** words) {
    const unsigned char code[] = {${CODE}};
    const uint32_t user_data[] = {0x10000, 0, 256, 0x31016fac};
    const wavelift_file file = {{code, sizeof code}};
    const wavelift_request request = {"{\\"state\\": {\\"stage\\": \\"compute\\", \\"rsrc2\\": 8}}", &file, 1};
    wavelift_draw draw = {.user_data = user_data, .user_data_count = 4};
    wavelift_client* client = wavelift_client_open((const char* const*)words + 1);
    wavelift_result *result, *derived;
    const char* why;
    int64_t first = wavelift_client_submit(client, &request, &draw, 0), second = wavelift_client_submit(client, &request, 0, 0);
    CHECK(wavelift_client_set_priority(client, first, 1) == 0 && wavelift_client_cancel(client, second) == 0);
    CHECK(wavelift_client_take(client, second, 0, &result) == -1 && strstr(wavelift_error(), "no such request"));
    CHECK(wavelift_client_take(client, first, 1, &result) == 1 && result->module_count == 1);
    CHECK(*(const uint32_t*)result->code->data == 0x07230203);
    CHECK(wavelift_client_take(client, wavelift_client_derive(client, result->reflection), 1, &derived) == 1);
    CHECK(!wavelift_program_load(derived->programs->data, 9) && strstr(wavelift_error(), "damaged"));
    wavelift_program* program = wavelift_program_load(derived->programs->data, derived->programs->size);
    CHECK(wavelift_program_resolve(program, &draw, &why) == WAVELIFT_FITS);
    CHECK(wavelift_program_module(program)->bindings->range->size == 256);
    draw.user_data_count = 2;
    CHECK(wavelift_program_resolve(program, &draw, &why) == WAVELIFT_FAULT && strstr(why, "not given"));
    wavelift_program_free(program), wavelift_result_free(result), wavelift_result_free(derived), wavelift_client_close(client);
  }`;

test("Clang builds and installs it, and a project in C finds it and runs", () => {
  const cwd = writeTree(scratchFolder(), { "shader.bin": CODE, "bad.bin": "no shader" });
  build(".", join(cwd, "kit"), "-DCMAKE_CXX_COMPILER=clang++-19", "-DCMAKE_BUILD_TYPE=None");
  execute("cmake", ["--install", join(cwd, "kit"), "--prefix", join(cwd, "installed")]);
  const lines = [
    "find_package(wavelift 0.1 REQUIRED)",
    `add_executable(host ${resolve("examples/cpp/host.c")})`,
    "add_executable(client client.c)\ntarget_link_libraries(client wavelift::wavelift)",
  ];
  build(
    project(cwd, "C", lines, { "client.c": CLIENT_IN_C }),
    join(cwd, "built"),
    `-DCMAKE_PREFIX_PATH=${cwd}/installed`,
  );
  const run = (name, ...args) => {
    const { stdout, stderr } = attempt(join(cwd, "built", name), [...args, ...server], { cwd });
    return stdout + stderr;
  };
  const state = { isa: "rdna2", stage: "compute", rsrc2: 8, userData: [0x10000, 0, 256, 0x31016fac] };
  const said = (compiles) =>
    `${compile(CODE, { state }).spirv.byteLength} bytes of SPIR-V after ${compiles} compiles\nbinding 0: 256 bytes at 0x10000\n`;
  expect([run("host", "shader.bin", "-é $HOME"), run("host", "shader.bin", "-é $HOME")]).toEqual([said(1), said(0)]);
  expect(run("host", "bad.bin", "shaders")).toMatch(/^this is text/);
  expect(run("client")).toBe("");
});

test("MinGW builds it as a DLL, for a project that fetches it", () => {
  const cwd = scratchFolder();
  const lines = [
    "include(FetchContent)",
    `FetchContent_Declare(wavelift SOURCE_DIR ${resolve(".")})`,
    "FetchContent_MakeAvailable(wavelift)",
    `add_executable(host ${resolve("examples/cpp/host.c")})`,
  ];
  const compilers = ["-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc", "-DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++"];
  build(
    project(cwd, "C CXX", lines),
    join(cwd, "built"),
    "-DCMAKE_SYSTEM_NAME=Windows",
    "-DBUILD_SHARED_LIBS=ON",
    ...compilers,
  );
  const exported = execute("x86_64-w64-mingw32-objdump", [
    "-p",
    join(cwd, "built/_deps/wavelift-build/libwavelift.dll"),
  ]).toString();
  const declared = readFileSync("include/wavelift.h", "utf8").match(/(?<=^WAVELIFT_API .*)wavelift_\w+(?=\()/gm);
  expect(new Set(exported.match(/(?<=\] )wavelift_\w+/g))).toEqual(new Set(declared));
});
