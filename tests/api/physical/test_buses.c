// SPDX-License-Identifier: MIT
/* Buses, their windows, and the caches between them. */
#include "harness.h"

/* The formatter would run the lines of each module together. */
/* clang-format off */

#define BUS(name) "%" name " = physical.bus() : !bus\n"
#define CACHE(name, up, down, size) \
	"%" name " = physical.bus_cache(%" up ", %" down ") : !physical.bus_cache<i32, " #size ">\n"

/* A core on bus %near, which makes each MOVE in turn. */
#define MOVER(moves)                                                                     \
	"func.func @move(%bus: !bus, %from: index, %to: index) {"                        \
	"  %load = physical.start_load %bus[%from] : !bus %x = physical.wait(%load) : i32" \
	"  %store = physical.start_store %x, %bus[%to] : !bus physical.wait(%store) : none" \
	"  return }\n"                                                                   \
	"func.func @main(%bus: !bus) {" moves " return }\n"                              \
	"physical.core @main(%near)" TILE("0.0") ": (!bus) -> !core\n"
#define MOVE(from, to)                                                       \
	" %from" #from "." #to " = arith.constant " #from " : index"         \
	" %to" #from "." #to " = arith.constant " #to " : index"             \
	" func.call @move(%bus, %from" #from "." #to ", %to" #from "." #to ")" \
	" : (!bus, index, index) -> ()"

/* Addresses 0 to 7 of the bus are a, on the next tile; those from 100 of %near are b. */
#define MEMORY(bus)                                                                \
	"%a = physical.buffer()" TILE("1.0") ": !eight " BUFFER("b", "!eight") BUS("near") \
	"physical.bus_mmap(%" bus "[0:8], %a[0:] : !eight)"                        \
	"physical.bus_mmap(%near[100:108], %b[0:] : !eight)"

static void assert_counts(struct harness *h, size_t index, const char *counts)
{
	const struct npurt_cache_info *cache = npurt_mesh_cache(h->report, index);
	char text[128];

	snprintf(text, sizeof(text), "%s: %ju hits, %ju misses, %ju stores", cache->name,
		 (uintmax_t)cache->hits, (uintmax_t)cache->misses, (uintmax_t)cache->stores);
	assert_string_equal(text, counts);
}

static void start(struct harness *h, const char *text)
{
	parse(h, text);
	load(h);
	count_up(h, "a", 10);
	run(h);
}

static void windows_map_addresses_to_offsets(void **state)
{
	struct harness *h = *state;

	start(h, BUFFER("a", "!eight") BUFFER("b", "!four") BUS("near")
		 "physical.bus_mmap(%near[13:15], %a[0:] : !eight)"
		 "physical.bus_mmap(%near[10:13], %a[5:] : !eight)"
		 "physical.bus_mmap(%near[5000000000:5000000003], %b[1:] : !four)"
		 MOVER(MOVE(10, 5000000000) MOVE(12, 5000000001) MOVE(13, 5000000002) MOVE(11,
											   14)));
	assert_holds(h, "b", int32_t, 0, 15, 17, 10);
	assert_holds(h, "a", int32_t, 10, 16, 12, 13, 14, 15, 16, 17);
}

static void a_window_counts_in_elements_of_its_type(void **state)
{
	struct harness *h = *state;

	parse(h, "!b16 = !physical.bus<i16> %bus = physical.bus() : !b16 " BUFFER("m",
										  "memref<2x2xi16>")
		 "physical.bus_mmap(%bus[1:3], %m[1:] : memref<2x2xi16>)"
		 "func.func @main(%bus: !b16) {" INDICES "%x = arith.constant -2 : i16 "
		 "physical.start_store %x, %bus[%c2] : !b16 return }"
		 "physical.core @main(%bus) : (!b16) -> !core");
	load(h);
	run(h);
	assert_holds(h, "m", int16_t, 0, 0, -2, 0);
	assert_int_equal(npurt_program_buffer(h->program, 0)->type, NPURT_INT16);
}

