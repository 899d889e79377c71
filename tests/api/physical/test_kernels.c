// SPDX-License-Identifier: MIT
/* External functions as GEMMs and as DPU code. */
#include "harness.h"

/* A core that calls @k once, on buffers a, b, c and d of the types given. @k is on line 2. */
static void parse_call(struct harness *h, const char *arguments, const char *a, const char *b,
		       const char *c, const char *d)
{
	char types[64], text[1024];

	snprintf(types, sizeof(types), "%s", arguments);
	for (char *at = types; (at = strchr(at, '%'));)
		*at = '!';
	snprintf(text, sizeof(text),
		 "!a = memref<%s> !b = memref<%s> !c = memref<%s> !d = memref<%s> "
		 "func.func private @k(%s)\n"
		 "%%a = physical.buffer() : !a %%b = physical.buffer() : !b "
		 "%%c = physical.buffer() : !c %%d = physical.buffer() : !d\n"
		 "%%pe = physical.core @k(%s) : (%s) -> !core",
		 a, b, c, d, types, arguments, types);
	parse(h, text);
}

/* Wraps, as the device does. */
static void add_product(uint32_t *c, const uint32_t *a, const uint32_t *b, int m, int n, int k)
{
	for (int i = 0; i < m * n; i++)
		for (int j = 0; j < k; j++)
			c[i] += a[i / n * k + j] * b[j * n + i % n];
}

static void an_i32_product_is_exact_with_any_arguments_shared(void **state)
{
	static const char *const calls[] = { "%a, %b, %d",     "%a, %b, %c, %d", "%a, %b, %d, %d",
					     "%d, %b, %c, %d", "%a, %d, %a, %d", "%d, %d, %d" };
	enum { SIDE = 70, SIZE = SIDE * SIDE * sizeof(uint32_t) };
	static uint32_t before[4][SIDE * SIDE], wanted[SIDE * SIDE];
	struct harness *h = *state;
	uint64_t seed = 1;

	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		const char *call = calls[i];

		parse_call(h, call, "70x70xi32", "4900xi32", "4900xi32", "70x70xi32");
		assert_ok(npurt_module_bind_gemm(h->module, "k", SIDE, SIDE, SIDE));
		load(h);
		random_fill(&seed, before, sizeof(before));
		for (int j = 0; j < 4; j++)
			memcpy(npurt_program_buffer(h->program, j)->data, before[j], SIZE);
		run(h);

		memset(wanted, 0, SIZE);
		if (call[10])
			memcpy(wanted, before[call[9] - 'a'], SIZE);
		add_product(wanted, before[call[1] - 'a'], before[call[5] - 'a'], SIDE, SIDE, SIDE);
		assert_memory_equal(data_of(h, "d"), wanted, SIZE);
		assert_memory_equal(data_of(h, "c"), before[2], SIZE);
	}
}

static void run_small_product(struct harness *h, const char *in, const char *out, const void *a,
			      const void *b, const void *addend)
{
	char types[3][16];
	const void *inputs[] = { a, b, addend };

	snprintf(types[0], sizeof(types[0]), "1x2x%s", in);
	snprintf(types[1], sizeof(types[1]), "2x3x%s", in);
	snprintf(types[2], sizeof(types[2]), "1x3x%s", out);
	parse_call(h, "%a, %b, %c, %d", types[0], types[1], types[2], types[2]);
	assert_ok(npurt_module_bind_gemm(h->module, "@k", 1, 3, 2));
	load(h);
	for (size_t i = 0; i < COUNT_OF(inputs); i++)
		memcpy(npurt_program_buffer(h->program, i)->data, inputs[i],
		       npurt_program_buffer(h->program, i)->size);
	run(h);
}

