/* Whether two texts are equal, or with `loosely` equal but for letter case. */
static inline int tunelab_same(const char *one, const char *other, int loosely) {
    for (;; one++, other++) {
        int a = *one, b = *other;
        if (loosely && a >= 'A' && a <= 'Z') a += 'a' - 'A';
        if (loosely && b >= 'A' && b <= 'Z') b += 'a' - 'A';
        if (a != b || a == 0) return a == b;
    }
}

static inline const char *tunelab_after(const char *text, const char *prefix) {
    size_t i = 0;
    while (prefix[i] && text[i] == prefix[i]) i++;
    return prefix[i] ? text : text + i;
}

/* At most `bytes` of a text in lower case with single spaces, without drivers' prefixes and without aliases. */
static inline const char *tunelab_fold(const char *text, size_t bytes, char *buffer) {
    size_t i, length = 0;
    int is_after_space = 0;
    const char *rest;
    for (i = 0; i < bytes && text[i] && length < TUNELAB_FOLDED_BYTES; i++) {
        char c = text[i];
        if (c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r') {
            is_after_space = length > 0;
            continue;
        }
        if (is_after_space) buffer[length++] = ' ';
        if (length < TUNELAB_FOLDED_BYTES) buffer[length++] = c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c;
        is_after_space = 0;
    }
    buffer[length] = 0;
    for (i = 0; i < sizeof tunelab_aliases / sizeof *tunelab_aliases; i++) {
        if (tunelab_same(buffer, tunelab_aliases[i][0], 1)) return tunelab_aliases[i][1];
    }
    rest = tunelab_after(buffer, TUNELAB_POCL_PREFIX);
    return rest != buffer ? rest : tunelab_after(buffer, "nvidia ");
}

/* How well a node fits a device, higher being better, or -1. `folded[4]` is the name as CLBlast cuts it. */
static inline int tunelab_fit(const tunelab_node *node, const char *const *fields, const char *const *folded) {
    int field, defining = 3 - (int)node->layer, score = 0;
    for (field = defining; defining > 0 && field >= 0; field--) {
        score *= 4;
        if (!*folded[field] || !*node->folded[field]) {
            if (field == defining) return -1;
        } else if (tunelab_same(folded[field], node->folded[field], 0)) {
            score += 2 + tunelab_same(fields[field], node->fields[field], 0);
        } else if (field == 3 && tunelab_same(folded[4], node->folded[field], 0)) {
            score += 1;
        } else {
            return -1;
        }
    }
    return score;
}

static inline int tunelab_fits(const tunelab_entry *entry, const tunelab_query *query) {
    unsigned long long limits[5];
    size_t i;
    limits[0] = query->local_memory;
    limits[1] = query->work_group_size;
    for (i = 0; i < 3; i++) limits[2 + i] = query->work_item_sizes[i];
    for (i = 0; i < 5; i++) {
        if (limits[i] && (!entry->are_needs_known || entry->needs[i] > limits[i])) return 0;
    }
    return 1;
}

static inline const tunelab_entry *tunelab_first_fit(const tunelab_entry *const *entries, size_t count,
                                                     const tunelab_query *query, int are_measured) {
    size_t i;
    for (i = 0; i < count; i++) {
        if (tunelab_fits(entries[i], query) && (are_measured || tunelab_allows(entries[i], query))) return entries[i];
    }
    return NULL;
}

/* About sixteen times the binary logarithm. */
static inline long long tunelab_scale(unsigned long long extent) {
    long long power = 63;
    for (extent += !extent; !(extent >> 63); extent <<= 1) power--;
    return power * 16 + (long long)(extent >> 59 & 15);
}

static inline long long tunelab_distance(const tunelab_anchor *anchor, const tunelab_query *query) {
    long long squares = 0, sum = 0, root = 0, bit;
    size_t i;
    for (i = 0; i < query->dimensions; i++) {
        long long step = tunelab_scale(anchor->size[i]) - tunelab_scale(query->size[i]);
        squares += step * step;
        sum += step;
    }
    for (bit = 1LL << 20; bit; bit >>= 1) {
        if ((root + bit) * (root + bit) <= 16 * (squares + sum * sum)) root += bit;
    }
    return root;
}

