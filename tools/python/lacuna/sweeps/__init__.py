"""One program over a grid of machines and symbols. Dask, pandas and Matplotlib load on use."""

from lacuna.sweeps.driver import sweep
from lacuna.sweeps.plot import pareto_front, plot_sweep

__all__ = ["pareto_front", "plot_sweep", "sweep"]
