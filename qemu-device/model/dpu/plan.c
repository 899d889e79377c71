// SPDX-License-Identifier: MIT
#include <limits.h>

#include "dpu/plan.h"
#include "dpu/stream.h"

/*
 * Slots lie a multiple of 4 KiB apart if they fit. Just over a multiple, x86
 * would hold each iteration's loads back behind the stores of the one before.
 */
#define BEST_SLOT_VALUES (NPU_PLAN_MAX_BATCH + 4096 / sizeof(struct npu_value))

struct builder {
	struct npu_plan *plan;
	const struct npu_plan_target *target;
	bool written[NPU_REGS];
	/* The same as a list, without the output port. A small op cannot afford to search. */
	uint8_t kept[NPU_REG_INPUT];
	unsigned int kept_count;
	/* Read before any write. If one follows, it passes from one iteration to the next. */
	bool carried[NPU_REGS];
	/* What each register holds at this point of the body. */
	struct npu_plan_ref name[NPU_REGS];
	/* The slot that each step fills, and the values from one slot to the next. */
	uint16_t slot_of[NPU_PLAN_MAX_STEPS];
	size_t slot_values;
};

static void copy_values(struct npu_value *dst, const struct npu_source *src, size_t count)
{
	for (size_t i = 0; i < count; i++)
		dst[i] = src->value[i * src->step];
}

static void note_write(struct builder *b, unsigned int reg)
{
	if (!b->written[reg] && reg < NPU_REG_INPUT)
		b->kept[b->kept_count++] = reg;
	b->written[reg] = true;
}

static bool survey(struct builder *b, const struct npu_insn *const *body, unsigned int words)
{
	for (unsigned int i = 0; i < words; i++) {
		const struct npu_insn *insn = body[i];

		if (insn->error || insn->rfs)
			return false;
		for (unsigned int n = 0; n < NPU_DPU_SOURCES; n++)
			b->carried[insn->src[n]] |= !b->written[insn->src[n]];
		for (unsigned int n = 0; n < insn->values; n++)
			note_write(b, insn->dst + n);
	}
	for (unsigned int reg = 0; reg < NPU_REGS; reg++)
		b->name[reg] = (struct npu_plan_ref){ NPU_REF_REGISTER, reg };
	for (unsigned int i = 0; i < b->kept_count; i++)
		if (b->carried[b->kept[i]])
			b->name[b->kept[i]].kind = NPU_REF_CARRIED;
	return true;
}

/* Appends a step, and returns the slot that it fills. */
static struct npu_plan_ref add_step(struct npu_plan *plan, struct npu_plan_step step)
{
	step.group_end = plan->steps;
	plan->step[plan->steps] = step;
	return (struct npu_plan_ref){ NPU_REF_SLOT, plan->steps++ };
}

/* Claims a port's next beats, and returns their offset. */
static size_t claim(struct builder *b, unsigned int port, unsigned int format)
{
	size_t offset = b->plan->bytes[port];
	size_t beat = b->target->wide[port] ? NPU_WIDE_BEAT_BYTES : NPU_BEAT_BYTES;

	b->plan->beats[port] += npu_dpu_beats(format);
	b->plan->bytes[port] += npu_dpu_beats(format) * beat;
	return offset;
}

static void add_loads(struct builder *b, const struct npu_insn *insn, unsigned int port)
{
	const struct npu_kernels *kernels = b->target->kernels;
	struct npu_plan *plan = b->plan;
	unsigned int format = insn->format[port];
	int lead = (int)plan->beats[NPU_PORT_OUT] - (int)plan->beats[port];

	if (lead > plan->lead[port])
		plan->lead[port] = lead;
	for (unsigned int n = 0; n < insn->values; n++) {
		struct npu_plan_step step = {
			.kind = NPU_PLAN_LOAD,
			.load = (b->target->wide[port] ? kernels->load_wide :
							 kernels->load)[format],
			.port = port,
			.offset = claim(b, port, format),
		};

		b->name[NPU_REG_INPUT + 2 * port + n] = add_step(plan, step);
	}
}

