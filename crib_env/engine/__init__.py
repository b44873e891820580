"""The rules, as compiled kernels over small records. They check nothing."""
