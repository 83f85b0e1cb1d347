/* The logistic function, with its loss gathered on the side. */

/* softplus(x) = max(x, 0) + log(1 + exp(-|x|)). Multiplying the arguments of the
 * logarithms, each at most 2, leaves one logarithm for hundreds of terms. */
typedef struct {
    vec linear, product;
    int n_factors;
    double total;
} loss_sum;

SK_INLINE loss_sum loss_start(void) {
    loss_sum loss = {v_set(0), v_set(1), 0, 0.0};
    return loss;
}

/* Returns the sum of softplus over everything passed to v_logistic so far. */
SK_INLINE double loss_total(loss_sum *loss) {
    float lanes[LANES];
    double product = 1, total = loss->total + v_sum(loss->linear);
    v_store(lanes, loss->product);
    for (int i = 0; i < LANES; i++) product *= lanes[i];
    *loss = loss_start();
    return loss->total = total + log(product);
}

/* exp(-|x|) to about 3e-7. It stops at exp(-30), well clear of slow denormals. */
SK_INLINE vec v_exp_minus_abs(vec x) {
    /* This is 2^power: a whole power goes into the exponent's bits, and a polynomial
     * gives the rest. Adding 1.5 * 2^23 rounds a float to a whole number and leaves that
     * in its lowest bits; 127 is the exponent's bias. */
    const vec rounder = v_set(12582912.0f + 127.0f);
    vec power = v_max(v_set(-43.28f), v_mul(v_abs(x), v_set(-1.44269504f)));
    vec rounded = v_add(power, rounder);
    vec rest = v_sub(power, v_sub(rounded, rounder));
    vec y = v_fma(rest, v_set(1.3400432e-3f), v_set(9.6760363e-3f));
    y = v_fma(rest, y, v_set(5.5503272e-2f));
    y = v_fma(rest, y, v_set(2.4022107e-1f));
    y = v_fma(rest, y, v_set(6.9314719e-1f));
    y = v_fma(rest, y, v_set(1.0f));
    return v_mul(y, v_bits_to_exponent(rounded));
}

/* Returns 1 / (1 + exp(-x)) and adds softplus(x) to the loss. */
SK_INLINE vec v_logistic(vec x, loss_sum *loss) {
    vec small = v_exp_minus_abs(x), denominator = v_add(v_set(1), small);
    loss->linear = v_add(loss->linear, v_max(v_set(0), x));
    loss->product = v_mul(loss->product, denominator);
    /* Each factor is at most 2. 2^60 fits a lane, and the product of 16 lanes a double. */
    if (++loss->n_factors == 60) loss_total(loss);
    return v_div(v_if_negative(x, small, v_set(1)), denominator);
}
