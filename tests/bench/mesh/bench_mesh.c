// SPDX-License-Identifier: MIT
/* Spatial tasks in which every core sends, and every packet is received, by number and by mesh. */
#include <err.h>
#include <malloc.h>
#include <stdlib.h>

#include "bench.h"
#include "random.h"
#include "task_text.h"

#define ELEMENTS 16

struct traffic {
	char *text;
	size_t size;
	struct npurt_device *device;
	struct npurt_queue *queue;
	struct npurt_program *program;
	uint64_t packets, hops;
};

/* Each round has another of a few random permutations. A core sends, and then receives. */
static void write_task(struct traffic *t, unsigned int side, unsigned int packets)
{
	enum { PATTERNS = 16 };
	unsigned int nodes = side * side, to[PATTERNS][NPU_MESH_MAX_TILES] = { 0 };
	FILE *out = open_memstream(&t->text, &t->size);
	uint64_t seed = 1;

	if (!out)
		err(EXIT_FAILURE, "open_memstream");
	for (unsigned int pattern = 0; pattern < PATTERNS; pattern++) {
		for (unsigned int node = 0; node < nodes; node++) {
			unsigned int other = random_between(&seed, 0, node);

			to[pattern][node] = to[pattern][other];
			to[pattern][other] = node;
		}
	}
	for (unsigned int node = 0; node < nodes; node++) {
		fprintf(out, "== c%u.inst\noperators:\n", node);
		for (unsigned int round = 0; round < packets / nodes; round++)
			fprintf(out, "assemble # NI.send %1$u %2$u\nassemble # NI.recv %1$u\n",
				round % PATTERNS, to[round % PATTERNS][node]);
		fputs("data:\n", out);
		for (unsigned int pattern = 0; pattern < PATTERNS; pattern++)
			fprintf(out, "%u # # %d\n", pattern, ELEMENTS);
	}
	if (fclose(out))
		err(EXIT_FAILURE, "fclose");
}

static void run(void *context)
{
	struct traffic *t = context;
	struct npurt_job *job;

	bench_check(npurt_queue_run(t->queue, t->program, &job));
	bench_check(npurt_job_wait(job, -1));
	npurt_job_destroy(job);
}

static void read_and_run(void *context)
{
	struct traffic *t = context;

	npurt_program_destroy(t->program);
	/* As in a new process. Otherwise only the smaller task would find its pages ready. */
	malloc_trim(0);
	bench_check(task_from_text("bench", t->text, t->size, 0, &t->program));
	bench_check(npurt_program_load(t->program, t->device));
	run(t);
}

static void prepare(struct traffic *t, struct npurt_device *device, unsigned int side,
		    unsigned int packets)
{
	const struct npurt_link_info *link;
	struct npurt_mesh_report *report;

	*t = (struct traffic){ .device = device };
	write_task(t, side, packets);
	bench_check(npurt_queue_create(device, 0, 0, &t->queue));
	read_and_run(t);

	bench_check(npurt_mesh_report_read(t->program, &report));
	t->packets = npurt_mesh_totals(report)->delivered;
	if (t->packets != packets - packets % (side * side))
		errx(EXIT_FAILURE, "only %ju packets were delivered", (uintmax_t)t->packets);
	for (size_t i = 0; (link = npurt_mesh_link(report, i)); i++)
		t->hops += link->packets;
	npurt_mesh_report_destroy(report);
}

static double ns_each(const struct contender *contender, uint64_t count)
{
	return contender->seconds * 1e9 / (double)count;
}

int main(void)
{
	struct traffic tasks[3], *few = &tasks[0], *many = &tasks[1], *wide = &tasks[2];
	struct contender runs[] = { { run, few, 10 }, { run, many }, { run, wide } };
	struct contender whole[] = { { read_and_run, few, 10 }, { read_and_run, many } };
	struct npurt_device *device;

	bench_check(npurt_device_open("sim", &device));
	prepare(few, device, 4, 100000);
	prepare(many, device, 4, 1000000);
	prepare(wide, device, 16, 1000000);
	bench_race(runs, 3, 7);
	bench_race(whole, 2, 3);

	bench_at_most("mesh 10^6 / 10^5 packets, run", runs[1].seconds / runs[0].seconds, 12,
		      "%.0f ns, %.0f ns a packet", ns_each(&runs[1], many->packets),
		      ns_each(&runs[0], few->packets));
	bench_at_most("mesh 10^6 / 10^5 packets, read and run", whole[1].seconds / whole[0].seconds,
		      12, "%.0f ms, %.0f ms", whole[1].seconds * 1e3, whole[0].seconds * 1e3);
	bench_at_most("mesh 16x16 / 4x4, time for a hop",
		      ns_each(&runs[2], wide->hops) / ns_each(&runs[1], many->hops), 2,
		      "%.1f ns, %.1f ns; %.0f ns a packet on 16x16", ns_each(&runs[2], wide->hops),
		      ns_each(&runs[1], many->hops), ns_each(&runs[2], wide->packets));

	for (struct traffic *t = tasks; t < tasks + 3; t++) {
		npurt_program_destroy(t->program);
		npurt_queue_destroy(t->queue);
		free(t->text);
	}
	npurt_device_close(device);
	return bench_status();
}
