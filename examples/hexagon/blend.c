// The rounded average of two images, whose rows are whole vectors.

typedef int Vector __attribute__((vector_size(128)));

void blend(const Vector *restrict a, const Vector *restrict b, Vector *restrict out, int width,
           int height) {
  int vectors = width / sizeof(Vector);
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < vectors; x++)
      *out++ = __builtin_HEXAGON_V6_vavgubrnd_128B(*a++, *b++);
  }
}
