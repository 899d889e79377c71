// SPDX-License-Identifier: MIT
/* Built from libyaml's events, since its own loader has no limits and keeps far more. */
#include <strings.h>
#include <yaml.h>

#include "schedule/tree.h"

/* Above this many keys, a table finds duplicates sooner than comparing them all. */
#define SMALL_MAP 32

struct open_node {
	struct node *node;
	size_t first_item;
	const char *anchor;
};

struct builder {
	const char *file;
	struct arena *arena;
	struct open_node open[MAX_YAML_DEPTH];
	unsigned int depth;
	/* The finished items of all the open nodes. */
	ARRAY(struct node *) items;
	struct names anchor_names;
	ARRAY(struct node *) anchors;
	uint64_t weight;
	struct node *root;
};

bool node_is_null(const struct node *node)
{
	return node->kind == NODE_SCALAR && node->plain &&
	       (!*node->text || !strcmp(node->text, "~") || !strcasecmp(node->text, "null"));
}

static struct place at_line(const struct builder *b, size_t line)
{
	return (struct place){ b->file, line };
}

static int add_weight(struct builder *b, uint32_t weight, size_t line)
{
	b->weight += weight;
	if (b->weight > MAX_YAML_NODES)
		return invalid(at_line(b, line),
			       "more than the limit of %d values, with aliases expanded",
			       MAX_YAML_NODES);
	return 0;
}

static int set_anchor(struct builder *b, const char *name, struct node *node)
{
	struct node **anchor = array_extend(&b->anchors, 1);

	if (!anchor)
		return -ENOMEM;
	*anchor = node;
	return names_set(&b->anchor_names, name, b->anchors.count - 1);
}

static int finish_node(struct builder *b, struct node *node, const char *anchor)
{
	struct node **item;

	if (anchor && set_anchor(b, anchor, node))
		return -ENOMEM;
	if (!b->depth) {
		/* A marker or a comment can open a document with nothing in it. */
		if (node_is_null(node))
			return 0;
		if (b->root)
			return invalid(at_line(b, node->line),
				       "a second document starts here; a file holds one schedule");
		b->root = node;
		return 0;
	}

	item = array_extend(&b->items, 1);
	if (!item)
		return -ENOMEM;
	*item = node;
	b->open[b->depth - 1].node->weight += node->weight;
	return 0;
}

static int start_node(struct builder *b, const yaml_event_t *event, enum node_kind kind,
		      const yaml_char_t *anchor, struct open_node *open)
{
	*open = (struct open_node){ arena_alloc(b->arena, sizeof(struct node)), b->items.count,
				    NULL };
	if (anchor)
		open->anchor = arena_string(b->arena, (const char *)anchor,
					    strlen((const char *)anchor));
	if (!open->node || (anchor && !open->anchor))
		return -ENOMEM;
	*open->node =
		(struct node){ .kind = kind, .line = event->start_mark.line + 1, .weight = 1 };
	return add_weight(b, 1, open->node->line);
}

static int add_scalar(struct builder *b, const yaml_event_t *event)
{
	const char *value = (const char *)event->data.scalar.value;
	yaml_scalar_style_t style = event->data.scalar.style;
	struct open_node open;
	int ret = start_node(b, event, NODE_SCALAR, event->data.scalar.anchor, &open);

	if (ret)
		return ret;
	if (strlen(value) != event->data.scalar.length)
		return invalid(at_line(b, open.node->line), "a string cannot hold a NUL character");

	/* A block's text starts on the line after its indicator. */
	open.node->line += style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
	open.node->plain = style == YAML_PLAIN_SCALAR_STYLE;
	open.node->text = arena_string(b->arena, value, event->data.scalar.length);
	return open.node->text ? finish_node(b, open.node, open.anchor) : -ENOMEM;
}

static int add_alias(struct builder *b, const yaml_event_t *event)
{
	const char *name = (const char *)event->data.alias.anchor;
	uint32_t index = names_find(&b->anchor_names, name);
	size_t line = event->start_mark.line + 1;

	if (index >= b->anchors.count)
		return invalid(at_line(b, line), "no anchor &%.60s is complete before this alias",
			       name);
	if (add_weight(b, b->anchors.at[index]->weight, line))
		return -EINVAL;
	return finish_node(b, b->anchors.at[index], NULL);
}

static int open_collection(struct builder *b, const yaml_event_t *event, enum node_kind kind,
			   const yaml_char_t *anchor)
{
	if (b->depth == MAX_YAML_DEPTH)
		return invalid(at_line(b, event->start_mark.line + 1),
			       "nested deeper than the limit of %d", MAX_YAML_DEPTH);
	return start_node(b, event, kind, anchor, &b->open[b->depth++]);
}

static bool is_merge_key(const struct node *key)
{
	return key->plain && !strcmp(key->text, "<<");
}

/* Appends the pairs of the maps that a merge key names. */
static int append_merged(struct builder *b, struct node *value)
{
	struct node **maps = value->kind == NODE_LIST ? value->items : &value;
	size_t count = value->kind == NODE_LIST ? value->count : 1;

	for (size_t i = 0; i < count; i++) {
		struct node **pairs;

		if (maps[i]->kind != NODE_MAP)
			return invalid(at_line(b, maps[i]->line), "<< merges only mappings");
		if (!maps[i]->count)
			continue;
		pairs = array_extend(&b->items, maps[i]->count);
		if (!pairs)
			return -ENOMEM;
		memcpy(pairs, maps[i]->items, maps[i]->count * sizeof(struct node *));
	}
	return 0;
}