static void a_product_is_in_the_type_of_its_buffers(void **state)
{
	static const int8_t a[] = { 101, -3 }, b[] = { 1, 99, -2, 2, 4, 0 };
	struct harness *h = *state;

	run_small_product(h, "i8", "i8", a, b, (int8_t[]){ 1, 1, 100 });
	assert_holds(h, "d", int8_t, 96, 127, -102);
	run_small_product(h, "i8", "i32", a, b, (int32_t[]){ 1, 1000000, 100 });
	assert_holds(h, "d", int32_t, 96, 1009987, -102);

	/* (1 2) (1 0 2; 2 1 2) + (1 1 0) is (6 3 6). */
	run_small_product(h, "f16", "f16", (uint16_t[]){ 0x3c00, 0x4000 },
			  (uint16_t[]){ 0x3c00, 0, 0x4000, 0x4000, 0x3c00, 0x4000 },
			  (uint16_t[]){ 0x3c00, 0x3c00, 0 });
	assert_holds(h, "d", uint16_t, 0x4600, 0x4200, 0x4600);
	run_small_product(h, "bf16", "f32", (uint16_t[]){ 0x3f80, 0x4000 },
			  (uint16_t[]){ 0x3f80, 0, 0x4000, 0x4000, 0x3f80, 0x4000 },
			  (float[]){ 1, 100000, 0 });
	assert_holds(h, "d", float, 6, 100002, 6);
}

static void a_core_runs_assembly_on_two_inputs(void **state)
{
	struct harness *h = *state;
	float *a, *c;
	int8_t *b;

	/* 100 is a value and a part of one. */
	parse_call(h, "%a, %b, %c", "100xf32", "100xi8", "100xf32", "1xi8");
	bind_assembly(h, "k", ".loop 2\nsub o-f32, i0-f32, i1\n.end\n");
	load(h);
	a = data_of(h, "a");
	b = data_of(h, "b");
	c = data_of(h, "c");
	for (int i = 0; i < 100; i++) {
		a[i] = 2.5f * (float)i;
		b[i] = (int8_t)(50 - i);
	}
	run(h);
	for (int i = 0; i < 100; i++)
		assert_true(c[i] == 3.5f * (float)i - 50);
	assert_holds(h, "d", int8_t, 0);
	assert_true(lane_named(h, "core pe")->dpu_busy > 0);
	assert_warning(h, 0, NULL);
}

static void i32_goes_into_the_dpu_only_with_a_warning(void **state)
{
	struct harness *h = *state;

	parse_call(h, "%a, %b", "4xi32", "4xf32", "1xi8", "1xi8");
	bind_assembly(h, "k", "mv o-f32, i0");
	assert_warning(h, 0, "@k: the DPU takes the i32 of i0 into f18");
	load(h);
	count_up(h, "a", 2047);
	run(h);
	assert_holds(h, "b", float, 2047, 2048, 2048, 2050);
}

/* The code adds i0 to a register, and writes that. Both cores are on one tile. */
static void registers_last_only_from_a_call_to_one_right_after_it(void **state)
{
	struct harness *h = *state;

	parse(h, "!m = memref<1xi8> func.func private @k(!m, !m) %l = physical.lock<0>()"
		 "%one = physical.buffer() : !m %a = physical.buffer() : !m "
		 "%b = physical.buffer() : !m %c = physical.buffer() : !m "
		 "func.func @main(%one: !m, %a: !m, %b: !m, %l: !lock) {"
		 "  call @k(%one, %a) : (!m, !m) -> () call @k(%one, %a) : (!m, !m) -> ()"
		 "  physical.lock_acquire<0>(%l) call @k(%one, %b) : (!m, !m) -> () return }"
		 "physical.core @main(%one, %a, %b, %l) {aie.tile = \"0.0\"}"
		 "  : (!m, !m, !m, !lock) -> !core "
		 "physical.core @k(%one, %c) {aie.tile = \"0.0\"} : (!m, !m) -> !core");
	bind_assembly(h, "k", "add a0, a0, i0\nmv o, a0");
	load(h);
	*(int8_t *)data_of(h, "one") = 1;
	run(h);
	assert_holds(h, "a", int8_t, 2);
	assert_holds(h, "b", int8_t, 1);
	assert_holds(h, "c", int8_t, 1);
}

