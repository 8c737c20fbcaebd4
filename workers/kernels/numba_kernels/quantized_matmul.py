"""uint8 x uint8 -> int32. With b' = b - RIGHT_BIAS and offset_b lowered to match, the result is

    sum(a b') - offset_b sum(a) + offset_a (k offset_b - sum(b'))

The first sum is the hot loop. The rest is one correction for each row and one for each column.
All of it wraps in 32 bits, and the total fits. Both matrices are packed in every call.
"""

from typing import Any

from numba import types

from benchyard.workers.devices.numba_backend.primitives import (
    allocate_stack,
    cast_pointer,
    divide_down,
    divide_up,
    drop_literal,
    get_address,
    get_pointer,
    jit,
    prefetch,
    to_index,
)
from benchyard.workers.devices.numba_backend.simd import (
    LANES,
    TARGET,
    VECTOR_BYTES,
    Bytes,
    Words,
    broadcast,
    get_lane_indices,
    load,
    load_masked,
    reduce_add,
    reload,
    store,
    store_masked,
)
from benchyard.workers.devices.numba_backend.thread_pool import parallel_for
from benchyard.workers.kernels.numba_kernels.byte_products import (
    HAS_PLANES,
    PLANE_COUNT,
    RIGHT_BIAS,
    add_left_bytes,
    add_products,
    add_products_with_excess,
    add_right_bytes,
    split_planes,
)
from benchyard.workers.kernels.numba_kernels.limits import (
    MAX_DEPTH_BLOCK,
    MAX_ROW_BLOCK,
    MAX_VECTOR_COUNT,
)
from benchyard.workers.kernels.numba_kernels.matmul_packing import (
    GROUP_STRIDE,
    PLANE_STRIDE,
    ROW_STRIDE,
    STRIP_VECTORS,
    load_line_vector,
    make_readable,
    move_origin,
    pack_rows,
    pack_strip,
    store_planes,
    transpose_block,
)

HAS_FEW_REGISTERS = TARGET.register_count == 16
TILE_ROWS = 3 if HAS_FEW_REGISTERS else 4 if HAS_PLANES or TARGET.is_hexagon else 6
TILE_LENGTH = TILE_ROWS * STRIP_VECTORS
PACKED_A_LENGTH = MAX_ROW_BLOCK * ROW_STRIDE
PACKED_B_LENGTH = GROUP_STRIDE * MAX_DEPTH_BLOCK // 4
TRANSPOSED_BYTES = MAX_ROW_BLOCK * MAX_DEPTH_BLOCK

MAX_DEPTH = 2**16
PREFETCH_BYTES = 1024
LINE_LENGTH = PLANE_COUNT * MAX_DEPTH // VECTOR_BYTES
PACKED_LINES_LENGTH = MAX_VECTOR_COUNT * LINE_LENGTH


@jit
def multiply_tile(operands: Any, output: Any, row_count: int, vector_count: int) -> None:
    """Compute a tile in registers. `row_count` and `vector_count` must be constants."""
    a, b, group_count, row_terms, column_terms = operands
    product, stride, width, is_accumulating = output
    tile = allocate_stack(Words, TILE_LENGTH)
    for row in range(row_count):
        for vector in range(vector_count):
            prefetch(product + (row * stride + min(vector * LANES, width - 1)))
            tile[row * STRIP_VECTORS + vector] = column_terms[vector] + row_terms[row]
    for _ in range(to_index(group_count)):
        for row in range(row_count):
            words = a + row * ROW_STRIDE * LANES
            left = words[0], words[(PLANE_COUNT - 1) * PLANE_STRIDE * LANES]
            for vector in range(vector_count):
                planes = b + vector * PLANE_COUNT
                index = row * STRIP_VECTORS + vector
                if HAS_PLANES and HAS_FEW_REGISTERS:
                    right = reload(planes), reload(planes + 1)
                else:
                    right = planes[0], planes[PLANE_COUNT - 1]
                tile[index] = add_products_with_excess(tile[index], left, right)
        a, b = a + 1, b + GROUP_STRIDE

    if width >= vector_count * LANES:
        if is_accumulating:
            for row in range(row_count):
                for vector in range(vector_count):
                    previous = load(product + (row * stride + vector * LANES), Words)
                    tile[row * STRIP_VECTORS + vector] += previous
        for row in range(row_count):
            for vector in range(vector_count):
                store(product + (row * stride + vector * LANES), tile[row * STRIP_VECTORS + vector])
    else:
        # `tile` stays in registers only while all its indices are constants.
        spilled = allocate_stack(Words, TILE_LENGTH)
        for row in range(row_count):
            for vector in range(vector_count):
                spilled[row * STRIP_VECTORS + vector] = tile[row * STRIP_VECTORS + vector]
        store_partial_tile(spilled, output, row_count)


