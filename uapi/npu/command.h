/* SPDX-License-Identifier: MIT */
/* Commands: the loop structure that the generator lays over instruction memory. */
#ifndef NPU_COMMAND_H
#define NPU_COMMAND_H

#include <linux/types.h>

#define NPU_CMD_MAIN_LOOPS   3
#define NPU_CMD_NESTED_LOOPS 2

/* A loop with no length or no count is empty. */
struct npu_cmd_loop {
	__le16 start;
	__le16 length;
	__le32 count;
};

/* A 64-bit header, then as many loops as the format has, main ones first. */
struct npu_cmd {
	__u8 format;
	__u8 config;
	__u8 map_main[NPU_CMD_NESTED_LOOPS];
	__le32 extra;
	struct npu_cmd_loop loop[NPU_CMD_MAIN_LOOPS + NPU_CMD_NESTED_LOOPS];
};

/* An init section, whose count is not read, and a loop. */
#define NPU_CMD_FULL 0
/* No loop: runs "mv l-bp, i0-bp, rfs=1". */
#define NPU_CMD_BYPASS	  1
#define NPU_CMD_LOOP_ONLY 2
/* One to three main loops, and up to two nested ones. */
#define NPU_CMD_GENERAL(mains, nested) (3 * (mains) + (nested))
#define NPU_CMD_FORMATS		       12

static inline unsigned int npu_cmd_main_loops(unsigned int format)
{
	switch (format) {
	case NPU_CMD_FULL:
		return 2;
	case NPU_CMD_LOOP_ONLY:
		return 1;
	default:
		return format < NPU_CMD_FORMATS ? format / 3 : 0;
	}
}

static inline unsigned int npu_cmd_nested_loops(unsigned int format)
{
	return format >= NPU_CMD_GENERAL(1, 0) && format < NPU_CMD_FORMATS ? format % 3 : 0;
}

/* In bytes. A command of an illegal format is its header alone. */
static inline unsigned int npu_cmd_size(unsigned int format)
{
	return 8 * (1 + npu_cmd_main_loops(format) + npu_cmd_nested_loops(format));
}

/* Bit numbers in NPU_REG_CMD_STATUS and in a result's dropped field. */
enum npu_cmd_error {
	NPU_CMD_ERR_ILLEGAL_FORMAT,
	NPU_CMD_ERR_EMPTY_PROGRAM,
	NPU_CMD_ERR_MAIN0_LENGTH,
	NPU_CMD_ERR_MAIN1_LENGTH,
	NPU_CMD_ERR_MAIN2_LENGTH,
	NPU_CMD_ERR_NESTED0_LENGTH,
	NPU_CMD_ERR_NESTED1_LENGTH,
	NPU_CMD_ERR_NESTED0_MAPPING,
	NPU_CMD_ERR_NESTED1_MAPPING,
	NPU_CMD_ERR_NESTED0_SEGFAULT,
	NPU_CMD_ERR_NESTED1_SEGFAULT,
	NPU_CMD_ERR_NESTED_ORDER,
	NPU_CMD_ERR_NESTED_NESTING,
	NPU_CMD_ERR_NESTED_OVERLAP,
	/* The command block's own: its register port overflowed the FIFO. */
	NPU_CMD_ERR_CMD_DROPPED,
	NPU_CMD_ERR_COUNT
};

static inline const char *npu_cmd_error_name(unsigned int error)
{
	static const char *const names[NPU_CMD_ERR_COUNT] = {
		[NPU_CMD_ERR_ILLEGAL_FORMAT] = "ILLEGAL_FORMAT",
		[NPU_CMD_ERR_EMPTY_PROGRAM] = "EMPTY_PROGRAM",
		[NPU_CMD_ERR_MAIN0_LENGTH] = "MAIN0_LENGTH",
		[NPU_CMD_ERR_MAIN1_LENGTH] = "MAIN1_LENGTH",
		[NPU_CMD_ERR_MAIN2_LENGTH] = "MAIN2_LENGTH",
		[NPU_CMD_ERR_NESTED0_LENGTH] = "NESTED0_LENGTH",
		[NPU_CMD_ERR_NESTED1_LENGTH] = "NESTED1_LENGTH",
		[NPU_CMD_ERR_NESTED0_MAPPING] = "NESTED0_MAPPING",
		[NPU_CMD_ERR_NESTED1_MAPPING] = "NESTED1_MAPPING",
		[NPU_CMD_ERR_NESTED0_SEGFAULT] = "NESTED0_SEGFAULT",
		[NPU_CMD_ERR_NESTED1_SEGFAULT] = "NESTED1_SEGFAULT",
		[NPU_CMD_ERR_NESTED_ORDER] = "NESTED_ORDER",
		[NPU_CMD_ERR_NESTED_NESTING] = "NESTED_NESTING",
		[NPU_CMD_ERR_NESTED_OVERLAP] = "NESTED_OVERLAP",
		[NPU_CMD_ERR_CMD_DROPPED] = "CMD_DROPPED",
	};

	return error < NPU_CMD_ERR_COUNT ? names[error] : "UNKNOWN";
}

#endif /* NPU_COMMAND_H */
