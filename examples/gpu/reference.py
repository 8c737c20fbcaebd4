import numpy as np

SIZES = {"rows": [64, 4096], "columns": [1000]}


def random_logits(rows, columns):
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32)


def softmax(logits):
    powers = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
