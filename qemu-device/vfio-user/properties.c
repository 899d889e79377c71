// SPDX-License-Identifier: MIT
/* PROP=VALUE,... as QEMU's -device takes it. */
#include <err.h>
#include <npu/mesh.h>
#include <stdlib.h>
#include <string.h>

#include "server.h"

#define INJECT_PREFIX "inject-"

struct property {
	const char *name;
	int32_t *value;
	/* Those from 0 to 1 are switches. */
	int32_t min, max;
};

const struct properties default_properties = {
	.queues = NPU_MAX_QUEUES,
	.workers = 1,
	.dma_bits = 64,
	.mesh = NPU_DEFAULT_MESH_SIDE,
	.simd = true,
	.mmu = true,
	.msix = true,
	.msi = true,
};

static struct property find_property(struct properties *properties, const char *name)
{
	const struct property table[] = {
		{ "queues", &properties->queues, 1, NPU_MAX_QUEUES },
		{ "workers", &properties->workers, 1, NPU_MAX_QUEUES },
		{ "dma-bits", &properties->dma_bits, 32, 64 },
		{ "mesh", &properties->mesh, 0, NPU_MESH_MAX_SIDE },
		{ "simd", &properties->simd, 0, 1 },
		{ "mmu", &properties->mmu, 0, 1 },
		{ "msix", &properties->msix, 0, 1 },
		{ "msi", &properties->msi, 0, 1 },
		{ "lockstep", &properties->lockstep, 0, 1 },
	};
	size_t prefix = strlen(INJECT_PREFIX);

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (!strcmp(name, table[i].name))
			return table[i];
	for (int i = 0; i < NPU_INJECTION_COUNT && !strncmp(name, INJECT_PREFIX, prefix); i++)
		if (!strcmp(name + prefix, npu_injection_name(i)))
			return (struct property){ name, &properties->injections[i],
						  NPU_INJECT_ALWAYS, INT32_MAX };
	errx(EXIT_USAGE, "there is no property '%s'", name);
}

static int32_t parse_switch(const struct property *property, const char *text)
{
	static const char *const words[] = { "off", "on", "false", "true", "no", "yes" };

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++)
		if (!strcmp(text, words[i]))
			return i % 2;
	errx(EXIT_USAGE, "%s must be on or off, not '%s'", property->name, text);
}

static int32_t parse_number(const struct property *property, const char *text)
{
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || *end || value < property->min || value > property->max)
		errx(EXIT_USAGE, "%s must be from %d to %d, not '%s'", property->name,
		     property->min, property->max, text);
	return (int32_t)value;
}

static const struct npu_dpu_plugin *load_plugin(const char *path)
{
	const char *why;
	const struct npu_dpu_plugin *plugin = npu_plugin_load(path, &why);

	if (!plugin)
		errx(EXIT_FAILURE, "cannot load the DPU plug-in %s: %s", path, why);
	return plugin;
}

static void set_property(struct properties *properties, char *value)
{
	const char *name = strsep(&value, "=");
	struct property property;

	if (!value)
		errx(EXIT_USAGE, "expected PROP=VALUE, not '%s'", name);
	if (!strcmp(name, "dpu-plugin")) {
		properties->dpu_plugin = load_plugin(value);
		return;
	}
	property = find_property(properties, name);
	*property.value = property.max == 1 ? parse_switch(&property, value) :
					      parse_number(&property, value);
}

/* Returns the rest of the list. As in QEMU, a doubled comma is a comma. */
static const char *take_item(const char *list, char *item)
{
	while (*list && (*list != ',' || *++list == ','))
		*item++ = *list++;
	*item = '\0';
	return list;
}

void properties_parse(struct properties *properties, const char *list)
{
	char *item = strdupa(list);

	while (*list) {
		list = take_item(list, item);
		set_property(properties, item);
	}
}

void properties_check(const struct properties *properties)
{
	if (!properties->msix && !properties->msi)
		errx(EXIT_USAGE, "msix or msi must be on, as there is no INTx over vfio-user");
	if (properties->lockstep && !properties->dpu_plugin)
		errx(EXIT_USAGE, "lockstep needs dpu-plugin");
}
