/* apply MODEL.annx NUMBER...: gives the numbers to a model that takes one vector of floats, and prints its outputs. */
#include <annx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(annx_status status) {
  if (status == ANNX_OK) return;
  fprintf(stderr, "apply: %s\n", annx_last_error());
  exit(1);
}

int main(int count, char** words) {
  if (count < 3) return fputs("usage: apply MODEL.annx NUMBER...\n", stderr), 2;
  const size_t length = (size_t)count - 2;
  float* numbers = malloc(length * sizeof *numbers);
  if (!numbers) return 1;
  for (size_t i = 0; i < length; ++i) numbers[i] = strtof(words[2 + i], NULL);

  annx_model* model;
  annx_context* context;
  check(annx_open(words[1], &(annx_options){.threads = 2}, &model));
  check(annx_new_context(model, &context));

  const annx_tensor input = {
      .type = "float32", .rank = 1, .shape = {(int64_t)length}, .data = numbers, .bytes = length * sizeof *numbers};
  check(annx_set_input(context, 0, &input));
  check(annx_run(context));

  for (size_t index = 0; index < annx_count_ports(model, ANNX_OUTPUT); ++index) {
    annx_port port;
    annx_tensor output;
    check(annx_get_port(model, ANNX_OUTPUT, index, &port));
    check(annx_get_output(context, index, &output));
    if (strcmp(output.type, "float32") != 0) continue;
    printf("%s:", port.name);
    for (size_t i = 0; i < output.bytes / sizeof(float); ++i) printf(" %.3f", ((const float*)output.data)[i]);
    putchar('\n');
  }

  annx_free_context(context);
  annx_close(model);
  free(numbers);
  return 0;
}
