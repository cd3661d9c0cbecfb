/* Solves linear equations by elimination and by conjugate gradients, and exits with 0 if the two agree. */

enum { SIDE = 24 };

static double matrix[SIDE][SIDE + 1];

static double magnitude(double number) { return number < 0 ? -number : number; }

static double dot(const double *one, const double *other) {
    double sum = 0;
    for (int at = 0; at < SIDE; at++) sum += one[at] * other[at];
    return sum;
}

void descend(double *x) {
    double residual[SIDE], direction[SIDE], image[SIDE];
    for (int at = 0; at < SIDE; at++) x[at] = 0, direction[at] = residual[at] = matrix[at][SIDE];
    for (double square = dot(residual, residual), last; square > 1e-20;) {
        for (int row = 0; row < SIDE; row++) image[row] = dot(matrix[row], direction);
        const double step = square / dot(direction, image);
        for (int at = 0; at < SIDE; at++) x[at] += step * direction[at], residual[at] -= step * image[at];
        last = square, square = dot(residual, residual);
        for (int at = 0; at < SIDE; at++) direction[at] = residual[at] + square / last * direction[at];
    }
}

void eliminate(double *x) {
    for (int column = 0; column < SIDE; column++) {
        int pivot = column;
        for (int row = column + 1; row < SIDE; row++)
            if (magnitude(matrix[row][column]) > magnitude(matrix[pivot][column])) pivot = row;
        for (int at = 0; at <= SIDE; at++) {
            const double kept = matrix[pivot][at];
            matrix[pivot][at] = matrix[column][at], matrix[column][at] = kept;
        }
        for (int row = column + 1; row < SIDE; row++)
            for (int at = SIDE; at >= column; at--) matrix[row][at] -= matrix[row][column] / matrix[column][column] * matrix[column][at];
    }
    for (int row = SIDE - 1; row >= 0; row--) {
        x[row] = matrix[row][SIDE];
        for (int at = row + 1; at < SIDE; at++) x[row] -= matrix[row][at] * x[at];
        x[row] /= matrix[row][row];
    }
}

int main(void) {
    for (int row = 0; row < SIDE; row++)
        for (int at = 0; at <= SIDE; at++) matrix[row][at] = 1.0 / (1 + row + at) + 2 * (row == at);
    double one[SIDE], other[SIDE];
    descend(one);
    eliminate(other);
    for (int at = 0; at < SIDE; at++)
        if (!(magnitude(one[at] - other[at]) < 1e-8)) return 1;
    return 0;
}
