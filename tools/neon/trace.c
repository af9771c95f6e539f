// A qemu plugin. Between close(START) and close(STOP) in the guest it counts the calling thread's instructions and keeps
// evenly spaced windows of them. Each stretch becomes a line of the file named by `out=`: the count, then each window
// in hex. After START_NATIVE it leaves out the interpreter, which Debian links at low addresses.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLOSE = 57, START = 1000001, STOP = 1000002, START_NATIVE = 1000003, WINDOW = 1499, MOST_WINDOWS = 512 };

// Version 1 of qemu's plugin interface (qemu 7.2), whose header Debian doesn't ship.
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void*));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*)(unsigned, void*), int flags, void* data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void (*)(uint64_t, unsigned, int64_t, uint64_t));
size_t qemu_plugin_tb_n_insns(const void* block);
uint64_t qemu_plugin_tb_vaddr(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, size_t index);
const void* qemu_plugin_insn_data(const void* instruction);
int qemu_plugin_version = 1;

typedef struct {
  uint64_t address;
  size_t length;
  uint32_t words[];
} Block;

static char* path;
static int traced_thread = -1;
static uint64_t count, period, kept, lowest_address;
static uint32_t windows[MOST_WINDOWS * WINDOW];

// The total isn't known beforehand, so a full buffer drops every second window and the period doubles.
static void thin_out(void) {
  for (size_t i = 1; i < MOST_WINDOWS / 2; ++i) memcpy(windows + i * WINDOW, windows + 2 * i * WINDOW, WINDOW * 4);
  kept /= 2;
  period *= 2;
}

static void on_execution(unsigned thread, void* data) {
  const Block* block = data;
  if ((int)thread != traced_thread || block->address < lowest_address) return;
  const uint64_t phase = count % period;
  if (phase >= WINDOW && phase + block->length <= period) {
    count += block->length;
    return;
  }
  for (size_t i = 0; i < block->length; ++i, ++count) {
    if (count % period >= WINDOW) continue;
    windows[kept++] = block->words[i];
    if (kept == MOST_WINDOWS * WINDOW) thin_out();
  }
}

static void on_translation(uint64_t id, void* translated) {
  const size_t length = qemu_plugin_tb_n_insns(translated);
  Block* block = malloc(sizeof(Block) + 4 * length);
  block->address = qemu_plugin_tb_vaddr(translated);
  block->length = length;
  for (size_t i = 0; i < length; ++i) {
    memcpy(block->words + i, qemu_plugin_insn_data(qemu_plugin_tb_get_insn(translated, i)), 4);
  }
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_execution, 0, block);
}

static void on_system_call(uint64_t id, unsigned thread, int64_t number, uint64_t argument) {
  if (number != CLOSE) return;
  if (argument == START || argument == START_NATIVE) {
    traced_thread = thread, count = kept = 0, period = WINDOW;
    lowest_address = argument == START ? 0 : UINT32_MAX;
  }
  if (argument != STOP) return;
  traced_thread = -1;
  FILE* file = fopen(path, "a");
  fprintf(file, "%lu", count);
  for (size_t i = 0; i < kept; ++i) fprintf(file, i % WINDOW ? "%08x" : " %08x", windows[i]);
  fputc('\n', file);
  fclose(file);
}

int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  if (argc != 1 || strncmp(argv[0], "out=", 4)) return 1;
  path = strdup(argv[0] + 4);
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}
