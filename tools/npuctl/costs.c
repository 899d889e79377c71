// SPDX-License-Identifier: MIT
/* The ops that kept the engines busy for longest. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "npuctl.h"

static int compare_sources(const void *a, const void *b)
{
	const struct cost *first = a, *second = b;

	if (first->line != second->line)
		return first->line < second->line ? -1 : 1;
	return strcmp(first->file, second->file) ?: strcmp(first->op, second->op);
}

static int compare_cycles(const void *a, const void *b)
{
	const struct cost *first = a, *second = b;

	if (first->cycles != second->cycles)
		return first->cycles > second->cycles ? -1 : 1;
	return compare_sources(a, b);
}

static size_t list_costs(const struct npurt_trace *trace, struct cost *list)
{
	const struct npurt_slice *slice;
	size_t count = 0;

	for (size_t i = 0; (slice = npurt_trace_slice(trace, i)); i++) {
		if (!slice->op || !slice->file || !slice->engine)
			continue;
		if (list)
			list[count] = (struct cost){ slice->op, slice->file, slice->line,
						     slice->end - slice->start, slice->dpu_busy };
		count++;
	}
	return count;
}

struct costs costs_find(const struct npurt_trace *trace)
{
	size_t count = trace && !npurt_trace_lost(trace) ? list_costs(trace, NULL) : 0, ops = 0;
	struct costs costs = { 0 };
	struct cost *list;

	if (!count)
		return costs;
	list = check_memory(calloc(count, sizeof(*list)));
	list_costs(trace, list);
	qsort(list, count, sizeof(*list), compare_sources);
	for (size_t i = 0; i < count; i++) {
		costs.all_cycles += list[i].cycles;
		if (ops && !compare_sources(&list[ops - 1], &list[i])) {
			list[ops - 1].cycles += list[i].cycles;
			list[ops - 1].dpu_busy += list[i].dpu_busy;
		} else {
			list[ops++] = list[i];
		}
	}
	qsort(list, ops, sizeof(*list), compare_cycles);
	costs.count = ops < COSTLIEST_OPS ? ops : COSTLIEST_OPS;
	memcpy(costs.at, list, costs.count * sizeof(*list));
	free(list);
	return costs;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

void costs_print(const struct costs *costs)
{
	for (const struct cost *cost = costs->at; cost < costs->at + costs->count; cost++) {
		printf("costly:  %12" PRIu64 " cycles, %3.0f%% of the work, DPU %3.0f%% busy  ",
		       cost->cycles, percent(cost->cycles, costs->all_cycles),
		       percent(cost->dpu_busy, cost->cycles));
		print_text(stdout, cost->op);
		fputs(" (", stdout);
		print_text(stdout, basename(cost->file));
		printf(":%u)\n", cost->line);
	}
}

json_object *costs_json(const struct costs *costs)
{
	json_object *list = check_memory(json_object_new_array());

	for (const struct cost *cost = costs->at; cost < costs->at + costs->count; cost++) {
		json_object *item = json_child(list, NULL, json_object_new_object());

		json_add(item, "op", json_object_new_string(cost->op));
		json_add(item, "file", json_text(cost->file));
		json_add(item, "line", json_object_new_uint64(cost->line));
		json_add(item, "estimated_cycles", json_object_new_uint64(cost->cycles));
		json_add(item, "dpu_busy_cycles", json_object_new_uint64(cost->dpu_busy));
	}
	return list;
}