static void add_move(struct builder *b, unsigned int dst, struct npu_plan_ref value)
{
	/* A carried register needs a slot to itself, to hold its value from before the batch. */
	if (b->carried[dst]) {
		struct npu_plan_step step = {
			.kind = NPU_PLAN_COMPUTE,
			.compute = copy_values,
			.ref = { value, value, value },
		};

		value = add_step(b->plan, step);
	}
	b->name[dst] = value;
}

static void add_insn(struct builder *b, const struct npu_insn *insn)
{
	const struct npu_kernels *kernels = b->target->kernels;

	for (unsigned int port = 0; port < NPU_DPU_INPUTS; port++)
		if (insn->beats[port])
			add_loads(b, insn, port);

	if (insn->opcode == NPU_DPU_MV) {
		for (unsigned int n = 0; n < insn->values; n++)
			add_move(b, insn->dst + n, b->name[insn->src[0] + n]);
	} else {
		struct npu_plan_step step = {
			.kind = NPU_PLAN_COMPUTE,
			.compute = kernels->op[insn->opcode],
			.ref = { b->name[insn->src[0]], b->name[insn->src[1]],
				 b->name[insn->src[2]] },
		};

		b->name[insn->dst] = add_step(b->plan, step);
	}

	if (insn->dst == NPU_REG_OUTPUT) {
		struct npu_plan_step step = {
			.kind = NPU_PLAN_STORE,
			.store = kernels->store[insn->format[NPU_PORT_OUT]],
			.ref = { b->name[NPU_REG_OUTPUT] },
			.port = NPU_PORT_OUT,
			.offset = claim(b, NPU_PORT_OUT, insn->format[NPU_PORT_OUT]),
		};

		add_step(b->plan, step);
	}
	b->plan->cycles += insn->cycles;
}

/* What a register holds at the end is needed beyond the last step. */
static void find_last_readers(const struct builder *b, unsigned int *last_reader)
{
	const struct npu_plan *plan = b->plan;

	for (unsigned int i = 0; i < plan->steps; i++) {
		last_reader[i] = i;
		for (unsigned int n = 0; n < NPU_DPU_SOURCES; n++)
			if (plan->step[i].ref[n].kind == NPU_REF_SLOT)
				last_reader[plan->step[i].ref[n].index] = i;
	}
	for (unsigned int i = 0; i < b->kept_count; i++)
		if (b->name[b->kept[i]].kind == NPU_REF_SLOT)
			last_reader[b->name[b->kept[i]].index] = plan->steps;
}

/* Each step takes the first slot that nothing more will read, to stay in the first-level cache. */
static void assign_slots(struct builder *b)
{
	unsigned int last_reader[NPU_PLAN_MAX_STEPS], busy_until[NPU_PLAN_MAX_STEPS], slots = 0;

	find_last_readers(b, last_reader);
	for (unsigned int i = 0; i < b->plan->steps; i++) {
		unsigned int slot = 0;

		while (slot < slots && busy_until[slot] >= i)
			slot++;
		slots += slot == slots;
		busy_until[slot] = last_reader[i];
		b->slot_of[i] = slot;
	}
	b->slot_values = min_u64(NPU_PLAN_POOL_VALUES / max_u64(slots, 1), BEST_SLOT_VALUES);
}

/* A batch would fit with a slot for each step, which also bounds its time. So must its beats. */
static unsigned int choose_batch(const struct npu_plan *plan)
{
	uint64_t batch = NPU_PLAN_POOL_VALUES / max_u64(plan->steps, 1) - 1;

	for (unsigned int port = 0; port < NPU_PORTS; port++)
		batch = min_u64(batch, NPU_PLAN_MAX_BEATS / max_u64(plan->beats[port], 1));
	return min_u64(batch, NPU_PLAN_MAX_BATCH);
}

/* The first iteration's value in the slot that a step fills. */
static struct npu_value *slot(const struct builder *b, size_t step)
{
	return &b->target->pool[b->slot_of[step] * b->slot_values + 1];
}

