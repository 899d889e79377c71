/* SPDX-License-Identifier: MIT */
/*
 * The DPU's instruction set. The assembler, the disassembler and the model
 * all read the one table here, through npu_dpu_decode().
 */
#ifndef NPU_DPU_H
#define NPU_DPU_H

#include <linux/types.h>

#include <npu/error.h>

#define NPU_DPU_LANES	64
#define NPU_DPU_WORDS	1024
#define NPU_DPU_A_DEPTH 8
#define NPU_DPU_B_DEPTH 64
#define NPU_DPU_C_DEPTH 64

enum npu_dpu_opcode {
	NPU_DPU_MV,
	NPU_DPU_MVC,
	NPU_DPU_MADD,
	NPU_DPU_MADDC,
	NPU_DPU_MUL,
	NPU_DPU_ADD,
	NPU_DPU_SUB,
	NPU_DPU_NEG,
	NPU_DPU_MAX,
	NPU_DPU_MIN,
	NPU_DPU_MAXR,
	NPU_DPU_MINR,
	NPU_DPU_SUMR,
	NPU_DPU_PRELU,
	NPU_DPU_LUT,
	NPU_DPU_OPCODES
};

/* A word is the opcode, then four operand fields: dst, src0, src1, src2. */
#define NPU_DPU_OPCODE_MASK    0xfU
#define NPU_DPU_FIELDS	       4
#define NPU_DPU_FIELD_MASK     0x7fU
#define NPU_DPU_FIELD_SHIFT(n) (4 + 7 * (n))
/* The low bit of src1. */
#define NPU_DPU_RFS 0x40000U

/* 1nnnnnn is b or c, 0100nnn is a, and 0000sff is a stream. */
#define NPU_DPU_FIELD_BC     0x40U
#define NPU_DPU_FIELD_A	     0x20U
#define NPU_DPU_FIELD_SECOND 0x04U

enum npu_dpu_format { NPU_DPU_INT, NPU_DPU_F16, NPU_DPU_F32, NPU_DPU_BP, NPU_DPU_FORMATS };

/* Bits, so that the table can give the set that an operand allows. */
enum npu_dpu_kind {
	NPU_DPU_NONE = 0,
	NPU_DPU_STREAM = 1,
	NPU_DPU_A = 2,
	NPU_DPU_B = 4,
	NPU_DPU_C = 8,
	NPU_DPU_ANY = NPU_DPU_STREAM | NPU_DPU_A | NPU_DPU_B,
};

struct npu_dpu_op_info {
	const char *name;
	__u8 operands;
	__u8 allowed[NPU_DPU_FIELDS];
	/* Only moves take rfs and -bp. */
	__u8 is_move;
};

/* Gives a null pointer for the reserved opcode. */
static inline const struct npu_dpu_op_info *npu_dpu_op_info(unsigned int opcode)
{
	enum { ANY = NPU_DPU_ANY };
	static const struct npu_dpu_op_info table[NPU_DPU_OPCODES] = {
		[NPU_DPU_MV] = { "mv", 2, { ANY, ANY }, 1 },
		[NPU_DPU_MVC] = { "mvc", 2, { NPU_DPU_C, NPU_DPU_STREAM }, 1 },
		[NPU_DPU_MADD] = { "madd", 4, { ANY, ANY, ANY, ANY }, 0 },
		[NPU_DPU_MADDC] = { "maddc", 3, { ANY, ANY, NPU_DPU_C }, 0 },
		[NPU_DPU_MUL] = { "mul", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_ADD] = { "add", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_SUB] = { "sub", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_NEG] = { "neg", 2, { ANY, ANY }, 0 },
		[NPU_DPU_MAX] = { "max", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_MIN] = { "min", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_MAXR] = { "maxr", 2, { ANY, ANY }, 0 },
		[NPU_DPU_MINR] = { "minr", 2, { ANY, ANY }, 0 },
		[NPU_DPU_SUMR] = { "sumr", 2, { ANY, ANY }, 0 },
		[NPU_DPU_PRELU] = { "prelu", 3, { ANY, ANY, ANY }, 0 },
		[NPU_DPU_LUT] = { "lut", 3, { ANY, ANY, ANY }, 0 },
	};

	return opcode < NPU_DPU_OPCODES ? &table[opcode] : (const struct npu_dpu_op_info *)0;
}

