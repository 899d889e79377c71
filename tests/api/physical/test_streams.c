// SPDX-License-Identifier: MIT
/* Streams, their tags, hubs, and the chains of their DMAs. */
#include "harness.h"

/* The formatter would run the lines of each module together. */
/* clang-format off */

#define SENDER(stream, chain, tile) \
	"physical.stream_dma(%" stream "#0 : !out) {" chain "}" tile "\n"
#define RECEIVER(stream, chain, tile) \
	"physical.stream_dma(%" stream "#1 : !in) {" chain "}" tile "\n"
#define CONNECT(name, tag, operands) " %" name " = physical.stream_dma_connect" tag "(" operands ")"

/* A stream, with a DMA that fills a buffer of the same name, as far as data comes, by twos. */
#define SINK(name, tags, tile)                                                          \
	STREAM("to_" name, tags) BUFFER(name, "!eight") LOCK(name "_got", 0)            \
	RECEIVER("to_" name,                                                            \
		 CONNECT("0", "", "%" name "_got[0->2], %" name "[0:2] : !eight, %1")   \
		 CONNECT("1", "", "%" name "_got[2->4], %" name "[2:4] : !eight, %2")   \
		 CONNECT("2", "", "%" name "_got[4->6], %" name "[4:6] : !eight, %3")   \
		 CONNECT("3", "", "%" name "_got[6->8], %" name "[6:8] : !eight"), tile)

/* Stream s carries a, by twos: with tags 0, 1 and 2, and then with none. */
#define SOURCE(tags)                                                        \
	STREAM("s", tags) BUFFER("a", "!eight") LOCK("sent", 0)             \
	SENDER("s", CONNECT("0", "<0>", "%sent[0->2], %a[0:2] : !eight, %1") \
		    CONNECT("1", "<1>", "%sent[2->4], %a[2:4] : !eight, %2") \
		    CONNECT("2", "<2>", "%sent[4->6], %a[4:6] : !eight, %3") \
		    CONNECT("3", "", "%sent[6->8], %a[6:8] : !eight"), TILE("0.0"))

static void start(struct harness *h, const char *text)
{
	parse(h, text);
	load(h);
	count_up(h, "a", 10);
	run(h);
}

static void a_hub_broadcasts_and_tags_filter(void **state)
{
	struct harness *h = *state;

	start(h, SOURCE("") SINK("all", "", TILE("1.0")) SINK("even", "<[0, 2]>", TILE("2.0"))
		 SINK("odd", "<[1]>", TILE("1.1")) SINK("none", "<[]>", TILE("0.1"))
		 "physical.stream_hub(%to_odd#0, %s#1, %to_all#0, %to_even#0, %to_none#0)"
		 ": (!out, !in, !out, !out, !out) -> !hub");
	assert_holds(h, "all", int32_t, 10, 11, 12, 13, 14, 15, 16, 17);
	assert_holds(h, "even", int32_t, 10, 11, 14, 15, 0, 0, 0, 0);
	assert_holds(h, "odd", int32_t, 12, 13, 0, 0, 0, 0, 0, 0);
	assert_holds(h, "none", int32_t, 0, 0, 0, 0, 0, 0, 0, 0);
	assert_int_equal(state_of(h, "even_got"), 4);
	assert_null(lane_named(h, "DMA from to_all")->blocked);
	assert_string_equal(lane_named(h, "DMA from to_odd")->blocked->cause,
			    "DMA from to_odd waits for stream to_odd");

	/* A broadcast crosses a link once, however many wait beyond it. */
	assert_links(h, "0>1:32 1>2:16 1>4:8 ");
	assert_int_equal(npurt_mesh_totals(h->report)->sent, 4);
	assert_int_equal(npurt_mesh_totals(h->report)->delivered, 7);
	assert_warning(h, 0, NULL);
}

static void tags_last_through_hubs_and_what_none_takes_is_dropped(void **state)
{
	struct harness *h = *state;

	start(h, SOURCE("<[0, 1, 2]>") STREAM("link", "<[1, 2]>") SINK("b", "<[0, 2]>", "")
		 "physical.stream_hub(%s#1, %link#0) : (!in, !out) -> !hub "
		 "physical.stream_hub(%link#1, %to_b#0) : (!in, !out) -> !hub");
	assert_holds(h, "b", int32_t, 14, 15, 0, 0, 0, 0, 0, 0);
	assert_int_equal(state_of(h, "sent"), 8);
	assert_int_equal(npurt_mesh_totals(h->report)->dropped, 3);
	assert_warning(h, 0, "m.mlir:5:41: data with tag 0 is dropped: it reaches no DMA");
	assert_warning(h, 1, "data with tag 1 is dropped");
	assert_warning(h, 2, "data without a tag is dropped: the stream takes only the tags");
	assert_non_null(npurt_program_warning(h->program, 2));
}

static void data_passes_through_the_tile_of_a_hub(void **state)
{
	struct harness *h = *state;

	start(h, SOURCE("") SINK("b", "", TILE("1.0"))
		 "physical.stream_hub(%s#1, %to_b#0)" TILE("0.1") ": (!in, !out) -> !hub");
	assert_holds(h, "b", int32_t, 10, 11, 12, 13, 14, 15, 16, 17);
	assert_links(h, "0>2:32 2>3:32 3>1:32 ");
}