static struct npu_source locate(const struct builder *b, struct npu_plan_ref ref)
{
	if (ref.kind == NPU_REF_REGISTER)
		return (struct npu_source){ &b->target->regs[ref.index], 0 };
	if (ref.kind == NPU_REF_SLOT)
		return (struct npu_source){ slot(b, ref.index), 1 };
	return (struct npu_source){ slot(b, b->name[ref.index].index) - 1, 1 };
}

static void link_steps(const struct builder *b)
{
	struct npu_plan *plan = b->plan;

	for (unsigned int i = 0; i < plan->steps; i++) {
		struct npu_plan_step *step = &plan->step[i];

		step->dst = slot(b, i);
		for (unsigned int n = 0; n < NPU_DPU_SOURCES; n++) {
			struct npu_plan_ref ref = step->ref[n];

			step->src[n] = locate(b, ref);
			if (ref.kind == NPU_REF_CARRIED)
				step->group_end = max_u64(step->group_end,
							  b->name[ref.index].index);
		}
	}
	/* Groups that overlap become one. */
	for (unsigned int first = 0; first < plan->steps; first = plan->step[first].group_end + 1) {
		unsigned int *end = &plan->step[first].group_end;

		for (unsigned int i = first; i <= *end; i++)
			*end = max_u64(*end, plan->step[i].group_end);
	}
}

static void link_outputs(const struct builder *b)
{
	struct npu_plan *plan = b->plan;

	plan->outputs = b->kept_count;
	for (unsigned int i = 0; i < b->kept_count; i++) {
		unsigned int reg = b->kept[i];

		plan->output[i].reg = &b->target->regs[reg];
		plan->output[i].value = locate(b, b->name[reg]);
		plan->output[i].seed = b->carried[reg] ? slot(b, b->name[reg].index) - 1 : NULL;
	}
}

void npu_plan_build(struct npu_plan *plan, const struct npu_plan_target *target,
		    const struct npu_insn *const *body, unsigned int words)
{
	struct builder b = { .plan = plan, .target = target };

	memset(plan, 0, offsetof(struct npu_plan, step));
	for (unsigned int port = 0; port < NPU_DPU_INPUTS; port++)
		plan->lead[port] = INT_MIN;
	if (!survey(&b, body, words))
		return;

	for (unsigned int i = 0; i < words; i++)
		add_insn(&b, body[i]);
	assign_slots(&b);
	plan->batch = choose_batch(plan);
	link_steps(&b);
	link_outputs(&b);
}

static void run_step(const struct npu_plan *plan, const struct npu_plan_step *step,
		     const uint8_t *const *in, uint8_t *out, size_t first, size_t count)
{
	size_t stride = plan->bytes[step->port], offset = first * stride + step->offset;
	struct npu_source src[NPU_DPU_SOURCES];

	for (unsigned int n = 0; n < NPU_DPU_SOURCES; n++)
		src[n] = (struct npu_source){ step->src[n].value + first * step->src[n].step,
					      step->src[n].step };

	if (step->kind == NPU_PLAN_LOAD)
		step->load(step->dst + first, in[step->port] + offset, stride, count);
	else if (step->kind == NPU_PLAN_COMPUTE)
		step->compute(step->dst + first, src, count);
	else
		step->store(out + offset, stride, src[0], count);
}

void npu_plan_run(const struct npu_plan *plan, const uint8_t *const *in, uint8_t *out,
		  unsigned int iterations)
{
	for (unsigned int i = 0; i < plan->outputs; i++)
		if (plan->output[i].seed)
			*plan->output[i].seed = *plan->output[i].reg;

	for (unsigned int first = 0, last; first < plan->steps; first = last + 1) {
		unsigned int together;

		last = plan->step[first].group_end;
		together = first == last ? iterations : 1;
		for (unsigned int iteration = 0; iteration < iterations; iteration += together)
			for (unsigned int i = first; i <= last; i++)
				run_step(plan, &plan->step[i], in, out, iteration, together);
	}

	for (unsigned int i = 0; i < plan->outputs; i++) {
		struct npu_source value = plan->output[i].value;

		*plan->output[i].reg = value.value[(iterations - 1) * value.step];
	}
}
