// Usage: spirv-val FOLDER
// spirv-val's library behind a pipe, since starting the program takes ten times what a small module does. Each line of
// standard input names a target environment. The answer is one byte: 'y' where FOLDER/in.spv is valid, and otherwise
// 'n', with the complaint in FOLDER/errors.txt. Malformed modules may crash the validator, so each is judged in a fork.
// The folder is removed at the end.
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int validate(char *request) {
  if (!freopen("errors.txt", "w", stderr)) return 2;
  spv_target_env environment;
  FILE *file = fopen("in.spv", "rb");
  if (!spvParseTargetEnv(strtok(request, "\n"), &environment) || !file || fseek(file, 0, SEEK_END)) return 2;
  size_t size = ftell(file);
  uint32_t *words = malloc(size);
  rewind(file);
  if (size % 4 || fread(words, 1, size, file) != size) return 2;
  spv_diagnostic complaint = NULL;
  if (spvValidateBinary(spvContextCreate(environment), words, size / 4, &complaint) == SPV_SUCCESS) return 0;
  if (complaint) fprintf(stderr, "error: line %zu: %s", complaint->position.index, complaint->error);
  fflush(stderr);
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2 || chdir(argv[1])) return 2;
  char *request = NULL;
  size_t capacity;
  while (getline(&request, &capacity, stdin) > 0) {
    pid_t child = fork();
    if (child == 0) _exit(validate(request));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    putchar(status == 0 ? 'y' : 'n');
    fflush(stdout);
  }
  unlink("in.spv");
  unlink("errors.txt");
  return rmdir(argv[1]);
}
