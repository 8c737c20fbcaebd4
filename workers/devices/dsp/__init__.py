"""The simulated DSP: a separate process behind shared memory and a pipe."""