@jit
def store_partial_tile(tile: Any, output: Any, row_count: int) -> None:
    product, stride, width, is_accumulating = output
    for vector in range(to_index(divide_up(width, LANES))):
        mask = get_lane_indices(Words) < width - vector * LANES
        for row in range(row_count):
            target, values = (
                product + (row * stride + vector * LANES),
                tile[row * STRIP_VECTORS + vector],
            )
            if is_accumulating:
                values += load_masked(target, mask, Words)
            store_masked(target, values, mask)


@jit
def multiply_panel(operands: Any, output: Any, row_count: int, vector_count: int) -> int:
    """Take `vector_count` vectors of packed columns down all the packed rows, and return it."""
    a, b, group_count, row_terms, column_terms = operands
    product, stride, width, is_accumulating = output
    row = to_index(0)
    while row < to_index(row_count):
        tile_operands = a + row * ROW_STRIDE * LANES, b, group_count, row_terms + row, column_terms
        tile_output = product + row * stride, stride, width, is_accumulating
        if row + TILE_ROWS <= row_count:
            multiply_tile(tile_operands, tile_output, drop_literal(TILE_ROWS), vector_count)
            row = to_index(row + TILE_ROWS)
        else:
            multiply_tile(tile_operands, tile_output, drop_literal(1), vector_count)
            row = to_index(row + 1)
    return vector_count


@jit
def multiply_block(task_index: int, arguments: Any) -> None:
    a, b, product, (m, n, k), offsets, (transpose_a, transpose_b), blocks = arguments
    row_block, column_block, depth_block = blocks
    packed_a, packed_b = (
        allocate_stack(Words, PACKED_A_LENGTH),
        allocate_stack(Words, PACKED_B_LENGTH),
    )
    row_terms = allocate_stack(types.uint32, MAX_ROW_BLOCK)
    column_terms = allocate_stack(Words, STRIP_VECTORS)
    transposed = allocate_stack(types.uint8, TRANSPOSED_BYTES)

    block_columns = divide_up(n, column_block)
    block_row = divide_down(task_index, block_columns)
    top, left = block_row * row_block, (task_index - block_row * block_columns) * column_block
    row_count, right = min(m - top, row_block), min(left + column_block, n)
    front = 0
    while front < k:
        depth = min(k - front, depth_block)
        rows = move_origin(a, top, front)
        if transpose_a:
            stored = move_origin(a, front, top)
            rows = transpose_block(
                stored, depth, row_count, transposed, drop_literal(MAX_DEPTH_BLOCK)
            )
        pack_rows(rows, row_count, depth, offsets[1], packed_a, row_terms)

        for strip_index in range(to_index(divide_up(right - left, VECTOR_BYTES))):
            column = left + strip_index * VECTOR_BYTES
            width = min(right - column, VECTOR_BYTES)
            strip = move_origin(b, front, column)
            if transpose_b:
                stored = move_origin(b, column, front)
                strip = transpose_block(
                    stored, width, depth, transposed, drop_literal(VECTOR_BYTES)
                )
            pack_strip(strip, width, depth, offsets, packed_b, column_terms)

            vector = 0
            while vector * LANES < width:
                remaining = width - vector * LANES
                operands = (
                    cast_pointer(packed_a, types.uint32),
                    packed_b + vector * PLANE_COUNT,
                    divide_up(depth, 4),
                    row_terms,
                    column_terms + vector,
                )
                output = product + (top * n + column + vector * LANES), n, remaining, front > 0
                if remaining > 3 * LANES:
                    vector += multiply_panel(operands, output, row_count, drop_literal(4))
                elif remaining > LANES:
                    vector += multiply_panel(operands, output, row_count, drop_literal(2))
                else:
                    vector += multiply_panel(operands, output, row_count, drop_literal(1))
        front += depth


@jit
def get_matrix(array: Any) -> Any:
    pointer = get_pointer(array)
    return pointer, array.shape[1], get_address(pointer) + array.size


