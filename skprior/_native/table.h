/* Compiles every block operation for the variant whose file includes this one. */
#include "matrix.h"
#include "logistic.h"
#include "bernoulli.h"
#include "document.h"
#include "inference.h"

#define SK_QUOTE_(name) #name
#define SK_QUOTE(name) SK_QUOTE_(name)
#define SK_TABLE_(name) sk_##name
#define SK_TABLE(name) SK_TABLE_(name)

const sk_kernels SK_TABLE(SK_VARIANT) = {
    .name = SK_QUOTE(SK_VARIANT),
    .lanes = LANES,
    .add_weighted_rows = add_weighted_rows,
    .bernoulli_block = bernoulli_block,
    .document_block = document_block,
    .infer_document = infer_document,
};