/* A measured size gets its own winner. Any other gets the contender that is predicted to be fastest there. */
static inline const tunelab_entry *tunelab_by_size(const tunelab_node *node, const tunelab_query *query,
                                                   int *is_measured) {
    const tunelab_entry *best = NULL;
    long long best_speed = 0, distances[TUNELAB_MOST_PREDICTED];
    size_t i, j;
    for (i = 0; query->dimensions && i < node->anchor_count; i++) {
        const tunelab_anchor *anchor = &node->anchors[i];
        for (j = 0; j < query->dimensions && anchor->size[j] == query->size[j];) j++;
        *is_measured = j == query->dimensions;
        if (*is_measured) return tunelab_first_fit(anchor->ranking, anchor->ranking_count, query, 1);
    }
    if (!query->dimensions) return NULL;
    for (i = 0; i < node->knot_count; i++) distances[i] = tunelab_distance(&node->anchors[node->knots[i]], query);
    for (j = 0; j < node->contender_count; j++) {
        const tunelab_contender *contender = &node->contenders[j];
        long long speed = contender->base;
        for (i = 0; i < node->knot_count; i++) speed -= contender->slopes[i] * distances[i];
        if ((!best || speed > best_speed) && tunelab_first_fit(&contender->entry, 1, query, 0)) {
            best = contender->entry;
            best_speed = speed;
        }
    }
    return best;
}

static inline const tunelab_table *tunelab_find_table(const char *kernel, const char *precision) {
    const tunelab_table *last = NULL, *for_any = NULL;
    size_t i, named = 0;
    int loosely;
    for (loosely = 0; loosely < 2 && !named; loosely++) {
        for (i = 0; i < sizeof tunelab_tables / sizeof *tunelab_tables; i++) {
            if (!tunelab_same(tunelab_tables[i].kernel, kernel, loosely)) continue;
            last = &tunelab_tables[i];
            named++;
            if (tunelab_same(last->precision, precision, 0)) return last;
            if (!*last->precision && !for_any) for_any = last;
        }
    }
    return for_any ? for_any : named == 1 && !*precision ? last : NULL;
}

static inline int tunelab_lookup(const tunelab_query *query, tunelab_answer *answer) {
    const tunelab_table *table =
        tunelab_find_table(query->kernel ? query->kernel : "", query->precision ? query->precision : "");
    const char *fields[4], *folded[5];
    char buffers[5][TUNELAB_FOLDED_BYTES + 1];
    size_t i;
    if (!table || (query->dimensions && table->dimensions && query->dimensions != table->dimensions)) return 0;
    fields[0] = query->type;
    fields[1] = query->vendor;
    fields[2] = query->architecture;
    fields[3] = query->name;
    for (i = 0; i < 4; i++) {
        if (!fields[i]) fields[i] = "";
        folded[i] = tunelab_fold(fields[i], (size_t)-1, buffers[i]);
    }
    folded[4] = tunelab_fold(tunelab_after(fields[3], TUNELAB_POCL_PREFIX), TUNELAB_CLBLAST_NAME_BYTES, buffers[4]);
    for (i = 0; i < table->node_count;) {
        const tunelab_layer layer = table->nodes[i].layer;
        const tunelab_node *node = NULL;
        const tunelab_entry *entry;
        int best_fit = -1, is_measured = 0;
        for (; i < table->node_count && table->nodes[i].layer == layer; i++) {
            int fit = tunelab_fit(&table->nodes[i], fields, folded);
            if (fit > best_fit) {
                node = &table->nodes[i];
                best_fit = fit;
            }
        }
        if (!node) continue;
        entry = tunelab_by_size(node, query, &is_measured);
        is_measured = entry && is_measured;
        if (!entry) entry = tunelab_first_fit(node->ranking, node->ranking_count, query, 0);
        if (!entry) continue;
        answer->count = table->parameter_count;
        answer->names = table->parameters;
        answer->values = entry->values;
        answer->texts = entry->texts;
        answer->matched = layer;
        answer->is_size_measured = is_measured;
        return 1;
    }
    return 0;
}
