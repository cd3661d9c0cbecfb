#include <stddef.h>

/* How closely an answer matches the device. */
typedef enum { TUNELAB_DEVICE, TUNELAB_ARCHITECTURE, TUNELAB_VENDOR, TUNELAB_GLOBAL } tunelab_layer;

/* What a configuration is wanted for. Leave what is not known, or not limited, zero. */
typedef struct {
    const char *kernel, *precision;
    const char *type, *vendor, *architecture, *name;
    const unsigned long long *size;
    size_t dimensions;
    unsigned long long local_memory, work_group_size, work_item_sizes[3];
} tunelab_query;

/* A configuration: for each of `count` parameters its name, its value (0 unless an integer) and that as text.
   `is_size_measured` is 0 if it was picked for the size asked for without having been run there. */
typedef struct {
    size_t count;
    const char *const *names;
    const long long *values;
    const char *const *texts;
    tunelab_layer matched;
    int is_size_measured;
} tunelab_answer;

/* Fills in `answer` and returns 1, or returns 0 if there is none. Any thread may call it. */
static inline int tunelab_lookup(const tunelab_query *query, tunelab_answer *answer);

/* The rest of this file is private. */

typedef struct {
    char operation;
    unsigned char operands;
    double number;
} tunelab_step;

typedef struct {
    const long long *values;
    const char *const *texts;
    int are_needs_known;
    unsigned long long needs[5];
    const tunelab_step *steps;
    size_t step_count;
} tunelab_entry;

typedef struct {
    const unsigned long long *size;
    const tunelab_entry *const *ranking;
    size_t ranking_count;
} tunelab_anchor;

/* Its predicted speed is `base`, less each slope times the distance from its knot. */
typedef struct {
    const tunelab_entry *entry;
    long long base;
    const long *slopes;
} tunelab_contender;

typedef struct {
    tunelab_layer layer;
    const char *fields[4], *folded[4];
    const tunelab_entry *const *ranking;
    size_t ranking_count;
    const tunelab_anchor *anchors;
    size_t anchor_count;
    const size_t *knots;
    size_t knot_count;
    const tunelab_contender *contenders;
    size_t contender_count;
} tunelab_node;

typedef struct {
    const char *kernel, *precision;
    const char *const *parameters;
    size_t parameter_count;
    const tunelab_node *nodes;
    size_t node_count;
    size_t dimensions;
} tunelab_table;