struct npu_dpu_operand {
	/* enum npu_dpu_kind */
	__u8 kind;
	/* A store's address; or 0 for i0 and o, and 1 for i1 and l. */
	__u8 index;
	/* enum npu_dpu_format, for a stream */
	__u8 format;
};

/* Operands are as written: the rules for a shared port are not yet applied. */
struct npu_dpu_insn {
	__u8 opcode;
	__u8 rfs;
	struct npu_dpu_operand operand[NPU_DPU_FIELDS];
};

static inline struct npu_dpu_operand npu_dpu_decode_operand(unsigned int field,
							    unsigned int allowed)
{
	struct npu_dpu_operand operand = { NPU_DPU_NONE, 0, 0 };

	if (field & NPU_DPU_FIELD_BC) {
		operand.kind = allowed & NPU_DPU_C ? NPU_DPU_C : NPU_DPU_B;
		operand.index = field - NPU_DPU_FIELD_BC;
	} else if (field - NPU_DPU_FIELD_A < NPU_DPU_A_DEPTH) {
		operand.kind = NPU_DPU_A;
		operand.index = field - NPU_DPU_FIELD_A;
	} else if (field < 2 * NPU_DPU_FIELD_SECOND) {
		operand.kind = NPU_DPU_STREAM;
		operand.index = field / NPU_DPU_FIELD_SECOND;
		operand.format = field % NPU_DPU_FORMATS;
	}
	return operand;
}

/* Returns NPU_ERR_NONE, or the first reason that the word is illegal. */
static inline enum npu_error npu_dpu_decode(__u32 word, struct npu_dpu_insn *insn)
{
	const struct npu_dpu_op_info *info = npu_dpu_op_info(word & NPU_DPU_OPCODE_MASK);
	unsigned int n;

	__builtin_memset(insn, 0, sizeof(*insn));
	if (!info)
		return NPU_ERR_DPU_OPCODE;

	insn->opcode = word & NPU_DPU_OPCODE_MASK;
	insn->rfs = info->is_move && (word & NPU_DPU_RFS);
	for (n = 0; n < info->operands; n++) {
		unsigned int field = word >> NPU_DPU_FIELD_SHIFT(n) & NPU_DPU_FIELD_MASK;

		insn->operand[n] = npu_dpu_decode_operand(field, info->allowed[n]);
		if (!(insn->operand[n].kind & info->allowed[n]))
			return n ? NPU_ERR_DPU_SOURCE : NPU_ERR_DPU_DESTINATION;
		if (insn->operand[n].format == NPU_DPU_BP && !info->is_move)
			return NPU_ERR_DPU_BYPASS_FORMAT;
	}
	if (insn->rfs && insn->operand[1].kind != NPU_DPU_STREAM)
		return NPU_ERR_DPU_RFS_SOURCE;
	return NPU_ERR_NONE;
}

static inline __u32 npu_dpu_encode(const struct npu_dpu_insn *insn)
{
	__u32 word = insn->opcode | (insn->rfs ? NPU_DPU_RFS : 0);
	unsigned int n;

	for (n = 0; n < NPU_DPU_FIELDS; n++) {
		const struct npu_dpu_operand *operand = &insn->operand[n];
		__u32 field = 0;

		if (operand->kind == NPU_DPU_STREAM)
			field = operand->index * NPU_DPU_FIELD_SECOND | operand->format;
		else if (operand->kind == NPU_DPU_A)
			field = NPU_DPU_FIELD_A | operand->index;
		else if (operand->kind != NPU_DPU_NONE)
			field = NPU_DPU_FIELD_BC | operand->index;
		word |= field << NPU_DPU_FIELD_SHIFT(n);
	}
	return word;
}

/* What a bypass command runs: "mv l-bp, i0-bp, rfs=1". */
#define NPU_DPU_BYPASS_WORD                                                           \
	(NPU_DPU_MV | (NPU_DPU_FIELD_SECOND | NPU_DPU_BP) << NPU_DPU_FIELD_SHIFT(0) | \
	 NPU_DPU_BP << NPU_DPU_FIELD_SHIFT(1) | NPU_DPU_RFS)

/* The beats that one 64-lane value takes on a stream. */
static inline unsigned int npu_dpu_beats(unsigned int format)
{
	return format == NPU_DPU_BP ? 1 : 1U << format;
}

#endif /* NPU_DPU_H */
