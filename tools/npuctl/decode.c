// SPDX-License-Identifier: MIT
/* A descriptor as named fields, which dump prints as text or as JSON. */
#include <string.h>

#include "decode.h"

static void number(json_object *fields, const char *key, int64_t value)
{
	json_add(fields, key, json_object_new_int64(value));
}

static void address(json_object *fields, const char *key, uint64_t value)
{
	json_add_hex(fields, key, value, 1);
}

static void word(json_object *fields, const char *key, const char *value)
{
	json_add(fields, key, json_object_new_string(value));
}

static void flag(json_object *fields, const char *key, bool set)
{
	if (set)
		json_add(fields, key, json_object_new_boolean(true));
}

/* As a string, since JSON has no infinity or NaN. */
static void real(json_object *fields, const char *key, uint32_t bits)
{
	char text[24];
	float value;

	memcpy(&value, &bits, sizeof(value));
	snprintf(text, sizeof(text), "%.9g", value);
	word(fields, key, text);
}

static void decode_gemm(json_object *fields, const struct npu_desc_gemm *desc)
{
	bool packed = desc->header.size == 1;
	uint32_t tag = desc->header.tag;

	address(fields, "a", desc->a);
	address(fields, "b", desc->b);
	address(fields, "c", desc->c);
	number(fields, "m", packed ? tag >> NPU_GEMM_M_SHIFT : desc->m);
	number(fields, "n", packed ? tag >> NPU_GEMM_N_SHIFT & NPU_GEMM_N_MAX : desc->n);
	number(fields, "k", packed ? tag & NPU_GEMM_K_MAX : desc->k);
	word(fields, "dtype", npu_dtype_name(NPU_FLAGS_LOW(desc->header.flags)));
	word(fields, "layout", npu_layout_name(NPU_FLAGS_HIGH(desc->header.flags)));
	if (packed)
		return;

	number(fields, "lda", desc->lda);
	number(fields, "ldb", desc->ldb);
	number(fields, "ldc", desc->ldc);
	word(fields, "epilogue", npu_epilogue_name(tag & NPU_GEMM_EPILOGUE));
	flag(fields, "transpose_a", tag & NPU_GEMM_TRANSPOSE_A);
	flag(fields, "transpose_b", tag & NPU_GEMM_TRANSPOSE_B);
	flag(fields, "wide", tag & NPU_GEMM_WIDE);
	flag(fields, "to_dpu", tag & NPU_GEMM_TO_DPU);
	if (tag & NPU_GEMM_HAS_BIAS)
		address(fields, "bias", desc->bias);
	if (tag & NPU_GEMM_HAS_ALPHA)
		real(fields, "alpha", desc->alpha);
	if (tag & NPU_GEMM_HAS_BETA)
		real(fields, "beta", desc->beta);
	if (tag >> NPU_GEMM_USER_TAG_SHIFT)
		number(fields, "user_tag", tag >> NPU_GEMM_USER_TAG_SHIFT);
	address(fields, "op_uid", desc->op_uid);
}

static void decode_nd(json_object *fields, const struct npu_desc_nd *desc)
{
	json_object *dims;

	number(fields, "row_bytes", desc->row_bytes);
	dims = json_child(fields, "dims", json_object_new_array());
	for (unsigned int i = 0; i < NPU_ADDRESS_LEVELS; i++) {
		json_object *dim;

		if (!desc->level[i].count)
			continue;
		dim = json_child(dims, NULL, json_object_new_object());
		number(dim, "count", desc->level[i].count);
		number(dim, "src_stride", (int32_t)desc->level[i].src_stride);
		number(dim, "dst_stride", (int32_t)desc->level[i].dst_stride);
	}
}

/* The ops that start with a src and a dst. */
static void decode_move(json_object *fields, const union npu_desc *desc)
{
	unsigned int flags = desc->header.flags;

	address(fields, "src", desc->copy.src);
	address(fields, "dst", desc->copy.dst);
	switch (desc->header.opcode) {
	case NPU_OP_DMA_COPY:
		number(fields, "bytes", desc->copy.bytes);
		break;
	case NPU_OP_DMA_STRIDED:
		number(fields, "row_bytes", desc->strided.row_bytes);
		number(fields, "rows", desc->strided.rows);
		number(fields, "src_stride", desc->strided.src_stride);
		number(fields, "dst_stride", desc->strided.dst_stride);
		break;
	case NPU_OP_DMA_ND:
		decode_nd(fields, &desc->nd);
		break;
	case NPU_OP_VEC:
		number(fields, "bytes", desc->vec.bytes);
		word(fields, "op",
		     NPU_FLAGS_LOW(flags) == NPU_VEC_LAYERNORM && desc->header.tag & NPU_VEC_RMS ?
			     "rmsnorm" :
			     npu_vec_op_name(NPU_FLAGS_LOW(flags)));
		word(fields, "dtype", npu_dtype_name(NPU_FLAGS_HIGH(flags)));
		if (desc->vec.row_bytes)
			number(fields, "row_bytes", desc->vec.row_bytes);
		break;
	default:
		number(fields, "row_bytes", desc->softmax.row_bytes);
		number(fields, "rows", desc->softmax.rows);
		word(fields, "dtype", npu_dtype_name(NPU_FLAGS_HIGH(flags)));
	}
}