static const struct node *find_key(const struct node *map, const struct names *table,
				   const char *key)
{
	if (table) {
		uint32_t index = names_find(table, key);

		return index == NO_INDEX ? NULL : map->items[index];
	}
	for (uint32_t i = 0; i < map->count; i += 2)
		if (*map->items[i]->text == *key && !strcmp(map->items[i]->text, key))
			return map->items[i];
	return NULL;
}

/* The first @own items were written in the map, and win over those merged after them. */
static int keep_distinct(struct builder *b, struct node *map, struct node **items, size_t own,
			 size_t count)
{
	struct names names = { 0 }, *table = count / 2 > SMALL_MAP ? &names : NULL;
	int ret = 0;

	for (size_t i = 0; !ret && i < count; i += 2) {
		const struct node *earlier = find_key(map, table, items[i]->text);

		if (earlier && i < own)
			ret = invalid(at_line(b, items[i]->line),
				      "%.60s is already given at line %u", earlier->text,
				      earlier->line);
		if (earlier || is_merge_key(items[i]))
			continue;
		if (table)
			ret = names_set(table, items[i]->text, map->count);
		map->items[map->count++] = items[i];
		map->items[map->count++] = items[i + 1];
	}
	names_free(&names);
	return ret;
}

static int close_collection(struct builder *b)
{
	struct open_node *open = &b->open[--b->depth];
	size_t own = b->items.count - open->first_item, count;
	struct node *node = open->node;
	int ret = 0;

	if (!own || !b->items.at)
		return finish_node(b, node, open->anchor);

	for (size_t i = 0; !ret && node->kind == NODE_MAP && i < own; i += 2) {
		struct node **pair = &b->items.at[open->first_item + i];

		if (pair[0]->kind != NODE_SCALAR)
			ret = invalid(at_line(b, pair[0]->line), "a key must be a plain word");
		else if (is_merge_key(pair[0]))
			ret = append_merged(b, pair[1]);
	}
	if (ret)
		return ret;

	count = b->items.count - open->first_item;
	node->items = arena_alloc(b->arena, count * sizeof(struct node *));
	if (!node->items)
		return -ENOMEM;
	if (node->kind == NODE_MAP) {
		ret = keep_distinct(b, node, b->items.at + open->first_item, own, count);
	} else {
		memcpy(node->items, b->items.at + open->first_item, count * sizeof(struct node *));
		node->count = count;
	}
	b->items.count = open->first_item;
	return ret ? ret : finish_node(b, node, open->anchor);
}

static int take_event(struct builder *b, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return add_scalar(b, event);
	case YAML_ALIAS_EVENT:
		return add_alias(b, event);
	case YAML_SEQUENCE_START_EVENT:
		return open_collection(b, event, NODE_LIST, event->data.sequence_start.anchor);
	case YAML_MAPPING_START_EVENT:
		return open_collection(b, event, NODE_MAP, event->data.mapping_start.anchor);
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		return b->depth ? close_collection(b) : 0;
	default:
		return 0;
	}
}

static int syntax_error(const struct builder *b, const yaml_parser_t *parser,
			const struct text *text)
{
	bool by_offset = parser->error == YAML_READER_ERROR;
	const char *line = text->data, *hint = "", *next;
	size_t number = 0;

	if (parser->error == YAML_MEMORY_ERROR)
		return fail_no_memory();

	while ((next = strchr(line, '\n')) &&
	       (by_offset ? next < text->data + parser->problem_offset :
			    number < parser->problem_mark.line)) {
		line = next + 1;
		number++;
	}
	if (line[strspn(line, " ")] == '\t')
		hint = "; YAML is indented with spaces, not tabs";
	if (!strncmp(line, "```", 3))
		hint = "; remove the Markdown fence";
	if (parser->context && parser->context_mark.line != number)
		return invalid(at_line(b, number + 1), "not valid YAML: %s, %s from line %zu%s",
			       parser->problem, parser->context, parser->context_mark.line + 1,
			       hint);
	return invalid(at_line(b, number + 1), "not valid YAML: %s%s", parser->problem, hint);
}

int tree_parse(const char *file, const struct text *text, struct arena *arena, struct node **root)
{
	struct builder b = { .file = file, .arena = arena };
	yaml_parser_t parser;
	bool done = false;
	int ret = 0;

	if (!yaml_parser_initialize(&parser))
		return fail_no_memory();
	yaml_parser_set_input_string(&parser, (const unsigned char *)text->data, text->size);

	while (!ret && !done) {
		yaml_event_t event;

		if (!yaml_parser_parse(&parser, &event)) {
			ret = syntax_error(&b, &parser, text);
			break;
		}
		done = event.type == YAML_STREAM_END_EVENT;
		ret = take_event(&b, &event);
		yaml_event_delete(&event);
	}

	yaml_parser_delete(&parser);
	names_free(&b.anchor_names);
	free(b.anchors.at);
	free(b.items.at);
	*root = b.root;
	return ret;
}
