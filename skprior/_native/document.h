/* Stochastic gradient steps of the document model.
 *
 * All inputs that predict a token share its output rows, so a step is one small matrix
 * product for the logits, and one sweep that updates inputs and outputs together. */

#define OFF (-1e30f) /* a logit with no loss and no gradient */

static const float PAST_THE_END[32] = {0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,
                                       0,   0,   0,   0,   0,   OFF, OFF, OFF, OFF, OFF, OFF,
                                       OFF, OFF, OFF, OFF, OFF, OFF, OFF, OFF, OFF, OFF};
static const float OTHERS_PAIRS[4][16] = {
    {0, OFF, OFF, OFF}, {OFF, 0, OFF, OFF}, {OFF, OFF, 0, OFF}, {OFF, OFF, OFF, 0}};

/* Rows of later steps. They are asked for one at a time, between bouts of arithmetic,
 * since a burst of requests would stall. */
typedef struct {
    float *const *next, *const *end;
} row_queue;

SK_INLINE void prefetch_next(row_queue *queue, int width) {
    if (queue->next < queue->end) prefetch_row(*queue->next++, width);
}

/* Adds gradients * outputs to the inputs and the reverse, on n_vectors columns. */
SK_INLINE void exchange_tile(float *const *inputs, const int n_inputs, float *const *outputs,
                             int n_outputs, const float *gradients, int stride, int d,
                             const int n_vectors) {
    vec input[4][4], change[4][4];
    UNROLL for (int i = 0; i < n_inputs; i++)
        UNROLL for (int v = 0; v < n_vectors; v++) {
            input[i][v] = v_load(inputs[i] + d + v * LANES);
            change[i][v] = v_set(0);
        }
    for (int j = 0; j < n_outputs; j++) {
        float *row = outputs[j] + d;
        vec gradient[4];
        UNROLL for (int i = 0; i < n_inputs; i++) gradient[i] = v_set(gradients[i * stride + j]);
        UNROLL for (int v = 0; v < n_vectors; v++) {
            vec output = v_load(row + v * LANES);
            UNROLL for (int i = 0; i < n_inputs; i++)
                change[i][v] = v_fma(gradient[i], output, change[i][v]);
            UNROLL for (int i = 0; i < n_inputs; i++)
                output = v_fma(gradient[i], input[i][v], output);
            v_store(row + v * LANES, output);
        }
    }
    UNROLL for (int i = 0; i < n_inputs; i++)
        UNROLL for (int v = 0; v < n_vectors; v++) {
            float *row = inputs[i] + d + v * LANES;
            v_store(row, v_add(v_load(row), change[i][v]));
        }
}

/* One step for at most four inputs. */
SK_INLINE void predict_outputs(const sk_document_block *block, int first_input,
                               const int n_inputs, int first_output, int n_outputs, int paired,
                               row_queue *queue, loss_sum *loss, int width) {
    float *const *inputs = block->inputs + first_input;
    float *const *outputs = block->outputs + first_output;
    float *gradients = block->gradients;
    const int stride = block->gradient_stride;

    for (int j = 0; j < n_outputs; j += 4) {
        prefetch_next(queue, width);
        dot_tile(gradients + j, stride, outputs + j, inputs, n_inputs == 4 ? 2 : n_inputs, width);
        if (n_inputs == 4)
            dot_tile(gradients + 2 * stride + j, stride, outputs + j, inputs + 2, 2, width);
    }
    for (int j = 0; j < n_outputs; j += LANES) {
        const int left = n_outputs - j < 16 ? n_outputs - j : 16;
        const vec sign = v_load(block->signs + first_output + j);
        const vec bias =
            v_add(v_load(block->biases + first_output + j), v_load(PAST_THE_END + 16 - left));
        UNROLL for (int i = 0; i < n_inputs; i++) {
            float *at = gradients + i * stride + j;
            vec logit = v_fma(sign, v_load(at), bias);
            if (n_inputs == 4 && paired && j == 0) logit = v_add(logit, v_load(OTHERS_PAIRS[i]));
            const vec step = v_mul(sign, v_set(-block->rates[first_input + i]));
            v_store(at, v_mul(step, v_logistic(logit, loss)));
        }
    }
    /* As many columns at once as sixteen registers hold. */
    const int n_vectors = n_inputs == 1 ? 4 : n_inputs == 4 ? 1 : 2;
    int d = 0;
    for (; d + n_vectors * LANES <= width; d += n_vectors * LANES) {
        prefetch_next(queue, width);
        exchange_tile(inputs, n_inputs, outputs, n_outputs, gradients, stride, d, n_vectors);
    }
    for (; d < width; d += LANES)
        exchange_tile(inputs, n_inputs, outputs, n_outputs, gradients, stride, d, 1);
}

SK_INLINE void form_means(const sk_document_block *block, int width) {
    for (int m = 0, first = 0; m < block->n_means; first = block->means[m++].members_end) {
        const sk_mean_input *mean = block->means + m;
        const vec share = v_set(1.0f / (float)(mean->members_end - first));
        for (int d = 0; d < width; d += LANES) {
            vec sum = v_set(0);
            for (int k = first; k < mean->members_end; k++)
                sum = v_fma(share, v_load(block->members[k] + d), sum);
            v_store(mean->row + d, sum);
            v_store(mean->row + width + d, sum);
        }
    }
}

SK_INLINE void share_out_means(const sk_document_block *block, int width) {
    for (int m = 0, first = 0; m < block->n_means; first = block->means[m++].members_end) {
        const sk_mean_input *mean = block->means + m;
        const vec share = v_set(1.0f / (float)(mean->members_end - first));
        for (int k = first; k < mean->members_end; k++)
            for (int d = 0; d < width; d += LANES) {
                const vec change = v_sub(v_load(mean->row + d), v_load(mean->row + width + d));
                float *member = block->members[k] + d;
                v_store(member, v_fma(share, change, v_load(member)));
            }
    }
}

SK_INLINE double run_steps(const sk_document_block *block, int width) {
    loss_sum loss = loss_start();
    row_queue queue = {block->cold, block->cold};
    int input = 0, output = 0;

    form_means(block, width);
    for (int s = 0; s < block->n_steps; s++) {
        const sk_document_step *step = block->steps + s;
        const int n_outputs = step->outputs_end - output;
        const int ahead = s + 2 < block->n_steps ? s + 2 : block->n_steps - 1;
        queue.end = block->cold + step[s < ahead].cold_end;
        while (queue.next < queue.end) prefetch_next(&queue, width);
        queue.end = block->cold + block->steps[ahead].cold_end;
        while (input < step->inputs_end) {
            const int left = step->inputs_end - input;
            /* Five inputs go faster as three and two than as four and one. */
            const int n = left == 5 ? 3 : left < 4 ? left : 4;
            if (n == 4)
                predict_outputs(block, input, 4, output, n_outputs, step->paired, &queue, &loss,
                                width);
            else if (n == 3)
                predict_outputs(block, input, 3, output, n_outputs, 0, &queue, &loss, width);
            else if (n == 2)
                predict_outputs(block, input, 2, output, n_outputs, 0, &queue, &loss, width);
            else
                predict_outputs(block, input, 1, output, n_outputs, 0, &queue, &loss, width);
            input += n;
        }
        output = step->outputs_end;
    }
    share_out_means(block, width);
    return loss_total(&loss);
}

static double document_block(const sk_document_block *block) {
    /* Short vectors gain too little from a second copy to repay its compile time. */
    if (LANES > 4 && block->width == DEFAULT_WIDTH) return run_steps(block, DEFAULT_WIDTH);
    return run_steps(block, block->width);
}
