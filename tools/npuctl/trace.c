// SPDX-License-Identifier: MIT
/*
 * A trace in the JSON form that Perfetto opens, with a microsecond for each cycle.
 * The queue and each tile are processes, and their lanes and engines threads.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "npuctl.h"

/* The queue comes first. */
#define GROUPS (1 + NPU_MESH_MAX_TILES)
#define LANES (1 + NPU_MESH_MAX_LANES)

struct track {
	unsigned int group, id;
};

struct writer {
	FILE *out;
	bool has_events;
	bool group_named[GROUPS], track_named[LANES + GROUPS * NPU_ENGINES];
	/* For each lane: the descriptors of the op in progress, as one slice. */
	struct npurt_slice pending[LANES];
};

static void emit(struct writer *w, json_object *event)
{
	fprintf(w->out, "%s\n%s", w->has_events ? "," : "",
		json_object_to_json_string_ext(event, JSON_C_TO_STRING_NOSLASHESCAPE));
	w->has_events = true;
	json_object_put(event);
}

/* Ids start at 1, and no thread has its process's, which viewers take for a main thread. */
static json_object *new_event(const char *phase, const char *name, struct track track)
{
	json_object *event = check_memory(json_object_new_object());

	json_add(event, "ph", json_object_new_string(phase));
	json_add(event, "name", json_object_new_string(name));
	json_add(event, "pid", json_object_new_uint64(1 + track.group));
	json_add(event, "tid", json_object_new_uint64(1 + GROUPS + track.id));
	return event;
}

static void emit_fact(struct writer *w, const char *what, struct track track, const char *key,
		      json_object *value)
{
	json_object *event = new_event("M", what, track);

	json_add(json_child(event, "args", json_object_new_object()), key, value);
	emit(w, event);
}

/* Takes the name. Viewers put an id after it, so it must not end in a number of its own. */
static void emit_name(struct writer *w, const char *what, struct track track, char *name)
{
	emit_fact(w, what, track, "name", json_object_new_string(name));
	free(name);
}

/* That of the slice's lane or queue, or of an engine there. Names it on first use. */
static struct track track_of(struct writer *w, const struct npurt_slice *slice,
			     enum npu_engine engine)
{
	struct track track = { slice->lane < 0 ? 0 : 1 + slice->tile, 1 + slice->lane };

	if (engine)
		track.id = LANES + track.group * NPU_ENGINES + engine;
	if (!w->group_named[track.group]) {
		emit_name(w, "process_name", track,
			  track.group ? format_text("tile %u (mesh)", slice->tile) :
					format_text("job"));
		emit_fact(w, "process_sort_index", track, "sort_index",
			  json_object_new_uint64(track.group));
	}
	if (!w->track_named[track.id] && (engine || !slice->lane_name))
		emit_name(w, "thread_name", track,
			  format_text("%s", engine ? npu_engine_name(engine) : "queue"));
	else if (!w->track_named[track.id])
		emit_name(w, "thread_name", track, format_text("%s (lane)", slice->lane_name));
	w->group_named[track.group] = true;
	w->track_named[track.id] = true;
	return track;
}

static void emit_span(struct writer *w, struct track track, const char *name, const char *category,
		      const struct npurt_slice *slice)
{
	json_object *event = new_event("X", name, track), *args;

	json_add(event, "cat", json_object_new_string(category));
	json_add(event, "ts", json_object_new_uint64(slice->start));
	json_add(event, "dur", json_object_new_uint64(slice->end - slice->start));
	args = json_child(event, "args", json_object_new_object());
	json_add(args, "cycles", json_object_new_uint64(slice->end - slice->start));
	if (slice->op)
		json_add(args, "op", json_object_new_string(slice->op));
	if (slice->file && slice->line) {
		json_add(args, "file", json_text(slice->file));
		json_add(args, "line", json_object_new_uint64(slice->line));
	}
	if (slice->bytes)
		json_add(args, "bytes", json_object_new_uint64(slice->bytes));
	if (slice->dpu_busy)
		json_add(args, "dpu_busy_cycles", json_object_new_uint64(slice->dpu_busy));
	emit(w, event);
}