static void a_cache_counts_hits_and_misses_afresh_in_each_run(void **state)
{
	struct harness *h = *state;

	/* 1 and 5 share a line: miss, hit, miss, miss, miss, hit. */
	start(h, MEMORY("far") BUS("far") CACHE("c", "far", "near", 4)
		 MOVER(MOVE(1, 100) MOVE(1, 101) MOVE(2, 102) MOVE(5, 103) MOVE(1, 104) MOVE(2,
											     105)));
	assert_holds(h, "b", int32_t, 11, 11, 12, 15, 11, 12, 0, 0);
	assert_counts(h, 0, "c: 2 hits, 4 misses, 0 stores");
	/* Only the misses cross the mesh. */
	assert_links(h, "1>0:16 ");

	count_up(h, "a", 20);
	run(h);
	assert_holds(h, "b", int32_t, 21, 21, 22, 25, 21, 22, 0, 0);
	assert_counts(h, 0, "c: 2 hits, 4 misses, 0 stores");
}

static void a_store_writes_through(void **state)
{
	struct harness *h = *state;

	start(h, MEMORY("far") BUS("far") CACHE("c", "far", "near", 8)
		 MOVER(MOVE(3, 100) MOVE(7, 3) MOVE(3, 101)));
	assert_holds(h, "a", int32_t, 10, 11, 12, 17, 14, 15, 16, 17);
	assert_holds(h, "b", int32_t, 13, 17, 0, 0, 0, 0, 0, 0);
	assert_counts(h, 0, "c: 1 hits, 2 misses, 1 stores");
}

static void a_second_cache_sees_only_the_misses_of_the_first(void **state)
{
	struct harness *h = *state;

	start(h, MEMORY("far") BUS("far") BUS("middle") CACHE("l2", "far", "middle", 8)
		 CACHE("l1", "middle", "near", 1)
		 MOVER(MOVE(1, 100) MOVE(1, 101) MOVE(2, 102) MOVE(1, 103)));
	assert_holds(h, "b", int32_t, 11, 11, 12, 11, 0, 0, 0, 0);
	assert_counts(h, 0, "l2: 1 hits, 2 misses, 0 stores");
	assert_counts(h, 1, "l1: 1 hits, 3 misses, 0 stores");
}

static void the_nearest_window_wins(void **state)
{
	struct harness *h = *state;

	start(h, MEMORY("far") BUS("far") BUS("empty") CACHE("unused", "empty", "near", 4)
		 CACHE("c", "far", "near", 4) CACHE("back", "near", "far", 4)
		 "physical.bus_mmap(%near[0:1], %a[7:] : !eight)" MOVER(MOVE(0, 100) MOVE(1, 101)));
	assert_holds(h, "b", int32_t, 17, 11, 0, 0, 0, 0, 0, 0);
	assert_counts(h, 0, "unused: 0 hits, 0 misses, 0 stores");
	assert_counts(h, 1, "c: 0 hits, 1 misses, 0 stores");
}

static void an_unmapped_address_is_refused_at_its_line(void **state)
{
	assert_fails(try_parse(*state, MEMORY("near") "\n" MOVER(MOVE(8, 100))), EINVAL,
		     "m.mlir:5:66: 'physical.start_load' op address 8 is unmapped: "
		     "no bus_mmap of '%near' covers it");
	/* A cache leads only upstream, and a ring of them must end the search. */
	assert_fails(try_parse(*state, MEMORY("far") BUS("far") CACHE("c", "near", "far", 4)
					MOVER(MOVE(100, 0))),
		     EINVAL, "'physical.start_store' op address 0 is unmapped");
	assert_fails(try_parse(*state, MEMORY("far") BUS("far") CACHE("c", "near", "far", 4)
					CACHE("d", "far", "near", 4) MOVER(MOVE(99, 0))),
		     EINVAL,
		     "address 99 is unmapped: no bus_mmap of '%near', or of a bus upstream,");
}

/* clang-format on */

int main(void)
{
	const struct CMUnitTest tests[] = {
		module_test(windows_map_addresses_to_offsets),
		module_test(a_window_counts_in_elements_of_its_type),
		module_test(a_cache_counts_hits_and_misses_afresh_in_each_run),
		module_test(a_store_writes_through),
		module_test(a_second_cache_sees_only_the_misses_of_the_first),
		module_test(the_nearest_window_wins),
		module_test(an_unmapped_address_is_refused_at_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
