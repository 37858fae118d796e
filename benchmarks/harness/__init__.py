"""What every subject is measured and reported with."""

from benchmarks.harness.bench import DEMO, Bench
from benchmarks.harness.figures import Figure, ratio
from benchmarks.harness.usage import BenchmarkError, Usage, measure

__all__ = ["DEMO", "Bench", "BenchmarkError", "Figure", "Usage", "measure", "ratio"]
