"""Writes the guest's machine code from Python, through LLVM. No C compiler is involved.

An address is a 32-bit word, and comparisons and right shifts are unsigned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partialmethod
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from benchyard.workers.devices.dsp.hexagon.protocol import ARCHITECTURE, SYSTEM_CALLS, TRIPLE

BYTE, WORD, LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
FLOAT, DOUBLE = ir.FloatType(), ir.DoubleType()

# llvmlite has no assembler for Hexagon, so what LLVM cannot express is encoded by hand.
RETURN = 0x529FC000  # jumpr r31
_SET_R6 = 0x7800C006  # r6 = #0, with the number from bit 5
_TRAP = 0x5400C004  # trap0(#1)


class Value:
    """A number that the guest computes. Python's operators emit the instructions."""

    def __init__(self, builder: Any, raw: Any) -> None:
        self._builder, self.raw = builder, raw

    def apply(self, operation: str, *others: Value | float) -> Value:
        operands = (raw(each, self.raw.type) for each in others)
        return Value(self._builder, getattr(self._builder, operation)(self.raw, *operands))

    def _compare(self, relation: str, other: Value | int) -> Value:
        truth = self._builder.icmp_unsigned(relation, self.raw, raw(other, self.raw.type))
        return Value(self._builder, truth)

    __add__, __sub__ = partialmethod(apply, "add"), partialmethod(apply, "sub")
    __and__, __or__ = partialmethod(apply, "and_"), partialmethod(apply, "or_")
    __lshift__, __rshift__ = partialmethod(apply, "shl"), partialmethod(apply, "lshr")
    __mul__, __xor__ = partialmethod(apply, "mul"), partialmethod(apply, "xor")
    __lt__, __ge__ = partialmethod(_compare, "<"), partialmethod(_compare, ">=")
    equals, differs = partialmethod(_compare, "=="), partialmethod(_compare, "!=")

    def convert(self, operation: str, wanted: Any) -> Value:
        return Value(self._builder, getattr(self._builder, operation)(self.raw, wanted))

    def leading_zeros(self) -> Value:
        return Value(self._builder, self._builder.ctlz(self.raw, ir.IntType(1)(0)))

    def choose(self, if_true: Value, if_false: Value | float) -> Value:
        chosen = self._builder.select(self.raw, if_true.raw, raw(if_false, if_true.raw.type))
        return Value(self._builder, chosen)


def raw(value: Value | float, wanted: Any) -> Any:
    return value.raw if isinstance(value, Value) else wanted(value)


class Cell:
    """A place in the guest's memory."""

    def __init__(self, builder: Any, pointer: Any, holds: Any) -> None:
        self._builder, self._pointer, self._holds = builder, pointer, holds

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.load(self._pointer, typ=self._holds))

    @value.setter
    def value(self, new: Value | int) -> None:
        self._builder.store(raw(new, self._holds), self._pointer)


class Routine:
    """The body of one function, written from top to bottom."""

    def __init__(self, function: Any) -> None:
        self._builder = ir.IRBuilder(function.append_basic_block())
        self.arguments = [Value(self._builder, each) for each in function.args]

    def variable(self, initial: Value | int, holds: Any = WORD) -> Cell:
        holds = raw(initial, holds).type
        with self._builder.goto_entry_block():
            cell = Cell(self._builder, self._builder.alloca(holds), holds)
        cell.value = initial
        return cell

    def memory(self, address: Value, holds: Any = WORD) -> Cell:
        return Cell(self._builder, self._builder.inttoptr(address.raw, holds.as_pointer()), holds)

    def address_of(self, name: str) -> Value:
        return Value(self._builder, self._builder.module.globals[name]).convert("ptrtoint", WORD)

    def call(self, callee: str | Value, *arguments: Value | int, returns: Any = WORD) -> Value:
        address = self.address_of(callee) if isinstance(callee, str) else callee
        values = [raw(each, WORD) for each in arguments]
        signature = ir.FunctionType(returns, [each.type for each in values])
        function = self._builder.inttoptr(address.raw, signature.as_pointer())
        return Value(self._builder, self._builder.call(function, values))

    def when(self, condition: Value) -> AbstractContextManager[Any]:
        block: AbstractContextManager[Any] = self._builder.if_then(condition.raw)
        return block

    @contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        body, after = (self._builder.append_basic_block() for _ in range(2))
        self._builder.cbranch(condition().raw, body, after)
        self._builder.position_at_end(body)
        yield
        self._builder.cbranch(condition().raw, body, after)
        self._builder.position_at_end(after)

    def give(self, result: Value | float = 0) -> None:
        self._builder.ret(raw(result, self._builder.function.return_value.type))


class Program:
    """One object file. Its symbols are weak, so a user's own take their place."""

    def __init__(self) -> None:
        self._module = ir.Module()
        self._module.triple = TRIPLE
        for name, number in SYSTEM_CALLS.items():
            self.encoded(f"sys_{name}", [_SET_R6 | number << 5, _TRAP, RETURN])

    def routine(self, name: str, *takes: Any, returns: Any = WORD) -> Routine:
        function = ir.Function(self._module, ir.FunctionType(returns, takes), name)
        function.linkage = "weak"
        return Routine(function)

    def encoded(self, name: str, instructions: Sequence[int]) -> None:
        self._words(name, instructions, ".text.encoded").global_constant = True

    def data(self, name: str, words: Sequence[int]) -> None:
        self._words(name, words, ".data")

    def _words(self, name: str, words: Sequence[int], section: str) -> Any:
        array = ir.ArrayType(WORD, len(words))
        variable = ir.GlobalVariable(self._module, array, name)
        variable.initializer, variable.section = array(words), section
        variable.linkage, variable.align = "weak", 16
        return variable

    def object_code(self) -> bytes:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        # LLD cannot link references to a small-data section.
        machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
            cpu=f"hexagonv{ARCHITECTURE}", features="-small-data", reloc="static", codemodel="small"
        )
        module = llvm.parse_assembly(str(self._module))
        module.verify()
        # No more than these: a full pipeline would turn `memcpy` into a call of itself.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()))
        return bytes(machine.emit_object(module))
