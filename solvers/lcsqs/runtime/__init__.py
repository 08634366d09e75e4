"""Infrastructure of all solvers: compilation, SIMD, budgets, resource limits and errors."""