static void a_fault_in_assembly_names_its_line(void **state)
{
	struct harness *h = *state;

	parse_call(h, "%a, %b", "64xi8", "64xi8", "1xi8", "1xi8");
	bind_assembly(h, "k", "mv a0, i0\nmv o, i0");
	load(h);
	assert_fails(try_run(h, 0), EIO, "i0 ran dry");
	assert_non_null(strstr(npurt_error()->text, "k.s:2"));
}

static void a_kernel_must_be_bound_once_if_it_is_called(void **state)
{
	struct harness *h = *state;

	assert_fails(
		try_lower(h,
			  "func.func private @idle()\n"
			  "func.func private @work(!four, !four, !four)\n"
			  "func.func @main(%m: !four) {\n"
			  "  call @work(%m, %m, %m) : (!four, !four, !four) -> () return }" BUFFER(
				  "m", "!four") "physical.core @main(%m) : (!four) -> !core"),
		EINVAL, "m.mlir:5:3: 'func.call' op calls the unbound kernel @work, which line 3");
	assert_string_equal(npurt_module_unbound(h->module, 0), "work");
	assert_null(npurt_module_unbound(h->module, 1));

	assert_fails(npurt_module_bind_gemm(h->module, "main", 2, 2, 2), ENOENT,
		     "m.mlir: there is no external function @main");
	assert_fails(npurt_module_bind_gemm(h->module, "wrok", 2, 2, 2), ENOENT,
		     "did you mean @work?");
	assert_ok(npurt_module_bind_gemm(h->module, "work", 2, 2, 2));
	assert_fails(npurt_module_bind_gemm(h->module, "work", 2, 2, 2), EEXIST, "bound twice");
	assert_null(npurt_module_unbound(h->module, 0));
	load(h);
	count_up(h, "m", 1);
	run(h);
	assert_holds(h, "m", int32_t, 7, 10, 15, 22);
}

/* Without @code, as a 2x2x2 GEMM. */
static void assert_refused(struct harness *h, const char *signature, const char *code,
			   const char *message)
{
	struct npurt_dpu_code *assembled = NULL;
	char text[256];

	snprintf(text, sizeof(text), "func.func private @k%s", signature);
	parse(h, text);
	if (code)
		assert_ok(npurt_dpu_assemble("k.s", code, strlen(code), &assembled));
	snprintf(text, sizeof(text), "m.mlir:2:1: cannot bind @k: %s", message);
	assert_fails(code ? npurt_module_bind_dpu(h->module, "k", assembled) :
			    npurt_module_bind_gemm(h->module, "k", 2, 2, 2),
		     EINVAL, text);
	npurt_dpu_destroy(assembled);
}

