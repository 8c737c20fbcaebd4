"""The layout of a thread pool's state, an array of int64 that kernels find by its symbol."""

POOL_SYMBOL = "benchyard_thread_pool"

THREAD_COUNT, TASK_FUNCTION, CONTEXT, TASK_COUNT, IS_STOPPING, CALLER_CPU = range(6)
# Each of these has a cache line of its own. A `sem_t` has 32 bytes.
NEXT_TASK, START_SEMAPHORE, DONE_SEMAPHORE = range(16, 64, 16)
# Each is a `cpu_set_t`.
CALLER_MASK, SAVED_MASK, STATE_LENGTH = range(64, 112, 16)
MASK_BYTES = 128