@jit
def multiply_blocks(
    a: Any,
    b: Any,
    offset_a: int,
    offset_b: int,
    product: Any,
    transpose_a: bool,
    transpose_b: bool,
    row_block: int,
    column_block: int,
    depth_block: int,
) -> None:
    """Each task computes `row_block` x `column_block` results, `depth_block` terms at a time."""
    m, n = product.shape
    arguments = (
        get_matrix(a),
        get_matrix(b),
        get_pointer(product),
        (m, n, a.shape[0] if transpose_a else a.shape[1]),
        (offset_a, offset_b - RIGHT_BIAS),
        (transpose_a, transpose_b),
        (row_block, column_block, depth_block),
    )
    parallel_for(multiply_block, divide_up(m, row_block) * divide_up(n, column_block), arguments)


@jit
def multiply_lines(task_index: int, arguments: Any) -> None:
    (
        matrix,
        packed,
        terms,
        vector_offset,
        product,
        (line_count, vector_count),
        strides,
        task_lines,
    ) = arguments
    scratch = allocate_stack(types.uint8, MAX_DEPTH)
    depth = matrix[1]
    last = divide_down(depth - 1, VECTOR_BYTES)
    stop = min((task_index + 1) * task_lines, line_count)
    for row in range(to_index(task_index * task_lines), to_index(stop)):
        origin = move_origin(matrix, row, 0)
        line = make_readable(origin, 1, depth, (last + 1) * VECTOR_BYTES, scratch)[0]
        for vector in range(to_index(vector_count)):
            planes = packed + vector * LINE_LENGTH
            zeros = broadcast(0, Words)
            left = split_planes(load_line_vector(line, last, depth))
            right = planes[last * PLANE_COUNT], planes[(last + 1) * PLANE_COUNT - 1]
            total, sums = add_products(zeros, left, right), add_left_bytes(zeros, left)
            for index in range(to_index(last)):
                prefetch(line + (index * VECTOR_BYTES + PREFETCH_BYTES))
                left = split_planes(load(line + index * VECTOR_BYTES, Bytes))
                right = planes[index * PLANE_COUNT], planes[(index + 1) * PLANE_COUNT - 1]
                total, sums = add_products(total, left, right), add_left_bytes(sums, left)
            result = reduce_add(total - sums * vector_offset) + terms[vector]
            product[row * strides[0] + vector * strides[1]] = result


@jit
def multiply_by_vectors(
    matrix: Any,
    vectors: Any,
    matrix_offset: int,
    vector_offset: int,
    product: Any,
    are_vectors_rows: bool,
    is_matrix_b: bool,
    task_lines: int,
) -> None:
    """Multiply the rows of `matrix` by up to `MAX_VECTOR_COUNT` vectors, without packing it.

    The vectors are the rows or the columns of `vectors`.
    """
    line_count, depth = matrix.shape
    vector_count = vectors.shape[0] if are_vectors_rows else vectors.shape[1]
    vector_stride, depth_stride = (depth, 1) if are_vectors_rows else (1, vector_count)
    vector_offset -= RIGHT_BIAS
    packed = allocate_stack(Words, PACKED_LINES_LENGTH)
    terms = allocate_stack(types.uint32, MAX_VECTOR_COUNT)
    line = allocate_stack(types.uint8, MAX_DEPTH)
    for vector in range(to_index(vector_count)):
        source = get_pointer(vectors) + vector * vector_stride
        for index in range(to_index(depth)):
            line[index] = source[index * depth_stride] ^ RIGHT_BIAS
        sums = broadcast(0, Words)
        for index in range(to_index(divide_up(depth, VECTOR_BYTES))):
            planes = split_planes(load_line_vector(line, index, depth))
            store_planes(packed + (vector * LINE_LENGTH + index * PLANE_COUNT), 1, planes)
            sums = add_right_bytes(sums, planes)
        terms[vector] = (depth * vector_offset - reduce_add(sums)) * matrix_offset
    arguments = (
        get_matrix(matrix),
        packed,
        terms,
        vector_offset,
        get_pointer(product),
        (line_count, vector_count),
        (1, line_count) if is_matrix_b else (vector_count, 1),
        task_lines,
    )
    parallel_for(multiply_lines, divide_up(line_count, task_lines), arguments)
