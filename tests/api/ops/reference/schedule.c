// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "schedule.h"

static void load(yaml_document_t *document, const char *path)
{
	FILE *file = fopen(path, "r");
	yaml_parser_t parser;

	if (!file || !yaml_parser_initialize(&parser))
		err(EXIT_FAILURE, "%s", path);
	yaml_parser_set_input_file(&parser, file);
	if (!yaml_parser_load(&parser, document))
		errx(EXIT_FAILURE, "%s: %s", path, parser.problem);
	yaml_parser_delete(&parser);
	fclose(file);
}

/* Nodes go by their numbers, from 1 for the root. An absent key gives 0. */
static int child(yaml_document_t *document, int map, const char *key)
{
	const yaml_node_t *node = yaml_document_get_node(document, map);

	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++)
		if (!strcmp((char *)yaml_document_get_node(document, pair->key)->data.scalar.value,
			    key))
			return pair->value;
	return 0;
}

/* A copy of a top-level list's items, for free(). */
static int *items(yaml_document_t *document, const char *key, size_t *count)
{
	const yaml_node_t *list = yaml_document_get_node(document, child(document, 1, key));

	if (!list)
		errx(EXIT_FAILURE, "the schedule has no %s", key);
	*count = list->data.sequence.items.top - list->data.sequence.items.start;
	return memcpy(ref_alloc(*count, sizeof(int)), list->data.sequence.items.start,
		      *count * sizeof(int));
}

/* With no @fallback, the key is required. */
static const char *text(struct ref_schedule *s, int map, const char *key, const char *fallback)
{
	const yaml_node_t *node = yaml_document_get_node(&s->document,
							 child(&s->document, map, key));

	if (!node && !fallback)
		errx(EXIT_FAILURE, "%s: no %s", s->path, key);
	return node ? (const char *)node->data.scalar.value : fallback;
}

static uint64_t number(struct ref_schedule *s, int map, const char *key)
{
	char digits[32] = "", *end;
	size_t length = 0;
	uint64_t value;

	for (const char *at = text(s, map, key, "0"); *at && length + 1 < sizeof(digits); at++)
		if (*at != '_')
			digits[length++] = *at;
	value = strtoull(digits, &end, 0);
	if (*end)
		errx(EXIT_FAILURE, "%s: %s is no number", s->path, digits);
	return value;
}

/* The value's place among @words, which are separated by spaces. An absent key gives the first. */
static unsigned int choice(struct ref_schedule *s, int map, const char *key, const char *words)
{
	const char *value = text(s, map, key, "");

	for (unsigned int index = 0; *words; index++) {
		size_t length = strcspn(words, " ");

		if (!*value || (strlen(value) == length && !strncasecmp(value, words, length)))
			return index;
		words += length + !!words[length];
	}
	errx(EXIT_FAILURE, "%s: the reference does not know %s: %s", s->path, key, value);
}

