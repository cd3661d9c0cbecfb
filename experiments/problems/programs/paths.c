/* Finds shortest paths with a heap and by relaxing all pairs, and exits with 0 if the two agree. */

enum { NODES = 40, FAR = 1 << 20 };

struct Entry {
    int distance, node;
};

static int lengths[NODES][NODES], all[NODES][NODES], count;
static struct Entry heap[NODES * NODES];

static void push(struct Entry entry) {
    int at = count++;
    for (; at > 0 && heap[(at - 1) / 2].distance > entry.distance; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static struct Entry pop(void) {
    const struct Entry first = heap[0], last = heap[--count];
    int at = 0;
    for (int child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

void from_one(int source, int *distances) {
    for (int node = 0; node < NODES; node++) distances[node] = FAR;
    for (push((struct Entry){0, source}); count > 0;) {
        const struct Entry nearest = pop();
        if (nearest.distance >= distances[nearest.node]) continue;
        distances[nearest.node] = nearest.distance;
        for (int node = 0; node < NODES; node++)
            if (distances[node] == FAR) push((struct Entry){nearest.distance + lengths[nearest.node][node], node});
    }
}

void between_all(void) {
    for (int via = 0; via < NODES; via++)
        for (int from = 0; from < NODES; from++)
            for (int to = 0; to < NODES; to++)
                if (all[from][via] + all[via][to] < all[from][to]) all[from][to] = all[from][via] + all[via][to];
}

int main(void) {
    for (int from = 0; from < NODES; from++)
        for (int to = 0; to < NODES; to++) all[from][to] = lengths[from][to] = from == to ? 0 : 1 + (from * 37 + to * to) % 97;
    between_all();
    for (int source = 0, distances[NODES]; source < NODES; source++) {
        from_one(source, distances);
        for (int node = 0; node < NODES; node++)
            if (distances[node] != all[source][node]) return 1;
    }
    return 0;
}
