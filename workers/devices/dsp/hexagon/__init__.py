"""The `hexagon` engine: real Hexagon machine code, in a guest process under QEMU."""
