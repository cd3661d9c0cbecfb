/* Translates formulas for a stack machine, runs them, and exits with 0 if the values are right. */

enum Operation { PUSH, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, NEGATE, POWER, END };

static const char *next;
static int code[128], *written;

static void sum(void);

static int takes(char wanted) {
    while (*next == ' ') next++;
    return *next == wanted && next++;
}

static void factor(void) {
    if (takes('-')) {
        factor();
        *written++ = NEGATE;
    } else if (takes('(')) {
        sum();
        takes(')');
    } else {
        int number = 0;
        while (*next >= '0' && *next <= '9') number = 10 * number + *next++ - '0';
        *written++ = PUSH;
        *written++ = number;
    }
    if (takes('^')) factor(), *written++ = POWER;
}

static void product(void) {
    factor();
    for (int operation; (operation = takes('*') ? MULTIPLY : takes('/') ? DIVIDE : takes('%') ? REMAINDER : 0);)
        factor(), *written++ = operation;
}

static void sum(void) {
    product();
    for (int operation; (operation = takes('+') ? ADD : takes('-') ? SUBTRACT : 0);) product(), *written++ = operation;
}

static long power(long base, long exponent) { return exponent ? (exponent % 2 ? base : 1) * power(base * base, exponent / 2) : 1; }

long evaluate(const char *formula) {
    next = formula, written = code;
    sum();
    *written = END;
    long stack[32], *top = stack;
    for (const int *step = code;;) switch (*step++) {
        case PUSH: *++top = *step++; break;
        case ADD: top--, *top += top[1]; break;
        case SUBTRACT: top--, *top -= top[1]; break;
        case MULTIPLY: top--, *top *= top[1]; break;
        case DIVIDE: top--, *top /= top[1]; break;
        case REMAINDER: top--, *top %= top[1]; break;
        case POWER: top--, *top = power(*top, top[1]); break;
        case NEGATE: *top = -*top; break;
        default: return *top;
        }
}

int main(void) { return evaluate("2 + 3 * (4 - 1)") != 11 || evaluate("2 ^ 10 / 4 % 100") != 56 || evaluate("-(7 - 9)") != 2; }
