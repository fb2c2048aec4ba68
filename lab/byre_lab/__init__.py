"""The barn simulator, training, evaluation and benchmarks."""
