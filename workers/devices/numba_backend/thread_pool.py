"""`parallel_for` for kernels, and the loop of the threads that serve it.

The caller posts one permit for each thread that could help, and takes tasks itself. Afterwards it
takes back the permits that are left, so it never waits for a thread that has not woken yet.
"""

from __future__ import annotations

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils

from benchyard.workers.devices.numba_backend.pool_state import (
    CALLER_CPU,
    CALLER_MASK,
    CONTEXT,
    DONE_SEMAPHORE,
    IS_STOPPING,
    MASK_BYTES,
    NEXT_TASK,
    POOL_SYMBOL,
    SAVED_MASK,
    START_SEMAPHORE,
    TASK_COUNT,
    TASK_FUNCTION,
    THREAD_COUNT,
)
from benchyard.workers.devices.numba_backend.primitives import (
    Emitter,
    define_primitive,
    get_pointer,
    get_target,
    jit,
)

_SPIN_COUNT = 50_000
"""Polls before a thread sleeps: about 0.1 ms, which spans the gap between two timed calls."""
_LONG = ir.IntType(64)
_TASK_TYPE = ir.FunctionType(ir.VoidType(), [_LONG, _LONG])


@define_primitive(types.CPointer(types.int64))
def _get_pool(emitter: Emitter) -> Any:
    llvm.add_symbol(POOL_SYMBOL, 1)
    module = emitter.builder.module
    return module.globals.get(POOL_SYMBOL) or ir.GlobalVariable(module, _LONG, POOL_SYMBOL)


@define_primitive(types.int32)
def _call_libc(emitter: Emitter, _: Any, *arguments: Any) -> Any:
    name = emitter.argument_types[0].literal_value
    return emitter.call_external(name, emitter.llvm_return_type, *arguments)


@define_primitive(types.int64)
def _fetch_and_increment(emitter: Emitter, pointer: Any) -> Any:
    return emitter.builder.atomic_rmw("add", pointer, _LONG(1), "monotonic")


@define_primitive(types.none)
def _call_task(emitter: Emitter, function: Any, context: Any, index: Any) -> None:
    builder = emitter.builder
    builder.call(builder.inttoptr(function, _TASK_TYPE.as_pointer()), [context, index])


@jit
def _acquire(semaphore: Any) -> None:
    for _ in range(_SPIN_COUNT):
        if _call_libc("sem_trywait", semaphore) == 0:
            return
    # A signal interrupts the wait.
    while _call_libc("sem_wait", semaphore) != 0:
        pass


@jit
def _run_pending_tasks(pool: Any) -> None:
    index = _fetch_and_increment(pool + NEXT_TASK)
    while index < pool[TASK_COUNT]:
        _call_task(pool[TASK_FUNCTION], pool[CONTEXT], index)
        index = _fetch_and_increment(pool + NEXT_TASK)


@jit
def serve_tasks(state: Any) -> None:
    pool = get_pointer(state)
    while True:
        _acquire(pool + START_SEMAPHORE)
        if pool[IS_STOPPING]:
            return
        _run_pending_tasks(pool)
        _call_libc("sem_post", pool + DONE_SEMAPHORE)


@jit
def _move_to_caller_cpu(pool: Any) -> None:
    """Linux can leave the caller on a pool thread's core for a long time, at half the speed.

    Its affinity is restored, since the threads that it starts would inherit a narrower one.
    """
    if _call_libc("sched_getcpu") != pool[CALLER_CPU]:
        _call_libc("sched_getaffinity", 0, MASK_BYTES, pool + SAVED_MASK)
        _call_libc("sched_setaffinity", 0, MASK_BYTES, pool + CALLER_MASK)
        _call_libc("sched_setaffinity", 0, MASK_BYTES, pool + SAVED_MASK)


@jit
def _run_tasks(function: int, context: int, task_count: int) -> None:
    pool = _get_pool()
    pool[TASK_FUNCTION], pool[CONTEXT] = function, context
    pool[TASK_COUNT], pool[NEXT_TASK] = task_count, 0
    permit_count = min(pool[THREAD_COUNT], task_count) - 1
    if permit_count > 0:
        _move_to_caller_cpu(pool)
    for _ in range(permit_count):
        _call_libc("sem_post", pool + START_SEMAPHORE)
    _run_pending_tasks(pool)
    for _ in range(permit_count):
        if _call_libc("sem_trywait", pool + START_SEMAPHORE) != 0:
            _acquire(pool + DONE_SEMAPHORE)


@define_primitive(types.none)
def parallel_for(emitter: Emitter, _: Any, task_count: Any, arguments: Any) -> None:
    """Call `function(index, arguments)` for each index below `task_count`. It does not nest."""
    function = emitter.argument_types[0].dispatcher
    signature = (types.int64, emitter.argument_types[2])
    builder, count = emitter.builder, emitter.cast(task_count, 1, types.int64)
    if get_target().is_hexagon:
        with cgutils.for_range(builder, count) as loop:
            emitter.call(function, signature, [loop.index, arguments])
        return

    name = builder.module.get_unique_name(f"task.{function.__name__}")
    task = ir.Function(builder.module, _TASK_TYPE, name)
    task.linkage = "internal"
    task.attributes.add("noinline")
    task_builder, (context, index) = ir.IRBuilder(task.append_basic_block()), task.args
    shared = task_builder.load(task_builder.inttoptr(context, arguments.type.as_pointer()))
    Emitter(emitter.context, task_builder, signature, types.none).call(
        function, signature, [index, shared]
    )
    task_builder.ret_void()

    pointers = task, cgutils.alloca_once_value(builder, arguments)
    addresses = [builder.ptrtoint(pointer, _LONG) for pointer in pointers]
    emitter.call(_run_tasks, (types.int64,) * 3, [*addresses, count])