static int by_address(const void *left, const void *right)
{
	const struct ref_buffer *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* Each run of buffers that overlap or touch gets one allocation. */
static void place_buffers(struct ref_schedule *s)
{
	struct ref_buffer *last = s->buffers + s->buffer_count, *next;

	qsort(s->buffers, s->buffer_count, sizeof(*s->buffers), by_address);
	for (struct ref_buffer *first = s->buffers; first < last; first = next) {
		uint64_t end = first->address;

		for (next = first; next < last && next->address <= end; next++)
			if (next->address + next->size > end)
				end = next->address + next->size;
		first->bytes = ref_alloc(end - first->address, 1);
		first->owns_bytes = true;
		for (struct ref_buffer *b = first; b < next; b++)
			b->bytes = first->bytes + (b->address - first->address);
	}
}

struct ref_buffer *ref_schedule_buffer(const struct ref_schedule *schedule, const char *name)
{
	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (!strcmp(schedule->buffers[i].name, name))
			return &schedule->buffers[i];
	errx(EXIT_FAILURE, "%s: no buffer %s", schedule->path, name);
}

static struct ref_buffer *buffer(struct ref_schedule *s, int map, const char *key)
{
	return ref_schedule_buffer(s, text(s, map, key, NULL));
}

static enum npu_dtype dtype(struct ref_schedule *s, int map)
{
	return choice(s, map, "dtype", "int8 fp16 bf16 fp8");
}

static void read_gemm(struct ref_schedule *s, int map, struct ref_op *op)
{
	op->kind = REF_GEMM;
	op->src = buffer(s, map, "b");
	op->dst = buffer(s, map, "c");
	op->gemm = (struct ref_gemm){
		.type = dtype(s, map),
		.m = number(s, map, "m"),
		.n = number(s, map, "n"),
		.k = number(s, map, "k"),
		.lda = number(s, map, "lda"),
		.ldb = number(s, map, "ldb"),
		.ldc = number(s, map, "ldc"),
		.col_major = choice(s, map, "layout", "row_major col_major"),
		.transpose_a = choice(s, map, "transpose_a", "false true"),
		.transpose_b = choice(s, map, "transpose_b", "false true"),
		.wide = choice(s, map, "wide", "false true"),
		.has_alpha = child(&s->document, map, "alpha"),
		.has_beta = child(&s->document, map, "beta"),
		.epilogue = choice(s, map, "epilogue", "none relu gelu add mul"),
		.alpha = strtof(text(s, map, "alpha", "1"), NULL),
		.beta = strtof(text(s, map, "beta", "0"), NULL),
		.a = buffer(s, map, "a")->bytes,
		.b = op->src->bytes,
		.bias = child(&s->document, map, "bias") ? buffer(s, map, "bias")->bytes : NULL,
		.c = op->dst->bytes,
	};
	op->extent = ref_gemm_extents(&op->gemm).c;
}

static void read_op(struct ref_schedule *s, int map, struct ref_op *op)
{
	enum { DMA_COPY, GEMM, SOFTMAX, VEC_OP } type;
	struct ref_vec *vec = &op->vec;

	op->name = text(s, map, "id", NULL);
	type = choice(s, map, "type", "dma_copy gemm softmax vec_op");
	if (type == GEMM) {
		read_gemm(s, map, op);
		return;
	}
	op->kind = type == DMA_COPY ? REF_COPY : REF_VEC;
	op->src = buffer(s, map, "src");
	op->dst = buffer(s, map, "dst");
	vec->row_bytes = number(s, map, "row_bytes");
	op->extent = type == SOFTMAX ? number(s, map, "rows") * vec->row_bytes :
				       number(s, map, "bytes");

	vec->type = dtype(s, map);
	vec->bytes = op->extent;
	vec->src = op->src->bytes;
	vec->dst = op->dst->bytes;
	vec->op = choice(s, map, "op",
			 "relu add mul gelu softmax layernorm - - - - sigmoid tanh hardsigmoid "
			 "hardtanh relu6 leakyrelu rmsnorm");
	vec->rms = vec->op == NPU_VEC_OPS;
	if (type == SOFTMAX || vec->rms)
		vec->op = vec->rms ? NPU_VEC_LAYERNORM : NPU_VEC_SOFTMAX;
}

void ref_schedule_read(struct ref_schedule *schedule, const char *path)
{
	int *nodes;

	schedule->path = path;
	load(&schedule->document, path);
	nodes = items(&schedule->document, "buffers", &schedule->buffer_count);
	schedule->buffers = ref_alloc(schedule->buffer_count, sizeof(*schedule->buffers));
	for (size_t i = 0; i < schedule->buffer_count; i++)
		schedule->buffers[i] = (struct ref_buffer){
			.name = text(schedule, nodes[i], "id", NULL),
			.address = number(schedule, nodes[i], "addr"),
			.size = number(schedule, nodes[i], "bytes"),
		};
	free(nodes);
	place_buffers(schedule);

	nodes = items(&schedule->document, "ops", &schedule->op_count);
	schedule->ops = ref_alloc(schedule->op_count, sizeof(*schedule->ops));
	for (size_t i = 0; i < schedule->op_count; i++)
		read_op(schedule, nodes[i], &schedule->ops[i]);
	free(nodes);
}

void ref_schedule_free(struct ref_schedule *schedule)
{
	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (schedule->buffers[i].owns_bytes)
			free(schedule->buffers[i].bytes);
	free(schedule->buffers);
	free(schedule->ops);
	yaml_document_delete(&schedule->document);
}

void ref_run_op(const struct ref_op *op, const uint8_t *device_dst)
{
	if (op->kind == REF_GEMM)
		ref_gemm(&op->gemm, device_dst);
	else if (op->kind == REF_VEC)
		ref_vec(&op->vec, device_dst);
	else
		ref_move_rows(op->dst->bytes, op->src->bytes, op->extent, NULL, 0);
}

static void add_pair(yaml_document_t *document, int map, const char *key, const char *value)
{
	int nodes[2];

	for (int i = 0; i < 2; i++)
		nodes[i] = yaml_document_add_scalar(document, NULL,
						    (const yaml_char_t *)(i ? value : key), -1,
						    YAML_PLAIN_SCALAR_STYLE);
	yaml_document_append_mapping_pair(document, map, nodes[0], nodes[1]);
}

static int add_event_op(yaml_document_t *document, int list, const char *type, unsigned int event)
{
	int map = yaml_document_add_mapping(document, NULL, YAML_FLOW_MAPPING_STYLE);
	char value[32];

	snprintf(value, sizeof(value), "pause_%d", map);
	add_pair(document, map, "id", value);
	add_pair(document, map, "type", type);
	snprintf(value, sizeof(value), "%u", event);
	add_pair(document, map, "event_id", value);
	yaml_document_append_sequence_item(document, list, map);
	return map;
}

char *ref_schedule_with_pauses(const char *path, unsigned int raised, unsigned int awaited)
{
	yaml_document_t document;
	yaml_emitter_t emitter;
	size_t count, size;
	char *result;
	FILE *stream = open_memstream(&result, &size);
	int *ops, list;

	load(&document, path);
	ops = items(&document, "ops", &count);
	list = child(&document, 1, "ops");
	yaml_document_get_node(&document, list)->data.sequence.items.top -= count;
	for (size_t i = 0; i < count; i++) {
		yaml_document_append_sequence_item(&document, list, ops[i]);
		add_pair(&document, add_event_op(&document, list, "event_signal", raised), "irq",
			 "true");
		add_event_op(&document, list, "event_wait", awaited);
	}
	free(ops);

	if (!stream || !yaml_emitter_initialize(&emitter))
		errx(EXIT_FAILURE, "out of memory");
	yaml_emitter_set_output_file(&emitter, stream);
	/* This frees the document. */
	if (!yaml_emitter_dump(&emitter, &document))
		errx(EXIT_FAILURE, "%s: %s", path, emitter.problem);
	yaml_emitter_delete(&emitter);
	fclose(stream);
	return result;
}
