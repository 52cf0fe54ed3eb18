// A plugin for QEMU 7 and 8 that prints how many instructions a program has executed, in all its threads.
// Debian has no package with the header, so the few declarations are here.

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef uint64_t plugin_id;
struct block;

size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int flags, void *);
void qemu_plugin_register_atexit_cb(plugin_id, void (*)(plugin_id, void *), void *);

int qemu_plugin_version = 1;

enum { MAX_THREADS = 1024, CACHE_LINE = 64 };

static struct {
	_Alignas(CACHE_LINE) uint64_t count;
} threads[MAX_THREADS];

static void executed(unsigned thread, void *length) { threads[thread % MAX_THREADS].count += (uintptr_t)length; }

static void translated(plugin_id id, struct block *block) {
	qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void exited(plugin_id id, void *unused) {
	uint64_t total = 0;
	for (int i = 0; i < MAX_THREADS; i++)
		total += threads[i].count;
	fprintf(stderr, "%llu instructions\n", (unsigned long long)total);
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv) {
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	qemu_plugin_register_atexit_cb(id, exited, NULL);
	return 0;
}