static void decode_list(json_object *fields, const struct npu_desc_list *desc)
{
	address(fields, "list_addr", desc->list);
	number(fields, "list_count", desc->count);
	number(fields, "elem_size", desc->entry_size);
	if (desc->header.flags & NPU_LIST_HAS_ADDRESS)
		address(fields, desc->header.opcode == NPU_OP_DMA_GATHER ? "dst" : "src",
			desc->address);
}

static void decode_dpu_load(json_object *fields, const struct npu_desc_dpu_load *desc)
{
	json_object *code;

	number(fields, "start", desc->start);
	number(fields, "count", desc->count);
	code = json_child(fields, "code", json_object_new_array());
	for (unsigned int i = 0; i < desc->count && i < NPU_DPU_WORDS; i++) {
		char text[NPURT_DPU_TEXT_SIZE], line[NPURT_DPU_TEXT_SIZE + 16];

		npurt_dpu_word_text(desc->words[i], text);
		snprintf(line, sizeof(line), "%08x  %s", desc->words[i], text);
		word(code, NULL, line);
	}
}

static void decode_stream(json_object *fields, const char *key, const struct npu_stream *stream)
{
	json_object *dims = NULL;

	if (stream->flags & NPU_STREAM_KEEP) {
		word(fields, key, "kept");
		return;
	}
	fields = json_child(fields, key, json_object_new_object());
	word(fields, "format", npu_stream_format_name(stream->format));
	if (stream->format == NPU_STREAM_GEMM)
		return;

	address(fields, "base", stream->base);
	number(fields, "row_bytes", stream->row_bytes);
	number(fields, "row_beats", 1 << (stream->align & NPU_STREAM_MAX_ALIGN));
	address(fields, "pad", stream->pad);
	for (unsigned int i = 0; i < NPU_ADDRESS_LEVELS; i++) {
		json_object *dim;

		if (!stream->level[i].count)
			continue;
		dims = dims ? dims : json_child(fields, "dims", json_object_new_array());
		dim = json_child(dims, NULL, json_object_new_object());
		number(dim, "count", stream->level[i].count);
		number(dim, "stride", (int32_t)stream->level[i].stride);
	}
}

static void decode_dpu_run(json_object *fields, const struct npu_desc_dpu_run *desc)
{
	const struct npu_cmd *cmd = &desc->cmd;
	unsigned int mains = npu_cmd_main_loops(cmd->format);
	json_object *loops;

	number(fields, "format", cmd->format);
	if (cmd->config || cmd->extra) {
		number(fields, "config", cmd->config);
		address(fields, "extra", cmd->extra);
	}
	loops = json_child(fields, "loops", json_object_new_array());
	for (unsigned int i = 0; i < mains + npu_cmd_nested_loops(cmd->format); i++) {
		json_object *loop = json_child(loops, NULL, json_object_new_object());

		number(loop, "start", cmd->loop[i].start);
		number(loop, "length", cmd->loop[i].length);
		number(loop, "count", cmd->loop[i].count);
		if (i >= mains)
			number(loop, "map_main", cmd->map_main[i - mains]);
	}
	decode_stream(fields, "i0", &desc->stream[NPU_PORT_I0]);
	decode_stream(fields, "i1", &desc->stream[NPU_PORT_I1]);
	decode_stream(fields, "out", &desc->stream[NPU_PORT_OUT]);
}

static void decode_call(json_object *fields, const struct npu_desc_call *desc)
{
	address(fields, "address", desc->address);
	number(fields, "bytes", desc->size);
	number(fields, "priority", desc->priority);
	address(fields, "root", desc->root);
	address(fields, "result", desc->result);
	json_add(fields, "seqno", json_object_new_uint64(desc->seqno));
	json_add(fields, "budget_ns", json_object_new_uint64(desc->budget_ns));
	flag(fields, "host_events", desc->header.flags & NPU_CALL_HOST_EVENTS);
}

static void count(json_object *fields, const char *key, uint64_t value)
{
	json_add(fields, key, json_object_new_uint64(value));
}

static void decode_route(json_object *fields, const struct npu_desc_route *desc)
{
	json_object *segments = json_child(fields, "segments", json_object_new_array());

	for (unsigned int i = 0; i < desc->header.tag && i < NPU_ROUTE_MAX_SEGMENTS; i++) {
		const struct npu_segment *segment = &desc->segment[i];
		json_object *item = json_child(segments, NULL, json_object_new_object());

		number(item, "parent", segment->parent);
		number(item, "tile", segment->tile);
		if (!segment->copies)
			continue;
		number(item, "copies", segment->copies);
		if (segment->mailbox == NPU_NO_MAILBOX)
			flag(item, "dropped", true);
		else
			number(item, "mailbox", segment->mailbox);
	}
}