static void a_kernel_must_suit_its_function(void **state)
{
	static const char *const examples[][3] = {
		{ "(!four, !four)", NULL, "it has 2 arguments, but a GEMM takes" },
		{ "(!four, !four, !four) -> i1", NULL, "it has a result" },
		{ "(!four, !in, !four)", NULL, "argument #1 is '!physical.istream<i32>'" },
		{ "(memref<4xui8>, !four, !four)", NULL, "argument #0 holds 'ui8'" },
		{ "(memref<4xf32>, !four, !four)", NULL, "a GEMM multiplies i8, i32, f16 or bf16" },
		{ "(!four, memref<4xi8>, !four)", NULL, "A holds 'i32', but B holds 'i8'" },
		{ "(!four, !four, memref<4xf32>)", NULL, "C holds 'f32'" },
		{ "(!four, !four, memref<4xi8>, !four)", NULL, "the addend holds 'i8'" },
		{ "(!four, memref<3xi32>, !four)", NULL,
		  "B is 2x2, but its type is 'memref<3xi32>'" },
		{ "(!four, !four, memref<4x1xi32>)", NULL, "C is 2x2, but its type" },
		{ "(!four, !four)", "mv o, i0",
		  "the output holds 'i32', but the DPU computes in f18" },
		{ "(!four, !four, memref<4xi8>)", "mv o, i0", "i1 holds 'i32'" },
		{ "(memref<4xi16>, memref<4xi8>)", "mv o, i0", "i0 holds 'i16'" },
		{ "(!four, !four, !four, !four)", "mv o, i0", "it has 4 arguments" },
		{ "(!four, memref<4xi8>)", "\nmv o, i1",
		  "k.s:2 uses i1, but there is no argument" },
		{ "(!four, memref<4xf16>)", "mv o, i0",
		  "the output holds 'f16', so k.s:1 must give it the suffix -f16" },
		{ "(!four, memref<4xi8>)", "mv o, i0-f32",
		  "i0 holds 'i32', so k.s:1 must give it no" },
		{ "(!four, memref<64xi8>)", "mv o, i0\nmv o, a0", "k.s writes 2 beats" },
	};
	struct harness *h = *state;

	for (size_t i = 0; i < COUNT_OF(examples); i++)
		assert_refused(h, examples[i][0], examples[i][1], examples[i][2]);

	parse(h, "func.func private @k(memref<128xi8>)");
	bind_assembly(h, "k", "mv o, a0");
	assert_warning(h, 0, "k.s writes only 1 of the output's 2 beats");

	parse(h, "func.func private @k(!eight, !four, !four)");
	assert_fails(npurt_module_bind_gemm(h->module, "k", 2, 0, 2), EINVAL, "at least 1");
	assert_ok(npurt_module_bind_gemm(h->module, "k", 2, 2, 2));
	assert_warning(h, 0, "A is 2x2, which is only the start of a 'memref<8xi32>'");
}

static void the_corpus_block_product_is_exact(void **state)
{
	static const char *const inputs[] = {
		"eA_0", "eA_1", "eB_0_0", "eB_0_1", "eB_1_0", "eB_1_1"
	};
	char *path = corpus_path("physical/mm_2x2.mlir"), lock[16];
	uint32_t *data[COUNT_OF(inputs)], wanted[2][1024] = { 0 };
	struct harness *h = *state;
	uint64_t seed = 2;

	assert_ok(npurt_module_read(path, &h->module));
	free(path);
	assert_ok(npurt_module_bind_gemm(h->module, "extern_kernel", 32, 32, 32));
	for (size_t i = 0; i < COUNT_OF(inputs); i++) {
		snprintf(lock, sizeof(lock), "l%s", inputs[i]);
		assert_ok(npurt_module_set_lock(h->module, lock, 1));
	}
	load(h);
	for (size_t i = 0; i < COUNT_OF(inputs); i++) {
		data[i] = data_of(h, inputs[i]);
		random_fill(&seed, data[i], sizeof(wanted[0]));
	}
	for (int c = 0; c < 2; c++)
		for (int a = 0; a < 2; a++)
			add_product(wanted[c], data[a], data[2 + 2 * c + a], 32, 32, 32);
	run(h);
	assert_memory_equal(data_of(h, "eC_0"), wanted[0], sizeof(wanted[0]));
	assert_memory_equal(data_of(h, "eC_1"), wanted[1], sizeof(wanted[1]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		module_test(an_i32_product_is_exact_with_any_arguments_shared),
		module_test(a_product_is_in_the_type_of_its_buffers),
		module_test(a_core_runs_assembly_on_two_inputs),
		module_test(i32_goes_into_the_dpu_only_with_a_warning),
		module_test(registers_last_only_from_a_call_to_one_right_after_it),
		module_test(a_fault_in_assembly_names_its_line),
		module_test(a_kernel_must_be_bound_once_if_it_is_called),
		module_test(a_kernel_must_suit_its_function),
		module_test(the_corpus_block_product_is_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
