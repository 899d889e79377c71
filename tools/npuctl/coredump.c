// SPDX-License-Identifier: MIT
/* The driver's devcoredumps. */
#include <string.h>

#include <drm/npu_coredump.h>

#include "decode.h"

bool is_coredump(struct bytes file)
{
	return file.size >= sizeof(NPU_COREDUMP_MAGIC) &&
	       !memcmp(file.data, NPU_COREDUMP_MAGIC, sizeof(NPU_COREDUMP_MAGIC));
}

static void need(const char *path, struct bytes file, uint64_t size)
{
	if (file.size < size)
		die("%s: the devcoredump is cut short: %zu of at least %ju bytes are there", path,
		    file.size, (uintmax_t)size);
}

static struct npu_coredump read_header(const char *path, struct bytes file)
{
	struct npu_coredump header;

	need(path, file, sizeof(header));
	memcpy(&header, file.data, sizeof(header));
	if (header.size < sizeof(header) ||
	    header.binding_size < sizeof(struct npu_coredump_binding))
		die("%s: a devcoredump cannot have a header of %u bytes and bindings of %u", path,
		    header.size, header.binding_size);
	need(path, file,
	     header.size + (uint64_t)header.binding_count * header.binding_size +
		     header.descriptor_size);
	header.comm[sizeof(header.comm) - 1] = '\0';
	return header;
}

static void add_failure(json_object *fields, const struct npu_coredump *header)
{
	static const char *const statuses[] = { "ok",	     "dropped", "fault",
						"cancelled", "hung",	"reset" };

	json_add(fields, "hw_queue", json_object_new_uint64(header->hw_queue));
	json_add(fields, "status",
		 json_object_new_string(header->status <= NPURT_RESET ? statuses[header->status] :
									"unknown"));
	if (header->error) {
		json_add(fields, "error", json_object_new_string(npu_error_name(header->error)));
		json_add_hex(fields, "detail", header->detail, 1);
		json_add_hex(fields, "address", header->address, 1);
		json_add_hex(fields, "offset", header->offset, 1);
	}
	json_add(fields, "ignored_reset",
		 json_object_new_boolean(header->flags & NPU_COREDUMP_IGNORED_RESET));
}

static void add_registers(json_object *fields, const struct npu_coredump *header)
{
	static const struct {
		const char *name;
		unsigned int offset;
		bool wide;
	} registers[] = {
		{ "version", NPU_REG_VERSION },
		{ "caps", NPU_REG_CAPS },
		{ "status", NPU_REG_STATUS },
		{ "control", NPU_REG_CONTROL },
		{ "irq_status", NPU_REG_IRQ_STATUS },
		{ "irq_enable", NPU_REG_IRQ_ENABLE },
		{ "cq_base", NPU_REG_CQ_BASE_LO, true },
		{ "cq_size", NPU_REG_CQ_SIZE },
		{ "cq_head", NPU_REG_CQ_HEAD },
		{ "cq_tail", NPU_REG_CQ_TAIL },
		{ "error_code", NPU_REG_ERROR_CODE },
		{ "error_addr", NPU_REG_ERROR_ADDR_LO, true },
		{ "error_offset", NPU_REG_ERROR_OFFSET },
		{ "error_detail", NPU_REG_ERROR_DETAIL },
		{ "progress", NPU_REG_PROGRESS },
		{ "cmd_status", NPU_REG_CMD_STATUS },
		{ "cmd_state", NPU_REG_CMD_STATE },
		{ "cycles", NPU_REG_CYCLES, true },
	};

	for (size_t i = 0; i < sizeof(registers) / sizeof(registers[0]); i++) {
		const __le32 *word = &header->registers[registers[i].offset / sizeof(*word)];

		json_add_hex(fields, registers[i].name,
			     word[0] | (registers[i].wide ? (uint64_t)word[1] << 32 : 0), 1);
	}
}

/* Returns what follows them. */
static uint8_t *add_bindings(json_object *list, const struct npu_coredump *header, uint8_t *at)
{
	for (uint32_t i = 0; i < header->binding_count; i++, at += header->binding_size) {
		json_object *fields = json_child(list, NULL, json_object_new_object());
		struct npu_coredump_binding binding;

		memcpy(&binding, at, sizeof(binding));
		json_add_hex(fields, "address", binding.address, 1);
		json_add_hex(fields, "size", binding.size, 1);
		json_add(fields, "read_only",
			 json_object_new_boolean(binding.flags & NPU_COREDUMP_READ_ONLY));
	}
	return at;
}

json_object *decode_coredump(const char *path, struct bytes file, struct bytes *descriptors)
{
	const struct npu_coredump header = read_header(path, file);
	json_object *all = check_memory(json_object_new_object());
	json_object *process = json_child(all, "process", json_object_new_object());

	json_add(process, "pid", json_object_new_uint64(header.pid));
	json_add(process, "name", json_text(header.comm));
	add_failure(json_child(all, "failure", json_object_new_object()), &header);
	if (header.job_seqno) {
		json_object *job = json_child(all, "job", json_object_new_object());

		json_add(job, "seqno", json_object_new_uint64(header.job_seqno));
		json_add_hex(job, "address", header.job_address, 1);
		json_add(job, "size", json_object_new_uint64(header.job_size));
		json_add(job, "dumped", json_object_new_uint64(header.descriptor_size));
	}
	add_registers(json_child(all, "registers", json_object_new_object()), &header);

	descriptors->data = add_bindings(json_child(all, "bindings", json_object_new_array()),
					 &header, file.data + header.size);
	descriptors->size = header.descriptor_size;
	return all;
}
