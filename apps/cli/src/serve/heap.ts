/** Twice V8's default, so that more of a delivery's garbage dies young. More is faster still, but passes 400 MB. */
export const YOUNG_GENERATION_MB = 96;

/** Left alone, V8 lets garbage grow to three times the live heap. */
export const HEAP_GROWTH_FLAG = '--heap-growing-percent=100';

/** For a process that Hookline starts itself. V8 counts the young generation as three semi-spaces. */
export const HEAP_FLAGS = [HEAP_GROWTH_FLAG, `--max-semi-space-size=${YOUNG_GENERATION_MB / 3}`];