static const char *name_of(const struct npurt_slice *slice)
{
	return slice->op ?: slice->opcode_name;
}

static void flush(struct writer *w, struct npurt_slice *slice)
{
	bool is_signal = slice->opcode == NPU_OP_EVENT_SIGNAL;
	char event[sizeof("signal 4294967295")];

	if (!slice->opcode)
		return;
	snprintf(event, sizeof(event), "%s %u", is_signal ? "signal" : "wait", slice->tag);
	emit_span(w, track_of(w, slice, NPU_ENGINE_NONE),
		  is_signal || slice->opcode == NPU_OP_EVENT_WAIT ? event : name_of(slice), "op",
		  slice);
	slice->opcode = 0;
}

static void emit_wait(struct writer *w, struct npurt_slice slice)
{
	char *name = format_text("%s: %s", slice.blocked ? "blocked" : "waiting", name_of(&slice));

	slice.end = slice.start;
	slice.start = slice.ready;
	slice.dpu_busy = 0;
	emit_span(w, track_of(w, &slice, NPU_ENGINE_NONE), name, "wait", &slice);
	free(name);
}

static bool continues(const struct npurt_slice *op, const struct npurt_slice *next)
{
	return op->opcode && op->engine && next->engine && op->op && op->op == next->op &&
	       op->line == next->line && op->offset < next->offset;
}

static void add_slice(struct writer *w, const struct npurt_slice *slice)
{
	struct npurt_slice *op = &w->pending[1 + slice->lane];

	if (slice->engine)
		emit_span(w, track_of(w, slice, slice->engine), name_of(slice), slice->opcode_name,
			  slice);
	if (continues(op, slice)) {
		op->end = slice->end;
		op->offset = slice->offset;
		op->dpu_busy += slice->dpu_busy;
		return;
	}
	flush(w, op);

	if (slice->blocked || slice->ready < slice->start)
		emit_wait(w, *slice);
	if (!slice->blocked && slice->opcode != NPU_OP_LOOP && slice->opcode != NPU_OP_LOOP_END)
		*op = *slice;
}

/* Half a cycle in, so that it cannot bind to the slice before. */
static void emit_flow(struct writer *w, const struct npurt_arrow *arrow, size_t id, bool is_head)
{
	const struct npurt_slice *slice = is_head ? arrow->to : arrow->from;
	json_object *event = new_event(is_head ? "f" : "s", arrow->from->opcode_name,
				       track_of(w, slice, NPU_ENGINE_NONE));

	json_add(event, "cat", json_object_new_string("arrow"));
	json_add(event, "id", json_object_new_uint64(id));
	json_add(event, "ts", json_object_new_double((double)slice->start + 0.5));
	if (is_head)
		json_add(event, "bp", json_object_new_string("e"));
	emit(w, event);
}

void trace_write(const struct npurt_trace *trace, FILE *out)
{
	struct writer *w = check_memory(calloc(1, sizeof(*w)));
	const struct npurt_slice *slice;
	const struct npurt_arrow *arrow;

	w->out = out;
	fprintf(out,
		"{\"otherData\":{\"time\":\"one microsecond for each estimated cycle\","
		"\"lost_records\":%" PRIu64 "},\n\"traceEvents\":[",
		npurt_trace_lost(trace));
	for (size_t i = 0; (slice = npurt_trace_slice(trace, i)); i++)
		add_slice(w, slice);
	for (size_t i = 0; i < LANES; i++)
		flush(w, &w->pending[i]);
	for (size_t i = 0; (arrow = npurt_trace_arrow(trace, i)); i++) {
		emit_flow(w, arrow, i + 1, false);
		emit_flow(w, arrow, i + 1, true);
	}
	fputs("\n]}\n", out);
	free(w);
}