/* Each half is larger than a stream holds. */
static void a_hub_merges_transfers_without_mixing_them(void **state)
{
	struct harness *h = *state;
	const int32_t *b;

	start(h, "!big = memref<6000xi32>" BUFFER("a", "!big") BUFFER("b", "!big") LOCK("l", 0)
		 LOCK("m", 0) LOCK("done", 0) STREAM("p", "") STREAM("q", "") STREAM("r", "")
		 SENDER("p", CONNECT("0", "", "%l[0->1], %a[0:3000] : !big"), "")
		 SENDER("q", CONNECT("0", "", "%m[0->1], %a[3000:6000] : !big"), "")
		 RECEIVER("r", CONNECT("0", "", "%done[0->1], %b[0:6000] : !big"), "")
		 "physical.stream_hub(%p#1, %q#1, %r#0) : (!in, !in, !out) -> !hub");
	b = data_of(h, "b");
	assert_int_equal(state_of(h, "done"), 1);
	assert_true(b[0] == 10 || b[0] == 3010);
	for (int i = 0; i < 6000; i++)
		assert_int_equal(b[i], 10 + (b[0] - 10 + i) % 6000);
}

/* A core drains each of two buffers of 4 in turn, into the next row of b. */
static void a_chain_plays_ping_pong_with_a_core(void **state)
{
	struct harness *h = *state;

	start(h, "!rows = memref<8x4xi32>" BUFFER("a", "memref<32xi32>") BUFFER("b", "!rows")
		 BUFFER("ping", "!four") BUFFER("pong", "!four") LOCK("go", 0) LOCK("i", 0)
		 LOCK("o", 0) STREAM("s", "")
		 SENDER("s", CONNECT("0", "", "%go[0->1], %a[0:3] : memref<32xi32>, %1")
			     CONNECT("1", "", "%go[1->2], %a[3:3] : memref<32xi32>, %2")
			     CONNECT("2", "", "%go[2->3], %a[3:32] : memref<32xi32>"), "")
		 RECEIVER("s", CONNECT("0", "", "%i[0->1], %ping[0:4] : !four, %1")
			       CONNECT("1", "", "%o[0->1], %pong[0:4] : !four, %0"), "")
		 "func.func @drain(%from: !four, %full: !lock, %b: !rows, %row: index) {" INDICES
		 "  physical.lock_acquire<1>(%full) scf.for %j = %c0 to %c4 step %c1 {"
		 "    %x = memref.load %from[%j] : !four memref.store %x, %b[%row, %j] : !rows }"
		 "  physical.lock_release<0>(%full) return }"
		 "func.func @main(%ping: !four, %i: !lock, %pong: !four, %o: !lock, %b: !rows) {"
		 INDICES
		 "  scf.for %row = %c0 to %c8 step %c2 { %next = arith.addi %row, %c1 : index"
		 "    call @drain(%ping, %i, %b, %row) : (!four, !lock, !rows, index) -> ()"
		 "    call @drain(%pong, %o, %b, %next) : (!four, !lock, !rows, index) -> () } "
		 "return }"
		 "physical.core @main(%ping, %i, %pong, %o, %b)"
		 ": (!four, !lock, !four, !lock, !rows) -> !core");
	assert_memory_equal(data_of(h, "b"), data_of(h, "a"), 32 * sizeof(int32_t));
	assert_holds(h, "ping", int32_t, 34, 35, 36, 37);
	assert_holds(h, "pong", int32_t, 38, 39, 40, 41);
}

static void a_chain_may_loop_to_its_middle(void **state)
{
	struct harness *h = *state;

	start(h, SOURCE("") BUFFER("b", "!four") LOCK("l", 0)
		 RECEIVER("s", CONNECT("head", "", "%l[0->0], %b[0:1] : !four, %rest")
			       CONNECT("never", "", "%l[0->0], %b[1:2] : !four")
			       CONNECT("rest", "",
				       "%l[0->0], %b[3:4] : !four, %rest") "physical.end", ""));
	assert_holds(h, "b", int32_t, 10, 0, 0, 17);
	assert_warning(h, 0, "this connection is never made");
}

static void a_full_stream_holds_its_sender_back(void **state)
{
	struct harness *h = *state;

	start(h, "!big = memref<1025xi32>" BUFFER("a", "!big") LOCK("sent", 0) LOCK("shut", 0)
		 STREAM("s", "")
		 SENDER("s", CONNECT("0", "", "%sent[0->1], %a[0:1024] : !big, %1")
			     CONNECT("1", "", "%sent[1->2], %a[1024:1025] : !big"), "")
		 RECEIVER("s", CONNECT("0", "", "%shut[1->0], %a[0:1] : !big"), ""));
	assert_int_equal(state_of(h, "sent"), 1);
	assert_string_equal(lane_named(h, "DMA to s")->blocked->cause,
			    "DMA to s waits for room in stream s");
}

/* clang-format on */

int main(void)
{
	const struct CMUnitTest tests[] = {
		module_test(a_hub_broadcasts_and_tags_filter),
		module_test(tags_last_through_hubs_and_what_none_takes_is_dropped),
		module_test(data_passes_through_the_tile_of_a_hub),
		module_test(a_hub_merges_transfers_without_mixing_them),
		module_test(a_chain_plays_ping_pong_with_a_core),
		module_test(a_chain_may_loop_to_its_middle),
		module_test(a_full_stream_holds_its_sender_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
