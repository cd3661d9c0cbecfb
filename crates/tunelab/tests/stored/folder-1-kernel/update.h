#define UPDATED(i) (a * x[i] + y[i] + steps[i])
