/* The result of an operation on two known numbers. Returns 0 if it is unknown. */
static inline int tunelab_of_numbers(char operation, double one, double other, double *result) {
    const long long a = (long long)one, b = (long long)other;
    const int are_whole = (double)a == one && (double)b == other;
    const long long remainder = are_whole && b > 0 ? (a % b + b) % b : 0;
    switch (operation) {
    case '+': *result = one + other; return 1;
    case '-': *result = one - other; return 1;
    case '*': *result = one * other; return 1;
    case '/': *result = other != 0 ? one / other : 0; return other != 0;
    case 'q': *result = b > 0 ? (double)((a - remainder) / b) : 0; return are_whole && b > 0;
    case '%': *result = (double)remainder; return are_whole && b > 0;
    case '&': *result = (double)(a & b); return are_whole;
    case 'm': *result = one < other ? one : other; return 1;
    case 'M': *result = one < other ? other : one; return 1;
    case '=': *result = one == other; return 1;
    case '<': *result = one < other; return 1;
    default: return 0;
    }
}

/* Puts a step's result in the place of its first operand. Returns 0 if it is unknown. */
static inline int tunelab_apply(const tunelab_step *step, double *numbers, const int *known, const tunelab_query *query) {
    size_t chosen;
    if (step->operation == 'n') {
        numbers[0] = step->number;
        return 1;
    }
    if (step->operation == 's') {
        if ((size_t)step->number >= query->dimensions) return 0;
        numbers[0] = (double)query->size[(size_t)step->number];
        return 1;
    }
    if (!step->operands || !known[0]) return 0;
    switch (step->operation) {
    case '!': numbers[0] = numbers[0] == 0; return 1;
    case 'f': numbers[0] = (double)((long long)numbers[0] - ((double)(long long)numbers[0] > numbers[0])); return 1;
    case 'a': chosen = numbers[0] != 0; break;
    case 'o': chosen = numbers[0] == 0; break;
    case 'i': chosen = numbers[0] != 0 ? 1 : 2; break;
    default: return known[1] && tunelab_of_numbers(step->operation, numbers[0], numbers[1], numbers);
    }
    numbers[0] = numbers[chosen];
    return known[chosen];
}

/* Whether the problem's constraints are known to allow a configuration at the size asked for, if there is one. */
static inline int tunelab_allows(const tunelab_entry *entry, const tunelab_query *query) {
    const double inexact = 9007199254740992.0;
    double numbers[TUNELAB_DEPTH] = {0};
    int known[TUNELAB_DEPTH] = {0};
    size_t i, depth = 0;
    for (i = 0; query->dimensions && i < entry->step_count; i++) {
        const tunelab_step *step = &entry->steps[i];
        depth -= step->operands;
        /* This step ends each condition. */
        if (step->operation == ';') {
            if (!known[0] || numbers[0] == 0) return 0;
            continue;
        }
        known[depth] = tunelab_apply(step, numbers + depth, known + depth, query);
        known[depth] = known[depth] && numbers[depth] < inexact && numbers[depth] > -inexact;
        depth++;
    }
    return 1;
}