static void decode_declaration(json_object *fields, const union npu_desc *desc)
{
	switch (desc->header.opcode) {
	case NPU_OP_LANE:
		number(fields, "tile", desc->lane.tile);
		number(fields, "bytes", desc->lane.bytes);
		break;
	case NPU_OP_MAILBOX:
		address(fields, "data", desc->mailbox.data);
		number(fields, "capacity", desc->mailbox.capacity);
		if (desc->mailbox.quota != NPU_NO_QUOTA)
			count(fields, "quota", desc->mailbox.quota);
		break;
	case NPU_OP_ROUTE:
		decode_route(fields, &desc->route);
		break;
	case NPU_OP_LOCK:
		number(fields, "state", desc->value.value);
		break;
	default:
		address(fields, "tags", desc->cache.tags);
		number(fields, "lines", desc->cache.lines);
	}
}

static void decode_launch(json_object *fields, const struct npu_desc_launch *desc)
{
	number(fields, "side", desc->side);
	number(fields, "body_bytes", desc->body_bytes);
	number(fields, "flit_bytes", desc->flit_bytes);
	address(fields, "report", desc->report);
	address(fields, "mailboxes", desc->mailboxes);
	flag(fields, "must_end", desc->header.flags & NPU_LAUNCH_MUST_END);
}

static void decode_access(json_object *fields, const struct npu_desc_access *desc)
{
	json_object *caches;

	address(fields, "src", desc->src);
	address(fields, "dst", desc->dst);
	number(fields, "bytes", desc->bytes);
	flag(fields, "store", desc->header.flags & NPU_ACCESS_STORE);
	number(fields, "home", desc->home);
	address(fields, "bus_address", desc->bus_address);
	caches = json_child(fields, "caches", json_object_new_array());
	for (unsigned int i = 0; i < desc->header.tag && i < NPU_ACCESS_MAX_CACHES; i++)
		number(caches, NULL, desc->cache[i]);
}

static void decode_lane_op(json_object *fields, const union npu_desc *desc)
{
	const struct npu_desc_header *header = &desc->header;

	switch (header->opcode) {
	case NPU_OP_SEND:
	case NPU_OP_RECEIVE:
		if (header->opcode == NPU_OP_SEND)
			address(fields, "route", header->tag);
		else
			number(fields, "mailbox", header->tag);
		address(fields, "address", desc->transfer.address);
		number(fields, "bytes", desc->transfer.bytes);
		flag(fields, "stream", header->flags & NPU_TRANSFER_STREAM);
		break;
	case NPU_OP_ACQUIRE:
	case NPU_OP_RELEASE:
		number(fields, "lock", header->tag);
		number(fields, "state", desc->value.value);
		break;
	case NPU_OP_LOOP:
		flag(fields, "endless", header->flags & NPU_LOOP_ENDLESS);
		if (desc->value.value)
			count(fields, "count", desc->value.value);
		break;
	case NPU_OP_DELAY:
		count(fields, "cycles", desc->value.value);
		break;
	case NPU_OP_ACCESS:
		decode_access(fields, &desc->access);
		break;
	default:
		break;
	}
}

void decode_fields(json_object *fields, const union npu_desc *desc)
{
	switch (desc->header.opcode) {
	case NPU_OP_NOOP:
		break;
	case NPU_OP_EVENT_SIGNAL:
	case NPU_OP_EVENT_WAIT:
		number(fields, "event_id", desc->header.tag);
		flag(fields, "irq", desc->header.flags & NPU_EVENT_IRQ);
		break;
	case NPU_OP_EVENT_UNSET:
		number(fields, "event_id", desc->header.tag);
		break;
	case NPU_OP_DMA_GATHER:
	case NPU_OP_DMA_SCATTER:
		decode_list(fields, &desc->list);
		break;
	case NPU_OP_GEMM:
		decode_gemm(fields, &desc->gemm);
		break;
	case NPU_OP_DPU_LOAD:
		decode_dpu_load(fields, &desc->dpu_load);
		break;
	case NPU_OP_DPU_RUN:
		decode_dpu_run(fields, &desc->dpu_run);
		break;
	case NPU_OP_CALL:
		decode_call(fields, &desc->call);
		break;
	case NPU_OP_DMA_FILL:
		address(fields, "dst", desc->fill.dst);
		number(fields, "bytes", desc->fill.bytes);
		address(fields, "pattern", desc->fill.pattern);
		break;
	case NPU_OP_TRACE:
		address(fields, "address", desc->trace.address);
		number(fields, "capacity", desc->trace.capacity);
		break;
	case NPU_OP_LAUNCH:
		decode_launch(fields, &desc->launch);
		break;
	case NPU_OP_LANE ... NPU_OP_CACHE:
		decode_declaration(fields, desc);
		break;
	case NPU_OP_SEND ... NPU_OP_ACCESS:
		decode_lane_op(fields, desc);
		break;
	default:
		decode_move(fields, desc);
	}
}
